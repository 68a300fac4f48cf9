// Package escape keeps users' names from being taken as commands by a terminal, a spreadsheet or a shell.
package escape

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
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

// formula also looks behind semicolons, where some spreadsheets start a new cell.
var formula = regexp.MustCompile(`(^|;)([\pZ"]*[-=+@])`)

// Cell is Text for a CSV file. It puts an apostrophe before whatever a spreadsheet would take for a formula.
func Cell(s string) string { return formula.ReplaceAllString(Text(s), "$1'$2") }

var bareWord = regexp.MustCompile(`^[\w.,/-]+$`)

// ShellWord returns s as one word of a POSIX shell, quoted if it has to be.
func ShellWord(s string) string {
	if bareWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// JSON returns v as an indented document, with every control and invisible character escaped.
func JSON[T any](v T) ([]byte, error) { return encode(v, "  ") }

// JSONLine is JSON on one line.
func JSONLine[T any](v T) ([]byte, error) { return encode(v, "") }

func encode[T any](v T, indent string) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	// encoding/json escapes only the controls below the space. The others can stand only in strings.
	var out []byte
	rest := encoded.Bytes()
	for {
		i := bytes.IndexFunc(rest, func(r rune) bool { return r > '~' && !unicode.IsGraphic(r) })
		if i < 0 {
			return append(out, rest...), nil
		}
		r, size := utf8.DecodeRune(rest[i:])
		out, rest = append(out, rest[:i]...), rest[i+size:]
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
}
