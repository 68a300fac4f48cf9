package sim

// MaxWorkers is the most goroutines over which a network is split.
const MaxWorkers = 256

// Split shares out the switches among workers. A host goes with its switch.
type Split struct {
	Workers int
	Worker  []int // by switch
	Host    []int // the worker of each host
	// Side is 0 or 1 for each switch, and no cable joins two of a side, so the sides
	// can take turns. Where the cables allow no such sides, Sides is 1 and Side is all 0.
	Side  []int
	Sides int
}

// Split gives each of up to the given number of workers a like share of the cabled ports of each side.
func (n *Network) Split(workers int) Split {
	s := Split{Worker: make([]int, len(n.Switches)), Host: make([]int, len(n.Hosts)), Workers: 1}
	neighbours, weight := make([][]NodeID, len(n.Switches)), make([]int, len(n.Switches))
	for node, other := range n.switchEnds {
		weight[node]++
		if n.IsSwitch(other) {
			neighbours[node] = append(neighbours[node], other)
		} else {
			weight[node]++
		}
	}
	s.Side, s.Sides = sides(neighbours)

	var total, count, given, used [2]int
	for i, side := range s.Side {
		total[side] += weight[i]
		count[side]++
	}
	workers = max(min(workers, MaxWorkers, max(count[0], count[1])), 1)
	for i, side := range s.Side {
		s.Worker[i] = min((given[side]+weight[i]/2)*workers/max(total[side], 1), workers-1, used[side])
		used[side] = s.Worker[i] + 1
		s.Workers = max(s.Workers, used[side])
		given[side] += weight[i]
	}
	for node, other := range n.switchEnds {
		if !n.IsSwitch(other) {
			s.Host[int(other)-len(n.Switches)] = s.Worker[node]
		}
	}
	return s
}

// switchEnds yields each end of a link that is at a switch, with the node at the other end.
func (n *Network) switchEnds(yield func(node, other NodeID) bool) {
	for i := range n.Links {
		ends := &n.Links[i].Ends
		for j, end := range ends {
			if n.IsSwitch(end.Node) && !yield(end.Node, ends[1-j].Node) {
				return
			}
		}
	}
}

// sides colours a graph with two colours, if it can.
func sides(neighbours [][]NodeID) (side []int, count int) {
	side, seen := make([]int, len(neighbours)), make([]bool, len(neighbours))
	count = 1
	for first := range neighbours {
		if seen[first] {
			continue
		}
		seen[first] = true
		for queue := []NodeID{NodeID(first)}; len(queue) > 0; queue = queue[1:] {
			for _, next := range neighbours[queue[0]] {
				if !seen[next] {
					seen[next], side[next], count, queue = true, 1-side[queue[0]], 2, append(queue, next)
				} else if side[next] == side[queue[0]] {
					return make([]int, len(neighbours)), 1
				}
			}
		}
	}
	return side, count
}
