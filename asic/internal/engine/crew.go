package engine

import (
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	// crewFrom is the packets of a turn from which it pays to share the next one out.
	crewFrom = 32
	// spins is how often a goroutine looks for a signal before it sleeps. A turn can be shorter than waking takes.
	spins = 20_000
)

// crew is the goroutines of all workers but the first. They last for one RunTo at most.
type crew struct {
	start, done []*signal // by worker, less one
	turn        *turn     // nil dismisses them
	hired       bool
	gone        sync.WaitGroup
	load        int
}

// work has each worker take a turn, and returns when all have.
func (c *crew) work(workers []*worker, t *turn) {
	if len(workers) == 1 || c.load < crewFrom {
		for _, w := range workers {
			w.work(t)
		}
	} else {
		c.hire(workers[1:])
		c.turn = t
		for _, s := range c.start {
			s.raise()
		}
		workers[0].work(t)
		for _, s := range c.done {
			s.await()
		}
	}
	c.load /= 2
	for _, w := range workers {
		c.load += w.load
	}
}

func (c *crew) hire(workers []*worker) {
	if c.hired {
		return
	}
	c.hired = true
	for len(c.start) < len(workers) {
		c.start, c.done = append(c.start, newSignal()), append(c.done, newSignal())
	}
	for i, w := range workers {
		c.gone.Go(func() {
			for c.start[i].await(); c.turn != nil; c.start[i].await() {
				w.work(c.turn)
				c.done[i].raise()
			}
		})
	}
}

func (c *crew) dismiss() {
	if !c.hired {
		return
	}
	c.hired, c.turn = false, nil
	for _, s := range c.start {
		s.raise()
	}
	c.gone.Wait()
}

// signal passes from one goroutine to one other.
type signal struct {
	raised atomic.Bool
	bell   chan struct{}
	_      [112]byte // keeps each to its own cache lines
}

func newSignal() *signal { return &signal{bell: make(chan struct{}, 1)} }

func (s *signal) raise() {
	s.raised.Store(true)
	select {
	case s.bell <- struct{}{}:
	default:
	}
}

func (s *signal) await() {
	for i := 0; !s.raised.Load(); i++ {
		if i < spins {
			runtime.Gosched()
		} else {
			<-s.bell
		}
	}
	s.raised.Store(false)
}
