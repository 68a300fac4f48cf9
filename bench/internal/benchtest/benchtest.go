// Package benchtest runs scenarios for the tests of bench and its parts.
package benchtest

import (
	"bytes"
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
)

// Parse reads a scenario as it is written.
func Parse(t testing.TB, text string, sets ...string) *bench.Scenario {
	t.Helper()
	s, err := bench.Parse("test", []byte(text), sets...)
	require.NoError(t, err, text)
	return s
}

// Briefly gives a scenario 20 µs of warm-up and 200 µs of window, where it leaves them to the run.
func Briefly(t testing.TB, s *bench.Scenario) *bench.Scenario {
	t.Helper()
	document, err := s.MarshalJSON()
	require.NoError(t, err)
	var sets []string
	for key, time := range map[string]string{"warmup": "20us", "duration": "200us"} {
		if bytes.Contains(document, []byte(`"`+key+`":"auto"`)) {
			sets = append(sets, "run."+key+"="+time)
		}
	}
	s, err = s.With(sets...)
	require.NoError(t, err)
	return s
}

// SmallChip parses a scenario of 8 ports, with a brief window.
func SmallChip(t *testing.T, text string, sets ...string) *bench.Scenario {
	t.Helper()
	return Briefly(t, Parse(t, text, append([]string{"chip.ports=8"}, sets...)...))
}

// Run runs a scenario, and checks what holds for every result.
func Run(ctx context.Context, t *testing.T, s *bench.Scenario, o bench.Options) *bench.Result {
	t.Helper()
	r, err := bench.Run(ctx, s, o)
	require.NoError(t, err)
	figures := *r
	if r.Fabric != nil || len(s.Files()) > 0 { // its scenario has null for a key whose default differs from link to link, or comes from a file
		figures.Scenario = []byte("{}")
	}
	document, err := json.Marshal(figures)
	require.NoError(t, err, "a NaN or an infinity")
	require.NotContains(t, string(document), "null")
	require.NotEmpty(t, r.Bottleneck)
	return r
}

// Measured runs a SmallChip under the invariant checker.
func Measured(t *testing.T, text string, sets ...string) *bench.Result {
	t.Helper()
	return Run(t.Context(), t, SmallChip(t, text, sets...), bench.Options{Check: true})
}

// Unchecked is Measured for long runs, which the checker would make several times slower.
func Unchecked(t *testing.T, text string, sets ...string) *bench.Result {
	t.Helper()
	return Run(t.Context(), t, SmallChip(t, text, sets...), bench.Options{})
}

// BothWays runs a scenario with some options and the invariant checker, and then with neither. The results must be
// equal, since a run that nothing watches takes shorter paths through the engine and the hosts.
func BothWays(t *testing.T, s *bench.Scenario, o bench.Options) *bench.Result {
	t.Helper()
	o.Check = true
	checked, plain := Run(t.Context(), t, s, o), Run(t.Context(), t, s, bench.Options{})
	checked.Perf = plain.Perf
	require.Equal(t, checked, plain, "with the checker and without: %s", plain.Scenario)
	return plain
}

// Written runs a scenario with a brief window, and leaves out what the run cost.
func Written(t *testing.T, text string, o bench.Options, sets ...string) *bench.Result {
	t.Helper()
	r, err := bench.Run(t.Context(), Briefly(t, Parse(t, text, sets...)), o)
	require.NoError(t, err, text)
	r.Perf = bench.Perf{}
	return r
}

// ByDefault runs a scenario as it is written, with no window added.
func ByDefault(t *testing.T, text string, sets ...string) *bench.Result {
	t.Helper()
	return Run(t.Context(), t, Parse(t, text, sets...), bench.Options{Workers: 1})
}

// EditedEngine is the fast engine on a changed network.
func EditedEngine(edit func(*sim.Network)) sim.NewEngine {
	return func(s sim.Setup) (sim.Engine, error) {
		edit(s.Network)
		return asic.NewEngine(s)
	}
}
