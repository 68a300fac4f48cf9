package bench

import "github.com/ibchip/ibchip/asic/sim/packet"

func (m *measurement) control(entry int) *ControlResult {
	if m.resolved.Congestion == nil {
		return nil
	}
	n, senders := m.hosts.Notices(entry), len(m.resolved.Traffic[entry].From)
	return &ControlResult{
		Marks: n.Marks, Notifications: n.Notifications, MeanIndex: ratio(float64(n.Indices), float64(n.Sent)), PeakIndex: n.Peak,
		Paused: ratio(float64(n.Paused)/float64(senders), float64((m.end - m.start).Tick())),
	}
}

// isNotification reports whether a host made p, a packet of a traffic entry, to answer a mark.
func (m *measurement) isNotification(p *packet.Packet) bool {
	return p.Flags&packet.BECN != 0 && m.resolved.Traffic[p.Flow].Paced()
}
