package golden

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/units"
)

// hazards is what makes the departures of two runs depend on their timing.
type hazards struct {
	adaptiveSLs uint16
	switches    map[string]*sim.Switch // if routing is adaptive
	inner       map[port]bool          // ports that lead to a switch
	excuses     []string               // any of which can explain a difference
}

const (
	lostPackets = "lost packets"
	reordering  = "reliable connections under adaptive routing"
	// Opcodes below this one are those of reliable connections.
	firstUnreliable = 0x20
)

func hazardsOf(sides [2]*trace.Reader) *hazards {
	h := &hazards{}
	for _, r := range sides {
		// A diff needs no scenario, so one whose files have moved is no error.
		s, err := r.Scenario()
		if err != nil {
			continue
		}
		net := s.Network()
		for _, hazard := range net.Hazards() {
			if hazard != sim.AdaptiveRouting {
				h.excuse(string(hazard))
			} else if h.switches == nil {
				h.adapt(net)
			}
		}
	}
	return h
}

func (h *hazards) excuse(why string) {
	if !slices.Contains(h.excuses, why) {
		h.excuses = append(h.excuses, why)
	}
}

func (h *hazards) adapt(n *sim.Network) {
	h.switches, h.inner = map[string]*sim.Switch{}, map[port]bool{}
	for i := range n.Switches {
		h.switches[n.Switches[i].Name] = &n.Switches[i]
		h.adaptiveSLs |= n.Switches[i].Adaptive.SLs
	}
	for _, l := range n.Links {
		for side, end := range l.Ends {
			h.inner[port{n.Name(end.Node), end.Port}] = n.IsSwitch(l.Ends[1-side].Node)
		}
	}
}

// watch notes the losses of a trace, which may have no scenario to tell of them.
func (h *hazards) watch(e *trace.Event) {
	reason, _ := e.Get(trace.Reason)
	if e.Kind == sim.Discard || packet.Drop(reason) == packet.DropLinkDown || packet.Drop(reason) == packet.DropBadHeader {
		h.excuse(lostPackets)
	}
}

// roams reports whether a departure is of a packet that may choose its way, and so has no order.
func (h *hazards) roams(e *trace.Event) bool {
	chip := h.switches[e.Node]
	if chip == nil {
		return false
	}
	sl, hasSL := e.Get(trace.SL)
	dlid, hasDLID := e.Get(trace.DLID)
	flags, _ := e.Get(trace.Flags)
	if !hasSL || !hasDLID {
		h.excuse(string(sim.AdaptiveRouting) + " with lines that lack sl= or dlid=")
		return false
	}
	if e.VL == units.VL15 || units.LID(dlid).Multicast() || packet.Flags(flags)&packet.ByTable != 0 || h.adaptiveSLs>>sl&1 == 0 {
		return false
	}
	if op, known := e.Get(trace.Op); known && op < firstUnreliable {
		h.excuse(reordering)
	}
	return true
}

// strays reports whether a packet that may choose leaves by a port that no table offers.
func (h *hazards) strays(e *trace.Event) bool {
	sl, _ := e.Get(trace.SL)
	dlid, _ := e.Get(trace.DLID)
	tables := h.switches[e.Node].TablesAt(e.Cycle)
	return !slices.Contains(tables.Adaptive.Ports(units.LID(dlid), units.SL(sl)), e.Port) &&
		(dlid >= int64(len(tables.LFT)) || tables.LFT[dlid] != e.Port)
}

// judge turns a difference that timing can explain into a refusal.
func (h *hazards) judge(m *Mismatch) error {
	if h.excuses == nil {
		return m
	}
	return fmt.Errorf("%s (%s), but --ignore-timing cannot judge that: with %s, what leaves a port depends on timing; "+
		"compare runs without that, or without --ignore-timing", m.heading, m.Problem, h.excuses[0])
}
