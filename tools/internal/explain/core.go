package explain

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/timeq"
)

// A core mirrors all between the input buffers and the egress queues of one switch. It
// subscribes each leg to the waits of the place where it is, from its request to its grant.
type core interface {
	// atInput returns the place of a leg's request queue, caught up to now. Packets that share the wait of a FIFO's head wait there too.
	atInput(now units.Cycle, l *leg) place
	// request takes a leg that has raised its request.
	request(now units.Cycle, l *leg)
	// grant returns the leg that a Grant is about, with its waits logged and its crossedAt set.
	grant(e *sim.Event, in, out *port) *leg
	// observe takes a Store, Free, Release or Transmit, at the event's port.
	observe(e *sim.Event, p *port)
	// hasRoom reports whether an output VL's egress queue can take another packet.
	hasRoom(out *port, vl units.VL) bool
	// close logs the waits up to the end of the run, and returns the waiting legs that have left their input buffers.
	close(end units.Cycle) []*leg
}

// A place is where packets wait for the same reasons.
type place interface {
	// subscribe gives a packet the waits of the place from now on.
	subscribe(subscriptions *[2]subscription, a *waitRecord)
}

// timers holds the changes that no event reports, such as the end of a transfer.
type timers = timeq.Queue[func(now units.Cycle)]

// newCore returns the core of a switch, or nil if its organisation is unknown here.
func newCore(s *sim.Switch, ports []*port, t *timers) core {
	switch s.Organisation {
	case sim.FlatCrossbar:
		return newCrossbar(ports, t)
	case sim.BufferedCrosspoints:
		return newBuffered(s, ports, t, sim.CrosspointBuffer, 1)
	case sim.Tiled:
		return newTiled(s, ports, t)
	case sim.SharedMemory:
		return newSharedMemory(s, ports, t)
	}
	return nil
}

// transfer is a packet on its way from one memory of a switch to the next.
type transfer struct {
	flow flow
	done units.Cycle
}

// An outlook is what an output VL accounts for in the waits of the packets that are bound for it.
type outlook struct {
	waitLog
	rest units.Cycle // counts the other cycles, which the packets' own places account for
}

// contention logs the rest of an outlook for the packets in one place.
type contention struct {
	in, out *port
	vl      units.VL
	outlook *outlook
	blame   func(c *contention) obstacle // for the cycles from since on

	since units.Cycle
	rest  units.Cycle // the outlook's, then
	log   waitLog
}

func (c *contention) catchUp(now units.Cycle) {
	c.out.catchUp(now)
	if cycles := c.outlook.rest - c.rest; cycles > 0 && len(c.log.subscriptions) > 0 {
		c.log.note(delay{cycles, c.blame(c), sim.Crossbar})
	}
	c.since, c.rest = now, c.outlook.rest
}

func (c *contention) subscribe(subscriptions *[2]subscription, a *waitRecord) {
	c.out.subscribe(c.vl, c.outlook, &subscriptions[0], a)
	c.log.join(&subscriptions[1], a)
}

// contentions is those that depend on the same state. They must catch up before that changes.
type contentions []*contention

func (all *contentions) catchUp(now units.Cycle) {
	*all = slices.DeleteFunc(*all, func(c *contention) bool { return len(c.log.subscriptions) == 0 })
	for _, c := range *all {
		c.catchUp(now)
	}
}

// find returns the one with the ports and VL of a pattern, caught up to now. If there is none, it adds a copy of the pattern.
func (all *contentions) find(now units.Cycle, pattern contention) *contention {
	i := slices.IndexFunc(*all, func(c *contention) bool { return c.in == pattern.in && c.out == pattern.out && c.vl == pattern.vl })
	if i < 0 {
		i, *all = len(*all), append(*all, new(pattern))
	}
	(*all)[i].catchUp(now)
	return (*all)[i]
}
