package subnet

import (
	"slices"

	"github.com/ibchip/ibchip/internal/units"
)

// portNumbers is how many numbers a switch's ports can have.
const portNumbers = 256

func (c Channel) number() int { return c.Switch*portNumbers + int(c.Port) }

func channelNumbered(n int) Channel { return Channel{n / portNumbers, units.Port(n % portNumbers)} }

// successors visits each node to which an edge leads from a node of a directed graph.
type successors func(node int, visit func(next int))

// findCycle returns a cycle of the graph whose nodes are numbered from 0, or nil if it has none.
func findCycle(nodes int, after successors) []int {
	const unseen, open, closed = 0, 1, 2
	state, onCycle := make([]uint8, nodes), -1
	var search func(int)
	search = func(node int) {
		switch {
		case onCycle >= 0:
		case state[node] == open:
			onCycle = node
		case state[node] == unseen:
			state[node] = open
			after(node, search)
			state[node] = closed
		}
	}
	for node := range nodes {
		search(node)
		if onCycle >= 0 {
			return shortestCycle(onCycle, after)
		}
	}
	return nil
}

// shortestCycle returns the shortest cycle through start. The one that depth-first search finds can be too long to read.
func shortestCycle(start int, after successors) []int {
	before := map[int]int{}
	for queue := []int{start}; ; queue = queue[1:] {
		after(queue[0], func(next int) {
			if _, seen := before[next]; !seen {
				before[next], queue = queue[0], append(queue, next)
			}
		})
		if last, closed := before[start]; closed {
			cycle := []int{last}
			for node := last; node != start; node = before[node] {
				cycle = append(cycle, before[node])
			}
			slices.Reverse(cycle)
			return cycle
		}
	}
}
