package engine

import (
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// chip is a switch, with the hosts that are cabled to it. Ports are indexed from 0.
type chip struct {
	calendar calendar
	ports    []switchPort
	hosts    []*host // by the index of the port that they are on
	shared   *shared
	config   *model.Switch
	latency  units.Cycle // from a header to its earliest grant

	allocator  *crossbar.Allocator
	reallocate bool      // something that the allocator looks at changed in this cycle
	readable   mask.Mask // inputs with a free read port
	wanted     mask.Mask // idle outputs with a request on a VL that has room
	reserved   mask.Mask // inputs that an output has reserved
	unmatched  mask.Mask // within a round: readable inputs that have no match
	scratch    mask.Mask
	winners    mask.Mask // within a round: outputs with a match

	crossingPackets []packet.Packet // by output, for the probe
}

// switchPort is a port with its input and output sides of the crossbar.
type switchPort struct {
	port

	pipeline     queue
	reads        int // transfers in progress
	reservers    mask.Mask
	reservations int32 // members of reservers
	reserverFrom uint8

	sl2vl     [16]units.VL
	requested units.VLMask // lanes with a request
	open      units.VLMask // lanes that are served and have room
	queued    units.VLMask // lanes with a packet in the egress queue
	lastVL    units.VL     // of the last data packet sent
	state     outputState
	offered   units.VLMask // to the VL arbiter, in the round that picked pickedVL
	pickedVL  units.VL
	partner   uint8 // the input that it is matched to
	crossing  transfer
	entering  *cell // granted, and not yet in its egress queue
	vacating  vacancy
	scheduler crossbar.VLArbiter // the crossbar's copy of the VL tables

	switchLanes [16]*switchLane // each holds the element of lanes
}

type outputState uint8

const (
	idle outputState = iota
	reserving
	busy
)

// switchLane is a lane with what a switch adds to it.
type switchLane struct {
	lane
	output    outputLane
	occupancy occupancy
	fifo      *fifo // nil with virtual output queues
}

// outputLane is one VL of an output: the queues that feed it, and its egress queue.
type outputLane struct {
	requests mask.Mask // inputs whose queue in voqs is not empty
	voqs     []queue   // by input; made on first use
	watched  uint8     // the starvation guard looks at the first request from this input on
	passed   int32     // how far that request has been passed over

	egress queue
	room   buffers.Egress
	level  level
	waiting
}

func (p *switchPort) vl(vl units.VL) *switchLane { return p.switchLanes[vl&15] }

// runTo simulates the cycles before end in which something wakes.
func (c *chip) runTo(end units.Cycle) {
	for now := c.calendar.next(); now < end; now = c.calendar.next() {
		c.step(now)
	}
	c.calendar.now = end
}

// step simulates one cycle. A stage may wake a later one within it.
func (c *chip) step(now units.Cycle) {
	position := c.calendar.open(now)
	c.reallocate = c.calendar.wheels[0][position][allocateStage] != 0
	for i := range (woken{&c.calendar, position, receiveStage}).all {
		c.receive(now, &c.ports[i])
	}
	for i := range (woken{&c.calendar, position, releaseStage}).all {
		c.release(now, &c.ports[i])
	}
	for i := range (woken{&c.calendar, position, requestStage}).all {
		c.request(now, &c.ports[i])
	}
	for i := range (woken{&c.calendar, position, transmitStage}).all {
		c.transmit(now, &c.ports[i])
	}
	if c.reallocate {
		c.allocate(now)
	}
	for i := range (woken{&c.calendar, position, hostReceiveStage}).all {
		c.hosts[i].receive(now)
	}
	for i := range (woken{&c.calendar, position, hostTransmitStage}).all {
		c.hosts[i].transmit(now)
	}
	c.calendar.close(position)
}

// wakeAll wakes every block in one cycle.
func (c *chip) wakeAll(now units.Cycle) {
	c.ports[0].wake(now, allocateStage)
	for i := range c.ports {
		if c.ports[i].peer == nil {
			continue
		}
		last := transmitStage
		if c.hosts[i] != nil {
			last = hostTransmitStage
		}
		for s := receiveStage; s <= last; s++ {
			c.ports[i].wake(now, s)
		}
	}
}
