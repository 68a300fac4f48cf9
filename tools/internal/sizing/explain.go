package sizing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/tools/internal/loop"
)

// The causes that a search finds for itself. Any other is a bench.Cause.
const (
	causeCreditLimit = "credit-limit"
	causeOtherBuffer = "other-buffer"
	causeOfferedLoad = "offered-load"
	causeIdleLatency = "idle-latency"
	causeUnmeasured  = "unmeasured"
	causeConflict    = "conflicting-targets"
)

func (p *Plan) formulas() (*ClosedForm, *PFC) {
	h, isKnob := loop.Binding(p.hops, func(h loop.Hop) bool { return p.sized[h.Name] })
	if !isKnob {
		var found bool
		if h, found = loop.Binding(p.hops, loop.IntoSwitch); !found {
			return nil, nil
		}
	}
	need, _ := h.Need()
	headroom := loop.PFCHeadroom(h.Link)
	return &ClosedForm{
		Link: h.Name, Gbps: h.Link.Rate.Gbps(), Load: h.Load, PacketBytes: h.Length, Terms: h.Terms, LoopNS: h.Total(),
		Packets: int(need / h.Footprint()), Bytes: need, Ceiling: h.Ceiling(), IsKnob: isKnob,
	}, &PFC{Bytes: headroom.Total(), Terms: headroom, Assumptions: loop.PFCAssumptions}
}

func (a *Answer) note(format string, args ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, args...))
}

func (s *search) label(steps int) string { return quantity.FormatSize(s.size(steps)) }

func (s *search) explainAnswer(a *Answer, found int) {
	result := s.points[found].trials[0].result
	a.Status, a.Bytes, a.SRAMBytes, a.SRAM, a.Warnings = Met, new(s.size(found)), &result.SRAMBytes, &result.SRAM, result.Warnings
	if result.Fabric != nil {
		var tiers []string
		for _, t := range result.Fabric.Tiers {
			tiers = append(tiers, t.Name+" "+quantity.FormatSize(t.SRAMBytes))
		}
		a.note("SRAM is that of the fabric's largest chip, which the knob may not size. By tier: %s.", strings.Join(tiers, ", "))
	}
	if found == s.least {
		a.note("The least size that the scenario accepts already meets the targets.")
	}
	for i := range s.Targets {
		s.noteSenders(a, found, i)
	}
	a.noteLosses(result)
	s.noteNoise(a, found)
	s.noteDoubts(a, found)
	for _, steps := range s.tried() {
		if missed := s.missed(steps); steps > found && len(missed) > 0 {
			a.note("More is not always better: %s fails again, where %s.", s.label(steps), s.describe(steps, missed[0]))
			break
		}
	}
}

// noteLosses keeps a size from looking good because it throws packets away.
func (a *Answer) noteLosses(r *bench.Result) {
	for _, t := range r.Traffic {
		if t.DroppedPackets > 0 {
			a.note("At this size %s loses %s of its packets, and a latency counts only what arrives. A target on dropped_packets bounds the loss.",
				t.Name, Share.Format(t.ShareOfPackets(t.DroppedPackets)))
		}
	}
}

// faults are the verdicts that say more than a closed form for perfect links.
var faults = []bench.Cause{
	bench.CauseBitErrors, bench.CauseReplays, bench.CauseLostCredit, bench.CauseOutage, bench.CauseNoRoute, bench.CauseStalledHost,
	bench.CauseLifetime, bench.CauseRetransmission, bench.CauseConnectionFailed, bench.CauseCongestionControl,
}

// describe says how a size fares against a target.
func (s *search) describe(steps, target int) string {
	t, r := s.Targets[target], s.worst(s.points[steps], target)[0]
	if r.void != "" {
		return fmt.Sprintf("%s has no %s (%s)", r.entry, t.Figure, r.void)
	}
	return fmt.Sprintf("%s of %s is %s", t.Figure, r.entry, t.Unit.Format(r.value))
}

// noteSenders reports the slowest sender that a passing mean hides.
func (s *search) noteSenders(a *Answer, found, target int) {
	t := s.Targets[target]
	var slowest *reading
	for _, one := range s.points[found].trials {
		for _, r := range one.readings[target] {
			if len(r.senders) > 0 && (slowest == nil || slices.Min(r.senders) < slices.Min(slowest.senders)) {
				slowest = &r
			}
		}
	}
	if slowest == nil || !t.atLeast() {
		return
	}
	if short := slices.DeleteFunc(slices.Clone(slowest.senders), t.holds); len(short) > 0 {
		a.note("The mean meets %s, but %d of the %d senders of %s fall short, the slowest at %s. A target on min_throughput holds every sender.",
			t.Text, len(short), len(slowest.senders), slowest.entry, t.Unit.Format(slices.Min(short)))
	}
}

// noteNoise reports an answer that other seeds might move.
func (s *search) noteNoise(a *Answer, found int) {
	const remedy = "A longer run.duration sharpens it."
	if len(s.seeds) == 1 {
		a.note("One seed says nothing of noise; use --seeds 3 or more before you rely on the answer.")
		return
	}
	for _, steps := range s.tried() {
		if r := s.run(steps); steps < found && r.SeedsMet > 0 {
			a.note("Noise blurs the answer: %s already meets the targets with %d of %d seeds. %s", s.label(steps), r.SeedsMet, r.Seeds, remedy)
			return
		}
	}
	for _, steps := range []int{found, max(found-1, s.least)} {
		for i, v := range s.run(steps).Values {
			t := s.Targets[i]
			worst, best := t.margin(v.Worst), t.margin(v.Best)
			if spread := best - worst; v.Void == "" && v.Met == (steps == found) && max(worst, -best) < spread {
				a.note("Noise blurs the answer: at %s, %s is nearer to its bound than the seeds are to each other (%s to %s). %s",
					s.label(steps), t.Figure, t.Unit.Format(v.Worst), t.Unit.Format(v.Best), remedy)
				return
			}
		}
	}
}

func (s *search) noteDoubts(a *Answer, steps int) {
	for i := range s.Targets {
		if r := s.worst(s.points[steps], i)[0]; r.doubt != "" {
			a.note("For %s, %s.", r.entry, r.doubt)
		}
	}
}

func (s *search) explainMiss(a *Answer) {
	best := s.best()
	a.Status, a.Best, a.Warnings = Unreachable, new(s.run(best)), s.points[best].trials[0].result.Warnings
	a.Cause, a.Reason = s.reason(best)
	s.noteDoubts(a, best)
}

// reason names what more of the knob cannot cure.
func (s *search) reason(best int) (cause, sentence string) {
	// The target to explain is one that no size meets.
	target := slices.IndexFunc(s.missed(best), func(t int) bool {
		return !slices.ContainsFunc(s.tried(), func(steps int) bool { return !slices.Contains(s.missed(steps), t) })
	})
	if target == none {
		return causeConflict, "Each target is met at some size, but no size meets them all."
	}
	target = s.missed(best)[target]
	t, r := s.Targets[target], s.worst(s.points[best], target)[0]
	if t.figure.load != nil && t.atLeast() {
		for d := range s.scenario.Demands() {
			if d.Entry == r.entry && t.figure.load(t.Bound, d.Load) > d.Load {
				return causeOfferedLoad, fmt.Sprintf("The senders of %s offer only %s; raise their load, or bound delivered_share instead.", d.Entry, Share.Format(d.Load))
			}
		}
	}
	if t.Unit == Nanoseconds && !t.atLeast() && r.void == "" && !t.holds(r.least) {
		return causeIdleLatency, fmt.Sprintf("Even the fastest sample of %s takes %s. %s", r.entry, t.Unit.Format(r.least), s.verdict(best))
	}
	if found := s.points[best].trials[0].result.BottleneckCause; slices.Contains(faults, found) {
		return string(found), s.verdict(best)
	}
	if cause, sentence = s.creditReason(); cause != "" {
		return cause, sentence
	}
	if r.void != "" {
		return causeUnmeasured, fmt.Sprintf("At every size %s. %s", s.describe(best, target), s.verdict(s.most))
	}
	// The largest size shows what is left when the knob is out of the way.
	at := s.most
	if !s.levelsOff(best) {
		at = best
	}
	return string(s.points[at].trials[0].result.BottleneckCause), s.verdict(at)
}

func (s *search) verdict(steps int) string {
	return fmt.Sprintf("At %s: %s", s.label(steps), s.points[steps].trials[0].result.Bottleneck)
}

// creditReason finds a credit loop that stays too long however large the knob is.
func (s *search) creditReason() (cause, sentence string) {
	for _, h := range s.hops {
		if _, possible := h.Need(); !possible {
			return causeCreditLimit, fmt.Sprintf("The credit limit of %s holds %s to %s of its rate, whatever the buffer. "+
				"Raise link.credit_block, shorten the cable, or spread the traffic over more VLs.", quantity.FormatSize(h.Limit()), h.Name, Share.Format(h.Ceiling()))
		}
	}
	largest, err := s.at(s.most)
	if err != nil {
		return "", ""
	}
	net := largest.Network()
	for _, h := range s.hops {
		port := net.Settings(h.Receiver)
		pooled := h.AtSwitch && port.Shared.Size+net.Switches[h.Receiver.Node].Shared.Size > 0
		if need, _ := h.Need(); !s.sized[h.Name] && !pooled && h.Capacity < need {
			return causeOtherBuffer, fmt.Sprintf("%s does not set the buffer of %s, which has %s and needs %s by the closed form. Raise that one, or make it the --knob.",
				s.Knob, h.Name, quantity.FormatSize(h.Capacity), quantity.FormatSize(need))
		}
	}
	return "", ""
}
