package golden

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/units"
)

// hazards is what lets two correct runs differ in which packets leave a port, such as losses and adaptive routing.
type hazards struct {
	adaptiveSLs uint16
	switches    map[string]*sim.Switch // if routing is adaptive
	toSwitch    map[port]bool          // ports that lead to a switch
	causes      []string               // the hazards, other than adaptive routing, that can explain a difference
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
				h.add(string(hazard))
			} else if h.switches == nil {
				h.allowAdaptive(net)
			}
		}
	}
	return h
}

func (h *hazards) add(why string) {
	if !slices.Contains(h.causes, why) {
		h.causes = append(h.causes, why)
	}
}

func (h *hazards) allowAdaptive(n *sim.Network) {
	h.switches, h.toSwitch = map[string]*sim.Switch{}, map[port]bool{}
	for i := range n.Switches {
		h.switches[n.Switches[i].Name] = &n.Switches[i]
		h.adaptiveSLs |= n.Switches[i].Adaptive.SLs
	}
	for _, l := range n.Links {
		for side, end := range l.Ends {
			h.toSwitch[port{n.Name(end.Node), end.Port}] = n.IsSwitch(l.Ends[1-side].Node)
		}
	}
}

// noteLoss notes lost packets, since a trace may have no scenario that shows the hazard.
func (h *hazards) noteLoss(e *trace.Event) {
	reason, _ := e.Get(trace.Reason)
	if e.Kind == sim.Discard || packet.Drop(reason) == packet.DropLinkDown || packet.Drop(reason) == packet.DropBadHeader {
		h.add(lostPackets)
	}
}

// isAdaptive reports whether a departure is of a packet that is routed adaptively, and so may be reordered.
func (h *hazards) isAdaptive(e *trace.Event) bool {
	chip := h.switches[e.Node]
	if chip == nil {
		return false
	}
	sl, hasSL := e.Get(trace.SL)
	dlid, hasDLID := e.Get(trace.DLID)
	flags, _ := e.Get(trace.Flags)
	if !hasSL || !hasDLID {
		h.add(string(sim.AdaptiveRouting) + " with lines that lack sl= or dlid=")
		return false
	}
	if e.VL == units.VL15 || units.LID(dlid).Multicast() || packet.Flags(flags)&packet.ByTable != 0 || h.adaptiveSLs>>sl&1 == 0 {
		return false
	}
	if op, known := e.Get(trace.Op); known && op < firstUnreliable {
		h.add(reordering)
	}
	return true
}

// offTables reports whether such a packet leaves by a port that no table offers.
func (h *hazards) offTables(e *trace.Event) bool {
	sl, _ := e.Get(trace.SL)
	dlid, _ := e.Get(trace.DLID)
	tables := h.switches[e.Node].TablesAt(e.Cycle)
	return !slices.Contains(tables.Adaptive.Ports(units.LID(dlid), units.SL(sl)), e.Port) &&
		(dlid >= int64(len(tables.LFT)) || tables.LFT[dlid] != e.Port)
}

// judge returns the mismatch, or an error that says it cannot be judged if a hazard may have caused it.
func (h *hazards) judge(m *Mismatch) error {
	if h.causes == nil {
		return m
	}
	return fmt.Errorf("%s (%s), but --ignore-timing cannot judge that: with %s, what leaves a port depends on timing; "+
		"compare runs without that, or without --ignore-timing", m.heading, m.Problem, h.causes[0])
}
