package golden_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"reflect"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden"
	"github.com/ibchip/ibchip/golden/reference"
	"github.com/ibchip/ibchip/internal/randscenario"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

var (
	agreementSeeds = flag.Uint64("seeds", testenv.Pick[uint64](150, 300), "random scenarios on which the two models must agree")
	agreementFirst = flag.Uint64("first-seed", 0, "the first of those seeds")
)

// eventLog records the events of one model, and then holds the other to them.
type eventLog struct {
	t      *testing.T
	events []sim.Event
	replay bool
	next   int
}

// spareEvents saves each test from growing a log of its own.
var spareEvents = sync.Pool{New: func() any { return new([]sim.Event) }}

func newEventLog(t *testing.T) *eventLog {
	spare := spareEvents.Get().(*[]sim.Event)
	l := &eventLog{t: t, events: (*spare)[:0]}
	t.Cleanup(func() {
		*spare = l.events
		spareEvents.Put(spare)
	})
	return l
}

func (l *eventLog) Observe(e *sim.Event) {
	if !l.replay {
		l.events = append(l.events, *e)
		return
	}
	if l.next == len(l.events) {
		l.t.Fatalf("only the reference has\n%+v", *e)
	}
	if fast := &l.events[l.next]; *fast != *e && !reflect.DeepEqual(fast, e) { // segments are made anew in each run
		l.t.Fatalf("event %d differs\nfast      %s\nreference %s", l.next, describe(fast), describe(e))
	}
	l.next++
}

func describe(e *sim.Event) string {
	if s := e.Packet.Segment(); s != nil {
		return fmt.Sprintf("%+v with %+v", *e, *s)
	}
	return fmt.Sprintf("%+v", *e)
}

func (l *eventLog) requireAllSeen() {
	if l.next < len(l.events) {
		l.t.Fatalf("only the fast engine has\n%+v", l.events[l.next])
	}
}

// requireP99Bound holds the fast engine's p99 to the bound in docs/timing.md.
func requireP99Bound(t *testing.T, fast, exact, peak units.Bytes) {
	t.Helper()
	if fast < exact || 32*(fast-exact) > peak {
		t.Fatalf("the fast engine's occupancy p99 is %d; the exact one is %d, with a peak of %d", fast, exact, peak)
	}
}

func requireAgreement(t *testing.T, s *bench.Scenario) {
	t.Helper()
	requireEnginesAgree(t, s, checkedEngine(t), reference.NewEngine, nil)
}

// requireEnginesAgree compares events and results, and then the results of further runs of the fast engine.
func requireEnginesAgree(t *testing.T, s *bench.Scenario, newFast, newSlow sim.NewEngine, further []bench.Options) {
	t.Helper()
	log := newEventLog(t)
	fast, err := bench.Run(t.Context(), s, bench.Options{Engine: newFast, Probe: log})
	require.NoError(t, err)
	log.replay = true
	slow, err := bench.Run(t.Context(), s, bench.Options{Engine: newSlow, Probe: log})
	require.NoError(t, err)
	log.requireAllSeen()
	requireSameResult(t, fast, slow)
	for _, o := range further {
		t.Logf("no probe, %d workers, WakeAll %t", o.Workers, o.WakeAll)
		o.Engine = newFast
		fast, err = bench.Run(t.Context(), s, o)
		require.NoError(t, err)
		requireSameResult(t, fast, slow)
	}
}

func requireSameResult(t *testing.T, fast, slow *bench.Result) {
	t.Helper()
	for i, port := range slow.Ports {
		for j, vl := range port.VLs {
			input := &fast.Ports[i].VLs[j].Input
			requireP99Bound(t, input.P99, vl.Input.P99, vl.Input.Peak)
			input.P99 = vl.Input.P99
		}
	}
	fast.Perf = slow.Perf
	require.Equal(t, slow, fast, "expected is the reference")
}

func TestModelsAgreeOnRandomScenarios(t *testing.T) {
	agreeOnRandom(t, randscenario.YAML, *agreementSeeds)
}

func TestModelsAgreeOnRandomFabrics(t *testing.T) {
	agreeOnRandom(t, randscenario.Fabric, (*agreementSeeds+9)/10)
}

func agreeOnRandom(t *testing.T, generate func(seed uint64) string, seeds uint64) {
	t.Helper()
	for i := range seeds {
		seed := *agreementFirst + i
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			text := generate(seed)
			t.Cleanup(func() {
				if t.Failed() {
					t.Log("\n" + text)
				}
			})
			s, err := bench.Parse("random.yaml", []byte(text))
			require.NoError(t, err)
			requireAgreement(t, s)
		})
	}
}

func TestModelsAgreeOnTheCorpus(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join("corpus", "*.trace*"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			s, err := golden.Scenario(path)
			require.NoError(t, err)
			requireAgreement(t, s)
		})
	}
}

// The fast engine's calendar reaches 1024 cycles ahead, and keeps what lies beyond elsewhere.
func TestModelsAgreeOnSeveralPacketsACycleFromAfar(t *testing.T) {
	for _, far := range []string{"link.length=300m", "chip.pipeline=1100"} {
		s, err := bench.Parse("far.yaml", []byte(`
chip: {ports: 3, vls: 1}
link: {speed: XDR}
traffic: [{size: 0B, messages: 40}]`), far)
		require.NoError(t, err)
		requireEnginesAgree(t, s, checkedEngine(t), reference.NewEngine, unwatched)
	}
}
