package coverage

import (
	"math/bits"
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/internal/units"
)

// watcher counts the points at one switch. It is a judge.Observer that never finds a violation.
type watcher struct {
	*Tally
	chip   *reach
	ports  []port
	inside map[*judge.Packet]*progress // packets that have yet to leave by some output

	fastest   units.Cycle // the least that any packet has taken from coming in to starting out
	forwarded int64
	drops     []drop // that may yet turn out to be packets in flight
}

type port struct {
	inputs  [16]input
	outputs [16]output
	in, out judge.Times // of the last packet each way
	queues  queues
}

type progress struct{ toLeave, left int }

type drop struct {
	point name
	at    units.Cycle
}

func newWatcher(t *Tally, chip *reach) *watcher {
	w := &watcher{Tally: t, chip: chip, ports: make([]port, len(chip.Cabled)), inside: map[*judge.Packet]*progress{}, fastest: units.Never}
	for i, p := range chip.Cabled {
		if p == nil {
			continue
		}
		for vl := range units.VL(p.Link.VLs) {
			w.ports[i].inputs[vl].limit = p.FirstCredit(vl)
			w.ports[i].outputs[vl].spendable = p.Peer.FirstCredit(vl)
		}
	}
	return w
}

// PacketIn implements judge.Observer.
func (w *watcher) PacketIn(p *judge.Packet) *judge.Violation {
	if p.Outputs != nil {
		w.inside[p] = &progress{toLeave: len(p.Outputs)}
	}
	w.creditTaken(p)
	w.arrived(p)
	return nil
}

// CopyOut implements judge.Observer.
func (w *watcher) CopyOut(c judge.Copy) *judge.Violation {
	w.forwarded++
	for _, rule := range [...]name{judge.RulePort, judge.RuleDuplicated, judge.RuleInvented} {
		w.hit(rule, true)
	}
	w.confirmDrops(c.Cycle)
	w.creditSpent(&c)
	w.departed(&c)
	w.inside[c.Packet].left++
	if c.BadEnd {
		w.hit("forwarded-bad", true)
		w.hit(name(fate.DamageOf(c.Flags).String()), w.inside[c.Packet].left == 1 && faults(c.Packet) == 1)
	} else {
		w.routed(&c)
		w.carried(&c)
	}
	w.leave(c.Packet)
	return nil
}

// Held implements judge.Auditor.
func (w *watcher) Held(rule string) { w.hit(name(rule), true) }

// faults counts the reasons to drop a packet, as far as they are known. With two, its drop proves the check for neither.
func faults(p *judge.Packet) int {
	n := bits.OnesCount16(uint16(p.Flags & fate.Spoilt))
	if p.Outputs == nil {
		n++
	}
	return n
}

// leave notes that a copy has left or been dropped.
func (w *watcher) leave(p *judge.Packet) {
	if w.inside[p].toLeave--; w.inside[p].toLeave == 0 {
		delete(w.inside, p)
		if !p.Optional {
			w.input(p.From).held -= p.Blocks
		}
	}
}

// routed counts the way that a good packet took.
func (w *watcher) routed(c *judge.Copy) {
	from, to := c.From, c.To
	w.hitBin("lanes-in", bin{int(from.Port), int(from.VL)})
	w.hitBin("lanes-out", bin{int(to.Port), int(to.VL)})
	w.hitBin("port-pairs", bin{int(from.Port), int(to.Port)})
	if to.VL != units.VL15 {
		w.hit(judge.RuleVL, true)
		w.hitBin("service-levels", bin{int(c.SL)})
		w.hit("vl-by-input", to.VL != w.chip.Settings(to.Port).SL2VL[c.SL] && w.chip.vls > 1)
	}
	if from.VL != to.VL {
		w.hitBin("vl-remap", bin{int(from.VL), int(to.VL)})
	}
	copies := w.inside[c.Packet].left
	w.hit("multicast", copies == 2)
	w.hit("multicast-refused", copies == 1 && c.Refusals != nil)
}

// carried counts the kind and the length of a good packet.
func (w *watcher) carried(c *judge.Copy) {
	block := w.chip.Cabled[c.To.Port].Block(c.To.VL)
	credited := c.To.VL != units.VL15
	w.hit("shortest", c.Length <= shortest && c.Flags&packet.NoBTH == 0)
	w.hit("longest", c.Length == w.longest)
	w.hitBin("last-beat", bin{w.chip.lastBeat(c.Length)})
	w.hit("block-filled", credited && c.Length%block == block-2)
	w.hit("block-begun", credited && c.Length%block == 2)
	w.hit("vl15", !credited)
	w.hit("grh", c.Flags&packet.GRH != 0)
	w.hit("raw", c.Flags&packet.NoBTH != 0)
}

// Dropped implements judge.Observer.
func (w *watcher) Dropped(d judge.Drop) *judge.Violation {
	if d.Outputs == nil {
		w.drops = append(w.drops, drop{judge.RuleMustDrop, d.Now})
	} else if slices.Contains(d.Outputs, d.To) {
		w.leave(d.Packet)
	}
	reason := name(d.Reason.String())
	if d.Reason == packet.DropBadLength && d.Flags&packet.BadLength == 0 {
		reason = "over-mtu"
	}
	if d.Whole && faults(d.Packet) < 2 {
		w.drops = append(w.drops, drop{reason, d.Now})
	}
	return nil
}

// confirmDrops counts the drops from before a cycle. In a run that is stopped, a packet that
// has not left may just be on its way. So a drop counts once a later packet has got through.
func (w *watcher) confirmDrops(before units.Cycle) {
	for len(w.drops) != 0 && w.drops[0].at < before {
		w.hit(w.drops[0].point, true)
		w.drops = w.drops[1:]
	}
}

// Ended implements judge.Observer.
func (w *watcher) Ended(e judge.End, _ *judge.Report) *judge.Violation {
	if e.Ending != judge.Stopped {
		w.confirmDrops(units.Never)
		w.count(judge.RuleLost).hits += w.forwarded
	}
	return nil
}
