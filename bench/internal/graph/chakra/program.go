package chakra

// program is the nodes of one rank, in the order of its file.
type program struct {
	nodes []node
	index map[uint64]int // by id
}

// span is the operations with which a node starts and ends. They are the same for most.
type span struct{ first, last int32 }

// addProgram adds a rank's operations and dependencies.
// Its sends and collectives each wait for the one before, so no timing can change their order.
func (r *reader) addProgram(p *program) error {
	spans, queue := make([]span, len(p.nodes)), p.queue()
	previous := -1
	for i := range p.nodes {
		queued := p.nodes[i].queued()
		if queued {
			i, queue = queue[0], queue[1:]
		}
		var err error
		if spans[i], err = r.addNode(&p.nodes[i]); err != nil {
			return r.at(&p.nodes[i], err)
		}
		if queued {
			if previous >= 0 {
				r.builder.Require(spans[i].first, spans[previous].last, false)
			}
			previous = i
		}
	}
	for i := range p.nodes {
		dangling := false
		for _, id := range p.nodes[i].data {
			if earlier, found := p.index[id]; found {
				r.builder.Require(spans[i].first, spans[earlier].last, false)
			} else {
				dangling = true
			}
		}
		if dangling {
			r.warn(&p.nodes[i], "data_deps names a node that is not in the file, and nothing waits for that one; check that the file is whole")
		}
	}
	return nil
}

// queue returns the sends and collectives in the order of the file, except that each comes after those that it depends on.
func (p *program) queue() (queue []int) {
	type visit struct{ node, next int }
	seen := make([]bool, len(p.nodes))
	for root := range p.nodes {
		if seen[root] || !p.nodes[root].queued() {
			continue
		}
		seen[root] = true
		for stack := []visit{{root, 0}}; len(stack) > 0; {
			top := &stack[len(stack)-1]
			n := &p.nodes[top.node]
			if top.next == len(n.data) {
				if n.queued() {
					queue = append(queue, top.node)
				}
				stack = stack[:len(stack)-1]
				continue
			}
			earlier, found := p.index[n.data[top.next]]
			if top.next++; found && !seen[earlier] {
				seen[earlier], stack = true, append(stack, visit{earlier, 0})
			}
		}
	}
	return queue
}
