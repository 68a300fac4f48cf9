// Package meter adds up what receivers see. The hosts that one goroutine runs
// share a meter, and the meters are merged when the run ends.
package meter

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/units"
)

// Meter holds the deliveries to a group of hosts. Flush it before reading its flows.
type Meter struct {
	Delivered    int64       // packets, in the whole run, but for those that the collectives count
	LastDelivery units.Cycle // or flush of a reliable message, in the whole run
	Flows        []Flow      // by traffic entry, in the window
}

// Flow holds the deliveries of one traffic entry.
type Flow struct {
	Message, Network *latency.Histogram
	RoundTrip        *latency.Histogram // nil unless the entry is ping-pong
	OverTime         *latency.Series    // of Message; nil unless it is wanted, and Log does not add to it
	Latest           units.Tick         // when its last packet so far arrived
	overhead         units.Bytes        // of each packet that is logged
	first            int32
	sources          []Tally  // by host, from first
	spaced           []spaced // likewise; nil if no packet can be shorter than its sender's packet spacing
	log
}

// Tally adds up the packets of one sender, each copy counted, answers left out.
type Tally struct {
	Packets, Messages int64
	Length, Payload   units.Bytes
}

// spaced is the idles that have followed one sender's short packets.
type spaced struct {
	below units.Bytes // the length from which none follow
	idles units.Bytes
}

func (s *spaced) add(length units.Bytes, times int) {
	s.idles += units.Bytes(times) * max(0, s.below-length)
}

// NewFlow returns the empty figures of an entry whose senders are in ascending order.
func NewFlow(senders []int, overhead units.Bytes, answered bool) Flow {
	first, last := senders[0], senders[len(senders)-1]
	f := Flow{
		Message: latency.New(), Network: latency.New(),
		overhead: overhead, first: int32(first), sources: make([]Tally, last-first+1),
	}
	if answered {
		f.RoundTrip = latency.New()
	}
	return f
}

// Source returns the tally of a sender.
func (f *Flow) Source(host int32) *Tally { return &f.sources[host-f.first] }

// CountIdles makes the flow add up how far a sender's packets are below a length.
func (f *Flow) CountIdles(host int32, below units.Bytes) {
	if f.spaced == nil {
		f.spaced = make([]spaced, len(f.sources))
	}
	f.spaced[host-f.first].below = below
}

// WireBytes returns what a sender's packets took of its link, given the link's framing.
func (f *Flow) WireBytes(host int32, framing units.Bytes) units.Bytes {
	t := f.Source(host)
	wire := t.Length + units.Bytes(t.Packets)*framing
	if f.spaced != nil {
		wire += f.spaced[host-f.first].idles
	}
	return wire
}

// Record notes the latencies of a packet whose tail arrived at a time. A message that it ends is received at the second time.
func (f *Flow) Record(p *packet.Packet, at, received units.Tick) {
	f.Network.Record(at - p.Sent)
	f.Latest = max(f.Latest, at)
	if p.Flags&packet.EndOfMessage != 0 {
		f.Message.Record(received - p.Created)
	}
	if f.OverTime != nil {
		f.RecordOverTime(p, at, received)
	}
}

// RecordOverTime is the part of Record that Log leaves out.
func (f *Flow) RecordOverTime(p *packet.Packet, at, received units.Tick) {
	if p.Flags&packet.EndOfMessage != 0 {
		f.OverTime.Record(at, received-p.Created)
	}
}

// Add counts a sender's packet a number of times.
func (f *Flow) Add(host int32, p *packet.Packet, payload units.Bytes, times int) {
	if f.spaced != nil {
		f.spaced[host-f.first].add(p.Length, times)
	}
	t := f.Source(host)
	t.Packets += int64(times)
	t.Length += units.Bytes(times) * p.Length
	t.Payload += units.Bytes(times) * payload
	if p.Flags&packet.EndOfMessage != 0 {
		t.Messages += int64(times)
	}
}

// StartWindow forgets what belongs to the window so far.
func (m *Meter) StartWindow() {
	for i := range m.Flows {
		f := &m.Flows[i]
		f.Message.Reset()
		f.Network.Reset()
		if f.RoundTrip != nil {
			f.RoundTrip.Reset()
		}
		if f.OverTime != nil {
			*f.OverTime = latency.Series{}
		}
		clear(f.sources)
		for h := range f.spaced {
			f.spaced[h].idles = 0
		}
		f.packets, f.messages, f.Latest = 0, 0, 0
	}
}

// Reset forgets the whole run.
func (m *Meter) Reset() {
	m.StartWindow()
	m.Delivered, m.LastDelivery = 0, 0
}

// Merge adds a flushed meter of the same entries.
func (m *Meter) Merge(other *Meter) {
	m.Delivered += other.Delivered
	m.LastDelivery = max(m.LastDelivery, other.LastDelivery)
	for i := range m.Flows {
		f, g := &m.Flows[i], &other.Flows[i]
		f.Message.Merge(g.Message)
		f.Network.Merge(g.Network)
		f.Latest = max(f.Latest, g.Latest)
		if f.RoundTrip != nil {
			f.RoundTrip.Merge(g.RoundTrip)
		}
		if f.OverTime != nil {
			f.OverTime.Merge(g.OverTime)
		}
		for h, t := range g.sources {
			sum := &f.sources[h]
			sum.Packets += t.Packets
			sum.Messages += t.Messages
			sum.Length += t.Length
			sum.Payload += t.Payload
		}
		for h, s := range g.spaced {
			f.spaced[h].idles += s.idles
		}
	}
}
