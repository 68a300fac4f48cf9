package rtl

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/portmap"
)

// Report counts what Verify judged, over all switches.
type Report struct {
	In, Out  int64 // packets; each multicast copy goes out
	Dropped  int64 // as the rules demand or allow
	InFlight int64 // when the model's run ended; in a foreign trace they are lost
	Updates  int64 // of credit, in and out
	Summed   int64 // packets out whose bytes were compared by checksum
	Timed    int64 // packets out whose times were compared with their arrival
}

// Verify judges the events at the switch ports of the trace at path, on legality
// alone. The error is a *Violation if the trace can be read and breaks a rule.
func Verify(path string) (Report, error) {
	r, err := trace.Open(path)
	if err != nil {
		return Report{}, err
	}
	defer r.Close()
	return verify(r)
}

type verifier struct {
	reader   *trace.Reader
	net      *sim.Network
	nodes    map[string]sim.NodeID
	ports    [][]*portmap.Port
	switches []*switchJudge
	sent     map[crossing]trace.Event // the model writes a packet's fields only on the line that sends it
	sawHost  bool
	report   Report
}

// crossing is a packet on its way to a port.
type crossing struct {
	to     sim.End
	packet trace.PacketID
}

func verify(r *trace.Reader) (Report, error) {
	scenario, err := r.Scenario()
	if err != nil {
		return Report{}, err
	}
	net := scenario.Network()
	if what := withoutRules(net); what != "" {
		return Report{}, &trace.Error{File: r.Name, Err: fmt.Errorf(
			"verify has no rules for %s; leave that out of the scenario, or use 'golden check' on the model's own trace", what)}
	}
	v := newVerifier(r, net)
	err = v.run(scenario)
	if broken, ok := errors.AsType[*Violation](err); ok {
		broken.Detail += laterCorrections(net, r.Header.Timing)
	}
	return v.report, err
}

// laterCorrections returns a sentence for a trace of an earlier model, which may break a rule only because that was corrected since.
func laterCorrections(net *sim.Network, timing int) string {
	var names []string
	for _, c := range net.CorrectionsSince(timing) {
		names = append(names, c.Name)
	}
	if timing == 0 || names == nil {
		return ""
	}
	return fmt.Sprintf(". The trace has timing revision %d, and later corrections apply to its scenario (%s); record it again", timing, strings.Join(names, ", "))
}

func (v *verifier) run(scenario *bench.Scenario) error {
	var e trace.Event
	for {
		if err := v.reader.Next(&e); errors.Is(err, io.EOF) {
			return v.finish(scenario)
		} else if err != nil {
			return err
		}
		if err := v.take(&e); err != nil {
			return err
		}
	}
}

func newVerifier(r *trace.Reader, net *sim.Network) *verifier {
	v := &verifier{
		reader: r, net: net,
		nodes: map[string]sim.NodeID{}, ports: portmap.Of(net), sent: map[crossing]trace.Event{},
	}
	for node := range net.HostNode(len(net.Hosts)) {
		v.nodes[net.Name(node)] = node
		if net.IsSwitch(node) {
			v.switches = append(v.switches, newSwitchJudge(newChip(&net.Switches[node], v.ports[node]), &v.report))
		}
	}
	return v
}

func (v *verifier) unreadable(format string, args ...any) error {
	return &trace.Error{File: v.reader.Name, Line: v.reader.Line(), Err: fmt.Errorf(format, args...)}
}

// needed is the least that a line at a switch must say. Kinds that are not here are not judged.
var needed = map[sim.Kind][]trace.Field{
	sim.Receive:   {trace.Len, trace.DLID, trace.SL},
	sim.Transmit:  {trace.Len, trace.DLID, trace.SL},
	sim.CreditIn:  {trace.FCCL},
	sim.CreditOut: {trace.FCCL},
	sim.Drop:      nil,
}

func (v *verifier) take(e *trace.Event) error {
	node, ok := v.nodes[e.Node]
	if !ok {
		return v.unreadable("the scenario has no node %.40q; its first switch is %s", e.Node, v.net.Name(0))
	}
	here := sim.End{Node: node, Port: e.Port}
	if ports := v.ports[node]; e.Kind == sim.Transmit && int(e.Port) < len(ports) && ports[e.Port] != nil && ports[e.Port].Peer.Chip != nil {
		v.sent[crossing{ports[e.Port].Peer.At, e.Packet}] = *e
	}
	if !v.net.IsSwitch(node) {
		v.sawHost = true
		return nil
	}
	if e.Kind == sim.Absorb || e.Kind == sim.Emit {
		return v.unreadable("%s is an aggregation engine's event, and the scenario uses no engine; leave it out", e.Kind)
	}
	if _, damaged := e.Get(trace.Reason); e.Kind == sim.Discard || e.Kind == sim.CreditIn && damaged {
		return v.unreadable("this %s tells of an error, an outage or a lifetime, and the scenario has none; leave it out", e.Kind)
	}
	fields, judged := needed[e.Kind]
	if !judged {
		return nil
	}
	if e.Kind == sim.Receive {
		v.complete(e, here)
	}
	for _, f := range fields {
		if _, ok := e.Get(f); !ok {
			return v.unreadable("%s needs %s=; docs/reference/rtl.md lists what each line must have", e.Kind, f)
		}
	}
	_, head := e.Get(trace.Head)
	if _, tail := e.Get(trace.Tail); head != tail {
		return v.unreadable("write both head= and tail=, or neither")
	}
	if length, ok := e.Get(trace.Len); ok && (length < 1 || length > longestLine) {
		return v.unreadable("len is %d; write the bytes from the LRH to the VCRC, 1 to %d", length, longestLine)
	}
	if broken := v.switches[node].judge(portEventOf(e, v.reader.Line(), head)); broken != nil {
		broken.Line, broken.Cycle, broken.Node, broken.Port, broken.VL = v.reader.Line(), e.Cycle, e.Node, e.Port, e.VL
		return broken
	}
	return nil
}

// longestLine is the longest packet that a line may describe, far beyond any legal one.
const longestLine = 60_000

// complete gives a receive line the fields of the line that sent its packet.
func (v *verifier) complete(e *trace.Event, at sim.End) {
	sent := v.sent[crossing{at, e.Packet}]
	delete(v.sent, crossing{at, e.Packet})
	for _, f := range trace.Content {
		_, has := e.Get(f)
		if value, ok := sent.Get(f); ok && !has {
			e.Set(f, value)
		}
	}
}

func (v *verifier) finish(s *bench.Scenario) error {
	// Only a run of the model, which logs its hosts too, may stop with packets inside.
	// If it lasted until nothing could move, they must be stuck.
	own := v.reader.Header.Timing != 0 && v.sawHost
	mayStop := own && (v.reader.End.Status == trace.Deadlock || !s.Drains())
	for _, judge := range v.switches {
		if own && !mayStop {
			v.report.InFlight += judge.forgetStuck()
		}
		t, count := judge.unfinished()
		v.report.InFlight += count
		if t != nil && !mayStop {
			lost := violated(ruleLost, "packet %s never leaves by port %d on VL %d, and no rule allows its drop; %d in all are missing",
				t.name, t.left[0].port, t.left[0].vl, count)
			lost.Line, lost.Cycle, lost.Node, lost.Port, lost.VL = t.line, t.Cycle, judge.Name, t.Port, t.VL
			return lost
		}
	}
	if v.report.In == 0 && !own {
		return v.unreadable("no packet comes into a switch, so there is nothing to judge; write a receive line for each")
	}
	return nil
}
