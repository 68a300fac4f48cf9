package golden_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/reference"
	"github.com/ibchip/ibchip/internal/randscenario"
	"github.com/ibchip/ibchip/internal/units"
)

// enoughWirings is how many wired fabrics it takes to meet every rule.
const enoughWirings = 75

// unwatched are ways to run the fast engine without a probe, in each of which it takes other paths.
var unwatched = []bench.Options{{Workers: 1}, {Workers: 3}, {Workers: 1, WakeAll: true}}

// forSeeds runs a parallel subtest for each seed, in which a run without a probe has no checker either.
func forSeeds(t *testing.T, seeds uint64, test func(t *testing.T, seed uint64)) {
	t.Helper()
	for i := range seeds {
		seed := *agreementFirst + i
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			test(t, seed)
		})
	}
}

func TestModelsAgreeOnImpairedWirings(t *testing.T) {
	seeds := (*agreementSeeds + 1) / 2
	reached := newReach(t, seeds, slices.Concat(impairmentRules, impairedCoreRules))
	forSeeds(t, seeds, func(t *testing.T, seed uint64) {
		w, log := newWiring(seed), newEventLog(t)
		w.net = *impaired(&w.net, seed, true)
		watched, shots := w.runFast(t, bench.Options{Workers: 1 + int(seed%2), Probe: log})
		log.replay = true
		slow := w.run(t, reference.NewEngine, log)
		log.requireAllSeen()
		reached.add(&w.net, log.events, slow[len(slow)-1].Stats)
		log.replay = false
		requireSameRun(t, watched, shots, slow)
		for _, o := range unwatched {
			t.Logf("no probe, %d workers, WakeAll %t", o.Workers, o.WakeAll)
			e, shots := w.runFast(t, o)
			requireSameRun(t, e, shots, slow)
		}
	})
}

// checkedEngine is the fast engine, with the checker beside any probe.
func checkedEngine(t *testing.T) sim.NewEngine {
	return func(s sim.Setup) (sim.Engine, error) {
		if s.Probe != nil {
			s.Probe = sim.Probes{s.Probe, asic.NewChecker(s.Network, func(err error) { t.Fatal(err) })}
		}
		return asic.NewEngine(s)
	}
}

func (w *wiring) runFast(t *testing.T, o bench.Options) (e sim.Engine, shots []snapshot) {
	t.Helper()
	shots = w.run(t, func(s sim.Setup) (_ sim.Engine, err error) {
		s.Workers, s.WakeAll = o.Workers, o.WakeAll
		e, err = checkedEngine(t)(s)
		return e, err
	}, o.Probe)
	return e, shots
}

// requireSameRun lets the models differ in how soon they know that all is quiet, but whichever says so must be right.
func requireSameRun(t *testing.T, e sim.Engine, fast, slow []snapshot) {
	t.Helper()
	const afterAllImpairments = 8000
	for i, shot := range fast {
		if shot.Quiet || slow[i].Quiet {
			e.RunTo(afterAllImpairments)
			require.True(t, e.Quiet())
			require.Equal(t, counters(shot.Stats), counters(e.Stats(afterAllImpairments)), "all was said to be quiet")
		}
		shot.Quiet = slow[i].Quiet
		requireSameSnapshot(t, shot, slow[i])
	}
}

func counters(s *sim.Stats) (all []sim.Counters) {
	for _, port := range append(slices.Concat(s.Switches...), s.Hosts...) {
		port.Counters.PortXmitWait = 0 // stuck packets go on waiting
		all = append(all, port.Counters)
	}
	return all
}

func TestModelsAgreeOnImpairedScenarios(t *testing.T) {
	forSeeds(t, (*agreementSeeds+19)/20, func(t *testing.T, seed uint64) {
		text := randscenario.Impaired(seed)
		t.Log("\n" + text)
		s, err := bench.Parse("random.yaml", []byte(text))
		require.NoError(t, err)
		requireEnginesAgree(t, s, checkedEngine(t), reference.NewEngine, unwatched)
	})
}

func TestModelsAgreeOnImpairedChips(t *testing.T) {
	agreeWhenImpaired(t, randscenario.YAML, (*agreementSeeds+19)/20)
}

func TestModelsAgreeOnImpairedFabrics(t *testing.T) {
	agreeWhenImpaired(t, randscenario.Fabric, (*agreementSeeds+49)/50)
}

// addressee ignores what random routes bring to the wrong host, which could not answer a ping.
type addressee struct {
	sim.Endpoint
	lid units.LID
}

func (a addressee) Deliver(now units.Cycle, at units.Tick, p *packet.Packet) {
	if p.DLID == a.lid || p.DLID.Multicast() {
		a.Endpoint.Deliver(now, at, p)
	}
}

func agreeWhenImpaired(t *testing.T, generate func(seed uint64) string, seeds uint64) {
	t.Helper()
	forSeeds(t, seeds, func(t *testing.T, seed uint64) {
		text := generate(seed)
		s, err := bench.Parse("random.yaml", []byte(text))
		require.NoError(t, err)
		withImpairments := func(newEngine sim.NewEngine) sim.NewEngine {
			return func(setup sim.Setup) (sim.Engine, error) {
				setup.Network = impaired(setup.Network, seed, strings.Contains(text, "duration:"))
				if strings.Contains(text, "ping-pong") {
					setup.Endpoints = slices.Clone(setup.Endpoints)
					for h, e := range setup.Endpoints {
						setup.Endpoints[h] = addressee{e, setup.Network.Hosts[h].LID}
					}
				}
				return newEngine(setup)
			}
		}
		requireEnginesAgree(t, s, withImpairments(checkedEngine(t)), withImpairments(reference.NewEngine), unwatched)
	})
}
