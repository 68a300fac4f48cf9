package critical_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

func TestAStuckWorkloadEndsTheRunAndSaysWhy(t *testing.T) {
	const sendsFirst = "s: send 9000b to %d; r: recv 9000b from %[1]d; r requires s"
	transfer, cut := goal(t, "send 200000b to 1", "recv 200000b from 0"), "events=[{at: 1us, link_down: 1}]"
	for name, c := range map[string]struct {
		scenario string
		sets     []string
		status   bench.Status
		cause    bench.Cause
		says     string
	}{
		"long sends": {
			goal(t, fmt.Sprintf(sendsFirst, 1), fmt.Sprintf(sendsFirst, 0)), nil, bench.StatusDeadlock, bench.CauseUnfinished,
			"at rank 0, line 3, the send to rank 1 with tag 0 waits for rank 1 to receive it; at rank 1, line 8, the send to rank 0 with tag 0 waits for rank 0 to receive it; " +
				"so 2 ranks wait for each other; a send of more than host.adapter.eager, 8 KiB, ends only once it is received",
		},
		"a wildcard takes another's message": {
			goal(t, "send 8b to 2", "c: calc 9000; s: send 8b to 2; s requires c", "a: recv 8b from -1; b: recv 8b from 0; b requires a"), nil, bench.StatusDeadlock, bench.CauseUnfinished,
			"at rank 2, line 12, the receive from rank 0 with tag 0 waits for a message, and none that matches is left",
		},
		"a failed connection": {
			transfer, []string{cut, "reliable.timeout=20us"}, bench.StatusFailed, bench.CauseConnectionFailed,
			"at rank 1, line 6, the receive from rank 0 with tag 0 waits for .*ran out of retries",
		},
		"no time-out": {transfer, []string{cut, "reliable.timeout=never"}, bench.StatusDeadlock, bench.CauseOutage, "at rank 0, line 3, the send.*reliable.timeout is never"},
		"a collective": {
			llm("data: 4, tflops: off"), []string{cut, "reliable.timeout=20us"}, bench.StatusFailed, bench.CauseConnectionFailed,
			`at rank \d, operation \d+, the allreduce of \d+ bytes waits for data`,
		},
	} {
		for _, beside := range [][]string{nil, {"host.software=mpi"}, {"workloads.a.server.ranks=1", "traffic=[{from: 6, to: 7, load: 0.1}]"}, {"traffic=[{from: 6, to: 7, load: 0.1}]", "run={warmup: 0us, duration: 400us}"}} {
			t.Run(fmt.Sprint(name, beside), func(t *testing.T) {
				r := benchtest.ByDefault(t, c.scenario, append(beside, c.sets...)...)
				assert.Equal(t, []string{string(c.status), string(c.cause)}, []string{string(r.Status), string(r.BottleneckCause)}, r.Bottleneck)
				assert.Regexp(t, "^Workload a is stuck .*"+c.says, r.Bottleneck)
				assert.True(t, r.Workloads[0].Stuck)
				assert.Zero(t, r.Workloads[0].TimeNS)
				assert.Less(t, r.Window.LengthNS, 1e6)
				t.Log(r.Bottleneck)
			})
		}
	}
}

func TestAWorkloadThatRunsOutOfTimeIsNotStuck(t *testing.T) {
	for _, ranks := range [][]string{{"calc 900000"}, {"send 9000000b to 1", "recv 9000000b from 0"}} {
		for _, server := range []string{"1", "2"} {
			r := benchtest.ByDefault(t, goal(t, ranks...), "run={warmup: 0us, duration: 10us}", "workloads.a.server.ranks="+server)
			assert.Equal(t, bench.StatusOK, r.Status)
			assert.Equal(t, bench.CauseUnfinished, r.BottleneckCause)
			assert.False(t, r.Settled || r.Workloads[0].Stuck || r.Workloads[0].Finished)
			assert.Nil(t, r.Workloads[0].CriticalPath)
		}
	}
}

func TestTimeOutsAreNotTakenForLatency(t *testing.T) {
	r, w := finish(t, goal(t, "send 200000b to 1", "recv 200000b from 0"), "events=[{at: 1us, link_down: 1}, {at: 2us, link_up: 1}]", "reliable.timeout=200us")
	assert.Equal(t, bench.CauseRetransmission, r.BottleneckCause, r.Bottleneck)
	assert.Positive(t, w.RetransmittedPackets)
	assert.Positive(t, w.DroppedPackets)
}
