package packetfmt

import "github.com/ibchip/ibchip/internal/units"

type (
	// VL is a virtual lane, 0 to 15.
	VL = units.VL
	// SL is a service level, 0 to 15.
	SL = units.SL
	// LID is a local identifier: an address within the subnet.
	LID = units.LID
)

// LNH, the link next header, says what follows the LRH.
type LNH uint8

// The values of LNH.
const (
	LNHRaw    LNH = iota // an RWH, then the payload
	LNHIPv6              // an IPv6 packet, all of it taken as payload
	LNHLocal             // a BTH
	LNHGlobal            // a GRH, then a BTH
)

const (
	lnhMask = 3
	lrhSize = 8
	rwhSize = 4
)

// raw reports whether the packet has neither a BTH nor an ICRC.
func (n LNH) raw() bool { return n&lnhMask < LNHLocal }

// LRH is the local route header, which starts every data packet. A switch
// forwards on it alone.
//
//	VL:4 LVer:4 SL:4 Reserved2:2 LNH:2 DLID:16
//	Reserved5:5 PktLen:11 SLID:16
type LRH struct {
	VL     VL     `json:"vl"`
	LVer   uint8  `json:"lver"` // link version; only 0 is valid
	SL     SL     `json:"sl"`
	LNH    LNH    `json:"lnh"`
	DLID   LID    `json:"dlid"`
	PktLen uint16 `json:"pkt_len"` // 4-byte words in the packet, without its VCRC
	SLID   LID    `json:"slid"`

	Reserved2, Reserved5 uint8 `json:"-"`
}

// Decode reads the header from the start of b and ignores the rest.
func (h *LRH) Decode(b []byte) error {
	if len(b) < lrhSize {
		*h = LRH{}
		return errShortLRH
	}
	*h = LRH{
		VL:        VL(b[0] >> 4),
		LVer:      b[0] & 0xF,
		SL:        SL(b[1] >> 4),
		Reserved2: b[1] >> 2 & 3,
		LNH:       LNH(b[1] & lnhMask),
		DLID:      LID(be.Uint16(b[2:])),
		Reserved5: b[4] >> 3,
		PktLen:    be.Uint16(b[4:]) & 0x7FF,
		SLID:      LID(be.Uint16(b[6:])),
	}
	return nil
}

// Length returns the bytes that PktLen claims for the packet, LRH to VCRC.
func (h *LRH) Length() int { return wordSize*int(h.PktLen) + vcrcSize }

func (h *LRH) append(dst []byte) []byte {
	dst = append(dst,
		uint8(h.VL)<<4|h.LVer&0xF,
		uint8(h.SL)<<4|h.Reserved2&3<<2|uint8(h.LNH&lnhMask))
	dst = be.AppendUint16(dst, uint16(h.DLID))
	dst = be.AppendUint16(dst, uint16(h.Reserved5)<<11|h.PktLen&0x7FF)
	return be.AppendUint16(dst, uint16(h.SLID))
}

// RWH is the raw header, which follows the LRH when LNH is [LNHRaw].
//
//	Reserved:16 EtherType:16
type RWH struct {
	EtherType uint16 `json:"ether_type"`
	Reserved  uint16 `json:"-"`
}

func (h *RWH) decode(b []byte) []byte {
	*h = RWH{Reserved: be.Uint16(b), EtherType: be.Uint16(b[2:])}
	return b[rwhSize:]
}

func (h *RWH) append(dst []byte) []byte {
	return be.AppendUint16(be.AppendUint16(dst, h.Reserved), h.EtherType)
}
