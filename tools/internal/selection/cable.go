package selection

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// Cable is the link of a selected port.
type Cable struct {
	*sim.Link
	Near, Far  sim.End
	DelayTicks units.Tick // from one core to the other
	HeaderTime units.Tick // of an LRH on the wire; a switch reports a packet once it has that
	Outages    []sim.Interval
}

// Cables returns the link of each selected port, in the order of Ports.
func (s *Selection) Cables(n *sim.Network) []Cable {
	const lrhBytes = 8
	links, outages := map[sim.End]int{}, n.OutagesByLink()
	for i := range n.Links {
		links[n.Links[i].Ends[0]], links[n.Links[i].Ends[1]] = i, i
	}
	cables := make([]Cable, len(s.Ports))
	for i, near := range s.Ports {
		link := &n.Links[links[near]]
		far, wire := link.Ends[0], serdes.NewWire(link.Rate, n.Clock)
		if far == near {
			far = link.Ends[1]
		}
		cables[i] = Cable{link, near, far, n.Clock.Ticks(link.Delay()), wire.Time(lrhBytes), outages[links[near]]}
	}
	return cables
}

// Carries reports whether the packet or credit update that an event sends reaches the other end before an outage.
func (c *Cable) Carries(e *sim.Event) bool {
	seen := e.Head + c.HeaderTime
	if e.Kind == sim.CreditOut {
		seen = e.Tail
	}
	return c.Outages == nil || (seen+c.DelayTicks).Edge() < sim.Upcoming(c.Outages, e.Cycle).From
}
