// Package packet defines the descriptor that stands for a packet inside a run.
// Bytes and CRCs are made from it only when someone asks to see them.
package packet

import "github.com/ibchip/ibchip/internal/units"

// Packet describes one data packet. Source and Seq identify it; the copies of a
// multicast packet share them and never share a link.
type Packet struct {
	// What a switch reads comes first, to share a cache line with its own notes.
	Length units.Bytes // first byte of the LRH to last byte of the VCRC
	DLID   units.LID
	Flags  Flags
	VL     units.VL // on the link that it is crossing, or crossed last
	SL     units.SL
	Opcode uint8
	Pad    uint8 // PadCnt: payload bytes that only fill the last word

	Seq       int64      // counts the packets of Source from 0
	Created   units.Tick // when its message was created
	Sent      units.Tick // when its first bit left the sender; set by the engine
	Raw       *Raw       // nil for most packets
	Source    int32      // the sending host, or -1 less the node of the switch that made it
	QP        uint32     // destination queue pair
	PSN       uint32
	Flow      uint16 // the traffic entry
	SLID      units.LID
	Partition Partition

	AckReq   bool
	Syndrome uint8 // of the AETH, if the opcode has one
	// Count is the DMALen of a RETH or the MSN of an AETH. On a datagram it is not on the wire:
	// where packets may be lost, hosts make it 1 if the packet continues a message.
	Count uint32
}

// The syndromes that hosts send.
const (
	Ack         uint8 = 0x1F // with no count of receive credits
	SequenceNak uint8 = 0x60
)

// Partition is a P_Key with its bits inverted, so that the zero value is full
// membership of the default partition.
type Partition uint16

// PartitionOf returns the Partition of a P_Key.
func PartitionOf(pKey uint16) Partition { return Partition(^pKey) }

// PKey returns the P_Key: 15 bits of partition, under a bit for full membership.
func (p Partition) PKey() uint16 { return ^uint16(p) }

// Raw holds what few packets have, and a descriptor has no room for. Nobody changes it while a run lasts.
type Raw struct {
	Bytes   []byte   // the whole packet, or else
	Segment *Segment // its payload, or else
	Payload []byte   // the same without a header, or else
	Address uint64   // that of its RETH, if it asks for the rest of a read
}

// MessageAddress returns the remote address of the message that begins with a PSN. Each PSN has room for the largest MTU.
func MessageAddress(psn uint32) uint64 { return uint64(psn) * 4096 }

// Address returns the virtual address of a packet's RETH.
func (p *Packet) Address() uint64 {
	if p.Raw != nil && p.Raw.Address != 0 {
		return p.Raw.Address
	}
	return MessageAddress(p.PSN)
}

// PktLen returns the length in 4-byte words without the VCRC, as counters and
// arbitration tables count it.
func (p *Packet) PktLen() int64 { return int64(p.Length) >> 2 }

// Flags marks what a descriptor's other fields cannot say.
type Flags uint16

// The flags. Those named Bad are what the receive checks look for.
const (
	GRH          Flags = 1 << iota // a GRH follows the LRH
	NoBTH                          // a raw packet: LNH is 0 or 1
	EndOfMessage                   // the last packet of its message
	Reply                          // the answer of a ping-pong exchange
	FECN
	BECN
	IgnoreCredit // the host sends it whether or not it has credit
	BadCRC       // the VCRC is wrong
	BadEnd       // a switch ended it with the bad-packet delimiter
	BadLVer      // LVer is not 0
	BadLength    // PktLen disagrees with the bytes, or is under the least
	Collective   // it carries a Segment
	BadHeader    // a bit error spoiled its LRH; BadCRC is set too
	Cut          // the link went down before its LRH was across
	InOrder      // its receiver needs it in the order of sending
)

// ByTable is the flags that keep a packet to the forwarding table where routing is adaptive.
const ByTable = Collective | InOrder

// Drop is the reason why a packet was discarded.
type Drop uint8

// The reasons. docs/timing.md gives the rule and the counter for each.
const (
	NotDropped Drop = iota
	DropBadCRC
	DropBadEnd
	DropBadLVer
	DropBadLength
	DropBadDLID
	DropBadVL
	DropBadVL15
	DropOverrun
	DropVL15Full
	DropManagement
	DropNoRoute
	DropLoop
	DropVLMapping
	DropInactive
	DropNeighborMTU
	DropPartitionIn
	DropPartitionOut
	DropBadHeader
	DropLinkDown
	DropSwitchLifetime
	DropHOQLifetime
	DropVLStalled
)

var dropNames = [...]string{
	"none", "bad-crc", "bad-end", "bad-lver", "bad-length", "bad-dlid", "bad-vl", "bad-vl15", "overrun",
	"vl15-full", "management", "no-route", "loop", "vl-mapping", "inactive", "neighbor-mtu",
	"partition-in", "partition-out", "bad-header", "link-down", "switch-lifetime", "hoq-lifetime", "vl-stalled",
}

func (d Drop) String() string { return dropNames[d] }

// Valid reports whether d is one of the reasons to drop a packet.
func (d Drop) Valid() bool { return d != NotDropped && int(d) < len(dropNames) }
