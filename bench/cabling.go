package bench

import (
	"iter"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// cabling finds the link on a port.
type cabling struct {
	net    *sim.Network
	cables [][]cable // by node; element 0 is port 1

	tiers       []*tier // of the switches, from the hosts upwards
	switchTiers []*tier // by node
	hostTier    tier
}

// cable is a link as seen from one end. A port with none has the zero value.
type cable struct {
	link *sim.Link
	peer sim.End
}

func newCabling(net *sim.Network) *cabling {
	c := &cabling{net: net}
	for i := range net.Switches {
		c.cables = append(c.cables, make([]cable, len(net.Switches[i].Ports)))
	}
	for range net.Hosts {
		c.cables = append(c.cables, make([]cable, 1))
	}
	for i := range net.Links {
		link := &net.Links[i]
		for side, end := range link.Ends {
			c.cables[end.Node][end.Port-1] = cable{link, link.Ends[1-side]}
		}
	}
	c.findTiers()
	return c
}

func (c *cabling) cable(e sim.End) cable { return c.cables[e.Node][e.Port-1] }

// portsOf yields the cabled ports of a node.
func (c *cabling) portsOf(node sim.NodeID) iter.Seq[sim.End] {
	return func(yield func(sim.End) bool) {
		for i, cable := range c.cables[node] {
			if cable.link != nil && !yield(sim.End{Node: node, Port: units.Port(i + 1)}) {
				return
			}
		}
	}
}

func (c *cabling) hostEnd(h int) sim.End { return sim.End{Node: c.net.HostNode(h), Port: 1} }

func (c *cabling) hostLinks() []*sim.Link {
	links := make([]*sim.Link, len(c.net.Hosts))
	for h := range links {
		links[h] = c.cable(c.hostEnd(h)).link
	}
	return links
}

// wireTime returns the nanoseconds that n bytes take at a rate.
func wireTime(n units.Bytes, rate units.Rate) float64 { return 8 * float64(n) / rate.Gbps() }
