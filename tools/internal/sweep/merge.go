package sweep

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

// Results merges the stored runs, of which none may be missing. It reads them in
// the plan's order, so that no sum depends on who ran what, or when.
func (f *Folder) Results(title string) (*Results, error) {
	p := f.plan
	results := &Results{
		Version: Version, TimingRevision: sim.TimingRevision, Title: title, Scenario: p.document,
		Seeds: p.Seeds, Axes: p.Axes, Requested: p.Figures, figures: f.store.figures,
	}
	for i := range p.points {
		pt := &p.points[i]
		row := newRow(pt.values)
		if pt.scenario == nil {
			row.Status, row.Note = StatusInvalid, pt.problem.Error()
		} else {
			outcomes, err := f.store.loadSeeds(pt, p.Seeds)
			if err != nil {
				return nil, fmt.Errorf("%w; give the same command again to repeat that run", err)
			}
			row.merge(pt.scenario, pt.seed, outcomes, results.figures)
		}
		results.Rows = append(results.Rows, row)
	}
	return results, nil
}

func newRow(values vary.Point) Row {
	return Row{Values: values, Warnings: []string{}, Traffic: []Entry{}, Collectives: []Entry{}}
}

// merge fills in a row from the runs of a scenario, whose seeds count up from first.
func (r *Row) merge(scenario *bench.Scenario, first uint64, seeds []*outcome, figures []*figure.Figure) {
	worst := 0
	r.Warnings = append(r.Warnings, scenario.Warnings()...)
	for s, o := range seeds {
		if slices.Index(Statuses, o.Status) > slices.Index(Statuses, seeds[worst].Status) {
			worst = s
		}
		for _, warning := range o.Warnings {
			if !slices.Contains(r.Warnings, warning) {
				r.Warnings = append(r.Warnings, warning)
			}
		}
	}
	o := seeds[worst]
	r.Status, r.Note, r.SRAMBytes, r.Cause, r.Bottleneck = o.Status, o.Note, o.SRAMBytes, o.Cause, o.Bottleneck
	if r.Status == StatusInvalid {
		return
	}
	r.Scenario = scenario
	if r.Status == bench.StatusDeadlock || r.Status == bench.StatusFailed {
		r.Note = fmt.Sprintf("seed %d: %s", first+uint64(worst), o.Bottleneck)
		return
	}
	r.Traffic, r.Collectives = mergeEntries(seeds, figures, figure.Traffic), mergeEntries(seeds, figures, figure.Collective)
	if run := mergeEntries(seeds, figures, figure.Run); len(run) > 0 {
		r.Run = &run[0]
	}
	for i := range r.Collectives {
		r.Collectives[i].Ending = mergeEndings(seeds, func(o *outcome) Ending {
			c := &o.Collectives[i]
			return Ending{Finished: c.Finished, Correct: c.Correct, FellBack: c.FellBack}
		})
	}
	r.Workloads = mergeEntries(seeds, figures, figure.Workload)
	for i := range r.Workloads {
		r.Workloads[i].Ending = mergeEndings(seeds, func(o *outcome) Ending {
			w := &o.Workloads[i]
			return Ending{Finished: w.Finished, Correct: w.Finished, FellBack: w.FellBack(), OfWorkload: true}
		})
	}
	for _, c := range slices.Concat(r.Collectives, r.Workloads) {
		if !c.Ending.Finished && r.Note == "" {
			r.Note = c.Name + ": it had not finished; lengthen run.duration, or leave it out"
		}
	}
	unsettled := slices.IndexFunc(seeds, func(o *outcome) bool { return o.Unsettled != "" })
	if unsettled >= 0 && r.Note == "" {
		r.Note = fmt.Sprintf("seed %d: %s", first+uint64(unsettled), seeds[unsettled].Unsettled)
	}
	r.Settled = r.Note == ""
}

// mergeEntries estimates each figure of a scope, for each entry.
func mergeEntries(seeds []*outcome, figures []*figure.Figure, scope figure.Scope) []Entry {
	entries := []Entry{}
	for _, f := range figures {
		if f.Scope != scope {
			continue
		}
		byEntry := map[int][]figure.Reading{}
		for _, o := range seeds {
			for i, reading := range o.read(f) {
				byEntry[i] = append(byEntry[i], reading)
			}
		}
		for i := range len(byEntry) {
			if i == len(entries) {
				entries = append(entries, Entry{Name: byEntry[i][0].Entry, Figures: map[*figure.Figure]*figure.Estimate{}})
			}
			entries[i].Figures[f] = figure.Combine(byEntry[i])
		}
	}
	return entries
}

func mergeEndings(seeds []*outcome, of func(*outcome) Ending) *Ending {
	e := of(seeds[0])
	for _, o := range seeds[1:] {
		c := of(o)
		e.Finished, e.Correct, e.FellBack = e.Finished && c.Finished, e.Correct && c.Correct, e.FellBack || c.FellBack
	}
	return &e
}
