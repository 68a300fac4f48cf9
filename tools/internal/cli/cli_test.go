package cli

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

func TestExitStatusOfEachOutcome(t *testing.T) {
	for status, exit := range map[bench.Status]int{
		bench.StatusOK: 0, bench.StatusSaturated: 0, bench.StatusDeadlock: 1, bench.StatusInterrupted: 130,
	} {
		var stderr strings.Builder
		assert.Equal(t, exit, complain(&stderr, outcome(status)), status)
		assert.Equal(t, exit != 0, stderr.Len() > 0, status)
	}
}

func TestErrorKeepsItsLinesButNoControlCharacters(t *testing.T) {
	var stderr strings.Builder
	assert.Equal(t, 2, complain(&stderr, fmt.Errorf("first %s\nsecond", "\x1b[2J")))
	assert.Equal(t, "ibchip: first \\x1b[2J\nsecond\n", stderr.String())
}

func TestPanicBecomesAMessage(t *testing.T) {
	for debug, stack := range map[string]bool{"": false, "1": true} {
		t.Setenv("IBCHIP_DEBUG", debug)
		var stderr strings.Builder
		cmd := &cobra.Command{Run: func(*cobra.Command, []string) { panic("credit overdrawn") }}
		cmd.SetErr(&stderr)
		assert.Equal(t, 1, execute(cmd, nil))
		assert.Contains(t, stderr.String(), "ibchip: internal error: credit overdrawn")
		assert.Equal(t, stack, strings.Contains(stderr.String(), "goroutine"))
	}
}

func TestProgressAppearsLateAndErasesItself(t *testing.T) {
	var terminal bytes.Buffer
	p := progress{out: &terminal}
	p.show(0.1, progressDelay/2)
	p.clear()
	assert.Empty(t, terminal.String())

	p.show(0.25, time.Minute)
	assert.Contains(t, terminal.String(), "25%")
	p.clear()
	assert.Regexp(t, `\r +\r$`, terminal.String())
}

func TestTimeLeft(t *testing.T) {
	assert.Equal(t, "3m0s left", timeLeft(0.25, time.Minute))
	assert.Equal(t, "simulating", timeLeft(0, time.Minute))
}

func TestProgressNeedsATerminal(t *testing.T) {
	log, err := os.CreateTemp(t.TempDir(), "log")
	require.NoError(t, err)
	p := newProgress(log)
	p.start = time.Time{}
	p.update(0.5)
	require.NoError(t, log.Close())

	written, err := os.ReadFile(log.Name())
	require.NoError(t, err)
	assert.Empty(t, written)
}
