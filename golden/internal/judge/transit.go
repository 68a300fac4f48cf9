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
	taken        []units.Port
	dropsAllowed int         // drop lines that may still come for its refused multicast copies
	freed        bool        // its room in the input buffer has been given back
	leaves       units.Cycle // when the last bit of its copies so far has gone
}

func (t *transit) damaged() bool { return t.Flags&fate.Damage != 0 }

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

// changed says how a packet that leaves differs from the one that came in, or returns "".
func (t *transit) changed(out *portEvent) string {
	if has(&t.text, trace.Sum) != has(out.text, trace.Sum) {
		return "only one of the two lines has a sum"
	}
	for _, f := range compared {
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
