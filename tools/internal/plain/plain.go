// Package plain keeps users' names from steering the terminal that shows them.
package plain

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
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
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	document := make([]byte, 0, encoded.Len())
	for _, r := range encoded.String() {
		if r == '\n' || unicode.IsGraphic(r) {
			document = append(document, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			document = fmt.Appendf(document, `\u%04x`, unit)
		}
	}
	return document, nil
}
