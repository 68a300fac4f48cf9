package analysis

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// A core is what the verdict must know of the inside of a switch: all between its input links and its output wires.
type core interface {
	// addOutputLimits adds what the packets of an output lane use inside the switch.
	addOutputLimits(v *survey, out measure.Lane, all *limits)
	// addInputLimits does the same for the packets that a lane brings in. They wait longest for the output worst.
	addInputLimits(v *survey, in, worst measure.Lane, all *limits)
	// felt returns how much of an output's tightness reaches one of the inputs that take turns at it.
	felt(out *laneUse, in *measure.Port) float64
	// buffer returns the memory for which the switch can give a lane credit.
	buffer(in measure.Lane) units.Bytes
	// idleStay returns the nanoseconds for which a lane's mean packet holds that memory, if it need not wait.
	idleStay(in measure.Lane) float64
	// deeperIn returns what piles up of a lane's packets after they have given their credit back. They must have an output.
	deeperIn(v *survey, in measure.Lane) backlog
	// tooSmall names the part of the core that cannot cope with packets which meet at an output by chance, or returns nil.
	tooSmall(e limited) *finding
	// behind returns a clause on what an output that cannot keep up does to the switch, or nil.
	behind(out measure.Lane) evidence
}

// backlog is the most bytes that some packets may have held in a core, and the nanoseconds that they wait in the switch.
type backlog struct {
	peak units.Bytes
	wait float64
}

func coreOf(n *measure.Node) core {
	if n.Switch.Model != "" {
		return unknownCore{}
	}
	switch inputs := (inputSide{n.Switch}); n.Switch.Organisation {
	case sim.FlatCrossbar:
		return crossbarCore{inputs}
	case sim.BufferedCrosspoints:
		return crosspointCore{inputs}
	case sim.Tiled:
		return tiledCore{crosspointCore{inputs}}
	case sim.SharedMemory:
		return sharedMemoryCore{inputs}
	}
	return unknownCore{}
}

// leastShare is the part of a port that a VL is taken to have at least, so that starving it shows.
const leastShare = 0.005

// A survey finds the limits on traffic. Links are lossless, so they are the
// resources from which a chain of links that lack credit leads back to its sender.
type survey struct {
	figures *measure.Figures
	usage   usage
	active  float64 // the share of the window in which the traffic is held back
	paced   bool    // queues hold it back even where no link lacks credit, as they do reads and controlled traffic
	known   map[measure.Lane]limits
	odds    arbiterOdds
}

func newSurvey(f *measure.Figures, active float64, paced bool) *survey {
	return &survey{f, traceUsage(f), active, paced, map[measure.Lane]limits{}, arbiterOdds{}}
}

// surveyFor returns a survey of the time in which a sender is held back.
func surveyFor(f *measure.Figures, s *measure.Sender) *survey {
	e, active := s.Entry, 1.0
	if !steady(e) {
		active = s.CreditStall + s.Throughput
	} else if !e.Saturated {
		active = s.CreditStall
	}
	if tightestAtHost(f, s).use >= nearlyFull { // it is held back whenever it has work, though its link idles
		active = max(active, s.OnShare())
	}
	return newSurvey(f, cmp.Or(min(active, 1), 1), e.Reads() || e.CongestionControl != nil && e.CongestionControl.MeanIndex > 0)
}

// tightest returns the two tightest limits on a sender, which are of different kinds.
func (v *survey) tightest(s *measure.Sender) (first, second limit) {
	all := v.ofSender(s)
	slices.SortStableFunc(all[:], func(a, b limit) int { return cmp.Compare(b.tightness, a.tightness) })
	if all[0].use < leastUse && !v.paced { // its packets may be in a queue that has not yet grown back to it
		v.paced, v.known = true, map[measure.Lane]limits{}
		return v.tightest(s)
	}
	return all[0], all[1]
}

// ofSender returns the limits on a sender's packets, and on the responses to its reads.
func (v *survey) ofSender(s *measure.Sender) (all limits) {
	e, felt := s.Entry, 1.0
	if e.Reads() {
		felt = v.usage.of(s.Lane).felt(e.Index)
	}
	all.merge(v.ofLink(s.Lane), felt, measure.Lane{})
	all.merge(hostLimits(v.figures, s), 1, measure.Lane{})
	if e.Reliable == nil {
		return all
	}
	for st := range v.figures.Streams.Of(s, len(v.figures.Net.Hosts)) {
		all.add(transportWindow, min(1, windowUse(v.figures, st)/v.active), s.Lane, measure.Lane{})
		if e.Reads() {
			// A queue delays the next request, so it counts even where the responses have less than their share.
			all.merge(v.ofLink(st.From), (1+v.usage.of(st.From).felt(e.Index))/2, measure.Lane{})
		}
	}
	return all
}

// ofLink returns the limits on all that a lane carries, there and further on.
func (v *survey) ofLink(l measure.Lane) limits {
	all, known := v.known[l]
	if known {
		return all
	}
	v.known[l] = all // routes may form a cycle
	add := func(r resource, use float64) { all.add(r, use, l, measure.Lane{}) }

	wire := v.whileHeld(l, v.shared(l, measure.Lane.Sending)+l.Replaying())
	idle := v.whileHeld(l, min(l.Stall(), 1-l.Busy)) // for want of credit, which a faster wire would not cure
	switch {
	case l.Node.Switch != nil: // though here it would still shorten the queue of packets that meet
		w := queuesAt(l).wait
		if w.BusyWire+w.VLArbitration >= 2*standingQueue*l.WireTime(l.Link.MTU) { // a VL with such a queue has all that it can get
			wire = max(wire, v.whileHeld(l, l.Busy-l.Stall()))
		}
		add(outputWire, wire*(1-idle/3)*v.awaited(l, w.BusyWire+w.VLArbitration, w))
		coreOf(l.Node).addOutputLimits(v, l, &all)
	case overbooked(v.figures, l.Node):
		add(senderWire, min(1, wire/l.Busy))
	case v.whileHeld(l, l.Busy) >= nearlyUsed:
		add(senderWire, wire*(1-idle)*v.passed(l))
	}

	stalls := l.Stall() > tolerance/2*min(1, active(l))
	if host := l.Peer.Node.Host; host == nil {
		if stalls {
			add(switchCredit, v.whileHeld(l, creditUse(l)))
		}
		if stalls || v.paced || max(inputWait(l), v.deeperIn(l).wait) >= standingQueue*l.PacketTime() {
			all.merge(v.ofSwitch(l), 1, l)
		}
	} else {
		if stalls {
			add(hostCredit, v.whileHeld(l, creditUse(l)))
		}
		if host.Drain.Bits != 0 {
			if use := (l.Busy - l.Idling()) * l.Gbps() / host.Drain.Gbps(); stalls || v.paced || use > 1+tolerance {
				add(hostDrain, v.whileHeld(l, use))
			}
		}
	}
	v.known[l] = all
	return all
}

// ofSwitch returns the limits in the switch to which a lane leads, and beyond it.
func (v *survey) ofSwitch(in measure.Lane) (all limits) {
	use := v.usage.of(in)
	if len(use.next) == 0 { // the switch drops all that it brings
		return all
	}
	inside, worst := coreOf(in.Peer.Node), use.mostWaitedFor()
	for _, out := range use.outputs() {
		felt := inside.felt(v.usage.of(out), in.Peer)
		if out != worst { // waiting decides between equals
			felt *= 1 - tolerance
		}
		all.merge(v.ofLink(out), felt, in)
	}
	inside.addInputLimits(v, in, worst, &all)
	return all
}

// deeperIn is the core's, for any lane into a switch.
func (v *survey) deeperIn(l measure.Lane) backlog {
	if len(v.usage.of(l).next) == 0 {
		return backlog{}
	}
	return coreOf(l.Peer.Node).deeperIn(v, l)
}

// passed returns the part of what a lane brings into a switch that also leaves it. A deep buffer may be filling all through the window.
func (v *survey) passed(l measure.Lane) float64 {
	sent := float64(l.Stats().Sent)
	if float64(l.Far().Stats().Input.Peak) < (1-nearlyFull)*sent && float64(v.deeperIn(l).peak) < tolerance*sent || sent == 0 {
		return 1
	}
	return min(1, v.usage.of(l).gbps*l.Net.Window.NS()/(8*sent))
}

// whileHeld turns a lane's share of the window into its share of the time in which the sender
// is held back. All traffic that is not on throughout is taken to come then.
func (v *survey) whileHeld(l measure.Lane, share float64) float64 {
	return min(1, share*(1+v.usage.of(l).intermittentShare()*(1/v.active-1)))
}

// awaited returns the part of a resource's use that counts, given the nanoseconds of a lane's waiting that are for it.
// Work that comes and goes may use much of it at times when nothing is held back, so that counts only as far as packets wait for it.
func (v *survey) awaited(l measure.Lane, ns float64, all result.Wait) float64 {
	return 1 - v.usage.of(l).intermittentShare()*(1-ratio(ns+all.InModel, max(all.Total(), l.PacketTime())))
}

// shared returns the use of something that a port's VLs share, as one of them feels it, given what each takes.
// Another VL counts as far as the arbitration tables let it keep what it takes.
func (v *survey) shared(l measure.Lane, takes func(measure.Lane) float64) (use float64) {
	own := takes(l)
	for other := range l.Lanes {
		if other != l && other.Stats().SentPackets > 0 {
			use += min(takes(other), max(own, leastShare*v.active)*v.odds.of(l, other))
		}
	}
	return use + own
}
