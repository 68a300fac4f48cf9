package sizing

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/quantity"
)

// Target bounds a figure of one entry, or of every entry.
type Target struct {
	Text   string  `json:"text"`
	Entry  string  `json:"entry"` // empty for every entry
	Figure string  `json:"figure"`
	Op     string  `json:"op"`
	Bound  float64 `json:"bound"`
	Unit   Unit    `json:"unit"`

	figure *figure
}

// ParseTarget reads [NAME.]FIGURE, one of >= <= > <, and a bound.
func ParseTarget(text string) (Target, error) {
	refuse := func(format string, args ...any) (Target, error) {
		return Target{}, fmt.Errorf("--target %s: %s", quantity.Quote(text), fmt.Sprintf(format, args...))
	}
	at := strings.LastIndexAny(text, "<>")
	if at < 0 {
		return refuse("it has no >= or <=; write it like 'min_throughput>=0.99', in quotes, or the shell takes > and < for itself")
	}
	t, left := Target{Op: text[at : at+1]}, strings.TrimSpace(text[:at])
	bound, orEqual := strings.CutPrefix(text[at+1:], "=")
	bound = strings.TrimSpace(bound)
	if orEqual {
		t.Op += "="
	}
	// A name may hold dots, so the longest figure that ends the text wins.
	longest, spelt := 0, left
	if rest, ok := strings.CutSuffix(left, "p99.9"); ok { // as the tables head it
		spelt = rest + "p999"
	}
	for i := range figures {
		f := &figures[i]
		for _, key := range []string{f.key, strings.TrimPrefix(f.key, messageLatency+".")} {
			if name, ends := strings.CutSuffix("."+spelt, "."+key); ends && len(key) > longest {
				t.figure, t.Entry, longest = f, strings.TrimPrefix(name, "."), len(key)
			}
		}
	}
	if t.figure == nil {
		return refuse("%s is no figure; use one of %s, after an entry's name and a dot if it is for that entry alone", quantity.Quote(left), figureList())
	}
	var err error
	t.Text, t.Figure, t.Unit = left+t.Op+bound, t.figure.key, t.figure.unit
	if _, err := quantity.ParseNumber(bound); err == nil && t.Unit == Nanoseconds && strings.HasSuffix(spelt, t.Figure) {
		bound += "ns" // the figure's full name gives the unit
	}
	if t.Bound, err = t.Unit.parse(bound); err != nil {
		return refuse("%v", err)
	}
	return t, nil
}

func figureList() string {
	var plain, groups []string
	for _, f := range figures {
		switch group, statistic, nested := strings.Cut(f.key, "."); {
		case !nested || group == messageLatency:
			plain = append(plain, strings.TrimPrefix(f.key, messageLatency+"."))
		case statistic == "p99":
			groups = append(groups, f.key)
		}
	}
	return strings.Join(plain, ", ") + ", or the like of " + strings.Join(groups, " or ")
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

func (t Target) met(r reading) bool { return r.void == "" && t.holds(r.value) }

// worse orders readings from the worst up.
func (t Target) worse(a, b reading) int {
	rank := func(r reading) float64 {
		if r.void != "" {
			return -math.MaxFloat64
		}
		return t.margin(r.value)
	}
	return cmp.Compare(rank(a), rank(b))
}

// read returns the readings of the entries that the target covers, worst first. There is at least one.
func (t Target) read(r *bench.Result) []reading {
	all := slices.DeleteFunc(t.figure.read(r), func(one reading) bool { return !t.covers(one.entry) })
	if len(all) == 0 {
		all = []reading{{entry: t.Entry, void: "the run has no such entry"}}
	}
	for i := range all {
		one := &all[i]
		switch {
		case r.Status == bench.StatusDeadlock:
			one.void = "the run ended in a deadlock"
		case r.Status == bench.StatusFailed:
			one.void = "a reliable connection ran out of retries"
		// A sender that is blocked makes few messages or none, so no percentile shows it.
		case t.met(*one) && !t.atLeast() && one.stuck > max(t.Bound, r.Window.LengthNS/2):
			one.void = "one of its messages is stuck, and has waited " + Nanoseconds.Format(one.stuck)
		}
	}
	slices.SortStableFunc(all, t.worse)
	return all
}
