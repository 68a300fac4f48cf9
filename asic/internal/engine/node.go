package engine

import (
	"github.com/ibchip/ibchip/asic/internal/host"
	"github.com/ibchip/ibchip/asic/internal/kernel"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/prefetch"
	"github.com/ibchip/ibchip/internal/units"
)

// device is a switch: the built-in chip, or a user's own node. Its wake-ups are in its group's calendar.
type device interface {
	// Port returns the link layer of a port, by index.
	Port(index uint8) *link.Port
	// Run simulates the cycles from next, the first wake-up, to before stop, and returns the next wake-up and the
	// packets that it took in. crowd is how many packets of each cycle it should prefetch.
	Run(next, stop units.Cycle, crowd int) (_ units.Cycle, received int)
	// WakeAll makes it visit a cycle, whether or not it has anything to do.
	WakeAll(now units.Cycle)
	// Visit calls visit for each packet that it has taken in and not yet sent.
	Visit(visit func(*link.Transit))
	Restart(now units.Cycle)
	Report(meter.Window, *sim.Stats)
	Prefetch() byte
}

// node is a switch with the hosts that are cabled to it. It implements kernel.Node.
type node struct {
	device device
	flows  []link.FlowControl // of its ports, by index
	hosts  host.Hosts
	cache  cache
	group  link.Group
}

// cache decides when to load a node's state into the processor's cache ahead of its use. That changes no result.
type cache struct {
	outgrown bool        // the whole network does not fit
	ports    int         // of the switch
	reach    units.Cycle // how far ahead its wake-ups usually lie
	received int         // packets in its last window
	crowd    int         // packets in a cycle, lately; 0 if they are few
	cold     bool        // the endpoints are still to be loaded in this window
	sum      byte        // keeps the compiler from dropping the loads
}

const (
	// outgrownFrom is the links from which a fabric does not stay in the processor's cache.
	outgrownFrom = 256
	// portsPerPacket is how many ports can be loaded in the time that one packet's own misses take.
	portsPerPacket = 8
	// crowdedFrom is the packets in a cycle from which one switch holds more descriptors than the cache does.
	crowdedFrom = 4
)

func (n *node) Next() units.Cycle { return min(n.group.Calendar.Next(), n.group.HostsAt) }

func (n *node) Prepare(w kernel.Window) {
	n.group.Calendar.SkipTo(w.From)
	c := &n.cache
	c.cold = c.outgrown && c.received*portsPerPacket >= c.ports && w.From < w.Until
	if c.cold {
		c.sum += n.group.Prefetch(w.Until+c.reach) + n.device.Prefetch() + prefetch.Slice(n.flows) +
			prefetch.Slice(n.hosts.All) + n.group.Levels.Prefetch(2*c.received)
	}
}

func (n *node) Deliver(packets []link.Transit, controls []link.Control) {
	g := &n.group
	if n.cache.cold {
		n.cache.sum += prefetch.Slice(packets) + prefetch.Slice(controls)
	}
	for i := range packets {
		d := g.Descriptors.Get()
		d.Value = packets[i]
		g.Calendar.Schedule(d.Value.Due, link.ReceiveStage, d)
	}
	for i := range controls {
		c := &controls[i]
		n.flows[c.In].Expect(c.Due, c.Message)
	}
}

// Run lets the switch and its hosts leapfrog, as the kernel's two sides do. That may leave the hosts beyond w.Until.
func (n *node) Run(w kernel.Window, out *kernel.Outbox[link.Transit, link.Control]) (units.Cycle, int) {
	g, c, lookAhead := &n.group, &n.cache, n.hosts.LookAhead
	c.received = 0
	next := g.Calendar.Next()
	for ; min(next, g.HostsAt) < w.Until; next = g.Calendar.Next() {
		stop := min(w.Until, g.HostsAt+lookAhead, next+2*lookAhead)
		if from := next; from < stop {
			var received int
			next, received = n.device.Run(from, stop, c.crowd)
			c.received, c.crowd = c.received+received, received/int(stop-from)
			if c.crowd < crowdedFrom {
				c.crowd = 0
			}
			g.Levels.FlushIfMany()
			g.Recorder.FlushHops()
		}
		g.Calendar.SkipTo(stop)

		stop = min(w.End, min(next, w.Until)+lookAhead, g.HostsAt+2*lookAhead)
		if g.HostsAt < stop {
			if c.cold {
				n.hosts.PrefetchEndpoints()
				c.cold = false
			}
			n.hosts.RunTo(stop, c.crowd*int(stop-g.HostsAt)/len(n.hosts.All))
		}
	}
	g.Post(out)
	return min(next, g.HostsAt), c.received
}

func (n *node) wakeAll(now units.Cycle) {
	n.group.Calendar.SkipTo(now)
	n.device.WakeAll(now)
	for i := range n.hosts.All {
		n.hosts.All[i].WakeReceiver(now)
		n.hosts.All[i].WakeTransmitter(now)
	}
}

// visit calls visit for each packet that is in the node, or on a wire towards it.
func (n *node) visit(visit func(*link.Transit)) {
	if n.group.Descriptors.InUse() != 0 {
		n.hosts.Visit(visit)
		n.group.Calendar.Visit(link.ReceiveStage, visit)
	}
	n.device.Visit(visit)
}
