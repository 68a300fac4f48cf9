package sizing

import (
	"context"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/internal/text"
)

// noteSpare says if the answer for one knob leaves far more memory than the targets need. It takes away
// what the answer's run never used, and runs that once. The answer stands without this advice, so nothing here fails it.
func (x explainer) noteSpare(ctx context.Context, a *Answer, p point) {
	const farLess = 0.75
	first := p.trials[0]
	s, err := x.scenario.With(p.sets...)
	if err != nil {
		return
	}
	net := s.Network()
	sp, err := newSpace(s, net, Question{Knobs: []string{AllMemories}, Targets: x.Targets}, x.loops.longestPacket())
	if err != nil {
		return
	}
	lean := sp.trimmed(sp.own(), peaksOf(net, first.result), x.loops.all)
	if (&pricer{space: sp, objective: SRAM}).price(lean) > farLess*SRAM.of(s, nil) {
		return
	}
	t, err := x.try(ctx, slices.Concat(p.sets, sp.sets(lean)), first.window, first.seed)
	if err != nil || x.judge.decision(point{trials: []trial{t}}) == misses {
		return
	}
	a.Spare = &Spare{t.result.SRAMBytes, fmt.Sprintf("Other memories hold far more than they need: a run with %s of SRAM met the targets too. %s",
		text.Size(t.result.SRAMBytes), SizeThemAll)}
	a.Notes = append(a.Notes, a.Spare.Note)
}

// SizeThemAll is the advice that goes with a Spare.
const SizeThemAll = "--knob " + AllMemories + " sizes every memory together."

// noteFree says if the objective is the same at both ends of one knob's range.
func (x explainer) noteFree(a *Answer, p point) {
	smallest, lowErr := x.scenario.With(x.loops.reach.smallest...)
	largest, highErr := x.scenario.With(x.loops.reach.largest...)
	if traffic := p.trials[0].result; lowErr == nil && highErr == nil && x.objective.of(smallest, traffic) == x.objective.of(largest, traffic) && x.knob.least < x.knob.most {
		a.note("The switches' %s does not depend on %s.", x.objective.Noun(), x.knob.key)
	}
}
