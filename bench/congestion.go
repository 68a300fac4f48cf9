package bench

import "github.com/ibchip/ibchip/asic/sim/packet"

// ControlResult is what congestion control did to one traffic entry in the window.
type ControlResult struct {
	Marks         int64   `json:"marks"`         // its packets that arrived with FECN
	Notifications int64   `json:"notifications"` // CNPs that reached its senders
	MeanIndex     float64 `json:"mean_index"`    // into the table of delays, over the packets sent
	PeakIndex     int     `json:"peak_index"`
	// Paused is the share of the window for which a link was idle while its host
	// held a packet of the entry back, summed and divided by the number of senders.
	Paused float64 `json:"paused"`
}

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
