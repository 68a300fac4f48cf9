package flowfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
)

// MaxDependencies is the most ids that the depends_on cells of a file may hold in all.
const MaxDependencies = 5 * MaxFlows

// A Gate holds some flows back until enough of some others have ended. No flow is held by two gates.
type Gate struct {
	After []End
	Holds []Held // in order of Need
}

// End is the end of a flow: its delivery, or else the arrival of its last ACK at its sender.
type End struct {
	Row   int32 // the index into Flows
	Acked bool
}

// Held is a flow that waits for a number of its gate's ends.
type Held struct{ Row, Need int32 }

// A dependent is a flow with its depends_on cell, which may name later rows.
type dependent struct {
	row  int32
	cell string
}

// placeholders are what scripts write in an empty cell.
var placeholders = []string{"", "-", "none", "null", "nan", "na", "n/a"}

// linkDependents gives each flow that depends on others a gate.
func (r *reader) linkDependents() *Remark {
	if len(r.dependents) == 0 {
		return nil
	}
	rows, repeats := make(map[string]int32, len(r.Flows)), map[int32]int{} // the first row of each id, and a later line with it
	for i, f := range r.Flows {
		if first, known := rows[f.ID]; known {
			repeats[first] = f.Line
		} else if f.ID != "" {
			rows[f.ID] = int32(i)
		}
	}
	total := 0
	for _, d := range r.dependents {
		var after []End
		line := r.Flows[d.row].Line
		for _, name := range splitIDs(d.cell, rows, nil) {
			row, known := rows[name]
			total++
			switch {
			case r.index[id] < 0:
				return &Remark{line, "it depends on " + quantity.Quote(name) + ", but no column gives the flows their ids", "add a column named id"}
			case !known:
				return &Remark{line, "it depends on " + quantity.Quote(name) + ", which is the id of no flow", "correct the id, or leave depends_on empty"}
			case repeats[row] != 0:
				return &Remark{line, fmt.Sprintf("it depends on %s, which is the id on both line %d and line %d", quantity.Quote(name), r.Flows[row].Line, repeats[row]), "give each flow an id of its own"}
			case total > MaxDependencies:
				return &Remark{line, fmt.Sprintf("it has more than the limit of %d dependencies", MaxDependencies), "leave out those that follow from others"}
			}
			after = append(after, End{Row: row})
		}
		if after != nil {
			r.Gates = append(r.Gates, Gate{after, []Held{{d.row, int32(len(after))}}})
		}
	}
	return nil
}

// splitIDs appends the ids in a list. An id may itself hold a separator, so it splits only what is no id.
func splitIDs(list string, rows map[string]int32, ids []string) []string {
	bare := strings.Trim(list, ` []'"`)
	for _, name := range []string{list, bare, strings.TrimSuffix(bare, ".0")} { // a data frame writes 7 as 7.0 in a column with gaps
		if _, known := rows[name]; known {
			return append(ids, name)
		}
	}
	for _, separator := range []string{";", "|", ",", " "} {
		if strings.Contains(bare, separator) {
			for part := range strings.SplitSeq(bare, separator) {
				ids = splitIDs(part, rows, ids)
			}
			return ids
		}
	}
	if slices.Contains(placeholders, strings.ToLower(bare)) {
		return ids
	}
	return append(ids, bare)
}

// refuseCycles finds flows that wait for each other. No flow needs more ends than its gate has.
func (t *Table) refuseCycles() *Remark {
	if t.Gates == nil {
		return nil
	}
	heldBy, feeds := make([]*Gate, len(t.Flows)), make([][]int32, len(t.Flows))
	for i := range t.Gates {
		for _, h := range t.Gates[i].Holds {
			heldBy[h.Row] = &t.Gates[i]
		}
		for _, end := range t.Gates[i].After {
			feeds[end.Row] = append(feeds[end.Row], int32(i))
		}
	}
	var free []int32
	for row, g := range heldBy {
		if g == nil {
			free = append(free, int32(row))
		}
	}
	ends, passed := make([]int32, len(t.Gates)), make([]int, len(t.Gates))
	for i := 0; i < len(free); i++ {
		for _, g := range feeds[free[i]] {
			ends[g]++
			for holds := t.Gates[g].Holds; passed[g] < len(holds) && holds[passed[g]].Need <= ends[g]; passed[g]++ {
				row := holds[passed[g]].Row
				heldBy[row], free = nil, append(free, row)
			}
		}
	}
	row := slices.IndexFunc(heldBy, func(g *Gate) bool { return g != nil })
	if row < 0 {
		return nil
	}
	// Each flow that is still held waits for another that is, so following them comes round.
	var lines []int
	place := map[int]int{}
	for ; place[row] == 0; row = stillHeld(heldBy, row) {
		lines = append(lines, t.Flows[row].Line)
		place[row] = len(lines)
	}
	return cycleRemark(lines[place[row]-1:])
}

// stillHeld returns a held flow that a held flow waits for.
func stillHeld(heldBy []*Gate, row int) int {
	after := heldBy[row].After
	return int(after[slices.IndexFunc(after, func(e End) bool { return heldBy[e.Row] != nil })].Row)
}

func cycleRemark(lines []int) *Remark {
	const remedy, shown = "remove one of these dependencies", 10
	if len(lines) == 1 {
		return &Remark{lines[0], "the flow depends on itself", "remove that dependency"}
	}
	var words []string
	for _, line := range lines[:min(len(lines), shown)] {
		words = append(words, strconv.Itoa(line))
	}
	if len(lines) > shown {
		words = append(words, fmt.Sprintf("and %d more", len(lines)-shown))
	}
	return &Remark{lines[0], "the flows on lines " + strings.Join(words, ", ") + " form a cycle, in which each waits for the next", remedy}
}
