package sizing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/text"
)

// An explainer fills in an Answer from a search that has ended. It may ask the tester for one more run.
type explainer struct{ *tester }

func (a *Answer) note(format string, args ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, args...))
}

// accept makes a confirmed point the answer.
func (x explainer) accept(a *Answer, p point) {
	result := p.trials[0].result
	a.Status, a.SRAMBytes, a.SRAM, a.Warnings = Met, &result.SRAMBytes, &result.SRAM, result.Warnings
	a.Cost = result.Cost
	for _, t := range p.trials[len(x.seeds):] {
		a.FreshSeeds = append(a.FreshSeeds, t.seed)
	}
	if w := p.trials[0].window; w != x.budget.given {
		a.Sets = w.Sets()
	}
	a.Use = slices.Concat(p.sets, a.Sets)
	if result.Fabric != nil {
		var tiers []string
		for _, t := range result.Fabric.Tiers {
			tiers = append(tiers, t.Name+" "+text.Size(t.SRAMBytes))
		}
		caution := ", which the knob may not size"
		if x.space != nil {
			caution = "; the search minimises the sum over all chips"
		}
		a.note("SRAM is that of the fabric's largest chip%s. By tier: %s.", caution, strings.Join(tiers, ", "))
	}
}

// noteWhatPassingHides says what else the runs at an answer show.
func (x explainer) noteWhatPassingHides(a *Answer, p point) {
	for _, t := range x.Targets {
		a.noteSenders(t, p)
	}
	a.noteLosses(p.trials[0].result)
	x.noteCaveats(a, p)
}

// explainSize gives the answer of a search with one knob.
func (x explainer) explainSize(a *Answer, s *survey, found int) {
	p := s.points[found]
	x.accept(a, p)
	miss, _ := s.lastMiss(found)
	a.Bytes, a.Range = new(x.knob.size(found)), &Range{x.knob.size(max(miss+1, x.knob.least)), x.knob.size(found)}
	if found == x.knob.least {
		a.note("The least size that the scenario accepts already meets the targets.")
	}
	x.noteWhatPassingHides(a, p)
	if miss != none && !slices.Contains(x.judge.decisions(s.points[miss])[:len(x.Targets)], misses) {
		a.note("A smaller size would meet the latency target only by holding %s back. A throughput target for that entry allows it.", x.summary(s.points[miss]).Throttled)
	}
	for _, steps := range s.tried() {
		if check := slices.Index(x.judge.decisions(s.points[steps]), misses); steps > found && check >= 0 {
			a.note("More is not always better: %s fails again, where %s.", x.knob.label(steps), x.describe(s.points[steps], check))
			break
		}
	}
}

// noteLosses keeps a size from looking good because it throws packets away.
func (a *Answer) noteLosses(r *bench.Result) {
	for _, t := range r.Traffic {
		if t.DroppedPackets > 0 {
			a.note("At this size %s loses %s of its packets. A target on dropped_packets or lost_messages bounds the loss.",
				t.Name, figure.Share.Precise(t.ShareOfPackets(t.DroppedPackets)))
		}
	}
}

// noteSenders reports the slowest sender that a passing mean hides.
func (a *Answer) noteSenders(t Target, p point) {
	var slowest *evidence
	for _, one := range p.trials {
		for _, e := range t.evidence(one.result) {
			if len(e.senders) > 0 && (slowest == nil || slices.Min(e.senders) < slices.Min(slowest.senders)) {
				slowest = &e
			}
		}
	}
	if slowest == nil || !t.atLeast() {
		return
	}
	if short := slices.DeleteFunc(slices.Clone(slowest.senders), t.holds); len(short) > 0 {
		a.note("The mean meets %s, but %d of the %d senders of %s fall short, the slowest at %s. A target on min_throughput holds every sender.",
			t.Text, len(short), len(slowest.senders), slowest.entry, t.Unit.Precise(slices.Min(short)))
	}
}

// noteCaveats says where a point's figures are only rough, or had not settled.
func (x explainer) noteCaveats(a *Answer, p point) {
	for i := range x.Targets {
		if e := x.judge.worst(p, i)[0]; e.caveat != "" {
			a.note("For %s, %s.", e.entry, e.caveat)
		}
	}
	var harmless string
	if x.budget.mayLengthen && x.judge.dependable(p) {
		harmless = fmt.Sprintf(" At that pace the targets still hold %d windows later.", creepWindows)
	}
	if r := p.trials[0].result; !p.steady() && r.Unsettled != "" {
		a.note("The runs had not settled: %s.%s", r.Unsettled, harmless)
	}
}

// describe says how a size fares against a check.
func (x explainer) describe(p point, check int) string {
	t, e := x.judge.checks[check], x.judge.worst(p, check)[0]
	switch {
	case e.unusable == "":
		return fmt.Sprintf("%s of %s is %s", t.Figure, e.entry, t.Unit.Precise(e.value))
	case t.againstThrottling:
		return e.entry + " cannot carry what it offers"
	}
	return fmt.Sprintf("%s has no %s (%s)", e.entry, t.Figure, e.unusable)
}

func (x explainer) summary(p point) Run {
	first, d := p.trials[0].result, x.judge.decision(p)
	r := Run{
		Use: p.sets, SRAMBytes: first.SRAMBytes, Met: d == meets, Undecided: d == undecided, Seeds: len(p.trials),
		Steady: p.steady(), WindowNS: first.Window.LengthNS,
	}
	for _, one := range p.trials {
		if !slices.ContainsFunc(x.Targets, func(t Target) bool { return !t.met(t.evidence(one.result)[0]) }) {
			r.SeedsMet++
		}
	}
	for i, d := range x.judge.decisions(p) {
		all := x.judge.worst(p, i)
		if i < len(x.Targets) {
			r.Values = append(r.Values, Value{Entry: all[0].entry, Worst: all[0].value, Best: all[len(all)-1].value, Met: d == meets, Unusable: all[0].unusable})
		} else if d == misses {
			r.Throttled, r.SeedsMet = all[0].entry, 0
		}
	}
	return r
}
