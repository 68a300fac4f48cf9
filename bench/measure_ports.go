package bench

import (
	"iter"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// lanes returns the figures of a port's VLs.
func (m *measurement) lanes(e sim.End) []sim.LaneStats {
	if m.net.IsSwitch(e.Node) {
		return m.stats.Switches[e.Node][e.Port-1].Lanes
	}
	return m.stats.Hosts[int(e.Node)-len(m.net.Switches)].Lanes
}

// lane returns the figures of one VL, which are zero if the port lacks it.
func (m *measurement) lane(e sim.End, vl units.VL) sim.LaneStats {
	lanes := m.lanes(e)
	for i := range lanes {
		if lanes[i].VL == vl {
			return lanes[i]
		}
	}
	return sim.LaneStats{VL: vl}
}

// utilization returns the share of the window that bytes sent from e take. A
// packet counts whole in the window in which it starts, hence the cap.
func (m *measurement) utilization(e sim.End, sent units.Bytes) float64 {
	return min(1, ratio(wireTime(sent, m.cable(e).link.Rate), m.windowNS()))
}

// busy returns the share of the window for which e sent data packets.
func (m *measurement) busy(e sim.End) float64 { return m.busyness[e.Node][e.Port-1] }

// sumPorts notes how busy each port was, and returns the waiting in all switches.
// The figures of a large fabric are far larger than the cache, so one pass does both.
func (m *measurement) sumPorts() Wait {
	var cycles [sim.Causes]units.Cycle
	var packets int64
	m.busyness = make([][]float64, len(m.cables))
	for node := range m.cables {
		m.busyness[node] = make([]float64, len(m.cables[node]))
		for e := range m.portsOf(sim.NodeID(node)) {
			var sent units.Bytes
			lanes := m.lanes(e)
			for i := range lanes {
				l := &lanes[i]
				sent += l.Sent
				if m.net.IsSwitch(e.Node) {
					packets += l.SentPackets
					for cause := range l.Wait {
						cycles[cause] += l.Wait[cause]
					}
				}
			}
			m.busyness[node][e.Port-1] = m.utilization(e, sent)
		}
	}
	return m.wait(cycles, packets)
}

// switchPorts yields the cabled ports of every switch.
func (m *measurement) switchPorts() iter.Seq[sim.End] {
	return func(yield func(sim.End) bool) {
		for node := range m.net.Switches {
			for e := range m.portsOf(sim.NodeID(node)) {
				if !yield(e) {
					return
				}
			}
		}
	}
}

func (m *measurement) ports() []PortResult {
	ports := []PortResult{}
	for e := range m.switchPorts() {
		if m.chosen != nil && !m.chosen[e] {
			continue
		}
		peer := m.cable(e).peer
		port := PortResult{
			Switch: m.net.Name(e.Node), Port: e.Port, Peer: m.net.Name(peer.Node),
			RxUtilization: m.busy(peer), TxUtilization: m.busy(e),
			Counters: m.stats.Switches[e.Node][e.Port-1].Counters, VLs: []VLResult{},
		}
		for _, l := range m.lanes(e) {
			port.VLs = append(port.VLs, m.vl(e, &l))
		}
		if size := m.net.Settings(e).Shared.Size; size > 0 {
			lent := m.stats.Switches[e.Node][e.Port-1].Pool
			port.Pool = &PoolOccupancy{Capacity: size, Mean: lent.Mean, Peak: lent.Peak}
		}
		ports = append(ports, port)
	}
	return ports
}

func (m *measurement) chipPools() []ChipPool {
	pools := []ChipPool{}
	for i := range m.net.Switches {
		if s := &m.net.Switches[i]; s.Shared.Size > 0 {
			pools = append(pools, ChipPool{Switch: s.Name, Pool: PoolOccupancy{Capacity: s.Shared.Size, Mean: m.stats.Pools[i].Mean, Peak: m.stats.Pools[i].Peak}})
		}
	}
	return pools
}

func (m *measurement) vl(e sim.End, out *sim.LaneStats) VLResult {
	settings, in := m.net.Settings(e), m.lane(m.cable(e).peer, out.VL)
	r := VLResult{
		VL:        out.VL,
		Input:     Occupancy{Capacity: m.net.MostInput(m.cable(e).link, e, out.VL), Reserve: settings.Input[out.VL], Mean: out.Input.Mean, P99: out.Input.P99, Peak: out.Input.Peak},
		Egress:    EgressOccupancy{Capacity: settings.Egress[out.VL], Mean: out.Egress.Mean, Peak: out.Egress.Peak},
		RxPackets: in.SentPackets, TxPackets: out.SentPackets, TxUtilization: m.utilization(e, out.Sent),
		CreditStall: m.ofWindow(out.CreditStall), PeerCreditStall: m.ofWindow(in.CreditStall),
		Wait: m.wait(out.Wait, out.SentPackets),
	}
	r.Wait.HeadOfLine = m.wait(out.Wait, in.SentPackets).HeadOfLine
	return r
}

// wait shares waiting time out over packets. If none got through, it is the total.
func (m *measurement) wait(cycles [sim.Causes]units.Cycle, packets int64) Wait {
	each := func(c sim.Cause) float64 { return m.cyclesNS(cycles[c]) / float64(max(packets, 1)) }
	return Wait{
		NoCredit: each(sim.NoCredit), HeadOfLine: each(sim.HeadOfLine), Crossbar: each(sim.Crossbar),
		VLArbitration: each(sim.VLArbitration), BusyWire: each(sim.BusyWire),
	}
}

func (m *measurement) senderCreditStall() float64 {
	var stall, lanes float64
	for _, h := range m.stats.Hosts {
		for _, l := range h.Lanes {
			if l.VL != units.VL15 && (l.SentPackets != 0 || l.CreditStall != 0) {
				stall += m.ofWindow(l.CreditStall)
				lanes++
			}
		}
	}
	return ratio(stall, lanes)
}
