// Package compare runs a few designs on the same seeds and windows, and works out how each differs from the first.
//
// [Designs] names them, and [Run] returns their Comparison. docs/reference/compare.md has the rules.
package compare

import (
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/tools/internal/runs"
	"github.com/ibchip/ibchip/tools/internal/tail"
)

// version is the format of a Comparison in JSON. Adding a key does not change it.
const version = 1

// Comparison is the answer. No number is NaN or infinite, and no list is nil.
type Comparison struct {
	Version        int          `json:"version"`
	TimingRevision int          `json:"timing_revision"`
	Sentence       string       `json:"sentence"`
	Seeds          []uint64     `json:"seeds"`
	Designs        []*Design    `json:"designs"`
	Settings       []Setting    `json:"settings"` // those that differ
	Differences    []Difference `json:"differences"`
	// Notes says why a design's figures, or the pairing, are not to be taken at face value.
	Notes []string `json:"notes"`

	// Main is the measures of performance that the tables show and the sentence chooses from.
	Main []Measure `json:"-"`
	// Named is those of them that --figure asked for, and then those that the sentence names.
	Named []Measure `json:"-"`
	// Costs is SRAM, and area and power if they are known.
	Costs []Measure `json:"-"`
}

// Design is a named scenario and, once it has run, its figures.
type Design struct {
	Name string `json:"name"`
	// File and Use are the scenario as it was named, and the KEY=VALUE settings from --vary.
	File string   `json:"file"`
	Use  []string `json:"use"`

	Status  bench.Status `json:"status"`  // the worst among the seeds
	Settled bool         `json:"settled"` // with every seed
	// Troubles is what a reader of its figures must know first.
	Troubles   []Trouble `json:"troubles"`
	Bottleneck string    `json:"bottleneck"` // of the first seed that has the status
	// OtherTraffic is set if it is not offered the same work as the first design.
	OtherTraffic bool `json:"other_traffic"`

	SRAMBytes int64            `json:"sram_bytes"`
	Cost      *bench.AreaPower `json:"cost,omitempty"`
	// Figures lacks what some seed did not measure.
	Figures  map[Measure]Value `json:"figures"`
	Windows  []runs.Window     `json:"windows"` // by seed
	Warnings []string          `json:"warnings"`

	// Tails has the latency of each traffic entry's messages, as a mean over the seeds.
	Tails    map[string]tail.Curve `json:"-"`
	Scenario *bench.Scenario       `json:"-"`

	asked   runs.Settings
	samples []*sample // by seed
	// confounded is set if both its traffic and its other settings differ from the first design's, and not through --vary.
	confounded bool
}

// Has reports whether the design has a trouble.
func (d *Design) Has(t Trouble) bool { return slices.Contains(d.Troubles, t) }

// Trouble is something wrong with a design, or a reason not to compare one of its figures.
type Trouble string

// The troubles, from the worst.
const (
	Deadlock     Trouble = "deadlock"
	Failed       Trouble = "failed"
	WrongResult  Trouble = "wrong result"
	Unfinished   Trouble = "unfinished"
	Saturated    Trouble = "saturated"
	NotSettled   Trouble = "not settled"
	MessagesLost Trouble = "messages lost"
	FellBack     Trouble = "fell back"
	// NearlySettled runs lack only precision, or drift with so few seeds that it may be chance. Their
	// figures compare, since the spread between seeds shows in the intervals.
	NearlySettled Trouble = "nearly settled"
	FewSamples    Trouble = "too few samples" // of a figure alone
	OtherTraffic  Trouble = "other traffic"   // of a difference alone
)

var troubles = []Trouble{Deadlock, Failed, WrongResult, Unfinished, Saturated, NotSettled, MessagesLost, FellBack, NearlySettled, FewSamples, OtherTraffic}

// Measure is a figure of a traffic entry, of a collective, of a workload, or of the whole run.
type Measure struct {
	Entry  string
	Figure *figure.Figure
}

func ofRun(f *figure.Figure) Measure { return Measure{string(figure.Run), f} }

// String writes the measure as a target of ibchip size does, as in "probe.latency_ns.p99".
func (m Measure) String() string {
	if m.Figure.Scope == figure.Run {
		return m.Figure.Name
	}
	return m.Entry + "." + m.Figure.Name
}

// MarshalText implements encoding.TextMarshaler.
func (m Measure) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// Value is a design's mean of a measure over the seeds.
type Value struct {
	figure.Estimate
	// Caveat, if it is set, says why the value is not to be compared.
	Caveat Trouble `json:"caveat,omitempty"`
}

// Difference is a design's figure less the first design's, seed by seed.
type Difference struct {
	Design  string  `json:"design"`
	Measure Measure `json:"figure"`
	// Value has the caveat of either design. With one seed it has no interval.
	Value
	// Clear is set if there is no caveat, and neither chance nor rounding explains the difference.
	Clear bool `json:"clear"`
	// Relative is Mean over the first design's, or 0 if that is 0.
	Relative float64 `json:"-"`

	neutral bool // neither better nor worse, as when the design is offered other traffic
}

// Better reports whether the difference is in the design's favour.
func (d *Difference) Better() bool {
	return d.Mean > 0 == (d.Measure.Figure.Better == figure.Higher)
}

// Difference returns that of a design in a measure, or nil if it or the first design lacks the measure.
func (c *Comparison) Difference(d *Design, m Measure) *Difference {
	i := slices.IndexFunc(c.Differences, func(x Difference) bool { return x.Measure == m && x.Design == d.Name })
	if i < 0 {
		return nil
	}
	return &c.Differences[i]
}

// Any reports whether some design has a trouble.
func (c *Comparison) Any(t Trouble) bool {
	return slices.ContainsFunc(c.Designs, func(d *Design) bool { return d.Has(t) })
}
