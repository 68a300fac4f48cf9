package compare

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/tools/internal/tail"
)

// resolution is the least share of a figure that counts as a difference. A histogram's bucket is this wide.
const resolution = 1e-3

// newComparison sums up designs that have their samples.
func newComparison(designs []*Design, seeds []uint64, requested []*figure.Figure) (c *Comparison, err error) {
	c = &Comparison{Version: version, TimingRevision: sim.TimingRevision, Seeds: seeds, Designs: designs, Differences: []Difference{}, Notes: []string{}}
	for _, d := range designs {
		c.Notes = append(c.Notes, d.merge(seeds)...)
	}
	if c.Settings, err = differingSettings(designs); err != nil {
		return nil, err
	}
	c.notePairing()
	c.chooseMeasures(requested)
	withIntervals := slices.DeleteFunc(slices.Concat(c.Main, c.Costs), func(m Measure) bool { return needsNoRun(m.Figure) })
	for _, d := range designs[1:] {
		for _, m := range d.samples[0].measures {
			if difference, found := subtract(d, designs[0], m, len(withIntervals)*(len(designs)-1)); found {
				c.Differences = append(c.Differences, difference)
			}
		}
	}
	c.Sentence = c.sentence()
	return c, nil
}

// merge fills in a design from its samples, and returns a note on each of its troubles.
func (d *Design) merge(seeds []uint64) (notes []string) {
	excuseDrift(d.samples)
	statuses := []bench.Status{bench.StatusOK, bench.StatusSaturated, bench.StatusFailed, bench.StatusDeadlock}
	worst := slices.MaxFunc(d.samples, func(a, b *sample) int { return slices.Index(statuses, a.status) - slices.Index(statuses, b.status) })
	d.Status, d.Bottleneck, d.Troubles, d.Warnings = worst.status, worst.bottleneck, []Trouble{}, []string{}
	for _, t := range troubles {
		i := slices.IndexFunc(d.samples, func(s *sample) bool { return s.troubles[t] != "" })
		if i >= 0 && (t != NearlySettled || !d.Has(NotSettled)) {
			d.Troubles = append(d.Troubles, t)
			notes = append(notes, fmt.Sprintf("%s %s, with seed %d: %s", d.Name, predicates[t], seeds[i], d.samples[i].troubles[t]))
		}
	}
	d.Settled = !worst.broken() && !d.Has(NotSettled) && !d.Has(NearlySettled)
	for _, s := range d.samples {
		d.Windows = append(d.Windows, s.window)
		for _, warning := range s.warnings {
			if !slices.Contains(d.Warnings, warning) {
				d.Warnings = append(d.Warnings, warning)
			}
		}
	}
	d.mergeFigures()
	return notes
}

func (d *Design) mergeFigures() {
	d.Figures, d.Tails = map[Measure]Value{}, map[string]tail.Curve{}
	for _, m := range d.samples[0].measures {
		var readings []figure.Reading
		var caveat Trouble
		for _, s := range d.samples {
			if reading, measured := s.readings[m]; measured {
				readings, caveat = append(readings, reading), worse(caveat, s.caveats[m])
			}
		}
		if len(readings) == len(d.samples) {
			estimate := figure.Combine(readings)
			if estimate.TooFewSamples {
				caveat = worse(caveat, FewSamples)
			}
			d.Figures[m] = Value{*estimate, caveat}
		}
	}
	d.SRAMBytes = int64(d.Figures[ofRun(figure.SRAM)].Mean)
	if power, known := d.Figures[ofRun(figure.Power)]; known {
		d.Cost = &bench.AreaPower{AreaMM2: d.Figures[ofRun(figure.Area)].Mean, PowerW: power.Mean}
	}
	for i, entry := range d.samples[0].entries {
		if _, known := d.Figures[Measure{entry, figure.Latency.P50}]; !known {
			continue
		}
		var curves []tail.Curve
		for _, s := range d.samples {
			curves = append(curves, s.tails[i])
		}
		d.Tails[entry] = tail.Mean(curves)
	}
}

func worse(a, b Trouble) Trouble {
	if a == "" || b != "" && slices.Index(troubles, b) < slices.Index(troubles, a) {
		return b
	}
	return a
}

// subtract returns a design's difference from the first, which is one of so many that are looked at.
func subtract(d, first *Design, m Measure, among int) (Difference, bool) {
	own, has := d.Figures[m]
	base, firstHas := first.Figures[m]
	if !has || !firstHas {
		return Difference{}, false
	}
	var pairs []figure.Reading
	for seed, s := range d.samples {
		pairs = append(pairs, figure.Reading{Value: s.readings[m].Value - first.samples[seed].readings[m].Value})
	}
	x := Difference{Design: d.Name, Measure: m, Value: Value{*figure.Combine(pairs), worse(own.Caveat, base.Caveat)}}
	if base.Mean != 0 {
		x.Relative = x.Mean / base.Mean
	}
	x.neutral = m.Figure.Better == "" || d.OtherTraffic && !needsNoRun(m.Figure)
	if d.confounded && !needsNoRun(m.Figure) {
		x.Caveat = worse(x.Caveat, OtherTraffic)
	}
	size := math.Abs(x.Mean)
	x.Clear = x.Caveat == "" && size > grain(m, d, first)*base.Mean
	if needsNoRun(m.Figure) {
		x.CI95 = new(0.0)
	} else {
		x.Clear = x.Clear && x.CI95 != nil && size > *x.CI95*widening(len(pairs), among)
	}
	return x, true
}

// grain returns the share by which a measure may differ through rounding alone. Without chance in
// the traffic it does so alike with every seed, so the interval does not cover it.
func grain(m Measure, designs ...*Design) float64 {
	if m.Figure.Scope.IsJob() || m.Figure == figure.SRAM {
		return 0
	}
	share := resolution
	for _, d := range designs {
		for _, s := range d.samples {
			if m.Figure.Scope == figure.Traffic && m.Figure.Better == figure.Higher {
				share = max(share, s.edges[m.Entry])
			}
		}
	}
	return share
}

// widening is Bonferroni's factor on 95% intervals, with which all of so many hold at once.
// Without it, a comparison of twenty figures would usually find a difference by chance.
func widening(seeds, intervals int) float64 {
	t := distuv.StudentsT{Sigma: 1, Nu: float64(seeds - 1)}
	return t.Quantile(1-0.025/float64(max(intervals, 1))) / t.Quantile(0.975)
}
