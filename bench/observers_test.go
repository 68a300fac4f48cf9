package bench_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/randscenario"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

// inspected is an engine that is stopped often, and asked all that can be asked of it.
type inspected struct {
	sim.Engine
	now units.Cycle
}

func (e *inspected) RunTo(end units.Cycle) {
	for step := units.Cycle(97); e.now < end; step += step / 2 {
		e.now = min(end, e.now+step)
		e.Engine.RunTo(e.now)
		e.Stats(e.now)
		e.Blocked()
		for range e.InFlight() {
			continue
		}
	}
}

func newInspected(s sim.Setup) (sim.Engine, error) {
	e, err := asic.NewEngine(s)
	return &inspected{Engine: e}, err
}

type ignoringProbe struct{}

func (ignoringProbe) Observe(*sim.Event) {}

var (
	runLine      = regexp.MustCompile(`(?m)^run: .*$`)
	endlessEntry = regexp.MustCompile(`(?m)^(  - \{name: .*, load: .*)\}$`)
	messageCount = regexp.MustCompile(`, messages: \d+`)
)

// untilDone makes every entry of a random scenario finite, and runs it to its end.
func untilDone(text string, seed uint64) string {
	text = endlessEntry.ReplaceAllString(messageCount.ReplaceAllString(text, ""), "$1, messages: 4}")
	return runLine.ReplaceAllString(text, fmt.Sprintf("run: {duration: until-done, seed: %d}", seed))
}

func TestNoObserverChangesAnyFigure(t *testing.T) {
	var lending int
	for seed := range testenv.Pick[uint64](8, 100) {
		for _, text := range []string{
			randscenario.YAML(seed), untilDone(randscenario.YAML(seed), seed), untilDone(randscenario.Impaired(seed), seed), randscenario.Fabric(seed),
		} {
			want := simulateWith(t, bench.Options{}, text)
			for _, options := range []bench.Options{{Check: true}, {Probe: ignoringProbe{}}, {Engine: newInspected}} {
				got := simulateWith(t, options, text)
				got.Perf = want.Perf
				require.Equal(t, want, got, text)
			}
			for _, pool := range poolsOf(want) {
				require.LessOrEqual(t, pool.Mean, float64(pool.Peak), text)
				require.LessOrEqual(t, pool.Peak, pool.Capacity, text)
			}
			if lent(want) > 0 {
				lending++
			}
		}
	}
	assert.GreaterOrEqual(t, lending, 3, "scenarios in which a pool lends")
}
