package golden_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/golden/reference"
	"github.com/ibchip/ibchip/internal/units"
)

// deadlocked strikes out blocked outputs as docs/timing.md says, and returns those that remain.
func deadlocked(blocked []sim.Blockage) map[sim.Lane]bool {
	remain := map[sim.Lane]bool{}
	for _, b := range blocked {
		remain[b.Output] = true
	}
	for before := -1; before != len(remain); {
		before = len(remain)
		for _, b := range blocked {
			if slices.ContainsFunc(b.WaitsFor, func(l sim.Lane) bool { return !remain[l] }) {
				delete(remain, b.Output)
			}
		}
	}
	return remain
}

// newCrowdedRing is a wired ring with small buffers, whose hosts mostly send the long way round.
func newCrowdedRing(seed uint64) *wiring {
	w := newWiring(seed)
	for len(w.net.Links) < len(w.net.Switches)+len(w.net.Hosts) || len(w.net.Switches) < 3 {
		w = newWiring(w.Uint64())
	}
	for i := range w.net.Switches {
		chip := &w.net.Switches[i]
		if turn, all := int(seed%5), sim.Organisations(); turn < len(all) { // and every fifth ring stays as it was drawn
			w.core(chip, all[turn], w.net.Links[0].VLs)
		}
		for _, sizes := range []sim.Sizes{chip.Crosspoint, chip.Tiles.Row, chip.Tiles.Column} {
			for vl := range sizes {
				sizes[vl] = min(sizes[vl], 1300)
			}
		}
		chip.Memory.Size = min(chip.Memory.Size, 3000)
		for _, port := range chip.Ports {
			if seed%3 != 0 { // a change of VL on the way round often breaks the cycle
				port.SL2VL[0], port.SL2VLFrom = 0, nil
			}
			for vl := range units.VL15 {
				port.Input[vl], port.Egress[vl] = min(port.Input[vl], 2304), min(port.Egress[vl], 2200)
			}
		}
	}
	hosts := len(w.net.Hosts)
	for h := range w.scripts {
		s := &w.scripts[h]
		behind := (h + hosts - hosts/len(w.net.Switches)) % hosts
		for range 40 {
			s.queues[0] = slices.Insert(s.queues[0], 0, packet.Packet{
				Source: int32(h), DLID: w.net.Hosts[behind].LID, Length: oneOf[units.Bytes](w, 290, 1050, 1050),
			})
		}
		s.Advance(-1)
	}
	return w
}

// watch fails if an output that has been called deadlocked sends.
type watch struct {
	t      *testing.T
	seed   uint64
	doomed map[sim.Lane]bool
	moved  bool // some other output has sent since
}

func (w *watch) Observe(e *sim.Event) {
	if e.Kind != sim.Transmit {
		return
	}
	if w.doomed[sim.Lane{End: sim.End{Node: e.Node, Port: e.Port}, VL: e.VL}] {
		w.t.Fatalf("seed %d: a deadlocked output sends: %+v", w.seed, *e)
	}
	w.moved = w.moved || len(w.doomed) > 0
}

func TestADeadlockNeverMovesAgain(t *testing.T) {
	met := deadlocksLast(t, (*agreementSeeds+5)/6, newCrowdedRing)
	for _, o := range sim.Organisations() {
		assert.Positive(t, met[o], "no %s switch is part of a deadlock", o)
	}
}

func TestADeadlockAmidImpairmentsNeverMovesAgain(t *testing.T) {
	deadlocksLast(t, (*agreementSeeds+19)/20, func(seed uint64) *wiring {
		w := newCrowdedRing(seed)
		if seed%2 == 0 {
			w.net = *impaired(&w.net, seed, false)
			return w
		}
		for i, l := range w.net.Links { // each of these frees an output late
			switch {
			case !w.net.IsSwitch(l.Ends[1].Node):
			case seed%4 == 1:
				w.net.Links[i].Errors = sim.Errors{Unit: 12_800, Spacing: 40, KeepAlive: 2500}
			case i%2 == 0:
				w.net.Outages = append(w.net.Outages, sim.Outage{Link: i, Interval: sim.Interval{From: 2500, Until: 2510}})
			default:
				w.net.Settings(l.Ends[0]).Lifetimes.HeadOfQueue = 2 * units.Microsecond
			}
		}
		return w
	})
}

// deadlocksLast returns the number of deadlocked outputs in each organisation.
func deadlocksLast(t *testing.T, seeds uint64, newRing func(seed uint64) *wiring) map[sim.Organisation]int {
	t.Helper()
	met := map[sim.Organisation]int{}
	var deadlocks, amidTraffic, passing int
	for i := range seeds {
		seed := *agreementFirst + i
		w, seen := newRing(seed), &watch{t: t, seed: seed, doomed: map[sim.Lane]bool{}}
		fast, slow := w.start(t, asic.NewEngine, seen), w.start(t, reference.NewEngine, nil)
		everBlocked := false
		for now := range units.Cycle(3000) {
			fast.RunTo(now)
			slow.RunTo(now)
			blocked := fast.Blocked()
			if want := slow.Blocked(); !slices.EqualFunc(want, blocked, sameBlockage) {
				require.Equal(t, want, blocked, "seed %d, cycle %d; expected is the reference", seed, now)
			}
			stuck := deadlocked(blocked)
			maps.Copy(seen.doomed, stuck)
			if len(stuck) < len(seen.doomed) {
				t.Fatalf("seed %d, cycle %d: the deadlock of %v has shrunk to %v", seed, now, seen.doomed, stuck)
			}
			everBlocked = everBlocked || len(blocked) > 0
		}
		const afterAllTraffic = 100_000_000
		fast.RunTo(afterAllTraffic)
		require.True(t, fast.Quiet(), "seed %d: only a quiet fabric shows that nothing moves later", seed)
		for lane := range seen.doomed {
			met[w.net.Switches[lane.Node].Organisation]++
		}
		switch {
		case seen.moved:
			amidTraffic++
			fallthrough
		case len(seen.doomed) > 0:
			deadlocks++
		case everBlocked:
			passing++
		}
	}
	t.Logf("%d deadlocks, %d of them amid other traffic; %d rings blocked without one; deadlocked outputs: %v", deadlocks, amidTraffic, passing, met)
	assert.Positive(t, amidTraffic)
	assert.Positive(t, passing)
	return met
}

func sameBlockage(a, b sim.Blockage) bool {
	return a.Output == b.Output && slices.Equal(a.WaitsFor, b.WaitsFor)
}
