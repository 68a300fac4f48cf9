package judge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/stimulus"
	"github.com/ibchip/ibchip/golden/internal/trace"
)

// Options are those of Trace.
type Options struct {
	Partial   bool                        // the bench need not have sent the export's stimulus
	Observers func(*fate.Chip) []Observer // called for each switch that is judged; may be nil
}

// Trace judges the events at the switch ports of a trace. The error is a *Violation if the trace can be read and breaks a rule.
func Trace(ctx context.Context, r *trace.Reader, o Options) (Report, error) {
	t, err := newTraceJudge(r, o)
	if err != nil {
		return Report{}, err
	}
	if t.source != nil {
		t.source.collect = func() (*stimulus.Stimulus, error) { return stimulus.Collect(ctx, t.scenario) }
	}
	err = t.run(ctx)
	if ctx.Err() != nil {
		return Report{}, context.Cause(ctx)
	}
	if broken, ok := errors.AsType[*Violation](err); ok && r.Header.Timing != 0 {
		if names := correctionsSince(t.net, r.Header.Timing); names != "" {
			// An earlier model may break a rule only because that was corrected since.
			broken.Detail += fmt.Sprintf(". The trace has timing revision %d, and later corrections apply to its scenario (%s); record it again", r.Header.Timing, names)
		}
	}
	return t.report, err
}

// correctionsSince lists the corrections that apply to a network after a timing revision.
func correctionsSince(net *sim.Network, timing int) string {
	var names []string
	for _, c := range net.CorrectionsSince(timing) {
		names = append(names, c.Name)
	}
	return strings.Join(names, ", ")
}

// traceJudge hands the lines of a trace to the judges of its switches.
type traceJudge struct {
	reader   *trace.Reader
	scenario *bench.Scenario
	net      *sim.Network
	switches []*Switch
	nodes    map[string]*Switch // nil for a host
	peers    map[namedPort]namedPort
	sent     map[crossing]trace.Event // the model writes a packet's fields only on the line that sends it
	source   *source                  // nil if there are several switches
	sawHost  bool
	report   Report
}

// crossing is a packet on its way to a switch's port.
type crossing struct {
	to     namedPort
	packet trace.PacketID
}

type namedPort struct {
	node string
	port sim.Port
}

func newTraceJudge(r *trace.Reader, o Options) (*traceJudge, error) {
	scenario, err := r.Scenario()
	if err != nil {
		return nil, err
	}
	t := &traceJudge{reader: r, scenario: scenario, net: scenario.Network(), nodes: map[string]*Switch{}, sent: map[crossing]trace.Event{}}
	chips, err := t.chips()
	if err != nil {
		return nil, &trace.Error{File: r.Name, Err: err}
	}
	for _, chip := range chips {
		s := NewSwitch(chip)
		s.report = &t.report
		if o.Observers != nil {
			s.observers = o.Observers(chip)
		}
		t.switches, t.nodes[chip.Name] = append(t.switches, s), s
	}
	if r.Header.Stimulus.Lockstep == "" {
		for _, host := range t.net.Hosts {
			t.nodes[host.Name] = nil
		}
	}
	if len(t.switches) == 1 {
		t.source = newSource(r.Header, t.net, o.Partial)
		t.switches[0].source = t.source
	} else {
		t.report.Skip(whatStimulus, "a fabric cannot be exported")
	}
	if h := r.Header; scenario.Version() == 1 && h.Timing == 0 && h.Stimulus == (trace.Stimulus{}) {
		forgetTablesByInput(t.net)
	}
	t.peers = switchPeers(t.net)
	return t, nil
}

// forgetTablesByInput gives the switches the tables that the first release exported, and so that the design had.
// Today the same scenario may have an SL-to-VL table for an input, to drop what its host must not send.
func forgetTablesByInput(net *sim.Network) {
	for i := range net.Switches {
		for _, p := range net.Switches[i].Ports {
			p.SL2VLFrom = nil
		}
	}
}

// chips returns the switches whose lines the trace has.
func (t *traceJudge) chips() ([]*fate.Chip, error) {
	chips, what := fate.Chips(t.net), fate.WithoutRules(t.net)
	if name := t.reader.Header.Stimulus.Lockstep; name != "" {
		chips = slices.DeleteFunc(chips, func(c *fate.Chip) bool { return c.Name != name })
		if len(chips) == 0 {
			return nil, fmt.Errorf("the stimulus line names %.40q, and the scenario has no such switch; its first is %s", name, t.net.Name(0))
		}
		chips[0] = fate.ForDesign(t.scenario, sim.NodeID(slices.IndexFunc(t.net.Switches, func(s sim.Switch) bool { return s.Name == name })))
		what = chips[0].WithoutRules()
	}
	if what != "" {
		return nil, fmt.Errorf("verify has no rules for %s; leave that out of the scenario, or use 'golden check' on the model's own trace", what)
	}
	return chips, nil
}

// switchPeers returns, for each port that is cabled to a switch, the port at that switch.
func switchPeers(net *sim.Network) map[namedPort]namedPort {
	peers := map[namedPort]namedPort{}
	for _, l := range net.Links {
		for side, near := range l.Ends {
			if far := l.Ends[1-side]; net.IsSwitch(far.Node) {
				peers[namedPort{net.Name(near.Node), near.Port}] = namedPort{net.Name(far.Node), far.Port}
			}
		}
	}
	return peers
}

func (t *traceJudge) run(ctx context.Context) error {
	var e trace.Event
	for ctx.Err() == nil {
		if err := t.reader.Next(&e); errors.Is(err, io.EOF) {
			return t.finish()
		} else if err != nil {
			return err
		}
		if err := t.take(&e); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (t *traceJudge) unreadable(err error) error {
	return &trace.Error{File: t.reader.Name, Line: t.reader.Line(), Err: err}
}

func (t *traceJudge) take(e *trace.Event) error {
	s, ok := t.nodes[e.Node]
	if name := t.reader.Header.Stimulus.Lockstep; !ok && name != "" {
		return t.unreadable(fmt.Errorf("this line is of %.40q, and the stimulus line says that all are of %s", e.Node, name))
	} else if !ok {
		return t.unreadable(fmt.Errorf("the scenario has no node %.40q; its first switch is %s", e.Node, t.net.Name(0)))
	}
	here := namedPort{e.Node, e.Port}
	if s == nil {
		t.seeHost()
	} else {
		if e.Kind == sim.Receive {
			t.complete(e, here)
		}
		if err := s.Take(e, t.reader.Line()); errors.As(err, new(*Violation)) {
			return err
		} else if err != nil {
			return t.unreadable(err)
		}
	}
	if e.Kind == sim.Transmit {
		if far, ok := t.peers[here]; ok && t.nodes[far.node] != nil {
			t.sent[crossing{far, e.Packet}] = *e
		}
	}
	return nil
}

// own reports whether the trace is of a run of the model, which logs its hosts too.
func (t *traceJudge) own() bool { return t.reader.Header.Timing != 0 && t.sawHost }

func (t *traceJudge) seeHost() {
	t.sawHost = true
	if t.own() && t.source != nil {
		t.source.unknown = "the trace is the model's own"
	}
}

// complete gives a receive line the fields of the line that sent its packet.
func (t *traceJudge) complete(e *trace.Event, at namedPort) {
	sent, ok := t.sent[crossing{at, e.Packet}]
	if !ok {
		return
	}
	delete(t.sent, crossing{at, e.Packet})
	for _, f := range trace.Content {
		if value, ok := sent.Get(f); ok && !has(e, f) {
			e.Set(f, value)
		}
	}
}

// ending says why the trace ends. Only a run of the model may stop with packets on their way.
func (t *traceJudge) ending() Ending {
	switch {
	case t.reader.Header.Stimulus.Lockstep != "":
		return Drained // the bridge has given credit until nothing moved
	case !t.own():
		return Empty
	case t.reader.End.Status == trace.OK && t.scenario.Drains():
		return Drained
	}
	return Stopped
}

func (t *traceJudge) finish() error {
	if t.report.In == 0 && !t.own() {
		return t.unreadable(errors.New("no packet comes into a switch, so there is nothing to judge; write a receive line for each"))
	}
	ending := t.ending()
	for _, s := range t.switches {
		s.model, s.mayEndEarly = t.own(), ending == Empty && t.reader.Header.Stimulus.Export == 0
		if _, err := s.Finish(ending); err != nil {
			return err
		}
	}
	return nil
}
