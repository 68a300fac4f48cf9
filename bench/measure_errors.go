package bench

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// linkErrors returns the kinds of link with a bit error rate, the worst first.
func (m *measurement) linkErrors() (kinds []LinkErrors) {
	index, left := map[LinkErrors]int{}, []serdes.Errors{}
	for i := range m.net.Links {
		p := m.settingsOf(i)
		if p.Link.BER == 0 {
			continue
		}
		l := &p.Link
		kind := LinkErrors{
			Speed: l.Speed, Lanes: l.Width, FEC: l.Code(), BER: l.BER, Retransmission: l.Retransmission, PacketBytes: p.FullPacket(),
		}
		k, known := index[kind]
		if !known {
			e := l.Errors(l.BER)
			k, index[kind] = len(kinds), len(kinds)
			kind.CodewordErrorRate, kind.ResidualBER, kind.PacketErrorRate = e.Codeword, e.Residual, e.Packet(kind.PacketBytes)
			kinds, left = append(kinds, kind), append(left, e)
		}
		kinds[k].Links++
		for _, end := range m.net.Links[i].Ends {
			kinds[k].ExpectedPackets += expectedHits(m.lanes(end), left[k])
		}
	}
	slices.SortStableFunc(kinds, func(a, b LinkErrors) int { return cmp.Compare(b.PacketErrorRate, a.PacketErrorRate) })
	return kinds
}

func (m *measurement) settingsOf(link int) *scenario.Port {
	far := m.net.Links[link].Ends[1].Node
	if m.net.IsSwitch(far) {
		return m.resolved.Trunks[link][0]
	}
	return m.resolved.Ports[int(far)-len(m.net.Switches)]
}

func expectedHits(lanes []sim.LaneStats, e serdes.Errors) (packets float64) {
	for i := range lanes {
		if lane := &lanes[i]; lane.SentPackets > 0 {
			packets += float64(lane.SentPackets) * e.Packet(lane.Sent/units.Bytes(lane.SentPackets))
		}
	}
	return packets
}

// rareErrorsWarning keeps a clean run from being taken for one that withstood its errors.
func (m *measurement) rareErrorsWarning(kinds []LinkErrors) []string {
	const (
		enough    = 10
		longestNS = 60e9
	)
	var expected float64
	for _, k := range kinds {
		expected += k.ExpectedPackets
	}
	// A link that spoils most packets may carry few because of its errors.
	if len(kinds) == 0 || expected >= enough || kinds[0].PacketErrorRate > 0.5 || m.interrupted {
		return nil
	}
	remedy := "raise ber, as no run of this traffic is long enough"
	if 2*enough*m.windowNS() < expected*longestNS {
		remedy = fmt.Sprintf("raise ber, or measure this traffic for %s or more", text.Duration(2*enough*m.windowNS()/expected))
	}
	return []string{fmt.Sprintf("ber: errors should hit only %.2g packets in the window of %s, too few to show what they do; %s",
		expected, text.Duration(m.windowNS()), remedy)}
}
