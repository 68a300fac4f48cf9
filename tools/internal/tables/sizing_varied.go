package tables

import (
	"io"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/layout"
	"github.com/ibchip/ibchip/tools/internal/sizing"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

// WriteSizings prints a row for the search at each point of a grid.
func WriteSizings(w io.Writer, title string, grid vary.Grid, answers []sizing.Answer) error {
	var rows [][]string
	var notes []string
	where := map[string][]string{} // the points that have each note
	for i, point := range grid.Points() {
		labels := elideAll(point.Texts(), 40)
		cells, own := answerRow(&answers[i])
		rows = append(rows, slices.Concat(labels, cells))
		for _, note := range own {
			if where[note] == nil {
				notes = append(notes, note)
			}
			where[note] = append(where[note], strings.Join(labels, ", "))
		}
	}
	list := layout.Section{Title: "Notes"}
	for _, note := range notes {
		if len(where[note]) == len(answers) {
			where[note] = []string{"All"}
		}
		list.Verbatim += layout.Wrap("- ", strings.Join(where[note], "; ")+": "+note)
	}
	header := append(elideAll(grid.Keys(), 40), "Answer", stepName(&answers[0]), "SRAM", "Loop", "Closed form", "PFC")
	return write(w, question(title, &answers[0]),
		layout.Titled("Answers, beside the closed form for one VL and Ethernet PFC's headroom by formula", len(grid), header, rows), list)
}

// answerRow returns the cells of an answer, and the notes that go with them.
func answerRow(a *sizing.Answer) (cells, notes []string) {
	cells = []string{string(a.Status), none, none, none, none, none}
	switch a.Status {
	case sizing.Met:
		cells[0], cells[1], cells[2] = text.Size(*a.Bytes), text.Count(*a.Bytes/a.Step), text.Size(*a.SRAMBytes)
		if a.Range.Low < a.Range.High {
			notes = []string{checked(a)}
		}
	case sizing.Unreachable:
		notes = []string{strings.TrimSpace(nearestMiss(a) + " " + a.Reason)}
	case sizing.Interrupted:
	}
	if c := a.ClosedForm; c != nil {
		cells[3], cells[4], cells[5] = text.Duration(c.LoopNS), text.Size(c.Bytes), text.Size(a.PFC.Bytes)
	}
	return cells, append(notes, a.Notes...)
}
