package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
)

// buggy is a recorder that panics at one step of its work.
type buggy struct{ at string }

func (b buggy) step(name string) {
	if name == b.at {
		panic("bug in " + name)
	}
}

func (buggy) register(*cobra.Command)                  {}
func (buggy) flags() string                            { return "--buggy" }
func (b buggy) start(*recording) (sim.Probe, error)    { return b, nil }
func (b buggy) Observe(*sim.Event)                     { b.step("Observe") }
func (b buggy) Messages(int, sim.Latencies)            { b.step("Messages") }
func (b buggy) finish(*recording, *bench.Result) error { b.step("finish"); return nil }

// runBeside runs a small scenario with --worst and one more recorder.
func runBeside(extra recorder) (status int, stdout, stderr string) {
	var c runCommand
	cmd := c.command()
	c.recording.recorders = append([]recorder{extra}, c.recording.recorders...)
	var out, errs strings.Builder
	cmd.SetIn(strings.NewReader("{chip: {ports: 4}, run: {warmup: 1us, duration: 2us}}"))
	cmd.SetOut(&out)
	cmd.SetErr(&errs)
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	status = execute(cmd, []string{"-", "--worst", "1"})
	return status, out.String(), errs.String()
}

func TestPanicOfARecorderCostsOnlyItsOwnOutput(t *testing.T) {
	figures := func(stdout string) string {
		_, tables, found := strings.Cut(stdout, "Throughput") // the lines above have the wall time
		require.True(t, found, stdout)
		return tables
	}
	status, whole, _ := runBeside(buggy{})
	require.Zero(t, status)
	require.Contains(t, whole, "Slowest packet")
	for _, at := range []string{"Observe", "Messages", "finish"} {
		status, stdout, stderr := runBeside(buggy{at})
		assert.Equal(t, exitFailed, status, at)
		assert.Equal(t, figures(whole), figures(stdout), at)
		assert.Equal(t, 1, strings.Count(stderr, "internal error: bug in "+at))
		assert.Contains(t, stderr, "the output of --buggy is missing")
	}
}

func TestPanicOfAnExplanationLeavesTheResultInTheDocument(t *testing.T) {
	x, result := &explainer{}, &bench.Result{} // with no tracker, its report panics
	r := &recording{started: []*observer{{recorder: x}}}
	assert.Same(t, result, x.document(r, result).Result)
	assert.ErrorContains(t, r.finish(result), "the output of --worst and --follow is missing")
}
