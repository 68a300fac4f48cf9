package sizing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/text"
)

// The causes that a search finds for itself. Any other is a bench.Cause.
const (
	causeCreditLimit = "credit-limit"
	causeOtherBuffer = "other-buffer"
	causeOfferedLoad = "offered-load"
	causeIdleLatency = "idle-latency"
	causeUnmeasured  = "unmeasured"
	causeMax         = "max-too-small"
	causeUndecided   = "undecided"
	causeConflict    = "conflicting-targets"
)

func (p *Plan) formulas() (*ClosedForm, *PFC) {
	h, isKnob := closedform.Binding(p.hops, func(h closedform.Hop) bool { return p.sized[h.Name] })
	if !isKnob {
		var found bool
		h, found = closedform.Binding(p.hops, closedform.IntoSwitch)
		if !found {
			return nil, nil
		}
	}
	need, _ := h.Need()
	headroom := closedform.PFCHeadroom(h.Link)
	return &ClosedForm{
		Link: h.Name, Gbps: h.Link.Rate.Gbps(), Load: h.Load, PacketBytes: h.Length, Terms: h.Terms, LoopNS: h.Total(),
		Packets: int(need / h.Footprint()), Bytes: need, Ceiling: h.Ceiling(), IsKnob: isKnob,
	}, &PFC{Bytes: headroom.Total(), Terms: headroom, Assumptions: closedform.PFCAssumptions}
}

func (a *Answer) note(format string, args ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, args...))
}

func (s *search) label(steps int) string { return text.Size(s.size(steps)) }

func (s *search) explainAnswer(a *Answer, found int) {
	trials := s.points[found].trials
	result := trials[0].result
	a.Status, a.Bytes, a.SRAMBytes, a.SRAM, a.Warnings = Met, new(s.size(found)), &result.SRAMBytes, &result.SRAM, result.Warnings
	miss, _ := s.lastMiss(found)
	a.Range = &Range{s.size(max(miss+1, s.least)), s.size(found)}
	for _, t := range trials[len(s.seeds):] {
		a.FreshSeeds = append(a.FreshSeeds, t.seed)
	}
	if trials[0].window != s.given {
		a.Sets = trials[0].window.sets()
	}
	a.Use = append([]string{s.setting(found)}, a.Sets...)
	if result.Fabric != nil {
		var tiers []string
		for _, t := range result.Fabric.Tiers {
			tiers = append(tiers, t.Name+" "+text.Size(t.SRAMBytes))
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
	s.noteDoubts(a, found)
	if miss != none && !slices.Contains(s.decisions(s.points[miss])[:len(s.Targets)], misses) {
		a.note("A smaller size would meet the latency target only by holding %s back. A throughput target for that entry allows it.", s.summary(miss).Throttled)
	}
	for _, steps := range s.tried() {
		if check := slices.Index(s.decisions(s.points[steps]), misses); steps > found && check >= 0 {
			a.note("More is not always better: %s fails again, where %s.", s.label(steps), s.describe(steps, check))
			break
		}
	}
}

func (a *Answer) explainLoop(loop []bench.DeadlockHop) {
	const named = 8
	var ports []string
	for _, hop := range loop[:min(len(loop), named)] {
		ports = append(ports, fmt.Sprintf("%s port %d", hop.Switch, hop.Port))
	}
	if len(loop) > named {
		ports = append(ports, fmt.Sprintf("%d more", len(loop)-named))
	}
	a.Status, a.Cause = Unreachable, string(bench.CauseDeadlockRisk)
	a.Reason = fmt.Sprintf("The routes have a credit loop that the traffic can close, on VL%d of %s. It can deadlock with any buffer; use a routing without one, such as updn.",
		loop[0].VL, strings.Join(ports, ", "))
}

// noteLosses keeps a size from looking good because it throws packets away.
func (a *Answer) noteLosses(r *bench.Result) {
	for _, t := range r.Traffic {
		if t.DroppedPackets > 0 {
			a.note("At this size %s loses %s of its packets. A target on dropped_packets or lost_messages bounds the loss.",
				t.Name, Share.Format(t.ShareOfPackets(t.DroppedPackets)))
		}
	}
}

// faults are the verdicts that say more than a closed form for perfect links.
var faults = []bench.Cause{
	bench.CauseBitErrors, bench.CauseReplays, bench.CauseLostCredit, bench.CauseOutage, bench.CauseNoRoute, bench.CauseStalledHost,
	bench.CauseLifetime, bench.CauseReordering, bench.CauseRetransmission, bench.CauseConnectionFailed, bench.CauseCongestionControl,
}

// describe says how a size fares against a target.
func (s *search) describe(steps, target int) string {
	t, r := s.checks[target], s.worst(s.points[steps], target)[0]
	if r.void != "" && t.figure.longRun {
		return r.entry + " cannot carry what it offers"
	}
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
		for _, r := range t.read(one.result) {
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

func (s *search) noteDoubts(a *Answer, steps int) {
	p := s.points[steps]
	for i := range s.Targets {
		if r := s.worst(p, i)[0]; r.doubt != "" {
			a.note("For %s, %s.", r.entry, r.doubt)
		}
	}
	var harmless string
	if s.mayLengthen && s.dependable(p) {
		harmless = fmt.Sprintf(" At that pace the targets still hold %d windows later.", creepWindows)
	}
	if r := p.trials[0].result; !steady(p.trials) && r.Unsettled != "" {
		a.note("The runs had not settled: %s.%s", r.Unsettled, harmless)
	}
}

func (s *search) explainMiss(ctx context.Context, a *Answer) (err error) {
	best := s.best()
	if a.Cause, a.Reason, err = s.reason(ctx, best); err != nil {
		return err
	}
	a.Status, a.Best, a.Warnings = Unreachable, new(s.summary(best)), s.points[best].trials[0].result.Warnings
	s.noteDoubts(a, best)
	return nil
}

// reason names what more of the knob cannot cure, for the entry that misses its target.
func (s *search) reason(ctx context.Context, best int) (cause, sentence string, err error) {
	if s.decision(s.points[best]) == undecided {
		return causeUndecided, fmt.Sprintf("At %s the runs cannot tell whether the targets are met. %s", s.label(best), s.sharpen()), nil
	}
	// The target to explain is one that no size meets.
	missed := s.missed(best)
	i := slices.IndexFunc(missed, func(t int) bool {
		return !slices.ContainsFunc(s.tried(), func(steps int) bool { return !slices.Contains(s.missed(steps), t) })
	})
	if i == none {
		return causeConflict, s.conflict(), nil
	}
	t, r := s.checks[missed[i]], s.worst(s.points[best], missed[i])[0]
	if t.figure.load != nil && t.atLeast() {
		for d := range s.scenario.Demands() {
			if d.Entry == r.entry && t.figure.load(t.Bound, d.Load) > d.Load {
				return causeOfferedLoad, fmt.Sprintf("The senders of %s offer only %s; raise their load, or bound delivered_share instead.", d.Entry, Share.Format(d.Load)), nil
			}
		}
	}
	// The largest size shows what is left when the knob is out of the way.
	at := s.most
	if !s.levelsOff(best) {
		at = best
	}
	found, verdict, err := s.verdict(ctx, at, t, r.entry)
	if t.Unit == Nanoseconds && !t.atLeast() && r.void == "" && !t.holds(r.least) {
		return causeIdleLatency, fmt.Sprintf("Even the fastest sample of %s takes %s. %s", r.entry, t.Unit.Format(r.least), verdict), err
	}
	if slices.Contains(faults, found) {
		return string(found), verdict, err
	}
	cause, sentence = s.creditReason(r.entry)
	if cause != "" {
		return cause, sentence, err
	}
	switch {
	case r.void == "" && found == bench.CauseNone && t.Unit == Nanoseconds:
		return string(found), "The time that is left is spent on wires, or behind messages that come at the same time, and no buffer shortens that. " + verdict, err
	case r.void == "":
		return string(found), verdict, err
	case t.figure.list != "traffic" || !trafficOf(s.points[at].trials[0].result, r.entry).Saturated:
		found = causeUnmeasured
	}
	return string(found), fmt.Sprintf("At every size %s. %s", s.describe(best, missed[i]), verdict), err
}

func (s *search) conflict() string {
	if len(s.checks) > len(s.Targets) {
		return "Each target is met at some size, but no size meets them all without holding traffic back. A throughput target says how much an entry must carry."
	}
	return "Each target is met at some size, but no size meets them all."
}

func (s *search) sharpen() string {
	if s.mayLengthen {
		return "Raise run.max_packets for longer runs, or leave the targets more room."
	}
	return "The seeds differ by too much; leave the targets more room."
}

// verdict returns what limits one entry at a size. That takes another run if there are several.
func (s *search) verdict(ctx context.Context, steps int, t Target, entry string) (bench.Cause, string, error) {
	first := s.points[steps].trials[0]
	if t.figure.list == "traffic" && len(first.result.Traffic) > 1 {
		var err error
		if first, err = s.try(ctx, steps, first.window, first.seed, entry); err != nil {
			return "", "", err
		}
	}
	return first.result.BottleneckCause, fmt.Sprintf("At %s: %s", s.label(steps), first.result.Bottleneck), nil
}

// creditReason finds a credit loop on an entry's way that stays too long for the largest size.
func (s *search) creditReason(entry string) (cause, sentence string) {
	_, hops := s.findHops(s.scenario.Network(), func(name string) bool { return name == entry })
	for _, h := range hops {
		if _, possible := h.Need(); !possible {
			return causeCreditLimit, fmt.Sprintf("The credit limit of %s holds %s to %s of its rate, whatever the buffer. "+
				"Raise link.credit_block, shorten the cable, or spread the traffic over more VLs.", text.Size(h.Limit()), h.Name, Share.Format(h.Ceiling()))
		}
	}
	largest, err := s.at(s.most)
	if err != nil {
		return "", ""
	}
	net := largest.Network()
	for _, h := range hops {
		port := net.Settings(h.Receiver)
		pooled := h.AtSwitch && port.Shared.Size+net.Switches[h.Receiver.Node].Shared.Size > 0
		need, _ := h.Need()
		if s.sized[h.Name] && !pooled && port.Input[h.VL] < need {
			return causeMax, fmt.Sprintf("The credit loop from %s needs %s by the closed form, and the search ends at %s. Raise --max.",
				h.Name, text.Size(need), s.label(s.most))
		}
		if !s.sized[h.Name] && !pooled && h.Capacity < need {
			return causeOtherBuffer, fmt.Sprintf("%s does not set the buffer of %s, which has %s and needs %s by the closed form. Raise that one, or make it the --knob.",
				s.Knob, h.Name, text.Size(h.Capacity), text.Size(need))
		}
	}
	return "", ""
}
