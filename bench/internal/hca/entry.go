package hca

import (
	"slices"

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
	first place = iota
	middle
	only
	last
)

func placeOf(begins, ends bool) (at place) {
	if !begins {
		at = middle
	}
	if ends {
		at += only
	}
	return at
}

// opcodes is those of an operation, by place.
type opcodes [4]packetfmt.Opcode

var (
	datagramOpcodes = opcodes{packetfmt.UDSendOnly, packetfmt.UDSendOnly, packetfmt.UDSendOnly, packetfmt.UDSendOnly}
	responseOpcodes = opcodes{packetfmt.RCReadResponseFirst, packetfmt.RCReadResponseMiddle, packetfmt.RCReadResponseOnly, packetfmt.RCReadResponseLast}
	requestOpcodes  = map[scenario.Op]opcodes{
		scenario.UDSend:    datagramOpcodes,
		scenario.SMP:       datagramOpcodes,
		scenario.UCSend:    {packetfmt.UCSendFirst, packetfmt.UCSendMiddle, packetfmt.UCSendOnly, packetfmt.UCSendLast},
		scenario.Send:      {packetfmt.RCSendFirst, packetfmt.RCSendMiddle, packetfmt.RCSendOnly, packetfmt.RCSendLast},
		scenario.RDMAWrite: {packetfmt.RCWriteFirst, packetfmt.RCWriteMiddle, packetfmt.RCWriteOnly, packetfmt.RCWriteLast},
	}
)

// entry is what all hosts share of a traffic entry or a job: the settings of its queue pairs,
// and who hears of its packets. A packet's Flow is the index of its entry.
type entry struct {
	template      packet.Packet // of its fast queues
	window        units.Tick    // the start of the measured window
	mtu, overhead units.Bytes
	opcodes       opcodes
	index         uint16
	flags         packet.Flags

	backlogged   bool // each message is created when its predecessor starts
	reliable     bool
	paced        bool // if congestion control is on
	verbatim     bool // its packets are given one by one
	pingPong     bool
	generated    bool // its messages come from a traffic pattern
	posted       bool // software posts its messages
	showsData    bool // its packets have their payload, where that is real
	reassembles  bool // its receivers look for lost and reordered packets
	arrivesWhole bool // it reassembles, but each message that arrives is one packet, and in order
	tracked      bool // its receivers find out from the PSN which message has arrived

	firstQP   uint32
	firstPath uint32 // the queue pair that uses the first LID of its destination
	plan      *traffic.Plan
	addresses []plan.Address // by host
	senders   []sender       // by position in From
	flows     *flows         // nil unless it has a flows file
	packets   int64          // of all senders, if they are listed

	hosts   map[int32]*jobHost      // nil for a traffic entry. A job has no traffic figures, and its ranks take turns of their own
	inboxes map[int32]*inbox[*note] // by host, if it is posted

	// listener, if not nil, hears of each packet that a transport accepts at an adapter.
	listener func(a *adapter, at units.Tick, p *packet.Packet)
}

// sender is one host of an entry's From.
type sender struct {
	vl       units.VL // that carries most of its bytes
	pace     *traffic.Pace
	observed *traffic.Observed // nil unless the entry has a registered workload
	queues   []*sendQueue      // one for each VL that it uses; nil if it has a fast queue
}

func newEntry(index int, p *traffic.Plan, addresses []plan.Address) entry {
	e := entry{
		mtu: p.MTU, overhead: p.PacketLength(0), opcodes: requestOpcodes[p.Op], index: uint16(index),
		backlogged: p.Backlogged(), reliable: p.Op.Reliable(), paced: p.Paced(),
		verbatim: p.Verbatim(), pingPong: p.Pattern == scenario.PingPong,
		inboxes: map[int32]*inbox[*note]{}, plan: p, addresses: addresses, senders: make([]sender, len(p.From)),
	}
	if p.Pattern == scenario.Multicast {
		e.flags = packet.GRH
	}
	if p.ByTable {
		e.flags |= packet.InOrder
	}
	return e
}

func (e *entry) isJob() bool { return e.hosts != nil }

// length returns that of an unreliable packet.
func (e *entry) length(payload units.Bytes) units.Bytes { return e.overhead + (payload+3)&^3 }

func (e *entry) reads() bool { return e.plan.Op == scenario.RDMARead }

// segmented reports whether a message may have several packets.
func (e *entry) segmented() bool {
	return len(e.plan.Sizes) == 0 || slices.ContainsFunc(e.plan.Sizes, func(w scenario.WeightedSize) bool { return w.Size > e.mtu })
}

// qp returns the number of one of the queue pairs of the sender at a position in From.
func (e *entry) qp(position, n int) uint32 {
	switch {
	case e.plan.Op == scenario.SMP:
		return 0
	case e.plan.Pattern == scenario.Multicast:
		return multicastQP
	}
	return e.firstQP + uint32(position*e.plan.QPs+n)
}

// address returns that of a queue pair on a host, or on traffic.Group.
func (e *entry) address(host int32, qp uint32) address {
	to := address{peer{host, qp}, e.plan.LID, e.plan.SL}
	if host != traffic.Group {
		to.dlid = e.addresses[host].Path(qp - e.firstPath)
	}
	return to
}

// weight returns how many times a packet is tallied; see traffic.Plan.Copies.
func (e *entry) weight(p *packet.Packet) int {
	if e.verbatim && !p.DLID.Multicast() {
		return e.plan.Copies(int(p.Source))
	}
	return 1
}
