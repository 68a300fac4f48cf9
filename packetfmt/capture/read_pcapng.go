package capture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"slices"
	"time"
)

const (
	sectionMagic = "\n\r\r\n"

	maxReadInterfaces = 1 << 18
	maxReadName       = 256
)

// pcapngFile reads a pcapng file, which may have several sections.
type pcapngFile struct {
	*input
	sources []source // the interfaces of this section
	earlier int      // how many the sections before it had
}

// source is an interface on which packets were captured.
type source struct {
	link           linkType
	name           string
	snap           uint32
	ticksPerSecond uint64
	epoch          int64 // seconds to add to every stamp
}

func (f *pcapngFile) next() (Record, bool, error) {
	const section, description, obsolete, simple, enhanced = 0x0A0D0D0A, 1, 2, 3, 6
	kind, body, err := f.block()
	if errors.Is(err, io.EOF) && len(f.sources) > 0 &&
		!slices.ContainsFunc(f.sources, func(s source) bool { return s.link.check() == nil }) {
		err = f.sources[0].link.check()
	}
	if err != nil {
		return Record{}, false, err
	}
	switch kind {
	case section:
		if len(body) < 16 || f.order.Uint16(body[4:]) != 1 {
			return Record{}, false, f.damaged("the section header is not that of pcapng version 1")
		}
		f.earlier, f.sources = f.earlier+len(f.sources), f.sources[:0]
	case description:
		err = f.describe(body)
	case simple:
		return f.simplePacket(body)
	case enhanced, obsolete:
		return f.stampedPacket(body, kind == obsolete)
	}
	return Record{}, false, err
}

// block returns the next block's type and what lies between its two lengths.
func (f *pcapngFile) block() (kind uint32, body []byte, err error) {
	const frame = 12
	b, err := f.begin(frame)
	if err != nil {
		return 0, nil, err
	}
	if string(b[:4]) == sectionMagic {
		switch string(b[8:]) {
		case "\x4d\x3c\x2b\x1a":
			f.order = binary.LittleEndian
		case "\x1a\x2b\x3c\x4d":
			f.order = binary.BigEndian
		default:
			return 0, nil, f.damaged("the section header has no byte-order mark")
		}
	}
	size := f.order.Uint32(b[4:])
	if size < frame || size%4 != 0 {
		return 0, nil, f.damaged("a block claims a length of %d bytes", size)
	}
	if b, err = f.extend(int64(size)); err != nil {
		return 0, nil, err
	}
	if f.order.Uint32(b[size-4:]) != size {
		return 0, nil, f.damaged("the lengths at the two ends of a block differ")
	}
	return f.order.Uint32(b), b[8 : size-4], nil
}

func (f *pcapngFile) describe(body []byte) error {
	const end, name, resolution, offset = 0, 2, 9, 14
	if len(body) < 8 {
		return f.damaged("an interface description is too short")
	}
	if f.earlier+len(f.sources) == maxReadInterfaces {
		return f.damaged("it has more interfaces than the limit of %d", maxReadInterfaces)
	}
	s := source{link: linkType(f.order.Uint16(body)), snap: f.order.Uint32(body[4:]), ticksPerSecond: 1e6}
	// A block is whole words, so an option that fits has room for its padding.
	for options := body[8:]; len(options) > 0 && f.order.Uint16(options) != end; {
		code, n := f.order.Uint16(options), int(f.order.Uint16(options[2:]))
		if 4+n > len(options) {
			return f.damaged("an interface option runs past its block")
		}
		value := options[4 : 4+n]
		options = options[4+(n+3)&^3:]
		switch {
		case code == name && n > maxReadName:
			return f.damaged("an interface name is over the limit of %d bytes", maxReadName)
		case code == name:
			s.name = string(bytes.TrimRight(value, "\x00"))
		case code == resolution && n == 1:
			s.ticksPerSecond = ticksPerSecond(value[0])
			if s.ticksPerSecond == 0 {
				return f.damaged("an interface's time resolution does not fit 64 bits")
			}
		case code == offset && n == 8:
			s.epoch = int64(f.order.Uint64(value))
		case code == resolution || code == offset:
			return f.damaged("an interface's time option has %d bytes", n)
		}
	}
	f.sources = append(f.sources, s)
	return nil
}

// ticksPerSecond reads if_tsresol, a power of ten or of two. It returns 0 on overflow.
func ticksPerSecond(resolution uint8) uint64 {
	if resolution&0x80 != 0 {
		return 1 << (resolution & 0x7F)
	}
	if resolution > 19 {
		return 0
	}
	ticks := uint64(1)
	for range resolution {
		ticks *= 10
	}
	return ticks
}

func (f *pcapngFile) stampedPacket(body []byte, shortID bool) (Record, bool, error) {
	const headerSize = 20
	if len(body) < headerSize || int64(f.order.Uint32(body[12:])) > int64(len(body)-headerSize) {
		return Record{}, false, f.damaged("a packet runs past its block")
	}
	id := f.order.Uint32(body)
	if shortID {
		id = uint32(f.order.Uint16(body))
	}
	record, found, err := f.packet(id, body[headerSize:][:f.order.Uint32(body[12:])], f.order.Uint32(body[16:]))
	if found {
		s := &f.sources[id]
		ticks := uint64(f.order.Uint32(body[4:]))<<32 | uint64(f.order.Uint32(body[8:]))
		high, low := bits.Mul64(ticks%s.ticksPerSecond, 1e9)
		nanoseconds, _ := bits.Div64(high, low, s.ticksPerSecond)
		record.Time = time.Unix(s.epoch+int64(ticks/s.ticksPerSecond), int64(nanoseconds)).UTC()
	}
	return record, found, err
}

// simplePacket reads a block that has no stamp, so the ERF header's is kept.
func (f *pcapngFile) simplePacket(body []byte) (Record, bool, error) {
	if len(body) < 4 {
		return Record{}, false, f.damaged("a packet runs past its block")
	}
	length := f.order.Uint32(body)
	stored := min(length, uint32(len(body)-4))
	if len(f.sources) > 0 && f.sources[0].snap != 0 {
		stored = min(stored, f.sources[0].snap)
	}
	return f.packet(0, body[4:][:stored], length)
}

func (f *pcapngFile) packet(id uint32, stored []byte, length uint32) (Record, bool, error) {
	if id >= uint32(len(f.sources)) {
		return Record{}, false, f.damaged("a packet names interface %d, which is not described", id)
	}
	s := &f.sources[id]
	record, found, err := f.unwrap(s.link, stored, length)
	record.Interface, record.InterfaceName = f.earlier+int(id), s.name
	return record, found, err
}
