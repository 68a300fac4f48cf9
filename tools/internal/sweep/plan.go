package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/tools/internal/runs"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

// The limits of a sweep. A run is one seed of one point.
const (
	MaxPoints = 20_000
	MaxRuns   = 200_000
)

// Question is what to sweep.
type Question struct {
	Axes    vary.Grid
	Seeds   int              // for each point, from its scenario's own on
	Figures []*figure.Figure // that are asked for, beside those that every sweep has
}

// allFigures returns the figures that the results hold, in the order of the table.
func (q Question) allFigures() []*figure.Figure {
	return slices.DeleteFunc(figure.All(), func(f *figure.Figure) bool { return f.OnRequest && !slices.Contains(q.Figures, f) })
}

// Plan is a question whose points have been checked against a scenario.
type Plan struct {
	Question
	scenario *bench.Scenario
	document json.RawMessage // the scenario, filled in
	files    runs.FileDigests
	points   []point
}

type point struct {
	values   vary.Point
	scenario *bench.Scenario // nil if it is invalid
	problem  error           // why it is invalid
	seed     uint64          // of its first run
	digest   string          // of all that decides its results
}

// A Run is one seed of one valid point.
type Run struct {
	point *point
	seed  uint64
	index int // among all the runs of the plan
}

func (r Run) name() string { return fmt.Sprintf("%s-%d", r.point.digest, r.seed) }

// Shard returns which of n shards the run belongs to. Neighbours cost about the same, so they are dealt out in turn.
func (r Run) Shard(n int) int { return r.index % n }

// NewPlan refuses a sweep that is too large or has no valid point, as with an unknown key.
func NewPlan(base *bench.Scenario, q Question) (*Plan, error) {
	if err := checkAxes(q.Axes, q.Seeds); err != nil {
		return nil, err
	}
	document, err := base.MarshalJSON()
	if err != nil {
		return nil, err
	}
	p := &Plan{Question: q, scenario: base, document: document, files: runs.FileDigests{}}
	for _, values := range q.Axes.Points() {
		pt := point{values: values}
		pt.scenario, pt.problem = base.With(q.Axes.Sets(values)...)
		if pt.problem != nil {
			pt.problem = withoutPlace(pt.problem)
		} else if err := pt.identify(p.files); err != nil {
			return nil, err
		}
		p.points = append(p.points, pt)
	}
	if len(p.Runs()) == 0 {
		return nil, fmt.Errorf("no point of the sweep is valid; at %s: %w", p.label(&p.points[0]), p.points[0].problem)
	}
	return p, nil
}

func checkAxes(axes vary.Grid, seeds int) error {
	if err := axes.CheckKeys(); err != nil {
		return err
	}
	count := axes.Size()
	if count.Cmp(big.NewInt(MaxPoints)) > 0 {
		return fmt.Errorf("the sweep has %s points, and the limit is %d; take larger steps, or split it between folders", count, MaxPoints)
	}
	count.Mul(count, big.NewInt(int64(seeds)))
	if count.Cmp(big.NewInt(MaxRuns)) > 0 {
		return fmt.Errorf("the sweep has %s runs, and the limit is %d; take fewer seeds or points", count, MaxRuns)
	}
	return nil
}

// withoutPlace takes the file and line out of an error, so that results do not depend on how the path was typed.
func withoutPlace(err error) error {
	if located, ok := errors.AsType[*bench.ScenarioError](err); ok {
		bare := *located
		bare.File, bare.Line = "", 0
		return &bare
	}
	return err
}

func (p *Plan) label(pt *point) string { return strings.Join(p.Axes.Sets(pt.values), " ") }

// Runs lists the runs of the valid points.
func (p *Plan) Runs() (all []Run) {
	for i := range p.points {
		if pt := &p.points[i]; pt.scenario != nil {
			for s := range uint64(p.Seeds) {
				all = append(all, Run{pt, pt.seed + s, len(all)})
			}
		}
	}
	return all
}

// Warnings lists what the user should hear before the runs start: invalid points, and keys that change nothing.
func (p *Plan) Warnings() (warnings []string) {
	if i := slices.IndexFunc(p.points, func(pt point) bool { return pt.scenario == nil }); i >= 0 {
		warnings = append(warnings, fmt.Sprintf("%d of %d points will be marked invalid; at %s: %v",
			len(p.points)-len(p.Runs())/p.Seeds, len(p.points), p.label(&p.points[i]), p.points[i].problem))
	}
	stride := len(p.points)
	for _, axis := range p.Axes {
		stride /= len(axis.Values) // points so far apart differ in this axis alone
		idle := len(axis.Values) > 1
		for i := range p.points {
			idle = idle && (i/stride%len(axis.Values) == 0 || p.points[i].digest == p.points[i-stride].digest)
		}
		if idle {
			warnings = append(warnings, "--vary "+quantity.Quote(axis.Key)+" changes nothing in the scenario; see whether another key overrides it")
		}
	}
	return warnings
}
