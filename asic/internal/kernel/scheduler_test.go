package kernel_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/internal/kernel"
	"github.com/ibchip/ibchip/internal/units"
)

// token is a packet of a protocol that has nothing to do with InfiniBand.
type token struct {
	due  units.Cycle
	hops int
}

// relay passes each token on in the cycle of its arrival, by the port that the cycle picks.
type relay struct {
	t       *testing.T
	links   []kernel.Link
	waiting []token
	done    units.Cycle // it has simulated the cycles before this
	seen    []units.Cycle
	longest units.Cycle // window
}

func (r *relay) Next() units.Cycle {
	if len(r.waiting) == 0 {
		return units.Never
	}
	return r.waiting[0].due
}

func (r *relay) Prepare(kernel.Window) {}

func (r *relay) Deliver(tokens []token, controls []token) {
	r.waiting = slices.Concat(r.waiting, tokens, controls)
	slices.SortFunc(r.waiting, func(a, b token) int { return cmp.Or(cmp.Compare(a.due, b.due), a.hops-b.hops) })
	assert.GreaterOrEqual(r.t, r.Next(), r.done, "a token arrives in the past")
}

func (r *relay) Run(w kernel.Window, out *kernel.Outbox[token, token]) (units.Cycle, int) {
	r.done, r.longest = max(r.done, w.Until), max(r.longest, w.Until-w.From)
	for ; r.Next() < w.Until; r.waiting = r.waiting[1:] {
		t := r.waiting[0]
		r.seen = append(r.seen, t.due)
		port := uint8(int(t.due) % len(r.links))
		next := token{t.due + r.links[port].LookAhead, t.hops - 1}
		if t.hops%2 == 1 {
			out.Post(port, next.due, &next)
		} else if t.hops > 0 {
			out.PostControl(port, next.due, next)
		}
	}
	return r.Next(), 100 // enough for the workers to run at the same time
}

// ring joins six relays by links of unequal delay. The last relay has only long ones.
func ring(t *testing.T, workers, sides int) ([]*relay, *kernel.Scheduler[token, token]) {
	delays := []units.Cycle{1, 3, 2, 7, 40, 50} // from relay i to the next
	var relays []*relay
	var members []kernel.Member[token, token]
	for i := range delays {
		before := (i + len(delays) - 1) % len(delays)
		r := &relay{t: t, waiting: []token{{units.Cycle(10 * i), 200}}}
		r.links = []kernel.Link{{To: (i + 1) % len(delays), LookAhead: delays[i]}, {To: before, LookAhead: delays[before]}}
		relays = append(relays, r)
		members = append(members, kernel.Member[token, token]{Node: r, Links: r.links, Worker: i * workers / len(delays), Side: i % sides})
	}
	return relays, kernel.NewScheduler(members)
}

func TestWorkersSidesAndStepsChangeNothing(t *testing.T) {
	const end = 20_000
	run := func(workers, sides int, step units.Cycle) (seen [][]units.Cycle) {
		relays, s := ring(t, workers, sides)
		defer s.Rest()
		for now := step; now <= end; now += step {
			s.RunTo(now)
		}
		assert.True(t, s.Quiet(end))
		for _, r := range relays {
			seen = append(seen, r.seen)
		}
		return seen
	}
	want := run(1, 1, 1)
	require.Len(t, slices.Concat(want...), 6*201)
	for _, workers := range []int{1, 2, 3} {
		for _, sides := range []int{1, 2} {
			assert.Equal(t, want, run(workers, sides, end), "%d workers, %d sides", workers, sides)
		}
	}
}

func TestANodeLooksAheadAsFarAsItsOwnLinksAllow(t *testing.T) {
	relays, s := ring(t, 1, 1)
	s.RunTo(20_000)
	assert.Equal(t, [3]units.Cycle{1, 2, 40}, [3]units.Cycle{relays[0].longest, relays[2].longest, relays[5].longest})
}

func TestANodeThatIsWokenFromOutsideRuns(t *testing.T) {
	relays, s := ring(t, 1, 2)
	s.RunTo(20_000)
	relays[3].waiting = []token{{30_000, 0}}
	s.Woken(3)
	assert.False(t, s.Quiet(20_000))
	s.RunTo(30_001)
	assert.Contains(t, relays[3].seen, units.Cycle(30_000))
}
