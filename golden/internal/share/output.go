package share

import (
	"slices"

	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

// lane is one VL of an output.
type lane struct {
	backlog
	account
	contest

	// These are valid if the output's known has the VL.
	tablesShare float64 // that an arbiter alone guarantees
	atPins      guarantee
}

// output judges the shares of one port.
type output struct {
	port   *portmap.Port
	core   *core
	tables tables

	lanes   [16]lane
	mix     mix
	present units.VLMask // with copies inside
	senders []sender

	known    units.VLMask // whose guarantees hold for the mix
	revision int          // of the core, likewise

	sent  sent
	watch watch
}

// sender is an input that holds copies for an output.
type sender struct {
	*input
	copies int
}

func newOutput(port *portmap.Port, c *core) *output {
	o := &output{port: port, core: c, tables: newTables(port.Settings.VLArb, port.Link.VLs), watch: newWatch(port, c)}
	for vl := range units.VL(port.Link.VLs) {
		o.lanes[vl].limit = port.Peer.FirstCredit(vl)
		o.lanes[vl].seenLimit = o.lanes[vl].limit
	}
	return o
}

// forgive drops all that some VLs are owed, because what was assumed no longer holds.
func (o *output) forgive(vls units.VLMask) {
	for vl := range (vls & o.present).All {
		o.lanes[vl].deadlines.clear()
		o.lanes[vl].contest = contest{}
	}
}

func (o *output) reconsider() {
	o.forgive(o.known)
	o.known = 0
}

func (o *output) senderOf(in *input) int {
	return slices.IndexFunc(o.senders, func(s sender) bool { return s.input == in })
}

// add takes a copy whose tail is in by a cycle.
func (o *output) add(p *judge.Packet, in *input, vl units.VL, whole units.Cycle) {
	if l := &o.mix[vl]; p.Length > l.longest || p.Length < l.shortest {
		if !l.present() {
			l.shortest = p.Length
		}
		*l = lengths{min(l.shortest, p.Length), max(l.longest, p.Length), max(l.ever, p.Length)}
		o.reconsider()
	}
	if i := o.senderOf(in); i >= 0 {
		o.senders[i].copies++
	} else {
		o.senders = append(o.senders, sender{in, 1})
	}
	o.present |= vl.Mask()
	o.lanes[vl].copies++
	if !p.Optional {
		o.lanes[vl].arrivals.push(news[units.Bytes]{whole, p.Length})
	}
}

// remove takes away a copy that has left or was dropped.
func (o *output) remove(in *input, vl units.VL) {
	i := o.senderOf(in)
	o.senders[i].copies--
	if last := len(o.senders) - 1; o.senders[i].copies == 0 {
		o.senders[i], o.senders = o.senders[last], o.senders[:last]
	}
	l := &o.lanes[vl]
	l.copies--
	if l.copies == 0 {
		o.forgive(vl.Mask())
		l.arrivals.clear()
		l.seen, o.present = 0, o.present&^vl.Mask()
	}
	if o.present == 0 {
		for vl := range o.mix {
			o.mix[vl].shortest, o.mix[vl].longest = 0, 0
		}
	}
}

// transmit judges the choice of a copy, which is still counted as inside.
func (o *output) transmit(c *judge.Copy, f *Findings) *judge.Violation {
	if o.revision != o.core.revision {
		o.revision = o.core.revision
		o.reconsider()
	}
	seen, seenBefore := o.watch.transmit(c)
	for vl := range o.present.All {
		o.lanes[vl].see(seen)
	}
	o.sent.cycle = c.Start
	o.earn(c.Length, seenBefore, f)

	own := &o.lanes[c.To.VL]
	own.spent = c.OutSent
	if !c.Optional {
		own.seen -= c.Length
	}
	o.sent.total += c.Length
	o.sent.byVL[c.To.VL] += c.Length
	return o.audit(c, f)
}

// earn credits each VL that provably could have sent, in place of a packet. The inputs must have been free since a cycle.
func (o *output) earn(length units.Bytes, since units.Cycle, f *Findings) {
	var sendable [16]float64
	var ready units.VLMask
	for vl := range o.present.All {
		sendable[vl] = o.lanes[vl].sendable(o.port, vl, o.mix[vl])
		if sendable[vl] > 0 {
			ready |= vl.Mask()
		} else {
			o.lanes[vl].contest = contest{}
		}
	}
	if ready == 0 {
		return // and so no VL is owed anything
	}
	if slices.ContainsFunc(o.senders, func(s sender) bool { return s.busy(since) }) {
		f.busyInputs = f.busyInputs || ready&(ready-1) != 0
		o.forgive(o.present)
		return
	}
	if o.present.Has(units.VL15) {
		o.forgive(^units.VL15.Mask())
		ready &= units.VL15.Mask()
	}
	for vl := range ready.All {
		l := &o.lanes[vl]
		if !o.known.Has(vl) {
			o.derive(vl)
		}
		l.earn(vl, &o.sent, length, sendable[vl], l.atPins)
		o.weigh(vl, ready, length, f)
	}
}

// derive finds the guarantee with the greatest share.
func (o *output) derive(vl units.VL) {
	l := &o.lanes[vl]
	l.tablesShare, l.atPins = 0, guarantee{}
	for _, within := range bounds {
		g := o.tables.guarantee(within, vl, &o.mix)
		l.tablesShare = max(l.tablesShare, g.share)
		if g = o.core.guarantee(g, o.port, vl, &o.mix); g.share >= l.atPins.share {
			l.atPins = g
		}
	}
	o.known |= vl.Mask()
}

// audit looks for a VL whose deadline passes while a copy is on the wire.
func (o *output) audit(c *judge.Copy, f *Findings) *judge.Violation {
	for vl := range o.present.All {
		l := &o.lanes[vl]
		d, missed := l.missed(vl, &o.sent)
		if missed {
			return o.accuse(vl, d, c)
		}
		if !l.deadlines.empty() {
			f.Closest = max(f.Closest, 1-(d.before-float64(o.sent.total))/l.atPins.delay)
		}
	}
	return nil
}
