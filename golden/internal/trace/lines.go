package trace

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxLine     = 1 << 20
	maxComments = 16 << 20
)

// lines yields the lines of a trace that are neither blank nor comments.
type lines struct {
	scanner   *bufio.Scanner
	number    int
	onComment func(string)
}

// newLines knows gzip by its content, so that a renamed file or a pipe reads too.
func newLines(r io.Reader) (*lines, error) {
	buffered := bufio.NewReaderSize(r, 1<<16)
	r = buffered
	if start, _ := buffered.Peek(2); bytes.Equal(start, []byte{0x1f, 0x8b}) {
		zip, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, err
		}
		r = zip
	}
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, 1<<16), maxLine)
	scanner.Split(splitLines)
	return &lines{scanner: scanner}, nil
}

// splitLines is bufio.ScanLines, but a CR alone also ends a line.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	text := line
	if advance == 0 && len(data) > 0 {
		text = data[:len(data)-1] // a CR at the end may be half of a CRLF
	}
	if i := bytes.IndexByte(text, '\r'); i >= 0 {
		return i + 1, data[:i], nil
	}
	return advance, line, err
}

// next returns a line with its indent but no trailing space, or io.EOF.
func (l *lines) next() (string, error) {
	for l.scanner.Scan() {
		l.number++
		line := l.scanner.Text()
		if !strings.Contains(line, `"`) {
			line = strings.ReplaceAll(line, "\u00a0", " ") // as pasted from a page
		}
		line = strings.TrimRight(line, " \t")
		switch text := trimLeft(line); {
		case text == "":
		case text[0] != '#':
			return line, nil
		case l.onComment != nil:
			l.onComment(text)
		}
	}
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		l.number++
		return "", fmt.Errorf("the line is longer than %d bytes, so this is no trace", maxLine)
	case err != nil:
		return "", fmt.Errorf("it cannot be read to its end (%w); restore it or record it again", err)
	}
	return "", io.EOF
}

func trimLeft(s string) string {
	for s != "" && (s[0] == ' ' || s[0] == '\t') {
		s = s[1:]
	}
	return s
}

// commentsOf returns the comments of the trace at path, as far as it can be read.
// A file of nothing but comments is a trace yet to be recorded.
func commentsOf(path string) (comments []string) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	in, err := newLines(file)
	if err != nil {
		return nil
	}
	size := 0
	in.onComment = func(line string) {
		size += len(line)
		if size <= maxComments {
			comments = append(comments, line)
		}
	}
	first, err := in.next()
	if err == nil && !strings.HasPrefix(trimLeft(first), magic) {
		return nil
	}
	for err == nil {
		_, err = in.next()
	}
	return comments
}
