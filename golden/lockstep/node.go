package lockstep

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/golden/internal/share"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/units"
)

// node is a design in one run. It implements sim.Node.
type node struct {
	chip      *fate.Chip
	simulator *simulator // nil if it could not be started
	inputs    *inputs
	judge     *judge.Switch
	backlog   *backlog
	mirror    *mirror
	log       *pinLog

	now    units.Cycle // the next that the design runs
	orders orders
	driven []driven // in this turn, and not yet judged
	answer answer
	err    error
}

func newNode(c *fate.Chip, in *inputs, log *pinLog) *node {
	n := &node{chip: c, inputs: in, backlog: newBacklog(c), mirror: newMirror(c), log: log}
	n.judge = judge.NewSwitch(c, share.New(c), n.backlog, n.mirror)
	return n
}

// start starts the simulator, and loads the design's tables.
func (n *node) start(ctx context.Context, o Options) error {
	n.simulator, n.err = startSimulator(ctx, o)
	if n.err != nil {
		return n.err
	}
	var h hello
	if err := n.simulator.exchange(nil, func(line []byte) (bool, error) { return true, h.read(line) }); err != nil {
		n.err = fmt.Errorf("before the test bench began, %w. The command must run the exported bench with +lockstep", err)
		return n.err
	}
	if n.err = h.fits(n.chip); n.err != nil {
		return n.err
	}
	n.inputs.beat = h.beat
	n.simulator.printer.showAll()
	n.err = cmp.Or(n.orders.configure(n.chip), n.turn(0))
	return n.err
}

// RunUntil implements sim.Node.
func (n *node) RunUntil(w sim.Window, ports sim.Ports) (next sim.Cycle, err error) {
	for _, a := range w.Arrivals {
		n.inputs.add(a)
	}
	n.mirror.ports = ports
	if n.err == nil {
		n.err = n.runTo(w.Until)
	}
	if n.now < n.backlog.restsAt() {
		return w.Until, n.err
	}
	return n.inputs.next(), n.err
}

// runTo runs the cycles before one. A design at rest skips them, with its clock stopped, until something comes in.
// No turn is longer than the least wait for rest, so the cycles that it skips do not depend on the engine's windows.
func (n *node) runTo(until units.Cycle) error {
	for n.now < until {
		if n.now >= n.backlog.restsAt() {
			next := n.inputs.next()
			if next >= until {
				return nil
			}
			n.now = next
			n.orders.skip(next)
			n.backlog.moved(next)
		}
		if err := n.turn(min(until, n.now+settleCycles, n.backlog.restsAt())); err != nil {
			return err
		}
		if n.now == n.backlog.restsAt() {
			if err := n.rest(); err != nil {
				return err
			}
		}
	}
	return nil
}

// rest is called when the design has been silent for so long that it is taken to have done all that it will.
func (n *node) rest() error {
	switch b := n.backlog; {
	case b.blocked() != nil:
	case b.copies != 0:
		_, err := n.judgeEnd()
		if lost, ok := errors.AsType[*judge.Violation](err); ok {
			lost.Detail += fmt.Sprintf(". The design had credit, and has sent nothing since cycle %d", b.active)
		}
		return err
	case n.mirror.ports != nil:
		n.mirror.forgetOptional()
	}
	return nil
}

// turn has the bench run up to a cycle, and judges what happened on the pins.
func (n *node) turn(until units.Cycle) error {
	lines, last := n.inputs.drive(&n.orders, n.driven[:0], until)
	n.driven = lines
	n.backlog.moved(last)
	n.orders.run(until)
	err := n.simulator.exchange(n.orders, func(line []byte) (done bool, err error) {
		a := &n.answer
		if err := a.read(line, n.chip, n.now, until); err != nil {
			return false, err
		}
		for n.now = a.Cycle; len(lines) != 0 && lines[0].Cycle <= n.now; lines = lines[1:] {
			n.mirror.arrival = &lines[0]
			if err := n.take(&lines[0].Event); err != nil {
				return false, err
			}
		}
		switch {
		case a.done:
			n.mirror.advance(until - 1)
			n.backlog.moved(n.mirror.outbox.active)
		case len(a.firstBeat) != 0:
			n.mirror.advance(n.now)
			n.mirror.start(a.Port, a.head, a.firstBeat)
			n.backlog.moved(n.now)
		default:
			err = n.take(&a.Event)
		}
		return a.done, err
	})
	if _, illegal := errors.AsType[*judge.Violation](err); err != nil && !illegal {
		return fmt.Errorf("at cycle %d, %w", n.now, err)
	}
	n.orders = n.orders[:0]
	return err
}

// take judges an event, which the mirror then follows, and adds it to the trace.
func (n *node) take(e *trace.Event) error {
	n.mirror.advance(e.Cycle)
	verdict := n.judge.Take(e, n.log.nextLine())
	return cmp.Or(n.log.writer.Write(e), verdict, n.mirror.err)
}

// finish lets the design empty, with the bridge as a partner that has room for everything.
func (n *node) finish(interrupted bool) (bench.Design, error) {
	n.mirror.ports = nil
	if interrupted && n.err == nil {
		report, err := n.judge.Finish(judge.Stopped)
		n.err = err
		return designOf(n.chip.Name, report, n.mirror.latency), err
	}
	for n.err == nil {
		n.grant()
		from := n.now
		if n.now >= n.backlog.restsAt() {
			from = n.inputs.next()
		}
		if from == units.Never {
			break
		}
		n.err = n.runTo(from + settleCycles)
	}
	var report judge.Report
	if n.err == nil {
		report, n.err = n.judgeEnd()
	}
	return designOf(n.chip.Name, report, n.mirror.latency), n.err
}

// grant gives all the credit there can be to the outputs that wait for some.
func (n *node) grant() {
	for _, at := range n.backlog.blocked() {
		if n.chip.Cabled[at.Port].Serves(at.VL) && n.inputs.ports[at.Port].due == units.Never {
			limit := n.backlog.lanes[at.Port][at.VL].sent + fate.Blocks(sim.CreditLimit)
			n.inputs.add(sim.Arrival{Cycle: n.now, Port: at.Port, Update: sim.Update{VL: at.VL, FCCL: buffers.Counter(limit & counterMask)}})
		}
	}
}

func (n *node) judgeEnd() (judge.Report, error) {
	report, verdict := n.judge.Finish(judge.Drained)
	return report, cmp.Or(n.log.end(trace.End{Cycles: n.now, Status: trace.OK}), verdict)
}

func (n *node) close() {
	switch {
	case n.simulator == nil:
	case n.err != nil:
		n.simulator.abandon()
	default:
		n.simulator.close()
	}
	n.err = cmp.Or(n.err, n.log.end(trace.End{Cycles: n.now, Status: trace.Interrupted}))
}
