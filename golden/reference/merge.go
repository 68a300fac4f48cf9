package reference

import "github.com/ibchip/ibchip/internal/units"

// merge is a bus that serves one output from several buffers.
type merge struct {
	output   *output
	sources  [16][]*buffer // by VL
	pointers [16]int
	arbiter  arbiter
	transfer *transfer // the latest
}

func newMerge(o *output, sources func(units.VL) []*buffer) *merge {
	m := &merge{output: o, arbiter: newArbiter(o.settings.VLArb, o.link.VLs)}
	for _, q := range o.queues {
		m.sources[q.vl] = sources(q.vl)
	}
	return m
}

// candidate returns the first source of a VL that requests the merge, from the VL's pointer on, or none.
func (m *merge) candidate(q *queue) int {
	if len(q.waiting) == 0 || !q.served() {
		return none
	}
	sources := m.sources[q.vl]
	return firstFrom(m.pointers[q.vl], len(sources), func(i int) bool { return sources[i].request(m.output) != nil })
}

// run starts a transfer if the merge is idle and offers a VL. It returns the copy that it moves, or nil.
func (m *merge) run(offers func(q *queue, candidate int) bool) *packetCopy {
	o := m.output
	if m.transfer.inProgress(o.e.now) {
		return nil
	}
	var offered vlSet
	for _, q := range o.queues {
		if candidate := m.candidate(q); candidate != none {
			offered[q.vl] = offers(q, candidate)
		}
	}
	if offered == (vlSet{}) {
		return nil
	}
	picked := choice{vl: units.VL15}
	if !offered[units.VL15] {
		picked = m.arbiter.pick(offered)
	}
	sources, candidate := m.sources[picked.vl], m.candidate(o.queue(picked.vl))
	pc := sources[candidate].request(o)
	if picked.vl != units.VL15 {
		m.arbiter.charge(picked, pc.packet.Length)
	}
	m.pointers[picked.vl] = candidate + 1
	m.transfer = sources[candidate].take(pc)
	return pc
}
