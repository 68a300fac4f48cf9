package capture

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

const (
	maxRecordBytes = 16 << 20
	readBufferSize = 64 << 10
)

// Record is one packet of a capture.
type Record struct {
	// Time is the stamp that Wireshark shows: the ERF header's in pcap, the block's
	// in pcapng. It is zero if the file has none for this packet.
	Time time.Time
	// Interface counts pcapng interfaces through the file, or is the ERF port in pcap.
	Interface     int
	InterfaceName string
	// Link marks a flow-control packet.
	Link bool
	// Data runs from the LRH to the VCRC, or is a flow-control packet without the
	// padding that Wireshark needs. The caller may keep it.
	Data []byte
	// Length is the size on the wire: more than len(Data) if the packet was snapped.
	Length int
}

// TruncatedError means that a capture ends in the middle of a record.
type TruncatedError struct {
	// Offset is where that record starts; in a gzipped file, after decompression.
	Offset int64
}

func (e *TruncatedError) Error() string {
	return fmt.Sprintf("the capture is truncated: the record at offset %d is incomplete", e.Offset)
}

// Unwrap returns [io.ErrUnexpectedEOF].
func (e *TruncatedError) Unwrap() error { return io.ErrUnexpectedEOF }

// Reader reads the packets of a capture in file order.
type Reader struct {
	// next reads one record. It reports false for one that holds no packet.
	next func() (Record, bool, error)
	err  error
}

// NewReader reads the file header. If src is not a capture, the error says what it is.
func NewReader(src io.Reader) (*Reader, error) {
	in := &input{src: bufio.NewReaderSize(src, readBufferSize)}
	magic, err := in.src.Peek(4)
	if bytes.HasPrefix(magic, []byte("\x1f\x8b")) {
		unzipped, zipErr := gzip.NewReader(in.src)
		if zipErr != nil {
			return nil, in.explain(zipErr)
		}
		in.src = bufio.NewReaderSize(unzipped, readBufferSize)
		magic, err = in.src.Peek(4)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, in.explain(err)
	}
	if string(magic) == sectionMagic {
		file := &pcapngFile{input: in}
		if _, _, err := file.next(); err != nil {
			return nil, err
		}
		return &Reader{next: file.next}, nil
	}
	file, err := openPcap(in, string(magic))
	if err != nil {
		return nil, err
	}
	return &Reader{next: file.next}, nil
}

// Next returns the next packet, or [io.EOF] after the last. A file that is cut
// short yields its whole packets and then a [*TruncatedError]. Every error is final.
func (r *Reader) Next() (Record, error) {
	for r.err == nil {
		record, found, err := r.next()
		r.err = err
		if found && err == nil {
			record.Data = bytes.Clone(record.Data)
			return record, nil
		}
	}
	return Record{}, r.err
}

// input is the uncompressed file, taken a record at a time.
type input struct {
	src    *bufio.Reader
	order  binary.ByteOrder
	start  int64  // offset of the current record
	record []byte // as much of it as has been read
}

// begin starts the next record and reads its first n bytes.
func (in *input) begin(n int) ([]byte, error) {
	in.start += int64(len(in.record))
	in.record = in.record[:0]
	if _, err := in.src.Peek(1); errors.Is(err, io.EOF) {
		return nil, io.EOF
	} else if err != nil {
		return nil, in.explain(err)
	}
	return in.extend(int64(n))
}

// extend reads on until the current record has size bytes, and returns them all.
func (in *input) extend(size int64) ([]byte, error) {
	if size > maxRecordBytes {
		return nil, in.damaged("a record claims %d bytes, over the limit of %d MiB", size, maxRecordBytes>>20)
	}
	// Memory follows the bytes that arrive, not the length that is claimed.
	for have := len(in.record); have < int(size); have = len(in.record) {
		n := min(int(size)-have, readBufferSize)
		in.record = slices.Grow(in.record, n)[:have+n]
		if _, err := io.ReadFull(in.src, in.record[have:]); err != nil {
			return nil, in.explain(err)
		}
	}
	return in.record, nil
}

func (in *input) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &TruncatedError{Offset: in.start}
	}
	return fmt.Errorf("reading the capture at offset %d: %w", in.start, err)
}

func (in *input) damaged(format string, args ...any) error {
	return fmt.Errorf("the capture is damaged at offset %d: %s; copy or record it again", in.start, fmt.Sprintf(format, args...))
}
