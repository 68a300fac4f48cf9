package golden_test

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/units"
)

// aggregationRules is what the random collectives must bring about.
func aggregationRules() []string {
	rules := []string{
		"waits for a locked tree", "falls back", "unfinished", "three levels", "one slot",
		"waits for a slot", "passes a FIFO", "waits for an answer", "more than the slots go up, with multicast results",
		"a part without data", "no part has data", "waits for another tree's arithmetic", "streaming beside another tree's arithmetic",
		"children have an answer in different cycles", "the header alone", "a result by multicast", "the table of input 0",
		"damaged on the way to the engine", "outlives the switch lifetime", "discard for hoq-lifetime", "discard for inactive", "marked",
		"parts of different numbers", "parts of different lengths",
	}
	for _, op := range []string{"allreduce", "reduce", "reduce-scatter", "allgather", "broadcast", "barrier"} {
		rules = append(rules, op+" by sharp-llt is correct", op+" by sharp-sat is correct")
	}
	for _, o := range sharp.Operators() {
		rules = append(rules, fmt.Sprint("combines by ", o))
	}
	for _, t := range sharp.Types() {
		rules = append(rules, fmt.Sprint("combines ", t))
	}
	for _, o := range sim.Organisations() {
		rules = append(rules, fmt.Sprint(o, ": a result goes up"), fmt.Sprint(o, ": takes turns"), fmt.Sprint(o, ": a claim keeps the room"))
	}
	return rules
}

// aggregationMeeting finds the rules that one run's aggregation engines meet.
type aggregationMeeting struct {
	meeting
	trees    map[treeAt]*treeMeeting
	queues   map[sim.Lane]*queueMeeting
	fifoHeld map[sim.Lane]int // by input: the packets that have raised a request and are not released
}

type treeAt struct {
	node sim.NodeID
	tree uint16
}

type treeMeeting struct {
	*sim.TreeNode
	parts      map[units.Port][]*packet.Segment // absorbed and not yet combined
	sent       map[units.Port]int
	lastAnswer *sim.Event
	busyUntil  units.Cycle // with its latest segment
}

// queueMeeting is the recent events of an output VL.
type queueMeeting struct {
	requests               int // not yet granted
	emitted, coreSinceEmit bool
	sentIn, vacatedAtOnce  units.Cycle
}

func meetAggregation(net *sim.Network, events []sim.Event, r *bench.Result) map[string]bool {
	m := aggregationMeeting{
		meeting: meeting{net: net, met: map[string]bool{"": true}, arrivals: map[arrival]*sim.Event{}},
		trees:   map[treeAt]*treeMeeting{}, queues: map[sim.Lane]*queueMeeting{}, fifoHeld: map[sim.Lane]int{},
	}
	for node, s := range net.Switches {
		for i, t := range s.Aggregator.Trees {
			m.trees[treeAt{sim.NodeID(node), t.Tree}] = &treeMeeting{TreeNode: &s.Aggregator.Trees[i], parts: map[units.Port][]*packet.Segment{}, sent: map[units.Port]int{}}
		}
	}
	for i := range events {
		if net.IsSwitch(events[i].Node) {
			m.event(&events[i])
		}
	}
	for _, job := range r.Collectives {
		m.note(fmt.Sprint(job.Op, " by ", job.Algorithm, " is correct"), job.Correct)
		m.note("waits for a locked tree", job.Waited)
		m.note("falls back", job.FellBack)
		m.note("unfinished", !job.Finished)
		m.note("three levels", job.Correct && job.Tree != nil && job.Tree.Depth >= 3)
		m.note("one slot", job.Correct && job.Tree != nil && job.Tree.Slots == 1)
	}
	return m.met
}

func (m *aggregationMeeting) queue(node sim.NodeID, port units.Port, vl units.VL) *queueMeeting {
	lane := sim.Lane{End: sim.End{Node: node, Port: port}, VL: vl}
	if m.queues[lane] == nil {
		m.queues[lane] = &queueMeeting{}
	}
	return m.queues[lane]
}

func (m *aggregationMeeting) event(e *sim.Event) {
	pk, end, chip := &e.Packet, sim.End{Node: e.Node, Port: e.Port}, &m.net.Switches[e.Node]
	own, lane := pk.Source == -1-int32(e.Node), sim.Lane{End: end, VL: e.VL}
	switch e.Kind {
	case sim.Receive:
		m.arrivals[arrival{end, pk.Source, pk.Seq}] = e
	case sim.Request:
		m.queue(e.Node, e.Out, e.OutVL).requests++
		m.fifoHeld[lane] = 1
	case sim.Release:
		m.fifoHeld[lane] = 0
	case sim.Grant:
		q := m.queue(e.Node, e.Out, e.OutVL)
		q.requests, q.coreSinceEmit = q.requests-1, true
	case sim.Drop:
		m.note("damaged on the way to the engine", pk.DLID == chip.Aggregator.LID && pk.Flags&packet.BadCRC != 0)
	case sim.Discard:
		m.note("discard for "+e.Reason.String(), own)
	case sim.Transmit:
		limit := m.net.Settings(end).Lifetimes.Switch
		m.note("outlives the switch lifetime", own && limit > 0 && e.Cycle > pk.Created.Edge()+m.net.Clock.Cycles(limit))
		m.note("marked", own && pk.Flags&packet.FECN != 0)
		m.queue(e.Node, e.Port, e.VL).sentIn = e.Cycle
	case sim.Vacate:
		if q := m.queue(e.Node, e.Port, e.VL); q.sentIn == e.Cycle {
			q.vacatedAtOnce = e.Cycle
		}
	case sim.Absorb:
		tail := m.arrivals[arrival{end, pk.Source, pk.Seq}].Tail.Edge()
		m.note("waits for a slot", e.Cycle > tail+chip.Pipeline+sim.MaxIterations)
		m.note("passes a FIFO", chip.FIFO && m.fifoHeld[lane] > 0)
		m.absorb(e, m.trees[treeAt{e.Node, pk.Segment().Tree}])
	case sim.Emit:
		q := m.queue(e.Node, e.Port, e.VL)
		m.note(fmt.Sprint(chip.Organisation, ": takes turns"), q.requests > 0 && q.emitted && q.coreSinceEmit)
		m.note(fmt.Sprint(chip.Organisation, ": a claim keeps the room"), q.requests > 0 && q.vacatedAtOnce == e.Cycle-1)
		q.emitted, q.coreSinceEmit = true, false
		m.note("the table of input 0", e.VL != m.net.Settings(end).SL2VL[pk.SL])
		m.emit(e, m.trees[treeAt{e.Node, pk.Segment().Tree}])
	}
}

func (m *aggregationMeeting) absorb(e *sim.Event, t *treeMeeting) {
	t.parts[e.Port] = append(t.parts[e.Port], e.Packet.Segment())
	if e.Port == t.Parent.Port || slices.ContainsFunc(t.Children, func(b sim.Branch) bool { return len(t.parts[b.Port]) == 0 }) {
		return
	}
	var lengths []int // of the parts with data
	last := e.Packet.Segment()
	for _, child := range t.Children {
		part := t.parts[child.Port][0]
		t.parts[child.Port] = t.parts[child.Port][1:]
		m.note("parts of different numbers", part.Number != last.Number)
		if len(part.Data) > 0 {
			lengths = append(lengths, len(part.Data))
		}
	}
	if len(lengths) == 0 {
		m.note("no part has data", true)
		return
	}
	m.note("a part without data", len(lengths) < len(t.Children))
	m.note("parts of different lengths", slices.Min(lengths) != slices.Max(lengths))
	m.note(fmt.Sprint("combines by ", sharp.Operator(last.Operator)), len(lengths) > 1)
	m.note(fmt.Sprint("combines ", sharp.Type(last.Type)), len(lengths) > 1)
	engine := m.net.Switches[e.Node].Aggregator
	for _, other := range engine.Trees {
		if other.Tree != t.Tree && m.trees[treeAt{e.Node, other.Tree}].busyUntil > e.Cycle {
			m.note("waits for another tree's arithmetic", !t.Streaming && !other.Streaming)
			m.note("streaming beside another tree's arithmetic", t.Streaming)
		}
	}
	t.busyUntil = max(t.busyUntil, e.Cycle) + units.Cycle(units.Bytes(lengths[0])/engine.Width)
}

func (m *aggregationMeeting) emit(e *sim.Event, t *treeMeeting) {
	s := e.Packet.Segment()
	t.sent[e.Port]++
	if s.Way == packet.Up {
		ahead := t.sent[e.Port] - t.sent[t.Children[0].Port]
		m.note(fmt.Sprint(m.net.Switches[e.Node].Organisation, ": a result goes up"), true)
		m.note("waits for an answer", ahead == t.Slots && t.lastAnswer != nil && t.lastAnswer.Cycle == e.Cycle)
		m.note("more than the slots go up, with multicast results", t.Group != 0 && ahead > t.Slots)
		return
	}
	if last := t.lastAnswer; last != nil && last.Packet.Segment().Number == s.Number {
		m.note("children have an answer in different cycles", last.Cycle != e.Cycle)
		m.note("the header alone", len(s.Data) == 0 && len(last.Packet.Segment().Data) > 0)
	}
	m.note("a result by multicast", e.Packet.DLID.Multicast())
	t.lastAnswer = e
}
