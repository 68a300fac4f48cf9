package rtl

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/units"
)

// portEvent is a line of the trace at a switch port, parsed.
type portEvent struct {
	sim.Event
	line  int
	timed bool   // it has Head and Tail
	name  string // of its packet, in the trace
	text  trace.Event
}

// transit is a packet that has come into a switch, and where it must go.
type transit struct {
	portEvent
	fate
	left         []lane // outputs that it has yet to take
	taken        []units.Port
	optional     bool        // a rule allows its drop
	dropsAllowed int         // drop lines that may still come for its refused multicast copies
	freed        bool        // its room in the input buffer has been given back
	leaves       units.Cycle // when the last bit of its copies so far has gone
}

func (t *transit) from() lane { return lane{t.Port, t.VL} }

func (t *transit) mayTake(to lane) *Violation {
	if t.outputs == nil {
		return violated(ruleMustDrop, "packet %s of line %d must be dropped as %s", t.name, t.line, t.drop)
	}
	for _, r := range t.refusals {
		if r.port == to.port {
			return violated(ruleMustDrop, "this copy of packet %s must be dropped as %s", t.name, r.reason)
		}
	}
	i := slices.IndexFunc(t.outputs, func(out lane) bool { return out.port == to.port })
	switch {
	case i < 0 && t.Packet.DLID.Multicast():
		return violated(rulePort, "packet %s is for group %#x, and this port is its input or no member", t.name, t.Packet.DLID)
	case i < 0:
		return violated(rulePort, "packet %s has DLID %d, which goes to port %d", t.name, t.Packet.DLID, t.outputs[0].port)
	case t.outputs[i] != to:
		return violated(ruleVL, "packet %s has SL %d, and must leave on VL %d", t.name, t.Packet.SL, t.outputs[i].vl)
	case slices.Contains(t.taken, to.port):
		return violated(ruleDuplicated, "packet %s has already left by this port", t.name)
	case !slices.Contains(t.left, to):
		return violated(ruleOrder, "packet %s of line %d was dropped, or a later one of its flow has left", t.name, t.line)
	}
	return nil
}

// mayBeDropped reports whether a rule allows the drop of what is left of a packet.
func (t *transit) mayBeDropped() bool {
	return t.optional && (t.taken == nil || t.Packet.Flags&damage != 0)
}

func portEventOf(e *trace.Event, line int, timed bool) *portEvent {
	get := func(f trace.Field) int64 {
		value, _ := e.Get(f)
		return value
	}
	return &portEvent{line: line, timed: timed, name: e.Packet.String(), text: *e, Event: sim.Event{
		Cycle: e.Cycle, Kind: e.Kind, Port: e.Port, VL: e.VL, Reason: packet.Drop(get(trace.Reason)),
		FCCL: uint16(get(trace.FCCL)), Head: units.Tick(get(trace.Head)), Tail: units.Tick(get(trace.Tail)),
		Packet: packet.Packet{
			Length: units.Bytes(get(trace.Len)), DLID: units.LID(get(trace.DLID)), SL: units.SL(get(trace.SL)),
			VL: e.VL, Flags: packet.Flags(get(trace.Flags)), Partition: packet.PartitionOf(e.PKey()),
		},
	}}
}

// changed says how a packet that leaves differs from the one that came in, or returns "".
func changed(in, out *portEvent) string {
	_, summedIn := in.text.Get(trace.Sum)
	if _, summedOut := out.text.Get(trace.Sum); summedIn != summedOut {
		return "only one of the two lines has a sum"
	}
	for _, f := range compared {
		was, had := in.text.Get(f)
		if is, has := out.text.Get(f); had && has && was != is && f != trace.Flags {
			return fmt.Sprintf("%s was %s and is %s", f, f.Format(was), f.Format(is))
		}
	}
	if _, keyed := out.text.Get(trace.PKey); keyed && in.Packet.Partition != out.Packet.Partition {
		return fmt.Sprintf("pkey was %#x and is %#x", in.text.PKey(), out.text.PKey())
	}
	const fixed = packet.GRH | packet.NoBTH | packet.BECN | packet.BadLVer | packet.BadLength
	was, is := in.Packet.Flags, out.Packet.Flags
	_, flagged := out.text.Get(trace.Flags)
	switch {
	case was&damage != 0 && is&damage == 0:
		return "it came in damaged, and leaves as good"
	case was&damage == 0 && is&damage != 0:
		return "it came in good, and leaves damaged"
	case flagged && is&damage == 0 && (was^is)&fixed != 0:
		return fmt.Sprintf("flags were %s and are %s", trace.Flags.Format(int64(was)), trace.Flags.Format(int64(is)))
	}
	return ""
}

var compared = append([]trace.Field{trace.Sum}, trace.Content...)
