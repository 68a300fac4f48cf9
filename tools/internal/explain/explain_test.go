package explain

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/randscenario"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/tools/internal/examples"
)

var randomScenarios = flag.Uint64("scenarios", testenv.Pick[uint64](9, 25), "random scenarios for each property test")

func parse(t *testing.T, text string, sets ...string) *bench.Scenario {
	t.Helper()
	if e, found := examples.Get(text); found {
		text = string(e.Text)
	}
	s, err := bench.Parse("test.yaml", []byte(text), sets...)
	require.NoError(t, err, text)
	return s
}

func run(t *testing.T, s *bench.Scenario, probe sim.Probe) *bench.Result {
	t.Helper()
	r, err := bench.Run(context.Background(), s, bench.Options{Probe: probe})
	require.NoError(t, err)
	r.Perf = bench.Perf{}
	return r
}

func track(t *testing.T, n *sim.Network, o Options) *Tracker {
	t.Helper()
	tracker, err := New(n, o)
	require.NoError(t, err)
	return tracker
}

func TestAUsersSwitchIsRefused(t *testing.T) {
	n := parse(t, "chip: {ports: 2}").Network()
	n.Switches[0].Model = "theirs"
	_, err := New(n, Options{Worst: 1})
	assert.ErrorContains(t, err, `switch0 is the model "theirs"`)
}

// census lists the packets of a run.
type census struct {
	net *sim.Network
	ids []ID
}

func (c *census) Observe(e *sim.Event) {
	if e.Kind == sim.Emit || (e.Kind == sim.Transmit || e.Kind == sim.Discard) && !c.net.IsSwitch(e.Node) {
		c.ids = append(c.ids, ID{e.Packet.Source, e.Packet.Seq})
	}
}

func followAll(t *testing.T, s *bench.Scenario) (*bench.Result, []Journey) {
	t.Helper()
	c := census{net: s.Network()}
	run(t, s, &c)
	tracker := track(t, c.net, Options{Follow: c.ids})
	r := run(t, s, tracker)
	return r, tracker.Report(r).Followed
}

func worst(t *testing.T, s *bench.Scenario, n int) (*bench.Result, []Journey) {
	t.Helper()
	untracked, net := run(t, s, nil), s.Network()
	tracker := track(t, net, Options{Worst: n, Window: untracked.Cycles - untracked.Window.Cycles})
	r := run(t, s, tracker)
	require.Equal(t, untracked, r, "tracking changed the result")
	return r, tracker.Report(r).Worst
}

func checkStages(t *testing.T, j Journey, cycleNS float64) {
	t.Helper()
	var took float64
	for i, s := range j.Stages {
		var waited float64
		for _, w := range s.Waits {
			waited += w.NS
		}
		took += s.TookNS
		if s.TookNS < 0 {
			require.Fail(t, "time runs backwards", "%s: %+v", j.Packet, j.Stages)
		}
		// The waits fill a queue's stage, but for the fractions of a cycle at its ends.
		queue := s.Step == StepSent || s.Step == StepDiscarded || s.Step == StepGranted || s.Step == StepRequested ||
			slices.Contains(slices.Collect(maps.Values(storeSteps)), s.Step)
		if rest := (s.TookNS - waited) / cycleNS; rest < -1e-6 || queue && rest > 2 {
			require.Fail(t, "the waits do not fill the stage", "%s, stage %d of %+v", j.Packet, i, j.Stages)
		}
	}
	require.InDelta(t, j.SenderNS+j.NetworkNS, took, 1e-6, j.Packet)
}

func checkAgainstEngine(t *testing.T, s *bench.Scenario, seen map[string]float64) {
	t.Helper()
	r, journeys := followAll(t, s)
	waits, counted, outcomes := map[string]float64{}, map[string]bool{}, map[Outcome]int64{}
	for _, j := range journeys {
		checkStages(t, j, r.Window.LengthNS/float64(r.Window.Cycles))
		outcomes[j.Outcome]++
		seen[string(j.Outcome)]++
		seen[j.DropReason]++
		key := j.Packet
		for _, stage := range j.Stages {
			seen[string(stage.Step)]++
			for _, w := range stage.Waits {
				if !slices.Contains(causeKeys[:sim.Causes], w.Cause) {
					seen[w.Cause]++
				}
				for _, c := range w.InTheWay {
					seen[c.Role] += c.NS
				}
			}
			// Multicast copies share their first stages.
			key += fmt.Sprintln(stage.Node, stage.Port, stage.AtNS)
			if stage.Port == 0 || counted[key] {
				continue
			}
			counted[key] = true
			for _, w := range stage.Waits {
				waits[w.Cause] += w.NS
			}
		}
	}
	var sent int64
	for _, p := range r.Ports {
		for _, vl := range p.VLs {
			sent += vl.TxPackets
		}
	}
	for cause, mean := range map[string]float64{
		"no_credit": r.Wait.NoCredit, "head_of_line": r.Wait.HeadOfLine, "crossbar": r.Wait.Crossbar,
		"vl_arbitration": r.Wait.VLArbitration, "busy_wire": r.Wait.BusyWire, "row_blocking": r.Wait.RowBlocking,
	} {
		assert.InDelta(t, mean*float64(max(sent, 1)), waits[cause], 1e-3, cause)
		seen[cause] += mean
	}
	assert.Equal(t, r.Packets.Delivered, outcomes[Delivered])
	assert.Equal(t, r.Packets.Dropped, outcomes[Dropped])
	assert.Equal(t, r.Packets.InFlight, outcomes[InFlight])
}

func TestWaitsAddUpToTheEngines(t *testing.T) {
	t.Parallel()
	seen := map[string]float64{}
	for _, e := range examples.All() {
		t.Run(e.Name, func(t *testing.T) {
			checkAgainstEngine(t, parse(t, e.Name, "run.warmup=0", "run.duration="+testenv.Pick("2us", "5us")), seen)
		})
	}
	for seed := range *randomScenarios {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { checkAgainstEngine(t, parse(t, randscenario.YAML(seed), "run.warmup=0"), seen) })
	}
	for seed := range *randomScenarios / 3 {
		t.Run(fmt.Sprint("fabric", seed), func(t *testing.T) { checkAgainstEngine(t, parse(t, randscenario.Fabric(seed), "run.warmup=0"), seen) })
	}
	for _, key := range append(causeKeys[:sim.InModel:sim.InModel], string(Delivered), string(Dropped), string(InFlight)) {
		assert.Positive(t, seen[key], "no scenario had %s", key)
	}
}

func TestTheWorstIsTheResultsMaximum(t *testing.T) {
	t.Parallel()
	for seed := range *randomScenarios {
		r, journeys := worst(t, parse(t, randscenario.YAML(seed)), 5)
		var slowest float64
		var delivered int64
		for _, e := range r.Traffic {
			slowest, delivered = max(slowest, e.NetworkLatency.Max), delivered+e.NetworkLatency.Samples
		}
		require.Len(t, journeys, int(min(delivered, 5)), "seed %d", seed)
		for i, j := range journeys {
			if i == 0 {
				assert.InDelta(t, slowest, j.NetworkNS, 1e-9, "seed %d", seed)
			} else {
				assert.LessOrEqual(t, j.NetworkNS, journeys[i-1].NetworkNS)
			}
		}
	}
}

// blame adds up the waits of one entry's packets as "cause role traffic", and returns the largest.
func blame(journeys []Journey, traffic string, atSender bool) (most string, all map[string]float64) {
	all = map[string]float64{}
	for _, j := range journeys {
		for _, s := range j.Stages {
			if j.Traffic != traffic || (s.Port == 0) != atSender {
				continue
			}
			for _, w := range s.Waits {
				for _, c := range w.InTheWay {
					key := w.Cause + " " + c.Role + " " + c.Traffic
					all[key] += c.NS
					if all[key] > all[most] {
						most = key
					}
				}
			}
		}
	}
	return most, all
}

func TestCulpritsOfTheExamples(t *testing.T) {
	for _, c := range []struct {
		example, traffic string
		atSender         bool
		want             string
	}{
		{"incast", "victim", true, "no_credit filled-buffer incast"},
		{"head-of-line", "bulk", false, "head_of_line at-head bulk"},
		{"qos", "probe", false, "vl_arbitration held-wire bulk"},
	} {
		_, journeys := followAll(t, parse(t, c.example, "run.warmup=0", "run.duration=15us"))
		most, all := blame(journeys, c.traffic, c.atSender)
		assert.Equal(t, c.want, most, "%s: %v", c.example, all)
	}
}

func TestALongCablesStallIsAllTheCreditLoop(t *testing.T) {
	r, journeys := followAll(t, parse(t, "long-cable", "run.warmup=0", "run.duration=30us", "traffic.far.messages=100"))
	_, all := blame(journeys, "far", true)
	stall := r.Traffic[0].Sources[0].CreditStall * r.Window.LengthNS
	require.Positive(t, stall)
	assert.InDelta(t, stall, all["no_credit credit-loop "], 1e-6, all)
}

func TestAStalledSenderDoesNotBlameAnotherVL(t *testing.T) {
	_, journeys := followAll(t, parse(t, `
traffic:
  - {name: incast, pattern: incast, from: 1-8, to: 0, load: 1, size: 4KiB, messages: 40}
  - {name: other, from: 1-8, to: 9, load: 0.1, size: 4KiB, sl: 1, messages: 30}`, "run.warmup=0", "run.duration=40us"))
	_, all := blame(journeys, "incast", true)
	assert.Less(t, all["vl_arbitration held-wire other"], all["no_credit filled-buffer incast"]/30, all)
}

func TestIncastBlamesEverySenderAndNoVictim(t *testing.T) {
	_, journeys := worst(t, parse(t, "incast", "run.duration=20us"), 1)
	senders := map[string]float64{}
	for _, s := range journeys[0].Stages {
		for _, w := range s.Waits {
			for _, c := range w.InTheWay {
				if s.Step == StepGranted && c.Role != "held-input" && c.Sender != "" {
					assert.Equal(t, "incast", c.Traffic)
					senders[c.Sender] += c.NS
				}
			}
		}
	}
	require.Len(t, senders, 8)
	for sender, ns := range senders {
		assert.InEpsilon(t, journeys[0].NetworkNS/8, ns, 0.2, sender)
	}
}

func TestASlowReceiversBufferIsBlamed(t *testing.T) {
	_, journeys := worst(t, parse(t, `
links: [{name: slow, hosts: 0, host: {drain: 50Gb/s}}]
traffic: [{name: hog, from: 1, to: 0, load: 1, size: 4KiB}]
run: {warmup: 0, duration: 100us}`), 1)
	most, all := blame(journeys, "hog", false)
	assert.Equal(t, "no_credit filled-buffer hog", most, all)
}

func TestMemoryDoesNotGrowWithTheRun(t *testing.T) {
	held := func(duration string) int64 {
		s := parse(t, "incast", "run.duration="+duration)
		tracker := track(t, s.Network(), Options{Worst: 3})
		run(t, s, tracker)
		var with, without runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&with)
		runtime.KeepAlive(tracker)
		runtime.GC()
		runtime.ReadMemStats(&without)
		return int64(with.HeapAlloc) - int64(without.HeapAlloc)
	}
	assert.Less(t, held("8ms"), 2*held("500us"))
}
