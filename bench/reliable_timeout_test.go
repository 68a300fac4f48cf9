package bench_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

const toADeadHost = "{chip: {ports: 4}, events: [{at: 0ns, link_down: 1}], traffic: [{from: 0, to: 1, op: send, messages: 3}]}"

func TestTimeoutCodesDoubleFrom4096ns(t *testing.T) {
	for code := 1; code <= 31; code++ {
		r := benchtest.Measured(t, toADeadHost, fmt.Sprint("reliable.timeout=", code))
		require.Equal(t, bench.StatusFailed, r.Status, code)
		assert.InDelta(t, 8*math.Ldexp(4096, code), r.Traffic[0].Reliable.Failures[0].AtNS, 0.1, code)
	}
}

func TestTheLongestTimeoutSuitsEveryClockAndHazard(t *testing.T) {
	const eightTimeouts = 8 * 4096 << 31
	for _, sets := range [][]string{
		{"chip.clock=10MHz"}, {"chip.clock=20GHz"},
		{"events=[{at: 1us, host_stall: 1}]", "traffic.0.size=1MiB"},
		{"chip.ports=4", "fabric={topology: fat-tree, hosts: 8}", "events=[{at: 1us, host_stall: 7}]", "traffic.0.to=7", "traffic.0.size=1MiB"},
	} {
		r := benchtest.Measured(t, toADeadHost, append(sets, "reliable.timeout=31")...)
		require.Equal(t, bench.StatusFailed, r.Status, sets)
		assert.InEpsilon(t, float64(eightTimeouts), r.Traffic[0].Reliable.Failures[0].AtNS, 1e-6, sets)
		assert.Equal(t, r.Cycles, benchtest.Measured(t, string(r.Scenario)).Cycles, "as it is filled in")
	}
}

func TestARunThatNoTimeoutEndsSaysSo(t *testing.T) {
	const never, tooLate = "for ever.* because reliable.timeout is never", "waits for ever.* would next pass after the longest run"
	besideEndless := []string{"traffic=[{from: 0, to: 1, op: send, messages: 3}, {from: 2, to: 3}]", "run.duration=until-done"}
	lossyPings := []string{"events=[]", "link={fec: none, ber: 3e-6}", "traffic.0.pattern=ping-pong", "traffic.0.messages=100000"}
	for _, c := range []struct {
		code  string
		sets  []string
		cause bench.Cause
		words string
	}{
		{"0", nil, bench.CauseOutage, never},
		{"never", []string{"traffic.0.op=rdma-read"}, bench.CauseOutage, never},
		{"0", []string{"run={warmup: 0, duration: 5us}"}, bench.CauseOutage, never},
		{"0", []string{"events=[{at: 1us, host_stall: 1}]", "traffic.0.size=1MiB"}, bench.CauseStalledHost, never},
		{"0", besideEndless, bench.CauseOutage, never},
		{"0", lossyPings, bench.CauseBitErrors, never},
		{"31", besideEndless, bench.CauseOutage, tooLate},
		{"31", lossyPings, bench.CauseBitErrors, tooLate},
	} {
		r := benchtest.Measured(t, toADeadHost, append(c.sets, "reliable.timeout="+c.code)...)
		assert.Equal(t, bench.StatusDeadlock, r.Status, c)
		assert.Equal(t, c.cause, r.BottleneckCause, c)
		assert.Regexp(t, c.words, r.Bottleneck, c)
		assert.LessOrEqual(t, r.Window.LengthNS, 40*24*3600e9+1e6, c)
	}
}

func TestOneSenderThatWaitsForATimeoutIsNamed(t *testing.T) {
	const text = "{chip: {ports: 16}, events: [{at: 5us, link_down: 1}], reliable: {window: 8}, traffic: [{pattern: shift, op: send, load: 0.5}], run: {warmup: 10us, duration: 50us}}"
	for timeout, words := range map[string]string{"0": "stand still for ever", "14": "stand still until reliable.timeout, 67.1 ms"} {
		r := benchtest.Measured(t, text, "reliable.timeout="+timeout)
		assert.Equal(t, bench.CauseRetransmission, r.BottleneckCause)
		assert.Contains(t, r.Bottleneck, words)
		assert.False(t, r.Settled)
	}
}

func TestWithoutLossNoTimeoutChangesNothing(t *testing.T) {
	// The first window ends while every packet is on its way, and the hosts only wait.
	for _, run := range []string{"run={warmup: 0, duration: 250ns}", "run.duration=until-done"} {
		const text = "{chip: {ports: 4}, traffic: [{op: rdma-write, messages: 2}]}"
		usual, never := benchtest.Measured(t, text, run), benchtest.Measured(t, text, run, "reliable.timeout=0")
		assert.Equal(t, usual.Status, never.Status)
		assert.Equal(t, usual.Traffic, never.Traffic)
	}
}

func TestATimeoutIsATimeOrACode(t *testing.T) {
	for value, want := range map[string]string{"32": "a code from 0 to 31", "-1": "a code from 0 to 31", "1.5": "has no unit", "0us": "or write never", "9000s": "out of range"} {
		_, err := bench.Parse("test", []byte(toADeadHost), "reliable.timeout="+value)
		assert.ErrorContains(t, err, want, value)
	}
}
