package goal

import "strings"

// scanner cuts lines into words, and leaves out comments. A colon or a brace is a word of its own.
type scanner struct {
	words       []string // of the current line
	taken       int
	commentLine int // on which the open /* comment began, or 0
}

func (s *scanner) split(line string, number int) {
	s.words, s.taken = s.words[:0], 0
	for line != "" {
		length := 1
		switch c := line[0]; {
		case s.commentLine > 0:
			_, rest, closed := strings.Cut(line, "*/")
			if closed {
				s.commentLine = 0
			}
			length = len(line) - len(rest)
		case c == ' ' || c == '\t':
		case strings.HasPrefix(line, "//"):
			return
		case strings.HasPrefix(line, "/*"):
			s.commentLine, length = number, 2
		default:
			for !endsWord(c) && length < len(line) && !endsWord(line[length]) {
				length++
			}
			s.words = append(s.words, line[:length])
		}
		line = line[length:]
	}
}

func endsWord(c byte) bool {
	return c == ' ' || c == '\t' || c == ':' || c == '{' || c == '}' || c == '/'
}

// peek returns the next word, or "" at the end of the line.
func (s *scanner) peek() string {
	if s.taken >= len(s.words) {
		return ""
	}
	return s.words[s.taken]
}

func (s *scanner) next() string {
	word := s.peek()
	s.taken++
	return word
}

// accept takes the next word if it is the given one.
func (s *scanner) accept(word string) bool {
	if s.peek() != word {
		return false
	}
	s.taken++
	return true
}

func isLabel(word string) bool {
	for i, c := range []byte(word) {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (i == 0 || c != '_' && (c < '0' || c > '9')) {
			return false
		}
	}
	return true
}
