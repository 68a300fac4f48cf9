package host

import (
	"slices"

	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Config describes a host.
type Config struct {
	Link     link.Config
	Host     *sim.Host
	Endpoint sim.Endpoint
	Clock    units.Frequency
}

// Hosts is the hosts that are cabled to one switch.
type Hosts struct {
	All         []Host
	LookAhead   units.Cycle // the least of their cables
	group       *link.Group
	prefetchers []sim.Prefetcher
	touched     byte // keeps the compiler from dropping a prefetch
}

// Init makes the hosts of a group. The caller gives each its flow control, and joins it to its switch port.
func (hs *Hosts) Init(g *link.Group, configs []Config) {
	*hs = Hosts{All: make([]Host, len(configs)), LookAhead: units.Never, group: g}
	for i, c := range configs {
		hs.All[i].init(g, c)
		hs.LookAhead = min(hs.LookAhead, c.Link.Timing.LookAhead())
		if p, ok := c.Endpoint.(sim.Prefetcher); ok {
			hs.prefetchers = append(hs.prefetchers, p)
		}
	}
}

// RunTo simulates the cycles before end of each host in turn. It first
// loads up to so many packets that are on their way to each into the processor's cache.
func (hs *Hosts) RunTo(end units.Cycle, prefetch int) {
	first := units.Never
	for batch := range slices.Chunk(hs.All, prefetchHosts) {
		if prefetch != 0 {
			hs.prefetchArrivals(batch, prefetch)
		}
		for i := range batch {
			h := &batch[i]
			at := min(h.ReceiveAt, h.TransmitAt)
			if at < end {
				h.runTo(end)
				at = min(h.ReceiveAt, h.TransmitAt)
			}
			first = min(first, at)
		}
	}
	hs.group.HostsAt, hs.group.HostsNow = first, end
}

// Visit calls visit for each packet that is on its way to a host, or in its buffer.
func (hs *Hosts) Visit(visit func(*link.Transit)) {
	for i := range hs.All {
		h := &hs.All[i]
		h.Arrivals.Visit(visit)
		if h.drain != nil {
			h.drain.queue.Visit(visit)
		}
	}
}

// PrefetchEndpoints loads the state of the endpoints into the processor's cache.
func (hs *Hosts) PrefetchEndpoints() {
	for _, p := range hs.prefetchers {
		p.Prefetch()
	}
}

const prefetchHosts = 8

// prefetchArrivals walks the lists of several hosts side by side, so that their cache misses overlap.
func (hs *Hosts) prefetchArrivals(hosts []Host, n int) {
	var memory [prefetchHosts]*link.Descriptor
	walkers := memory[:0]
	for i := range hosts {
		if list := &hosts[i].Arrivals; !list.Empty() {
			walkers = append(walkers, list.Front())
		}
	}
	var sum uint16
	for range n {
		for i, d := range walkers {
			sum += d.Value.Flow // in its second cache line
			walkers[i] = d.Next()
		}
	}
	hs.touched = byte(sum)
}
