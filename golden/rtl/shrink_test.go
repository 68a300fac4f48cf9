package rtl_test

import (
	"cmp"
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/rtltest"
	"github.com/ibchip/ibchip/golden/rtl"
	"github.com/ibchip/ibchip/golden/shrink"
	"github.com/ibchip/ibchip/internal/testenv"
)

const fewPackets = 10

// needsVolume has the bugs that show only in many packets, and the most that each may be left with.
var needsVolume = map[string]int{
	// A counter must pass 2048 blocks, and the chip's longest packet has 17.
	"hang-when-credit-wraps": 450, "fccl-of-11-bits": 450,
	// A backlog must outlast the tolerance of the rule on shares.
	"weights-ignored": 25, "strict-priority": 25, "high-limit-ignored": 25,
}

// verdictOf exports a scenario, simulates it and judges the trace, with the statuses of the commands that do so.
func verdictOf(t *testing.T, design rtltest.Bench) shrink.Test {
	return func(ctx context.Context, text []byte) (shrink.Outcome, error) {
		s, err := bench.Parse("candidate.yaml", text)
		require.NoError(t, err)
		export := t.TempDir()
		if _, err = rtl.Export(ctx, s, export); err == nil {
			_, err = rtl.Verify(ctx, design.Run(t, export).Trace, rtl.VerifyOptions{})
		}
		outcome := shrink.Outcome{}
		if _, illegal := errors.AsType[*rtl.Violation](err); illegal {
			outcome = shrink.Outcome{Status: 1, Message: err.Error()}
		} else if err != nil {
			outcome = shrink.Outcome{Status: 2, Message: err.Error()}
		}
		return outcome, nil
	}
}

func TestEachSeededBugShrinksToAFewPackets(t *testing.T) {
	for _, bug := range rtltest.Bugs {
		if !testenv.Full() && bug.Name != "stale-vcrc" {
			continue
		}
		t.Run(bug.Name, func(t *testing.T) {
			s := bug.Scenario(t)
			export := rtltest.Export(t, s)
			r, err := shrink.Shrink(t.Context(), s, verdictOf(t, rtltest.Icarus(t, export, bug.Edits...)), nil)
			require.NoError(t, err)
			t.Logf("%d packets to %d in %d runs", r.Before, r.Packets, r.Runs)
			assert.Equal(t, bug.Rule, r.Failure.Rule())
			assert.LessOrEqual(t, r.Packets, cmp.Or(needsVolume[bug.Name], fewPackets))

			sound, err := verdictOf(t, rtltest.Icarus(t, export))(t.Context(), r.Scenario)
			require.NoError(t, err)
			assert.Zero(t, sound, "the result must still be about the bug")
		})
	}
}
