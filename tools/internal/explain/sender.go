package explain

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/units"
)

// No event tells of a packet before it is sent, so its wait at the sender is read
// afterwards from the recent past of the host's wire and of the buffer that it feeds.

// recentMarks is how many marks a history keeps at least.
const recentMarks = 256

// mark is a packet on a wire, or the start of a buffer's new obstacle.
type mark struct {
	from, until units.Cycle
	by          obstacle
	vl          units.VL
	credit      [units.VL15]buffers.Counter // the blocks that each VL could send, just before the packet
}

// history is the latest marks. A copy stays as it was.
type history struct {
	marks []mark
	since units.Cycle // nothing is forgotten from here on
}

func (h *history) add(m mark) {
	if len(h.marks) == 2*recentMarks {
		h.marks = append(make([]mark, 0, 2*recentMarks), h.marks[recentMarks:]...)
		h.since = h.marks[0].from
	}
	h.marks = append(h.marks, m)
}

// departure is a host's past at the moment when it sent a packet.
type departure struct {
	cycle                  units.Cycle
	sends, buffer, credits history
}

func (p *port) departure(e *sim.Event) *departure {
	return &departure{e.Cycle, p.sends, p.peer.buffer(e.VL).past, p.credits}
}

// credit returns the blocks that each VL can send.
func (p *port) credit() (blocks [units.VL15]buffers.Counter) {
	for vl := range units.VL(p.link.VLs) {
		credit := &p.lane(vl).credit
		blocks[vl] = credit.FCCL - credit.FCTBS
	}
	return blocks
}

// noteCredit notes what a host can send until an update takes effect.
func (p *port) noteCredit(e *sim.Event) {
	if p.chip == nil {
		p.credits.add(mark{from: e.Cycle, credit: p.credit()})
	}
}

// lacksCreditUntil returns when a host whose wire is idle from now to the next mark comes to have credit for n blocks.
func (d *departure) lacksCreditUntil(now units.Cycle, next *mark, vl units.VL, n units.Blocks) units.Cycle {
	if next.lacks(vl, n) {
		return next.from
	}
	for _, update := range d.credits.marks {
		if update.from > now && update.from <= next.from && update.lacks(vl, n) {
			now = update.from
		}
	}
	return now
}

// remember notes a packet that a host has put on its wire.
func (p *port) remember(e *sim.Event) {
	m := mark{from: e.Cycle, until: p.wire.Free().Cycle(), by: p.onWire, vl: e.VL, credit: p.credit()}
	if int(e.VL) < p.link.VLs && e.Kind == sim.Transmit {
		p.lane(e.VL).credit.FCTBS = buffers.Counter(e.FCTBS)
	}
	if e.Kind == sim.Discard { // it goes on as if it had credit
		for vl := range m.credit {
			m.credit[vl] = buffers.Counter(sim.CreditLimit)
		}
	}
	p.sends.add(m)
}

// stalls reports whether a packet of n blocks on vl lacked credit when something else took the wire.
func (m *mark) stalls(vl units.VL, n units.Blocks) bool {
	return (m.vl != vl || m.by.role != heldWire) && m.lacks(vl, n)
}

func (m *mark) lacks(vl units.VL, n units.Blocks) bool {
	if vl == units.VL15 {
		return false
	}
	credit := buffers.Credit{FCCL: m.credit[vl]}
	return !credit.Covers(n)
}

// waits explains the cycles from ready to the departure of a packet of n blocks on vl.
// A host that has a packet leaves its wire idle only for lack of credit, unless its transport may throttle it.
func (d *departure) waits(ready units.Cycle, vl units.VL, n units.Blocks, throttled bool) tally {
	now := min(max(ready, d.sends.since, d.buffer.since), d.cycle)
	if throttled {
		now = min(max(now, d.credits.since), d.cycle)
	}
	t := tally{}.plus(share{now - ready, obstacle{role: earlierMessages}, backlog})
	changes, by := d.buffer.marks, obstacle{role: creditLoop}
	stallUntil := func(end units.Cycle) {
		for now < end {
			for len(changes) > 0 && changes[0].from <= now {
				by, changes = changes[0].by, changes[1:]
			}
			next := end
			if len(changes) > 0 {
				next = min(end, changes[0].from)
			}
			t, now = t.plus(share{next - now, by, sim.NoCredit}), next
		}
	}
	idleUntil := func(next *mark) {
		if throttled && now < next.from {
			stallUntil(d.lacksCreditUntil(now, next, vl, n))
			t, now = t.plus(share{next.from - now, obstacle{role: transport}, heldBack}), next.from
		}
		stallUntil(next.from)
	}
	for _, m := range d.sends.marks {
		idleUntil(&m)
		if m.stalls(vl, n) {
			stallUntil(m.until)
		}
		cause := sim.BusyWire
		if m.vl != vl && m.by.role == heldWire {
			cause = sim.VLArbitration
		}
		if m.until > now {
			t, now = t.plus(share{m.until - now, m.by, cause}), m.until
		}
	}
	last := mark{from: d.cycle}
	last.credit[vl%units.VL15] = buffers.Counter(n)
	idleUntil(&last)
	return t
}
