package bench_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
	"github.com/ibchip/ibchip/internal/randscenario"
	"github.com/ibchip/ibchip/internal/testenv"
)

func TestTreesSurviveRandomFailures(t *testing.T) {
	met := map[string]int{}
	for seed := range uint64(testenv.Pick(48, 600)) {
		text := randscenario.Survivors(seed)
		s := benchtest.Parse(t, text)
		run := func(o bench.Options) *bench.Result {
			r, err := bench.Run(t.Context(), s, o)
			require.NoError(t, err, text)
			r.Perf = bench.Perf{}
			return r
		}
		r := run(bench.Options{Check: true, Workers: 1})
		for _, c := range r.Collectives {
			require.True(t, c.Correct, "%s\n%s", r.Bottleneck, text)
			if c.Recovery != nil {
				met[c.Op] += c.Recovery.Resumes
				met[c.Algorithm] += c.Recovery.Rebuilds
			}
		}
		for _, w := range r.Workloads {
			require.True(t, w.Finished, "%s\n%s", r.Bottleneck, text)
			met["workload"] += len(w.RecoveredTrees)
		}
		require.Zero(t, r.Packets.InFlight, text)
		require.Equal(t, r, run(bench.Options{Workers: 3}), text)
		if seed%4 == 0 {
			require.Equal(t, r, run(bench.Options{WakeAll: true}), text)
		}
	}
	t.Log(met)
	for _, what := range []string{"allreduce", "reduce", "reduce-scatter", "allgather", "broadcast", "barrier", "sharp-sat", "sharp-llt", "workload"} {
		assert.Positive(t, met[what], what)
	}
}

const twoSpines = `
chip: {preset: hdr40, ports: 4}
fabric: {topology: fat-tree, hosts: 8, levels: 2}
host: {adapter: ideal}
collectives: [{name: grad, size: 1MiB, data: none}]
`

func recovering(t *testing.T, text string, sets ...string) *bench.Result {
	t.Helper()
	return benchtest.BothWays(t, benchtest.Parse(t, text, sets...), bench.Options{})
}

func TestATreeIsRebuiltAtTheSweep(t *testing.T) {
	whole := recovering(t, twoSpines).Collectives[0]
	assert.Equal(t, whole, recovering(t, twoSpines, "events=[{at: 10us, switch_down: spine1}]").Collectives[0], "the tree does not pass that switch")

	r := recovering(t, twoSpines, "events=[{at: 10us, switch_down: spine0}]", "subnet_manager.sweep_delay=100us")
	job := r.Collectives[0]
	assert.Equal(t, "spine1", job.Tree.Switches[0].Name)
	require.Len(t, job.Recovery.Actions, 2)
	assert.Equal(t, "halt", job.Recovery.Actions[0].Kind)
	assert.Equal(t, bench.TreeAction{AtNS: 110_000, Kind: "rebuild"}, job.Recovery.Actions[1])
	assert.InDelta(t, 100_000, job.Recovery.StalledNS, 200)
	// What was on its way at the failure is sent again, which takes a round trip of about 1.4 µs.
	assert.InDelta(t, whole.TimeNS+100_000+1000, job.TimeNS, 1000)
	assert.Contains(t, r.Warnings, "collectives.grad: its tree was rebuilt once, after stalling for 100 µs in all")
}

func TestALossCostsTheRetryDelayAndARoundTrip(t *testing.T) {
	whole := recovering(t, twoSpines).Collectives[0]
	for _, delay := range []float64{500, 5000} {
		job := recovering(t, twoSpines, "events=[{at: 30us, link_down: host5}, {at: 30.01us, link_up: host5}]",
			"subnet_manager.sweep_delay=0ns", fmt.Sprintf("chip.sharp.retry_delay=%vns", delay)).Collectives[0]
		assert.Equal(t, []float64{1, 0, delay}, []float64{float64(job.Recovery.Resumes), float64(job.Recovery.Rebuilds), job.Recovery.StalledNS})
		assert.InDelta(t, whole.TimeNS+delay+1000, job.TimeNS, 1000)
	}
}

// The two trees add in different orders. The cable fails while answers are on it, which the hosts of a and c then have alone.
func TestAllRanksEndWithOneVectorThoughTreesRoundDifferently(t *testing.T) {
	const triangle, size = `
chip: {preset: hdr40, ports: 4}
fabric: {switches: [{name: a, hosts: 1}, {name: b, hosts: 1}, {name: c, hosts: 1}], cables: [{from: a, to: b, length: 100m}, {from: a, to: c}, {from: b, to: c}]}
host: {adapter: ideal}
collectives: [{size: 256KiB, output: vectors.bin}]`, 256 << 10
	output := func(at string) []byte {
		job := recovering(t, triangle, "events=[{at: "+at+", link_down: a/2}]").Collectives[0]
		require.True(t, job.Correct)
		require.True(t, slices.Equal(job.Output, slices.Repeat(job.Output[:size], 3)), "the ranks differ")
		return job.Output[:size]
	}
	first, second, both := output("1ms"), output("0ns"), output("6us")
	require.False(t, slices.Equal(first, second))
	same := 0
	for same < size && both[same] == first[same] {
		same++
	}
	assert.InDelta(t, size/2, same, size/4)
	assert.True(t, slices.Equal(second[same:], both[same:]))
}

// On ndr64 a port carries one streaming tree, and the spine that is left has one port for each leaf.
func TestRebuiltTreesShareThePortsThatAreLeft(t *testing.T) {
	r := recovering(t, twoSpines, "chip.preset=ndr64", "chip.sharp.memory=1MiB", "events=[{at: 2us, switch_down: spine0}]",
		"collectives=[{hosts: [0, 2], size: 1MiB}, {hosts: [1, 3], size: 1MiB}, {hosts: [0, 3], size: 64KiB, start: 15us}]")
	for _, job := range r.Collectives {
		assert.True(t, job.Correct)
		assert.Equal(t, "spine1", job.Tree.Switches[0].Name)
		assert.Equal(t, 32, job.Tree.Slots, "half of a port's 256 KiB, in segments of 4064 bytes")
	}

	r = recovering(t, twoSpines, "chip.preset=ndr64", "events=[{at: 2us, switch_down: spine0}]",
		"collectives=[{hosts: [0, 2], size: 1MiB}, {hosts: [1, 3], size: 64KiB, start: 15us}]")
	assert.InDelta(t, r.Collectives[0].TimeNS, 15_000+r.Collectives[1].WaitedNS, 300, "the lock has moved with its tree")
}

func TestARunEndsIfATreeCannotGoOn(t *testing.T) {
	const cut, workload = "events=[{at: 5us, link_down: host3}]", "workloads=[{name: step, algorithm: sharp, llm: {layers: 2, hidden: 256, sequence: 8, data: 8}}]"
	const gone = "to host3, which went down at 5.00 µs, and the subnet manager never finds a way to join its hosts again"
	for name, c := range map[string]struct {
		sets []string
		want string
	}{
		"alone":                  {[]string{cut}, gone},
		"beside endless traffic": {[]string{cut, "traffic=[{from: 0, to: 7, load: 0.05}]"}, gone},
		"in a workload":          {[]string{cut, "collectives=[{hosts: 0-1, op: barrier}]", workload}, gone},
		"at a stalled host":      {[]string{"events=[{at: 5us, host_stall: 3}]", "chip.lifetimes.head_of_queue=1us", "collectives.grad.size=384KiB"}, "gave up its tree"},
	} {
		t.Run(name, func(t *testing.T) {
			r := recovering(t, twoSpines, c.sets...)
			assert.Contains(t, fmt.Sprint(r.Warnings), c.want)
			assert.NotContains(t, r.Bottleneck, "unreliable")
			if r.Workloads == nil {
				assert.Contains(t, r.Bottleneck, c.want)
				assert.True(t, r.Collectives[0].Recovery.Stopped)
			} else {
				assert.False(t, r.Workloads[0].Finished)
			}
		})
	}
}

func TestAWorkloadThatWaitsForItsTreeIsNotStuck(t *testing.T) {
	sets := []string{
		"collectives=null", "workloads=[{algorithm: sharp, llm: {layers: 2, hidden: 64, sequence: 8, data: 8}}]",
		"events=[{at: 1us, switch_down: spine0}]", "subnet_manager.sweep_delay=1ms",
	}
	waiting := recovering(t, twoSpines, append(sets, "run={warmup: 0ns, duration: 100us}")...).Workloads[0]
	assert.False(t, waiting.Finished || waiting.Stuck)

	r := recovering(t, twoSpines, sets...)
	assert.Regexp(t, "^Retransmission bounds .*: its tree was rebuilt once", r.Bottleneck)
	assert.InDelta(t, 1.01e6, r.Workloads[0].TimeNS, 0.01e6)
	assert.Equal(t, "spine1", r.Workloads[0].RecoveredTrees[0].Tree.Switches[0].Name)
}

// The flap cuts all that is on a long cable. Most of that is found missing only after the tree has resumed.
func TestLossesFromBeforeAResumeDoNotCount(t *testing.T) {
	job := recovering(t, twoSpines, "links=[{hosts: 5, length: 200m}]", "chip.sharp.retry_delay=50ns", "subnet_manager.sweep_delay=0ns",
		"events=[{at: 10us, link_down: host5}, {at: 10.01us, link_up: host5}]").Collectives[0]
	assert.Equal(t, 1, job.Recovery.Resumes)
}

// The engine has claimed host 1's full egress queue for an answer when its tree is halted for good.
func TestAHaltedTreeLetsOtherTrafficPass(t *testing.T) {
	r := recovering(t, `
chip: {preset: hdr40, ports: 4}
host: {adapter: ideal, buffer: 8KiB}
traffic: [{from: 3, to: 1, sl: 1, load: 1, messages: 100}]
collectives: [{hosts: 0-2, size: 1MiB, start: 5us}]
events: [{at: 0us, host_stall: 1}, {at: 8us, link_down: 2}, {at: 20us, host_resume: 1}]`)
	assert.True(t, r.Collectives[0].Recovery.Stopped)
	assert.Zero(t, r.Packets.InFlight)
}

func TestAStoppedTreeIsADeadlockBesideEndlessTraffic(t *testing.T) {
	const cut, endless = "events=[{at: 5us, link_down: host2}]", "traffic=[{from: 4, to: 5, load: 0.2}]"
	alone := recovering(t, twoSpines, cut)
	require.Equal(t, bench.StatusDeadlock, alone.Status)
	for _, sets := range [][]string{
		{cut, endless},
		{cut, endless, "run={warmup: 0us, duration: 60us}"},
		{cut, endless, "run={warmup: 0us, duration: 60us}", "collectives=[{name: late, hosts: 6-7, start: 1ms}, {name: grad, size: 1MiB}]"},
	} {
		r := recovering(t, twoSpines, sets...)
		assert.Equal(t, bench.StatusDeadlock, r.Status, sets)
		assert.Equal(t, alone.BottleneckCause, r.BottleneckCause, sets)
		assert.Empty(t, r.Unsettled, "no longer window would help")
		assert.Regexp(t, "^Collective grad did not finish.*never finds a way", r.Bottleneck)
	}
	healing := recovering(t, twoSpines, "events=[{at: 5us, switch_down: spine0}]", "subnet_manager.sweep_delay=1ms", "traffic=[{from: 4, to: 5, load: 0.2}]", "run={warmup: 0us, duration: 60us}")
	assert.Equal(t, bench.StatusOK, healing.Status, "the sweep is still to come")
}
