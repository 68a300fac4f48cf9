package sizing

import (
	"fmt"
	"strings"

	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/quantity"
)

// Target bounds a figure of one entry, or of every entry.
type Target struct {
	Text   string      `json:"text"`
	Entry  string      `json:"entry"` // empty for every entry
	Figure string      `json:"figure"`
	Op     string      `json:"op"`
	Bound  float64     `json:"bound"`
	Unit   figure.Unit `json:"unit"`

	figure *figure.Figure
	// againstThrottling marks the target that the search adds itself, in throttle.go.
	againstThrottling bool
}

// ParseTarget reads [NAME.]FIGURE, one of >= <= > <, and a bound.
func ParseTarget(written string) (Target, error) {
	refuse := func(format string, args ...any) (Target, error) {
		return Target{}, fmt.Errorf("--target %s: %s", quantity.Quote(written), fmt.Sprintf(format, args...))
	}
	at := strings.LastIndexAny(written, "<>")
	if at < 0 {
		return refuse("it has no >= or <=; write it like 'min_throughput>=0.99', in quotes, or the shell takes > and < for itself")
	}
	left, op := strings.TrimSpace(written[:at]), written[at:at+1]
	bound, orEqual := strings.CutPrefix(written[at+1:], "=")
	bound = strings.TrimSpace(bound)
	if orEqual {
		op += "="
	}
	entry, f, err := figure.Cut(left)
	if err != nil {
		return refuse("%v, after an entry's name and a dot if it is for that entry alone", err)
	}
	t := Target{Text: left + op + bound, Entry: entry, Figure: f.Name, Op: op, Unit: f.Unit, figure: f}
	if _, err := quantity.ParseNumber(bound); err == nil && f.Unit == figure.Nanoseconds && strings.Contains(left[len(entry):], "_ns") {
		bound += "ns" // the figure's full name gives the unit
	}
	t.Bound, err = f.Unit.Parse(bound)
	if err != nil {
		return refuse("%v", err)
	}
	return t, nil
}

func (t Target) atLeast() bool { return t.Op[0] == '>' }

func (t Target) covers(entry string) bool { return t.Entry == "" || t.Entry == entry }

// margin is how far a value is on the right side of the bound.
func (t Target) margin(value float64) float64 {
	if t.atLeast() {
		return value - t.Bound
	}
	return t.Bound - value
}

func (t Target) holds(value float64) bool {
	return t.margin(value) > 0 || value == t.Bound && strings.HasSuffix(t.Op, "=")
}

// boundsRate reports whether the target says how much an entry must carry.
func (t Target) boundsRate() bool {
	return t.atLeast() && t.figure.Scope == figure.Traffic && t.figure.Better == figure.Higher
}

// boundsTime reports whether the target is an upper bound on a time.
func (t Target) boundsTime() bool { return !t.atLeast() && t.Unit == figure.Nanoseconds }

// loadAsked returns the load that the target needs of a sender that offers so much. It returns false if the target does not say.
func (t Target) loadAsked(offered float64) (float64, bool) {
	switch t.figure {
	case figure.Throughput, figure.MinThroughput:
		return t.Bound, t.atLeast()
	case figure.DeliveredShare:
		return t.Bound * offered, t.atLeast()
	}
	return 0, false
}
