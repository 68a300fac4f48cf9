package frame

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// Header fields that a descriptor does not hold.
const (
	dataQKey     = 0x11111111
	serviceQKey  = 0x80010000 // of QP 1
	firstDataQP  = 2
	multicastQP  = 1<<24 - 1
	rawEtherType = 0x88B5 // set aside for experiments
	nextIsBTH    = 0x1B
)

// Sizes on the wire.
const (
	rawHeaders = 12 // LRH and RWH
	icrcSize   = 4
	vcrcSize   = 2
	madSize    = 256
)

// A payload is filler, which none of Wireshark's heuristics claims, with a tag at tagOffset.
const (
	tagOffset = 16
	tagSize   = 8
	seqBits   = 48
)

var (
	be     = binary.BigEndian
	filler = bytes.Repeat([]byte{0xA5}, int(sim.MaxPacket))
)

// Append appends the p.Length bytes of a packet, from the LRH to the VCRC, as they
// are on the link that it crosses. Only the VL, FECN, BECN and the VCRC differ from
// link to link. The length is from Shortest to sim.MaxPacket.
func Append(dst []byte, p *packet.Packet) []byte { return appendWith(dst, p, nil) }

// AppendRandom is Append with random bytes in place of the filler. They depend only on the stream and the packet's tag.
func AppendRandom(dst []byte, p *packet.Packet, random draw.Stream) []byte {
	return appendWith(dst, p, &random)
}

func appendWith(dst []byte, p *packet.Packet, random *draw.Stream) []byte {
	if p.Given() {
		return AppendRaw(dst, p)
	}
	var whole packetfmt.Packet
	head, tail := setHeaders(&whole, p)
	start, length := len(dst), int(p.Length)
	size := max(length-head-tail-int(p.Pad), 0)

	// The payload is made where Seal will put it, which saves a buffer.
	dst = slices.Grow(dst, max(length, head+tail)+3)
	whole.Payload = dst[start+head : start+head+size]
	fill(whole.Payload, p, random)
	dst = whole.Seal(dst)

	if len(dst)-start != length || p.Flags&packet.BadLength != 0 {
		dst = append(dst, filler[:max(start+length-len(dst), 0)]...)[:start+length]
		misstateLength(dst[start:], p)
	}
	if p.Flags&(packet.BadCRC|packet.BadEnd) != 0 {
		invertVCRC(dst[start:])
	}
	return dst
}

// setHeaders returns the bytes that come before the payload, and those of the CRCs.
func setHeaders(w *packetfmt.Packet, p *packet.Packet) (head, tail int) {
	w.LRH = packetfmt.LRH{VL: p.VL, SL: p.SL, LNH: packetfmt.LNHLocal, DLID: p.DLID, SLID: p.SLID}
	if p.Flags&packet.BadLVer != 0 {
		w.LRH.LVer = 1
	}
	if p.Flags&packet.NoBTH != 0 {
		w.LRH.LNH, w.RWH.EtherType = packetfmt.LNHRaw, rawEtherType
		return rawHeaders, vcrcSize
	}
	global := p.Flags&packet.GRH != 0
	if global {
		w.LRH.LNH = packetfmt.LNHGlobal
		w.GRH = packetfmt.GRH{IPVer: 6, NxtHdr: nextIsBTH, SGID: gid(p.SLID), DGID: gid(p.DLID)}
	}
	w.BTH = packetfmt.BTH{
		Opcode: packetfmt.Opcode(p.Opcode), PKey: p.Partition.PKey(), DestQP: p.QP, PSN: p.PSN,
		FECN: p.Flags&packet.FECN != 0, BECN: p.Flags&packet.BECN != 0, AckReq: p.AckReq,
	}
	w.AETH = packetfmt.AETH{Syndrome: p.Syndrome, MSN: p.Count}
	w.RETH = packetfmt.RETH{VA: p.Address(), RKey: p.QP, DMALen: p.Count}
	switch p.QP {
	case 0: // subnet management has no Q_Key, and sends from QP 0
	case 1:
		w.DETH = packetfmt.DETH{QKey: serviceQKey, SrcQP: p.QP}
	case multicastQP:
		w.DETH = packetfmt.DETH{QKey: dataQKey, SrcQP: firstDataQP + uint32(p.Flow)}
	default:
		w.DETH = packetfmt.DETH{QKey: dataQKey, SrcQP: p.QP}
	}
	tail = icrcSize + vcrcSize
	return packetfmt.Length(w.BTH.Opcode, global, 0) - tail, tail
}

// gid returns a link-local GID, of a group or of a locally assigned GUID, that ends in the LID.
func gid(lid units.LID) packetfmt.GID {
	g := packetfmt.GID{0: 0xFE, 1: 0x80, 8: 0x02}
	if lid.Multicast() {
		g = packetfmt.GID{0: 0xFF, 1: 0x12}
	}
	be.PutUint16(g[14:], uint16(lid))
	return g
}

func fill(payload []byte, p *packet.Packet, random *draw.Stream) {
	if s := p.Segment(); s != nil {
		putSegment(payload, s)
		return
	}
	if p.Raw != nil && p.Raw.Payload != nil {
		copy(payload, p.Raw.Payload)
		return
	}
	tag := uint64(p.Source)<<seqBits | uint64(p.Seq)&(1<<seqBits-1)
	if p.QP == 0 && packetfmt.Opcode(p.Opcode) == packetfmt.UDSendOnly && len(payload) == madSize {
		subnGetNodeInfo(payload, tag)
		return
	}
	if random == nil {
		copy(payload, filler)
	} else {
		fillRandom(payload, random.Sub(tag))
	}
	if len(payload) >= tagOffset+tagSize {
		be.PutUint64(payload[tagOffset:], tag)
	}
}

func fillRandom(payload []byte, random draw.Stream) {
	words := len(payload) / 8
	random.Fill(payload[:8*words], 0, math.MaxUint64, 0)
	var last [8]byte
	random.Fill(last[:], uint64(words), math.MaxUint64, 0)
	copy(payload[8*words:], last[:])
}

// subnGetNodeInfo writes a LID-routed management datagram.
func subnGetNodeInfo(mad []byte, transaction uint64) {
	const version, lidRouted, get, nodeInfo = 1, 0x01, 0x01, 0x0011
	clear(mad)
	mad[0], mad[1], mad[2], mad[3] = version, lidRouted, version, get
	be.PutUint64(mad[8:], transaction)
	be.PutUint16(mad[16:], nodeInfo)
}

// misstateLength makes PktLen one word off, under a VCRC that is right, so that
// the length is what a switch objects to.
func misstateLength(b []byte, p *packet.Packet) {
	be.PutUint16(b[4:], uint16(p.PktLen())^1)
	packetfmt.SetVL(b, p.VL)
}
