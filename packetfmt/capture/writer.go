package capture

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/ibchip/ibchip/packetfmt/internal/erf"
)

// Writer writes InfiniBand packets as ERF records, the form that Wireshark decodes.
// It buffers, so call Flush at the end.
type Writer struct {
	out        *bufio.Writer
	classic    bool
	interfaces int
}

const (
	writeBuffer  = 256 << 10
	writeSnapLen = 65535
)

// NewWriter starts a pcapng file with nanosecond times and these named interfaces.
func NewWriter(w io.Writer, interfaces []string) *Writer {
	const section, description, byteOrder, name, resolution = 0x0A0D0D0A, 1, 0x1A2B3C4D, 2, 9
	le := binary.LittleEndian
	c := &Writer{out: bufio.NewWriterSize(w, writeBuffer), interfaces: len(interfaces)}
	body := le.AppendUint32(le.AppendUint32(nil, byteOrder), 1) // version 1.0
	c.writeBlock(section, le.AppendUint64(body, math.MaxUint64))
	for _, text := range interfaces {
		text = text[:min(len(text), math.MaxUint16)]
		body = le.AppendUint32(le.AppendUint32(body[:0], uint32(carriesERF)), writeSnapLen)
		body = append(le.AppendUint16(le.AppendUint16(body, name), uint16(len(text))), text...)
		body = append(body, make([]byte, -len(text)&3)...)
		body = append(le.AppendUint16(le.AppendUint16(body, resolution), 1), 9, 0, 0, 0)
		c.writeBlock(description, le.AppendUint32(body, 0))
	}
	return c
}

func (w *Writer) writeBlock(kind uint32, body []byte) {
	le, total := binary.LittleEndian, uint32(len(body)+12)
	b := le.AppendUint32(le.AppendUint32(nil, kind), total)
	_, _ = w.out.Write(le.AppendUint32(append(b, body...), total)) // the buffer keeps the error
}

// NewClassicWriter starts a pcap file as ibdump writes it. It has no interfaces,
// and times finer than a microsecond are only in the ERF headers.
func NewClassicWriter(w io.Writer) *Writer {
	const magic, version = 0xA1B2C3D4, 4<<16 | 2
	c := &Writer{out: bufio.NewWriterSize(w, writeBuffer), classic: true}
	_ = binary.Write(c.out, binary.LittleEndian, [...]uint32{magic, version, 0, 0, writeSnapLen, uint32(carriesERF)}) // it fits the buffer
	return c
}

// Write adds a record. InterfaceName is not used, and a Length of 0 is that of
// Data. A link packet is padded with zeros to 48 bytes, which Wireshark needs.
func (w *Writer) Write(r *Record) error { return w.WriteFine(r, 0) }

// WriteFine is Write for a time that lies 0 to 999 picoseconds after r.Time. The
// ERF header holds it in steps of 233 ps, and pcapng to the nearest nanosecond.
func (w *Writer) WriteFine(r *Record, picoseconds int) error {
	const erfSize, variableLength, packetBlock = erf.HeaderSize, 4, 6
	kind, stored := byte(erf.TypeData), len(r.Data)
	if r.Link {
		kind, stored = erf.TypeLink, max(stored, erf.PaddedLinkPacket)
	}
	length := max(r.Length, stored)
	switch seconds := r.Time.Unix(); {
	case length > writeSnapLen-erfSize:
		return fmt.Errorf("a packet of %d bytes is too long for a capture", length)
	case seconds < 0 || seconds >= math.MaxUint32:
		return fmt.Errorf("a capture cannot hold the time %v; it must be from 1970 to 2106", r.Time)
	case picoseconds < 0 || picoseconds > 999:
		return fmt.Errorf("%d picoseconds is not part of a nanosecond", picoseconds)
	case !w.classic && (r.Interface < 0 || r.Interface >= w.interfaces):
		return fmt.Errorf("interface %d is not one of the capture's %d", r.Interface, w.interfaces)
	}
	const mostFraming = 64
	if w.out.Available() < stored+mostFraming {
		if err := w.Flush(); err != nil {
			return err
		}
	}

	le, b := binary.LittleEndian, w.out.AvailableBuffer()
	stamp, nanoseconds := writeTimes(r.Time, picoseconds)
	pad := -stored & 3
	total := uint32(32 + erfSize + stored + pad)
	if w.classic {
		b = le.AppendUint32(le.AppendUint32(b, uint32(nanoseconds/1e9)), uint32(nanoseconds%1e9/1e3))
	} else {
		b = le.AppendUint32(le.AppendUint32(le.AppendUint32(b, packetBlock), total), uint32(r.Interface))
		b = le.AppendUint32(le.AppendUint32(b, uint32(nanoseconds>>32)), uint32(nanoseconds))
	}
	b = le.AppendUint32(le.AppendUint32(b, uint32(erfSize+stored)), uint32(erfSize+length))
	header := erf.Header{Timestamp: stamp, Type: kind, Flags: variableLength, RecordLength: uint16(erfSize + stored), WireLength: uint16(length)}
	b = header.Append(b)
	var zeros [erf.PaddedLinkPacket]byte
	b = append(append(b, r.Data...), zeros[:stored-len(r.Data)]...)
	if !w.classic {
		b = le.AppendUint32(append(b, zeros[:pad]...), total)
	}
	_, err := w.out.Write(b)
	return err
}

// writeTimes returns an ERF time stamp, and the nanoseconds that Wireshark rounds
// it to, so that both kinds of file show the same time.
func writeTimes(t time.Time, picoseconds int) (stamp, nanoseconds uint64) {
	const fiveToThe12 = 244140625 // 2^32 / 10^12 is 2^20 / 5^12
	seconds := uint64(t.Unix())
	fraction := (uint64(t.Nanosecond())*1000+uint64(picoseconds))<<20 + fiveToThe12/2
	fraction /= fiveToThe12
	return seconds<<32 + fraction, seconds*1e9 + (fraction*1e9+1<<31)>>32
}

// Flush passes on all that has been written.
func (w *Writer) Flush() error { return w.out.Flush() }
