package loop

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

// Hop is one VL of one direction of a link that traffic uses.
type Hop struct {
	Loop
	Name     string // as in "host0 to switch0 port 1, VL0"
	VL       units.VL
	AtSwitch bool        // the receiver is a switch
	Load     float64     // the share of the link's rate that is asked of this VL, at most 1
	Capacity units.Bytes // the receiver's own buffer for the VL, pools aside
}

// Need returns the buffer that carries the hop's load, and whether any does.
func (h Hop) Need() (units.Bytes, bool) { return h.Buffer(h.Load) }

// way is one direction of a link.
type way struct{ link, receiver int }

type lane struct {
	way
	vl units.VL
}

type offer struct {
	load   float64
	length units.Bytes
}

func (o offer) plus(load float64, length units.Bytes) offer {
	return offer{o.load + load, max(o.length, length)}
}

// Hops follows the demands through the forwarding tables, and returns the hops
// that they use, in the order of the links. VLs that ask too much of a link
// share it in proportion.
func Hops(n *model.Network, demands iter.Seq[model.Demand]) []Hop {
	leaving := map[model.End]way{}
	for i := range n.Links {
		for side, end := range n.Links[i].Ends {
			leaving[end] = way{i, 1 - side}
		}
	}
	lanes, ways := map[lane]offer{}, map[way]offer{}
	for d := range demands {
		at, lid := model.End{Node: n.HostNode(d.From), Port: 1}, int(n.Hosts[d.To].LID)
		gbps := d.Load * d.Share * n.Links[leaving[at].link].Rate.Gbps()
		copies := float64(d.Copies)     // they leave the sender as one
		for range len(n.Switches) + 1 { // which also ends a routing loop
			w, cabled := leaving[at]
			if !cabled {
				break
			}
			link, l := &n.Links[w.link], lane{w, n.Settings(at).SL2VL[d.SL]}
			if int(l.vl) >= link.VLs {
				break
			}
			load := gbps / link.Rate.Gbps() / copies
			lanes[l], ways[w], copies = lanes[l].plus(load, d.Length), ways[w].plus(load, d.Length), 1
			next := link.Ends[w.receiver].Node
			if !n.IsSwitch(next) || lid >= len(n.Switches[next].LFT) {
				break
			}
			at = model.End{Node: next, Port: n.Switches[next].LFT[lid]}
		}
	}

	var hops []Hop
	for _, l := range slices.SortedFunc(maps.Keys(lanes), func(a, b lane) int {
		return cmp.Or(a.link-b.link, a.receiver-b.receiver, int(a.vl)-int(b.vl))
	}) {
		link, back := &n.Links[l.link], ways[way{l.link, 1 - l.receiver}]
		to := link.Ends[l.receiver]
		hops = append(hops, Hop{
			Loop: Of(n, link, l.receiver, lanes[l].length).Behind(back.load, back.length),
			Name: fmt.Sprintf("%s to %s, VL%d", endName(n, link.Ends[1-l.receiver]), endName(n, to), l.vl),
			VL:   l.vl, AtSwitch: n.IsSwitch(to.Node),
			Load: lanes[l].load / max(1, ways[l.way].load), Capacity: n.Settings(to).Input[l.vl],
		})
	}
	return hops
}

func endName(n *model.Network, e model.End) string {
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
