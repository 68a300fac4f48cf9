package engine

import (
	"unsafe"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/prefetch"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// prefetchFrom is the links from which a fabric does not stay in the processor's cache.
	prefetchFrom = 256
	// portsPerPacket is how many ports can be loaded in the time that one packet's own misses take.
	portsPerPacket = 8
)

// busy reports whether the chip's last window had enough packets for prefetching to pay.
func (c *chip) busy() bool { return c.received*portsPerPacket >= len(c.ports) }

// prefetch loads the state of a chip that is about to run a window.
func (c *chip) prefetch(t *turn) {
	c.warmHosts = c.prefetching && c.busy()
	if !c.warmHosts {
		return
	}
	sum := prefetch.Slice(unsafe.Slice(c, 1)) + prefetch.Slice(c.ports) + prefetch.Slice(c.lanes) + prefetch.Slice(c.outputs) +
		prefetch.Slice(c.hosts) + c.calendar.prefetch(t.until+c.reach) + prefetch.Slice(c.peers) + c.cells.prefetch() + c.updates.prefetch()
	if c.narrow != nil {
		sum += prefetch.Slice(unsafe.Slice(c.narrow, 1))
	}
	if len(c.config.LFT) <= len(c.ports)*64 {
		sum += prefetch.Slice(c.config.LFT)
	}
	for _, sender := range c.worker.all {
		box := &sender.mail[t.parity][c.node]
		sum += prefetch.Slice(box.packets) + prefetch.Slice(box.updates)
	}
	if changes := c.levels.changes; len(changes) != 0 {
		sum += prefetch.Slice(changes[len(changes)-1 : min(len(changes)+2*c.received, cap(changes))])
	}
	c.worker.prefetched += sum
}

func (c *calendar) prefetch(until units.Cycle) byte {
	from, n := position(c.now), uint(min(until-c.now, wheelSize))
	wheel := c.wheels[0]
	return prefetch.Slice(wheel[from:min(from+n, wheelSize)]) + prefetch.Slice(wheel[:max(from+n, wheelSize)-wheelSize])
}

func (s *stock[T]) prefetch() byte {
	sum := prefetch.Slice(s.free)
	for _, slab := range s.slabs {
		sum += prefetch.Slice(slab)
	}
	return sum
}

// A chip with many packets in each cycle holds more cells than the cache does. Each cycle's list is a
// chain of misses, so the lists of several cycles are walked side by side beforehand.
const (
	cyclesAhead = 8
	crowdedFrom = 4 // packets in a cycle
)

func (c *chip) prefetchCells(now units.Cycle) {
	var walkers [2 * cyclesAhead]*cell
	n := 0
	for at := now; at < now+cyclesAhead; at++ {
		for _, list := range &c.calendar.wheels[0][position(at)].packets {
			if !list.Empty() {
				walkers[n%len(walkers)] = list.Front()
				n++
			}
		}
	}
	for range c.crowd {
		for i, cell := range walkers[:n] {
			walkers[i] = cell.Next() // a list is a circle
		}
	}
	if n > 0 {
		c.touched = walkers[0].Value.in
	}
}

const hostsAhead = 8

// prefetchArrivals does the same for the first n packets on their way to some hosts, which read whole cells.
func (c *chip) prefetchArrivals(hosts []host, n int) {
	var walkers [hostsAhead]*cell
	busy := walkers[:0]
	for i := range hosts[:min(len(hosts), hostsAhead)] {
		if list := &hosts[i].arrivals; !list.Empty() {
			busy = append(busy, list.Front())
		}
	}
	var sum uint16
	for range n {
		for i, cell := range busy {
			sum += cell.Value.Flow
			busy[i] = cell.Next()
		}
	}
	c.touched = byte(sum)
}

// prefetchHosts loads the endpoints, the first time that they run in a window.
func (c *chip) prefetchHosts() {
	if !c.warmHosts {
		return
	}
	c.warmHosts = false
	for i := range c.hosts {
		if p, ok := c.hosts[i].endpoint.(sim.Prefetcher); ok {
			p.Prefetch()
		}
	}
}
