package capture

import (
	"encoding/binary"
	"time"
)

// pcapFile reads the classic format.
type pcapFile struct {
	*input
	link linkType
	tick time.Duration
}

func openPcap(in *input, magic string) (*pcapFile, error) {
	f := &pcapFile{input: in}
	switch magic {
	case "\xd4\xc3\xb2\xa1":
		f.order, f.tick = binary.LittleEndian, time.Microsecond
	case "\xa1\xb2\xc3\xd4":
		f.order, f.tick = binary.BigEndian, time.Microsecond
	case "\x4d\x3c\xb2\xa1":
		f.order, f.tick = binary.LittleEndian, time.Nanosecond
	case "\xa1\xb2\x3c\x4d":
		f.order, f.tick = binary.BigEndian, time.Nanosecond
	default:
		head, _ := in.src.Peek(512) // a shorter file is described by what there is
		return nil, notCapture(head)
	}
	header, err := f.begin(24)
	if err != nil {
		return nil, err
	}
	f.link = linkType(f.order.Uint32(header[20:])) // the upper half describes an Ethernet FCS
	return f, f.link.check()
}

func (f *pcapFile) next() (Record, bool, error) {
	const headerSize = 16
	b, err := f.begin(headerSize)
	if err != nil {
		return Record{}, false, err
	}
	if b, err = f.extend(headerSize + int64(f.order.Uint32(b[8:]))); err != nil {
		return Record{}, false, err
	}
	record, found, err := f.unwrap(f.link, b[headerSize:], f.order.Uint32(b[12:]))
	if record.Time.IsZero() {
		record.Time = time.Unix(int64(f.order.Uint32(b)), int64(f.order.Uint32(b[4:]))*int64(f.tick)).UTC()
	}
	return record, found, err
}
