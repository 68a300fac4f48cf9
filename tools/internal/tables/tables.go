// Package tables says what the commands print: the summary of a run, the answers of size and sweep,
// the journeys of packets, and a fabric. Most functions here take figures and return one layout.Section.
package tables

import (
	"io"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

const none = layout.None

// write prints the sections that are not empty, with a blank line before each title but the first.
func write(w io.Writer, sections ...layout.Section) error {
	var out strings.Builder
	for _, s := range sections {
		if !s.Empty() && s.Title != "" && out.Len() > 0 {
			out.WriteByte('\n')
		}
		out.WriteString(layout.Join("", s))
	}
	_, err := io.WriteString(w, out.String())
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
