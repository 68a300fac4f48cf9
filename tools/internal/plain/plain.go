// Package plain keeps users' names from steering the terminal that shows them.
package plain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Text returns s as one line, with control and invisible characters spelled out as Go escapes.
func Text(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// JSON returns v as an indented document. Unlike encoding/json it also escapes
// the control characters beyond ASCII's first 32.
func JSON[T any](v T) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	return indent(encoded.Bytes()), nil
}

// indent lays out compact, valid JSON as json.Indent does. It is several times as fast, since it checks nothing.
func indent(compact []byte) []byte {
	out, newline := make([]byte, 0, 2*len(compact)), []byte{'\n'}
	for i := 0; i < len(compact); i++ {
		switch c := compact[i]; c {
		case '"':
			out, i = appendString(out, compact, i)
		case '{', '[':
			if next := compact[i+1]; next == '}' || next == ']' {
				out = append(out, c, next)
				i++
			} else {
				newline = append(newline, "  "...)
				out = append(append(out, c), newline...)
			}
		case '}', ']':
			newline = newline[:len(newline)-2]
			out = append(append(out, newline...), c)
		case ',':
			out = append(append(out, c), newline...)
		case ':':
			out = append(out, ": "...)
		default:
			out = append(out, c)
		}
	}
	return out
}

// appendString copies the string that opens at text[start], and returns where it closes.
func appendString(out, text []byte, start int) ([]byte, int) {
	for i := start + 1; ; {
		switch c := text[i]; {
		case c == '"':
			return append(out, text[start:i+1]...), i
		case c == '\\':
			i += 2
		case c < unicode.MaxASCII:
			i++
		default:
			r, size := utf8.DecodeRune(text[i:])
			out = appendRune(append(out, text[start:i]...), r)
			i += size
			start = i
		}
	}
}

func appendRune(out []byte, r rune) []byte {
	if unicode.IsGraphic(r) {
		return utf8.AppendRune(out, r)
	}
	for _, unit := range utf16.AppendRune(nil, r) {
		out = fmt.Appendf(out, `\u%04x`, unit)
	}
	return out
}
