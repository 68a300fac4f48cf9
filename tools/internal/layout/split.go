package layout

import "slices"

// Split deals a table's figures out to as many tables as it takes for each to fit a width. Each has all
// the labels, and at least one column of figures. widthOf returns the room that a cell needs.
func (t Table) Split(width int, widthOf func(cell string, isLabel, isHeader bool) int) (parts []Table) {
	needs := make([]int, len(t.Header))
	for line, row := range append([][]string{t.Header}, t.Rows...) {
		for i, cell := range row {
			needs[i] = max(needs[i], widthOf(cell, i < t.Labels, line == 0))
		}
	}
	for _, need := range needs[:t.Labels] {
		width -= need
	}
	from, used := t.Labels, 0
	for i := from; i < len(needs); i++ {
		if i > from && used+needs[i] > width {
			parts, from, used = append(parts, t.columns(from, i)), i, 0
		}
		used += needs[i]
	}
	return append(parts, t.columns(from, len(needs)))
}

// columns returns the table's labels with some of its figures.
func (t Table) columns(from, to int) Table {
	cut := func(row []string) []string {
		return slices.Concat(row[:min(t.Labels, len(row))], row[min(from, len(row)):min(to, len(row))])
	}
	part := Table{Labels: t.Labels, Header: cut(t.Header)}
	for _, row := range t.Rows {
		part.Rows = append(part.Rows, cut(row))
	}
	return part
}
