package rtl

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

// remembered is how many finished packets are kept, so that a duplicate is not reported as an invented packet.
const remembered = 1 << 16

// flow is the packets whose order is promised.
type flow struct{ from, to lane }

// switchJudge judges the ports of one switch.
type switchJudge struct {
	*chip
	report *Report
	lanes  map[lane]*laneState
	flows  map[flow][]*transit
	known  map[string]*transit
	done   []*transit      // oldest first
	busy   [][2]units.Tick // by port: the last tail in, and out
	spaced [][2]units.Tick // likewise: the earliest head of the next data packet
}

func newSwitchJudge(c *chip, r *Report) *switchJudge {
	return &switchJudge{
		chip: c, report: r, busy: make([][2]units.Tick, len(c.cabled)), spaced: make([][2]units.Tick, len(c.cabled)),
		lanes: map[lane]*laneState{}, flows: map[flow][]*transit{}, known: map[string]*transit{},
	}
}

func (s *switchJudge) lane(at lane) *laneState {
	l := s.lanes[at]
	if l == nil {
		l = &laneState{waiting: map[lane]*backlog{}}
		l.in.limit, l.out.limit = s.cabled[at.port].FirstCredit(at.vl), s.cabled[at.port].Peer.FirstCredit(at.vl)
		s.lanes[at] = l
	}
	return l
}

func (s *switchJudge) judge(e *portEvent) *Violation {
	if int(e.Port) >= len(s.cabled) || s.cabled[e.Port] == nil {
		return violated(rulePort, "the port has no link")
	}
	credit := e.Kind == sim.CreditIn || e.Kind == sim.CreditOut
	if credit && (e.VL == units.VL15 || !s.cabled[e.Port].Operational(e.VL)) {
		return violated(ruleVL, "credit is for the link's %d data VLs only", s.cabled[e.Port].Link.VLs)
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

func (s *switchJudge) occupy(e *portEvent) *Violation {
	busy, length := &s.busy[e.Port][bit(e.Kind != sim.Receive)], e.Packet.Length
	if e.Kind == sim.CreditOut {
		length = portmap.UpdateLength
	}
	if e.Head < *busy {
		return violated(ruleWire, "it starts at tick %d, and the wire is busy until %d", e.Head, *busy)
	}
	// Head and tail are rounded apart, which can cost a tick.
	if need := s.cabled[e.Port].WireTime(length); e.Tail-e.Head < need-1 {
		return violated(ruleWire, "it takes %d ticks, and %d bytes need %d on this link", e.Tail-e.Head, length, need)
	}
	*busy = e.Tail
	if e.Kind == sim.CreditOut {
		return nil
	}
	port, spaced := s.cabled[e.Port], &s.spaced[e.Port][bit(e.Kind != sim.Receive)]
	if e.Head < *spaced {
		return violated(ruleWire, "it starts at tick %d, and the link's packet spacing of %d bytes lasts until %d", e.Head, port.Link.PacketSpacing, *spaced+1)
	}
	*spaced = e.Head + port.Wire.Time(port.Link.PacketSpacing) - 1
	return nil
}

func (s *switchJudge) receive(e *portEvent) *Violation {
	p, from := &e.Packet, lane{e.Port, e.VL}
	if old := s.known[e.name]; old != nil && len(old.left) != 0 {
		return violated(ruleDuplicated, "packet %s came in before, on line %d", e.name, old.line)
	}
	l, n := s.lane(from), s.cabled[e.Port].Blocks(e.VL, p.Length)
	l.ignoresCredit = l.ignoresCredit || p.Flags&packet.IgnoreCredit != 0
	had := l.in.spend(n)
	if had < n && !l.ignoresCredit && e.VL != units.VL15 && s.cabled[e.Port].Operational(e.VL) {
		return violated(ruleOverdrawn, "packet %s comes in with %d blocks, and the switch gave credit for %d", e.name, n, had)
	}
	t := &transit{portEvent: *e, fate: s.fateOf(e.Port, p)}
	t.left, t.dropsAllowed = slices.Clone(t.outputs), len(t.refusals)
	full := l.most(e.Cycle)+n > s.cabled[e.Port].Reserve(e.VL)
	t.optional = p.Flags&damage != 0 || full && (l.ignoresCredit || e.VL == units.VL15)
	l.mayHold += n
	s.known[e.name] = t
	s.report.In++
	for _, out := range t.outputs {
		s.flows[flow{from, out}] = append(s.flows[flow{from, out}], t)
		if l.waiting[out] == nil {
			l.waiting[out] = &backlog{room: s.roomFor(out)}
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

func (s *switchJudge) transmit(e *portEvent) *Violation {
	t, to := s.known[e.name], lane{e.Port, e.VL}
	if t == nil {
		return violated(ruleInvented, "packet %s has not come in, or left long ago", e.name)
	}
	if v := t.mayTake(to); v != nil {
		return v
	}
	if change := changed(&t.portEvent, e); change != "" {
		return violated(ruleContent, "packet %s differs from line %d: %s", e.name, t.line, change)
	}
	if e.timed && t.timed && (e.Head < t.Head || e.Tail < t.Tail) {
		return violated(ruleEarly, "packet %s leaves in ticks %d to %d, and comes in ticks %d to %d", e.name, e.Head, e.Tail, t.Head, t.Tail)
	}
	key := flow{t.from(), to}
	for ahead := s.flows[key][0]; ahead != t; ahead = s.flows[key][0] {
		if !ahead.optional || ahead.taken != nil && ahead.Packet.Flags&damage == 0 {
			return violated(ruleOrder, "packet %s leaves before %s, which came in ahead of it on line %d and is late or lost",
				e.name, ahead.name, ahead.line)
		}
		s.dropCopy(ahead, to, e.Cycle)
	}
	n := s.cabled[e.Port].Blocks(e.VL, t.Packet.Length)
	had := s.lane(to).out.spend(n)
	if had < n && e.VL != units.VL15 {
		return violated(ruleOverdrawn, "packet %s takes %d blocks, and the port has credit for %d", e.name, n, had)
	}
	_, summed := e.text.Get(trace.Sum)
	s.report.Out++
	s.report.Summed += int64(bit(summed))
	s.report.Timed += int64(bit(e.timed && t.timed))
	t.taken = append(t.taken, e.Port)
	t.leaves = max(t.leaves, e.Cycle+s.cabled[e.Port].WireTime(t.Packet.Length).Edge()+releaseGrace)
	s.removeCopy(t, to)
	return nil
}

// dropped judges a drop line. A test bench need not write them.
func (s *switchJudge) dropped(e *portEvent) *Violation {
	switch t := s.known[e.name]; {
	case t == nil:
		return violated(ruleInvented, "packet %s has not come in, or left long ago", e.name)
	case t.outputs == nil:
		s.free(t, e.Cycle)
	case t.dropsAllowed > 0 && slices.ContainsFunc(t.refusals, func(r refusal) bool { return e.Reason == packet.NotDropped || r.reason == e.Reason }):
		t.dropsAllowed--
	case !t.optional || t.taken != nil:
		return violated(ruleDropped, "no rule allows the drop of packet %s of line %d", e.name, t.line)
	default:
		for len(t.left) != 0 {
			s.dropCopy(t, t.left[0], e.Cycle)
		}
	}
	return nil
}

// dropCopy treats a copy as dropped. Unless the packet is damaged, it found no room, and so all its copies are.
func (s *switchJudge) dropCopy(t *transit, to lane, now units.Cycle) {
	t.leaves = max(t.leaves, now)
	s.removeCopy(t, to)
	for t.Packet.Flags&damage == 0 && len(t.left) != 0 {
		s.removeCopy(t, t.left[0])
	}
}

// removeCopy takes a copy that has left, or was dropped, out of its flow.
func (s *switchJudge) removeCopy(t *transit, to lane) {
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
		t.freed, l.leaving = true, append(l.leaving, release{at, s.cabled[t.Port].Blocks(t.VL, t.Packet.Length)})
	}
}

// retire counts a packet that is finished, and forgets the oldest such packet.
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
