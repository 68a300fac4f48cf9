// Package sizing finds the least size of a memory that meets some targets, and gathers the evidence for it.
//
// A Plan checks the question. A tester then runs the sizes that a survey asks for, a judge decides
// what their runs show, and an explainer writes the Answer.
package sizing

import (
	"github.com/ibchip/ibchip/bench"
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
	Knob    string   `json:"knob"`
	Targets []Target `json:"targets"`
	Status  Status   `json:"status"`
	// Bytes and the SRAM are nil unless the targets are met, so that no script takes a failure for a size.
	Bytes     *units.Bytes `json:"bytes"`
	SRAMBytes *units.Bytes `json:"sram_bytes"`
	SRAM      *bench.SRAM  `json:"sram"`

	Step units.Bytes `json:"step_bytes"` // one packet
	// Range is nil unless the targets are met. The least size that meets them in the long run lies within it.
	Range *Range `json:"range"`

	Seeds      []uint64 `json:"seeds"`       // of the search
	FreshSeeds []uint64 `json:"fresh_seeds"` // that confirmed the answer
	Sets       []string `json:"sets"`        // the window of the runs at the answer, unless it is the scenario's own
	Use        []string `json:"use"`         // the knob's setting, and then Sets

	Best   *Run   `json:"best,omitempty"` // the nearest miss, if the targets are unreachable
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

// Run is what was measured at one size.
type Run struct {
	Bytes     units.Bytes `json:"bytes"`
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
