package analysis

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
)

// suspects is how many standing queues of a fabric are examined, the longest first. It takes long to find what is aimed at one.
const suspects = 16

// outputFull finds the overloaded output with the longest standing queue.
func outputFull(q *inquiry) *finding {
	var full []measure.Lane
	waits := map[measure.Lane]float64{}
	for p := range q.Net.SwitchPorts {
		if p.Busy < fullWire {
			continue
		}
		for l := range p.Lanes {
			if at := queuesAt(l); at.wait.Total() >= standingQueue*at.packetTime {
				full, waits[l] = append(full, l), at.wait.Total()
			}
		}
	}
	slices.SortStableFunc(full, func(a, b measure.Lane) int { return cmp.Compare(waits[b], waits[a]) })
	if q.Net.IsFabric() {
		full = full[:min(len(full), suspects)]
	}
	for _, l := range full {
		if overloaded(q.Figures, l) {
			it := explainOverload(q.Figures, l)
			if hasRoots(q.Figures) {
				it.addSpread(q.Figures, traceUsage(q.Figures), l)
			}
			return it
		}
	}
	return nil
}

// overloaded reports whether the senders, while they are on, aim more at an
// output than it can carry. Chance alone fills an output that is offered all it can.
func overloaded(f *measure.Figures, out measure.Lane) bool {
	if f.Adaptive() && out.Peer.Node.Switch != nil { // no table says what it is offered
		t := trunkOf(out.Port)
		return exceeds(t.below, t.gbps) && t.meanBusy() >= nearlyFull*out.Busy
	}
	return exceeds(aimedOver(f, out.Port).gbps, out.Gbps())
}

// explainOverload says why more is aimed at an output than it carries, and what that does to its switch.
func explainOverload(f *measure.Figures, out measure.Lane) *finding {
	it := whyOverloaded(f, out)
	it.addBehind(out)
	return it
}

func whyOverloaded(f *measure.Figures, out measure.Lane) *finding {
	switch e, gbps := burstOver(f, out.Port); {
	case e != nil && out.Busy < nearlyFull:
		return found(result.CauseBurst, periodicBurst{onLane{f, out}, e, gbps})
	case !f.Net.IsFabric():
		return found(result.CauseOversubscribed, oversubscribedOutput{f, out})
	case f.Adaptive() && out.Peer.Node.Switch != nil:
		return found(result.CauseOversubscribedTier, fullAdaptiveTier{trunkOf(out.Port)})
	}
	cause, why := whyFabricOverloads(f, out.Port)
	return found(cause, fabricRoot{onLane{f, out}, why})
}

func whyFabricOverloads(f *measure.Figures, p *measure.Port) (result.Cause, evidence) {
	a := aimedOver(f, p)
	if p.Peer.Node.Host != nil {
		return result.CauseOversubscribed, hotHost(a)
	}
	// One host may take most of what is aimed at the link, and more than its own link can.
	most := slices.Max(a.byHost)
	if last := f.Net.HostPort(slices.Index(a.byHost, most)).Peer; exceeds(most, last.Gbps()) && 2*most > a.gbps {
		return result.CauseOversubscribed, hotHost(aimedOver(f, last))
	}
	t := trunkOf(p)
	all := aimedOverAll(f, p, t.links)
	for h, gbps := range all.byHost { // leave out what the destinations' own links could not take
		all.gbps -= max(0, gbps-f.Net.HostPort(h).Gbps())
	}
	switch {
	case exceeds(t.below, t.gbps) && exceeds(all.gbps, t.gbps):
		return result.CauseOversubscribedTier, oversubscribedTier(all)
	case a.senders == 1:
		return result.CauseOversubscribed, slowLink(a)
	}
	return result.CauseSharedLink, sharedLink(a)
}

// burstOver returns the periodic entry that aims most at a link, and how much while it is on.
// It returns nil if there is none, or the entries with no period are too much by themselves.
func burstOver(f *measure.Figures, p *measure.Port) (burst *measure.Entry, gbps float64) {
	var others offer
	periodic := make([]float64, len(f.Entries))
	for st := range f.Streams.Over(p) {
		st.Gbps *= st.SpacingFactor(p)
		if e := st.Sender.Entry; e.Plan.Timeline.Period != 0 {
			periodic[e.Index] += st.Gbps
		} else {
			others.add(st)
		}
	}
	if most := slices.Max(periodic); most > 0 && !exceeds(others.gbps(), p.Gbps()) {
		return f.Entries[slices.Index(periodic, most)], most
	}
	return nil, 0
}

// heldSenders is who is held back by an output of a single switch.
type heldSenders struct {
	hosts         int            // that send to it and lack credit
	stall, active float64        // means over those
	victim        *measure.Entry // the worst off of those that only share an input buffer with them, or nil
}

func sendersHeldBy(f *measure.Figures, out measure.Lane) (held heldSenders) {
	if f.Net.IsFabric() {
		return held
	}
	feeds := func(s *measure.Sender) bool { return s.Entry.Plan.Share(s.Position, out.Peer.Node.Number) > 0 }
	counted := map[int]bool{}
	for s := range f.Senders {
		if !counted[s.Host] && feeds(s) && heldBack(s) {
			counted[s.Host] = true
			held.stall, held.active = held.stall+s.CreditStall, held.active+s.CreditStall+s.Lane.Busy
		}
	}
	held.hosts = len(counted)
	held.stall, held.active = ratio(held.stall, float64(held.hosts)), ratio(held.active, float64(held.hosts))
	victim := highest(f.Senders, func(s *measure.Sender) float64 {
		sharesLane := func(other *measure.Sender) bool { return other.Lane == s.Lane && feeds(other) }
		if s.Entry.Saturated && heldBack(s) && !feeds(s) && slices.ContainsFunc(s.Lane.Node.Senders, sharesLane) {
			return 2 - s.Entry.DeliveredShare
		}
		return 0
	})
	if victim != nil {
		held.victim = victim.Entry
	}
	return held
}

// trunk is the links that share a full link's job: all by which the lower of its
// switches reaches the rest of the fabric, in the same direction.
type trunk struct {
	node        *measure.Node
	inward      bool
	links       []*measure.Port
	gbps, below float64 // its rate, and that of the switch's links towards its hosts
}

func trunkOf(full *measure.Port) trunk {
	leadsDown := func(p *measure.Port) bool { return p.Node.Tier.Towards(p.Peer.Node.Tier) == result.Down }
	t := trunk{node: full.Node}
	if leadsDown(full) {
		t.node, t.inward = full.Peer.Node, true
	}
	for p := range t.node.Ports {
		switch {
		case p.Down:
		case leadsDown(p):
			t.below += p.Gbps()
		case t.inward:
			t.gbps, t.links = t.gbps+p.Gbps(), append(t.links, p.Peer)
		default:
			t.gbps, t.links = t.gbps+p.Gbps(), append(t.links, p)
		}
	}
	return t
}

func (t trunk) meanBusy() (busy float64) {
	for _, p := range t.links {
		busy += p.Busy / float64(len(t.links))
	}
	return busy
}

// aimed is what senders offer to some links.
type aimed struct {
	port    *measure.Port // where the link in question starts
	gbps    float64
	senders int       // hosts
	byHost  []float64 // by destination
}

func aimedOver(f *measure.Figures, p *measure.Port) aimed {
	return aimedOverAll(f, p, []*measure.Port{p})
}

// aimedOverAll adds up the links that share the job of one.
func aimedOverAll(f *measure.Figures, port *measure.Port, links []*measure.Port) aimed {
	var all offer
	byHost, flowBits, senders := make([]float64, len(f.Net.Hosts)), map[int]float64{}, map[*measure.Node]bool{}
	for _, p := range links {
		for st := range f.Streams.Over(p) {
			senders[st.From.Node] = true
			st.Gbps *= st.SpacingFactor(p)
			bits := all.add(st)
			if bits > 0 {
				flowBits[st.To] += bits
			} else if !st.Multicast() {
				byHost[st.To] += st.Gbps
			}
		}
	}
	on := all.timeOn()
	for h, bits := range flowBits {
		byHost[h] += bits / on
	}
	return aimed{port, all.gbps(), len(senders), byHost}
}

// offer adds up the rates of streams. Flows come and go, so theirs is their
// bits over the time in which any of them is on.
type offer struct {
	steady, bits float64
	spells       []measure.Spell
}

// add returns the bits of a stream of flows, and 0 for any other.
func (o *offer) add(st measure.Stream) (bits float64) {
	if st.Sender.Entry.Plan.FlowFile == nil {
		o.steady += st.Gbps
		return 0
	}
	spells, sending := st.Sender.FlowSpells(st.Peer)
	bits = st.Gbps * max(st.From.Net.Window.NS(), sending)
	o.bits, o.spells = o.bits+bits, append(o.spells, spells...)
	return bits
}

// timeOn returns the nanoseconds in which any of the flows is on.
func (o *offer) timeOn() (ns float64) {
	slices.SortFunc(o.spells, func(a, b measure.Spell) int { return cmp.Compare(a.From, b.From) })
	var reached float64
	for _, s := range o.spells {
		ns += max(0, s.Until-max(s.From, reached))
		reached = max(reached, s.Until)
	}
	return ns
}

func (o *offer) gbps() float64 { return o.steady + ratio(o.bits, o.timeOn()) }
