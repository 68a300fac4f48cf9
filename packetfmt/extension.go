package packetfmt

import "math/bits"

// Extensions is a set of extension headers. [Opcode.Has] tells which of them a
// packet carries.
type Extensions uint16

// The extension headers, in the order in which they follow the BTH.
const (
	ExtRDETH Extensions = 1 << iota
	ExtDETH
	ExtXRCETH
	ExtRETH
	ExtAtomicETH
	ExtAETH
	ExtAtomicAckETH
	ExtImmDt
	ExtIETH
)

// extensionSizes is indexed by bit number in Extensions.
var extensionSizes = [...]int{4, 8, 4, 16, 28, 4, 8, 4, 4}

func (e Extensions) size() int {
	total := 0
	for bit, size := range extensionSizes {
		if e&(1<<bit) != 0 {
			total += size
		}
	}
	return total
}

// first returns the member of e that comes first on the wire.
func (e Extensions) first() Extensions { return e & -e }

// RDETH is the reliable datagram extension header.
//
//	Reserved:8 EEContext:24
type RDETH struct {
	EEContext uint32 `json:"ee_context"`
	Reserved  uint8  `json:"-"`
}

// DETH is the datagram extension header.
//
//	QKey:32
//	Reserved:8 SrcQP:24
type DETH struct {
	QKey     uint32 `json:"q_key"`
	SrcQP    uint32 `json:"src_qp"`
	Reserved uint8  `json:"-"`
}

// XRCETH names the shared receive queue of an XRC request.
//
//	Reserved:8 SRQ:24
type XRCETH struct {
	SRQ      uint32 `json:"srq"`
	Reserved uint8  `json:"-"`
}

// RETH names the remote memory of an RDMA read or write.
type RETH struct {
	VA     uint64 `json:"va"`
	RKey   uint32 `json:"r_key"`
	DMALen uint32 `json:"dma_len"` // bytes in the whole message
}

// AtomicETH holds the address and operands of an atomic request.
type AtomicETH struct {
	VA        uint64 `json:"va"`
	RKey      uint32 `json:"r_key"`
	SwapOrAdd uint64 `json:"swap_add"`
	Compare   uint64 `json:"compare"`
}

// AETH is the acknowledgement extension header.
//
//	Syndrome:8 MSN:24
type AETH struct {
	Syndrome uint8  `json:"syndrome"` // bits 6 and 5: 0 ACK, 1 RNR NAK, 3 NAK; the low five give the detail
	MSN      uint32 `json:"msn"`
}

// AtomicAckETH returns what an atomic request found in memory.
type AtomicAckETH struct {
	Original uint64 `json:"original"`
}

// ImmDt is the immediate data that goes to the receiver's completion queue.
type ImmDt struct {
	Value uint32 `json:"value"`
}

// IETH names the key that a SEND with Invalidate revokes.
type IETH struct {
	RKey uint32 `json:"r_key"`
}

// decodeExtensions reads the headers in set from b, which holds them all, and
// returns what follows.
func (p *Packet) decodeExtensions(set Extensions, b []byte) []byte {
	for ; set != 0; set &^= set.first() {
		switch set.first() {
		case ExtRDETH:
			p.RDETH.Reserved, p.RDETH.EEContext = split24(b)
		case ExtDETH:
			p.DETH.QKey = be.Uint32(b)
			p.DETH.Reserved, p.DETH.SrcQP = split24(b[4:])
		case ExtXRCETH:
			p.XRCETH.Reserved, p.XRCETH.SRQ = split24(b)
		case ExtRETH:
			p.RETH = RETH{VA: be.Uint64(b), RKey: be.Uint32(b[8:]), DMALen: be.Uint32(b[12:])}
		case ExtAtomicETH:
			p.AtomicETH = AtomicETH{
				VA: be.Uint64(b), RKey: be.Uint32(b[8:]),
				SwapOrAdd: be.Uint64(b[12:]), Compare: be.Uint64(b[20:]),
			}
		case ExtAETH:
			p.AETH.Syndrome, p.AETH.MSN = split24(b)
		case ExtAtomicAckETH:
			p.AtomicAckETH.Original = be.Uint64(b)
		case ExtImmDt:
			p.ImmDt.Value = be.Uint32(b)
		case ExtIETH:
			p.IETH.RKey = be.Uint32(b)
		}
		b = b[extensionSizes[bits.TrailingZeros16(uint16(set))]:]
	}
	return b
}

func (p *Packet) appendExtensions(dst []byte, set Extensions) []byte {
	for ; set != 0; set &^= set.first() {
		switch set.first() {
		case ExtRDETH:
			dst = append24(dst, p.RDETH.Reserved, p.RDETH.EEContext)
		case ExtDETH:
			dst = be.AppendUint32(dst, p.DETH.QKey)
			dst = append24(dst, p.DETH.Reserved, p.DETH.SrcQP)
		case ExtXRCETH:
			dst = append24(dst, p.XRCETH.Reserved, p.XRCETH.SRQ)
		case ExtRETH:
			dst = be.AppendUint64(dst, p.RETH.VA)
			dst = be.AppendUint32(dst, p.RETH.RKey)
			dst = be.AppendUint32(dst, p.RETH.DMALen)
		case ExtAtomicETH:
			dst = be.AppendUint64(dst, p.AtomicETH.VA)
			dst = be.AppendUint32(dst, p.AtomicETH.RKey)
			dst = be.AppendUint64(dst, p.AtomicETH.SwapOrAdd)
			dst = be.AppendUint64(dst, p.AtomicETH.Compare)
		case ExtAETH:
			dst = append24(dst, p.AETH.Syndrome, p.AETH.MSN)
		case ExtAtomicAckETH:
			dst = be.AppendUint64(dst, p.AtomicAckETH.Original)
		case ExtImmDt:
			dst = be.AppendUint32(dst, p.ImmDt.Value)
		case ExtIETH:
			dst = be.AppendUint32(dst, p.IETH.RKey)
		}
	}
	return dst
}
