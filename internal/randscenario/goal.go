package randscenario

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// GOAL returns the text of a small application that finishes however its messages are delayed.
//
// It is made in rounds, each of which waits only for earlier ones. A round is a computation, or some messages to one rank
// with a tag of their own. The receives of the last round take any tag, and so wait for all the others of their rank.
func GOAL(seed uint64, ranks int) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0x90a1))}
	blocks, ops, earlier := make([]string, ranks), make([]int, ranks), make([]int, ranks)
	add := func(rank int, format string, args ...any) {
		blocks[rank] += fmt.Sprintf("op%d: %s cpu %d\n", ops[rank], fmt.Sprintf(format, args...), g.IntN(3))
		for range min(earlier[rank], g.among(0, 1, 1, 1, 2, 2)) {
			blocks[rank] += fmt.Sprintf("op%d %s op%d\n", ops[rank], g.pick("requires requires irequires"), g.IntN(earlier[rank]))
		}
		ops[rank]++
	}
	for round := g.IntN(6 * ranks); round > 0; round-- {
		copy(earlier, ops)
		to, wild := g.IntN(ranks), g.chance(3)
		if g.chance(2) {
			add(to, "calc %d", g.IntN(700))
			continue
		}
		for range 1 + g.IntN(3) {
			from, tag, size := g.IntN(ranks), round, g.among(0, 8, 100, 101, 1024, 1025, 4000)
			add(from, "send %db to %d tag %d", size, to, tag)
			if wild {
				from = -1
			}
			if round == 1 {
				tag = -1
			}
			add(to, "recv %db from %d tag %d", size, from, tag)
			for op := 0; round == 1 && op < earlier[to]; op++ {
				blocks[to] += fmt.Sprintf("op%d requires op%d\n", ops[to]-1, op)
			}
		}
	}
	var text strings.Builder
	fmt.Fprintf(&text, "num_ranks %d\n", ranks)
	for rank, block := range blocks {
		fmt.Fprintf(&text, "rank %d {\n%s}\n", rank, block)
	}
	return text.String()
}
