package judge

import (
	"errors"
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

// portEvent is a line of the trace at a switch port, parsed.
type portEvent struct {
	Times
	Kind   sim.Kind
	Port   units.Port
	VL     units.VL
	FCCL   uint16
	Length units.Bytes
	Flags  packet.Flags
	text   *trace.Event
}

func (e *portEvent) lane() fate.Lane { return fate.Lane{Port: e.Port, VL: e.VL} }

// value returns a field of a line, or 0 if it has none.
func value(e *trace.Event, f trace.Field) int64 {
	v, _ := e.Get(f)
	return v
}

func has(e *trace.Event, f trace.Field) bool {
	_, ok := e.Get(f)
	return ok
}

func portEventOf(e *trace.Event, line int) portEvent {
	return portEvent{
		Times: Times{line, e.Cycle, has(e, trace.Head), units.Tick(value(e, trace.Head)), units.Tick(value(e, trace.Tail))},
		Kind:  e.Kind, Port: e.Port, VL: e.VL, FCCL: uint16(value(e, trace.FCCL)),
		Length: units.Bytes(value(e, trace.Len)), Flags: packet.Flags(value(e, trace.Flags)), text: e,
	}
}

// start returns the cycle in which a packet began to leave, if the line says, or else the line's cycle.
func (e *portEvent) start() (cycle units.Cycle, known bool) {
	if start, ok := e.text.Get(trace.Start); ok {
		return units.Cycle(start), true
	}
	if e.Timed {
		return min(e.Head.Cycle(), e.Cycle), true
	}
	return e.Cycle, false
}

// end returns the cycle in which the last bit of a line's packet passes, or the latest in which it can.
func (e *portEvent) end(port *portmap.Port) units.Cycle {
	if e.Timed {
		return e.Tail.Edge()
	}
	return e.Cycle + port.WireTime(e.Length).Edge()
}

// descriptor returns what a line says of its packet, as far as that decides its fate.
func (e *portEvent) descriptor() packet.Packet {
	return packet.Packet{
		Length: e.Length, DLID: units.LID(value(e.text, trace.DLID)), SL: units.SL(value(e.text, trace.SL)),
		VL: e.VL, Flags: e.Flags, Partition: packet.PartitionOf(e.text.PKey()),
	}
}

// The least that a line must say.
var (
	packetFields = []trace.Field{trace.Len, trace.DLID, trace.SL}
	updateFields = []trace.Field{trace.FCCL}
)

// longestLine is the longest packet that a line may describe, far beyond any legal one.
const longestLine = 60_000

// readable reports whether a line at a switch is of a kind that is judged. It fails if the line cannot be judged.
func readable(e *trace.Event) (judged bool, err error) {
	var needed []trace.Field
	switch {
	case e.Kind == sim.Absorb || e.Kind == sim.Emit || e.Kind == sim.Reset:
		return false, fmt.Errorf("%s is an aggregation engine's event, and the scenario uses no engine; leave it out", e.Kind)
	case e.Kind == sim.Discard || e.Kind == sim.CreditIn && has(e, trace.Reason):
		return false, fmt.Errorf("this %s tells of an error, an outage or a lifetime, and the scenario has none; leave it out", e.Kind)
	case e.Kind == sim.Receive || e.Kind == sim.Transmit:
		needed = packetFields
	case e.Kind == sim.CreditIn || e.Kind == sim.CreditOut:
		needed = updateFields
	case e.Kind != sim.Drop:
		return false, nil
	}
	for _, f := range needed {
		if !has(e, f) {
			return false, fmt.Errorf("%s needs %s=; docs/reference/rtl-rules.md lists what each line must have", e.Kind, f)
		}
	}
	if has(e, trace.Head) != has(e, trace.Tail) {
		return false, errors.New("write both head= and tail=, or neither")
	}
	if length, ok := e.Get(trace.Len); ok && (length < 1 || length > longestLine) {
		return false, fmt.Errorf("len is %d; write the bytes from the LRH to the VCRC, 1 to %d", length, longestLine)
	}
	if start := units.Cycle(value(e, trace.Start)); start > e.Cycle {
		return false, fmt.Errorf("start is %d, after the line's own cycle; write the cycle in which the packet's first byte left", start)
	}
	return true, nil
}
