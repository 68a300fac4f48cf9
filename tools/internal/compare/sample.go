package compare

import (
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/runs"
	"github.com/ibchip/ibchip/tools/internal/tail"
)

// sample is what a comparison keeps of a run.
type sample struct {
	status     bench.Status
	bottleneck string
	unsettled  string
	warnings   []string
	window     runs.Window
	troubles   map[Trouble]string // with the reason, or the entry that has it

	measures []Measure // all, also those without a reading
	readings map[Measure]figure.Reading
	caveats  map[Measure]Trouble
	// edges has, by traffic entry, the share of its rate that a packet from each sender makes at the window's edge.
	edges map[string]float64

	clock   units.Frequency
	entries []string     // of the traffic
	tails   []tail.Curve // by entry
}

func newSample(s *bench.Scenario) *sample {
	return &sample{
		clock: s.Network().Clock, troubles: map[Trouble]string{},
		readings: map[Measure]figure.Reading{}, caveats: map[Measure]Trouble{}, edges: map[string]float64{},
	}
}

// Messages implements sim.MessageProbe.
func (s *sample) Messages(_ int, l sim.Latencies) { s.tails = append(s.tails, tail.Of(l, s.clock)) }

// broken reports whether the run has no figures of performance.
func (s *sample) broken() bool {
	return s.status == bench.StatusDeadlock || s.status == bench.StatusFailed
}

func (s *sample) take(r *bench.Result) error {
	settings, err := runs.SettingsOf(r.Scenario)
	s.status, s.bottleneck, s.warnings, s.window = r.Status, r.Bottleneck, r.Warnings, settings.Window
	s.unsettled = r.Unsettled
	s.findTroubles(r)
	for _, t := range r.Traffic {
		s.entries = append(s.entries, t.Name)
		if t.CI95 != nil && t.Packets > 0 { // else it is measured whole
			s.edges[t.Name] = float64(len(t.Sources)) / float64(t.Packets)
		}
	}
	for _, f := range figure.All() {
		for i, reading := range f.Read(r) {
			m := Measure{reading.Entry, f}
			s.measures = append(s.measures, m)
			caveat, meaningless := s.judge(r, f, i)
			if reading.Missing == "" && !meaningless {
				s.readings[m], s.caveats[m] = figure.Reading{Value: reading.Value, TooFewSamples: reading.TooFewSamples}, caveat
			}
		}
	}
	return err
}

func (s *sample) findTroubles(r *bench.Result) {
	note := func(t Trouble, has bool, why string) {
		if _, known := s.troubles[t]; has && !known {
			s.troubles[t] = why
		}
	}
	note(Deadlock, r.Status == bench.StatusDeadlock, r.Bottleneck)
	note(Failed, r.Status == bench.StatusFailed, r.Bottleneck)
	if s.broken() {
		return
	}
	note(Saturated, r.Status == bench.StatusSaturated, r.Bottleneck)
	note(NotSettled, drifts(r), r.Unsettled+". A longer window may settle it: see run.duration and run.max_packets.")
	note(NearlySettled, !r.Settled && !drifts(r), r.Unsettled+". The intervals allow for that.")
	for _, c := range r.Collectives {
		note(WrongResult, c.Wrong(), c.Name+" left some host with a wrong vector.")
		note(Unfinished, !c.Finished, c.Name+" had not finished; lengthen run.duration, or leave it out.")
		note(FellBack, c.FellBack, c.Name+" ran as "+c.Algorithm+".")
	}
	for _, w := range r.Workloads {
		note(Unfinished, !w.Finished, w.Name+" had not finished; lengthen run.duration, or leave it out.")
		note(FellBack, w.FellBack(), "some groups of "+w.Name+" got no tree.")
	}
	for _, t := range r.Traffic {
		note(Unfinished, t.Flows != nil && t.Flows.Unfinished > 0, t.Name+" has flows that had not finished.")
		note(MessagesLost, t.LostMessages > 0, "the latency of "+t.Name+" leaves them out.")
	}
}

// excuseDrift takes the samples that drift as nearly settled, if they are a quarter or less. The test
// of drift fails about one steady run in sixty, so with many runs some would usually fail it.
func excuseDrift(samples []*sample) {
	drifting := slices.DeleteFunc(slices.Clone(samples), func(s *sample) bool { return s.troubles[NotSettled] == "" })
	if 4*len(drifting) > len(samples) {
		return
	}
	for _, s := range drifting {
		s.troubles[NearlySettled] = s.unsettled + ". Few seeds show that, so it may be chance."
		delete(s.troubles, NotSettled)
		maps.DeleteFunc(s.caveats, func(_ Measure, t Trouble) bool { return t == NotSettled })
	}
}

// drifts reports whether a run's figures depend on its length by more than chance.
func drifts(r *bench.Result) bool { return !r.Settled && !r.Window.Steady }

// judge says why an entry's figure is not to be compared, if it is not, and whether it is not even to be shown.
func (s *sample) judge(r *bench.Result, f *figure.Figure, entry int) (caveat Trouble, meaningless bool) {
	if drifts(r) {
		caveat = NotSettled
	}
	switch {
	case needsNoRun(f):
		return "", false
	case s.broken():
		return "", true
	case f.Scope.IsJob():
		return "", f.Scope == figure.Collective && r.Collectives[entry].Wrong()
	case f.Distribution == nil:
		return caveat, false
	}
	// Losses this rare move no percentile.
	const rare = 1e-3
	switch t := &r.Traffic[entry]; {
	case t.Saturated:
		backlogGrows := t.CI95 != nil && t.CI95.Latency == nil
		return Saturated, backlogGrows && f.Distribution != figure.NetworkLatency
	case t.Flows != nil && t.Flows.Unfinished > 0:
		return Unfinished, false
	case float64(t.LostMessages) > rare*float64(t.MessagesCompleted):
		return MessagesLost, false
	case f.Distribution == figure.FlowCompletion: // it too is measured whole
		return "", false
	}
	return caveat, false
}

// needsNoRun reports whether a figure follows from the design alone.
func needsNoRun(f *figure.Figure) bool {
	return slices.Contains([]*figure.Figure{figure.SRAM, figure.Area, figure.TotalArea}, f)
}
