package bench

import "github.com/ibchip/ibchip/internal/packet"

// ControlResult is what congestion control did to one traffic entry in the window.
type ControlResult struct {
	Marks         int64   `json:"marks"`         // its packets that arrived with FECN
	Notifications int64   `json:"notifications"` // CNPs that reached its senders
	MeanIndex     float64 `json:"mean_index"`    // into the table of delays, over the packets sent
	PeakIndex     int     `json:"peak_index"`
}

func (m *measurement) control(entry int) *ControlResult {
	if m.resolved.Congestion == nil {
		return nil
	}
	n := m.hosts.Notices(entry)
	return &ControlResult{n.Marks, n.Notifications, ratio(float64(n.Indices), float64(n.Sent)), n.Peak}
}

// isNotification reports whether a host made p, a packet of a traffic entry, to answer a mark.
func (m *measurement) isNotification(p *packet.Packet) bool {
	return p.Flags&packet.BECN != 0 && m.resolved.Traffic[p.Flow].Paced()
}
