// Package wave draws the signals of chosen switch ports as a value change dump.
package wave

import (
	"io"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/selection"
	"github.com/ibchip/ibchip/tools/internal/timeq"
)

// Options says what to draw.
type Options struct {
	selection.Selection
	Limit units.Bytes // the dump ends when it is this long; 0 for no limit
}

// Recorder is a sim.Probe that writes the dump as the run goes.
type Recorder struct {
	Options
	vcd    *vcd
	clock  units.Frequency
	ports  map[sim.End]*port
	facing map[sim.End]*port // by the far end of its link
	cores  []core            // by node; nil where only links are drawn, or nothing
	folded bool              // the buffers inside the cores are too many to draw one by one
	queued map[request]int32

	pending timeq.Queue[change]
	now     units.Duration // of the values that are set and not yet written
	begun   bool
	ended   bool
	limited bool
}

// request is one bit of a signal. It is high while Recorder.queued counts any packet for it.
type request struct {
	signal *signal
	port   units.Port
}

// New writes the declarations and returns a recorder at time zero.
func New(w io.Writer, n *sim.Network, o Options) *Recorder {
	r := &Recorder{
		Options: o, vcd: newVCD(w), clock: n.Clock, cores: make([]core, len(n.Switches)+len(n.Hosts)),
		ports: map[sim.End]*port{}, facing: map[sim.End]*port{}, queued: map[request]int32{},
	}
	r.declare(n, o.Ports)
	return r
}

// Observe implements sim.Probe.
func (r *Recorder) Observe(e *sim.Event) {
	r.advance(e.Cycle.Tick())
	if r.ended {
		return
	}
	at := sim.End{Node: e.Node, Port: e.Port}
	if c := r.cores[e.Node]; c != nil {
		c.observe(e)
	}
	if e.Kind == sim.Transmit || e.Kind == sim.CreditOut {
		if p := r.facing[at]; p != nil && p.Carries(e) {
			r.occupy(&p.rx, e, p.Delay)
		}
		if p := r.ports[at]; p != nil {
			r.occupy(&p.tx, e, 0)
		}
	}
	if p := r.ports[at]; p != nil && p.lanes[e.VL] != nil {
		r.levels(e, p.lanes[e.VL])
	}
}

func (r *Recorder) levels(e *sim.Event, l *lane) {
	switch e.Kind {
	case sim.Receive, sim.Release, sim.Drop, sim.Absorb:
		r.vcd.set(l.occupancy, number(e.Level))
	case sim.CreditIn:
		if e.Reason == packet.NotDropped {
			l.fccl = e.FCCL
			r.vcd.set(l.credits, l.credit())
		}
	case sim.Transmit:
		l.fctbs = e.FCTBS
		if l.credits != nil {
			r.vcd.set(l.credits, l.credit())
		}
	}
}

func number[T ~uint8 | ~uint16 | ~int64](n T) mask.Mask { return mask.Mask{uint64(n)} }

func (l *lane) credit() mask.Mask { return number((l.fccl - l.fctbs) % 4096) }

func (r *Recorder) occupy(w *wire, e *sim.Event, delay units.Tick) {
	busy := w.data
	if e.Kind == sim.CreditOut {
		busy = w.update
	}
	r.pending.Push(e.Head+delay, change{signal: w.vl, value: number(e.VL)})
	r.pending.Push(e.Head+delay, change{signal: busy, value: mask.Mask{1}})
	r.pending.Push(e.Tail+delay, change{signal: busy})
}

// countUntil counts a port's bit up now, and down in a later cycle.
func (r *Recorder) countUntil(s *signal, p units.Port, until units.Cycle) {
	r.count(s, p, 1)
	r.pending.Push(until.Tick(), change{signal: s, leaving: p})
}

// count keeps a port's bit high for as long as it has been counted up more often than down.
func (r *Recorder) count(s *signal, p units.Port, step int32) {
	key, value := request{s, p}, s.value
	r.queued[key] += step
	if r.queued[key] > 0 {
		value.Set(int(p - 1))
	} else {
		value.Clear(int(p - 1))
		delete(r.queued, key)
	}
	r.vcd.set(s, value)
}

// advance applies the changes that are due by t, and writes all that came before t.
func (r *Recorder) advance(t units.Tick) {
	for at, c := range r.pending.Until(t) {
		r.moveTo(r.clock.Duration(at))
		if c.leaving != 0 {
			r.count(c.signal, c.leaving, -1)
		} else {
			r.vcd.set(c.signal, c.value)
		}
	}
	r.moveTo(r.clock.Duration(t))
}

func (r *Recorder) moveTo(t units.Duration) {
	if t <= r.now || r.ended {
		return
	}
	if r.begun {
		r.vcd.dumpChanges(r.now)
	} else if t > r.From {
		r.vcd.dumpAll(r.From)
		r.begun = true
	}
	r.now = min(t, r.Until)
	r.limited = r.Limit > 0 && r.vcd.bytes >= r.Limit && t < r.Until
	r.ended = r.limited || t >= r.Until || r.vcd.err() != nil
}

// Summary says what a finished dump covers.
type Summary struct {
	Signals int
	Until   units.Duration
	Empty   bool // the run ended before the window began
	Limited bool
	Folded  bool // there were more than MostBuffers, so only their sums are drawn
}

// Close ends the dump of a run that simulated this many cycles.
func (r *Recorder) Close(cycles units.Cycle) (Summary, error) {
	r.advance(cycles.Tick())
	if r.begun {
		r.vcd.stamp(r.now)
		r.vcd.emit()
	} else {
		r.vcd.dumpAll(r.now)
	}
	return Summary{Signals: len(r.vcd.signals), Until: r.now, Empty: !r.begun, Limited: r.limited, Folded: r.folded}, r.vcd.out.Flush()
}

// change is a value that a signal takes in the future, or a port whose bit in it is counted down.
type change struct {
	signal  *signal
	value   mask.Mask
	leaving units.Port
}
