package reference

import (
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/units"
)

// laneMeter is what a lane has measured in the window.
type laneMeter struct {
	inputLevels, egressLevels levels
	loanLevels                levels
	sentBytes, idleBytes      units.Bytes
	sentPackets               int64
	stallCycles               units.Cycle
	rereads                   sim.Rereads
	wait                      [sim.Causes]units.Cycle
}

// memoryMeter is what a memory inside a core has measured in the window.
type memoryMeter struct {
	in, out       units.Port // that it serves
	levels        levels
	written, read units.Bytes
}

// levels counts the cycles that ended at each level above 0.
type levels map[units.Bytes]units.Cycle

func (l *levels) sample(level units.Bytes) {
	if level == 0 {
		return
	}
	if *l == nil {
		*l = levels{}
	}
	(*l)[level]++
}

// without returns the counts less some cycles at one level.
func (l levels) without(level units.Bytes, cycles units.Cycle) levels {
	rest := maps.Clone(l)
	if rest[level] > 0 {
		rest[level] -= cycles
	}
	return rest
}

func (l levels) occupancy(window units.Cycle) (o sim.Occupancy) {
	var sum int64
	var above units.Cycle
	for _, level := range slices.Backward(slices.Sorted(maps.Keys(l))) {
		sum += int64(level) * int64(l[level])
		o.Peak = max(o.Peak, level)
		above += l[level]
		if 100*above > window {
			o.P99 = max(o.P99, level)
		}
	}
	if window > 0 {
		o.Mean = float64(sum) / float64(window)
	}
	return o
}

func (p *port) sampleStalls() {
	for _, l := range p.lanes {
		if l.stalled {
			l.stallCycles++
		}
	}
}

func (in *input) sample() {
	in.checkPools(&in.chip.pool)
	in.pool.sample()
	for _, l := range in.lanes {
		l.inputLevels.sample(l.level())
		l.loanLevels.sample(l.borrowed())
		f := &in.fifos[l.vl]
		if len(f.behind) == 0 {
			continue
		}
		var alike units.Cycle
		if !f.head.packet.DLID.Multicast() {
			t := f.head.targets[0]
			for _, r := range f.behind {
				if !r.packet.DLID.Multicast() && r.targets[0].out == t.out {
					alike++
				}
			}
			o := in.chip.outputs[t.out]
			q := o.queue(t.vl)
			cause := o.requestCause(q)
			if in.chip.core.rowBlocks(&packetCopy{resident: f.head, queue: q}) {
				cause = sim.RowBlocking
			}
			q.wait[cause] += alike
		}
		l.wait[sim.HeadOfLine] += units.Cycle(len(f.behind)) - alike
	}
}

func (o *output) sample() {
	o.sampleStalls()
	for _, q := range o.queues {
		q.egressLevels.sample(o.chip.core.occupancy(q))
		q.wait[o.cause(q)] += units.Cycle(len(q.egress))
		if len(q.waiting) == 0 {
			continue
		}
		cause := o.requestCause(q)
		for _, pc := range q.waiting {
			switch {
			case pc.buffer != nil && pc.storedIn == o.e.now:
			case o.chip.core.rowBlocks(pc):
				q.wait[sim.RowBlocking]++
			default:
				q.wait[cause]++
			}
		}
	}
}

func (o *output) cause(q *queue) sim.Cause {
	switch {
	case q.stalled:
		return sim.NoCredit
	case o.lastVL != q.vl:
		return sim.VLArbitration
	}
	return sim.BusyWire
}

func (o *output) requestCause(q *queue) sim.Cause {
	if q.open() {
		return sim.Crossbar
	}
	return o.cause(q)
}

func (e *engine) StartWindow() {
	e.windowStart = e.now
	e.hop.Reset()
	for _, c := range e.chips {
		c.pool.levels, c.aggregator.aggregatorMeter = nil, aggregatorMeter{}
		for _, class := range c.Memories() {
			for _, m := range c.core.memories(class.Kind, class.VL) {
				*m = memoryMeter{in: m.in, out: m.out}
			}
		}
	}
	for _, p := range e.ports {
		p.pool.levels = nil
		for _, l := range p.lanes {
			l.laneMeter = laneMeter{}
		}
	}
}

func (e *engine) Drops() map[sim.DropKey]sim.DropCount { return maps.Clone(e.drops) }

func (e *engine) Stats(end units.Cycle) *sim.Stats {
	window, after := end-e.windowStart, e.now-end
	s := &sim.Stats{Hop: latency.New(), Drops: maps.Clone(e.drops), LastDrop: e.lastDrop}
	s.Hop.Merge(e.hop)
	for _, c := range e.chips {
		ports := make([]sim.PortStats, len(c.inputs))
		for i, in := range c.inputs {
			if in == nil {
				ports[i].Counters = c.uncabled[i]
			} else {
				ports[i] = in.stats(window, after)
			}
		}
		s.Switches = append(s.Switches, ports)
		s.Pools = append(s.Pools, c.pool.occupancy(window, after))
	}
	if slices.ContainsFunc(e.chips, func(c *chip) bool { return c.Organisation != sim.FlatCrossbar }) {
		for _, c := range e.chips {
			s.Memories = append(s.Memories, c.memoryStats(window))
		}
	}
	if slices.ContainsFunc(e.chips, func(c *chip) bool { return c.Aggregator != nil }) {
		for _, c := range e.chips {
			s.Aggregators = append(s.Aggregators, c.aggregator.stats(window, after))
		}
	}
	for _, h := range e.hosts {
		s.Hosts = append(s.Hosts, h.stats(window, after))
	}
	return s
}

func (p *port) stats(window, after units.Cycle) sim.PortStats {
	s := sim.PortStats{Counters: p.counters, Pool: p.pool.occupancy(window, after)}
	for _, l := range p.lanes {
		egress := l.egressLevels.occupancy(window)
		egress.P99 = 0
		s.Lanes = append(s.Lanes, sim.LaneStats{
			VL: l.vl, Input: l.inputLevels.occupancy(window), Egress: egress,
			Borrowed: l.loanLevels.without(l.borrowed(), after).occupancy(window).Mean,
			Sent:     l.sentBytes, Idles: l.idleBytes, SentPackets: l.sentPackets, CreditStall: l.stallCycles, Rereads: l.rereads, Wait: l.wait,
		})
	}
	return s
}

func (c *chip) memoryStats(window units.Cycle) (all []sim.MemoryStats) {
	for _, class := range c.Memories() {
		var s sim.MemoryStats
		for i, m := range c.core.memories(class.Kind, class.VL) {
			o := m.levels.occupancy(window)
			if i == 0 || o.Mean > s.Mean {
				s.Mean, s.In, s.Out = o.Mean, m.in, m.out
			}
			s.Peak, s.Written, s.Read = max(s.Peak, o.Peak), s.Written+m.written, s.Read+m.read
		}
		all = append(all, s)
	}
	return all
}
