// Package lines reads an operator's text file line by line, and words what is wrong with it.
package lines

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ibchip/ibchip/internal/units"
)

const (
	// MaxWarnings is how many warnings a file gets in words. The rest are counted.
	MaxWarnings = 20
	maxLine     = 64 << 10
	maxUseless  = 100_000 // foreign lines in all, or empty lines in a row
)

// File is a file being read.
type File struct {
	Name string
	Line int // the one being read, from 1

	warnings        []string
	unsaid, foreign int
	parts           []part // of a Joined, so far
}

// Text returns what r holds as UTF-8, unpacked if it is gzipped.
func Text(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	r = buffered
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(magic) == "\x1f\x8b" {
		if r, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil
}

// Each passes on every line that is not empty, without the white space around
// it. It refuses more than limit bytes of text.
func (f *File) Each(r io.Reader, limit units.Bytes, visit func(line string) error) error {
	if joined, ok := r.(*Joined); ok {
		return f.eachOf(joined, limit, visit)
	}
	text, err := Text(r)
	if err != nil {
		return f.unreadable(err)
	}
	limited := &io.LimitedReader{R: text, N: int64(limit) + 1}
	scanner := bufio.NewScanner(limited)
	scanner.Buffer(nil, maxLine)
	scanner.Split(splitLine)
	for empty := 0; scanner.Scan() && scanner.Err() == nil && limited.N > 0; {
		f.Line++
		line := clean(scanner.Text())
		if line == "" {
			empty++
		} else {
			empty = 0
			if err := visit(line); err != nil {
				return err
			}
		}
		if max(empty, f.foreign) > maxUseless {
			return f.Errorf("more than %d lines are empty or foreign; check that this is the right file", maxUseless)
		}
	}
	switch err := scanner.Err(); {
	case limited.N == 0:
		return f.ErrorAt(0, "more than %d MiB of text, which is the limit; check that this is the right file", limit/units.MiB)
	case errors.Is(err, bufio.ErrTooLong):
		return f.ErrorAt(f.Line+1, "the line is longer than %d KiB; check that this is a text file", maxLine>>10)
	case err != nil:
		return f.unreadable(err)
	}
	return nil
}

// splitLine ends a line at LF or a lone CR. Terminal logs may have several CRs before an LF.
func splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	text := line
	if advance == 0 {
		text = data
	}
	if cr := bytes.IndexByte(bytes.TrimRight(text, "\r"), '\r'); cr >= 0 {
		return cr + 1, data[:cr], nil
	}
	return advance, line, err
}

var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")

// clean removes what terminals and web pages add, and the byte-order mark at a seam of joined files.
func clean(line string) string {
	if strings.IndexByte(line, 0x1b) >= 0 {
		line = colourCode.ReplaceAllString(line, "")
	}
	return strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(line, "\ufeff"), "\u00a0", " "))
}

func (f *File) unreadable(err error) error {
	return fmt.Errorf("%s: cannot be read to its end (%w); copy the file again", f.Name, err)
}

func (f *File) at(line int, format string, args ...any) string {
	where := f.Name
	if line > 0 {
		name, before := f.partOf(line)
		where = name + ":" + strconv.Itoa(line-before)
	}
	return where + ": " + fmt.Sprintf(format, args...)
}

// ErrorAt returns an error about a line, or about the whole file for line 0.
func (f *File) ErrorAt(line int, format string, args ...any) error {
	return errors.New(f.at(line, format, args...))
}

// Errorf returns an error about the line being read.
func (f *File) Errorf(format string, args ...any) error { return f.ErrorAt(f.Line, format, args...) }

// WarnAt notes a warning about a line, or about the whole file for line 0.
func (f *File) WarnAt(line int, format string, args ...any) {
	// Foreign lines have a bound of their own, so that a long banner hides nothing worse.
	if len(f.warnings) >= MaxWarnings+min(f.foreign, MaxWarnings) {
		f.unsaid++
		return
	}
	f.warnings = append(f.warnings, f.at(line, format, args...))
}

// Warnf notes a warning about the line being read.
func (f *File) Warnf(format string, args ...any) { f.WarnAt(f.Line, format, args...) }

// Skip notes that the line being read does not belong to the format.
func (f *File) Skip(line string) {
	f.foreign++
	if f.foreign > MaxWarnings {
		f.unsaid++
		return
	}
	f.Warnf("skipped a foreign line: %s", Quote(line))
}

// Warnings returns the warnings so far.
func (f *File) Warnings() []string {
	if f.unsaid == 0 {
		return f.warnings
	}
	n := len(f.warnings)
	return append(f.warnings[:n:n], f.at(0, "%d more warnings are not shown", f.unsaid))
}

// Quote makes a file's text safe and short enough for a message.
func Quote(text string) string {
	const most = 72
	if len(text) > most {
		return strconv.Quote(text[:most]) + "..."
	}
	return strconv.Quote(text)
}

// Clone returns a file whose further warnings leave f as it is.
func (f *File) Clone() *File {
	c := *f
	c.warnings = slices.Clone(f.warnings)
	return &c
}
