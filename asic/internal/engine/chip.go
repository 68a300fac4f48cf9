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
	gates    []*gate // by port; nil where there is no link
	hosts    []*host
	hostsAt  units.Cycle // when the first of them wakes
	shared   *shared
	config   *model.Switch
	pool     *pool
	end      units.Cycle // of the window that is being run
	latency  units.Cycle // from a header to its earliest grant

	aggregator *aggregator // nil if no tree passes

	allocator  *crossbar.Allocator
	reallocate bool      // something that the allocator looks at changed in this cycle
	readable   mask.Mask // inputs with a free read port
	wanted     mask.Mask // idle outputs with a request on a VL that has room
	reserved   mask.Mask // inputs that an output has reserved
	unmatched  mask.Mask // within a round: readable inputs that have no match
	scratch    mask.Mask
	winners    mask.Mask // within a round: outputs with a match

	prefetched      byte            // keeps the compiler from dropping the loads of prefetch
	crossingPackets []packet.Packet // by output, for the probe
}

// switchPort is a port with its input and output sides of the crossbar.
// Its fields are in this order so that those which every packet touches lie together.
type switchPort struct {
	switchLanes [16]*switchLane // each holds the element of lanes

	pipeline     queue
	asks         int32 // packets in its request queues
	reads        int   // transfers in progress
	reservations int32 // members of reservers
	reserverFrom uint8

	asked      int32        // packets in the request queues for it
	requested  units.VLMask // lanes with a request
	open       units.VLMask // lanes that are served and have room
	queued     units.VLMask // lanes with a packet in the egress queue
	transmitAt units.Cycle  // the last wake-up that the transmitter asked for
	lastVL     units.VL     // of the last data packet sent
	state      outputState
	offered    units.VLMask // to the VL arbiter, in the round that picked pickedVL
	pickedVL   units.VL
	partner    uint8 // the input that it is matched to
	crossing   transfer
	entering   *cell // granted, and not yet in its egress queue
	vacating   vacancy
	scheduler  crossbar.VLArbiter // the crossbar's copy of the VL tables

	port

	reservers mask.Mask
	pool      *pool // nil if neither it nor its chip has one
}

type outputState uint8

const (
	idle outputState = iota
	reserving
	busy
)

// switchLane is a lane with what a switch adds to it.
type switchLane struct {
	occupancy occupancy
	fifo      *fifo // nil with virtual output queues
	lane            // between the two sides, which both need it
	output    outputLane
}

// outputLane is one VL of an output: the queues that feed it, and its egress queue.
type outputLane struct {
	requests mask.Mask // inputs whose queue is not empty
	near     queue     // stands in for voqs[nearIn], which would seldom be in the cache
	voqs     []queue   // by input; made when two inputs first ask at once
	nearIn   uint8
	watched  uint8 // the starvation guard looks at the first request from this input on
	passed   int32 // how far that request has been passed over

	tapWent  bool // the last packet to get room came from the aggregation engine
	tapWaits bool // that engine has a packet for the lane
	egress   queue
	room     buffers.Egress
	level    level
	waiting
}

// voq returns the queue of an input that has a request.
func (l *outputLane) voq(in uint8) *queue {
	if in == l.nearIn && !l.near.Empty() {
		return &l.near
	}
	return &l.voqs[in]
}

func (p *switchPort) vl(vl units.VL) *switchLane { return p.switchLanes[vl&15] }

// runTo simulates the cycles before end in which something wakes: first the chip's,
// then each host's. No link delivers anything that soon.
func (c *chip) runTo(end units.Cycle) {
	c.end = end
	for now := c.calendar.next(); now < end; now = c.calendar.next() {
		c.step(now)
	}
	c.calendar.now = end
	if c.hostsAt < end {
		c.hostsAt = units.Never
		for _, h := range c.hosts {
			c.hostsAt = min(c.hostsAt, h.runTo(end))
		}
	}
}

// next returns the first cycle in which the chip or one of its hosts wakes.
func (c *chip) next() units.Cycle { return min(c.calendar.next(), c.hostsAt) }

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
	if c.aggregator != nil && c.calendar.wheels[0][position][aggregateStage] != 0 {
		c.aggregate(now)
	}
	for i := range (woken{&c.calendar, position, transmitStage}).all {
		c.transmit(now, &c.ports[i])
	}
	if c.reallocate {
		c.allocate(now)
	}
	c.calendar.close(position)
}

// wakeAll wakes every block in one cycle.
func (c *chip) wakeAll(now units.Cycle) {
	for i := range c.ports {
		for s := receiveStage; s < allocateStage && c.ports[i].peer != nil; s++ {
			c.ports[i].wake(now, s)
		}
	}
	c.ports[0].wake(now, allocateStage)
	c.wakeAggregator(now)
	for _, h := range c.hosts {
		h.hostAlarm.wake(now, receiveStage)
		h.hostAlarm.wake(now, transmitStage)
	}
}
