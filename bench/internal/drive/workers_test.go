package drive_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
	"github.com/ibchip/ibchip/internal/units"
)

func TestWorkersAreChosenAndReported(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	const (
		chip  = "chip: {ports: 8}"
		small = "chip: {ports: 8}\nfabric: {topology: fat-tree, levels: 2, hosts: 32}"
		large = "chip: {ports: 16}\nfabric: {topology: fat-tree, levels: 2, hosts: 128}" // 24 switches, 256 links
	)
	for _, c := range []struct {
		network                    string
		cores, asked, given, wants int
	}{
		{chip, 8, 0, 1, 1}, {chip, 8, 4, 4, 1},
		{small, 8, 0, 1, 1}, {small, 1, 3, 3, 3}, {small, 2, bench.MaxWorkers, bench.MaxWorkers, 8},
		{large, 1, 0, 1, 1}, {large, 2, 0, 2, 2}, {large, 8, 0, 3, 3}, {large, 8, 1, 1, 1},
	} {
		runtime.GOMAXPROCS(c.cores)
		s, err := bench.Parse("test", []byte(c.network+"\ntraffic: [{from: 0, to: 7, messages: 1}]"))
		require.NoError(t, err)
		r, err := bench.Run(t.Context(), s, bench.Options{Workers: c.asked, Engine: func(setup sim.Setup) (sim.Engine, error) {
			assert.Equal(t, c.given, setup.Workers, c)
			return asic.NewEngine(setup)
		}})
		require.NoError(t, err)
		assert.Equal(t, c.wants, r.Perf.Workers, c)
	}
}

func TestWorkersOutOfRangeAreRefused(t *testing.T) {
	for _, workers := range []int{-1, bench.MaxWorkers + 1} {
		_, err := bench.Run(t.Context(), benchtest.SmallChip(t, "traffic: [{messages: 1}]"), bench.Options{Workers: workers})
		assert.ErrorContains(t, err, "use 1 to 256")
	}
}

// stopsEngine notes where each call of RunTo ends.
type stopsEngine struct {
	sim.Engine
	stops []units.Cycle
}

func (e *stopsEngine) RunTo(end units.Cycle) {
	e.stops = append(e.stops, end)
	e.Engine.RunTo(end)
}

// A fabric that could carry a million packets in an epoch must not take one in a stride that grew while it was idle.
func TestALargeFabricWakesWithAShortStride(t *testing.T) {
	const start = 1_000_000
	s, err := bench.Parse("test", []byte("fabric: {topology: fat-tree, levels: 2, hosts: 512}\ntraffic: [{size: 8, messages: 1, start: 1ms}]"))
	require.NoError(t, err)
	engine := &stopsEngine{}
	_, err = bench.Run(t.Context(), s, bench.Options{Engine: func(setup sim.Setup) (_ sim.Engine, err error) {
		engine.Engine, err = asic.NewEngine(setup)
		return engine, err
	}})
	require.NoError(t, err)
	first := slices.IndexFunc(engine.stops, func(end units.Cycle) bool { return end > start })
	require.NotEqual(t, -1, first)
	assert.LessOrEqual(t, engine.stops[first], units.Cycle(start+128))
}
