package rtl_test

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/golden/internal/rtltest"
	"github.com/ibchip/ibchip/golden/rtl"
	"github.com/ibchip/ibchip/internal/testenv"
)

// sampleBugs are run by default.
var sampleBugs = []string{
	"stale-vcrc", "beat-of-another-packet", "overdrawn-by-a-block", "drops-leak-credit", "hang-after-six-packets", "weights-ignored", "strict-priority",
}

func TestEachSeededBugIsCaughtWhereItShows(t *testing.T) {
	sound := soundRuns{t, map[string]soundRun{}}
	for _, bug := range rtltest.Bugs {
		if !testenv.Full() && !slices.Contains(sampleBugs, bug.Name) {
			continue
		}
		right := sound.of(bug)
		t.Run(bug.Name, func(t *testing.T) {
			faulty := rtltest.Icarus(t, right.export, slices.Concat(bug.Edits, bug.Oracle.Probes())...).Run(t, right.export)
			places := bug.Oracle.Places(t, right.Run, faulty)
			require.NotEmpty(t, places, "seed %d does not show this bug; find one that does with TestSurvey", bug.Seed)
			_, err := rtl.Verify(t.Context(), faulty.Trace, rtl.VerifyOptions{})
			var v *rtl.Violation
			require.ErrorAs(t, err, &v)
			assert.Equal(t, bug.Rule, v.Rule, v.Error())
			assert.True(t, liesIn(v, places), "%v\nthe bug shows at %+v", v, places)
		})
	}
}

func TestEachSeededBugAppliesToTheSource(t *testing.T) {
	names := map[string]bool{}
	for _, bug := range rtltest.Bugs {
		rtltest.Sources(t, "verilog", slices.Concat(bug.Edits, bug.Oracle.Probes())...)
		names[bug.Name] = true
	}
	assert.Len(t, names, len(rtltest.Bugs))
	assert.Subset(t, names, sampleBugs)
}

var survey = flag.String("survey", "", "run each seeded bug on the random scenarios of these seeds, such as 1,11,21, and log the verdicts")

// TestSurvey helps to choose a bug's seed. It also shows how often the judge misses a bug, or names another rule or place.
func TestSurvey(t *testing.T) {
	if *survey == "" {
		t.Skip("give -survey SEEDS")
	}
	sound := soundRuns{t, map[string]soundRun{}}
	for _, bug := range rtltest.Bugs {
		t.Run(bug.Name, func(t *testing.T) {
			for seed := range strings.SplitSeq(*survey, ",") {
				_, err := fmt.Sscan(seed, &bug.Seed)
				require.NoError(t, err)
				right := sound.of(bug)
				faulty := rtltest.Icarus(t, right.export, slices.Concat(bug.Edits, bug.Oracle.Probes())...).Run(t, right.export)
				places := bug.Oracle.Places(t, right.Run, faulty)
				_, err = rtl.Verify(t.Context(), faulty.Trace, rtl.VerifyOptions{})
				if v, ok := errors.AsType[*rtl.Violation](err); ok && v.Rule == bug.Rule && liesIn(v, places) {
					t.Logf("seed %d: caught at %v", bug.Seed, places)
				} else if err != nil || places != nil {
					t.Logf("seed %d: shows at %v, and the verdict is %v", bug.Seed, places, err)
				}
			}
		})
	}
}

func liesIn(v *rtl.Violation, places []rtltest.Place) bool {
	return slices.ContainsFunc(places, func(p rtltest.Place) bool { return p.Port == v.Port && p.First <= v.Cycle && v.Cycle <= p.Last })
}

// soundRuns runs the sound switch once on each scenario, and requires a legal trace.
type soundRuns struct {
	t    *testing.T
	runs map[string]soundRun
}

type soundRun struct {
	rtltest.Run
	export string
}

func (s soundRuns) of(bug rtltest.Bug) soundRun {
	key := fmt.Sprint(bug.Seed, bug.Sets)
	if _, ok := s.runs[key]; !ok {
		export := rtltest.Export(s.t, bug.Scenario(s.t))
		s.runs[key] = soundRun{rtltest.Icarus(s.t, export).Run(s.t, export), export}
		requireLegal(s.t, s.runs[key].Run)
	}
	return s.runs[key]
}
