package examples

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

// claims holds an example to its comment: lookFor to the run as it is, and each
// of try to the run with the --set options that the comment gives.
type claims struct {
	lookFor func(t *testing.T, r *bench.Result)
	try     map[string]func(t *testing.T, base, r *bench.Result)
}

var promised = map[string]claims{
	"uniform": {
		lookFor: func(t *testing.T, r *bench.Result) {
			assert.Equal(t, bench.StatusOK, r.Status)
			for _, entry := range r.Traffic {
				assert.InDelta(t, 0.2, entry.Throughput, 0.005)
			}
		},
		try: map[string]func(*testing.T, *bench.Result, *bench.Result){
			"traffic.sl0.load=0.6": func(t *testing.T, _, r *bench.Result) {
				assert.Equal(t, bench.StatusSaturated, r.Status)
			},
			"chip.buffer.per_vl=8KiB": func(t *testing.T, base, r *bench.Result) {
				assert.InDelta(t, 1.0/3, float64(r.SRAMBytes)/float64(base.SRAMBytes), 0.04)
				assert.Greater(t, r.SenderCreditStall, base.SenderCreditStall+0.1)
			},
			"chip.forwarding=store-and-forward": func(t *testing.T, base, r *bench.Result) {
				assert.InDelta(t, 80, r.HopLatency.Min-base.HopLatency.Min, 4)
			},
		},
	},
	"head-of-line": {
		lookFor: func(t *testing.T, r *bench.Result) {
			assert.InDelta(t, 0.59, r.Traffic[0].Throughput, 0.015)
			assert.Greater(t, r.Wait.HeadOfLine, r.Wait.Total()/2)
			assert.Equal(t, bench.CauseHeadOfLine, r.BottleneckCause)
		},
		try: map[string]func(*testing.T, *bench.Result, *bench.Result){
			"chip.queueing=voq":                            firstEntryGets(0.8, 1),
			"chip.datapath=100B chip.buffer.egress=256KiB": firstEntryGets(0.9, 1),
			"chip.buffer.per_vl=256KiB": func(t *testing.T, base, r *bench.Result) {
				assert.InDelta(t, base.Traffic[0].Throughput, r.Traffic[0].Throughput, 0.01)
				assert.Greater(t, r.HopLatency.Mean, 2*base.HopLatency.Mean)
			},
		},
	},
	"long-cable": {
		lookFor: func(t *testing.T, r *bench.Result) {
			far, near, buffer := r.Traffic[0], r.Traffic[1], r.Ports[0].VLs[0].Input
			assert.InDelta(t, 0.55, far.Throughput, 0.05)
			assert.Greater(t, far.Sources[0].CreditStall, 0.3)
			assert.Less(t, buffer.Mean, float64(buffer.Capacity)/8)
			assert.Greater(t, near.Throughput, 0.99)
			assert.Equal(t, bench.CauseCreditLoop, r.BottleneckCause)
		},
		try: map[string]func(*testing.T, *bench.Result, *bench.Result){
			"chip.buffer.per_vl=128KiB":                                               firstEntryGets(0.99, 1.001),
			"chip.buffer.per_vl=512KiB links.long.length=500m":                        firstEntryGets(0.4, 0.5),
			"chip.buffer.per_vl=512KiB links.long.length=500m link.credit_block=256B": firstEntryGets(0.99, 1.001),
		},
	},
	"incast": {
		lookFor: func(t *testing.T, r *bench.Result) {
			require.Len(t, r.Traffic[0].Sources, 8)
			for _, sender := range r.Traffic[0].Sources {
				assert.InDelta(t, 0.125, sender.Throughput, 0.0025)
				buffer := r.Ports[sender.Host].VLs[0].Input
				assert.Less(t, buffer.Capacity-buffer.Peak, 8*units.KiB)
			}
			assert.InDelta(t, 0.125, r.Traffic[1].Throughput, 0.01)
			assert.Zero(t, r.Packets.Dropped)
			assert.Equal(t, bench.CauseOversubscribed, r.BottleneckCause)
		},
		try: map[string]func(*testing.T, *bench.Result, *bench.Result){
			"traffic.victim.sl=1": func(t *testing.T, _, r *bench.Result) {
				assert.Greater(t, r.Traffic[1].DeliveredShare, 0.99)
			},
			"chip.buffer.per_vl=256KiB": func(t *testing.T, base, r *bench.Result) {
				assert.InDelta(t, 0.125, r.Traffic[1].Throughput, 0.01)
				assert.Greater(t, r.HopLatency.Mean, 2*base.HopLatency.Mean)
			},
		},
	},
	"fat-tree": {
		lookFor: func(t *testing.T, r *bench.Result) {
			assert.Less(t, r.Traffic[0].Throughput, 0.8)
			assert.Less(t, r.Traffic[0].MinThroughput, 0.51)
			up := r.Fabric.TierLinks[1]
			assert.Equal(t, "leaf spine", up.From+" "+up.To)
			assert.Greater(t, up.MaxUtilization, 0.98)
			assert.Zero(t, up.UtilizationRanked[up.Links-1])
			assert.Equal(t, bench.CauseSharedLink, r.BottleneckCause)
		},
		try: map[string]func(*testing.T, *bench.Result, *bench.Result){
			"traffic.pairs.pattern=shift traffic.pairs.offset=8": firstEntryGets(0.98, 1.001),
			"traffic.pairs.pattern=shift traffic.pairs.offset=8 fabric.oversubscription=3": func(t *testing.T, _, r *bench.Result) {
				assert.Less(t, r.Traffic[0].Throughput, 0.5)
				assert.Equal(t, bench.CauseOversubscribedTier, r.BottleneckCause)
			},
			"chip.buffer.per_vl=256KiB": func(t *testing.T, base, r *bench.Result) {
				assert.InDelta(t, base.Traffic[0].Throughput, r.Traffic[0].Throughput, 0.02)
				assert.Greater(t, r.Traffic[0].NetworkLatency.Mean, 1.5*base.Traffic[0].NetworkLatency.Mean)
			},
		},
	},
	"allreduce": {
		lookFor: func(t *testing.T, r *bench.Result) {
			c := r.Collectives[0]
			assert.True(t, c.Correct)
			assert.Equal(t, 2, c.Tree.Depth)
			assert.InDelta(t, 178, c.AlgbwGbps, 2)
			assert.InEpsilon(t, 32*float64(units.MiB), float64(c.SentBytes), 0.02)
		},
		try: map[string]func(*testing.T, *bench.Result, *bench.Result){
			"collectives.grad.algorithm=ring": func(t *testing.T, base, r *bench.Result) {
				assert.InDelta(t, 6, r.Collectives[0].TimeNS/base.Collectives[0].TimeNS, 0.3)
				assert.InDelta(t, 2, float64(r.Collectives[0].SentBytes)/float64(base.Collectives[0].SentBytes), 0.1)
			},
			"chip.sharp.width=16B": func(t *testing.T, _, r *bench.Result) {
				assert.Equal(t, bench.CauseEngineWidth, r.BottleneckCause)
				assert.InDelta(t, 120, r.Collectives[0].AlgbwGbps, 4)
			},
			"chip.sharp.memory=320KiB": func(t *testing.T, _, r *bench.Result) {
				assert.Equal(t, bench.CauseEngineSlots, r.BottleneckCause)
				assert.Equal(t, 2, r.Collectives[0].Tree.Slots)
			},
		},
	},
	"training": {
		lookFor: func(t *testing.T, r *bench.Result) {
			w := r.Workloads[0]
			assert.InDelta(t, 1.0/3, w.ExposedCommunicationNS/w.TimeNS, 0.07)
			assert.Equal(t, "data", w.CriticalPath.Longest[0].Label)
			assert.Equal(t, bench.CauseSenderLink, r.BottleneckCause)
		},
		try: map[string]func(*testing.T, *bench.Result, *bench.Result){
			"workloads.step.algorithm=sharp": func(t *testing.T, base, r *bench.Result) {
				assert.Less(t, r.Workloads[0].TimeNS, 0.97*base.Workloads[0].TimeNS)
				assert.Less(t, r.Workloads[0].FabricBytes, base.Workloads[0].FabricBytes)
			},
			"chip.buffer.per_vl=8KiB": func(t *testing.T, base, r *bench.Result) {
				assert.Greater(t, r.Workloads[0].TimeNS, 1.1*base.Workloads[0].TimeNS)
				assert.Equal(t, bench.CauseCreditLoop, r.BottleneckCause)
			},
			"workloads.step.llm.microbatches=16": func(t *testing.T, base, r *bench.Result) {
				share := func(w bench.WorkloadResult) float64 { return w.ExposedCommunicationNS / w.TimeNS }
				assert.Less(t, share(r.Workloads[0]), 0.75*share(base.Workloads[0]))
			},
		},
	},
	"straggler": {
		lookFor: func(t *testing.T, r *bench.Result) {
			assert.Greater(t, r.Traffic[0].Latency.P99, 10_000.0)
			assert.Less(t, r.Traffic[0].Latency.Min, 300.0)
			assert.Equal(t, bench.CauseEngineBackPressure, r.BottleneckCause)
		},
		try: map[string]func(*testing.T, *bench.Result, *bench.Result){
			"chip.sharp.memory=12MiB": sparesTheVictim,
			"traffic.victim.sl=2":     sparesTheVictim,
		},
	},
	"bit-errors": bitErrorClaims,
	"congestion": {
		lookFor: func(t *testing.T, r *bench.Result) {
			for _, entry := range r.Traffic[:2] {
				for _, sender := range entry.Sources {
					assert.InDelta(t, 0.235, sender.Throughput, 0.02)
				}
			}
			assert.Zero(t, r.Traffic[2].CongestionControl.Marks)
			assert.Greater(t, r.Traffic[2].Throughput, 0.99)
			assert.Equal(t, bench.CauseCongestionControl, r.BottleneckCause)
		},
		try: map[string]func(*testing.T, *bench.Result, *bench.Result){
			"congestion_control.enabled=false": func(t *testing.T, _, r *bench.Result) {
				for entry, share := range []float64{1.0 / 6, 1.0 / 3, 1.0 / 6} {
					assert.InDelta(t, share, r.Traffic[entry].Throughput, 0.003)
				}
			},
			"congestion_control.ccti_timer=1": func(t *testing.T, _, r *bench.Result) {
				assert.Less(t, r.Traffic[2].Throughput, 0.6)
			},
		},
	},
	"deadlock": {
		lookFor: deadlocks,
		try: map[string]func(*testing.T, *bench.Result, *bench.Result){
			"chip.lifetimes.switch=16.384us": lifetimeBreaksTheDeadlock,
			"fabric.routing=updn": func(t *testing.T, _, r *bench.Result) {
				assert.Equal(t, bench.StatusSaturated, r.Status)
				assert.Positive(t, r.Traffic[0].MinThroughput)
			},
			"chip.buffer.per_vl=256KiB": func(t *testing.T, base, r *bench.Result) {
				deadlocks(t, r)
				assert.Greater(t, r.Packets.InFlight, 2*base.Packets.InFlight)
			},
		},
	},
	"reliable": {
		lookFor: func(t *testing.T, r *bench.Result) {
			write, read := r.Traffic[0], r.Traffic[1]
			assert.Zero(t, write.Reliable.FailedConnections+read.Reliable.FailedConnections)
			assert.InDelta(t, 10, float64(write.RetransmittedPackets)/float64(write.DroppedPackets), 2.5)
			assert.Greater(t, float64(read.RetransmittedPackets)/float64(read.DroppedPackets), 16.0)
		},
		try: map[string]func(*testing.T, *bench.Result, *bench.Result){
			"link.length=2m": func(t *testing.T, base, r *bench.Result) {
				assert.Less(t, r.Traffic[0].RetransmittedPackets, base.Traffic[0].RetransmittedPackets/2)
			},
			"traffic.write.op=uc-send": func(t *testing.T, _, r *bench.Result) { assert.Positive(t, r.Traffic[0].Delivery.LostMessages) },
			"link.ber=1e-4":            func(t *testing.T, _, r *bench.Result) { assert.Equal(t, bench.StatusFailed, r.Status) },
		},
	},
	"qos": {
		lookFor: func(t *testing.T, r *bench.Result) {
			assert.Greater(t, r.Ports[0].TxUtilization, 0.99)
			assert.InDelta(t, 5000, r.Traffic[0].NetworkLatency.Mean, 500)
			assert.Less(t, r.Traffic[1].Latency.P99, 500.0)
			assert.True(t, r.Traffic[1].Latency.Supports(99.9))
		},
		try: map[string]func(*testing.T, *bench.Result, *bench.Result){
			"traffic.probe.sl=0": func(t *testing.T, base, r *bench.Result) {
				assert.Greater(t, r.Traffic[1].Latency.P99, 5*base.Traffic[1].Latency.P99)
			},
			"chip.mtu=1024": func(t *testing.T, base, r *bench.Result) {
				assert.Less(t, r.Traffic[1].Latency.P99, base.Traffic[1].Latency.P99-40)
			},
		},
	},
}

func sparesTheVictim(t *testing.T, base, r *bench.Result) {
	assert.Less(t, r.Traffic[0].Latency.P99, 1000.0)
	assert.InEpsilon(t, base.Collectives[0].TimeNS, r.Collectives[0].TimeNS, 0.01)
}

func deadlocks(t *testing.T, r *bench.Result) {
	assert.Equal(t, bench.StatusDeadlock, r.Status)
	assert.Len(t, r.Deadlock, 5)
	assert.Zero(t, r.Packets.Dropped)
}

func firstEntryGets(least, most float64) func(*testing.T, *bench.Result, *bench.Result) {
	return func(t *testing.T, _, r *bench.Result) {
		assert.Greater(t, r.Traffic[0].Throughput, least)
		assert.Less(t, r.Traffic[0].Throughput, most)
	}
}

func run(t *testing.T, example Example, sets ...string) *bench.Result {
	t.Helper()
	scenario, err := bench.Parse(example.Name, example.Text, sets...)
	require.NoError(t, err)
	result, err := bench.Run(t.Context(), scenario, bench.Options{Check: true})
	require.NoError(t, err)
	return result
}

var suggestion = regexp.MustCompile(`(?m)^# +--set (.*)$`)

// enoughToTry shortens the suggested runs of the costly examples, unless the run is a full one.
var enoughToTry = map[string]string{"uniform": "40us", "head-of-line": "80us", "fat-tree": "30us", "adaptive": "30us"}

// briefWindows is for examples whose suggestions take long to settle, or whose claims compare counts.
var briefWindows = map[string]string{
	"uniform":  "{warmup: 20us, duration: 200us}",
	"reliable": "{warmup: 20us, duration: 1ms}",
}

func TestExamplesDoWhatTheirCommentsSay(t *testing.T) {
	require.Len(t, All(), len(promised))
	for _, example := range All() {
		t.Run(example.Name, func(t *testing.T) {
			t.Parallel()
			require.Contains(t, promised, example.Name)
			var window []string
			if sets, found := briefWindows[example.Name]; found {
				window = []string{"run=" + sets}
			}
			claims, base := promised[example.Name], run(t, example, window...)
			assert.Empty(t, base.Warnings)
			claims.lookFor(t, base)

			suggestions := suggestion.FindAllStringSubmatch(string(example.Text), -1)
			require.Len(t, suggestions, len(claims.try))
			for _, match := range suggestions {
				sets := strings.ReplaceAll(match[1], "--set ", "")
				require.Contains(t, claims.try, sets)
				options := slices.Concat(window, strings.Fields(sets))
				if duration, found := enoughToTry[example.Name]; found && !testenv.Full() {
					options = append(options, "run.duration="+duration)
				}
				t.Run(sets, func(t *testing.T) { claims.try[sets](t, base, run(t, example, options...)) })
			}
		})
	}
}
