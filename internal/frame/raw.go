// Package frame converts between packet descriptors and the bytes on a link.
package frame

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// The least PktLen of a raw packet, and of one with a BTH.
const (
	leastRawWords       = 5
	leastTransportWords = 6
)

// Shortest is the least that can be sent as a packet: an LRH and a VCRC.
const Shortest = 10

// Describe returns the descriptor of a packet given as bytes, from the LRH to the
// VCRC, and keeps b. What a receiver would reject becomes a flag, not an error.
func Describe(b []byte) (packet.Packet, error) {
	if len(b) < Shortest || units.Bytes(len(b)) > sim.MaxPacket {
		return packet.Packet{}, fmt.Errorf("a packet of %d bytes cannot be sent; it must have %d to %d",
			len(b), Shortest, sim.MaxPacket)
	}
	var lrh packetfmt.LRH
	if err := lrh.Decode(b); err != nil {
		return packet.Packet{}, err
	}
	p := packet.Packet{
		Length: units.Bytes(len(b)), Raw: &packet.Raw{Bytes: b},
		DLID: lrh.DLID, SLID: lrh.SLID, VL: lrh.VL, SL: lrh.SL,
	}
	least := uint16(leastTransportWords)
	switch lrh.LNH {
	case packetfmt.LNHGlobal:
		p.Flags |= packet.GRH
	case packetfmt.LNHLocal:
	default:
		p.Flags |= packet.NoBTH
		least = leastRawWords
	}
	if !packetfmt.CheckVCRC(b) {
		p.Flags |= packet.BadCRC
	}
	if lrh.LVer != 0 {
		p.Flags |= packet.BadLVer
	}
	if lrh.Length() != len(b) || lrh.PktLen < least {
		p.Flags |= packet.BadLength
	}
	var whole packetfmt.Packet
	if whole.Decode(b) == nil && p.Flags&packet.NoBTH == 0 {
		p.Partition = packet.PartitionOf(whole.BTH.PKey)
		p.Opcode, p.QP, p.PSN, p.Pad = uint8(whole.BTH.Opcode), whole.BTH.DestQP, whole.BTH.PSN, whole.BTH.PadCnt
		if whole.BTH.FECN {
			p.Flags |= packet.FECN
		}
		if whole.BTH.BECN {
			p.Flags |= packet.BECN
		}
	}
	return p, nil
}

// AppendRaw appends the bytes of a packet that was given as bytes, as they are on
// the link that it crosses: with that link's VL, any FECN, and a VCRC to match.
func AppendRaw(dst []byte, p *packet.Packet) []byte {
	dst = append(dst, p.Raw.Bytes...)
	b := dst[len(dst)-len(p.Raw.Bytes):]
	marked := p.Flags&packet.FECN != 0 && packetfmt.SetFECN(b)
	if !marked && p.Flags&packet.BadEnd == 0 && units.VL(b[0]>>4) == p.VL {
		if p.Flags&packet.BadCRC != 0 && packetfmt.CheckVCRC(b) { // a link has damaged it
			invertVCRC(b)
		}
		return dst
	}
	packetfmt.SetVL(b, p.VL)
	if p.Flags&(packet.BadCRC|packet.BadEnd) != 0 {
		invertVCRC(b)
	}
	return dst
}

// invertVCRC does what a switch does to a packet that it ends as bad.
func invertVCRC(b []byte) {
	b[len(b)-2] ^= 0xFF
	b[len(b)-1] ^= 0xFF
}
