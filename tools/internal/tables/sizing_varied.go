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
	var labels, rows [][]string
	for _, point := range grid.Points() {
		labels = append(labels, elideAll(point.Texts(), 40))
	}
	if answers[0].Joint {
		return writeJointSizings(w, title, grid, labels, answers)
	}
	for i := range answers {
		rows = append(rows, slices.Concat(labels[i], answerRow(&answers[i])))
	}
	header := append(elideAll(grid.Keys(), 40), "Answer", stepName(&answers[0]), "SRAM", "Loop", "Closed form", "PFC")
	return write(w, question(title, &answers[0]),
		layout.Titled("Answers, beside the closed form for one VL and Ethernet PFC's headroom by formula", len(grid), header, rows), variedNotes(labels, answers))
}

func answerRow(a *sizing.Answer) []string {
	cells := []string{string(a.Status), none, none, none, none, none}
	if a.Status == sizing.Met {
		cells[0], cells[1], cells[2] = text.Size(*a.Bytes), text.Count(*a.Bytes/a.Step), text.Size(*a.SRAMBytes)
	}
	if c := a.ClosedForm; c != nil {
		cells[3], cells[4], cells[5] = text.Duration(c.LoopNS), text.Size(c.Bytes), text.Size(a.PFC.Bytes)
	}
	return cells
}

// variedNotes lists each note once, with the points that have it.
func variedNotes(labels [][]string, answers []sizing.Answer) layout.Section {
	var notes []string
	where := map[string][]string{}
	for i := range answers {
		for _, note := range rowNotes(&answers[i]) {
			if where[note] == nil {
				notes = append(notes, note)
			}
			where[note] = append(where[note], strings.Join(labels[i], ", "))
		}
	}
	list := layout.Section{Title: "Notes"}
	for _, note := range notes {
		if len(where[note]) == len(answers) {
			where[note] = []string{"All"}
		}
		list.Verbatim += layout.Wrap("- ", strings.Join(where[note], "; ")+": "+note)
	}
	return list
}

// rowNotes returns what an answer's row does not show.
func rowNotes(a *sizing.Answer) (notes []string) {
	switch {
	case a.Status == sizing.Unreachable:
		notes = []string{strings.TrimSpace(nearestMiss(a) + " " + a.Reason)}
	case a.Range != nil && a.Range.Low < a.Range.High:
		notes = []string{checked(a)}
	}
	for _, note := range a.Notes {
		if a.Spare != nil && note == a.Spare.Note { // without its figure, all rows share it
			note = "Other memories hold far more than they need. " + sizing.SizeThemAll
		}
		notes = append(notes, note)
	}
	return notes
}
