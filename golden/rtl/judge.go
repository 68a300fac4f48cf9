package rtl

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// The rules, as docs/reference/rtl.md names them.
const (
	ruleOverdrawn    = "credit-overdrawn"
	ruleBeyondBuffer = "credit-beyond-buffer"
	ruleCreditBack   = "credit-withdrawn"
	rulePort         = "wrong-port"
	ruleVL           = "wrong-vl"
	ruleContent      = "content-changed"
	ruleOrder        = "out-of-order"
	ruleEarly        = "out-before-in"
	ruleWire         = "wire-overlap"
	ruleLost         = "lost"
	ruleDuplicated   = "duplicated"
	ruleInvented     = "invented"
	ruleMustDrop     = "not-dropped"
	ruleDropped      = "illegal-drop"
)

// remembered is how many finished packets are kept, only to give a later fault its right name.
const remembered = 1 << 16

// Violation is the first illegal thing in a trace.
type Violation struct {
	Line   int
	Cycle  units.Cycle
	Node   string
	Port   units.Port
	VL     units.VL
	Rule   string
	Detail string
}

func (v *Violation) Error() string {
	return fmt.Sprintf("line %d, cycle %d, %s port %d, VL %d: %s: %s", v.Line, v.Cycle, v.Node, v.Port, v.VL, v.Rule, v.Detail)
}

func broke(rule, format string, args ...any) *Violation {
	return &Violation{Rule: rule, Detail: fmt.Sprintf(format, args...)}
}

// sighting is an event at a port, with what its line leaves unsaid.
type sighting struct {
	sim.Event
	line  int
	timed bool   // it has Head and Tail
	name  string // of its packet, in the trace
	text  trace.Event
}

// transit is a packet that came in.
type transit struct {
	sighting
	fate
	left     []lane // outputs that it has yet to take
	taken    []units.Port
	optional bool // a rule allows its drop
	excused  int  // drop lines that its refusals still account for
	freed    bool
	leaves   units.Cycle // when the last bit of its copies so far has gone
}

// flow is the packets whose order is promised.
type flow struct{ from, to lane }

// switchJudge judges the ports of one switch.
type switchJudge struct {
	*chip
	clock  units.Frequency
	report *Report
	lanes  map[lane]*laneState
	flows  map[flow][]*transit
	known  map[string]*transit
	done   []*transit      // oldest first
	busy   [][2]units.Tick // by port: the last tail in, and out
}

func newSwitchJudge(n *sim.Network, node sim.NodeID, r *Report) *switchJudge {
	c := newChip(n, node)
	return &switchJudge{
		chip: c, clock: n.Clock, report: r, busy: make([][2]units.Tick, len(c.links)),
		lanes: map[lane]*laneState{}, flows: map[flow][]*transit{}, known: map[string]*transit{},
	}
}

func (s *switchJudge) lane(at lane) *laneState {
	l := s.lanes[at]
	if l == nil {
		l = &laneState{waiting: map[lane]*backlog{}}
		l.in.limit, l.out.limit = s.firstCredits(at.port, at.vl)
		s.lanes[at] = l
	}
	return l
}

func (s *switchJudge) judge(e *sighting) *Violation {
	if int(e.Port) >= len(s.links) || s.links[e.Port] == nil {
		return broke(rulePort, "the port has no link")
	}
	credit := e.Kind == sim.CreditIn || e.Kind == sim.CreditOut
	if credit && (e.VL == units.VL15 || !s.operational(e.Port, e.VL)) {
		return broke(ruleVL, "credit is for the link's %d data VLs only", s.links[e.Port].VLs)
	}
	var v *Violation
	switch e.Kind {
	case sim.Receive:
		v = s.receive(e)
	case sim.Transmit:
		v = s.transmit(e)
	case sim.CreditOut:
		s.report.Updates++
		v = s.creditOut(&e.Event)
	case sim.CreditIn:
		s.report.Updates++
		s.creditIn(&e.Event)
		return nil
	default:
		return s.dropped(e)
	}
	if v == nil && e.timed {
		v = s.occupy(e)
	}
	return v
}

func (s *switchJudge) wireTime(p units.Port, length units.Bytes) units.Tick {
	wire := serdes.NewWire(s.links[p].Rate, s.clock)
	return wire.Time(length + s.links[p].Framing)
}

func (s *switchJudge) occupy(e *sighting) *Violation {
	const updateLength = 6
	busy, length := &s.busy[e.Port][bit(e.Kind != sim.Receive)], e.Packet.Length
	if e.Kind == sim.CreditOut {
		length = updateLength
	}
	if e.Head < *busy {
		return broke(ruleWire, "it starts at tick %d, and the wire is busy until %d", e.Head, *busy)
	}
	// Head and tail are rounded apart, which can cost a tick.
	if need := s.wireTime(e.Port, length); e.Tail-e.Head < need-1 {
		return broke(ruleWire, "it takes %d ticks, and %d bytes need %d on this link", e.Tail-e.Head, length, need)
	}
	*busy = e.Tail
	return nil
}

func (s *switchJudge) receive(e *sighting) *Violation {
	p, from := &e.Packet, lane{e.Port, e.VL}
	if old := s.known[e.name]; old != nil && len(old.left) != 0 {
		return broke(ruleDuplicated, "packet %s came in before, on line %d", e.name, old.line)
	}
	l, n := s.lane(from), s.blocksOf(e.Port, e.VL, p.Length)
	l.forced = l.forced || p.Flags&packet.IgnoreCredit != 0
	if had := l.in.spend(n); had < n && !l.forced && e.VL != units.VL15 && s.operational(e.Port, e.VL) {
		return broke(ruleOverdrawn, "packet %s comes in with %d blocks, and the switch gave credit for %d", e.name, n, had)
	}
	t := &transit{sighting: *e, fate: s.fateOf(e.Port, p)}
	t.left, t.excused = slices.Clone(t.outputs), len(t.refusals)
	full := l.most(e.Cycle)+n > s.reserve(e.Port, e.VL)
	t.optional = p.Flags&damage != 0 || full && (l.forced || e.VL == units.VL15)
	l.unsure += n
	s.known[e.name] = t
	s.report.In++
	for _, out := range t.outputs {
		s.flows[flow{from, out}] = append(s.flows[flow{from, out}], t)
		if l.waiting[out] == nil {
			l.waiting[out] = &backlog{}
		}
		if !t.optional {
			l.waiting[out].add(p, 1)
		}
	}
	if t.outputs == nil {
		s.retire(t)
	}
	return nil
}

func (s *switchJudge) transmit(e *sighting) *Violation {
	t, to := s.known[e.name], lane{e.Port, e.VL}
	if t == nil {
		return broke(ruleInvented, "packet %s has not come in, or left long ago", e.name)
	}
	if v := t.mayTake(to); v != nil {
		return v
	}
	if change := changed(&t.sighting, e); change != "" {
		return broke(ruleContent, "packet %s differs from line %d: %s", e.name, t.line, change)
	}
	if e.timed && t.timed && (e.Head < t.Head || e.Tail < t.Tail) {
		return broke(ruleEarly, "packet %s leaves in ticks %d to %d, and comes in ticks %d to %d", e.name, e.Head, e.Tail, t.Head, t.Tail)
	}
	key := flow{t.from(), to}
	for ahead := s.flows[key][0]; ahead != t; ahead = s.flows[key][0] {
		if !ahead.optional || ahead.taken != nil && ahead.Packet.Flags&damage == 0 {
			return broke(ruleOrder, "packet %s leaves before %s, which came in ahead of it on line %d and is late or lost",
				e.name, ahead.name, ahead.line)
		}
		s.abandon(ahead, to, e.Cycle)
	}
	n := s.blocksOf(e.Port, e.VL, t.Packet.Length)
	if had := s.lane(to).out.spend(n); had < n && e.VL != units.VL15 {
		return broke(ruleOverdrawn, "packet %s takes %d blocks, and the port has credit for %d", e.name, n, had)
	}
	_, summed := e.text.Get(trace.Sum)
	s.report.Out++
	s.report.Summed += int64(bit(summed))
	s.report.Timed += int64(bit(e.timed && t.timed))
	t.taken = append(t.taken, e.Port)
	t.leaves = max(t.leaves, e.Cycle+s.wireTime(e.Port, t.Packet.Length).Edge()+releaseGrace)
	s.settle(t, to)
	return nil
}

func (t *transit) from() lane { return lane{t.Port, t.VL} }

func (t *transit) mayTake(to lane) *Violation {
	if t.outputs == nil {
		return broke(ruleMustDrop, "packet %s of line %d must be dropped as %s", t.name, t.line, t.drop)
	}
	for _, r := range t.refusals {
		if r.port == to.port {
			return broke(ruleMustDrop, "this copy of packet %s must be dropped as %s", t.name, r.reason)
		}
	}
	i := slices.IndexFunc(t.outputs, func(out lane) bool { return out.port == to.port })
	switch {
	case i < 0 && t.Packet.DLID.Multicast():
		return broke(rulePort, "packet %s is for group %#x, and this port is its input or no member", t.name, t.Packet.DLID)
	case i < 0:
		return broke(rulePort, "packet %s has DLID %d, which goes to port %d", t.name, t.Packet.DLID, t.outputs[0].port)
	case t.outputs[i] != to:
		return broke(ruleVL, "packet %s has SL %d, and must leave on VL %d", t.name, t.Packet.SL, t.outputs[i].vl)
	case slices.Contains(t.taken, to.port):
		return broke(ruleDuplicated, "packet %s has already left by this port", t.name)
	case !slices.Contains(t.left, to):
		return broke(ruleOrder, "packet %s of line %d was dropped, or a later one of its flow has left", t.name, t.line)
	}
	return nil
}

// dropped judges a drop line. A test bench need not write them.
func (s *switchJudge) dropped(e *sighting) *Violation {
	switch t := s.known[e.name]; {
	case t == nil:
		return broke(ruleInvented, "packet %s has not come in, or left long ago", e.name)
	case t.outputs == nil:
		s.free(t, e.Cycle)
	case t.excused > 0 && slices.ContainsFunc(t.refusals, func(r refusal) bool { return e.Reason == packet.NotDropped || r.reason == e.Reason }):
		t.excused--
	case !t.optional || t.taken != nil:
		return broke(ruleDropped, "no rule allows the drop of packet %s of line %d", e.name, t.line)
	default:
		for len(t.left) != 0 {
			s.abandon(t, t.left[0], e.Cycle)
		}
	}
	return nil
}

// abandon takes a copy to have been dropped. A packet that found no room goes nowhere.
func (s *switchJudge) abandon(t *transit, to lane, now units.Cycle) {
	t.leaves = max(t.leaves, now)
	s.settle(t, to)
	for t.Packet.Flags&damage == 0 && len(t.left) != 0 {
		s.settle(t, t.left[0])
	}
}

// settle takes a copy out of its flow.
func (s *switchJudge) settle(t *transit, to lane) {
	key := flow{t.from(), to}
	queue := s.flows[key]
	if i := slices.Index(queue, t); i == 0 {
		queue[0], s.flows[key] = nil, queue[1:]
	} else {
		s.flows[key] = slices.Delete(queue, i, i+1)
	}
	if !t.optional {
		s.lane(key.from).waiting[to].add(&t.Packet, -1)
	}
	t.left = slices.DeleteFunc(t.left, func(l lane) bool { return l == to })
	if len(t.left) == 0 {
		s.free(t, t.leaves)
		s.retire(t)
	}
}

func (s *switchJudge) free(t *transit, at units.Cycle) {
	if l := s.lane(t.from()); !t.freed {
		t.freed, l.leaving = true, append(l.leaving, release{at, s.blocksOf(t.Port, t.VL, t.Packet.Length)})
	}
}

func (s *switchJudge) retire(t *transit) {
	s.report.Dropped += int64(bit(t.taken == nil))
	s.done = append(s.done, t)
	if len(s.done) > remembered {
		if old := s.done[0]; s.known[old.name] == old {
			delete(s.known, old.name)
		}
		s.done[0], s.done = nil, s.done[1:]
	}
}

// mayBeDropped reports whether a rule allows the drop of what is left of a packet.
func (t *transit) mayBeDropped() bool {
	return t.optional && (t.taken == nil || t.Packet.Flags&damage != 0)
}

// unfinished counts the packets that have yet to leave, and returns the earliest.
func (s *switchJudge) unfinished() (first *transit, count int64) {
	for _, t := range s.known {
		switch {
		case len(t.left) == 0:
		case t.mayBeDropped():
			s.report.Dropped += int64(bit(t.taken == nil))
		default:
			count++
			if first == nil || t.line < first.line {
				first = t
			}
		}
	}
	return first, count
}
