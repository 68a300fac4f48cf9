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

// snapshotter takes a snapshot whenever the bench reads the statistics, since a result shows only some of them.
type snapshotter struct {
	sim.Engine
	shots []snapshot
}

func (s *snapshotter) of(newEngine sim.NewEngine) sim.NewEngine {
	return func(setup sim.Setup) (_ sim.Engine, err error) {
		s.Engine, err = newEngine(setup)
		return s, err
	}
}

func (s *snapshotter) Stats(end units.Cycle) *sim.Stats {
	s.shots = append(s.shots, snapshot{Stats: s.Engine.Stats(end), InFlight: inFlight(s), Blocked: map[units.Cycle][]sim.Blockage{end: s.Blocked()}})
	return s.Engine.Stats(end)
}

func TestModelsAgreeOnRandomCollectives(t *testing.T) {
	seeds := (*agreementSeeds + 1) / 2
	reached := newReach(t, seeds, aggregationRules())
	forSeeds(t, seeds, func(t *testing.T, seed uint64) {
		text := randscenario.Collectives(seed)
		t.Log("\n" + text)
		s, err := bench.Parse("random.yaml", []byte(text))
		require.NoError(t, err)
		net := s.Network()
		if seed%3 == 1 && strings.Contains(text, "duration:") {
			net = impaired(net, seed, true)
			for i := range net.Switches {
				net.Switches[i].Reroutes = nil // they could bring a result to a host that is not in the job
			}
		}
		run := func(newEngine sim.NewEngine, o bench.Options) *bench.Result {
			o.Engine = func(setup sim.Setup) (sim.Engine, error) {
				setup.Network = net
				return newEngine(setup)
			}
			r, err := bench.Run(t.Context(), s, o)
			require.NoError(t, err)
			return r
		}
		var fast, slow snapshotter
		log := newEventLog(t)
		got := run(fast.of(checkedEngine(t)), bench.Options{Probe: log})
		log.replay = true
		want := run(slow.of(reference.NewEngine), bench.Options{Probe: log})
		log.requireAllSeen()
		requireSameResult(t, got, want)
		require.Len(t, fast.shots, len(slow.shots))
		for i, shot := range slow.shots {
			requireSameSnapshot(t, fast.shots[i], shot)
		}
		requireSameResult(t, run(checkedEngine(t), unwatched[seed/3%uint64(len(unwatched))]), want)
		reached.count(meetAggregation(net, log.events, want))
	})
}
