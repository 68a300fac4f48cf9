package golden_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/reference"
	"github.com/ibchip/ibchip/internal/randscenario"
	"github.com/ibchip/ibchip/internal/units"
)

// observedRun stands between the bench and an engine. It takes a snapshot when the bench
// last reads the statistics, since a result shows only some of them.
type observedRun struct {
	sim.Engine
	timed  bool // the run has a fixed duration
	now    units.Cycle
	last   snapshot
	result *bench.Result
}

func (r *observedRun) RunTo(end units.Cycle) {
	r.Engine.RunTo(end)
	r.now = max(r.now, end)
}

// Quiet keeps a timed run from learning it. The models may differ in how soon they know, which shows if the run ends in between.
func (r *observedRun) Quiet() bool { return !r.timed && r.Engine.Quiet() }

func (r *observedRun) Stats(end units.Cycle) *sim.Stats {
	r.last = snapshot{Stats: r.Engine.Stats(end), InFlight: inFlight(r), Blocked: map[units.Cycle][]sim.Blockage{end: r.Blocked()}}
	return r.Engine.Stats(end)
}

// requireQuietIsTrue runs on for longer than any arithmetic takes, if the engine says that nothing more will happen.
func (r *observedRun) requireQuietIsTrue(t *testing.T) {
	t.Helper()
	if r.timed && r.Engine.Quiet() {
		before := counters(r.Engine.Stats(r.now))
		r.RunTo(r.now + 2200)
		require.Equal(t, before, counters(r.Engine.Stats(r.now)), "all was said to be quiet")
	}
}

func TestModelsAgreeOnRandomCollectives(t *testing.T) {
	seeds := (*agreementSeeds + 1) / 2
	reached := newReach(t, seeds, aggregationRules())
	forSeeds(t, seeds, func(t *testing.T, seed uint64) {
		text := randscenario.Collectives(seed)
		t.Log("\n" + text)
		s, err := bench.Parse("random.yaml", []byte(text))
		require.NoError(t, err)
		net, timed := s.Network(), strings.Contains(text, "duration:")
		if timed && seed%3 == 1 {
			net = impaired(net, seed, true)
			for i := range net.Switches {
				net.Switches[i].Reroutes = nil // they could bring a result to a host that is not in the job
			}
		}
		run := func(newEngine sim.NewEngine, o bench.Options) *observedRun {
			r := &observedRun{timed: timed}
			o.Engine = func(setup sim.Setup) (_ sim.Engine, err error) {
				setup.Network = net
				r.Engine, err = newEngine(setup)
				return r, err
			}
			r.result, err = bench.Run(t.Context(), s, o)
			require.NoError(t, err)
			return r
		}
		log := newEventLog(t)
		watched := run(checkedEngine(t), bench.Options{Probe: log})
		log.replay = true
		slow := run(reference.NewEngine, bench.Options{Probe: log})
		log.requireAllSeen()
		reached.count(meetAggregation(net, log.events, slow.result))
		log.replay = false
		slow.requireQuietIsTrue(t)
		for _, fast := range []*observedRun{watched, run(checkedEngine(t), unwatched[seed/3%uint64(len(unwatched))])} {
			requireSameResult(t, fast.result, slow.result)
			requireSameSnapshot(t, fast.last, slow.last)
			fast.requireQuietIsTrue(t)
		}
	})
}

// Host 3's input is busy with long packets whenever port 1 is free, so that port reserves it while results wait there.
// No event shows a reservation, and few random collectives meet one; a seeded fault shows that this run does.
func TestModelsAgreeOnAReservationBesideAnEngine(t *testing.T) {
	s, err := bench.Parse("reserved.yaml", []byte(`
chip: {ports: 4, datapath: 32B, mtu: 1024, sharp: {payload: 16B, latency: 7, outstanding: 2}}
traffic:
  - {from: 2, to: 0, load: 1, size: 16B, sl: 1}
  - {from: 3, to: 0-2, load: 1, size: 1KiB, sl: 1}
collectives: [{hosts: 0-1, algorithm: sharp-llt, size: 2KiB, down_sl: 1}]
run: {warmup: 0ns, duration: 4us}`))
	require.NoError(t, err)
	requireEnginesAgree(t, s, checkedEngine(t), reference.NewEngine, unwatched)
}

func TestModelsAgreeOnTreesThatRecover(t *testing.T) {
	forSeeds(t, (*agreementSeeds+1)/2, func(t *testing.T, seed uint64) {
		text := randscenario.RecoveringCollectives(seed)
		if seed%8 == 0 {
			text = randscenario.Survivors(seed / 8)
		}
		t.Log("\n" + text)
		s, err := bench.Parse("random.yaml", []byte(text))
		require.NoError(t, err)
		requireEnginesAgree(t, s, checkedEngine(t), reference.NewEngine, unwatched[seed%uint64(len(unwatched)):][:1])
	})
}
