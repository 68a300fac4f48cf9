package analysis

import (
	"cmp"
	"math"
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

const (
	// jobFault is the share of the window that a fault must take to be named for a collective.
	jobFault = 0.2
	// explains is the share of a job's work that a bound must account for to be named.
	explains = 0.4
)

// A bound is the nanoseconds of one repeat of a collective that a cause accounts for.
type bound struct {
	cause    result.Cause
	ns       float64
	evidence evidence
}

func longest(bounds ...bound) bound {
	return slices.MaxFunc(bounds, func(a, b bound) int { return cmp.Compare(a.ns, b.ns) })
}

// boundOf splits a job's time into waiting for a tree, waiting for late hosts, recovering, and work, and explains the longest.
func boundOf(f *measure.Figures, j *measure.Job) bound {
	waited, late := bound{result.CauseTreeWait, j.WaitedNS / float64(j.Spec.Repeat), lockedTree{j}}, lateness(f, j)
	stalled := recoveryBound(f, j)
	work := max(j.TimeNS-waited.ns-late.ns-stalled.ns, 0)
	if b := longest(waited, late, stalled); b.ns >= nearlyFull*work {
		return b
	}
	own := busiestHostLink(f, j)
	waits, others := latencyBounds(f, j)
	busiest := longest(append(adapterBounds(f, j), bound{result.CauseSenderLink, own.ns, own})...)
	b := wireBound(f, j, work, own.ns, longest(slices.Concat([]bound{busiest}, waits, others, transportBounds(f, j, work))...))
	sum := busiest.ns // latencies add to each other, and to the time that the data takes
	for _, wait := range waits {
		sum += wait.ns
	}
	if max(b.ns, sum) < explains*work {
		return bound{cause: result.CauseUnknown, evidence: noBound(own)}
	}
	return b
}

func lateness(f *measure.Figures, j *measure.Job) bound {
	last := slices.MaxFunc(j.Spec.Ranks, func(a, b collective.Rank) int { return cmp.Compare(a.Delay, b.Delay) })
	n, delay, apart := float64(j.Hosts), f.Window.TicksNS(last.Delay), f.Window.TicksNS(j.Spec.Skew)
	// The latest of n even draws comes at n/(n+1) of their range, on average.
	return longest(
		bound{result.CauseStraggler, delay, straggler{f.Net.HostPort(last.Host), delay}},
		bound{result.CauseStraggler, apart * n / (n + 1), skew{apart}},
	)
}

// busiestHostLink returns the time for which the job's own packets hold the busiest of its hosts' wires.
func busiestHostLink(f *measure.Figures, j *measure.Job) ownWire {
	busiest := ownWire{port: f.Net.HostPort(0)}
	for rank, bytes := range j.LinkBytes {
		p := f.Net.HostPort(j.Spec.Ranks[rank].Host)
		if ns := p.WireTime(bytes) / float64(j.Spec.Repeat); ns > busiest.ns {
			busiest = ownWire{p, ns}
		}
	}
	return busiest
}

// wireBound replaces the bound so far with a link on the job's way that is far busier than its own packets make it, or lacks credit.
// The banks of a shared memory on that way count too.
func wireBound(f *measure.Figures, j *measure.Job, work, own float64, b bound) bound {
	// A wire's figures cover the window, of which the job may take only a part.
	repeats, window := float64(j.Spec.Repeat), f.Window.NS()
	scale := work * ratio(window, max(work*repeats, window-(j.TimeNS-work)*repeats-f.Window.TicksNS(j.Spec.Start)))
	for _, p := range portsOf(f, j) {
		busy := min(p.Busy*scale, work)
		if busy > muchMore*own && busy > b.ns {
			b = bound{result.CauseSharedLink, busy, otherWire{p, own}}
		}
		if banks := f.Net.Banks(p.Node); banks != nil {
			if used := min(banks.Utilization()*scale, work); used > muchMore*b.ns {
				b = bound{result.CauseBanks, used, busyBanks{p}}
			}
		}
		for l := range p.Lanes {
			switch held := min(l.Stall()*scale+busy, work); {
			case l.Stall() < endlessStall*active(l) || held <= muchMore*b.ns:
			case p.Peer.Node.Host != nil && drainsByBus(f, p.Peer.Node):
				b = bound{result.CauseHostBus, held, jobBus{p.Peer, held}}
			case p.Peer.Node.Host != nil:
				b = bound{result.CauseReceiver, held, stalledWire{l}}
			case !waitingExplainsStall(l):
				b = bound{result.CauseCreditLoop, held, stalledWire{l}}
			}
		}
	}
	return b
}

// latencyBounds returns the waits that a job would have even if its data took no time, and for a tree what its slots or its arithmetic would take.
func latencyBounds(f *measure.Figures, j *measure.Job) (waits, bounds []bound) {
	ns, t := f.Window.TicksNS, j.Aggregation
	costs := slowestCosts(j)
	start := bound{result.CauseHostLatency, ns(costs.CollectiveStart), slowStart{ns(costs.CollectiveStart)}}
	if t == nil {
		return append(stepBounds(f, j, costs), start), nil
	}
	vector := j.Spec.VectorSize()
	payload, segments := min(t.Payload, vector), max(1, math.Ceil(float64(vector)/float64(t.Payload)))
	adapter, overhead := adapterTime(costs, payload), j.Spec.Overhead+costs.Receive-costs.Doorbell
	trip, slotHeld := roundTrip(f.Net, t.Root, payload)
	if t.Windowed {
		slotHeld = trip
	}
	if !t.Streaming { // software posts the next segment when it has an answer
		slotHeld += ns(adapter)
	}
	host := ns(adapter + overhead)
	waits = []bound{inHosts(bound{result.CauseLatency, trip + host, treeTrip{float64(t.Root.Depth()), trip, host}}, ns(adapter), costs, payload), start}
	if slots := float64(t.Slots); segments > slots {
		bounds = append(bounds, bound{result.CauseEngineSlots, segments / slots * slotHeld, fewSlots{segments, slots, slotHeld}})
	}
	for v := range t.Root.Switches {
		busy := float64(vector) / float64(max(payload, 1)) * combining(f.Net, v, payload)
		bounds = append(bounds, bound{result.CauseEngineWidth, busy, narrowEngine{f.Net.Switches[v.Node].Port(1), busy}})
	}
	return waits, bounds
}

// combining returns the time for which a segment holds the arithmetic unit of an engine.
func combining(net *measure.Network, v *aggregation.Vertex, payload units.Bytes) float64 {
	return net.Window.CyclesNS(max(1, units.Cycle(units.BlocksOf(payload, net.Switches[v.Node].Switch.Aggregator.Width))))
}

// roundTrip returns the longest idle time for a segment to come up to v and go back
// down: from a host, and from the lowest engine.
func roundTrip(net *measure.Network, v *aggregation.Vertex, payload units.Bytes) (fromHost, fromEngine float64) {
	node, length := &net.Switches[v.Node], payload+packet.SegmentHeader+units.Bytes(packetfmt.Length(packetfmt.UCSendOnly, false, 0))
	for _, child := range v.Children {
		p := node.Port(child.Down)
		wire := closedform.WireOf(p.Link)
		cable := 2*wire.Delay.Nanoseconds() + p.Chip().ToEngine(length, wire)
		if child.Children == nil {
			fromHost = max(fromHost, cable+wire.Packet(length))
			continue
		}
		cable += p.Peer.Chip().ToEngine(length, wire)
		host, engine := roundTrip(net, child, payload)
		fromHost, fromEngine = max(fromHost, cable+host), max(fromEngine, cable+engine)
	}
	own := combining(net, v, payload) + net.Window.CyclesNS(node.Switch.Aggregator.Latency)
	return fromHost + own, fromEngine + own
}

// portsOf returns the ports by which a job's packets may leave: those of its tree, or of the routes between its hosts, with every choice of adaptive routing.
func portsOf(f *measure.Figures, j *measure.Job) (ports []*measure.Port) {
	if t := j.Aggregation; t != nil {
		return treePorts(f, t)
	}
	type visit struct {
		at  *measure.Node
		lid units.LID
	}
	seen, visited, ranks := map[*measure.Port]bool{}, map[visit]bool{}, j.Spec.Ranks
	var follow func(*measure.Port, units.LID)
	follow = func(p *measure.Port, lid units.LID) {
		if p.Link == nil {
			return
		}
		if !seen[p] {
			seen[p], ports = true, append(ports, p)
		}
		node := p.Peer.Node
		if node.Host != nil || visited[visit{node, lid}] {
			return
		}
		visited[visit{node, lid}] = true
		exits := f.Streams.Exits(node, lid)
		if !j.Spec.Unreliable {
			exits = f.Streams.Choices(node, lid, j.Spec.SL)
		}
		for _, exit := range exits {
			follow(node.Port(exit), lid)
		}
	}
	for from, to := range j.Spec.Pairs(j.Used) {
		follow(f.Net.HostPort(ranks[from].Host), ranks[to].LID)
	}
	return ports
}

func takesPart(j *measure.Job, host int) bool {
	return slices.ContainsFunc(j.Spec.Ranks, func(r collective.Rank) bool { return r.Host == host })
}

// blockedByEngine is for a sender that lacks credit because the buffer that it
// shares with a collective holds packets for which the aggregation engine has no slot.
func blockedByEngine(f *measure.Figures, s *measure.Sender) *finding {
	i := slices.IndexFunc(f.Jobs, func(j *measure.Job) bool {
		t := j.Aggregation
		return t != nil && !t.Windowed && takesPart(j, s.Host) && j.Spec.VectorSize() > units.Bytes(t.Slots)*t.Payload &&
			s.Lane.Settings().SL2VL[j.Spec.SL] == s.Lane.VL
	})
	if i < 0 || s.CreditStall < finiteStall || !waitingExplainsStall(s.Lane) {
		return nil
	}
	// What the traffic's packets wait for outputs is measured, so the rest of the lane's waiting is for the engine.
	trafficShare := min(1, ratio(delivered(s.Lane.Node), s.Lane.Sending()))
	if inputWait(s.Lane) <= 2*queuesBehind(f, s.Lane).wait.Total()*trafficShare {
		return nil
	}
	full := fullEngine{job: f.Jobs[i], sender: s}
	if late := lateness(f, full.job); 2*late.ns*float64(full.job.Spec.Repeat) > s.CreditStall*f.Window.NS() {
		full.late = late.evidence
	}
	return found(result.CauseEngineBackPressure, full)
}

// anyBlockedByEngine finds the sender that an aggregation engine holds back longest.
func anyBlockedByEngine(q *inquiry) (worst *finding) {
	var stall float64
	for s := range q.Senders {
		if s.CreditStall <= stall {
			continue
		}
		if it := blockedByEngine(q.Figures, s); it != nil {
			worst, stall = it, s.CreditStall
		}
	}
	return worst
}

// linkSharedWithJob is for a sender whose link is full, while the packets of a collective or a workload take some of it.
func linkSharedWithJob(f *measure.Figures, s *measure.Sender) *finding {
	onHost := func(r collective.Rank) bool { return r.Host == s.Host }
	switch {
	case s.Lane.Busy < nearlyFull || delivered(s.Lane.Node) >= nearlyFull*s.Lane.Busy:
	case slices.ContainsFunc(f.Jobs, func(j *measure.Job) bool { return takesPart(j, s.Host) }):
		return found(result.CauseSenderLink, linkWithJob{s, "collectives"})
	case slices.ContainsFunc(f.Plan.Workloads, func(w *plan.Workload) bool { return slices.ContainsFunc(w.Ranks, onHost) }):
		return found(result.CauseSenderLink, linkWithJob{s, "a workload"})
	}
	return nil
}
