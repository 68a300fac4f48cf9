package bench_test

import (
	"context"
	"flag"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
	"github.com/ibchip/ibchip/internal/randscenario"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

var randomScenarios = flag.Uint64("scenarios", 60, "random scenarios for each property test")

type recorder []sim.Event

func (r *recorder) Observe(e *sim.Event) { *r = append(*r, *e) }

// randomTexts returns scenarios of one switch, and a third as many of fabrics.
func randomTexts() (texts []string) {
	for seed := range *randomScenarios {
		texts = append(texts, randscenario.YAML(seed))
		if seed%3 == 0 {
			texts = append(texts, randscenario.Fabric(seed/3))
		}
	}
	return texts
}

// owner returns the host whose LIDs include one, which is the last whose own is not above it.
func owner(n *sim.Network, lid units.LID) sim.NodeID {
	best := -1
	for h := range n.Hosts {
		if n.Hosts[h].LID <= lid && (best < 0 || n.Hosts[h].LID > n.Hosts[best].LID) {
			best = h
		}
	}
	return n.HostNode(best)
}

func TestNothingIsLostDuplicatedOrReordered(t *testing.T) {
	t.Parallel()
	type identity struct {
		source int32
		seq    int64
	}
	type path struct {
		source int32
		sink   sim.NodeID
		sl     units.SL
		in     units.VL  // a directed packet need not take the VL of its SL
		dlid   units.LID // in a fabric, each has its own route
	}
	var total int64
	var events recorder
	reasons := map[packet.Drop]bool{}
	for _, text := range randomTexts() {
		s := parsed(t, text)
		events = events[:0]
		r := benchtest.BothWays(t, s, bench.Options{Probe: &events})

		network := s.Network()
		single := len(network.Switches) == 1
		directed := func(p *packet.Packet) bool { return r.Traffic[p.Flow].Name == "packets" }
		sent, last, multicast := map[identity]units.VL{}, map[path]int64{}, false
		for _, e := range events {
			p := &e.Packet
			id := identity{p.Source, p.Seq}
			switch {
			case e.Kind == sim.Transmit && !network.IsSwitch(e.Node):
				sent[id] = p.VL
				multicast = multicast || p.DLID.Multicast()
			case e.Kind == sim.Deliver:
				at := path{p.Source, e.Node, p.SL, sent[id], p.DLID}
				if single {
					at.dlid = 0
				}
				if before, seen := last[at]; seen && before >= p.Seq {
					require.Fail(t, "duplicated or reordered", "%+v\n%s", e, text)
				}
				last[at] = p.Seq
				require.Zero(t, p.Flags&(packet.BadCRC|packet.BadEnd|packet.BadLVer|packet.BadLength), text)
				lid := p.DLID
				if single && directed(p) && !lid.Multicast() {
					lid = units.LID(network.Switches[0].LFT[lid]) // a host's LID is the number of its port
				}
				if !lid.Multicast() && owner(network, lid) != e.Node {
					require.Fail(t, "misdelivered", "%+v\n%s", e, text)
				}
			case e.Kind == sim.Drop && directed(p):
				reasons[e.Reason] = true
			case e.Kind == sim.Drop && r.Traffic[p.Flow].Name == "blue":
				require.Contains(t, []string{"vl-mapping", "partition-in", "partition-out"}, e.Reason.String(), text)
				reasons[e.Reason] = true
			case e.Kind == sim.Drop:
				require.Contains(t, []string{"vl-mapping", "vl15-full"}, e.Reason.String(), text)
			}
		}
		require.Zero(t, r.Packets.Injected-int64(len(sent)), text)
		if !multicast {
			require.Equal(t, r.Packets.Injected, r.Packets.Delivered+r.Packets.Dropped+r.Packets.InFlight, text)
		}
		if !strings.Contains(text, "routing: minhop") { // which alone can make a credit loop
			require.NotEqual(t, bench.StatusDeadlock, r.Status, text)
		}
		total += r.Packets.Delivered
	}
	if *randomScenarios >= 60 {
		assert.Len(t, reasons, int(packet.DropPartitionOut), "the scenarios meet every drop rule")
	}
	t.Logf("%d packets delivered", total)
	assert.Greater(t, total, int64(100**randomScenarios))
}

func TestWakingEveryBlockChangesNothing(t *testing.T) {
	var skipped, woken recorder
	sampled := testenv.OneIn(5)
	for _, text := range randomTexts() {
		if !sampled() {
			continue
		}
		skipped, woken = skipped[:0], woken[:0]
		want := simulateWith(t, bench.Options{}, text)
		for _, options := range []bench.Options{{Check: true, Probe: &skipped}, {WakeAll: true}, {WakeAll: true, Probe: &woken}} {
			got := simulateWith(t, options, text)
			got.Perf = want.Perf
			require.Equal(t, want, got, text)
		}
		for i := range min(len(skipped), len(woken)) {
			if skipped[i] != woken[i] {
				require.Equal(t, woken[i], skipped[i], "event %d\n%s", i, text)
			}
		}
		require.Zero(t, len(skipped)-len(woken), text)
	}
}

const overloaded = `
chip: {ports: 16, allocator: %s, queueing: %s}
traffic:
  - {name: bulk, load: 0.9, size: {228B: 3, 8KiB: 1}, qps: 2}
  - {name: incast, pattern: incast, load: 0.5, sl: 1, arrivals: bursty}
  - {name: group, pattern: multicast, from: 3, to: 4-9, load: 0.2, sl: 2, size: 1KiB}
  - {name: late, from: 5, to: 6, start: 1s}
run: {warmup: 0us, duration: %dus}`

// spy lets a test go on clocking the engine of a run that has ended.
func spy(engine *sim.Engine) bench.Options {
	return bench.Options{Engine: func(s sim.Setup) (e sim.Engine, err error) {
		*engine, err = asic.NewEngine(s)
		return *engine, err
	}}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	for _, chip := range [][2]string{{"islip", "voq"}, {"pim", "fifo"}, {"wavefront", "voq"}, {"oldest-first", "voq"}} {
		var engine sim.Engine
		r := simulateWith(t, spy(&engine), fmt.Sprintf(overloaded, chip[0], chip[1], 500))
		now := r.Cycles
		allocations := testing.AllocsPerRun(1, func() {
			now += 50_000
			engine.RunTo(now)
		})
		assert.Zero(t, allocations, chip)
		assert.Greater(t, engine.Stats(now).Hop.Count(), r.HopLatency.Samples+1000)
	}
}

func TestOverloadDoesNotGrowInMemory(t *testing.T) {
	allocated := func(microseconds int) uint64 {
		s, err := bench.Parse("overload.yaml", fmt.Appendf(nil, overloaded, "islip", "voq", microseconds))
		require.NoError(t, err)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		r, err := bench.Run(context.Background(), s, bench.Options{})
		runtime.ReadMemStats(&after)
		require.NoError(t, err)
		require.Equal(t, bench.StatusSaturated, r.Status)
		return after.TotalAlloc - before.TotalAlloc
	}
	short, long := allocated(200), allocated(2000)
	t.Logf("%d bytes allocated, and %d in a run ten times as long", short, long)
	assert.InEpsilon(t, short, long, 0.02)
}
