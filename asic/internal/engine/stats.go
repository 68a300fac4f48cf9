package engine

import (
	"iter"
	"maps"

	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// StartWindow implements model.Engine.
func (e *Engine) StartWindow() {
	e.settle()
	e.windowStart = e.now
	e.shared.hop.Reset()
	for p := range e.ports {
		for vl := range p.vls.All {
			l := p.lane(vl)
			l.sentBytes, l.sentPackets, l.creditStall = 0, 0, 0
		}
	}
	for _, c := range e.chips {
		for i := range c.ports {
			p := &c.ports[i]
			for vl := range p.vls.All {
				l := p.vl(vl)
				l.occupancy.restart(e.now)
				if l.fifo != nil {
					l.fifo.headOfLine = 0
				}
				l.output.level.restart(e.now)
				clear(l.output.wait[:])
			}
		}
		for p := range c.pools {
			p.lent.restart(e.now)
		}
		if c.aggregator != nil {
			c.aggregator.restart(e.now)
		}
	}
}

// ports yields every port of every switch and host.
func (e *Engine) ports(yield func(*port) bool) {
	for _, c := range e.chips {
		for i := range c.ports {
			if !yield(&c.ports[i].port) {
				return
			}
		}
	}
	for _, h := range e.hosts {
		if !yield(&h.port) {
			return
		}
	}
}

// catchUp takes in every packet that has arrived at a switch.
func (e *Engine) catchUp() {
	for _, c := range e.chips {
		for i := range c.ports {
			c.catchUp(e.now-1, &c.ports[i])
		}
	}
}

// settle brings every sum up to the present.
func (e *Engine) settle() {
	now := e.now
	e.catchUp()
	for p := range e.ports {
		for vl := range p.stalled.All {
			l := p.lane(vl)
			l.creditStall += now - l.stalledSince
			l.stalledSince = now
		}
		if p.blocked && p.idleFrom < now {
			p.counters.PortXmitWait += uint64(now - p.idleFrom)
			p.idleFrom = now
		}
	}
	for _, c := range e.chips {
		for i := range c.ports {
			p := &c.ports[i]
			if p.vacating.at < now {
				c.vacate(p)
			}
			for vl := range p.vls.All {
				in, out := p.vl(vl), &p.vl(vl).output
				in.occupancy.set(now, in.occupancy.value)
				if in.fifo != nil {
					in.fifo.settle(now)
				}
				out.level.set(now, out.level.value)
				p.settle(now, vl, out)
			}
		}
		for p := range c.pools {
			p.measure(now)
		}
	}
}

// Stats implements model.Engine.
func (e *Engine) Stats(end units.Cycle) *model.Stats {
	e.settle()
	s := &model.Stats{Hop: latency.New(), Drops: maps.Clone(e.shared.drops), LastDrop: e.shared.lastDrop}
	s.Hop.Merge(e.shared.hop)
	for node, c := range e.chips {
		if c.aggregator != nil {
			if s.Aggregators == nil {
				s.Aggregators = make([]model.AggregatorStats, len(e.chips))
			}
			s.Aggregators[node] = c.aggregator.stats(e.now, end-e.windowStart)
		}
		ports := make([]model.PortStats, len(c.ports))
		for i := range c.ports {
			ports[i] = c.ports[i].stats(end - e.windowStart)
		}
		s.Switches, s.Pools = append(s.Switches, ports), append(s.Pools, c.pool.lent.report(end-e.windowStart, 0))
	}
	for _, h := range e.hosts {
		s.Hosts = append(s.Hosts, h.linkStats())
	}
	return s
}

func (p *port) linkStats() model.PortStats {
	s := model.PortStats{Counters: p.counters}
	c := &s.Counters
	c.PortXmitPkts, c.PortXmitData, c.PortMulticastXmitPkts = p.sent.packets, p.sent.words, p.sent.multicast
	c.PortRcvPkts, c.PortRcvData, c.PortMulticastRcvPkts = p.got.packets, p.got.words, p.got.multicast
	c.PortUnicastXmitPkts, c.PortUnicastRcvPkts = p.sent.packets-p.sent.multicast, p.got.packets-p.got.multicast
	for vl := range p.vls.All {
		l := p.lane(vl)
		s.Lanes = append(s.Lanes, model.LaneStats{VL: vl, Sent: l.sentBytes, SentPackets: l.sentPackets, CreditStall: l.creditStall})
	}
	return s
}

func (p *switchPort) stats(window units.Cycle) model.PortStats {
	s := p.linkStats()
	if p.pool != nil {
		s.Pool = p.pool.lent.report(window, 0)
	}
	for i := range s.Lanes {
		l := &s.Lanes[i]
		lane := p.vl(l.VL)
		l.Input = lane.occupancy.report(window, lane.shift)
		l.Egress = lane.output.level.report(window, 0)
		l.Wait = lane.output.wait
		if f := lane.fifo; f != nil {
			l.Wait[model.HeadOfLine] = f.headOfLine
		}
	}
	return s
}

// InFlight implements model.Engine.
func (e *Engine) InFlight() iter.Seq[*packet.Packet] {
	return func(yield func(*packet.Packet) bool) {
		e.catchUp()
		more := true
		visit := func(c *cell) bool {
			more = more && yield(&c.Value.Packet)
			return more
		}
		for _, h := range e.hosts {
			h.arrivals.All(visit)
			h.draining.All(visit)
		}
		for _, c := range e.chips {
			for i := range c.ports {
				c.ports[i].visitCells(visit)
			}
			c.waitingCells(visit)
		}
	}
}

func (p *switchPort) visitCells(visit func(*cell) bool) {
	p.arrivals.All(visit)
	p.pipeline.All(visit)
	if p.entering != nil {
		visit(p.entering)
	}
	for vl := range p.vls.All {
		if f := p.vl(vl).fifo; f != nil {
			f.behind.All(visit)
		}
		l := &p.vl(vl).output
		for in := range l.requests.All {
			l.voq(uint8(in)).All(visit)
		}
		l.egress.All(visit)
	}
}
