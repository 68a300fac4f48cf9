package engine

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/islip"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// chip is a switch, with the hosts that are cabled to it. Ports are indexed from 0.
// Each kind of state lies in one piece of memory, so that prefetch can read it in order.
type chip struct {
	ports   []switchPort
	lanes   []lane       // the data lanes of the ports, and then of the hosts
	outputs []outputLane // the data lanes, by number; those of VL15 have the numbers after them
	hosts   []host
	cells   stock[transit]
	updates stock[update]
	levels  inputLevels
	worker  *worker
	config  *sim.Switch

	latency   units.Cycle // from a header to its earliest grant
	datapath  uint32
	readPorts uint8
	touched   byte // keeps the compiler from dropping a load ahead
	probing   bool
	watched   bool // by a probe, or some port is troubled
	adapts    bool
	ordered   bool // the order of the ports within the receive and request stages shows
	plain     bool // it is not ordered or watched, has a narrow allocator, and keeps to no schedule or tree
	received  int  // packets, in this window

	crowd int // packets in a cycle, lately

	hostsAt   units.Cycle // when the first host wakes
	hostsNow  units.Cycle // they have simulated the cycles before this
	hostReach units.Cycle // nothing crosses a host's cable in fewer cycles
	rebaseAt  units.Cycle

	allocation
	narrow *islip.Allocator // takes the place of allocator where it can

	chipRarities
	calendar calendar
	gates    [256]*gate // by port number; nil where there is no link
}

// chipRarities is what an ordinary packet does not need.
type chipRarities struct {
	node        int32
	place       *place
	peers       []address // by port
	prefetching bool
	reach       units.Cycle // how far ahead its wake-ups usually lie
	warmHosts   bool        // the endpoints are still to be prefetched in this window
	allocator   *crossbar.Allocator
	aggregator  *aggregator // nil if no tree passes
	sampling    bool        // the window has just begun

	pool      *pool
	portPools []*pool   // by port; nil where neither it nor the chip has one
	loans     []*loan   // by lane number; nil if there are no pools
	fifos     []fifo    // by lane number; nil with virtual output queues
	voqs      [][]queue // by lane number and input; made when a lane's own two are not enough
	areas     []float64 // by lane number: the egress areas up to the last rebase
	guards    []reservations

	tables     []*sim.Switch // config, as it has been so far
	tieBreaks  draw.Stream
	candidates []units.Port // scratch

	byPort          []queue         // scratch, to put a stage's packets in order
	headless        mask.Mask       // inputs with a FIFO whose head has left in this cycle
	crossingPackets []packet.Packet // by output, for the probe
}

// switchPort is a port with its input and output sides of the crossbar.
type switchPort struct {
	port
	outputs *[16]outputLane // laid out like lanes
	host    *host           // at the far end, or nil

	reads     uint8        // transfers in progress from this input
	partner   uint8        // the input that this output is matched to
	pickedVL  units.VL     // of that match
	lastVL    units.VL     // of the last data packet sent
	requested units.VLMask // lanes with a request
	open      units.VLMask // lanes that are served and have room
	queued    units.VLMask // lanes with a packet in the egress queue
	offered   units.VLMask // to the VL arbiter, in the round that picked pickedVL
	plainVLs  units.VLMask // data lanes that check no P_Key, borrow nothing, and give no credit on arrival
	reserving bool
	quick     bool // it is not troubled, has no high table, and the wake-up for a credit update never comes early
	leaving   vacancy
	crossing  transfer
	entering  *cell              // granted, and not yet in its egress queue
	scheduler crossbar.VLArbiter // the crossbar's copy of the VL tables
}

// outputLane is one VL of an output: the queues that feed it, and its egress queue. It fills two cache lines.
type outputLane struct {
	requests mask.Mask // inputs whose queue is not empty
	near     [2]queue  // stand in for the queues of an even and an odd input, which would seldom be in the cache
	nearIn   [2]uint8
	askers   uint8 // members of requests
	watched  uint8 // the starvation guard looks at the first request from this input on
	passed   int32 // how far that request has been passed over
	egress   queue

	room buffers.Egress // less the packet that is leaving
	area tally
	peak int32

	atInputs, atEgress      int32 // packets that wait
	inputCause, egressCause cause // egressCause may be stale while atEgress is 0
	tapWent                 bool  // the last packet to get room came from the aggregation engine
	tapWaits                bool  // that engine has a packet for the lane
	wait                    [len(causes)]tally
}

func (p *switchPort) output(vl units.VL) *outputLane {
	if vl == units.VL15 {
		return &p.output15
	}
	return &p.outputs[vl&15]
}
