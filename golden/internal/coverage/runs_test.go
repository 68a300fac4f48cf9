package coverage

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/golden/internal/share"
)

func options(partial bool) judge.Options {
	return judge.Options{Partial: partial, Observers: func(chip *fate.Chip) []judge.Observer { return []judge.Observer{share.New(chip)} }}
}

// modelTally returns the coverage of the model's own trace.
func modelTally(t *testing.T, scenario string) *Tally {
	t.Helper()
	s, err := bench.Parse("test", []byte(scenario))
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "run.trace")
	_, err = golden.Record(t.Context(), path, s, bench.Options{})
	require.NoError(t, err)
	var tally Tally
	_, err = Judge(t.Context(), &tally, open(t, path), options(false))
	require.NoError(t, err)
	return &tally
}

const onePacket = "chip: {ports: 2}\npackets: [{from: 0, to: 1, size: 36}]"

func TestTheStimulusCountsOnlyIfItIsJudged(t *testing.T) {
	lines, _ := linesOf(through(""))
	for partial, want := range map[bool]Status{false: Covered, true: Hole} {
		var tally Tally
		_, err := Judge(t.Context(), &tally, traceOf(t, onePacket, lines), options(partial))
		require.NoError(t, err)
		assert.Equal(t, want, pointOf(t, &tally, judge.RuleStimulus).Status)
		assert.Equal(t, want, pointOf(t, &tally, judge.RuleMissing).Status)
	}
}

func TestEveryRuleIsAPoint(t *testing.T) {
	source, err := os.ReadFile("../judge/violation.go")
	require.NoError(t, err)
	rules := regexp.MustCompile(`Rule\w+ += "(.*)"`).FindAllSubmatch(source, -1)
	require.NotEmpty(t, rules)
	for _, rule := range rules {
		assert.Equal(t, "Rules", pointOf(t, &Tally{}, name(rule[1])).Group)
	}
}

func TestAnIllegalTraceAddsNothing(t *testing.T) {
	lines, _ := linesOf(through("") + "; 200 out 2.0 a")
	var tally Tally
	_, err := Judge(t.Context(), &tally, traceOf(t, onePacket, lines), options(false))
	require.ErrorContains(t, err, judge.RuleDuplicated)
	assert.Zero(t, tally)
}

func TestTheModelsOwnTraceLacksNoBytes(t *testing.T) {
	tally := modelTally(t, onePacket)
	for _, rule := range []name{judge.RuleContent, judge.RuleVCRC, judge.RuleStimulus, judge.RuleMissing} {
		assert.Equal(t, NotApplicable, pointOf(t, tally, rule).Status, rule)
	}
	tally.add(tallyOf(t, onePacket, through("")))
	assert.Equal(t, Hole, pointOf(t, tally, judge.RuleContent).Status)
	assert.Equal(t, 2, tally.Chips(), "what the model did is no merit of a design")
}

func TestTheSwitchesOfAFabricAddUp(t *testing.T) {
	tally := modelTally(t, "chip: {ports: 4}\nfabric: {topology: fat-tree}\npackets: [{from: 0, to: 7, size: 36}]")
	assert.EqualValues(t, 3, pointOf(t, tally, judge.RulePort).Hits)
	assert.Equal(t, 1, tally.Chips())
}

func TestSharesCountOnlyWhereABadArbiterWouldShow(t *testing.T) {
	const scenario = `chip: {preset: hdr40, ports: 3, vls: 2, mtu: 256, pipeline: 8, vlarb: {%s}}
packets: [{from: 0, to: 2, size: 228, count: %d}, {from: 1, to: 2, sl: 1, size: 228, count: %[2]d}]`
	for _, c := range []struct {
		vlarb   string
		packets int
		want    []string
	}{
		{`low: "0:20,1:4"`, 3, nil},
		{`low: "0:4,1:4"`, 200, []string{share.Rule, "share-turns"}},
		{`low: "0:20,1:4"`, 200, []string{share.Rule, "share-turns", "share-weights"}},
		{`high: "0:4", low: "1:4", high_limit: 0`, 200, []string{share.Rule, "share-high-limit"}},
		{`high: "0:4", low: "1:4", high_limit: 1`, 200, []string{share.Rule, "share-high-table", "share-high-limit"}},
	} {
		var covered []string
		for _, p := range modelTally(t, fmt.Sprintf(scenario, c.vlarb, c.packets)).Points() {
			if p.Group == "Shares" && p.Status == Covered {
				covered = append(covered, p.Name)
			}
		}
		assert.Equal(t, c.want, covered, "%d packets with %s", c.packets, c.vlarb)
	}
}
