package sweep

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

// The limits of a sweep. A run is one seed of one point.
const (
	MaxPoints = 20_000
	MaxRuns   = 200_000
)

// Plan is the points of a sweep, each checked.
type Plan struct {
	scenario *bench.Scenario
	base     json.RawMessage // the same, filled in
	files    fileDigests
	axes     []vary.Axis
	seeds    int
	points   []point
}

type point struct {
	values   []vary.Value
	scenario *bench.Scenario // nil if it is invalid
	problem  error           // why it is
	seed     uint64          // the first
	digest   string          // of all that decides its results
}

// NewPlan refuses a sweep that is too large or has no valid point, as with an unknown key.
func NewPlan(base *bench.Scenario, axes []vary.Axis, seeds int) (*Plan, error) {
	count, err := checkAxes(axes, seeds)
	if err != nil {
		return nil, err
	}
	p := &Plan{scenario: base, files: fileDigests{}, axes: axes, seeds: seeds, points: make([]point, count)}
	if p.base, err = base.MarshalJSON(); err != nil {
		return nil, err
	}
	for i := range p.points {
		pt := &p.points[i]
		pt.values = make([]vary.Value, len(axes))
		for a, rest := len(axes)-1, i; a >= 0; a, rest = a-1, rest/len(axes[a].Values) {
			pt.values[a] = axes[a].Values[rest%len(axes[a].Values)]
		}
		pt.scenario, pt.problem = base.With(p.sets(pt)...)
		if pt.problem != nil {
			pt.problem = withoutPlace(pt.problem)
		} else if err := pt.identify(p.files); err != nil {
			return nil, err
		}
	}
	if p.Runs() == 0 {
		return nil, fmt.Errorf("no point of the sweep is valid; at %s: %w", p.label(&p.points[0]), p.points[0].problem)
	}
	return p, nil
}

func checkAxes(axes []vary.Axis, seeds int) (points int, err error) {
	count := big.NewInt(1)
	for i, axis := range axes {
		count.Mul(count, big.NewInt(int64(len(axis.Values))))
		for _, earlier := range axes[:i] {
			if strings.HasPrefix(earlier.Key+".", axis.Key+".") {
				return 0, fmt.Errorf("--vary %s would overwrite the earlier --vary %s; give each key once, and a section before its keys",
					quantity.Quote(axis.Key), quantity.Quote(earlier.Key))
			}
		}
	}
	if count.Cmp(big.NewInt(MaxPoints)) > 0 {
		return 0, fmt.Errorf("the sweep has %s points, and the limit is %d; take larger steps, or split it between folders", count, MaxPoints)
	}
	points = int(count.Int64())
	if count.Mul(count, big.NewInt(int64(seeds))).Cmp(big.NewInt(MaxRuns)) > 0 {
		return 0, fmt.Errorf("the sweep has %s runs, and the limit is %d; take fewer seeds or points", count, MaxRuns)
	}
	return points, nil
}

// withoutPlace keeps the spelling of the scenario's path out of the results.
func withoutPlace(err error) error {
	if located, ok := errors.AsType[*bench.ScenarioError](err); ok {
		bare := *located
		bare.File, bare.Line = "", 0
		return &bare
	}
	return err
}

func (p *Plan) sets(pt *point) []string {
	sets := make([]string, len(p.axes))
	for i, axis := range p.axes {
		sets[i] = axis.Set(pt.values[i])
	}
	return sets
}

func (p *Plan) label(pt *point) string { return strings.Join(p.sets(pt), " ") }

// Runs counts the runs of the valid points.
func (p *Plan) Runs() (n int) {
	for i := range p.points {
		if p.points[i].scenario != nil {
			n += p.seeds
		}
	}
	return n
}

// Warnings lists what is better known before the wait than after it.
func (p *Plan) Warnings() (warnings []string) {
	if i := slices.IndexFunc(p.points, func(pt point) bool { return pt.scenario == nil }); i >= 0 {
		warnings = append(warnings, fmt.Sprintf("%d of %d points will be marked invalid; at %s: %v",
			len(p.points)-p.Runs()/p.seeds, len(p.points), p.label(&p.points[i]), p.points[i].problem))
	}
	stride := len(p.points)
	for _, axis := range p.axes {
		stride /= len(axis.Values)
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

// identify sets the point's seed and digest.
func (pt *point) identify(files fileDigests) error {
	document, err := pt.scenario.MarshalJSON()
	if err != nil {
		return err
	}
	var keys struct{ Run struct{ Seed uint64 } }
	if err := json.Unmarshal(document, &keys); err != nil {
		return fmt.Errorf("reading the scenario's seed: %w", err)
	}
	pt.seed = keys.Run.Seed
	pt.digest, err = files.identify(sim.TimingRevision, document, pt.scenario)
	return err
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// fileDigests reads each file once, however many points name it.
type fileDigests map[string]string

// identify returns the digest of all that decides a scenario's results.
func (d fileDigests) identify(revision int, document []byte, s *bench.Scenario) (string, error) {
	parts := []string{fmt.Sprint(Version, revision), string(document)}
	for _, path := range s.Files() {
		content, err := d.of(path)
		if err != nil {
			return "", err
		}
		parts = append(parts, content)
	}
	return digest(parts...), nil
}

func (d fileDigests) of(path string) (string, error) {
	if known, found := d[path]; found {
		return known, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	d[path] = string(hash.Sum(nil))
	return d[path], err
}
