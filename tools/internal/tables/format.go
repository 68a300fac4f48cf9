package tables

import (
	"github.com/ibchip/ibchip/tools/internal/escape"
)

// none stands where nothing was measured, which is not the same as zero.
const none = "-"

// elide cuts from the middle, because long names tend to differ at one end.
func elide(s string, width int) string {
	runes := []rune(escape.Text(s))
	if len(runes) <= width {
		return string(runes)
	}
	tail := (width - 1) / 2
	return string(runes[:width-1-tail]) + "…" + string(runes[len(runes)-tail:])
}

// name fits a user's name into a column.
func name(s string) string { return elide(s, 18) }
