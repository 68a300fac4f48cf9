// Package trace writes and reads the text of golden traces, one event at a
// time. docs/reference/traces.md states the format.
package trace

import (
	"hash/crc32"
	"strconv"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// PacketID names a packet, as in host3:17. The zero value is no packet.
type PacketID struct {
	Source string // the name of the host or switch that made it
	Seq    int64
}

func (p PacketID) String() string { return string(p.appendTo(nil)) }

func (p PacketID) appendTo(b []byte) []byte {
	if p.Source == "" {
		return append(b, '-')
	}
	return strconv.AppendInt(append(appendName(b, p.Source), ':'), p.Seq, 10)
}

// Event is one line of a trace. Two events are the same exactly if they are ==.
type Event struct {
	Cycle  units.Cycle
	Node   string
	Port   units.Port
	VL     units.VL
	Kind   sim.Kind
	Packet PacketID

	has    uint64 // by Field
	values [numFields]int64
}

// Get returns a field, and whether the line has it. Any field may be missing from a foreign trace.
func (e *Event) Get(f Field) (int64, bool) { return e.values[f], e.has>>f&1 != 0 }

// PKey returns the line's P_Key, which is the default if it has none.
func (e *Event) PKey() uint16 {
	if key, ok := e.Get(PKey); ok {
		return uint16(key)
	}
	return DefaultPKey
}

// Set gives the line a field.
func (e *Event) Set(f Field, value int64) { e.has, e.values[f] = e.has|1<<f, value }

// Unset takes a field from the line.
func (e *Event) Unset(f Field) { e.has, e.values[f] = e.has&^(1<<f), 0 }

// String returns the line, without its end.
func (e *Event) String() string { return string(e.appendTo(nil)) }

func (e *Event) appendTo(b []byte) []byte {
	b = append(strconv.AppendInt(b, int64(e.Cycle), 10), ' ')
	b = append(appendName(b, e.Node), ' ')
	b = append(strconv.AppendInt(b, int64(e.Port), 10), ' ')
	b = append(strconv.AppendInt(b, int64(e.VL), 10), ' ')
	b = e.Packet.appendTo(append(append(b, e.Kind.String()...), ' '))
	for f := range numFields {
		if value, ok := e.Get(f); ok {
			b = f.appendValue(append(append(append(b, ' '), f.String()...), '='), value)
		}
	}
	return b
}

// hasPacket reports whether events of a kind are about a packet.
func hasPacket(k sim.Kind) bool {
	return k != sim.CreditIn && k != sim.CreditOut && k != sim.Vacate && k != sim.Reset
}

// FromModel returns the line for an event of a run on net.
func FromModel(net *sim.Network, m *sim.Event) Event {
	p := &m.Packet
	e := Event{Cycle: m.Cycle, Node: net.Name(m.Node), Port: m.Port, VL: m.VL, Kind: m.Kind}
	if hasPacket(m.Kind) {
		e.Packet = PacketID{net.SourceName(p.Source), p.Seq}
	}
	all := [numFields]int64{
		Reason: int64(m.Reason), In: int64(m.In), Memory: int64(m.Memory), Out: int64(m.Out), OutVL: int64(m.OutVL), Done: int64(m.Done),
		Head: int64(m.Head), Tail: int64(m.Tail), Level: int64(m.Level), FCTBS: int64(m.FCTBS), FCCL: int64(m.FCCL),
		Len: int64(p.Length), SLID: int64(p.SLID), DLID: int64(p.DLID), SL: int64(p.SL), Op: int64(p.Opcode),
		QP: int64(p.QP), PSN: int64(p.PSN), Pad: int64(p.Pad), Flags: int64(p.Flags), Flow: int64(p.Flow),
		Created: int64(p.Created), Sent: int64(p.Sent), Syndrome: int64(p.Syndrome), Count: int64(p.Count),
	}
	if m.Kind == sim.Reset {
		all[Tree], all[Segment] = int64(p.Segment().Tree), p.Segment().Number
	}
	if p.AckReq {
		all[AckReq] = 1
	}
	for _, f := range Optional[m.Kind] {
		if all[f] != 0 {
			e.Set(f, all[f])
		}
	}
	if m.Kind == sim.Receive && p.Flags&(packet.BadHeader|packet.Cut) != 0 {
		e.Set(Flags, all[Flags])
	}
	for _, f := range fieldsOf[m.Kind] {
		e.Set(f, all[f])
	}
	if key := p.Partition.PKey(); m.Kind == sim.Transmit && key != DefaultPKey {
		e.Set(PKey, int64(key))
	}
	if m.Kind == sim.Transmit && p.Given() {
		e.Set(Raw, int64(crc32.ChecksumIEEE(p.Raw.Bytes)))
	}
	if s := p.Segment(); s != nil && m.Kind == sim.Transmit {
		e.setSegment(s)
	}
	return e
}

func (e *Event) setSegment(s *packet.Segment) {
	e.Set(Way, int64(s.Way))
	e.Set(Tree, int64(s.Tree))
	e.Set(Segment, s.Number)
	e.Set(Offset, int64(s.Offset))
	if s.Target != packet.Everyone {
		e.Set(Target, int64(s.Target))
	}
	e.Set(Reduce, int64(s.Operator))
	e.Set(DType, int64(s.Type))
	e.Set(Data, int64(crc32.ChecksumIEEE(s.Data)))
}

// appendName quotes a name that would not read back as one word, or could steer a terminal.
func appendName(b []byte, name string) []byte {
	if isBare(name) {
		return append(b, name...)
	}
	return strconv.AppendQuote(b, name)
}

func isBare(name string) bool {
	for _, c := range []byte(name) {
		if c <= ' ' || c > '~' || c == '"' || c == ':' {
			return false
		}
	}
	return name != ""
}
