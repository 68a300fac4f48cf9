package random

import (
	"slices"

	"github.com/ibchip/ibchip/internal/draw"
)

// dice reads a stream of draws in order. Unlike math/rand, it gives the same with every version of Go.
type dice struct {
	stream draw.Stream
	rolls  uint64
}

func newDice(seed int64) *dice { return &dice{stream: draw.New(uint64(seed), -1, draw.Workload)} }

func (d *dice) below(n int) int {
	d.rolls++
	return d.stream.Below(d.rolls, n)
}

// between includes both ends.
func (d *dice) between(least, most int) int { return least + d.below(most-least+1) }

func (d *dice) oneIn(n int) bool { return d.below(n) == 0 }

func pick[T any](d *dice, choices ...T) T { return choices[d.below(len(choices))] }

func shuffled[T any](d *dice, list []T) []T {
	list = slices.Clone(list)
	for i := range list {
		j := d.below(i + 1)
		list[i], list[j] = list[j], list[i]
	}
	return list
}

// some returns from least to most of the numbers, in order. It returns them all if they are fewer.
func (d *dice) some(numbers []int, least, most int) []int {
	chosen := shuffled(d, numbers)[:min(d.between(least, max(least, most)), len(numbers))]
	slices.Sort(chosen)
	return chosen
}

// upTo returns 0 to n-1.
func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func without(numbers []int, n int) []int {
	return slices.DeleteFunc(slices.Clone(numbers), func(m int) bool { return m == n })
}
