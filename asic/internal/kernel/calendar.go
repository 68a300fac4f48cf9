package kernel

import (
	"math/bits"

	"github.com/ibchip/ibchip/internal/prefetch"
	"github.com/ibchip/ibchip/internal/units"
)

// Stage is a step of a node's cycle, as one of eight bits. The node gives the stages their meanings and their order.
type Stage uint8

// Two stages come with a list of packets, and two with a set of ports. The other four run for the whole node.
const (
	PacketStageA Stage = 1 << iota
	PacketStageB
	PortStageA
	PortStageB
	FirstNodeStage
)

// Horizon is the cycles ahead for which a calendar has a slot: enough for a cable of about 130 m at 1 GHz.
const Horizon = 1024

// slot is what happens in one cycle at up to 64 ports. The slot of the first 64 has the packets of all.
type slot[T any] struct {
	packets [2]Queue[T] // in the order in which they were scheduled
	ports   [2]uint64
}

// Calendar remembers what a node does when, so that the node can skip the cycles between.
// It is a timing wheel, with a heap for what lies beyond the Horizon.
// To wake a stage that has nothing to do must always be harmless.
type Calendar[T any] struct {
	Now    units.Cycle          // the cycle being simulated, or the next one to be
	wheels [4]*[Horizon]slot[T] // one for every 64 ports
	far    farHeap[T]
	due    [Horizon + 8]Stage // the last 8 stay 0, so that a search can read whole words
}

// Init prepares the calendar of a node with up to 256 ports.
func (c *Calendar[T]) Init(ports int) {
	for i := range (ports + 63) / 64 {
		c.wheels[i] = new([Horizon]slot[T])
	}
}

func position(at units.Cycle) uint { return uint(at) % Horizon }

// Wake schedules stages with no packet or port. at is after Now, or is Now and they have not run yet.
func (c *Calendar[T]) Wake(at units.Cycle, s Stage) {
	if at-c.Now >= Horizon {
		c.far.push(farWake[T]{at: at, stage: s})
		return
	}
	c.due[position(at)] |= s
}

// WakeNow is Wake for the cycle Now.
func (c *Calendar[T]) WakeNow(s Stage) { c.due[uint(c.Now)%Horizon] |= s }

// WakePort schedules a port stage for one port. A wake-up beyond the
// Horizon comes early, so a port stage must ask again for whatever is not yet due.
func (c *Calendar[T]) WakePort(at units.Cycle, s Stage, port uint8) {
	if at-c.Now >= Horizon {
		at = c.Now&^(Horizon/2-1) + Horizon/2 // on a grid, so that ports which ask again and again share a cycle
	}
	i := uint(at) % Horizon
	c.due[i] |= s
	c.wheels[port>>6][i].ports[s/PortStageB] |= 1 << (port & 63)
}

// Schedule puts a packet on the list of a packet stage.
func (c *Calendar[T]) Schedule(at units.Cycle, s Stage, e *Entry[T]) {
	if list := c.List(at, s); list != nil {
		list.Push(e)
	} else {
		c.far.push(farWake[T]{at: at, stage: s, packet: e})
	}
}

// List wakes a packet stage and returns its list, or returns nil if the cycle is beyond
// the Horizon. It is the usual half of Schedule, and small enough to be inlined.
func (c *Calendar[T]) List(at units.Cycle, s Stage) *Queue[T] {
	if at-c.Now >= Horizon {
		return nil
	}
	i := uint(at) % Horizon
	c.due[i] |= s
	return &c.wheels[0][i].packets[s/PacketStageB]
}

// SkipTo passes over cycles in which nothing wakes.
func (c *Calendar[T]) SkipTo(at units.Cycle) { c.Now = max(c.Now, at) }

// Next returns the first cycle with a wake-up, or Never.
func (c *Calendar[T]) Next() units.Cycle {
	if c.due[uint(c.Now)%Horizon] != 0 {
		return c.Now
	}
	return c.search()
}

func (c *Calendar[T]) search() units.Cycle {
	next := units.Never
	if len(c.far.wakes) > 0 {
		next = c.far.wakes[0].at
	}
	for at, end := c.Now, c.Now+Horizon; at < end; at += units.Cycle(min(8, Horizon-position(at))) {
		if word := eight((*[8]Stage)(c.due[position(at):][:8])); word != 0 {
			return min(next, at+units.Cycle(bits.TrailingZeros64(word)/8))
		}
	}
	return next
}

// eight packs the stages of eight cycles into a word, which the compiler does with one load.
func eight(s *[8]Stage) uint64 {
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 | uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// Open starts the cycle that Next returned. The node must take the packets and ports of each stage that is Due, and then call Close.
func (c *Calendar[T]) Open(now units.Cycle) {
	c.Now = now
	if len(c.far.wakes) > 0 {
		c.bringNear()
	}
}

// Due returns the stages of the open cycle. More may join them while it lasts.
func (c *Calendar[T]) Due() *Stage { return &c.due[uint(c.Now)%Horizon] }

// Packets returns the list of a packet stage in the open cycle, for the node to empty.
func (c *Calendar[T]) Packets(s Stage) *Queue[T] {
	return &c.wheels[0][uint(c.Now)%Horizon].packets[s/PacketStageB]
}

// TakePorts returns the set of a port stage in the open cycle, for the ports from 64 times word on, and empties it.
func (c *Calendar[T]) TakePorts(s Stage, word int) (ports uint64) {
	set := &c.wheels[word&3][uint(c.Now)%Horizon].ports[s/PortStageB]
	ports, *set = *set, 0
	return ports
}

// Close ends the open cycle.
func (c *Calendar[T]) Close() {
	c.due[uint(c.Now)%Horizon] = 0
	c.Now++
}

// bringNear moves this cycle's far wake-ups into the wheel, ahead of the packets that were scheduled after them.
func (c *Calendar[T]) bringNear() {
	if c.far.wakes[0].at != c.Now {
		return
	}
	s := &c.wheels[0][position(c.Now)]
	later := s.packets
	s.packets = [2]Queue[T]{}
	for len(c.far.wakes) > 0 && c.far.wakes[0].at == c.Now {
		w := c.far.pop()
		c.WakeNow(w.stage)
		if w.packet != nil {
			c.Packets(w.stage).Push(w.packet)
		}
	}
	for i := range later {
		for !later[i].Empty() {
			s.packets[i].Push(later[i].Pop())
		}
	}
}

// Visit calls visit for each packet that waits for a packet stage.
func (c *Calendar[T]) Visit(s Stage, visit func(*T)) {
	for i, due := range c.due[:Horizon] {
		if due&s != 0 {
			c.wheels[0][i].packets[s/PacketStageB].Visit(visit)
		}
	}
	for _, w := range c.far.wakes {
		if w.packet != nil && w.stage == s {
			visit(&w.packet.Value)
		}
	}
}

// Prefetch loads the slots before a cycle into the processor's cache.
func (c *Calendar[T]) Prefetch(until units.Cycle) byte {
	from, n := position(c.Now), uint(min(until-c.Now, Horizon))
	wheel := c.wheels[0]
	return prefetch.Slice(wheel[from:min(from+n, Horizon)]) + prefetch.Slice(wheel[:max(from+n, Horizon)-Horizon])
}

// PrefetchCycles is how many cycles' packets PrefetchPackets loads.
const PrefetchCycles = 8

// PrefetchPackets loads the first n packets of each list of some cycles. A list is a chain
// of cache misses, so the lists are walked side by side, and their misses overlap.
func (c *Calendar[T]) PrefetchPackets(from units.Cycle, n int) (last *Entry[T]) {
	var memory [2 * PrefetchCycles]*Entry[T]
	walkers := memory[:0]
	for at := from; at < from+PrefetchCycles; at++ {
		for _, list := range &c.wheels[0][position(at)].packets {
			if !list.Empty() {
				walkers = append(walkers, list.Front())
			}
		}
	}
	for range n {
		for i, e := range walkers {
			walkers[i] = e.next // a list is a circle
		}
	}
	return memory[0]
}
