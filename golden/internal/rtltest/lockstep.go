package rtltest

import (
	"cmp"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/lockstep"
)

// A LockstepRun is what a run with a design leaves behind. After an error it has only the trace.
type LockstepRun struct {
	*bench.Result
	Pins  bench.Design
	Trace string // a path
}

// Lockstep runs a scenario with the bench as one of its switches.
func (b Bench) Lockstep(tb testing.TB, s *bench.Scenario, name string, o bench.Options) (LockstepRun, error) {
	tb.Helper()
	run := LockstepRun{Trace: filepath.Join(tb.TempDir(), "pins.trace")}
	s, design, err := lockstep.Attach(tb.Context(), s, name, lockstep.Options{Command: b.Shell() + " +lockstep", Trace: run.Trace})
	require.NoError(tb, err)
	defer design.Close()
	run.Result, err = bench.Run(tb.Context(), s, o)
	if err == nil {
		run.Pins, err = design.Finish()
	}
	return run, cmp.Or(design.Err(), err)
}

// MustLockstep is Lockstep for a run that has to succeed.
func (b Bench) MustLockstep(tb testing.TB, s *bench.Scenario, name string, o bench.Options) LockstepRun {
	tb.Helper()
	run, err := b.Lockstep(tb, s, name, o)
	require.NoError(tb, err)
	return run
}
