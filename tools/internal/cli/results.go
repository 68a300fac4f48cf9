package cli

import (
	"encoding/csv"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/escape"
	"github.com/ibchip/ibchip/tools/internal/perfetto"
)

// resultFiles is the files that run writes from its result. One that was not asked for is nil.
type resultFiles struct {
	documentPath, flowTimesPath, timelinePath string
	document, flowTimes, timeline             *output
	vectors                                   []*output // by collective
}

func (f *resultFiles) register(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.documentPath, "output", "o", "", "also write the JSON document to `FILE`")
	cmd.Flags().StringVar(&f.flowTimesPath, "flow-times", "", "write each flow's completion time to `FILE`, as CSV")
	cmd.Flags().StringVar(&f.timelinePath, "perfetto", "", "write a timeline of each workload's ranks to `FILE`, for Perfetto")
}

func (f *resultFiles) create(r *recording, asJSON bool) (err error) {
	if r.cmd.Flags().Changed("output") {
		if f.document, err = r.create("--output", f.documentPath); err != nil {
			return err
		}
		if f.document.IsStdout() { // which is the same as --json
			f.document, asJSON, r.stdout = nil, true, false
		}
	}
	r.json = asJSON
	if r.cmd.Flags().Changed("flow-times") {
		if !r.scenario.HasFlows() {
			return errors.New("--flow-times: the scenario has no flows; give a traffic entry flows: FILE, or remove the flag")
		}
		if f.flowTimes, err = r.create("--flow-times", f.flowTimesPath); err != nil {
			return err
		}
	}
	if r.cmd.Flags().Changed("perfetto") {
		if !r.scenario.HasWorkloads() {
			return errors.New("--perfetto: the scenario has no workloads, whose ranks it shows; add one, or use --vcd for the ports")
		}
		if f.timeline, err = r.create("--perfetto", f.timelinePath); err != nil {
			return err
		}
	}
	for _, path := range r.scenario.Outputs() {
		var file *output
		if path != "" {
			if file, err = r.create("a collective's output", path); err != nil {
				return err
			}
		}
		f.vectors = append(f.vectors, file)
	}
	return nil
}

// save tries each file whatever became of the others. It leaves alone that of a collective that did not finish.
func (f *resultFiles) save(document runDocument) error {
	err := errors.Join(
		f.document.save(func(w io.Writer) error { return writeJSON(w, document) }),
		f.flowTimes.save(func(w io.Writer) error { return writeFlowTimes(w, document.Result) }),
		f.timeline.save(func(w io.Writer) error { return perfetto.Write(w, document.Workloads) }),
	)
	for i, file := range f.vectors {
		if c := &document.Collectives[i]; c.Finished {
			err = errors.Join(err, file.save(func(w io.Writer) error {
				_, err := w.Write(c.Output)
				return err
			}))
		}
	}
	return err
}

func writeFlowTimes(file io.Writer, result *bench.Result) error {
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', 4, 64) }
	w := csv.NewWriter(file)
	// Error, below, reports a failure of any Write.
	_ = w.Write(strings.Split("traffic,line,id,start_ns,source,destination,size_bytes,sl,finished,completion_ns,ideal_ns,slowdown", ","))
	for _, t := range result.Traffic {
		if t.Flows == nil {
			continue
		}
		for _, f := range t.Flows.Each {
			var start, completion, slowdown string
			if !f.Held {
				start = number(f.StartNS)
			}
			if f.Finished {
				completion, slowdown = number(f.CompletionNS), number(f.Slowdown())
			}
			_ = w.Write([]string{
				escape.Cell(t.Name), strconv.Itoa(f.Line), escape.Cell(f.ID), start, strconv.Itoa(f.Source), strconv.Itoa(f.Destination),
				strconv.FormatInt(int64(f.Size), 10), strconv.Itoa(int(f.SL)), strconv.FormatBool(f.Finished), completion, number(f.IdealNS), slowdown,
			})
		}
	}
	w.Flush()
	return w.Error()
}
