package link

import (
	"math"
	"math/bits"

	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// VL15Mask holds VL15 alone.
const VL15Mask = units.VLMask(1 << units.VL15)

// Port is the link layer at one end of a cable. Its owner, a switch or a host, decides what to send, and takes what arrives.
type Port struct {
	Agenda // of a host

	Flow   FlowControl
	Timing *Timing // nil if the port has no cable
	Group  *Group
	peer   *Port // the far end, if that is in the same Group

	VLs       units.VLMask // the operational ones, VL15 among them
	DataVLs   units.VLMask
	MustAsk   units.VLMask // VLs that may not send without Arbitrate; the others can send any packet
	Stalled   units.VLMask // VLs that flow control held back at the last arbitration
	trustable units.VLMask // VLs that Allow may let send without asking: those that the arbitration tables serve

	blockShift uint8 // a block is 1<<blockShift bytes
	Index      uint8 // its number less one
	farIndex   uint8
	Down       bool // by an outage
	isHost     bool
	toHost     bool // the far end is a host
	blocked    bool // the last arbitration found packets, and none could go
	observed   bool // by a probe, or by bit errors, outages or overruns

	FreeAt       units.Cycle // the first cycle in which a data packet can start
	ordinaryFrom units.Bytes // the shortest packet that is neither observed nor followed by idles: one test for both
	idlesEnd     units.Cycle // the cycle in which the last idles end
	ControlAt    units.Cycle // when a flow-control packet is due, or Never
	NewsAt       units.Cycle // when the first unread flow-control packet arrives, or Never
	wire         serdes.Wire
	Arbiter      crossbar.VLArbiter

	counts                   *[16]laneCounts // by data VL
	receivedPackets          uint64
	receivedWords, sentWords uint64

	*coldPort
}

// coldPort is what an ordinary packet leaves alone, kept out of its cache lines.
type coldPort struct {
	At, Far  sim.End
	Counters sim.Counters   // less those that the port and its lanes count
	outages  []sim.Interval // those that have not ended, in order
	noise    *serdes.Noise  // nil if the link has no bit errors

	idleFrom   units.Cycle     // while blocked: the first cycle that PortXmitWait has not counted
	stalls     [16]meter.Tally // by VL: its stalled cycles in the window
	stallEnded [16]units.Cycle // by VL: its last stall
	vl15       laneCounts

	overdrawn units.VLMask    // data VLs that have sent a packet without credit
	lastSeen  [16]units.Cycle // by overdrawn VL: when the far end sees its last packet

	idles     idles           // the last
	idleBytes [16]units.Bytes // by VL, in the window
}

// Agenda is a host's calendar. With only one port, it needs no more than the next wake-up of each stage.
type Agenda struct {
	ReceiveAt, TransmitAt units.Cycle
	Arrivals              Queue // packets on the wire towards the host
}

// Config describes a port.
type Config struct {
	At      sim.End
	IsHost  bool
	Timing  *Timing // nil if there is no cable, and the rest is then not read
	Far     sim.End
	Arbiter crossbar.VLArbiter
	Seed    uint64
	Outages []sim.Interval
}

// Init prepares a port, which must not move afterwards. The caller then gives it its Flow.
func (p *Port) Init(g *Group, c Config) {
	*p = Port{
		Agenda: Agenda{ReceiveAt: units.Never, TransmitAt: units.Never}, Group: g, Index: uint8(c.At.Port - 1), isHost: c.IsHost,
		idlesEnd: -1, ControlAt: units.Never, NewsAt: units.Never, coldPort: &coldPort{At: c.At, Far: c.Far},
	}
	if c.Timing == nil {
		return
	}
	p.Timing, p.wire, p.Arbiter, p.farIndex = c.Timing, c.Timing.idle, c.Arbiter, uint8(c.Far.Port-1)
	p.blockShift = uint8(bits.TrailingZeros64(uint64(c.Timing.config.CreditBlock)))
	p.DataVLs = 1<<c.Timing.VLs() - 1
	p.VLs, p.MustAsk, p.trustable = p.DataVLs|VL15Mask, ^units.VLMask(0), c.Arbiter.Served()
	p.counts, p.outages = TakeLanes(&g.counts, c.Timing.VLs()), c.Outages
	for vl := range p.stallEnded {
		p.stallEnded[vl] = -units.Never
	}
	if e := c.Timing.config.Errors; e.Unit != 0 {
		p.noise = serdes.NewNoise(serdes.NoiseConfig{Unit: e.Unit, Spacing: e.Spacing, Replay: e.Replay, Seed: uint64(p.Draws(c.Seed, draw.BitError))})
	}
	p.ordinaryFrom = c.Timing.unspaced
	if g.Probing || p.CanFail() {
		p.observe()
	}
}

// observe makes the port look at everything that it sends and receives from now on.
func (p *Port) observe() { p.observed, p.ordinaryFrom = true, math.MaxInt64 }

// Join tells a switch port and its host's port that they are in one Group.
func Join(a, b *Port) { a.peer, b.peer, a.toHost, b.toHost = b, a, b.isHost, a.isHost }

// ToHost reports whether the port is a switch's, with a host at the far end.
func (p *Port) ToHost() bool { return p.toHost }

// Observed reports whether flow-control packets may call for more than credit: an event, a count or a repair.
func (p *Port) Observed() bool { return p.observed }

// Draws returns the port's own random numbers for a purpose.
func (p *Port) Draws(seed uint64, purpose draw.Purpose) draw.Stream {
	return draw.New(seed, int(p.At.Node), purpose).Sub(uint64(p.At.Port))
}

// WakeTransmitter runs the port's transmit stage in a cycle.
func (p *Port) WakeTransmitter(at units.Cycle) {
	if g := p.Group; p.isHost {
		p.TransmitAt, g.HostsAt = min(p.TransmitAt, at), min(g.HostsAt, at)
	} else {
		g.Calendar.WakePort(at, TransmitStage, p.Index)
	}
}

// WakeReceiver runs the port's receive stage in a cycle, which reads the flow-control packets that have arrived.
func (p *Port) WakeReceiver(at units.Cycle) {
	if g := p.Group; p.isHost {
		p.ReceiveAt, g.HostsAt = min(p.ReceiveAt, at), min(g.HostsAt, at)
	} else {
		g.Calendar.Wake(at, ControlStage)
	}
}

// now returns the first cycle that the port's owner has not finished.
func (p *Port) now() units.Cycle {
	if p.isHost {
		return p.Group.HostsNow
	}
	return p.Group.Calendar.Now
}
