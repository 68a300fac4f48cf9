package calibrate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/ibchip/ibchip/bench/internal/benchlog"
)

// The loss is the weighted sum of the rows' relative errors. These are in its units.
const (
	smoothing = 0.01 // below which an error counts as its square
	pull      = 0.01 // for a value that is e times its start, which settles what the logs leave open
	slight    = 0.05 // a loss that says nothing about a parameter
)

// search finds the values whose corrected estimates are nearest to the rows.
type search struct {
	ctx   context.Context
	rows  []*row
	start values
	free  []parameter
}

// weight is less for the tests that a model of hosts can follow less closely.
func weight(k benchlog.Kind) float64 { return tolerance(benchlog.Latency) / tolerance(k) }

func (s *search) loss(v *values) (sum float64) {
	miss := func(r *row, ns float64) float64 {
		e := math.Log(max(ns, 1) / r.NS)
		return weight(r.Kind) * math.Sqrt(e*e+smoothing*smoothing)
	}
	for _, r := range s.rows {
		e := estimate{v, r}
		if loss := miss(r, e.time()+r.correction); isWindowed(r.Benchmark) {
			// People take osu_bw for the rate of a steady stream, so that must come near it too.
			sum += 0.6*loss + 0.4*miss(r, e.interval())
		} else {
			sum += loss
		}
	}
	return sum
}

// origin is where the search for a time or a rate begins.
func (s *search) origin(p parameter) float64 {
	if p == pcie { // a faster bus changes nothing, so there would be no slope
		return max(s.start[p], 1.01*s.rows[0].perByte)
	}
	return cmp.Or(s.start[p], definitions[p].typical)
}

// descend improves the times and rates among some parameters, and returns the loss.
func (s *search) descend(v values, free []parameter) (values, float64) {
	free = slices.DeleteFunc(slices.Clone(free), parameter.isSize)
	origins, x := make([]float64, len(free)), make([]float64, len(free))
	for i, p := range free {
		origins[i] = s.origin(p)
		if v[p] != 0 && (p != pcie || v[p] > origins[i]) {
			x[i] = math.Log(v[p] / origins[i])
		}
	}
	objective := func(x []float64) (pulled float64) {
		for i, p := range free {
			v[p], pulled = p.within(origins[i]*math.Exp(x[i])), pulled+pull*x[i]*x[i]
		}
		return pulled + s.loss(&v)
	}
	if len(free) != 0 && s.ctx.Err() == nil {
		settings := &optimize.Settings{FuncEvaluations: 200 * len(free), Converger: &optimize.FunctionConverge{Absolute: 1e-3, Iterations: 8 * len(free)}}
		if best, err := optimize.Minimize(optimize.Problem{Func: objective}, x, settings, &optimize.NelderMead{SimplexSize: 0.3}); err == nil {
			x = best.X
		}
	}
	loss := objective(x)
	return v, loss
}

// candidates lists the values to try for a size: its start, and each size of a message that it could affect.
func (s *search) candidates(p parameter) []float64 {
	least, most := 0.0, 1024.0 // no adapter inlines more
	switch p {
	case fragment:
		least, most = 1<<10, 64<<10
	case eager:
		least, most = 1<<10, 1<<20
	}
	sizes := []float64{s.start[p], least}
	for _, r := range s.rows {
		if size := float64(r.Size); size > least && size <= most && definitions[p].shownBy(r.Benchmark) && !slices.Contains(sizes, size) {
			sizes = append(sizes, size)
		}
	}
	return sizes
}

// best improves all the free parameters. It tries the sizes one at a time, with the others fitted to each.
func (s *search) best(v values) values {
	v, loss := s.descend(v, s.free)
	for improved := true; improved; {
		improved = false
		for _, p := range slices.Backward(s.free) {
			if !p.isSize() {
				continue
			}
			for _, size := range s.candidates(p) {
				trial := v
				trial[p] = size
				if trial, l := s.descend(trial, s.free); l < loss-slight {
					v, loss, improved = trial, l, true
				}
			}
		}
	}
	return v
}

// prune puts each parameter back to its start if the rows do not determine it, and leaves the others free.
func (s *search) prune(v values) values {
	v, loss := s.descend(v, s.free)
	for _, p := range slices.Clone(s.free) {
		others := slices.DeleteFunc(slices.Clone(s.free), func(q parameter) bool { return q == p })
		with := func(value float64) (values, float64) {
			trial := v
			trial[p] = value
			return s.descend(trial, others)
		}
		matters := func(factor float64) bool {
			_, l := with(v[p] * factor)
			return l > loss+slight
		}
		back, l := with(s.start[p])
		determined := matters(2) && matters(0.5)
		switch price := definitions[p].price * float64(len(s.rows)); {
		case determined && p.isSize() && l <= loss+slight: // the rows bracket its start, and cannot tell more
			v, loss = s.descend(back, s.free)
		case l <= loss+price && price != 0, l <= loss+slight && !determined:
			s.free = others
			v, loss = s.descend(s.best(back), s.free)
		}
	}
	return v
}
