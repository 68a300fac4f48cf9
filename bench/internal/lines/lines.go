// Package lines reads a text file line by line, and gathers errors and warnings that name their line.
package lines

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// MaxWarnings is how many warnings about a file are shown. The rest are counted.
	MaxWarnings = 20
	maxLine     = 64 << 10
	maxUseless  = 100_000 // skipped lines in all, or empty lines in a row
)

// File is a file being read.
type File struct {
	Name string
	Line int // the one being read, from 1

	warnings        []string
	hidden, foreign int    // warnings that are not shown, and lines that are no part of the format
	parts           []part // read so far by EachOf
}

// Each passes on every line that is not empty, without the white space around
// it. It refuses more than limit bytes of text.
func (f *File) Each(r io.Reader, limit units.Bytes, visit func(line string) error) error {
	decoded, err := text.NewReader(r)
	if err != nil {
		return f.unreadable(err)
	}
	limited := &io.LimitedReader{R: decoded, N: int64(limit) + 1}
	scanner := bufio.NewScanner(limited)
	scanner.Buffer(nil, maxLine)
	scanner.Split(text.ScanLines)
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

var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")

// clean removes what terminals and web pages add, and the byte-order mark that cat leaves where it joined two files.
func clean(line string) string {
	if strings.IndexByte(line, 0x1b) >= 0 {
		line = colourCode.ReplaceAllString(line, "")
	}
	return strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(line, "\ufeff"), "\u00a0", " "))
}

func (f *File) unreadable(err error) error {
	if errors.Is(err, syscall.EISDIR) {
		return fmt.Errorf("%w; name a file in it", err)
	}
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

// CheckUTF8 refuses a byte that is not UTF-8 in data, the part of the line being read that is no comment.
func (f *File) CheckUTF8(data string) error {
	if text.Garbled(data) {
		return f.Errorf("%s %s; %s", quantity.Quote(data), text.NotUTF8, text.SaveAsUTF8)
	}
	return nil
}

// WarnAt notes a warning about a line, or about the whole file for line 0.
func (f *File) WarnAt(line int, format string, args ...any) {
	// Foreign lines have a bound of their own, so that a long banner hides nothing worse.
	if len(f.warnings) >= MaxWarnings+min(f.foreign, MaxWarnings) {
		f.hidden++
		return
	}
	f.warnings = append(f.warnings, f.at(line, format, args...))
}

// Warnf notes a warning about the line being read.
func (f *File) Warnf(format string, args ...any) { f.WarnAt(f.Line, format, args...) }

// Skip notes that the line being read does not belong to the format.
func (f *File) Skip(line string) { f.SkipAs("skipped a foreign line", line) }

// SkipAs is Skip with a warning of the caller's own.
func (f *File) SkipAs(warning, line string) {
	f.foreign++
	if f.foreign > MaxWarnings {
		f.hidden++
		return
	}
	f.Warnf("%s: %s", warning, quantity.Quote(line))
}

// Warnings returns the warnings so far.
func (f *File) Warnings() []string {
	if f.hidden == 0 {
		return f.warnings
	}
	n := len(f.warnings)
	return append(f.warnings[:n:n], f.at(0, "%d more warnings are not shown", f.hidden))
}

// Clone returns a file whose further warnings leave f as it is.
func (f *File) Clone() *File {
	c := *f
	c.warnings = slices.Clone(f.warnings)
	return &c
}
