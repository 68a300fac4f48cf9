package share

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/golden/internal/judge"
)

func TestWhatIsNotJudgedIsSaid(t *testing.T) {
	t.Parallel()
	sound := func(tables settings, length, each int) *design {
		return duel(tables, following(tables)(), timed, 1, length, each)
	}
	tight := sound(weighted, 282, 100)
	tight.egress = 1
	for name, c := range map[string]struct {
		trace     string
		evidence  Evidence
		what, why string
	}{
		"weights":      {sound(weighted, 282, 300).trace(), Turns | Weights, "", ""},
		"both tables":  {sound(highOne, 282, 800).trace(), HighTable | HighLimit, "", ""},
		"few packets":  {sound(weighted, 282, 5).trace(), 0, "VL shares", "never competed"},
		"small queues": {tight.trace(), Turns, "VL weights", "too small"},
		"busy inputs": {record(t, "{chip: {ports: 4, pipeline: 1}, traffic: [{pattern: hotspot, hot: 0, hot_share: 0.8, size: 256B}, "+
			"{pattern: hotspot, hot: 0, hot_share: 0.8, size: 256B, sl: 1}], run: {warmup: 0, duration: 2us}}"), 0, "VL shares", "other packets"},
	} {
		v := verify(t, c.trace, nil)
		require.NoError(t, v.err, name)
		assert.Equal(t, c.evidence, v.Evidence, name)
		var said judge.Report
		require.Nil(t, v.rule.Ended(judge.End{}, &said), name)
		if c.what == "" {
			assert.Empty(t, said.NotJudged, name)
		} else if assert.Len(t, said.NotJudged, 1, name) {
			assert.Equal(t, c.what, said.NotJudged[0].What, name)
			assert.Contains(t, said.NotJudged[0].Why, c.why, name)
		}
	}
}

// Evidence from a sound design must mean that the bad one would have been caught by the same stimulus.
func TestEvidenceIsEnoughToTell(t *testing.T) {
	t.Parallel()
	var all Evidence
	for seed := range 3 * *seeds {
		r := rand.New(rand.NewPCG(seed, 4))
		weight := oneOf(r, 2, 8, 32)
		tables := oneOf(r, settings{low: []entry{{0, 4}, {1, weight}}}, settings{highZero.high, highZero.low, r.IntN(2)}, highOne)
		length, each := oneOf(r, 90, 282, 1050), 10+r.IntN(200)
		run := func(a arbiter) verdict { return verify(t, duel(tables, a, timed, 1, length, each).trace(), nil) }
		evidence := run(following(tables)()).Evidence
		if evidence&(Weights|HighTable) != 0 {
			assert.Error(t, run(roundRobin()).err, "seed %d", seed)
		}
		if evidence&(Turns|HighLimit) != 0 {
			assert.True(t, run(lowestFirst).err != nil || run(highestFirst).err != nil, "seed %d", seed)
		}
		all |= evidence
	}
	assert.Equal(t, Turns|Weights|HighTable|HighLimit, all)
}
