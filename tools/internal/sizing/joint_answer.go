package sizing

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/units"
)

// sizeJointly answers a question with several knobs, or with one that is no memory.
func sizeJointly(ctx context.Context, t *tester, a *Answer) error {
	j, x := &joint{tester: t}, explainer{t}
	found, err := j.find(ctx)
	if j.jury != nil {
		for _, r := range j.jury.all() {
			a.Runs = append(a.Runs, x.summary(r.point))
		}
	}
	switch {
	case err != nil:
		if j.best.passes {
			a.Best = new(x.summary(j.best.point))
		}
		return err
	case !found.passes:
		return j.explainMiss(ctx, a, found)
	}
	settings, err := j.settings(ctx, found)
	if err != nil {
		return err
	}
	x.accept(a, found.point)
	a.Settings, a.Best = settings, nil
	j.noteFree(a)
	j.noteIdle(a)
	j.noteUntargeted(a, found)
	x.noteWhatPassingHides(a, found.point)
	return nil
}

func (j *joint) explainMiss(ctx context.Context, a *Answer, best ruling) error {
	x := explainer{j.tester}
	m := miss{best: labelled{best.point, "the nearest miss"}}
	m.largest = m.best
	if largest, tried := j.jury.ruled(j.space.largest()); tried {
		m.largest = labelled{largest.point, "the largest values"}
	}
	for _, r := range j.jury.all() {
		m.tried = append(m.tried, r.point)
	}
	if err := x.explainMiss(ctx, a, m); err != nil {
		return err
	}
	a.Best = new(x.summary(best.point))
	return nil
}

// settings lists an answer's values, each with what one step less would bring. The search has run those already.
func (j *joint) settings(ctx context.Context, found ruling) (all []Setting, err error) {
	values := j.space.values(found.design)
	for i, d := range j.space.dials {
		rung := found.design[i]
		s := Setting{Key: d.key, Value: values[i], Unit: figure.Bytes, Idle: j.used.idle(d) || d.kind == vl15Buffer && !d.named}
		switch {
		case d.kind.count:
			s.Unit = figure.Count
		case (d.kind.role == queue || d.kind.role == reserve) && !d.bare:
			s.Packets = d.counts[rung]
		}
		if d.ofOneVL() {
			s.VL = &d.vls[0]
		}
		if rung > 0 {
			s.Less, err = j.less(ctx, found, i)
			if err != nil {
				return nil, err
			}
		}
		all = append(all, s)
	}
	return all, nil
}

func (j *joint) less(ctx context.Context, found ruling, i int) (*Less, error) {
	d := found.design.with(i, found.design[i]-1)
	less := &Less{Value: j.space.values(d)[i], Saves: j.walker.price(found.design) - j.walker.price(d)}
	switch {
	case math.IsInf(less.Saves, -1): // the scenario refuses it
		return nil, nil
	case less.Saves < 0 && !j.walker.free[i]:
		return less, nil
	}
	r, judged := j.jury.ruled(d)
	failed := j.jury.failed
	if !judged || r.stage < seeded {
		var err error
		r, err = j.screen.over(ctx, d, j.seeds)
		if err != nil {
			return nil, err
		}
		failed = j.screen.failed
	}
	checks := failed(r)
	if len(checks) == 0 { // the descent would have taken this step, had the jury passed it
		return nil, fmt.Errorf("%w: a step of %s was left untried", bench.ErrCheck, j.space.dials[i].key)
	}
	// A sure miss tells more than a near one, and a target more than the rule against throttling.
	decisions := j.judge.decisions(r.point)
	check := checks[max(slices.IndexFunc(checks, func(c int) bool { return decisions[c] == misses }), 0)]
	summary := explainer{j.tester}.summary(r.point)
	less.Undecided = decisions[check] != misses
	if check < len(j.Targets) {
		less.Target, less.Result = &check, &summary.Values[check]
	} else {
		less.Throttled = j.judge.worst(r.point, check)[0].entry
	}
	return less, nil
}

// noteFree names the knobs that the objective does not depend on.
func (j *joint) noteFree(a *Answer) {
	var keys []string
	priced, shapes := false, false
	for i, d := range j.space.dials {
		if j.walker.free[i] && d.named {
			keys, shapes = append(keys, d.key), shapes || d.kind.role == shape
		}
		priced = priced || !j.walker.free[i]
	}
	if len(keys) == 0 {
		return
	}
	outcome := "the least that meets the targets"
	if priced {
		outcome += " with the least " + j.objective.Noun()
	}
	if shapes && j.objective == SRAM {
		outcome += ". To count what that costs, use --minimise area"
	}
	a.note("The switches' %s does not depend on %s. The answer has %s.", j.objective.Noun(), strings.Join(keys, " or "), outcome)
}

// noteIdle keeps a VL with no traffic from passing for a usable one.
func (j *joint) noteIdle(a *Answer) {
	var names []string
	for vl := range units.VL15 {
		serving := slices.DeleteFunc(slices.Clone(j.space.dials), func(d *dial) bool { return !d.ofOneVL() || d.vls[0] != vl })
		if len(serving) > 0 && !slices.ContainsFunc(serving, func(d *dial) bool { return !j.used.idle(d) }) {
			names = append(names, fmt.Sprint(vl))
		}
	}
	switch {
	case len(names) > 0:
		a.note("No packet uses VL %s, so the memories there are too small to take one. Add the traffic that the chip must carry, or lower vls.", strings.Join(names, " or "))
	case slices.ContainsFunc(j.space.dials, j.used.idle):
		a.note("A memory that no packet uses is too small to take one. If other hosts may use a VL, add their traffic.")
	}
}

// noteUntargeted reports each traffic entry that pays for the savings, because no target protects it.
func (j *joint) noteUntargeted(a *Answer, found ruling) {
	const kept = 0.9
	for _, e := range found.trials[0].result.Traffic {
		var most float64
		for _, r := range j.scan {
			most = max(most, assuredThroughput(r.trials[0].traffic(e.Name)))
		}
		targeted := slices.ContainsFunc(j.Targets, func(t Target) bool { return t.figure.Scope == figure.Traffic && t.covers(e.Name) })
		if !targeted && e.Throughput < kept*most {
			a.note("%s has no target, and gets a throughput of %s where other designs give it %s. A target for it keeps what it needs.",
				e.Name, figure.Share.Precise(e.Throughput), figure.Share.Precise(most))
		}
	}
}
