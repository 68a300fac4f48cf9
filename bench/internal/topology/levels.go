package topology

import (
	"math"
	"slices"
)

// Levels returns each switch's level in a tree: 0 for a leaf, 1 for a spine and so on, and less than 0 for a
// switch that hangs off a leaf. Service hosts on upper switches, missing cables and empty leaves do not mislead it.
//
// Any fabric gets levels. tree says whether they describe it: less than a third of its hosts are above the
// leaves, and at most one in eight of the cables between switches stays within a level.
func (t *Topology) Levels() (levels []int, tree bool) {
	l := newLeveller(t)
	for s := range t.Switches {
		if l.level[s] == unplaced {
			l.hangRest(l.climb(l.placeLeaves(l.sides(s))))
		}
	}
	above, trunks, sideways := 0, 0, 0
	for s, hosts := range l.hosts {
		if l.level[s] > 0 {
			above += hosts
		}
	}
	for _, c := range t.Cables {
		if a, b := c.Ends[0].Node, c.Ends[1].Node; t.IsSwitch(b) && a != b {
			trunks++
			if l.level[a] == l.level[b] {
				sideways++
			}
		}
	}
	return l.level, 3*above < len(t.Hosts) && 8*sideways <= trunks
}

const unplaced = math.MaxInt

// A leveller places switches from the leaves upwards.
type leveller struct {
	neighbours [][]int // each once
	hosts      []int
	level      []int
	subtrees   []int // a union-find forest of the switches that the levels placed so far join
}

func newLeveller(t *Topology) *leveller {
	n := len(t.Switches)
	l := &leveller{make([][]int, n), make([]int, n), slices.Repeat([]int{unplaced}, n), make([]int, n)}
	for s, peers := range t.Peers()[:n] {
		l.subtrees[s] = s
		for _, far := range peers {
			switch {
			case far.Port == 0:
			case !t.IsSwitch(far.Node):
				l.hosts[s]++
			case int(far.Node) != s && !slices.Contains(l.neighbours[s], int(far.Node)):
				l.neighbours[s] = append(l.neighbours[s], int(far.Node))
			}
		}
	}
	return l
}

func (l *leveller) subtree(s int) int {
	for l.subtrees[s] != s {
		l.subtrees[s] = l.subtrees[l.subtrees[s]]
		s = l.subtrees[s]
	}
	return s
}

// sides splits the switches that cables join to first into those at an even distance from it and those at an odd one.
// The levels of a tree alternate, so its leaves are on the side with more hosts, which comes first.
func (l *leveller) sides(first int) (sides [2][]int) {
	var hosts [2]int
	sideOf := map[int]int{first: 0}
	for queue := []int{first}; len(queue) > 0; queue = queue[1:] {
		s, side := queue[0], sideOf[queue[0]]
		sides[side], hosts[side] = append(sides[side], s), hosts[side]+l.hosts[s]
		for _, n := range l.neighbours[s] {
			if _, seen := sideOf[n]; !seen {
				sideOf[n], queue = 1-side, append(queue, n)
			}
		}
	}
	if hosts[1] > hosts[0] {
		sides[0], sides[1] = sides[1], sides[0]
	}
	return sides
}

// placeLeaves finds the leaves among the switches with hosts, or takes any one switch if there are none.
func (l *leveller) placeLeaves(sides [2][]int) (leaves []int) {
	for _, side := range sides {
		slices.SortStableFunc(side, func(a, b int) int { return l.hosts[b] - l.hosts[a] })
	}
	wellFilled := func(s int) bool { return 2*l.hosts[s] > l.hosts[sides[0][0]] }
	nextToLeaf := make(map[int]bool)
	place := func(s int) {
		l.level[s], leaves = 0, append(leaves, s)
		for _, n := range l.neighbours[s] {
			l.subtrees[l.subtree(n)], nextToLeaf[n] = l.subtree(s), true
		}
	}
	for i, s := range sides[0] {
		// A core with a service host is on the leaves' side too, but its spines are in different pods.
		pods, _ := l.subtreesAround(s, func(n int) bool { return nextToLeaf[n] })
		if i == 0 || wellFilled(s) || l.hosts[s] > 0 && pods < 2 {
			place(s)
		}
	}
	for _, s := range sides[1] {
		// A cable within a level can put some leaves on the other side.
		if wellFilled(s) && !nextToLeaf[s] {
			place(s)
		}
	}
	for _, s := range sides[1] {
		// The leaf at the far end of that cable is next to a leaf, but to more spines.
		_, toLeaves := l.subtreesAround(s, func(n int) bool { return l.level[n] == 0 })
		_, toSpines := l.subtreesAround(s, func(n int) bool { return l.level[n] != 0 && nextToLeaf[n] })
		if l.level[s] == unplaced && wellFilled(s) && toSpines > toLeaves {
			place(s)
		}
	}
	l.joinPods(slices.Concat(sides[0], sides[1]), leaves)
	return leaves
}

// joinPods makes the subtrees of a part afresh once its leaves are known, so that a cable between two leaves joins no pods.
func (l *leveller) joinPods(part, leaves []int) {
	for _, s := range part {
		l.subtrees[s] = s
	}
	for _, s := range leaves {
		for _, n := range l.neighbours[s] {
			if l.level[n] != 0 {
				l.subtrees[l.subtree(n)] = l.subtree(s)
			}
		}
	}
}

// subtreesAround counts the chosen neighbours of s, and the subtrees that they are in.
func (l *leveller) subtreesAround(s int, chosen func(neighbour int) bool) (subtrees, neighbours int) {
	seen := map[int]bool{}
	for _, n := range l.neighbours[s] {
		if chosen(n) {
			seen[l.subtree(n)] = true
			neighbours++
		}
	}
	return len(seen), neighbours
}

// climb places one level after another above the leaves, and returns all that is placed, lowest first.
func (l *leveller) climb(leaves []int) (placed []int) {
	hanging := map[int]bool{}
	for level, below := 1, leaves; len(below) > 0; level++ {
		placed = append(placed, below...)
		var next []int
		for _, child := range below {
			for _, s := range l.neighbours[child] {
				if l.level[s] != unplaced || hanging[s] {
					continue
				}
				if hanging[s] = l.hangs(s, level); !hanging[s] {
					l.level[s], next = level, append(next, s)
				}
			}
		}
		for _, s := range next {
			for _, n := range l.neighbours[s] {
				if l.level[n] < level {
					l.subtrees[l.subtree(n)] = l.subtree(s)
				}
			}
		}
		below = next
	}
	return placed
}

// hangs reports whether a switch that would come on a level belongs below its neighbours instead.
// It does if it only serves its own hosts, or if it joins switches that are joined already, as an empty leaf does.
func (l *leveller) hangs(s, level int) bool {
	if l.hosts[s] > 0 && len(l.neighbours[s]) == 1 {
		return true
	}
	subtrees, children := l.subtreesAround(s, func(n int) bool { return l.level[n] < level })
	return level > 1 && subtrees == 1 && children > 1
}

// hangRest puts each remaining switch one level below the neighbour by which it is first reached.
func (l *leveller) hangRest(queue []int) {
	for ; len(queue) > 0; queue = queue[1:] {
		for _, s := range l.neighbours[queue[0]] {
			if l.level[s] == unplaced {
				l.level[s], queue = l.level[queue[0]]-1, append(queue, s)
			}
		}
	}
}
