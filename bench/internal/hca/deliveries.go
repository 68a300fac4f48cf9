package hca

import (
	"github.com/ibchip/ibchip/bench/internal/meter"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/units"
)

func (s *Set) newMeter() (m meter.Meter) {
	for i := range s.traffic {
		e := &s.traffic[i]
		f, shortest := meter.NewFlow(e.plan.From, e.overhead, e.pingPong), e.plan.ShortestPacket()
		for _, host := range e.plan.From {
			if link := &s.adapters[host].port.wire; shortest < link.PacketSpacing-link.Framing {
				f.CountIdles(int32(host), link.PacketSpacing-link.Framing)
			}
		}
		if s.overTime {
			f.OverTime = new(latency.Series)
		}
		m.Flows = append(m.Flows, f)
	}
	return m
}

// flows returns each group's deliveries of an entry.
func (s *Set) flows(entry int) []*meter.Flow {
	flows := make([]*meter.Flow, len(s.groups))
	for i := range flows {
		flows[i] = &s.groups[i].meter.Flows[entry]
		flows[i].Flush()
	}
	return flows
}

// Meter returns the deliveries to all hosts. It must not be changed, and is valid until the hosts run again.
func (s *Set) Meter() *meter.Meter {
	for i := range s.groups {
		s.groups[i].meter.Flush()
	}
	if len(s.groups) == 1 {
		return &s.groups[0].meter
	}
	if s.sum == nil {
		s.sum = new(s.newMeter())
	}
	s.sum.Reset()
	for i := range s.groups {
		s.sum.Merge(&s.groups[i].meter)
	}
	return s.sum
}

// Arrived returns the packets of an entry delivered in the window. Unlike Meter, it merges no histograms.
func (s *Set) Arrived(entry int) (packets int64) {
	for _, f := range s.flows(entry) {
		packets += f.Network.Count()
	}
	return packets
}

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
	links := make([][]traffic.Link, len(s.traffic)) // by entry and sender, with the time scaled to that sender's part of the mean
	for i := range s.traffic {
		p := s.traffic[i].plan
		for _, host := range p.From {
			link := s.adapters[host].port.wire
			link.TicksPerByte /= float64(p.Copies(host) * len(p.From))
			links[i] = append(links[i], link)
		}
	}
	return func() []Running {
		totals := make([]Running, len(s.traffic))
		for i := range totals {
			t, flows := &totals[i], s.flows(i)
			for _, f := range flows {
				t.Packets += f.Network.Count()
				t.Messages.Add(f.Message)
				t.Network.Add(f.Network)
			}
			for position, host := range s.traffic[i].plan.From {
				link, wire := links[i][position], units.Bytes(0)
				for _, f := range flows {
					wire += f.WireBytes(int32(host), link.Framing)
				}
				t.Ticks += float64(float64(wire) * link.TicksPerByte)
			}
		}
		return totals
	}
}

// Sketch returns the latencies of an entry's messages in the window so far.
func (s *Set) Sketch(entry int) (sketch latency.Sketch) {
	for _, f := range s.flows(entry) {
		sketch.Add(f.Message)
	}
	return sketch
}

// ArrivedFrom returns the packets of each of an entry's senders that were delivered in the window so far.
func (s *Set) ArrivedFrom(entry int) []int64 {
	from := s.traffic[entry].plan.From
	packets := make([]int64, len(from))
	for _, f := range s.flows(entry) {
		for position, host := range from {
			packets[position] += f.Source(int32(host)).Packets
		}
	}
	return packets
}
