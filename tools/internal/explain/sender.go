package explain

import (
	"github.com/ibchip/ibchip/internal/model"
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
	cycle         units.Cycle
	sends, buffer history
}

// waits explains the cycles from ready to the departure of a packet on vl.
func (d *departure) waits(ready units.Cycle, vl units.VL) tally {
	now := min(max(ready, d.sends.since, d.buffer.since), d.cycle)
	t := tally{}.plus(share{now - ready, obstacle{role: earlierMessages}, backlog})
	changes, by := d.buffer.marks, obstacle{role: creditLoop}
	// A host that has a packet leaves its wire idle only for lack of credit.
	idleUntil := func(end units.Cycle) {
		for now < end {
			for len(changes) > 0 && changes[0].from <= now {
				by, changes = changes[0].by, changes[1:]
			}
			next := end
			if len(changes) > 0 {
				next = min(end, changes[0].from)
			}
			t, now = t.plus(share{next - now, by, model.NoCredit}), next
		}
	}
	for _, m := range d.sends.marks {
		idleUntil(m.from)
		cause := model.BusyWire
		if m.vl != vl && m.by.role == heldWire {
			cause = model.VLArbitration
		}
		if m.until > now {
			t, now = t.plus(share{m.until - now, m.by, cause}), m.until
		}
	}
	idleUntil(d.cycle)
	return t
}
