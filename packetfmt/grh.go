package packetfmt

import "net/netip"

const grhSize = 40

// GID is a global identifier: a 64-bit subnet prefix and a GUID.
type GID [16]byte

// String writes the GID as an IPv6 address.
func (g GID) String() string { return netip.AddrFrom16(g).String() }

// GRH is the global route header, present when LNH is [LNHGlobal]. Packets
// between subnets and multicast packets carry one.
//
//	IPVer:4 TClass:8 FlowLabel:20
//	PayLen:16 NxtHdr:8 HopLmt:8
//	SGID:128
//	DGID:128
type GRH struct {
	IPVer     uint8  `json:"ip_ver"` // 6 in a valid packet
	TClass    uint8  `json:"tclass"`
	FlowLabel uint32 `json:"flow_label"`
	PayLen    uint16 `json:"pay_len"`  // bytes from the BTH through the ICRC
	NxtHdr    uint8  `json:"next_hdr"` // 0x1B, meaning a BTH, in a valid packet
	HopLmt    uint8  `json:"hop_limit"`
	SGID      GID    `json:"sgid"`
	DGID      GID    `json:"dgid"`
}

func (h *GRH) decode(b []byte) []byte {
	first := be.Uint32(b)
	*h = GRH{
		IPVer:     uint8(first >> 28),
		TClass:    uint8(first >> 20),
		FlowLabel: first & 0xFFFFF,
		PayLen:    be.Uint16(b[4:]),
		NxtHdr:    b[6],
		HopLmt:    b[7],
		SGID:      GID(b[8:24]),
		DGID:      GID(b[24:40]),
	}
	return b[grhSize:]
}

func (h *GRH) append(dst []byte) []byte {
	dst = be.AppendUint32(dst, uint32(h.IPVer)<<28|uint32(h.TClass)<<20|h.FlowLabel&0xFFFFF)
	dst = be.AppendUint16(dst, h.PayLen)
	dst = append(dst, h.NxtHdr, h.HopLmt)
	dst = append(dst, h.SGID[:]...)
	return append(dst, h.DGID[:]...)
}
