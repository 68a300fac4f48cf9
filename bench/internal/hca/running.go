package hca

import (
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/units"
)

// Running is what an entry has delivered since the window began.
type Running struct {
	Packets  int64
	Ticks    float64 // that they took of their senders' wires, as a mean per sender
	Messages latency.Total
	Network  latency.Total
}

// RunningTotals returns a function that gives each entry's totals so far. It merges no
// histograms, and adds integers first, so that the grouping of the hosts changes no bit.
func (s *Set) RunningTotals() func() []Running {
	type weight struct {
		framing      units.Bytes
		ticksPerByte float64
	}
	weights := make([][]weight, len(s.entries))
	for i := range s.entries {
		e := &s.entries[i]
		for _, sender := range s.Senders(i, 0) {
			share := float64(e.plan.Copies(sender.Host) * len(e.plan.From))
			weights[i] = append(weights[i], weight{sender.Pace.Framing, sender.Pace.TicksPerByte / share})
		}
	}
	return func() []Running {
		totals := make([]Running, len(s.entries))
		for i := range totals {
			t := &totals[i]
			for _, m := range s.meters {
				m.Flows[i].Flush()
				t.Packets += m.Flows[i].Packets()
				t.Messages.Add(m.Flows[i].Message)
				t.Network.Add(m.Flows[i].Network)
			}
			for position, id := range s.entries[i].plan.From {
				w, wire := weights[i][position], units.Bytes(0)
				for _, m := range s.meters {
					tally := m.Flows[i].Source(int32(id))
					wire += tally.Length + units.Bytes(tally.Packets)*w.framing
				}
				t.Ticks += float64(float64(wire) * w.ticksPerByte)
			}
		}
		return totals
	}
}

// Sketch returns the latencies of an entry's messages in the window so far.
func (s *Set) Sketch(entry int) (sketch latency.Sketch) {
	for _, m := range s.meters {
		m.Flows[entry].Flush()
		sketch.Add(m.Flows[entry].Message)
	}
	return sketch
}

// ArrivedFrom returns the packets of each of an entry's senders that were delivered in the window so far.
func (s *Set) ArrivedFrom(entry int) []int64 {
	from := s.entries[entry].plan.From
	packets := make([]int64, len(from))
	for _, m := range s.meters {
		m.Flows[entry].Flush()
		for position, id := range from {
			packets[position] += m.Flows[entry].Source(int32(id)).Packets
		}
	}
	return packets
}
