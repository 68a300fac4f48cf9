package drive

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/execute"
	"github.com/ibchip/ibchip/bench/internal/portload"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/units"
)

// loadSampler logs the load of every port while workloads run, from which their critical paths learn what held them up.
// It outlasts windows. What it logs does not depend on them, or on the engine.
type loadSampler struct {
	clock     *clock
	workloads []*execute.Run
	log       *portload.Log
	ports     []portReading // as log.Ports
	start     units.Cycle   // of the first slice
	next      units.Cycle
	asleep    sim.Sleeper             // the engine, while no port is active and it knows when one may be
	stalls    [units.VL15]units.Cycle // scratch
}

// portReading is what a port's counts were at the last sample.
type portReading struct {
	cyclesPerByte float64
	sent          units.Bytes
	stalls        []units.Cycle
}

func newLoadSampler(net *sim.Network, c *clock, workloads []*execute.Run) *loadSampler {
	s := &loadSampler{clock: c, workloads: workloads, log: &portload.Log{Span: portload.FirstSpan}, start: units.Never}
	stats := c.engine.Stats(0)
	for i := range net.Links {
		link := &net.Links[i]
		for _, end := range link.Ends {
			vls := len(stats.Port(end).Lanes) - 1
			s.log.Ports = append(s.log.Ports, portload.Port{End: end, Stalled: make([]portload.Series, vls)})
			s.ports = append(s.ports, portReading{closedform.WireTime(1, link.Rate.Gbps()) * float64(net.Clock) / float64(units.GHz), 0, make([]units.Cycle, vls)})
		}
	}
	for _, w := range workloads {
		s.start = min(s.start, w.Start.Cycle()/s.log.Span*s.log.Span)
	}
	s.next = max(s.start, s.log.Span)
	return s
}

// due asks a sleeping engine each time, since a coordinator may have woken a host.
func (s *loadSampler) due() units.Cycle {
	if s.asleep != nil {
		s.next = min(s.next, s.endOfSlice(max(s.clock.now, s.asleep.NextWake())))
	}
	return s.next
}

func (s *loadSampler) endOfSlice(in units.Cycle) units.Cycle {
	return min((in/s.log.Span+1)*s.log.Span, units.Never)
}

func (s *loadSampler) take() {
	c := s.clock
	s.next, s.asleep = units.Never, nil
	idle := false
	if c.now == s.start {
		s.readAll(func(i int, sent units.Bytes, stalls []units.Cycle) { s.ports[i].advance(sent, stalls) })
	} else if idle = !s.addTo(s.log, true); !idle {
		s.log.EndSlice()
	}
	running := slices.ContainsFunc(s.workloads, func(w *execute.Run) bool {
		at, done := w.Finished()
		return !done || at.Edge() >= c.now
	})
	if sleeper, knows := c.engine.(sim.Sleeper); running && idle && knows {
		s.asleep = sleeper
	} else if running {
		s.next = s.endOfSlice(c.now)
	}
}

// addTo logs what the ports have done since the last sample, and reports whether that was anything.
func (s *loadSampler) addTo(log *portload.Log, isSample bool) (active bool) {
	s.readAll(func(i int, sent units.Bytes, stalls []units.Cycle) {
		p := &s.ports[i]
		active = log.Add(&log.Ports[i], s.clock.now, float64(sent)*p.cyclesPerByte, stalls) || active
		if isSample {
			p.advance(sent, stalls)
		}
	})
	return active
}

func (p *portReading) advance(sent units.Bytes, stalls []units.Cycle) {
	p.sent += sent
	for vl, stall := range stalls {
		p.stalls[vl] += stall
	}
}

// readAll gives what each port has done since the last sample.
func (s *loadSampler) readAll(visit func(port int, sent units.Bytes, stalls []units.Cycle)) {
	meter, quick := s.clock.engine.(sim.LoadMeter)
	if !quick {
		meter = s.clock.engine.Stats(s.clock.now)
	}
	for i := range s.ports {
		p := &s.ports[i]
		stalls := s.stalls[:len(p.stalls)]
		sent := meter.Load(s.log.Ports[i].End, stalls)
		for vl := range stalls {
			stalls[vl] -= p.stalls[vl]
		}
		visit(i, sent-p.sent, stalls)
	}
}

// startWindow comes before the engine's counts go back to zero.
func (s *loadSampler) startWindow() {
	s.readAll(func(i int, sent units.Bytes, stalls []units.Cycle) {
		p := &s.ports[i]
		p.sent = -sent
		for vl, stall := range stalls {
			p.stalls[vl] = -stall
		}
	})
}

// logSoFar includes the slice that is under way.
func (s *loadSampler) logSoFar() *portload.Log {
	if s.next == units.Never || s.clock.now <= s.start || s.clock.now%s.log.Span == 0 {
		return s.log
	}
	log := s.log.Clone()
	if s.addTo(log, false) {
		log.EndSlice()
	}
	return log
}
