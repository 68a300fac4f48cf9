package bench

import (
	"context"

	"github.com/ibchip/ibchip/internal/units"
)

// TrendSlices is the number of equal slices into which a Trend cuts the window.
const TrendSlices = 20

// Trend is how the deliveries changed over the window. A run that lasts until
// done, or for fewer cycles than there are slices, leaves it empty.
type Trend struct {
	// Totals holds, for the end of each slice, the totals of each traffic entry.
	Totals [][]Deliveries `json:"totals"`
}

// Deliveries is what a traffic entry has delivered since the window began.
type Deliveries struct {
	Packets   int64       `json:"packets"`
	Bytes     units.Bytes `json:"bytes"`
	Messages  int64       `json:"messages"`
	LatencyNS float64     `json:"latency_ns"` // the sum over those messages
}

// runSlices simulates the window a slice at a time. It returns false if ctx ended first.
func (m *measurement) runSlices(ctx context.Context, c *clock, duration units.Cycle) bool {
	if m.trend == nil || duration < TrendSlices {
		return true
	}
	for i := range units.Cycle(TrendSlices) {
		if !c.runTo(ctx, m.start+duration*(i+1)/TrendSlices) {
			return false
		}
		flows := m.hosts.Meter().Flows
		totals := make([]Deliveries, len(flows))
		for j := range flows {
			flow, total := &flows[j], &totals[j]
			total.Messages = flow.Message.Count()
			total.LatencyNS = m.ticksNS(flow.Message.Mean()) * float64(total.Messages)
			for _, sender := range m.hosts.Plan(j).From {
				tally := flow.Source(int32(sender))
				total.Packets += tally.Packets
				total.Bytes += tally.Length
			}
		}
		m.trend.Totals = append(m.trend.Totals, totals)
	}
	return true
}
