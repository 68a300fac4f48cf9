// Package figure is the table of figures: the numbers of a result by which designs are judged.
//
// Each figure is declared once, in table.go. The targets of ibchip size, the columns and plots of
// ibchip sweep, shell completion and docs/reference/figures.md all follow from that table.
package figure

import (
	"slices"

	"github.com/ibchip/ibchip/bench/result"
)

// Figure is a row of the table.
type Figure struct {
	// Name is its key in a result, as in "goodput_gbps" or "latency_ns.p99".
	Name string
	// Under is the object of a result that has that key, such as "cost", if users may write it before the name.
	Under string
	// Title heads its column and its plot. Axis labels the plot's axis, if the title will not do.
	Title, Axis string
	// Help says what it is, in a sentence. Details has what only the reference page needs, in Markdown.
	Help, Details string
	Unit          Unit
	Better        Direction
	// OnRequest keeps it out of a sweep's files unless --figure names it.
	OnRequest bool
	Source

	// [AddDistribution] sets these two. Statistic is the end of the name, such as "p99".
	Distribution *Distribution
	Statistic    string
}

// Direction says which way a figure is better.
type Direction string

// The directions. The zero value is for a figure that is neither good nor bad, such as the offered load.
const (
	Higher Direction = "higher"
	Lower  Direction = "lower"
)

// Scope says what has a figure. For a list of the scenario, it is the list's key.
type Scope string

// The scopes.
const (
	Run        Scope = "run"
	Traffic    Scope = "traffic"
	Collective Scope = "collectives"
	Workload   Scope = "workloads"
)

// Scopes lists them in the order of a sweep's columns.
var Scopes = []Scope{Traffic, Collective, Workload, Run}

// IsJob reports whether the scope's entries are measured whole, whatever the window and the traffic beside them.
func (s Scope) IsJob() bool { return s == Collective || s == Workload }

// Reading is one entry's figure in one run.
type Reading struct {
	// Entry is the name of the traffic entry, collective or workload, or "run" for a figure of the whole run.
	Entry string  `json:"entry"`
	Value float64 `json:"value"`
	// CI95 is half the width of the 95% confidence interval, or nil if the run gives none.
	CI95 *float64 `json:"ci95,omitempty"`
	// Missing says why the entry has no such figure, in which case Value means nothing.
	Missing string `json:"missing,omitempty"`
	// TooFewSamples is set for a percentile with fewer than ten samples above it.
	TooFewSamples bool `json:"too_few_samples,omitempty"`
}

// Source says where a result has a figure. [OfRun], [OfTraffic], [OfCollective] and [OfWorkload] make one.
type Source struct {
	Scope Scope
	// Read returns a reading for each entry of the scope, in the result's order.
	Read func(*result.Result) []Reading
}

// OfRun is the source of a figure of the whole run.
func OfRun(read func(*result.Result) Reading) Source {
	return Source{Run, func(r *result.Result) []Reading {
		one := read(r)
		one.Entry = string(Run)
		return []Reading{one}
	}}
}

// OfTraffic is the source of a figure that each traffic entry has.
func OfTraffic(read func(*result.TrafficResult) Reading) Source {
	return Source{Traffic, func(r *result.Result) (all []Reading) {
		for i := range r.Traffic {
			one := read(&r.Traffic[i])
			one.Entry = r.Traffic[i].Name
			all = append(all, one)
		}
		return all
	}}
}

// OfCollective is the source of a figure that each collective has once it has finished.
func OfCollective(read func(*result.CollectiveResult) Reading) Source {
	return Source{Collective, func(r *result.Result) (all []Reading) {
		for i := range r.Collectives {
			one := read(&r.Collectives[i])
			one.Entry = r.Collectives[i].Name
			if !r.Collectives[i].Finished {
				one.Missing = "it did not finish"
			}
			all = append(all, one)
		}
		return all
	}}
}

// OfWorkload is the source of a figure that each workload has once it has finished.
func OfWorkload(read func(*result.WorkloadResult) float64) Source {
	return Source{Workload, func(r *result.Result) (all []Reading) {
		for i := range r.Workloads {
			one := Reading{Entry: r.Workloads[i].Name, Value: read(&r.Workloads[i])}
			if !r.Workloads[i].Finished {
				one.Missing = "it did not finish"
			}
			all = append(all, one)
		}
		return all
	}}
}

var table []*Figure

// All returns the table. Its order is that of a sweep's columns.
func All() []*Figure { return slices.Clone(table) }

// Namesakes returns the figures of every scope that have this one's name, itself among them.
func (f *Figure) Namesakes() []*Figure {
	return slices.DeleteFunc(All(), func(other *Figure) bool { return other.Name != f.Name })
}

// Add appends a row to the table. Call it only while packages are initialised. It panics if the name is taken,
// unless by a collective's figure that a workload has too.
func Add(f Figure) *Figure {
	if slices.ContainsFunc(table, func(other *Figure) bool {
		return other.Name == f.Name && (other.Scope != Collective || f.Scope != Workload)
	}) {
		panic("figure: " + f.Name + " is declared twice")
	}
	table = append(table, &f)
	return &f
}
