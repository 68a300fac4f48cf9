package packetfmt

import "slices"

const wordSize = 4

// MaxLength is the longest packet that PktLen can describe, in bytes. A valid
// packet is shorter, since its payload is at most 4096 bytes.
const MaxLength = wordSize*0x7FF + vcrcSize

// Packet is a data packet. LRH.LNH and BTH.Opcode decide which headers it has:
// the others are zero after decoding and ignored by encoding. The zero LNH means
// a raw packet, so a transport packet must set [LNHLocal] or [LNHGlobal].
type Packet struct {
	LRH LRH
	RWH RWH
	GRH GRH
	BTH BTH

	RDETH        RDETH
	DETH         DETH
	XRCETH       XRCETH
	RETH         RETH
	AtomicETH    AtomicETH
	AETH         AETH
	AtomicAckETH AtomicAckETH
	ImmDt        ImmDt
	IETH         IETH

	Payload []byte
	Pad     [3]byte // the first BTH.PadCnt bytes follow the payload
	ICRC    uint32
	VCRC    uint16
}

// Length returns the bytes, LRH to VCRC, of a transport packet with the given
// opcode and payload size, with or without a GRH.
func Length(op Opcode, grh bool, payload int) int {
	n := lrhSize + bthSize + layouts[op].extSize + payload + padFor(payload) + icrcSize + vcrcSize
	if grh {
		n += grhSize
	}
	return n
}

func padFor(payload int) int { return -payload & (wordSize - 1) }

// Decode overwrites p with the packet that is all of b. Payload points into b.
//
// It checks only what it needs to find the fields, so that a damaged packet can
// be examined: use [CheckICRC] and [CheckVCRC] for the CRCs. After an error p
// holds the headers read so far, the LRH first.
func (p *Packet) Decode(b []byte) error {
	*p = Packet{}
	if err := p.LRH.Decode(b); err != nil {
		return err
	}
	switch want := p.LRH.Length(); {
	case len(b) < want:
		return errShortPacket
	case len(b) > want:
		return errLongPacket
	}
	// A length of 4n+2 that holds an LRH also holds a VCRC.
	end := len(b) - vcrcSize
	p.VCRC = le.Uint16(b[end:])
	if p.LRH.LNH.raw() {
		return p.decodeRaw(b[lrhSize:end:end])
	}
	return p.decodeTransport(b[lrhSize:end])
}

// decodeRaw and decodeTransport read what lies between the LRH and the VCRC.
func (p *Packet) decodeRaw(b []byte) error {
	if p.LRH.LNH == LNHRaw {
		if len(b) < rwhSize {
			return errNoRoomRaw
		}
		b = p.RWH.decode(b)
	}
	p.Payload = b
	return nil
}

func (p *Packet) decodeTransport(b []byte) error {
	if p.LRH.LNH == LNHGlobal {
		if len(b) < grhSize+bthSize+icrcSize {
			return errNoRoomGRH
		}
		b = p.GRH.decode(b)
	}
	if len(b) < bthSize+icrcSize {
		return errNoRoomBTH
	}
	end := len(b) - icrcSize
	p.ICRC = le.Uint32(b[end:])
	b = p.BTH.decode(b[:end])

	l := &layouts[p.BTH.Opcode]
	if len(b) < l.extSize {
		return errNoRoomExt
	}
	b = p.decodeExtensions(l.ext, b)

	n := len(b) - int(p.BTH.PadCnt)
	if n < 0 {
		return errPadNoPayload
	}
	// The capacity is cut so that appending to Payload cannot overwrite the CRCs.
	p.Payload = b[:n:n]
	copy(p.Pad[:], b[n:])
	return nil
}

// Append appends the packet to dst with every field as it is, lengths and CRCs
// included. It undoes Decode exactly, and can build a damaged packet.
func (p *Packet) Append(dst []byte) []byte {
	dst = p.appendThroughPad(dst)
	if !p.LRH.LNH.raw() {
		dst = le.AppendUint32(dst, p.ICRC)
	}
	return le.AppendUint16(dst, p.VCRC)
}

// Seal appends the packet to dst with PktLen, PayLen, PadCnt and the CRCs worked
// out, and leaves p unchanged. A raw packet has no PadCnt, so the zeros that fill
// its last word become payload. Beyond [MaxLength], PktLen wraps and the result
// does not decode.
func (p *Packet) Seal(dst []byte) []byte {
	sealed, start, pad := *p, len(dst), padFor(len(p.Payload))
	length := p.sealedLength()
	sealed.LRH.PktLen = uint16(length / wordSize)
	sealed.GRH.PayLen = uint16(length - lrhSize - grhSize - vcrcSize)
	sealed.BTH.PadCnt = uint8(pad)

	dst = sealed.appendThroughPad(slices.Grow(dst, length))
	if p.LRH.LNH.raw() {
		var zeros [wordSize]byte
		dst = append(dst, zeros[:pad]...)
	} else {
		dst = le.AppendUint32(dst, icrc(dst[start:]))
	}
	return le.AppendUint16(dst, crc16(dst[start:]))
}

func (p *Packet) sealedLength() int {
	n, lnh := len(p.Payload), p.LRH.LNH&lnhMask
	switch lnh {
	case LNHRaw:
		return lrhSize + rwhSize + n + padFor(n) + vcrcSize
	case LNHIPv6:
		return lrhSize + n + padFor(n) + vcrcSize
	default:
		return Length(p.BTH.Opcode, lnh == LNHGlobal, n)
	}
}

// appendThroughPad appends all that comes before the CRCs.
func (p *Packet) appendThroughPad(dst []byte) []byte {
	dst = p.LRH.append(dst)
	switch p.LRH.LNH & lnhMask {
	case LNHRaw:
		return append(p.RWH.append(dst), p.Payload...)
	case LNHIPv6:
		return append(dst, p.Payload...)
	case LNHGlobal:
		dst = p.GRH.append(dst)
	case LNHLocal:
	}
	dst = p.BTH.append(dst)
	dst = p.appendExtensions(dst, layouts[p.BTH.Opcode].ext)
	dst = append(dst, p.Payload...)
	return append(dst, p.Pad[:p.BTH.PadCnt&3]...)
}
