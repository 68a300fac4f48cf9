package link

import (
	"math"

	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/units"
)

// Credits is InfiniBand's flow control at one port: for each VL an input buffer, the credit that
// it grants to the far end, and the credit that the far end has granted. docs/timing.md gives the rules.
// This file has the buffers and the credit; updates.go has the flow-control packets that carry credit.
type Credits struct {
	port     *Port
	lanes    *[16]creditLane    // by data VL
	updateAt *[16]units.Cycle   // by data VL: when its update is due, or Never
	levels   *meter.InputLevels // nil at a host, whose buffers are not measured

	updateTimeout units.Cycle
	updateBlocks  units.Blocks
	mostBlocks    units.Blocks // that any packet takes
	dataVLs       units.VL     // how many
	withholds     bool
	pending       units.VLMask // VLs with an update to send

	unread unread

	*coldCredits
}

type coldCredits struct {
	vl15     creditLane
	loans    []loan // by data VL; nil if there is no pool
	withhold []sim.Withhold

	// Blocks by VL, wrapping round: lost on the way to the far end, and repaired here for the other direction.
	lost, repaired [16]uint16
	overrun        [16]units.Blocks // by VL: that have found no room since the last intact update
	damagedUpdates int              // sent in a row
}

// creditLane is one VL.
type creditLane struct {
	input   buffers.Input
	urgent  units.Blocks    // the pending credit that would bring updateAt forward
	fccl    buffers.Counter // the limit that the far end last advertised
	buffer  meter.Buffer
	shift   uint8 // a block is 1<<shift bytes
	borrows bool  // from a shared pool
}

const (
	vl15Shift   = 6                           // VL15 has no credits, and its buffer counts 64-byte blocks on any link
	neverUrgent = units.Blocks(math.MaxInt32) // more credit than a lane ever has pending
)

// NewCredits makes credits a port's flow control, with all of its first credit advertised at both ends.
// own and far are the sizes of the input buffers at the two ends, by VL.
func NewCredits(p *Port, own, far *[16]units.Bytes) *Credits {
	g, link := p.Group, &p.Timing.config
	g.credits = append(g.credits, Credits{
		port: p, lanes: TakeLanes(&g.creditLanes, link.VLs), updateAt: TakeLanes(&g.updateTimes, link.VLs), dataVLs: units.VL(link.VLs), coldCredits: &coldCredits{},
		updateTimeout: p.Timing.updateTimeout, updateBlocks: link.UpdateBlocks, mostBlocks: units.BlocksOf(sim.MaxPacket, link.CreditBlock),
	})
	c := &g.credits[len(g.credits)-1]
	c.unread.ring = c.unread.first[:]
	if !p.isHost {
		c.levels = &g.Levels
	}
	for vl := range p.VLs.All {
		l := c.lane(vl)
		*l = creditLane{urgent: 1, shift: p.blockShift}
		if vl == units.VL15 {
			l.urgent, l.shift = neverUrgent, vl15Shift
		} else {
			c.updateAt[vl] = units.Never
		}
		if c.levels != nil {
			l.buffer = c.levels.NewBuffer()
		}
		l.input = buffers.NewInput(units.Blocks(own[vl] >> l.shift))
		farInput := buffers.NewInput(units.Blocks(far[vl] >> l.shift))
		l.fccl = farInput.Advertise()
	}
	p.Flow = c
	return c
}

func (c *Credits) lane(vl units.VL) *creditLane {
	if vl == units.VL15 {
		return &c.vl15
	}
	return &c.lanes[vl&15]
}

func (l *creditLane) blocks(n units.Bytes) units.Blocks { return units.Blocks((n-1)>>(l.shift&63)) + 1 }

// Credit returns the sender's side of a data VL, by the updates read so far. FCTBS is the port's count of blocks.
func (c *Credits) Credit(vl units.VL) buffers.Credit {
	return buffers.Credit{FCTBS: buffers.CounterOf(c.port.BlocksSent(vl)), FCCL: c.lanes[vl&15].fccl}
}

// allow tells the port how long a VL will have credit for any packet.
func (c *Credits) allow(vl units.VL) {
	credit := c.Credit(vl)
	c.port.Allow(vl, credit.Available()-c.mostBlocks)
}

// Sendable implements Sender.
func (c *Credits) Sendable(now units.Cycle, ready units.VLMask, length *[16]units.Bytes) (sendable units.VLMask) {
	if c.port.NewsAt <= now {
		c.Read(now)
	}
	for vl := range ready.All {
		if credit := c.Credit(vl); credit.Covers(c.lanes[vl].blocks(length[vl])) {
			sendable |= vl.Mask()
			c.allow(vl)
		}
	}
	return sendable
}

// Starved implements Sender.
func (c *Credits) Starved(vl units.VL, length units.Bytes, far FlowControl) bool {
	receiver, known := far.(*Credits)
	if !known {
		return false
	}
	l, input := c.lane(vl), &receiver.lane(vl).input
	granted := buffers.Credit{FCTBS: c.Credit(vl).FCTBS, FCCL: input.Granted()}
	return granted.FCTBS == input.ABR() && !granted.Covers(l.blocks(length))
}

// Store implements Receiver.
func (c *Credits) Store(now units.Cycle, vl units.VL, length units.Bytes) (fits bool) {
	l := c.lane(vl)
	n := l.blocks(length)
	if l.borrows {
		fits = c.loans[vl].accept(now, length)
	} else {
		fits = l.input.Accept(n)
	}
	if !fits {
		c.awaitRepair(now, vl, length)
		return false
	}
	if c.levels != nil {
		c.levels.Note(now, l.buffer, n)
	}
	if l.hasNews() {
		c.scheduleUpdate(now, vl, l)
	}
	return true
}

// Free implements Receiver.
func (c *Credits) Free(now units.Cycle, vl units.VL, length units.Bytes) {
	l := c.lane(vl)
	n := l.blocks(length)
	if l.borrows {
		c.loans[vl].release(now, n)
	} else {
		l.input.Release(n)
	}
	if c.levels != nil {
		c.levels.Note(now, l.buffer, -n)
	}
	if l.hasNews() {
		c.scheduleUpdate(now, vl, l)
	}
}

// Pass implements Receiver.
func (c *Credits) Pass(now units.Cycle, vl units.VL, length units.Bytes) bool {
	l := c.lane(vl)
	if !l.input.Pass(l.blocks(length)) {
		return false
	}
	if l.hasNews() {
		c.scheduleUpdate(now, vl, l)
	}
	return true
}

// Held implements Receiver.
func (c *Credits) Held(vl units.VL) units.Bytes {
	l := c.lane(vl)
	return units.Bytes(l.input.Used()) << l.shift
}

// Describe implements FlowControl.
func (c *Credits) Describe(e *sim.Event) {
	if c.port.DataVLs.Has(e.VL) {
		credit := c.Credit(e.VL)
		e.FCTBS, e.FCCL = uint16(credit.FCTBS), uint16(credit.FCCL)
	}
}

// Restart implements FlowControl.
func (c *Credits) Restart(now units.Cycle) {
	for vl := range c.loans {
		c.loans[vl].restart(now)
	}
}

// Report implements FlowControl.
func (c *Credits) Report(w meter.Window, s *sim.PortStats) {
	for i := 0; i < len(s.Lanes) && c.levels != nil; i++ {
		r := &s.Lanes[i]
		l := c.lane(r.VL)
		r.Input = c.levels.Report(l.buffer, l.shift, w)
		if l.borrows {
			loan := &c.loans[r.VL]
			r.Borrowed, s.Pool = loan.borrowed.Report(w).Mean, loan.port.Report(w)
		}
	}
}
