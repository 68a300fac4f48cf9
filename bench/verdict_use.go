package bench

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// crossingTime returns the share of the window for which a lane's packets hold a port of a switch's crossbar.
func (m *measurement) crossingTime(node sim.NodeID, lane sim.LaneStats, link *sim.Link) float64 {
	if lane.SentPackets == 0 {
		return 0
	}
	length, _ := meanPacket(lane, link)
	return m.ofWindow(units.Cycle(lane.SentPackets) * units.Cycle(units.BlocksOf(length, m.net.Switches[node].Datapath)))
}

// packetTime returns the nanoseconds that an output's mean packet takes on its wire.
func (m *measurement) packetTime(o output) float64 {
	lane := m.lane(o.end, o.vl)
	return ratio(wireTime(lane.Sent, m.cable(o.end).link.Rate), float64(lane.SentPackets))
}

// creditUse returns the share of its credit that an output would have in use if no packet waited behind it.
func (m *measurement) creditUse(o output) float64 {
	c, lane := m.cable(o.end), m.lane(o.end, o.vl)
	active, atSwitch := min(1, m.stall(o)+m.utilization(o.end, lane.Sent)), m.net.IsSwitch(c.peer.Node)
	if !atSwitch { // no packet waits in a host that keeps up, so every stall there is for want of credit
		if h := &m.net.Hosts[m.sink(o)]; h.Drain.Bits == 0 || len(h.Withhold)+len(h.Pauses) > 0 {
			return active
		}
	}
	if lane.SentPackets == 0 {
		return 0
	}
	length, blocks := meanPacket(lane, c.link)
	// An update waits for the packet that is on the wire back.
	loop := 2*c.link.Delay().Nanoseconds() + m.busy(c.peer)*m.packetTime(o)/2
	buffer, most := m.credit(c.peer, o.vl)
	packets := max(1, units.Blocks(min(buffer, most)/c.link.CreditBlock)/blocks)
	use := func(loop float64) float64 {
		return min(active, float64(lane.SentPackets)*loop/float64(packets)/m.windowNS())
	}
	if !atSwitch {
		return use(loop + m.packetTime(o))
	}
	// A link that stalls has all the credit in use that it can, which holds for a pool's loans and for packets of mixed sizes too.
	stay := m.idleStay(c.peer.Node, length, c.link)
	measured := active * (loop + stay) / (loop + stay + m.inputWait(o))
	if m.net.MostInput(c.link, c.peer, o.vl) > m.net.Settings(c.peer).Input[o.vl] {
		return measured
	}
	// A buffer beyond the limit tops credit up while packets are still in it.
	spare := ratio(float64(max(0, buffer-most))*m.windowNS(), float64(lane.Sent))
	return max(use(loop+max(0, stay-spare)), measured*min(1, ratio(m.stall(o), endlessStall*active)))
}

// windowUse returns the share of their window that a stream's connections would have in use if no packet waited.
func (m *measurement) windowUse(st stream) float64 {
	own, r := st.key().sender(m), m.resolved.Reliable
	bytes, most := m.packetBytes(own), r.Window
	if st.entry.reads() {
		bytes, most = max(own.Pace.Mean, 1), r.Reads
	}
	trip := 8*bytes/m.gbps(st.end) + 2*m.cable(st.end).link.Delay().Nanoseconds()
	m.walk(st, func(_, o output) {
		trip += 2 * (m.cable(o.end).link.Delay().Nanoseconds() + m.cyclesNS(m.net.Switches[o.end.Node].Pipeline))
	})
	return m.measuredGbps(st) * trip / (8 * bytes * float64(most*max(1, st.entry.plan.QPs)))
}

// overbooked reports whether a host loses more to offering above its link's rate than to anything in the network.
func (m *measurement) overbooked(e sim.End) bool {
	delivered := m.delivered(e)
	return delivered >= nearlyFull && m.steadyLoads()[m.hostAt(e)]-1 > max(tolerance, 1-delivered)
}
