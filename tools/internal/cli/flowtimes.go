package cli

import (
	"encoding/csv"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

// saveFlowTimes writes a row for each flow, if there is a file for them.
func saveFlowTimes(file *output, result *bench.Result) error {
	if file == nil {
		return nil
	}
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', 4, 64) }
	w := csv.NewWriter(file)
	// Error, below, reports a failure of any Write.
	_ = w.Write(strings.Split("traffic,line,id,start_ns,source,destination,size_bytes,sl,finished,completion_ns,ideal_ns,slowdown", ","))
	for _, t := range result.Traffic {
		if t.Flows == nil {
			continue
		}
		for _, f := range t.Flows.Each {
			var completion, slowdown string
			if f.Finished {
				completion, slowdown = number(f.CompletionNS), number(f.Slowdown())
			}
			_ = w.Write([]string{
				textCell(t.Name), strconv.Itoa(f.Line), textCell(f.ID), number(f.StartNS), strconv.Itoa(f.Source), strconv.Itoa(f.Destination),
				strconv.FormatInt(int64(f.Size), 10), strconv.Itoa(int(f.SL)), strconv.FormatBool(f.Finished), completion, number(f.IdealNS), slowdown,
			})
		}
	}
	w.Flush()
	if w.Error() != nil {
		return w.Error()
	}
	return file.Commit()
}

// textCell keeps a spreadsheet from taking a name for a formula.
func textCell(s string) string {
	s = escape.Text(s)
	if strings.IndexAny(strings.TrimSpace(s), "=+-@") == 0 {
		return "'" + s
	}
	return s
}
