package explain

import (
	"sort"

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
	busFree     units.Cycle                 // the first in which the host's bus lets a later packet start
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

// from returns the entry that is in force in a cycle, and those after it.
func (h *history) from(now units.Cycle) []historyEntry {
	later := sort.Search(len(h.entries), func(i int) bool { return h.entries[i].from > now })
	return h.entries[max(later-1, 0):]
}

// departure is a host's past at the moment when it sent a packet.
type departure struct {
	cycle                  units.Cycle
	sends, buffer, credits history
}

func (p *port) departure(now units.Cycle, vl units.VL) *departure {
	return &departure{now, p.sends, p.peer.buffer(vl).past, p.credits}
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
	for _, update := range d.credits.from(now) {
		if update.from > now && update.from <= next.from && update.lacks(vl, n) {
			now = update.from
		}
	}
	return now
}

// remember notes a packet that a host has put on its wire.
func (p *port) remember(e *sim.Event) {
	m := historyEntry{from: e.Cycle, until: p.wire.Free().Cycle(), by: p.onWire, vl: e.VL, busFree: p.busFree, credit: p.credit()}
	if int(e.VL) < p.Link.VLs && e.Kind == sim.Transmit {
		p.lane(e.VL).credit.FCTBS = buffers.Counter(e.FCTBS)
	}
	if e.Kind == sim.Discard { // it goes on as if it had credit
		for vl := range m.credit {
			m.credit[vl] = buffers.Counter(sim.CreditLimit)
		}
	}
	p.outbox.catchUp(p, &m)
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
func (d *departure) waits(ready units.Cycle, vl units.VL, n units.Blocks, throttled, usesBus bool) delays {
	last := historyEntry{from: d.cycle}
	last.credit[vl%units.VL15] = buffers.Counter(n)
	return delays{}.plus(d.timeline(nil, ready, &last, vl, n, throttled, usesBus)...)
}

// timeline appends the waits of a packet of n blocks on vl, in order of time, from ready until the wire is taken by last.
// A host that has a packet leaves its wire idle only for its bus or for lack of credit, unless its transport or software may throttle it.
func (d *departure) timeline(all []delay, ready units.Cycle, last *historyEntry, vl units.VL, n units.Blocks, throttled, usesBus bool) []delay {
	now, known := ready, max(d.sends.since, d.buffer.since)
	if throttled {
		known = max(known, d.credits.since)
	}
	waitUntil := func(end units.Cycle, by obstacle, cause sim.Cause) {
		if end = min(end, d.cycle); end > now {
			all, now = append(all, delay{end - now, by, cause}), end
		}
	}
	waitUntil(known, obstacle{role: earlierMessages}, backlog)
	changes, by := d.buffer.from(now), obstacle{role: creditLoop}
	stallUntil := func(end units.Cycle) {
		for ; len(changes) > 0 && changes[0].from < end; changes = changes[1:] {
			waitUntil(changes[0].from, by, sim.NoCredit)
			by = changes[0].by
		}
		waitUntil(end, by, sim.NoCredit)
	}
	var busFree units.Cycle
	idleUntil := func(next *historyEntry) {
		if usesBus {
			waitUntil(min(busFree, next.from), obstacle{role: busyBus}, hostBus)
		}
		if throttled && now < next.from {
			stallUntil(d.lacksCreditUntil(now, next, vl, n))
			waitUntil(next.from, obstacle{role: transport}, heldBack)
		}
		stallUntil(next.from)
	}
	for _, m := range d.sends.from(now) {
		idleUntil(&m)
		busFree = m.busFree
		switch {
		case m.stalls(vl, n):
			stallUntil(m.until)
		case m.vl != vl && m.by.role == heldWire:
			waitUntil(m.until, m.by, sim.VLArbitration)
		default:
			waitUntil(m.until, m.by, sim.BusyWire)
		}
	}
	idleUntil(last)
	return all
}
