package bench

import (
	"math"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/units"
)

// The share of its offer that a sender may fall short by. At load 1 credit updates and ACKs
// take some of the wire. Below it any shortfall adds up, so there is only room for rounding.
const (
	tolerance         = 0.02
	openLoopTolerance = 0.002
)

// judgeSaturation marks the entries that are saturated: as a whole, at one of their senders, or at an output.
func judgeSaturation(m *measurement) {
	for _, e := range m.entries {
		if !e.finished {
			e.transitNS = m.transit(e)
			e.Saturated, e.borderline = m.saturated(e)
		}
	}
	if !slices.ContainsFunc(m.entries, func(e *entryFigures) bool { return e.Saturated }) {
		if e := m.overloader(); e != nil {
			e.Saturated, e.borderline = true, true
		}
	}
}

// backlog is what senders offered and did not get through, in nanoseconds of their wires.
type backlog struct {
	offered, deficit float64
	edges            float64 // the deficit that work under way at the window's ends explains
	variance         float64 // of the deficit that chance explains
}

// saturated reports whether the backlog of an entry, or of one of its senders, grew in the window by more than the
// tolerance, and by more than chance and the window's edges explain. It is borderline if one came near to that.
func (m *measurement) saturated(e *entryFigures) (saturated, borderline bool) {
	if e.Packets == 0 && e.DroppedPackets == 0 && e.Latency.OldestPending > max(m.windowNS()/2, 4*e.transitNS) {
		return true, false
	}
	if e.plan.Pattern == scenario.PingPong {
		return false, false // it waits for its answers, so it has no backlog
	}
	share := tolerance
	if e.openLoop() {
		share = openLoopTolerance
	}
	// The worst of many senders lies further out by chance.
	deviations := 1.5 + math.Sqrt(2*math.Log(3*float64(len(e.senders))))
	dropped := m.droppedTime(e)
	all := backlog{deficit: -dropped}
	for i := range e.senders {
		s := m.backlog(e, i)
		all = backlog{all.offered + s.offered, all.deficit + s.deficit, all.edges + s.edges, all.variance + s.variance}
		s.deficit -= dropped // any sender may have lost them all
		allowed, chance := share*s.offered, deviations*math.Sqrt(s.variance)
		if e.endless() {
			// Its packets in the network vary with their time there, and its hold-ups come by chance.
			inNetwork := min(e.NetworkLatency.Max-e.NetworkLatency.Min, m.windowNS()/4)
			chance = inNetwork + deviations*math.Sqrt(max(s.deficit, 0)*m.messageTime(e, i))
			saturated = saturated || s.deficit > allowed+s.edges+chance
			borderline = borderline || s.deficit > allowed+s.edges
			continue
		}
		saturated = saturated || s.deficit > max(allowed, s.edges+chance)
		borderline = borderline || s.deficit > max(allowed, s.edges+chance/2)
	}
	const wholeDeviations = 3
	saturated = saturated || all.deficit > max(share*all.offered, all.edges+wholeDeviations*math.Sqrt(all.variance))
	return saturated, borderline && !saturated
}

func (m *measurement) droppedTime(e *entryFigures) (ns float64) {
	if e.Reliable != nil {
		return 0 // it still owes what was dropped
	}
	for _, s := range e.senders {
		wire := float64(e.droppedBytes + units.Bytes(e.DroppedPackets)*s.Pace.Framing)
		ns += m.ticksNS(wire*s.Pace.TicksPerByte) / float64(e.plan.FanOut(s.Host))
	}
	return ns / float64(len(e.senders))
}

// messageTime returns how long the entry's largest message holds a sender's wire.
func (m *measurement) messageTime(e *entryFigures, sender int) float64 {
	pace := e.senders[sender].Pace
	return m.ticksNS(float64(pace.Largest) * pace.TicksPerByte)
}

func (m *measurement) backlog(e *entryFigures, sender int) backlog {
	plan, line, window := e.plan, &e.plan.Timeline, m.windowNS()
	pace, source := e.senders[sender].Pace, e.Sources[sender]
	s := backlog{offered: source.Offered * window, deficit: (source.Offered - source.Throughput) * window}
	// What is on its way at the end has no counterpart at the start, unless the flow is steady.
	if line.Period != 0 || m.ticksNS(float64(line.Start))+e.transitNS > m.cyclesNS(m.start) || window < 4*e.transitNS {
		s.edges = plan.Load * e.transitNS
	}
	if line.Period != 0 && !wholePeriods(m.end-m.start, line.Period) {
		s.edges += plan.Load * m.ticksNS(float64(line.Burst))
	}
	perByte := m.ticksNS(pace.TicksPerByte)
	if e.endless() { // its offer is exact, and does not come in whole messages
		s.edges += float64(pace.LongPacket) * perByte
		return s
	}
	batch := plan.MeanBatch()
	s.edges += (float64(plan.QPs)*float64(pace.Largest) + (batch-1)*pace.Mean) * perByte
	// The variance of a compound Poisson process with geometric batches.
	mean, rms := pace.Mean*perByte, pace.RMS*perByte
	s.variance = s.offered / mean * (rms*rms + 2*(batch-1)*mean*mean)
	return s
}

// overloader finds the link that is offered most beyond its rate, and returns the entry that offers it
// most, or nil. Deep buffers can hide that from the senders for a long time.
func (m *measurement) overloader() *entryFigures {
	if len(m.resolved.Failures.Timeline) > 0 {
		return nil // the links and the tables change
	}
	loads, byName := closedform.NewLoads(m.net), map[string]*entryFigures{}
	for _, e := range m.entries {
		line := &e.plan.Timeline
		lasts := e.plan.Messages == 0 && line.Start < m.end.Tick() && line.Stop >= m.end.Tick()
		if lasts && e.DroppedPackets == 0 && e.plan.Pattern != scenario.PingPong {
			byName[e.Name] = e
		}
	}
	offer := func(added func(*entryFigures)) {
		for d := range m.scenario.Demands() {
			if e := byName[d.Entry]; e != nil {
				d.Load = e.lastingLoad()
				loads.Add(&d)
				added(e)
			}
		}
	}
	offer(func(*entryFigures) {})
	worst := m.mostOverloaded(loads)
	if worst == nil {
		return nil
	}
	var most *entryFigures
	parts, before := map[*entryFigures]float64{}, worst.All.Gbps
	offer(func(e *entryFigures) {
		parts[e], before = parts[e]+worst.All.Gbps-before, worst.All.Gbps
		if parts[e] > parts[most] {
			most = e
		}
	})
	return most
}

// lastingLoad returns the least that a sender must get through in the long run, as a share of its link.
func (e *entryFigures) lastingLoad() float64 {
	load := e.plan.Load * (1 - openLoopTolerance)
	if !e.openLoop() {
		load = 1 - tolerance
	}
	if line := &e.plan.Timeline; line.Period != 0 {
		load *= float64(line.Burst) / float64(line.Period)
	}
	return load
}

func (m *measurement) mostOverloaded(loads *closedform.Loads) (worst *closedform.Way) {
	most, shortest := 1.0, units.Bytes(math.MaxInt64)
	for _, e := range m.entries {
		pace := e.senders[0].Pace
		shortest = min(shortest, max(1, min(pace.ShortPacket, units.Bytes(pace.Mean)/2)-pace.Framing))
	}
	for i := range loads.Ways {
		for j := range loads.Ways[i] {
			w := &loads.Ways[i][j]
			capacity := w.Link.Rate.Gbps()
			if !m.net.IsSwitch(w.To.Node) {
				if drain := m.net.Hosts[w.To.Node-sim.NodeID(len(m.net.Switches))].Drain; drain.Bits != 0 {
					// Framing takes the wire but is not drained, which counts most if all packets are as short as can be.
					capacity = min(capacity, drain.Gbps()*(1+float64(w.Link.Framing)/float64(shortest)))
				}
			} else if m.net.IsSwitch(w.From.Node) && m.resolved.Fabric.AdaptiveSLs != 0 {
				continue // the tables do not tell its load
			}
			if w.All.Gbps > most*capacity {
				worst, most = w, w.All.Gbps/capacity
			}
		}
	}
	return worst
}

// transit returns a generous time for a packet of the entry to cross an idle network.
func (m *measurement) transit(e *entryFigures) float64 {
	var longest units.Bytes
	for _, s := range e.senders {
		longest = max(longest, s.Pace.LongPacket)
	}
	slowest := func(hosts []int) (ns float64) {
		for _, h := range hosts {
			c := m.cable(m.hostEnd(h))
			chip := &m.net.Switches[c.peer.Node]
			t := c.link.Delay().Nanoseconds() + wireTime(longest, c.link.Rate) +
				m.cyclesNS(chip.Pipeline+units.Cycle(chip.Iterations)+units.Cycle(longest/chip.Datapath))/2
			if drain := m.net.Hosts[h].Drain; drain.Bits != 0 {
				t += wireTime(longest, drain)
			}
			ns = max(ns, t)
		}
		return ns
	}
	// Behind a standing queue even the fastest packet is slow, which must not excuse the queue.
	idle := slowest(e.plan.From) + slowest(e.plan.To) + m.betweenSwitches(e, longest)
	return max(idle, min(e.NetworkLatency.Min, 4*idle))
}

// betweenSwitches returns what the links between switches add to the slowest of a sample of the entry's paths.
func (m *measurement) betweenSwitches(e *entryFigures, packet units.Bytes) (slowest float64) {
	if !m.isFabric() {
		return 0
	}
	for i, h := range e.senders {
		s := sender{h, e, i, m.hostEnd(h.Host)}
		hosts := m.destinations(s)
		if len(hosts) == 0 {
			continue
		}
		for _, to := range []int{hosts[0], hosts[(i+len(hosts)/2)%len(hosts)], hosts[len(hosts)-1]} {
			for st := range m.byPath(stream{sender: s, to: to}) {
				var ns float64
				m.walk(st, func(_, o output) {
					if c := m.cable(o.end); m.net.IsSwitch(c.peer.Node) {
						chip := &m.net.Switches[c.peer.Node]
						ns += c.link.Delay().Nanoseconds() + wireTime(packet, c.link.Rate) + m.cyclesNS(chip.Pipeline+units.Cycle(chip.Iterations))
					}
				})
				slowest = max(slowest, ns)
			}
		}
	}
	return slowest
}
