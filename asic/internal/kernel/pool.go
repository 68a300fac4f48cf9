package kernel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// spins is how often a goroutine looks for a signal before it sleeps. A turn can be shorter than waking takes.
const spins = 20_000

// pool is the goroutines of all workers but the first, which runs on the caller's.
type pool struct {
	work        func(worker int)
	start, done []*signal // by worker, less one
	running     bool
	stopped     sync.WaitGroup
}

// runAll calls work for each worker at the same time, and returns when all calls have.
func (p *pool) runAll(workers int) {
	if !p.running {
		p.spawn(workers - 1)
	}
	for _, s := range p.start {
		s.raise()
	}
	p.work(0)
	for _, s := range p.done {
		s.await()
	}
}

func (p *pool) spawn(goroutines int) {
	p.running = true
	for len(p.start) < goroutines {
		p.start, p.done = append(p.start, newSignal()), append(p.done, newSignal())
	}
	for i := range goroutines {
		p.stopped.Go(func() {
			for p.start[i].await(); p.running; p.start[i].await() {
				p.work(i + 1)
				p.done[i].raise()
			}
		})
	}
}

func (p *pool) stop() {
	if !p.running {
		return
	}
	p.running = false
	for _, s := range p.start {
		s.raise()
	}
	p.stopped.Wait()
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
