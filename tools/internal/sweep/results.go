// Package sweep runs a scenario at every point of a grid of values, in a folder that keeps every finished run.
//
// A Plan lists the runs. A Folder does those that are missing, here or through Slurm, and stores the
// outcome of each. Then it merges the seeds of each point into a Row of the Results.
// docs/reference/sweeps.md describes the files.
package sweep

import (
	"encoding/json"
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

// Version is the format of a sweep's folder and of its results.json.
const Version = 1

// Results is results.json. No number is NaN or infinite.
type Results struct {
	Version        int             `json:"version"`
	TimingRevision int             `json:"timing_revision"`
	Title          string          `json:"title"`
	Scenario       json.RawMessage `json:"scenario"` // before any key is varied, with every default filled in
	Seeds          int             `json:"seeds"`
	Axes           vary.Grid       `json:"axes"`
	Rows           []Row           `json:"rows"` // one for each point of the grid
	// Requested is the figures that --figure named, which tables and plots show beside their usual ones.
	Requested []*figure.Figure `json:"-"`

	figures []*figure.Figure // that the rows hold
}

// Names lists the entries of a scope that any row has.
func (r *Results) Names(scope figure.Scope) (names []string) {
	for i := range r.Rows {
		for _, e := range r.Rows[i].Entries(scope) {
			if !slices.Contains(names, e.Name) {
				names = append(names, e.Name)
			}
		}
	}
	return names
}

// Count returns how many rows have a status.
func (r *Results) Count(status bench.Status) (n int) {
	for i := range r.Rows {
		if r.Rows[i].Status == status {
			n++
		}
	}
	return n
}

// Wrong reports whether some collective finished with a wrong vector.
func (r *Results) Wrong() bool {
	return slices.ContainsFunc(r.Rows, func(row Row) bool {
		return slices.ContainsFunc(row.Collectives, func(c Entry) bool { return c.Ending.Finished && !c.Ending.Correct })
	})
}

// StatusInvalid is the status of a point whose values make no scenario.
const StatusInvalid bench.Status = "invalid"

// Statuses are those that a row can have, from best to worst.
var Statuses = []bench.Status{bench.StatusOK, bench.StatusSaturated, bench.StatusFailed, bench.StatusDeadlock, StatusInvalid}

// Row is one point. One that is invalid, failed or deadlocked has no entries.
type Row struct {
	Values vary.Point   `json:"values"`
	Status bench.Status `json:"status"` // the worst among the seeds
	// Settled is false if the figures depend on the length of the run.
	Settled bool `json:"settled"`
	// Note says why the point is invalid, deadlocked, failed or not settled.
	Note      string      `json:"note"`
	SRAMBytes units.Bytes `json:"sram_bytes"`
	// Cause and Bottleneck are the verdict on the first seed that has the row's status.
	Cause       bench.Cause `json:"bottleneck_cause"`
	Bottleneck  string      `json:"bottleneck"`
	Warnings    []string    `json:"warnings"`
	Traffic     []Entry     `json:"traffic"`
	Collectives []Entry     `json:"collectives"`
	Workloads   []Entry     `json:"workloads,omitempty"`
	Run         *Entry      `json:"run,omitempty"` // nil unless the sweep has figures of the whole run
	// Scenario is the point's own, or nil if it is invalid.
	Scenario *bench.Scenario `json:"-"`
}

// Entries returns the row's entries of a scope.
func (r *Row) Entries(scope figure.Scope) []Entry {
	switch {
	case scope == figure.Traffic:
		return r.Traffic
	case scope == figure.Collective:
		return r.Collectives
	case scope == figure.Workload:
		return r.Workloads
	case r.Run != nil:
		return []Entry{*r.Run}
	}
	return nil
}

// Entry returns the entry with a name. It returns false if the row has none.
func (r *Row) Entry(scope figure.Scope, name string) (Entry, bool) {
	for _, e := range r.Entries(scope) {
		if e.Name == name {
			return e, true
		}
	}
	return Entry{}, false
}

// Entry is the figures of a traffic entry, a collective, a workload or the whole run, at one point.
type Entry struct {
	Name string
	// Figures has a key for each of the sweep's figures of the scope. The value is nil if some seed lacked it.
	Figures map[*figure.Figure]*figure.Estimate
	Ending  *Ending // nil but for a collective or a workload
}

// Ending is how a collective or a workload ended.
type Ending struct {
	Finished, Correct bool // with every seed
	FellBack          bool // with some seed
	OfWorkload        bool // it carries no data, so Correct says no more than Finished
}

func (e *Ending) String() string {
	switch {
	case !e.Finished:
		return "unfinished"
	case e.OfWorkload && e.FellBack:
		return "finished, fell back"
	case e.OfWorkload:
		return "finished"
	case !e.Correct:
		return "WRONG"
	case e.FellBack:
		return "correct, fell back"
	}
	return "correct"
}

// tooFewSamples lists the percentiles of a distribution, such as "p999", that some seed had too few samples for.
func (e Entry) tooFewSamples(d *figure.Distribution) []string {
	statistics := []string{}
	for _, f := range []*figure.Figure{d.P50, d.P99, d.P999} {
		if estimate := e.Figures[f]; estimate != nil && estimate.TooFewSamples {
			statistics = append(statistics, f.Statistic)
		}
	}
	return statistics
}
