package figure

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/ibchip/ibchip/internal/quantity"
)

// Spellings returns the ways to write the figure, the shortest first. Those of message latency may
// leave out "latency_ns.", and p999 may be written p99.9, as tables head it.
func (f *Figure) Spellings() []string {
	all := []string{f.Name}
	if f.Distribution == Latency {
		all = []string{f.Statistic, f.Name}
	}
	if f.Under != "" {
		all = append(all, f.Under+"."+f.Name)
	}
	for _, spelling := range all {
		if rest, ok := strings.CutSuffix(spelling, "p999"); ok {
			all = append(all, rest+"p99.9")
		}
	}
	return all
}

// Cut reads "FIGURE" or "ENTRY.FIGURE". Both may hold dots, so it takes the longest figure that ends the text.
// Of [Figure.Namesakes] it returns the first.
func Cut(written string) (entry string, found *Figure, err error) {
	longest := 0
	for _, f := range table {
		for _, spelling := range f.Spellings() {
			before, ends := strings.CutSuffix("."+written, "."+spelling)
			if ends && len(spelling) > longest {
				entry, found, longest = strings.TrimPrefix(before, "."), f, len(spelling)
			}
		}
	}
	if found == nil {
		return "", nil, unknown(written)
	}
	return entry, found, nil
}

// Named is Cut for a figure without an entry.
func Named(written string) (*Figure, error) {
	entry, f, err := Cut(written)
	if entry != "" {
		return nil, unknown(written)
	}
	return f, err
}

// unknown lists the figures, with one example for each distribution but message latency.
func unknown(written string) error {
	var names, examples []string
	for _, f := range table {
		switch {
		case f != f.Namesakes()[0]:
		case f.Distribution == nil || f.Distribution == Latency:
			names = append(names, f.Spellings()[0])
		case f == f.Distribution.P99:
			examples = append(examples, f.Name)
		}
	}
	remedy := "use one of " + strings.Join(names, ", ") + ", or the like of " + strings.Join(examples, " or ")
	if near := nearest(written); near != "" {
		remedy = "did you mean " + near + "? Otherwise " + remedy
	}
	return fmt.Errorf("%s is no figure; %s", quantity.Quote(written), remedy)
}

// nearest returns the figure that the end of a text may be a slip for, or "". It
// takes the one that explains the most of the text, and so network_latency_ns.p99 before p99.
func nearest(written string) (near string) {
	words := strings.Split(strings.ToLower(written), ".")
	most := 0
	for _, f := range table {
		for _, spelling := range f.Spellings() {
			end := strings.Join(words[max(0, len(words)-1-strings.Count(spelling, ".")):], ".")
			edits := levenshtein.ComputeDistance(end, spelling)
			if strings.HasPrefix(spelling, end+"_") { // the unit was left out
				edits = 1
			}
			if explained := len(end) - edits; edits <= max(1, len(end)/4) && explained > most {
				near, most = spelling, explained
			}
		}
	}
	return near
}
