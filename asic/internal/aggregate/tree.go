package aggregate

import (
	"bytes"
	"slices"

	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// tree is the state of one tree in one chip.
type tree struct {
	*sim.TreeNode
	branches []branch   // the children, then the parent
	byPort   [256]uint8 // 1 + the branch on a port index
	waiting  mask.Mask  // branches with a packet in the input buffer
	present  int        // children with a segment that is not yet combined
	unit     *units.Cycle

	results    []result  // combined or being combined, and not yet passed on
	unanswered int       // segments sent up whose answer has not gone down
	owed       mask.Mask // children that have not had the answer in hand
}

type branch struct {
	*sim.Branch
	out     *output
	waiting link.Queue // in the input buffer
	held    []result   // in the engine's memory, in order of arrival
	slots   int        // in use: a child's stay so until their result is passed on
	next    int64      // the segment number that it takes, if the tree is InOrder
	psn     uint32
}

// result is a segment in the engine's memory.
type result struct {
	*packet.Segment
	flow  uint16
	ready units.Cycle
	bytes units.Bytes // of memory that it frees
}

// absorb moves waiting packets into free slots, throws away those that are out of turn, and reports whether any moved.
func (e *Engine) absorb(now units.Cycle, t *tree) (moved bool) {
	for i := range t.waiting.All {
		b := &t.branches[i]
		for !b.waiting.Empty() {
			p := &b.waiting.Front().Value
			if s := p.Segment(); !t.InOrder || s.Number == b.next {
				if b.slots >= t.Slots {
					break
				}
				if len(b.held) == 0 && i < len(t.Children) {
					t.present++
				}
				part := result{Segment: s, flow: p.Flow, bytes: units.Bytes(len(s.Data))}
				b.held, b.slots, b.next = append(b.held, part), b.slots+1, b.next+1
				e.held.Add(now, part.bytes)
			}
			d := b.waiting.Pop()
			e.absorbed++
			b.out.Flow.Free(now, p.VL, p.Length)
			if e.group.Probing {
				b.out.BufferEvent(now, sim.Absorb, p)
			}
			p.Raw, moved = nil, true
			e.group.Descriptors.Put(d)
		}
		if b.waiting.Empty() {
			t.waiting.Clear(i)
		}
	}
	return moved
}

// combine starts on the next segment, once every child's is there and the unit is free.
func (e *Engine) combine(now units.Cycle, t *tree) bool {
	if t.present < len(t.Children) {
		return false
	}
	if *t.unit > now {
		e.wake(*t.unit)
		return false
	}
	first := t.branches[0].held[0]
	sum := *first.Segment
	r, owned := result{Segment: &sum, flow: first.flow}, false
	for i := range t.Children {
		b := &t.branches[i]
		part := b.held[0]
		b.held[0], b.held = (result{}), b.held[1:]
		if len(b.held) == 0 {
			t.present--
		}
		r.bytes += part.bytes
		e.combined += units.Bytes(len(part.Data))
		switch {
		case i == 0 || len(part.Data) == 0:
		case len(sum.Data) == 0:
			sum.Data = part.Data
		case sum.Blank:
		case len(part.Data) != len(sum.Data): // a lost segment has put the children out of step, and the job cannot finish
		default:
			if !owned {
				sum.Data, owned = bytes.Clone(sum.Data), true
			}
			sharp.Combine(sharp.Operator(sum.Operator), sharp.Type(sum.Type), sum.Data, part.Data)
		}
	}

	cycles := max(units.Cycle((units.Bytes(len(sum.Data))+e.Width-1)/e.Width), 1)
	*t.unit, r.ready = now+cycles, now+cycles+e.Latency
	e.busy += cycles
	e.segments++
	if t.Parent.Port == 0 {
		sum.Way = packet.Down
	}
	t.results = append(t.results, r)
	e.wake(r.ready)
	return true
}

// passOn sends an answer down or a result up, and reports whether that freed slots.
func (e *Engine) passOn(now units.Cycle, t *tree) bool {
	var parent *branch
	if t.Parent.Port != 0 {
		parent = &t.branches[len(t.Children)]
		if len(parent.held) > 0 && e.answer(now, t, &parent.held[0]) {
			e.held.Add(now, -parent.held[0].bytes)
			parent.held[0], parent.held = result{}, parent.held[1:]
			parent.slots--
			t.unanswered--
			return true
		}
	}
	if len(t.results) == 0 || t.results[0].ready > now {
		return false
	}
	r := &t.results[0]
	switch {
	case parent == nil:
		if !e.answer(now, t, r) {
			return false
		}
	// Within Slots of its answers, a segment finds room in the parent and cannot clog the cable.
	case t.Group == 0 && t.unanswered == t.Slots, !e.mayEmit(parent.out, t.UpSL):
		return false
	default:
		e.emit(now, t, parent, t.UpSL, r.Segment, r.flow)
		t.unanswered++
	}
	e.held.Add(now, -r.bytes)
	t.results[0], t.results = result{}, t.results[1:]
	for i := range t.Children {
		t.branches[i].slots--
	}
	return true
}

// answer gives a result to each child that can take it, and reports whether all have had it.
func (e *Engine) answer(now units.Cycle, t *tree, r *result) bool {
	if t.owed.Empty() {
		t.owed = mask.Below(len(t.Children))
	}
	for i := range t.owed.All {
		b, s := &t.branches[i], r.Segment
		if !e.mayEmit(b.out, t.DownSL) {
			continue
		}
		if _, below := slices.BinarySearch(b.Hosts, int(s.Target)); !below && s.Target != packet.Everyone && t.Group == 0 {
			bare := *s
			bare.Data, s = nil, &bare
		}
		e.emit(now, t, b, t.DownSL, s, r.flow)
		t.owed.Clear(i)
	}
	return t.owed.Empty()
}
