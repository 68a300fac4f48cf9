package bench

import (
	"math"

	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// tolerance is the share of its offer that an entry may fall short by.
	tolerance = 0.02
	// deviations is how many standard deviations of the arrivals count as noise.
	deviations = 3
)

// saturated reports whether an entry's backlog grew in the window by more than
// the tolerance, and by more than chance and the window's edges explain. All
// amounts are nanoseconds of the senders' wires, added up over the senders.
func (m *measurement) saturated(e *entryFigures) bool {
	if e.finished {
		return false
	}
	window, transit := m.windowNS(), m.transit(e)
	if e.Packets == 0 && e.DroppedPackets == 0 && e.Latency.OldestPending > max(window/2, 4*transit) {
		return true
	}
	if e.plan.Pattern == scenario.PingPong {
		return false // it waits for its answers, so it has no backlog
	}
	senders := float64(len(e.senders))
	offered := e.Offered * senders * window
	growth := offered - e.Throughput*senders*window - m.droppedTime(e)
	return growth > tolerance*offered && growth > m.noise(e, transit)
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

// noise returns the growth of the backlog that an entry may show while the network keeps up.
func (m *measurement) noise(e *entryFigures, transit float64) float64 {
	plan, line, window := e.plan, &e.plan.Timeline, m.windowNS()
	// What is on its way at the end has no counterpart at the start, unless the flow is steady.
	var unsteady float64
	if line.Period != 0 || m.ticksNS(float64(line.Start))+transit > m.cyclesNS(m.start) || window < 4*transit {
		unsteady = plan.Load * (transit + m.ticksNS(float64(line.Burst)))
	}
	var edges, variance float64
	for i, s := range e.senders {
		perByte := m.ticksNS(s.Pace.TicksPerByte)
		edges += unsteady
		if e.endless() { // its offer is exact, and does not come in whole messages
			edges += float64(s.Pace.LongPacket) * perByte
			continue
		}
		batch := plan.MeanBatch()
		edges += (float64(plan.QPs)*float64(s.Pace.Largest) + (batch-1)*s.Pace.Mean) * perByte
		// The variance of a compound Poisson process with geometric batches.
		mean, rms := s.Pace.Mean*perByte, s.Pace.RMS*perByte
		variance += e.Sources[i].Offered * window / mean * (rms*rms + 2*(batch-1)*mean*mean)
	}
	return edges + deviations*math.Sqrt(variance)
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
