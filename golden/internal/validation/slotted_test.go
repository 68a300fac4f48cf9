package validation

import (
	"math"
	"sort"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/draw"
)

// slotted is the switch of the textbooks around one of the model's allocators: fixed
// cells, unbounded queues, and inputs that may send to their own output. Each slot
// runs arrivals, then the matching, then departures.
type slotted struct {
	ports     int
	allocator *crossbar.Allocator
	now       crossbar.Cycle
	cells     [][]int           // queued, by input and output
	requests  []crossbar.Inputs // by output
	since     []crossbar.Cycle  // by input: when its FIFO's head became the head
	backlog   int
}

func newSlotted(t *testing.T, algorithm crossbar.Algorithm, iterations, ports int) *slotted {
	t.Helper()
	s := &slotted{ports: ports, requests: make([]crossbar.Inputs, ports), since: make([]crossbar.Cycle, ports)}
	for range ports {
		s.cells = append(s.cells, make([]int, ports))
	}
	var err error
	s.allocator, err = crossbar.NewAllocator(crossbar.AllocatorConfig{
		Algorithm: algorithm, Ports: ports, Iterations: iterations, Seed: seed,
		Since: func(in, _ int, _ crossbar.VL) crossbar.Cycle { return s.since[in] },
	})
	require.NoError(t, err)
	return s
}

func (s *slotted) arrive(in, out int) {
	s.cells[in][out]++
	s.backlog++
	s.requests[out].Set(in)
}

// depart ends the slot and returns the cells that left in it.
func (s *slotted) depart() []crossbar.Match {
	for out := range s.requests {
		s.allocator.Request(out, 0, &s.requests[out])
	}
	matches := s.allocator.Allocate(s.now)
	for _, m := range matches {
		s.cells[m.In][m.Out]--
		if s.cells[m.In][m.Out] == 0 {
			s.requests[m.Out].Clear(m.In)
		}
	}
	s.backlog -= len(matches)
	s.now++
	return matches
}

// saturated returns the throughput when each cell that leaves is replaced at once.
func (s *slotted) saturated(slots int, replace func(crossbar.Match)) float64 {
	const warmup = 1000
	left := 0
	for slot := range warmup + slots {
		for _, m := range s.depart() {
			replace(m)
			if slot >= warmup {
				left++
			}
		}
	}
	return float64(left) / float64(slots*s.ports)
}

// fifoThroughput gives each input one FIFO that is never empty. Only its head is queued.
func (s *slotted) fifoThroughput(slots int) float64 {
	destinations := draw.New(seed, 0, draw.Destination)
	nextHead := func(m crossbar.Match) {
		s.since[m.In] = s.now
		s.arrive(m.In, destinations.Below(s.drawIndex(m.In), s.ports))
	}
	for in := range s.ports {
		nextHead(crossbar.Match{In: in})
	}
	return s.saturated(slots, nextHead)
}

// backloggedThroughput keeps a cell in every virtual output queue.
func (s *slotted) backloggedThroughput(slots int) float64 {
	for i := range s.ports * s.ports {
		s.arrive(i/s.ports, i%s.ports)
	}
	return s.saturated(slots, func(m crossbar.Match) { s.arrive(m.In, m.Out) })
}

func (s *slotted) drawIndex(in int) uint64 { return uint64(s.now)<<8 | uint64(in) }

// pattern returns the share of input i's cells that go to output (i + k) mod n.
type pattern func(k, n int) float64

// patterns has the names of testdata/theory.json.
var patterns = map[string]pattern{
	"uniform": func(_, n int) float64 { return 1 / float64(n) },
	"diagonal": func(k, _ int) float64 {
		return float64(max(2-k, 0)) / 3
	},
	"log_diagonal": func(k, n int) float64 { return math.Ldexp(1, n-1-k) / (math.Ldexp(1, n) - 1) },
	"unbalanced_w0.5": func(k, n int) float64 {
		return (float64(max(1-k, 0)) + 1/float64(n)) / 2
	},
}

// tally is what a window of Bernoulli arrivals gave.
type tally struct {
	throughput float64
	wait       float64 // in slots, by Little's law
	kept       float64 // the share of arrivals by which the backlog grew
}

func (s *slotted) offer(p pattern, load float64, warmup, slots int) tally {
	// One draw decides both whether a cell comes and where it goes.
	bounds, sum := make([]float64, s.ports), 0.0
	for k := range bounds {
		sum += p(k, s.ports)
		bounds[k] = load * sum
	}
	draws := draw.New(seed, 0, draw.Gap)
	var arrived, left, waited int
	for slot := range warmup + slots {
		if slot == warmup {
			arrived, left, waited = 0, 0, 0
		}
		for in := range s.ports {
			x := float64(draws.At(s.drawIndex(in))>>11) / (1 << 53)
			if x < bounds[s.ports-1] {
				s.arrive(in, (in+sort.SearchFloat64s(bounds, x))%s.ports)
				arrived++
			}
		}
		left += len(s.depart())
		waited += s.backlog
	}
	return tally{
		throughput: float64(left) / float64(slots*s.ports),
		wait:       float64(waited) / float64(arrived),
		kept:       float64(arrived-left) / float64(arrived),
	}
}

// highestStableLoad bisects for iSLIP, by the criterion of testdata/theory.json.
func highestStableLoad(t *testing.T, p pattern, iterations, ports int) float64 {
	t.Helper()
	low, high := 0.5, 1.0
	for high-low > 0.005 {
		load := (low + high) / 2
		if newSlotted(t, crossbar.ISLIP, iterations, ports).offer(p, load, 60_000, 140_000).kept < 0.0005 {
			low = load
		} else {
			high = load
		}
	}
	return (low + high) / 2
}
