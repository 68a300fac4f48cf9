package trace

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/ibchip/ibchip/internal/text"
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

func newLines(r io.Reader) (*lines, error) {
	decoded, err := text.NewReader(r)
	if err != nil {
		return nil, err
	}
	scanner := bufio.NewScanner(decoded)
	scanner.Buffer(make([]byte, 1<<16), maxLine)
	scanner.Split(text.ScanLines)
	return &lines{scanner: scanner}, nil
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

// CommentsOf returns the comments of the trace at path, as far as it can be read.
// A file of nothing but comments is a trace yet to be recorded.
func CommentsOf(path string) (comments []string) {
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
