package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// Queue pair numbers. 0 and 1 belong to management.
const (
	firstQP     = 2
	multicastQP = 1<<24 - 1
)

// place is where a packet lies in its message.
type place uint8

const (
	begun place = 1 << iota // not the first packet
	final
	places = 4
)

// entry is how the packets of one traffic entry look.
type entry struct {
	template      packet.Packet // of its short flows
	window        units.Tick    // its start
	mtu, overhead units.Bytes
	opcodes       [places]packetfmt.Opcode
	index         uint16
	flags         packet.Flags
	group         units.LID
	sl            units.SL
	backlogged    bool
	answered      bool
	listed        bool
	reliable      bool
	checked       bool   // its receivers look for loss and reordering
	assembled     bool   // and some of its messages have several packets
	firstQP       uint32 // of the sender at position 0, if each has its own
	plan          *traffic.Plan
	addresses     []plan.Address // by host
	senders       []*flow        // by position in From; nil for a short flow
	ends          []units.Tick   // of a workload's flows
}

func newEntry(index int, plan *traffic.Plan) entry {
	e := entry{
		mtu: plan.MTU, overhead: plan.PacketLength(0), index: uint16(index), group: plan.LID, sl: plan.SL,
		backlogged: plan.Backlogged(), answered: plan.Pattern == scenario.PingPong, listed: plan.List != nil,
		reliable: plan.Op.Reliable(), plan: plan, senders: make([]*flow, len(plan.From)),
		opcodes: [places]packetfmt.Opcode{
			0: packetfmt.UCSendFirst, begun: packetfmt.UCSendMiddle,
			begun | final: packetfmt.UCSendLast, final: packetfmt.UCSendOnly,
		},
	}
	if plan.Op != scenario.UCSend {
		for i := range e.opcodes {
			e.opcodes[i] = packetfmt.UDSendOnly
		}
	}
	if plan.Pattern == scenario.Multicast {
		e.flags = packet.GRH
	}
	if plan.ByTable {
		e.flags |= packet.InOrder
	}
	if e.fitsShort() {
		size := plan.Sizes[0].Size
		e.template = packet.Packet{
			Length: e.length(size), Pad: uint8(-size & 3), Opcode: uint8(e.opcodes[final]),
			Flags: e.flags | packet.EndOfMessage, Flow: e.index, SL: e.sl,
		}
	}
	return e
}

func (e *entry) length(payload units.Bytes) units.Bytes { return e.overhead + (payload+3)&^3 }

// qp returns the destination queue pair for one slot of a sender.
func (e *entry) qp(position, slot int) uint32 {
	switch {
	case e.plan.Op == scenario.SMP:
		return 0
	case e.plan.Pattern == scenario.Multicast:
		return multicastQP
	}
	return e.firstQP + uint32(position*e.plan.QPs+slot)
}

// message is a message that is being cut into packets.
type message struct {
	created units.Tick
	left    units.Bytes
	qp      uint32
	dlid    units.LID
	place   place
}

// flow is what one host sends for one entry: its messages, or its answers.
type flow struct {
	// due is when the next message can be opened: Never while every slot is in use.
	due   units.Tick
	entry *entry
	// open is a ring of count messages from head on, served in turn. The other
	// elements are the free slots, which keep their queue pair.
	open        []message
	head, count int32
	vl          units.VL
	flags       packet.Flags
	partition   packet.Partition
	special     bool // it has listed or a station
	diverted    bool // it is special, or has answers or a bypass

	opened  units.Bytes // wire bytes of the opened messages that were created in the window
	answers *answers    // takes the place of source
	listed  *listed     // takes the place of source and open
	station *station    // takes the place of open
	bypass  *bypass     // opens the messages of source, if congestion control can pause some and not others
	pinged  units.Tick  // when the latest ping was created
	source  traffic.Source
}

func (f *flow) pace() *traffic.Pace {
	if f.listed != nil {
		return f.listed.pace
	}
	return f.source.Pace()
}

// slot returns the place in the ring that lies i after the head.
func (f *flow) slot(i int32) int32 {
	i += f.head
	if int(i) >= len(f.open) {
		return i - int32(len(f.open))
	}
	return i
}

// admit opens the messages created up to the given time, as far as slots are free.
func (f *flow) admit(until units.Tick) {
	if f.diverted {
		f.admitSpecial(until)
		return
	}
	next := &f.source.Next
	for int(f.count) < len(f.open) {
		if next.Created > until {
			f.due = next.Created
			return
		}
		m := &f.open[f.slot(f.count)]
		m.created, m.left, m.place, m.dlid = next.Created, next.Size, 0, f.entry.group
		if next.Destination != traffic.Group {
			m.dlid = f.entry.addresses[next.Destination].Path(m.qp)
		}
		if next.Created >= f.entry.window {
			f.opened += f.source.WireBytes()
		}
		f.count++
		f.source.Pop()
	}
	f.due = traffic.Never
}

func (f *flow) admitSpecial(until units.Tick) {
	switch {
	case f.station != nil:
		f.station.advance(until)
	case f.listed != nil:
		f.admitListed(until)
	case f.bypass != nil:
		f.admitBypassed(until)
	default:
		f.admitAnswers(until)
	}
}

// cut makes p the next packet of the message at the head, which leaves at start.
func (f *flow) cut(start units.Tick, p *packet.Packet) {
	e, m := f.entry, &f.open[f.head]
	payload, at, flags := e.mtu, m.place, f.flags
	if m.left <= payload {
		payload, at, flags = m.left, at|final, flags|packet.EndOfMessage
	}
	*p = packet.Packet{}
	p.Length, p.Pad, p.Opcode, p.Flags = e.length(payload), uint8(-payload&3), uint8(e.opcodes[at%places]), flags
	p.Created, p.Sent, p.QP, p.DLID = m.created, start, m.qp, m.dlid
	p.Flow, p.SL, p.VL, p.Partition = e.index, e.sl, f.vl, f.partition

	if at&begun == 0 && e.backlogged && f.source.Waits() {
		f.source.Release(start)
	}
	if at&final != 0 {
		f.head = f.slot(1)
		f.count--
		f.admit(start)
		return
	}
	m.left -= payload
	m.place = begun
	f.admit(start)
	back := &f.open[f.slot(f.count)]
	*m, *back = *back, *m
	f.head = f.slot(1)
}

// oldest returns when the oldest message not wholly sent is created, or Never.
func (f *flow) oldest() units.Tick {
	if f.station != nil {
		return f.station.oldest()
	}
	if f.listed != nil {
		return f.listed.oldest()
	}
	oldest := f.source.Next.Created
	if f.answers != nil {
		oldest = f.answers.next()
	} else if f.bypass != nil {
		oldest = f.bypass.oldest()
	}
	for i := range f.count {
		oldest = min(oldest, f.open[f.slot(i)].created)
	}
	return oldest
}
