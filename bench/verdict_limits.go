package bench

import (
	"cmp"
	"math"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
)

// resource is a kind of thing that a designer can have more of.
type resource int

const (
	senderWire resource = iota
	outputWire
	crossbarPort
	switchCredit
	hostCredit
	hostDrain
	fifoHead
	transportWindow
	resources // how many kinds there are
)

// onset is the power of a resource's use that gives its tightness. Where packets come at random, a crossbar
// costs throughput before it is fully used, and a loop of credit or ACKs sooner still.
var onset = [resources]float64{
	senderWire: 1, outputWire: 1, crossbarPort: 0.9, switchCredit: 0.7, hostCredit: 0.7, hostDrain: 1, fifoHead: 1, transportWindow: 0.7,
}

const (
	// blockedUse stands for the use of a FIFO in which packets are blocked. It has no capacity of its own:
	// lifting it gives what the next resource has to spare, so that one is named if it has little.
	blockedUse = 0.81
	// leastShare is the part of a port that a VL is taken to have at least, so that starving it shows.
	leastShare = 0.005
)

// limit is a resource on the way of some traffic.
type limit struct {
	resource
	// use is how much of the resource is in use, and tightness how nearly it binds this traffic: at 1 it does.
	// They differ where other traffic has more than its fair share, which it would give up.
	use, tightness float64
	at             output // the link that has the resource, or leads to it
	from           output // the link that brings the traffic into the switch before at
}

// closeBehind reports whether lifting a tighter limit alone may do little. Blocking in a FIFO grows with the load, so it needs less to.
func (l limit) closeBehind(first limit) bool {
	if l.resource == fifoHead {
		return l.tightness >= nearlyUsed*first.tightness
	}
	return l.tightness >= nearlyFull*first.tightness && l.use >= nearlyUsed
}

// limits is the tightest limit of each kind.
type limits [resources]limit

func (all *limits) add(l limit) {
	if l.tightness > all[l.resource].tightness {
		all[l.resource] = l
	}
}

// note adds a resource of which a share is in use.
func (all *limits) note(r resource, use float64, at, from output) {
	if use > 0 {
		all.add(limit{r, use, math.Pow(use, onset[r]), at, from})
	}
}

// merge adds the limits of a lane that the traffic enters from a link, and of whose use it feels a part.
func (all *limits) merge(lane limits, felt float64, from output) {
	for _, l := range lane {
		l.tightness *= felt
		if l.from.end.Port == 0 {
			l.from = from
		}
		all.add(l)
	}
}

// survey finds the limits on traffic. Links are lossless, so they are the
// resources from which a chain of links that lack credit leads back to its sender.
type survey struct {
	*measurement
	usage
	active float64 // the share of the window in which the traffic is held back
	paced  bool    // queues hold it back even where no link lacks credit, as they do reads and controlled traffic
	known  map[output]limits
	rivals rivals
}

func (m *measurement) newSurvey(active float64, paced bool) *survey {
	return &survey{m, m.trace(), active, paced, map[output]limits{}, rivals{}}
}

// surveyFor returns a survey of the time in which a sender is held back.
func (m *measurement) surveyFor(s sender) *survey {
	e, active := s.entry, 1.0
	if !e.steady() {
		active = s.source().CreditStall + s.source().Throughput
	} else if !e.Saturated {
		active = s.source().CreditStall
	}
	return m.newSurvey(cmp.Or(min(active, 1), 1), e.reads() || e.CongestionControl != nil && e.CongestionControl.MeanIndex > 0)
}

// tightest returns the two tightest limits on a sender, which are of different kinds.
func (v *survey) tightest(s sender) (first, second limit) {
	all := v.ofSender(s)
	slices.SortStableFunc(all[:], func(a, b limit) int { return cmp.Compare(b.tightness, a.tightness) })
	if all[0].use < leastUse && !v.paced { // its packets may be in a queue that has not yet grown back to it
		v.paced, v.known = true, map[output]limits{}
		return v.tightest(s)
	}
	return all[0], all[1]
}

// ofSender returns the limits on a sender's packets, and on the responses to its reads.
func (v *survey) ofSender(s sender) (all limits) {
	e := s.entry
	if !e.reads() {
		all = v.ofLink(s.output())
	} else {
		all.merge(v.ofLink(s.output()), v.at(s.output()).felt(e.index), output{})
	}
	if e.Reliable == nil {
		return all
	}
	for st := range v.streamsOf(s, len(v.net.Hosts)) {
		all.note(transportWindow, min(1, v.windowUse(st)/v.active), s.output(), output{})
		if o := st.output(); e.reads() {
			// A queue delays the next request, so it counts even where the responses have less than their share.
			all.merge(v.ofLink(o), (1+v.at(o).felt(e.index))/2, output{})
		}
	}
	return all
}

// ofLink returns the limits on all that one VL of a link carries.
func (v *survey) ofLink(o output) limits {
	all, known := v.known[o]
	if known {
		return all
	}
	v.known[o] = all // routes may form a cycle
	c, stall := v.cable(o.end), v.stall(o)
	stalls := stall > tolerance/2*min(1, stall+v.busy(o.end))
	during := func(share float64) float64 { return min(1, share*v.whileActive(o)) }
	note := func(r resource, use float64) { all.note(r, use, o, output{}) }

	wire := during(v.shared(o, func(lane sim.LaneStats) float64 { return v.utilization(o.end, lane.Sent) }) + v.replaying(o.end))
	idle := during(min(stall, 1-v.busy(o.end))) // for want of credit, which a faster wire would not cure
	switch {
	case v.net.IsSwitch(o.end.Node): // it would still shorten the queue of packets that meet there
		w := v.queues([]output{o}).wait
		if w.BusyWire+w.VLArbitration >= 2*standingQueue*wireTime(c.link.MTU, c.link.Rate) { // a VL with such a queue has all that it can get
			wire = max(wire, during(v.busy(o.end)-stall))
		}
		note(outputWire, wire*(1-idle/3)*v.ifAwaited(o, w.BusyWire+w.VLArbitration, w))
		crossing := v.shared(o, func(lane sim.LaneStats) float64 { return v.crossingTime(o.end.Node, lane, c.link) })
		note(crossbarPort, during(crossing)*v.ifAwaited(o, w.Crossbar, w))
	case v.overbooked(o.end):
		note(senderWire, min(1, wire/v.busy(o.end)))
	case during(v.busy(o.end)) >= nearlyUsed:
		note(senderWire, wire*(1-idle)*v.passed(o))
	}
	if v.net.IsSwitch(c.peer.Node) {
		if stalls {
			note(switchCredit, during(v.creditUse(o)))
		}
		if stalls || v.paced || v.inputWait(o) >= standingQueue*v.packetTime(o) {
			all.merge(v.ofSwitch(o), 1, o)
		}
	} else {
		if stalls {
			note(hostCredit, during(v.creditUse(o)))
		}
		if drain := v.net.Hosts[v.sink(o)].Drain; drain.Bits != 0 {
			if use := v.busy(o.end) * c.link.Rate.Gbps() / drain.Gbps(); stalls || v.paced || use > 1+tolerance {
				note(hostDrain, during(use))
			}
		}
	}
	v.known[o] = all
	return all
}

// ofSwitch returns the limits in the switch to which a link leads, and beyond it.
func (v *survey) ofSwitch(o output) (all limits) {
	c, use := v.cable(o.end), v.at(o)
	if len(use.next) == 0 { // the switch drops all that it brings
		return all
	}
	chip, own := &v.net.Switches[c.peer.Node], v.lane(o.end, o.vl)
	worst := v.mostWaitedFor(use)
	var copies, reading float64
	for _, next := range use.outputs() {
		felt := v.at(next).felt(int(c.peer.Port))
		if chip.FIFO { // only its head asks, so it misses turns at an output that does hold it back
			felt = (1 + felt) / 2
		}
		if next != worst { // waiting decides between equals
			felt *= 1 - tolerance
		}
		all.merge(v.ofLink(next), felt, o)
		copies += ratio(use.next[next].packets, use.packets)
	}
	for _, lane := range v.lanes(o.end) {
		reading += v.crossingTime(c.peer.Node, lane, c.link) / float64(chip.ReadPorts)
	}
	if chip.FIFO { // its head crosses alone
		reading = max(reading, v.crossingTime(c.peer.Node, own, c.link))
	}
	w := v.queues(use.outputs()).wait
	all.note(crossbarPort, min(1, reading*max(1, copies)*v.passed(o)*v.whileActive(o))*v.ifAwaited(o, w.Crossbar, w), worst, o)
	if blocked := v.wait(v.lane(c.peer, o.vl).Wait, own.SentPackets).HeadOfLine; blocked > v.packetTime(o) {
		all.note(fifoHead, blockedUse, worst, o)
	}
	return all
}

// passed returns the part of what a link brings into a switch that also leaves it. A deep buffer may be filling all through the window.
func (v *survey) passed(o output) float64 {
	lane, c := v.lane(o.end, o.vl), v.cable(o.end)
	if float64(v.lane(c.peer, o.vl).Input.Peak) < (1-nearlyFull)*float64(lane.Sent) || lane.Sent == 0 {
		return 1
	}
	return min(1, v.at(o).gbps*v.windowNS()/(8*float64(lane.Sent)))
}

// whileActive returns how many times its mean a lane carries while the sender has work.
// All traffic that is not on throughout is taken to come then.
func (v *survey) whileActive(o output) float64 {
	use := v.at(o)
	return 1 + ratio(use.passing, use.gbps)*(1/v.active-1)
}

// ifAwaited returns the part of a resource's use that counts, given the nanoseconds of a lane's waiting that are for it.
// Work that comes and goes may use much of it at times when nothing is held back, so that counts only as far as packets wait for it.
func (v *survey) ifAwaited(o output, ns float64, all Wait) float64 {
	use := v.at(o)
	return 1 - ratio(use.passing, use.gbps)*(1-ratio(ns, max(all.Total(), v.packetTime(o))))
}

// shared returns the use of a port's wire or crossbar output as one VL feels it, given what each VL takes.
// Another VL counts as far as the arbitration tables let it keep that.
func (v *survey) shared(o output, takes func(sim.LaneStats) float64) (use float64) {
	own := takes(v.lane(o.end, o.vl))
	for _, lane := range v.lanes(o.end) {
		if lane.VL != o.vl && lane.SentPackets > 0 {
			use += min(takes(lane), max(own, leastShare*v.active)*v.rivals.odds(v.measurement, o, lane.VL))
		}
	}
	return use + own
}
