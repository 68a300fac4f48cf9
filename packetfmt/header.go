package packetfmt

import "fmt"

// Header is any header of a data packet.
type Header interface {
	LRH | RWH | GRH | BTH | RDETH | DETH | XRCETH | RETH | AtomicETH | AETH | AtomicAckETH | ImmDt | IETH
}

var errShortHeader = fmt.Errorf("%w: the bytes end inside a header", ErrTruncated)

// DecodeHeader reads one header from the start of b and returns what follows. It
// serves code that has only part of a packet. After an error h is unchanged.
func DecodeHeader[H Header](h *H, b []byte) (rest []byte, err error) {
	var p Packet
	field, ext, size := headerIn[H](&p)
	if len(b) < size {
		return nil, errShortHeader
	}
	switch field := any(field).(type) {
	case *LRH:
		err = field.Decode(b)
	case *RWH:
		field.decode(b)
	case *GRH:
		field.decode(b)
	case *BTH:
		field.decode(b)
	default:
		p.decodeExtensions(ext, b)
	}
	*h = *field
	return b[size:], err
}

// AppendHeader appends one header to dst with every field as it is.
func AppendHeader[H Header](dst []byte, h *H) []byte {
	var p Packet
	field, ext, _ := headerIn[H](&p)
	*field = *h
	switch field := any(field).(type) {
	case *LRH:
		return field.append(dst)
	case *RWH:
		return field.append(dst)
	case *GRH:
		return field.append(dst)
	case *BTH:
		return field.append(dst)
	default:
		return p.appendExtensions(dst, ext)
	}
}

// headerIn finds the field of p that has type H. ext is zero unless it is an extension header.
func headerIn[H Header](p *Packet) (field *H, ext Extensions, size int) {
	var found any
	switch any(field).(type) {
	case *LRH:
		found, size = &p.LRH, lrhSize
	case *RWH:
		found, size = &p.RWH, rwhSize
	case *GRH:
		found, size = &p.GRH, grhSize
	case *BTH:
		found, size = &p.BTH, bthSize
	case *RDETH:
		found, ext = &p.RDETH, ExtRDETH
	case *DETH:
		found, ext = &p.DETH, ExtDETH
	case *XRCETH:
		found, ext = &p.XRCETH, ExtXRCETH
	case *RETH:
		found, ext = &p.RETH, ExtRETH
	case *AtomicETH:
		found, ext = &p.AtomicETH, ExtAtomicETH
	case *AETH:
		found, ext = &p.AETH, ExtAETH
	case *AtomicAckETH:
		found, ext = &p.AtomicAckETH, ExtAtomicAckETH
	case *ImmDt:
		found, ext = &p.ImmDt, ExtImmDt
	case *IETH:
		found, ext = &p.IETH, ExtIETH
	}
	return found.(*H), ext, size + ext.size()
}

// SetCRCs computes both CRCs of the packet b, LRH to VCRC, in place, whatever its
// length fields say. If b is too short for its headers, SetCRCs leaves it alone
// and returns false.
func SetCRCs(b []byte) bool {
	if len(b) < lrhSize+vcrcSize {
		return false
	}
	end := len(b) - vcrcSize
	if !LNH(b[1]).raw() {
		if _, ok := findBTH(b); !ok {
			return false
		}
		le.PutUint32(b[end-icrcSize:], icrc(b[:end-icrcSize]))
	}
	le.PutUint16(b[end:], crc16(b[:end]))
	return true
}
