// Package text is where a file's bytes become text, and where figures become
// text for people. Package quantity has the exact forms, which read back.
package text

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decode reads UTF-8, or UTF-16 after its byte-order mark. It leaves other bytes as they are.
func decode(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Decode returns the text of a file as UTF-8.
func Decode(data []byte) []byte {
	decoded := bytes.NewBuffer(make([]byte, 0, len(data)+bytes.MinRead))
	_, _ = decoded.ReadFrom(decode(bytes.NewReader(data))) // neither the source nor the decoder can fail
	return decoded.Bytes()
}

// Garbled reports whether decoded text has a byte that is not UTF-8. Readers
// ask this of values and names, and so let such a byte pass in a comment.
func Garbled(s string) bool { return !utf8.ValidString(s) }

// The problem and the remedy of a message about text that is Garbled.
const (
	NotUTF8    = "has a character that is not UTF-8"
	SaveAsUTF8 = "save the file as UTF-8"
)

// NewReader streams the text of a file as UTF-8, unpacked if it is gzipped.
func NewReader(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 1<<16)
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	r = buffered
	if string(magic) == "\x1f\x8b" {
		r, err = gzip.NewReader(buffered)
		if err != nil {
			return nil, err
		}
	}
	return decode(r), nil
}

// ScanLines is bufio.ScanLines, but a CR alone also ends a line. Several CRs
// before an LF, as in a terminal's log, end only one.
func ScanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	if advance == 0 {
		line = data // unfinished, but it may hold a CR
	}
	line = bytes.TrimRight(line, "\r")
	if cr := bytes.IndexByte(line, '\r'); cr >= 0 {
		return cr + 1, line[:cr], nil
	}
	if advance == 0 {
		return 0, nil, nil
	}
	return advance, line, err
}
