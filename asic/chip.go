package asic

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/internal/engine"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/frame"
	"github.com/ibchip/ibchip/internal/units"
)

// Chip is one switch with an ideal link partner at the far end of each cable.
// A partner queues what it is given, obeys the chip's credits, and takes in
// whatever the chip sends. A Chip is not safe for concurrent use.
type Chip struct {
	engine   *engine.Engine
	partners []*partner // by port, from 1; nil where the link is down
	arrivals arrivals
	now      Cycle
}

// Output is a packet that left the chip.
type Output struct {
	Port   Port
	Cycle  Cycle  // in which its last bit reached the far end of the cable
	Bytes  []byte // from the LRH to the VCRC
	BadEnd bool   // the chip ended it as bad and spoiled its VCRC
}

// Counters are a port's counters under perfquery's names, such as PortXmitData
// and PortRcvErrors. Data counters count 4-byte words, and PortXmitWait cycles.
type Counters = sim.Counters

// New returns a chip at cycle 0 with its links up and its forwarding tables empty.
func New(config Config) (*Chip, error) {
	network, err := config.network()
	if err != nil {
		return nil, err
	}
	c := &Chip{partners: make([]*partner, config.Ports+1)}
	setup := sim.Setup{Network: network, Probe: &c.arrivals}
	for host, link := range network.Links {
		p := newPartner(host, &link, network.Hosts[host].Port)
		port := link.Ends[0].Port
		c.partners[port], c.arrivals.ports = p, append(c.arrivals.ports, port)
		setup.Endpoints = append(setup.Endpoints, p)
	}
	if c.engine, err = engine.New(setup, newCore); err != nil {
		return nil, err
	}
	return c, nil
}

// Route sends packets for a unicast LID to a port, from the next header on.
func (c *Chip) Route(lid LID, port Port) error {
	if err := c.check(port); err != nil {
		return err
	}
	return c.setRoute(lid, port)
}

// RemoveRoute makes the chip drop packets for a unicast LID, from the next header on.
func (c *Chip) RemoveRoute(lid LID) error { return c.setRoute(lid, units.NoPort) }

func (c *Chip) setRoute(lid LID, port Port) error {
	if lid == 0 || lid > units.MaxUnicastLID {
		return fmt.Errorf("LID %#x is not a unicast LID, which are 0x1 to 0xbfff", uint16(lid))
	}
	c.engine.Chip(0).Tables().SetRoute(lid, port)
	return nil
}

// RouteMulticast sets the ports that get a copy of packets for a multicast LID.
// A group cannot change while packets for it are on their way.
func (c *Chip) RouteMulticast(lid LID, ports ...Port) error {
	if !lid.Multicast() {
		return fmt.Errorf("LID %#x is not a multicast LID, which are 0xc000 to 0xfffe", uint16(lid))
	}
	for _, port := range ports {
		if err := c.check(port); err != nil {
			return err
		}
	}
	for p := range c.engine.InFlight() {
		if p.DLID == lid {
			return fmt.Errorf("packets for LID %#x are on their way; run the chip until they have left", uint16(lid))
		}
	}
	c.engine.Chip(0).Tables().SetGroup(lid, slices.Compact(slices.Sorted(slices.Values(ports))))
	return nil
}

// Send queues a copy of a packet, from its LRH to its VCRC, at the partner of a
// port. It goes on the VL in its LRH, as soon as the wire and the credits allow.
// A damaged or malformed packet is sent like any other, for the chip to judge.
func (c *Chip) Send(port Port, b []byte) error { return c.send(port, b, 0) }

// SendBadEnd is Send for a packet that ends with the bad-packet delimiter,
// as one does that an earlier switch found damaged while it passed it on.
func (c *Chip) SendBadEnd(port Port, b []byte) error { return c.send(port, b, packet.BadEnd) }

func (c *Chip) send(port Port, b []byte, flags packet.Flags) error {
	partner, err := c.partner(port)
	if err != nil {
		return err
	}
	p, err := frame.Describe(bytes.Clone(b))
	if err != nil {
		return err
	}
	p.Flags |= flags
	partner.push(p)
	c.engine.WakeHost(partner.host)
	return nil
}

// Now returns the number of cycles simulated, which is also the next cycle.
func (c *Chip) Now() Cycle { return c.now }

// Tick simulates one cycle.
func (c *Chip) Tick() { c.RunTo(c.now + 1) }

// RunTo simulates every cycle before end. Idle cycles cost nothing.
func (c *Chip) RunTo(end Cycle) {
	c.now = max(c.now, min(end, units.Never))
	c.engine.RunTo(c.now)
}

// Receive returns the packets that have come out since the last call, in order of cycle and port.
func (c *Chip) Receive() []Output {
	outputs := c.arrivals.outputs
	c.arrivals.outputs = nil
	return outputs
}

// Counters returns the counters of a port.
func (c *Chip) Counters(port Port) (Counters, error) {
	if err := c.check(port); err != nil {
		return Counters{}, err
	}
	return c.engine.Stats(c.now).Switches[0][port-1].Counters, nil
}

func (c *Chip) check(port Port) error {
	if port < 1 || int(port) >= len(c.partners) {
		return fmt.Errorf("there is no port %d; the ports are 1 to %d", port, len(c.partners)-1)
	}
	return nil
}

func (c *Chip) partner(port Port) (*partner, error) {
	if err := c.check(port); err != nil {
		return nil, err
	}
	if c.partners[port] == nil {
		return nil, fmt.Errorf("port %d is down", port)
	}
	return c.partners[port], nil
}

// arrivals is the probe that collects what reaches the partners, good or bad.
type arrivals struct {
	ports   []Port // by host
	outputs []Output
}

func (a *arrivals) Observe(e *sim.Event) {
	if e.Kind == sim.Receive && e.Node > 0 && e.Packet.Flags&packet.Cut == 0 {
		a.outputs = append(a.outputs, Output{
			Port: a.ports[e.Node-1], Cycle: e.Cycle,
			Bytes: frame.AppendRaw(nil, &e.Packet), BadEnd: e.Packet.Flags&packet.BadEnd != 0,
		})
	}
}
