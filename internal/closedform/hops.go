package closedform

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Hop is one VL of one direction of a link that traffic uses.
type Hop struct {
	CreditLoop
	Name     string // as in "host0 to switch0 port 1, VL0"
	Receiver sim.End
	VL       units.VL
	AtSwitch bool        // the receiver is a switch
	AtModel  bool        // it is a user's own, whose pipeline is unknown, so the closed form does not hold
	Load     float64     // the share of the link's rate that is asked of this VL, at most 1
	Capacity units.Bytes // the receiver's own buffer for the VL, pools aside
}

// Known reports whether the closed form holds for all of some hops.
func Known(hops []Hop) bool {
	return !slices.ContainsFunc(hops, func(h Hop) bool { return h.AtModel })
}

// Need returns the buffer that carries the hop's load, and whether any does.
func (h Hop) Need() (units.Bytes, bool) { return h.Buffer(h.Load) }

// Hops follows the demands through the forwarding tables, and returns the hops
// that they use, in the order of the links. VLs that ask too much of a link
// share it in proportion.
func Hops(n *sim.Network, demands iter.Seq[sim.Demand]) (hops []Hop) {
	l := NewLoads(n)
	for d := range demands {
		l.Add(&d)
	}
	for _, ways := range l.Ways {
		for receiver, w := range ways {
			back, rate := ways[1-receiver], w.Link.Rate.Gbps()
			for vl, lane := range w.Lanes {
				if lane.Length == 0 {
					continue
				}
				hops = append(hops, Hop{
					CreditLoop: CreditLoopInto(n, w.Link, w.To, lane.Length).Behind(back.All.Gbps/rate, back.All.Length),
					Name:       fmt.Sprintf("%s to %s, VL%d", endName(n, w.From), endName(n, w.To), vl),
					VL:         units.VL(vl), Receiver: w.To, AtSwitch: n.IsSwitch(w.To.Node), AtModel: n.IsSwitch(w.To.Node) && n.Switches[w.To.Node].Model != "",
					Load: lane.Gbps / max(rate, w.All.Gbps), Capacity: n.Settings(w.To).Input[vl],
				})
			}
		}
	}
	return hops
}

func endName(n *sim.Network, e sim.End) string {
	if n.IsSwitch(e.Node) {
		return fmt.Sprintf("%s port %d", n.Name(e.Node), e.Port)
	}
	return n.Name(e.Node)
}

// Binding returns the first of the hops that needs the most buffer, among those
// that keep accepts. IntoSwitch is the usual choice.
func Binding(hops []Hop, keep func(Hop) bool) (binding Hop, found bool) {
	var most units.Bytes
	for _, h := range hops {
		if need, _ := h.Need(); keep(h) && need > most {
			binding, most, found = h, need, true
		}
	}
	return binding, found
}

// IntoSwitch accepts the hops whose buffer is a chip's.
func IntoSwitch(h Hop) bool { return h.AtSwitch }

// Caveat is a sentence on what a network has and the closed form of the credit loop leaves out, or "" if there is nothing.
func Caveat(n *sim.Network) string {
	if slices.ContainsFunc(n.Switches, func(s sim.Switch) bool { return s.Model != "" }) {
		return "A credit loop into a switch of your own has no closed form, since its pipeline is unknown."
	}
	var ignored []string
	add := func(has bool, what string) {
		if has {
			ignored = append(ignored, what)
		}
	}
	add(slices.ContainsFunc(n.Links, func(l sim.Link) bool { return l.Errors.Unit != 0 && l.Errors.Replay == 0 }), "credit lost to bit errors")
	add(slices.ContainsFunc(n.Links, func(l sim.Link) bool { return l.Errors.Replay != 0 }), "link-level replays")
	add(len(n.Outages) > 0, "outages and reroutes")
	add(slices.ContainsFunc(n.Hosts, func(h sim.Host) bool { return len(h.Pauses) > 0 }), "stalled hosts")
	add(slices.ContainsFunc(n.Switches, func(s sim.Switch) bool { return len(s.Adaptive.Group) > 0 }), "adaptive routing")
	add(slices.ContainsFunc(n.Switches, func(s sim.Switch) bool {
		return slices.ContainsFunc(s.Ports, func(p *sim.PortSettings) bool { return p.Marking.Threshold > 0 })
	}), "congestion control")
	if len(ignored) == 0 {
		return ""
	}
	return "The closed form is for perfect links and the first tables. It leaves out this scenario's " + strings.Join(ignored, "; ") + "."
}
