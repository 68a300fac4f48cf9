package meter

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

const batch = 64

// log holds the packets that are not in a flow's figures yet. Buckets and tallies
// are seldom in the cache, and misses in a tight loop overlap.
type log struct {
	packets, messages uint
	network, message  [batch]units.Tick
	source            [batch]int32
	length            [batch]uint32
	pad               [batch]uint8
	last              [batch]uint8 // 1 if it ends a message
}

// Log does what Record and Add do, in batches, for packets that all have the flow's overhead.
// If it returns true, the flow must be flushed.
func (f *Flow) Log(p *packet.Packet, at, received units.Tick) (full bool) {
	n, last := f.packets%batch, uint8(p.Flags/packet.EndOfMessage&1)
	f.network[n] = at - p.Sent
	f.message[f.messages%batch] = received - p.Created
	f.source[n] = p.Source
	f.length[n] = uint32(p.Length)
	f.pad[n] = p.Pad
	f.last[n] = last
	f.Latest = max(f.Latest, at)
	f.messages += uint(last)
	f.packets++
	return n == batch-1
}

// Flush moves the logged packets into the figures.
func (f *Flow) Flush() {
	f.Network.RecordAll(f.network[:f.packets])
	f.Message.RecordAll(f.message[:f.messages])
	f.tally(f.sources, f.first, f.overhead)
	if f.spaced != nil {
		for i, source := range f.source[:f.packets] {
			f.spaced[source-f.first].add(units.Bytes(f.length[i]), 1)
		}
	}
	f.packets, f.messages = 0, 0
}

func (l *log) tally(sources []Tally, first int32, overhead units.Bytes) {
	for i, source := range l.source[:l.packets] {
		t, length := &sources[source-first], units.Bytes(l.length[i])
		t.Packets++
		t.Messages += int64(l.last[i])
		t.Length += length
		t.Payload += length - overhead - units.Bytes(l.pad[i])
	}
}

// Flush flushes every flow.
func (m *Meter) Flush() {
	for i := range m.Flows {
		m.Flows[i].Flush()
	}
}
