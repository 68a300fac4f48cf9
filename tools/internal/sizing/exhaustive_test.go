package sizing_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/tools/internal/sizing"
)

// An axis is a knob, with the values that an exhaustive search gives it.
type axis struct {
	key    string
	values []int
}

// packets returns the sizes from least to most packets of 1 KiB.
func packets(key string, least, most int) axis {
	a := axis{key: key}
	for n := least; n <= most; n++ {
		a.values = append(a.values, n*1088)
	}
	return a
}

// A smallCase is a question whose knobs make up for each other.
type smallCase struct {
	name, chip string
	minimise   sizing.Objective
	axes       []axis
}

var smallCases = []smallCase{
	{"input and egress", "", sizing.SRAM, []axis{packets("chip.buffer.per_vl", 1, 40), packets("chip.buffer.egress", 1, 24), packets("links.far.buffer.per_vl", 1, 60)}},
	{"reserve and pool", "", sizing.SRAM, []axis{packets("chip.buffer.per_vl", 1, 50), packets("chip.buffer.chip_shared", 0, 200)}},
	{"datapath", "", sizing.Area, []axis{packets("chip.buffer.per_vl", 1, 60), {"chip.datapath", []int{40, 48, 56, 64, 72, 80, 96, 128}}, {"chip.read_ports", []int{1, 2}}}},
}

func (c smallCase) scenario(seed uint64) string {
	g := rand.New(rand.NewPCG(seed, 2))
	return fmt.Sprintf(`
chip: {ports: %d, vls: 1, mtu: 1024, %s}
links: [{name: far, hosts: 0, length: %dm}]
cost: {serdes_mm2: 0}
traffic: [{name: a, pattern: %s, load: 1, size: %dKiB}]
run: {warmup: 4us, duration: 40us, max_packets: 100000}`,
		[]int{4, 6}[g.IntN(2)], c.chip, 3+g.IntN(20), []string{"uniform", "all-to-all"}[g.IntN(2)], 1<<g.IntN(3))
}

// price is what the case minimises. SerDes would hide any difference in area, so the scenarios have none.
func (c smallCase) price(s *bench.Scenario) float64 {
	if c.minimise == sizing.Area {
		return s.IdleCost().AreaMM2
	}
	_, total := s.SRAM()
	return float64(total)
}

// below returns every design of the grid that costs less than a price, the cheapest first. Each axis costs more as it rises.
func (c smallCase) below(t *testing.T, s *bench.Scenario, price float64) (all []*bench.Scenario) {
	var visit func(sets []string) bool
	visit = func(sets []string) (found bool) {
		if len(sets) == len(c.axes) {
			design, err := s.With(sets...)
			require.NoError(t, err)
			if c.price(design) >= price {
				return false
			}
			all = append(all, design)
			return true
		}
		for _, value := range c.axes[len(sets)].values {
			if !visit(append(slices.Clone(sets), fmt.Sprint(c.axes[len(sets)].key, "=", value))) {
				break
			}
			found = true
		}
		return found
	}
	visit(nil)
	slices.SortStableFunc(all, func(a, b *bench.Scenario) int { return cmp.Compare(c.price(a), c.price(b)) })
	return all
}

// holds is the rule of docs/reference/sizing.md, over eight seeds.
func holds(t *testing.T, s *bench.Scenario, bound float64) bool {
	var values []float64
	for seed := range 8 {
		seeded, err := s.With(fmt.Sprint("run.seed=", 1+seed))
		require.NoError(t, err)
		r, err := bench.Run(t.Context(), seeded, bench.Options{})
		require.NoError(t, err)
		values = append(values, r.Traffic[0].Throughput)
		if values[seed] < bound {
			return false
		}
	}
	return stat.Mean(values, nil)-2.5*stat.StdDev(values, nil) >= bound
}

// Under IBCHIP_FULL this is the experiment of docs/internals/testing.md.
func TestJointAnswersAreNearThoseOfAnExhaustiveSearch(t *testing.T) {
	var worst float64
	for _, c := range smallCases[testenv.Pick(2, 0):] {
		for seed := range uint64(testenv.Pick(1, 8)) {
			q := sizing.Question{Minimise: c.minimise}
			for _, a := range c.axes {
				q.Knobs = append(q.Knobs, a.key)
			}
			bound := 0.7 + 0.03*float64(seed)
			s, a := answer(t, c.scenario(seed), q, fmt.Sprintf("throughput>=%.2f", bound))
			require.Equal(t, sizing.Met, a.Status, "%s, seed %d: %s", c.name, seed, a.Reason)
			found, err := s.With(a.Use...)
			require.NoError(t, err)
			inWindow, err := s.With(a.Sets...)
			require.NoError(t, err)
			cheaper := c.below(t, inWindow, c.price(found)/testenv.Pick(1.05, 1))
			require.NotEmpty(t, cheaper)
			excess := 0.0
			if i := slices.IndexFunc(cheaper, func(design *bench.Scenario) bool { return holds(t, design, bound) }); i >= 0 {
				excess = c.price(found)/c.price(cheaper[i]) - 1
			}
			t.Logf("%s, seed %d: %v is %.1f%% above the best of %d cheaper designs", c.name, seed, a.Use, 100*excess, len(cheaper))
			assert.LessOrEqual(t, excess, 0.05, "%s, seed %d: %v", c.name, seed, a.Use)
			worst = max(worst, excess)
		}
	}
	t.Logf("the worst is %.1f%% above", 100*worst)
}
