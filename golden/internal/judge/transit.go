package judge

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/units"
)

// transit is a packet that has come into a switch, and how far it has got.
type transit struct {
	Packet
	text         trace.Event // its receive line
	left         []fate.Lane // outputs that it has yet to take
	doubted      []fate.Lane // those of left that it may have taken, because a packet just like it did
	taken        []units.Port
	guessed      bool        // a copy that left was taken for it, and may have been another that looks the same
	dropsAllowed int         // drop lines that may still come for its refused multicast copies
	freed        bool        // its room in the input buffer has been given back
	leaves       units.Cycle // when the last bit of its copies so far has gone
}

func (t *transit) damaged() bool { return t.Flags&fate.Spoilt != 0 }

// counted reports whether a copy that is left is surely inside, and so in its flow's backlog.
func (t *transit) counted(to fate.Lane) bool { return !t.Optional && !slices.Contains(t.doubted, to) }

// cutOff reports whether a line could be the first part of a packet with a wrong length. A design that cuts
// through has checked credit for PktLen alone, so it may give a longer packet its bad end there.
func (t *transit) cutOff(e *portEvent) bool {
	return t.Flags&packet.BadLength != 0 && e.Flags&fate.Damage != 0 && e.Length < t.Length
}

// early says how a packet leaves before it has come in, if it does.
func (t *transit) early(e *portEvent) *Violation {
	if e.Timed && t.Timed && (e.Head < t.Head || e.Tail < t.Tail && !t.cutOff(e)) {
		return Violated(RuleEarly, "packet %s leaves in ticks %d to %d, and comes in ticks %d to %d", t.ID, e.Head, e.Tail, t.Head, t.Tail)
	}
	came := t.Cycle
	if t.Timed {
		came = min(came, t.Head.Cycle())
	}
	if start, _ := e.start(); has(e.text, trace.Start) && start < came {
		return Violated(RuleEarly, "packet %s starts to leave in cycle %d, and comes in cycle %d", t.ID, start, came)
	}
	return nil
}

func (t *transit) mayTake(to fate.Lane) *Violation {
	if t.Outputs == nil {
		return Violated(RuleMustDrop, "packet %s of line %d must be dropped as %s", t.ID, t.Line, t.Drop)
	}
	for _, r := range t.Refusals {
		if r.Port == to.Port {
			return Violated(RuleMustDrop, "this copy of packet %s must be dropped as %s", t.ID, r.Reason)
		}
	}
	i := slices.IndexFunc(t.Outputs, func(out fate.Lane) bool { return out.Port == to.Port })
	switch {
	case i < 0 && t.DLID.Multicast():
		return Violated(RulePort, "packet %s is for group %#x, and this port is its input or no member", t.ID, t.DLID)
	case i < 0:
		return Violated(RulePort, "packet %s has DLID %d, which goes to port %d", t.ID, t.DLID, t.Outputs[0].Port)
	case t.Outputs[i] != to:
		return Violated(RuleVL, "packet %s has SL %d, and must leave on VL %d", t.ID, t.SL, t.Outputs[i].VL)
	case slices.Contains(t.taken, to.Port):
		return Violated(RuleDuplicated, "packet %s has already left by this port", t.ID)
	case !slices.Contains(t.left, to):
		return Violated(RuleOrder, "packet %s of line %d was dropped, or a later one of its flow has left", t.ID, t.Line)
	}
	return nil
}

// mayBeDropped reports whether a rule allows the drop of what is left of a packet.
func (t *transit) mayBeDropped() bool { return t.Optional && (t.taken == nil || t.damaged()) }

// mayBePassed reports whether a later packet of a flow may leave while this one is taken to be inside.
func (t *transit) mayBePassed(to fate.Lane) bool {
	return t.mayBeDropped() || slices.Contains(t.doubted, to)
}

// changed says how a packet that leaves differs from the one that came in, or returns "".
func (t *transit) changed(out *portEvent) string {
	if has(&t.text, trace.Sum) != has(out.text, trace.Sum) {
		return "only one of the two lines has a sum"
	}
	for _, f := range compared {
		if t.cutOff(out) && (f == trace.Sum || f == trace.Len) {
			continue
		}
		was, had := t.text.Get(f)
		if is, has := out.text.Get(f); had && has && was != is && f != trace.Flags {
			return fmt.Sprintf("%s was %s and is %s", f, f.Format(was), f.Format(is))
		}
	}
	if has(out.text, trace.PKey) && t.text.PKey() != out.text.PKey() {
		return fmt.Sprintf("pkey was %#x and is %#x", t.text.PKey(), out.text.PKey())
	}
	const fixed = packet.GRH | packet.NoBTH | packet.BECN | packet.BadLVer | packet.BadLength
	switch leavesDamaged := out.Flags&fate.Damage != 0; {
	case t.damaged() && !leavesDamaged:
		return "it came in damaged, and leaves as good"
	case !t.damaged() && leavesDamaged:
		return "it came in good, and leaves damaged"
	case has(out.text, trace.Flags) && !leavesDamaged && (t.Flags^out.Flags)&fixed != 0:
		return fmt.Sprintf("flags were %s and are %s", trace.Flags.Format(int64(t.Flags)), trace.Flags.Format(int64(out.Flags)))
	}
	return ""
}

var compared = append([]trace.Field{trace.Sum}, trace.Content...)
