package engine

import (
	"iter"
	"math/bits"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/units"
)

// StartWindow implements sim.Engine.
func (e *Engine) StartWindow() {
	e.windowStart = e.now
	for _, w := range e.workers {
		w.hop.Reset()
	}
	for _, c := range e.chips {
		c.settle(e.now)
		c.restart(e.now)
	}
}

// settle brings every sum up to the present.
func (c *chip) settle(now units.Cycle) {
	c.rebase(now)
	c.levels.settle(now)
}

func (c *chip) restart(now units.Cycle) {
	c.sampling, c.rebaseAt = true, now+1
	for i := range c.ports {
		p := &c.ports[i]
		p.restart(now)
		for vl := range p.vls.All {
			l, number := p.output(vl), p.lane(vl).number
			c.levels.lanes[number].restart(now)
			if c.fifos != nil {
				c.fifos[number].headOfLine.restart(now, int64(c.fifos[number].blocked))
			}
			c.areas[number], l.peak = p.areaAhead(now, vl), 0
			for cause := range cause(len(l.wait)) {
				l.wait[cause].restart(now, l.count(cause))
			}
		}
	}
	for i := range c.hosts {
		c.hosts[i].restart(now)
	}
	c.restartLoans(now)
	if c.aggregator != nil {
		c.aggregator.restart(now)
	}
}

func (p *port) restart(now units.Cycle) {
	for vl := range p.vls.All {
		l := p.lane(vl)
		p.counters.PortXmitPkts += uint64(l.sent.packets)
		l.sent = laneTotals{}
		l.creditStall.restart(now, oneIf[int64](p.stalled.Has(vl)))
	}
}

// Drops implements sim.Engine.
func (e *Engine) Drops() map[sim.DropKey]sim.DropCount {
	drops := map[sim.DropKey]sim.DropCount{}
	for _, w := range e.workers {
		for key, n := range w.drops {
			drops[key] = sim.DropCount{Packets: drops[key].Packets + n.Packets, Bytes: drops[key].Bytes + n.Bytes}
		}
	}
	return drops
}

// Stats implements sim.Engine.
func (e *Engine) Stats(end units.Cycle) *sim.Stats {
	window := end - e.windowStart
	s := &sim.Stats{Hop: latency.New(), Drops: e.Drops(), Hosts: make([]sim.PortStats, len(e.hosts))}
	for _, w := range e.workers {
		s.Hop.Merge(w.hop)
		s.LastDrop = max(s.LastDrop, w.lastDrop)
	}
	for node, c := range e.chips {
		c.settle(e.now)
		if c.aggregator != nil {
			if s.Aggregators == nil {
				s.Aggregators = make([]sim.AggregatorStats, len(e.chips))
			}
			s.Aggregators[node] = c.aggregator.stats(e.now, window)
		}
		ports := make([]sim.PortStats, len(c.ports))
		for i := range c.ports {
			c.report(e.now, end, window, &c.ports[i], &ports[i])
		}
		s.Switches, s.Pools = append(s.Switches, ports), append(s.Pools, c.pool.lent.reportUntil(end, window))
	}
	for i, h := range e.hosts {
		h.report(e.now, &s.Hosts[i])
	}
	return s
}

func (p *port) report(now units.Cycle, s *sim.PortStats) {
	c := &s.Counters
	*c = p.counters
	c.PortXmitData, c.PortRcvPkts, c.PortRcvData = p.sentWords, p.got.packets, p.got.words
	if p.blocked {
		c.PortXmitWait += uint64(max(now-p.idleFrom, 0))
	}
	if p.vls != 0 {
		s.Lanes = make([]sim.LaneStats, 0, bits.OnesCount16(uint16(p.vls)))
	}
	for vl := range p.vls.All {
		l := p.lane(vl)
		c.PortXmitPkts += uint64(l.sent.packets)
		s.Lanes = append(s.Lanes, sim.LaneStats{
			VL: vl, Sent: l.sent.length + units.Bytes(l.sent.packets)*p.link.framing, SentPackets: l.sent.packets,
			CreditStall: units.Cycle(l.creditStall.until(now, oneIf[int64](p.stalled.Has(vl)))),
		})
	}
	c.PortUnicastXmitPkts, c.PortUnicastRcvPkts = c.PortXmitPkts-c.PortMulticastXmitPkts, c.PortRcvPkts-c.PortMulticastRcvPkts
}

func (c *chip) report(now, end, window units.Cycle, p *switchPort, s *sim.PortStats) {
	p.report(now, s)
	if pool := c.portPools[p.index]; pool != nil {
		s.Pool = pool.lent.reportUntil(end, window)
	}
	for i := range s.Lanes {
		r := &s.Lanes[i]
		in, out := p.lane(r.VL), p.output(r.VL)
		r.Input = c.levels.lanes[in.number].report(window, in.shift)
		if in.borrows {
			r.Borrowed = c.loans[in.number].borrowed.reportUntil(end, window).Mean
		}
		egress := level{peak: int64(out.peak), area: c.areas[in.number] - p.areaAhead(now, r.VL)}
		r.Egress = egress.report(window, 0)
		for cause := range cause(len(out.wait)) {
			r.Wait[causes[cause]] = units.Cycle(out.wait[cause].until(now, out.count(cause)))
		}
		if c.fifos != nil {
			f := &c.fifos[in.number]
			r.Wait[sim.HeadOfLine] = units.Cycle(f.headOfLine.until(now, int64(f.blocked)))
		}
	}
}

// InFlight implements sim.Engine.
func (e *Engine) InFlight() iter.Seq[*packet.Packet] {
	return func(yield func(*packet.Packet) bool) {
		e.collectMail()
		more := true
		visit := func(c *cell) bool {
			more = more && yield(&c.Value.Packet)
			return more
		}
		for i := 0; i < len(e.chips) && more; i++ {
			if c := e.chips[i]; !c.cells.unused() {
				c.visitCells(visit)
			}
		}
	}
}

func (c *chip) visitCells(visit func(*cell) bool) {
	for i := range c.hosts {
		c.hosts[i].arrivals.All(visit)
		c.hosts[i].draining.All(visit)
	}
	for _, cell := range c.calendar.cells {
		visit(cell)
	}
	for i := range c.fifos {
		c.fifos[i].behind.All(visit)
	}
	c.waitingCells(visit)
	for i := range c.ports {
		p := &c.ports[i]
		if p.entering != nil {
			visit(p.entering)
		}
		for vl := range (p.requested | p.queued).All {
			l := p.output(vl)
			for in := range l.requests.All {
				c.voq(p, vl, uint8(in)).All(visit)
			}
			l.egress.All(visit)
		}
	}
}
