// Package tables says what the commands print: the summary of a run, the answers of size and sweep,
// the journeys of packets, and a fabric. Most functions here take figures and return one layout.Section.
package tables

import (
	"io"
	"strconv"

	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

const none = layout.None

// write prints sections with a blank line between them.
func write(w io.Writer, sections ...layout.Section) error {
	_, err := io.WriteString(w, layout.Join("\n", sections...))
	return err
}

// name fits a user's name into a column.
func name(s string) string { return layout.Elide(s, 18) }

func elideAll(texts []string, width int) (cut []string) {
	for _, s := range texts {
		cut = append(cut, layout.Elide(s, width))
	}
	return cut
}

func number[T units.VL | units.Port | int](n T) string { return strconv.Itoa(int(n)) }
