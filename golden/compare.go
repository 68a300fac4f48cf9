package golden

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/trace"
)

// Check runs the scenario of the trace at path again, and compares each event as it comes.
// It stops at the first difference, with a *Mismatch. A trace of another timing revision
// passes if its events are the same. If they are not, the Mismatch names the corrections that apply.
func Check(ctx context.Context, path string, o bench.Options) (Summary, error) {
	r, err := trace.Open(path)
	if err != nil {
		return Summary{}, err
	}
	defer r.Close()
	if r.Header.Timing == 0 {
		return Summary{}, fmt.Errorf("%s: it has no timing revision, so the model did not record it; use 'golden verify' or 'golden diff --ignore-timing'", path)
	}
	s, err := r.Scenario()
	if err != nil {
		return Summary{}, err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	probe := &runComparison{comparison: newComparison(r, "the model", TimingRevision), net: s.Network(), stop: stop}
	result, err := bench.Run(running, s, withProbe(o, probe))
	switch {
	case probe.err != nil:
		return Summary{}, probe.err
	case err != nil:
		return Summary{}, fmt.Errorf("%s: %w", path, err)
	case result.Status == bench.StatusInterrupted:
		return Summary{}, ctx.Err()
	}
	return probe.end(trace.EndOf(result, int64(probe.before.seen)))
}

// runComparison compares a run with a trace, and stops it at the first error.
type runComparison struct {
	*comparison
	net  *sim.Network
	stop func()
	err  error
}

func (c *runComparison) Observe(m *sim.Event) {
	if c.err != nil {
		return
	}
	e := trace.FromModel(c.net, m)
	c.err = c.event(&e)
	if c.err != nil {
		c.stop()
	}
}

// Diff compares the events and ends of two traces, line by line, and returns a *Mismatch
// for the first difference. Their headers and comments may differ.
func Diff(ctx context.Context, expected, got string) (Summary, error) {
	a, b, err := openBoth(expected, got)
	if err != nil {
		return Summary{}, err
	}
	defer a.Close()
	defer b.Close()
	c := newComparison(a, got, b.Header.Timing)
	var e trace.Event
	for ctx.Err() == nil {
		if err := b.Next(&e); errors.Is(err, io.EOF) {
			return c.end(b.End)
		} else if err != nil {
			return Summary{}, err
		}
		if err := c.event(&e); err != nil {
			return Summary{}, err
		}
	}
	return Summary{}, ctx.Err()
}

func openBoth(first, second string) (a, b *trace.Reader, err error) {
	if a, err = trace.Open(first); err != nil {
		return nil, nil, err
	}
	if b, err = trace.Open(second); err != nil {
		a.Close()
		return nil, nil, err
	}
	return a, b, nil
}

// comparison compares the events of a run, or of a second trace, with an expected trace.
type comparison struct {
	expected    *trace.Reader
	other       string
	otherTiming int
	before      *recent
}

func newComparison(expected *trace.Reader, other string, otherTiming int) *comparison {
	return &comparison{expected, other, otherTiming, newRecent(linesBefore)}
}

func (c *comparison) event(got *trace.Event) error {
	var want trace.Event
	switch err := c.expected.Next(&want); {
	case errors.Is(err, io.EOF):
		return c.explain(&Mismatch{Cycle: got.Cycle, Expected: c.expected.End.String(), Got: got.String(),
			Problem: "an event came after the expected end"}, got.Packet)
	case err != nil:
		return err
	case want != *got:
		return c.explain(&Mismatch{Cycle: min(want.Cycle, got.Cycle), Expected: want.String(), Got: got.String(),
			Problem: difference(&want, got)}, want.Packet, got.Packet)
	}
	c.before.add(got)
	return nil
}

func (c *comparison) end(got trace.End) (Summary, error) {
	var want trace.Event
	switch err := c.expected.Next(&want); {
	case err == nil:
		return Summary{}, c.explain(&Mismatch{Cycle: want.Cycle, Expected: want.String(), Got: got.String(),
			Problem: "the events ended early"}, want.Packet)
	case !errors.Is(err, io.EOF):
		return Summary{}, err
	case c.expected.End != got:
		return Summary{}, c.explain(&Mismatch{Cycle: min(c.expected.End.Cycles, got.Cycles), Expected: c.expected.End.String(),
			Got: got.String(), Problem: "the events are the same, but the runs end differently"})
	}
	return summaryOf(got, c.expected.Header.Timing), nil
}

func (c *comparison) explain(m *Mismatch, packets ...trace.PacketID) *Mismatch {
	r := c.expected
	m.heading = fmt.Sprintf("%s:%d: %s differs", r.Name, r.Line(), c.other)
	m.blocks = []block{{"Before it, on both sides", c.before.lines()}}
	m.addContext(r.Name, r.Line(), false, packets...)
	m.notes = revisionNotes(r, c.other, c.otherTiming)
	return m
}

// difference says in a few words how two unequal events differ.
func difference(want, got *trace.Event) string {
	if want.Node != got.Node || want.Port != got.Port || want.Kind != got.Kind || want.Packet != got.Packet {
		return "another event came"
	}
	var parts []string
	if want.Cycle != got.Cycle {
		parts = append(parts, fmt.Sprintf("the cycle is %d, not %d", got.Cycle, want.Cycle))
	}
	return strings.Join(append(parts, fieldDifferences(want, got, slices.Collect(trace.Fields), true)...), "; ")
}

// fieldDifferences compares the VL and some fields. Unless it is strict, a field that one side omits is equal.
func fieldDifferences(want, got *trace.Event, fields []trace.Field, strict bool) (parts []string) {
	if want.VL != got.VL {
		parts = append(parts, fmt.Sprintf("the VL is %d, not %d", got.VL, want.VL))
	}
	for _, f := range fields {
		w, wanted := want.Get(f)
		g, given := got.Get(f)
		switch {
		case wanted && given && w != g:
			parts = append(parts, fmt.Sprintf("%s is %s, not %s", f, f.Format(g), f.Format(w)))
		case strict && wanted != given:
			parts = append(parts, fmt.Sprintf("%s is on one side only", f))
		}
	}
	return parts
}
