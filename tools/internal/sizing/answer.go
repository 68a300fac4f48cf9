// Package sizing finds the least memory that meets some targets, and gathers the evidence for it.
//
// A Plan checks the question. A tester runs what the search asks for, a judge decides what
// the runs show, and an explainer writes the Answer. With one knob, a survey chooses the sizes
// to try. With several, a walker moves through a space of designs; joint.go has its stages.
package sizing

import (
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/units"
)

// Status says how a search ended.
type Status string

// The statuses.
const (
	Met         Status = "met"
	Unreachable Status = "unreachable"
	Interrupted Status = "interrupted"
)

// Answer is the outcome of one search; docs/reference/sizing.md defines its keys.
type Answer struct {
	Knob     string    `json:"knob"` // Knobs, joined by commas
	Knobs    []string  `json:"knobs"`
	Minimise Objective `json:"minimise"`
	// Joint is set unless one memory was sized alone. The answer is then in Settings, and has no Bytes, Step or Range.
	Joint   bool     `json:"joint"`
	Targets []Target `json:"targets"`
	Status  Status   `json:"status"`
	// Bytes and the SRAM are nil unless the targets are met, so that no script takes a failure for a size.
	Bytes     *units.Bytes `json:"bytes"`
	SRAMBytes *units.Bytes `json:"sram_bytes"`
	SRAM      *bench.SRAM  `json:"sram"`
	Cost      *bench.Cost  `json:"cost"`

	Settings []Setting `json:"settings,omitempty"`
	// Spare is set if one knob is met beside far more memory than the targets need.
	Spare *Spare `json:"spare,omitempty"`

	Step units.Bytes `json:"step_bytes"` // one packet
	// Range is nil unless the targets are met. The least size that meets them in the long run lies within it.
	Range *Range `json:"range"`

	Seeds      []uint64 `json:"seeds"`       // of the search
	FreshSeeds []uint64 `json:"fresh_seeds"` // that confirmed the answer
	Sets       []string `json:"sets"`        // the window of the runs at the answer, unless it is the scenario's own
	Use        []string `json:"use"`         // the knobs' settings, and then Sets

	Best   *Run   `json:"best,omitempty"` // the nearest miss, if the targets are unreachable, or the best so far of an interrupted joint search
	Cause  string `json:"cause,omitempty"`
	Reason string `json:"reason,omitempty"`

	ClosedForm *ClosedForm `json:"closed_form"` // nil without generated traffic
	PFC        *PFC        `json:"pfc"`
	Runs       []Run       `json:"runs"` // in ascending order of size
	Notes      []string    `json:"notes"`
	Warnings   []string    `json:"warnings"` // of the runs at the answer, or at the best size
}

// Range is the sizes that the search cannot tell apart. The highest is the answer.
type Range struct {
	Low  units.Bytes `json:"low_bytes"`
	High units.Bytes `json:"high_bytes"`
}

// Setting is one value of a joint answer.
type Setting struct {
	Key     string      `json:"key"`
	VL      *units.VL   `json:"vl"` // nil if it serves all
	Value   int64       `json:"value"`
	Unit    figure.Unit `json:"unit"`              // bytes or count
	Packets int64       `json:"packets,omitempty"` // of the longest that pass it, in a buffer or queue
	Idle    bool        `json:"idle,omitempty"`    // no packet uses it
	Less    *Less       `json:"less"`              // nil if the search has no lower value
}

// Less is what one step less of a setting would bring.
type Less struct {
	Value int64   `json:"value"`
	Saves float64 `json:"saves"` // of the objective, in bytes, mm² or W
	// Target is the one that it would miss. It is nil if the step was not worth a run, or would only hold an entry back.
	Target    *int   `json:"target"`
	Result    *Value `json:"result"` // for that target
	Throttled string `json:"throttled,omitempty"`
	Undecided bool   `json:"undecided"` // it is too near the bound to tell, or its runs were not steady
}

// Spare is a design without the memory that an answer's run never used. One run of it has met the targets.
type Spare struct {
	SRAMBytes units.Bytes `json:"sram_bytes"`
	Note      string      `json:"-"` // as it stands among the answer's notes
}

// Run is what was measured at one size, or for one design.
type Run struct {
	Use       []string    `json:"use"`   // the knobs' settings
	Bytes     units.Bytes `json:"bytes"` // 0 in a joint search
	SRAMBytes units.Bytes `json:"sram_bytes"`
	Met       bool        `json:"met"`
	Undecided bool        `json:"undecided"`           // it is too near a bound to tell, or its runs were not steady
	Throttled string      `json:"throttled,omitempty"` // an entry that it holds back, which is no way to meet a latency target
	Steady    bool        `json:"steady"`              // if not, its figures were still changing
	WindowNS  float64     `json:"window_ns"`
	Seeds     int         `json:"seeds"`
	SeedsMet  int         `json:"seeds_met"`
	Values    []Value     `json:"values"` // by target
}

// Value is a target's figure for its worst entry, in the worst and the best seed.
type Value struct {
	Entry    string  `json:"entry"`
	Worst    float64 `json:"worst"`
	Best     float64 `json:"best"`
	Met      bool    `json:"met"`
	Unusable string  `json:"void,omitempty"` // why Worst proves nothing
}

// ClosedForm is the credit loop of the link that needs the most buffer.
type ClosedForm struct {
	Link        string           `json:"link"`
	Gbps        float64          `json:"gbps"`
	Load        float64          `json:"load"` // that the targets ask of it
	PacketBytes units.Bytes      `json:"packet_bytes"`
	Terms       closedform.Terms `json:"terms"`
	LoopNS      float64          `json:"loop_ns"`
	Packets     int              `json:"packets"`
	Bytes       units.Bytes      `json:"bytes"`
	Ceiling     float64          `json:"ceiling"` // the throughput that the credit limit allows
	// IsKnob is set if the knob is this link's buffer, so that Bytes predicts the answer.
	IsKnob bool `json:"is_knob"`
}

// PFC is the headroom that Ethernet would need on the link of the closed form.
type PFC struct {
	Bytes       units.Bytes         `json:"bytes"`
	Terms       closedform.Headroom `json:"terms"`
	Assumptions string              `json:"assumptions"`
}
