package lockstep

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

// mirror does on the engine's ports what the design does on its pins.
//
// The engine needs a packet's descriptor as the packet starts, when only its first beat is known. So the
// mirror sends the oldest waiting packet that begins with those bytes. The judge sees all the bytes later.
// If it finds that the design took another packet that begins alike, those two have merely changed places.
type mirror struct {
	chip    *fate.Chip
	ports   sim.Ports // nil once the run is over
	now     units.Cycle
	arrival *driven // the packet of the line that is being judged
	err     error

	held    map[*judge.Packet]*held
	lanes   [][16]mirrorLane // by port and VL
	sending []*held          // by port; nil if the engine could not send what the design has started
	leaving []*held          // to be released or dropped once their tails are in, in that order
	outbox  outbox
	latency latencies
}

type mirrorLane struct {
	waiting []*held     // for this output, oldest first
	stored  []*held     // in this input buffer, oldest first; some may have been released
	blocks  fate.Blocks // of those that have not
}

// held is a packet in the design.
type held struct {
	*judge.Packet
	frame    *sim.Frame
	head     []byte
	copies   int // that have yet to leave or be dropped
	unjudged int // and those of which the judge has yet to tell
	reason   packet.Drop

	sent, released, forgotten bool
}

func newMirror(c *fate.Chip) *mirror {
	return &mirror{chip: c, held: map[*judge.Packet]*held{}, lanes: make([][16]mirrorLane, len(c.Cabled)), sending: make([]*held, len(c.Cabled))}
}

func (m *mirror) lane(at fate.Lane) *mirrorLane { return &m.lanes[at.Port][at.VL] }

// advance moves on to a cycle, and does all that is due on the way.
func (m *mirror) advance(to units.Cycle) {
	for m.ports != nil && len(m.outbox.behind) != 0 && m.now < to {
		m.emptyBuffers(m.now + 1)
		m.outbox.step(m.ports, m.now)
	}
	m.emptyBuffers(to)
}

// emptyBuffers moves on to a cycle, and takes the packets that are due on the way out of their buffers.
func (m *mirror) emptyBuffers(to units.Cycle) {
	for m.ports != nil && len(m.leaving) != 0 && m.leaving[0].Tail.Edge() <= to {
		h := m.leaving[0]
		m.now, m.leaving = max(m.now, h.Tail.Edge()), m.leaving[1:]
		if h.sent {
			m.release(h)
		} else {
			m.ports.Drop(m.now, h.frame, h.reason)
			m.unstore(h)
		}
	}
	m.now = to
}

// begins reports whether a packet begins with a beat, apart from the VL.
func (h *held) begins(beat []byte) bool {
	return len(beat) >= len(h.head) && beat[0]&0xf == h.head[0]&0xf && bytes.Equal(beat[1:len(h.head)], h.head[1:])
}

// start sends the packet that the design has begun. If that cannot be done, the design has broken
// a rule, and the judge will name it when the packet ends.
func (m *mirror) start(port units.Port, head units.Tick, beat []byte) {
	if m.ports == nil {
		return
	}
	to := fate.Lane{Port: port, VL: units.VL(beat[0] >> 4)}
	l := m.lane(to)
	i := choose(l.waiting, m.chip.Cabled[port], head, beat)
	if i < 0 || !m.ports.HasCredit(m.now, port, to.VL, l.waiting[i].Length) {
		return
	}
	h := l.waiting[i]
	l.waiting = remove(l.waiting, i)
	s := sending{frame: h.frame, update: sim.Update{VL: to.VL}}
	if earliest := h.Tail - m.chip.Cabled[port].WireTime(h.Length); head < earliest {
		s.notBefore = earliest.Edge() // the design is going to cut it off
	}
	m.outbox.put(m.ports, m.now, port, s)
	h.sent, m.sending[port] = true, h
	m.latency.add(m.now - h.Cycle)
}

// choose returns the packet that a first beat stands for, or -1. The design may have dropped a
// damaged one, so the next of its flow is preferred if that begins alike.
func choose(waiting []*held, out *portmap.Port, head units.Tick, beat []byte) int {
	chosen := -1
	for i, h := range waiting {
		if chosen >= 0 && h.From != waiting[chosen].From {
			continue
		}
		if h.begins(beat) && (head+out.WireTime(h.Length) >= h.Tail || h.Flags&packet.BadLength != 0) {
			chosen = i
		}
		if chosen >= 0 && (chosen != i || h.Flags&fate.Spoilt == 0) {
			break
		}
	}
	return chosen
}

func remove(queue []*held, i int) []*held {
	if i == 0 {
		return queue[1:]
	}
	return slices.Delete(queue, i, i+1)
}

// ask has the engine count an output VL as stalled for as long as its next packet lacks credit.
func (m *mirror) ask(to fate.Lane) {
	if waiting := m.lane(to).waiting; len(waiting) != 0 && m.sending[to.Port] == nil {
		m.ports.HasCredit(m.now, to.Port, to.VL, waiting[0].Length)
	}
}

// finishCopy notes that a copy has left or was dropped.
func (m *mirror) finishCopy(h *held) {
	h.copies--
	if h.copies == 0 {
		i, _ := slices.BinarySearchFunc(m.leaving, h.Tail, func(other *held, tail units.Tick) int { return cmp.Compare(other.Tail, tail) })
		m.leaving = slices.Insert(m.leaving, i, h)
	}
}

func (m *mirror) release(h *held) {
	if !h.released {
		m.ports.Release(m.now, h.frame)
		m.unstore(h)
	}
}

func (m *mirror) unstore(h *held) {
	l := m.lane(h.From)
	h.released, l.blocks = true, l.blocks-h.Blocks
	for len(l.stored) != 0 && l.stored[0].released {
		l.stored = l.stored[1:]
	}
}

// judged returns a packet of which the judge has told, and forgets it after the last time.
func (m *mirror) judged(p *judge.Packet) *held {
	h := m.held[p]
	h.unjudged--
	if h.unjudged == 0 {
		delete(m.held, p)
	}
	return h
}

// forgetOptional takes it that a design which has come to rest, with credit, has dropped what it was allowed to.
func (m *mirror) forgetOptional() {
	for port := range m.lanes {
		for vl := range m.lanes[port] {
			l := &m.lanes[port][vl]
			for _, h := range l.waiting {
				h.forgotten, h.reason = true, cmp.Or(fate.DamageOf(h.Flags), fate.NoRoom(h.From.VL))
				m.finishCopy(h)
			}
			l.waiting = nil
		}
	}
	m.advance(m.now)
}

// PacketIn implements judge.Observer.
func (m *mirror) PacketIn(p *judge.Packet) *judge.Violation {
	if m.ports == nil {
		return nil
	}
	h := &held{Packet: p, frame: m.arrival.frame, head: m.arrival.head, copies: max(len(p.Outputs), 1)}
	h.unjudged, m.held[p] = h.copies+len(p.Refusals), h
	in := m.lane(p.From)
	in.stored, in.blocks = append(in.stored, h), in.blocks+p.Blocks
	for _, to := range p.Outputs {
		m.lane(to).waiting = append(m.lane(to).waiting, h)
		m.ask(to)
	}
	return nil
}

// CopyOut implements judge.Observer.
func (m *mirror) CopyOut(c judge.Copy) *judge.Violation {
	if m.ports == nil {
		return nil
	}
	m.judged(c.Packet)
	h := m.sending[c.To.Port]
	if h == nil {
		m.err = fmt.Errorf("packet %s left by port %d in cycle %d, and the fabric could not take it. If the design can hold a packet "+
			"for so long, set chip.pipeline to its latency", c.ID, c.To.Port, c.Start)
		return nil
	}
	if whole := m.chip.Cabled[c.To.Port].Blocks(c.To.VL, c.Length); c.OutBlocks < whole && c.To.VL != units.VL15 {
		m.err = fmt.Errorf("the design cut packet %s off at its PktLen, after %d of its %d credit blocks. That is legal, but the fabric has "+
			"charged them all; test this packet with 'ibchip golden export'", c.ID, c.OutBlocks, whole)
		return nil
	}
	m.sending[c.To.Port] = nil
	m.finishCopy(h)
	for vl := range units.VL15 {
		m.ask(fate.Lane{Port: c.To.Port, VL: vl})
	}
	return nil
}

// Dropped implements judge.Observer.
func (m *mirror) Dropped(d judge.Drop) *judge.Violation {
	if m.ports == nil {
		return nil
	}
	h := m.judged(d.Packet)
	if d.Outputs != nil {
		if h.forgotten || !slices.Contains(d.Outputs, d.To) {
			return nil
		}
		l := m.lane(d.To)
		i := slices.Index(l.waiting, h)
		if i < 0 { // it was sent in the place of another
			i = slices.IndexFunc(l.waiting, func(other *held) bool { return other.begins(h.head) })
		}
		if i < 0 {
			return nil
		}
		h = l.waiting[i]
		l.waiting = remove(l.waiting, i)
	}
	h.reason = d.Reason
	m.finishCopy(h)
	return nil
}

// Updated implements judge.Observer. The pins do not show when a packet leaves the input buffer. It has done
// so when it has left the switch, or when its room is offered again.
func (m *mirror) Updated(u judge.Update) *judge.Violation {
	switch {
	case m.ports == nil:
	case !u.Out:
		m.ask(u.At)
	default:
		m.outbox.put(m.ports, m.now, u.At.Port, sending{update: sim.Update{VL: u.At.VL, FCCL: buffers.Counter(u.Limit & counterMask)}})
		l, most := m.lane(u.At), m.chip.Cabled[u.At.Port].Reserve(u.At.VL)-(u.Limit-u.Sent)
		for !m.chip.HasPools() && l.blocks > most && len(l.stored) != 0 && l.stored[0].mustLeave() && l.stored[0].Tail <= m.now.Tick() {
			m.release(l.stored[0])
		}
	}
	return nil
}

// mustLeave reports whether the engine will be asked to send a packet, and never to drop it.
func (h *held) mustLeave() bool { return h.Outputs != nil && !h.Optional }

// Ended implements judge.Observer.
func (*mirror) Ended(judge.End, *judge.Report) *judge.Violation { return nil }
