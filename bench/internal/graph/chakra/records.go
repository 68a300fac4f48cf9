package chakra

import (
	"bufio"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

const maxRecord = 64 << 20

const notATrace = "check that this is a whole Chakra trace, in protobuf and not in JSON"

var errMalformed = problemf(notATrace, "a record is malformed")

// eachRecord passes on the messages of a file, plain or gzipped. Each is valid only during its visit.
func eachRecord(r io.Reader, visit func(record []byte) error) error {
	in := bufio.NewReader(r)
	if magic, _ := in.Peek(2); string(magic) == "\x1f\x8b" { // an error comes again with the first read
		unpacked, err := gzip.NewReader(in)
		if err != nil {
			return unreadable(err)
		}
		in = bufio.NewReader(unpacked)
	}
	var record []byte
	for {
		length, err := binary.ReadUvarint(in)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return unreadable(err)
		case length > maxRecord:
			return problemf(notATrace, "a record is longer than %d MiB, which is the limit", maxRecord>>20)
		}
		record = slices.Grow(record[:0], int(length))[:length]
		if _, err := io.ReadFull(in, record); err != nil {
			return unreadable(err)
		}
		if err := visit(record); err != nil {
			return err
		}
	}
}

func unreadable(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return problemf(notATrace, "the file is cut short")
	}
	return problemf("copy the file again", "the file cannot be read: %v", err)
}

// field is a field of a protobuf message. It has bytes if its type is BytesType, and otherwise an integer.
type field struct {
	number  protowire.Number
	wire    protowire.Type
	integer uint64
	bytes   []byte
}

func eachField(message []byte, visit func(field) error) error {
	for len(message) > 0 {
		number, wire, length := protowire.ConsumeTag(message)
		if length < 0 {
			return errMalformed
		}
		f := field{number: number, wire: wire}
		switch message = message[length:]; wire {
		case protowire.VarintType:
			f.integer, length = protowire.ConsumeVarint(message)
		case protowire.Fixed32Type:
			var low uint32
			low, length = protowire.ConsumeFixed32(message)
			f.integer = uint64(low)
		case protowire.Fixed64Type:
			f.integer, length = protowire.ConsumeFixed64(message)
		case protowire.BytesType:
			f.bytes, length = protowire.ConsumeBytes(message)
		default:
			return errMalformed
		}
		if length < 0 {
			return errMalformed
		}
		if err := visit(f); err != nil {
			return err
		}
		message = message[length:]
	}
	return nil
}

// must refuses a field that does not have its wire type.
func (f field) must(wire protowire.Type) error {
	if f.wire != wire {
		return errMalformed
	}
	return nil
}

// appendTo adds the integers of a repeated field, packed or not, to a list.
func (f field) appendTo(list *[]uint64) error {
	if f.wire == protowire.VarintType {
		*list = append(*list, f.integer)
		return nil
	}
	for rest := f.bytes; len(rest) > 0; {
		value, length := protowire.ConsumeVarint(rest)
		if length < 0 {
			return errMalformed
		}
		*list, rest = append(*list, value), rest[length:]
	}
	return f.must(protowire.BytesType)
}
