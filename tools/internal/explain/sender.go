package explain

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/units"
)

// No event tells of a packet before it is sent, so its wait at the sender is read
// afterwards from the recent past of the host's wire and of the buffer that it feeds.

// historyLength is how many entries a history keeps at least.
const historyLength = 256

// historyEntry is a packet on a wire, or the start of a buffer's new obstacle.
type historyEntry struct {
	from, until units.Cycle
	by          obstacle
	vl          units.VL
	credit      [units.VL15]buffers.Counter // the blocks that each VL could send, just before the packet
}

// history is the latest entries. Adding more does not change a copy of it.
type history struct {
	entries []historyEntry
	since   units.Cycle // nothing is forgotten from here on
}

func (h *history) add(m historyEntry) {
	if len(h.entries) == 2*historyLength {
		h.entries = append(make([]historyEntry, 0, 2*historyLength), h.entries[historyLength:]...)
		h.since = h.entries[0].from
	}
	h.entries = append(h.entries, m)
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
	for vl := range units.VL(p.Link.VLs) {
		credit := &p.lane(vl).credit
		blocks[vl] = credit.FCCL - credit.FCTBS
	}
	return blocks
}

// noteCredit notes what a host can send until an update takes effect.
func (p *port) noteCredit(e *sim.Event) {
	if p.Chip == nil {
		p.credits.add(historyEntry{from: e.Cycle, credit: p.credit()})
	}
}

// lacksCreditUntil returns when a host whose wire is idle from now to the next entry comes to have credit for n blocks.
func (d *departure) lacksCreditUntil(now units.Cycle, next *historyEntry, vl units.VL, n units.Blocks) units.Cycle {
	if next.lacks(vl, n) {
		return next.from
	}
	for _, update := range d.credits.entries {
		if update.from > now && update.from <= next.from && update.lacks(vl, n) {
			now = update.from
		}
	}
	return now
}

// remember notes a packet that a host has put on its wire.
func (p *port) remember(e *sim.Event) {
	m := historyEntry{from: e.Cycle, until: p.wire.Free().Cycle(), by: p.onWire, vl: e.VL, credit: p.credit()}
	if int(e.VL) < p.Link.VLs && e.Kind == sim.Transmit {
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
func (m *historyEntry) stalls(vl units.VL, n units.Blocks) bool {
	return (m.vl != vl || m.by.role != heldWire) && m.lacks(vl, n)
}

func (m *historyEntry) lacks(vl units.VL, n units.Blocks) bool {
	if vl == units.VL15 {
		return false
	}
	credit := buffers.Credit{FCCL: m.credit[vl]}
	return !credit.Covers(n)
}

// waits explains the cycles from ready to the departure of a packet of n blocks on vl.
// A host that has a packet leaves its wire idle only for lack of credit, unless its transport may throttle it.
func (d *departure) waits(ready units.Cycle, vl units.VL, n units.Blocks, throttled bool) delays {
	now := min(max(ready, d.sends.since, d.buffer.since), d.cycle)
	if throttled {
		now = min(max(now, d.credits.since), d.cycle)
	}
	t := delays{}.plus(delay{now - ready, obstacle{role: earlierMessages}, backlog})
	changes, by := d.buffer.entries, obstacle{role: creditLoop}
	stallUntil := func(end units.Cycle) {
		for now < end {
			for len(changes) > 0 && changes[0].from <= now {
				by, changes = changes[0].by, changes[1:]
			}
			next := end
			if len(changes) > 0 {
				next = min(end, changes[0].from)
			}
			t, now = t.plus(delay{next - now, by, sim.NoCredit}), next
		}
	}
	idleUntil := func(next *historyEntry) {
		if throttled && now < next.from {
			stallUntil(d.lacksCreditUntil(now, next, vl, n))
			t, now = t.plus(delay{next.from - now, obstacle{role: transport}, heldBack}), next.from
		}
		stallUntil(next.from)
	}
	for _, m := range d.sends.entries {
		idleUntil(&m)
		if m.stalls(vl, n) {
			stallUntil(m.until)
		}
		cause := sim.BusyWire
		if m.vl != vl && m.by.role == heldWire {
			cause = sim.VLArbitration
		}
		if m.until > now {
			t, now = t.plus(delay{m.until - now, m.by, cause}), m.until
		}
	}
	last := historyEntry{from: d.cycle}
	last.credit[vl%units.VL15] = buffers.Counter(n)
	idleUntil(&last)
	return t
}
