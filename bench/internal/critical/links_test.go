package critical_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

const twoLevels = "fabric={topology: fat-tree, hosts: 16, levels: 2}"

func TestThePathNamesAPlantedLink(t *testing.T) {
	transfer := goal(t, "c: calc 30000; s: send 2000000b to 1; s requires c", "recv 2000000b from 0")
	allreduce := llm("data: 8, tflops: off")
	for name, c := range map[string]struct {
		scenario string
		sets     []string
		link     string
		cause    bench.Cause
	}{
		"none":                 {transfer, nil, "host0>switch0", bench.CauseSenderLink},
		"a slow link":          {transfer, []string{"links=[{hosts: 1, speed: edr}]"}, "switch0>host1", bench.CauseSharedLink},
		"a very slow link":     {transfer, []string{"links=[{hosts: 1, speed: qdr}]"}, "switch0>host1", bench.CauseSharedLink},
		"a slow receiver":      {transfer, []string{"links=[{hosts: 1, host: {drain: 100Gb/s}}]"}, "switch0>host1", bench.CauseReceiver},
		"a long cable":         {transfer, []string{"links=[{hosts: 0, length: 500m}]"}, "host0>switch0", bench.CauseCreditLoop},
		"other traffic":        {transfer, []string{"traffic=[{from: 2, to: 1, load: 0.45}, {from: 4, to: 5}]"}, "switch0>host1", bench.CauseSharedLink},
		"a shared uplink":      {transfer, []string{twoLevels, "workloads.a.placement=[0, 4]", "traffic=[{from: 1, to: 8, load: 0.45}]"}, `leaf0>spine\d`, bench.CauseSharedLink},
		"one link of a ring":   {allreduce, []string{twoLevels, "links=[{hosts: 5, host: {drain: 100Gb/s}}]"}, "leaf1>host5", bench.CauseReceiver},
		"one link of a tree":   {allreduce, []string{twoLevels, "workloads.a.algorithm=sharp", "links=[{hosts: 6, speed: edr}]"}, "host6>leaf1", bench.CauseSenderLink},
		"adaptive, a far link": {transfer, []string{twoLevels, "fabric.adaptive=true", "workloads.a.placement=[0, 9]", "links=[{hosts: 9, speed: edr}]"}, "leaf2>host9", bench.CauseSharedLink},
	} {
		t.Run(name, func(t *testing.T) {
			r, w := finish(t, c.scenario, c.sets...)
			p := w.CriticalPath
			require.NotEmpty(t, p.Links, r.Bottleneck)
			assert.Regexp(t, c.link, p.Links[0].From+">"+p.Links[0].To, r.Bottleneck)
			assert.Greater(t, p.Links[0].BusyNS+p.Links[0].StalledNS, 0.8*p.FabricNS, "%+v", p.Links)
			assert.Regexp(t, "^"+p.Links[0].From+"/", p.Longest[0].Link+p.Longest[1].Link)
			if len(r.Traffic) == 0 {
				assert.Equal(t, c.cause, r.BottleneckCause, r.Bottleneck)
			}
		})
	}
}

func TestALinkIsBlamedOnlyWhileThePathIsOnIt(t *testing.T) {
	// Host 1's link is full for 200 µs, while its rank computes. Host 5's is always full, and on no way of the workload.
	r, w := finish(t, goal(t, "c: calc 250000; s: send 64b to 1; s requires c", "recv 64b from 0"), "traffic=[{from: 2, to: 1, stop: 200us}, {from: 4, to: 5}]")
	assert.Empty(t, w.CriticalPath.Links)
	assert.InDelta(t, w.CriticalPath.FabricNS, w.CriticalPath.LatencyNS, 0)
	assert.Contains(t, r.Bottleneck, "Computing bounds a")

	r, _ = finish(t, goal(t, "send 64b to 1", "recv 64b from 0"))
	assert.Equal(t, bench.CauseLatency, r.BottleneckCause)
	r, _ = finish(t, llm("tensor: 4, tflops: off"))
	assert.Equal(t, bench.CauseServerLink, r.BottleneckCause)
}

func TestAdaptiveRoutingPutsEveryPermittedPortOnTheWay(t *testing.T) {
	// The leaf's four uplinks together are slower than the hosts' links. The tables send each of these hosts' packets up another.
	for _, to := range []int{9, 10} {
		_, w := finish(t, goal(t, "send 2000000b to 1", "recv 2000000b from 0"), twoLevels, "fabric.adaptive=true",
			fmt.Sprintf("workloads.a.placement=[0, %d]", to), "link.speed=qdr", "links=[{hosts: '0,9,10', speed: ndr}]")
		p := w.CriticalPath
		require.NotEmpty(t, p.Links)
		assert.Equal(t, "leaf0>spine0", p.Links[0].From+">"+p.Links[0].To, "the first of those that are as busy")
		assert.Greater(t, p.BusyNS, 0.9*w.TimeNS)
	}
}

// plainEngine has none of the optional methods.
type plainEngine struct{ sim.Engine }

func TestWorkloadsFiguresDependOnNeitherEngineNorWindow(t *testing.T) {
	for _, traffic := range []string{"traffic=[]", "traffic=[{load: 0.3}]"} {
		sets := []string{twoLevels, traffic, "workloads.a.start=3us", "links=[{hosts: 2, speed: edr}]"}
		text := llm("data: 2, tensor: 2, pipeline: 2, layers: 2, tflops: 40")
		text = strings.Replace(text, "layers: 4, ", "", 1)
		want := benchtest.ByDefault(t, text, sets...).Workloads
		require.NotEmpty(t, want[0].CriticalPath.Links)
		for _, o := range []bench.Options{{Workers: 3}, {Check: true}, {Engine: func(s sim.Setup) (sim.Engine, error) {
			e, err := asic.NewEngine(s)
			return plainEngine{e}, err
		}}} {
			assert.Equal(t, want, benchtest.Run(t.Context(), t, benchtest.Parse(t, text, sets...), o).Workloads)
		}
		window := fmt.Sprintf("run={warmup: %.0fns, duration: %.0[1]fns}", 0.8*want[0].TimeNS)
		assert.Equal(t, want[0].CriticalPath, benchtest.ByDefault(t, text, append(sets, window)...).Workloads[0].CriticalPath)
	}
}

func TestTheHostsAreBlamedForWhatTheyLimit(t *testing.T) {
	transfer := goal(t, "send 2000000b to 1", "recv 2000000b from 0")
	for _, c := range []struct {
		scenario, set string
		cause         bench.Cause
	}{
		{transfer, "host.adapter.pcie=340Gb/s", bench.CauseHostBus},
		{transfer, "host.adapter.pcie=100Gb/s", bench.CauseHostBus},
		{transfer, "links=[{hosts: 1, host: {adapter: {preset: ideal, pcie: 100Gb/s}}}]", bench.CauseHostBus},
		{llm("data: 4, tflops: off"), "host.adapter={preset: ideal, reduce: {verbs: 10Gb/s}}", bench.CauseHostReduction},
	} {
		r, _ := finish(t, c.scenario, c.set)
		assert.Equal(t, c.cause, r.BottleneckCause, r.Bottleneck)
	}
}
