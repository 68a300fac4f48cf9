package figure

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func combined(values ...float64) *Estimate {
	var seeds []Reading
	for _, v := range values {
		seeds = append(seeds, Reading{Value: v})
	}
	return Combine(seeds)
}

func TestIntervalIsStudents(t *testing.T) {
	assert.InDelta(t, 12.706, *combined(1, 3).CI95, 0.001)
	assert.InDelta(t, 2.7764*0.70711, *combined(1, 2, 3, 4, 5).CI95, 0.001)
	assert.Equal(t, &Estimate{Mean: 0.1, CI95: new(0.0)}, combined(0.1, 0.1, 0.1))
	assert.Nil(t, combined(1).CI95)
}

func TestAnEstimateIsNoBetterThanItsSeeds(t *testing.T) {
	assert.Equal(t, &Estimate{Mean: 1, CI95: new(0.5)}, Combine([]Reading{{Value: 1, CI95: new(0.5)}}))
	assert.Nil(t, Combine([]Reading{{Value: 1}, {Missing: "nothing arrived"}}))
	assert.True(t, Combine([]Reading{{TooFewSamples: true}, {}}).TooFewSamples)
}

func TestEveryRowIsCompleteAndFoundByItsSpellings(t *testing.T) {
	for _, f := range All() {
		assert.NotContains(t, []string{f.Name, f.Title, f.Help, string(f.Unit), string(f.Scope)}, "", f.Name)
		for _, spelling := range f.Spellings() {
			entry, found, err := Cut("a.b." + spelling)
			require.NoError(t, err)
			assert.Equal(t, "a.b", entry, spelling)
			assert.Same(t, f.Namesakes()[0], found, spelling)
		}
	}
	assert.Panics(t, func() { Add(Figure{Name: Throughput.Name}) })
}

func TestASlipDrawsASuggestion(t *testing.T) {
	for slip, meant := range map[string]string{
		"goodput": "goodput_gbps", "bulk.Througput": "throughput", "p98": "p99", "bulk.throughput": "throughput",
		"network_latency.p99": "network_latency_ns.p99", "round_trip_ns.p9": "round_trip_ns.p99",
	} {
		_, err := Named(slip)
		assert.ErrorContains(t, err, "did you mean "+meant+"?", slip)
	}
	_, err := Named("colour")
	assert.ErrorContains(t, err, `"colour" is no figure; use one of offered,`)
}

func TestAreaAndPowerAreReadWithOrWithoutTheirUnits(t *testing.T) {
	for unit, spellings := range map[Unit][]string{SquareMM: {"120", "120mm2", "120 mm²"}, Watts: {"120", "120W", "120 W"}} {
		for _, written := range spellings {
			value, err := unit.Parse(written)
			require.NoError(t, err, written)
			assert.InDelta(t, 120, value, 0, written)
		}
	}
	_, err := Watts.Parse("120mW")
	require.Error(t, err)
	assert.Equal(t, "28,049 mm²", SquareMM.Format(28049.2))
	assert.Equal(t, "0.0042 mm²", SquareMM.Format(0.00417))
}
