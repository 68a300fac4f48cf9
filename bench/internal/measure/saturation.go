package measure

import (
	"iter"
	"math"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/demand"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/units"
)

// Tolerance is the share of its offer that a sender at load 1 may fall short by, as credit updates and ACKs take some of its wire.
const Tolerance = 0.02

// openLoopTolerance is the same below load 1. There any shortfall adds up, so there is only room for rounding.
const openLoopTolerance = 0.002

func isSaturated(e *Entry) bool { return e.Saturated }

// markSaturated marks the entries that are saturated: as a whole, at one of their senders, or at an output.
func markSaturated(f *Figures) {
	firstRoutes := newStreams(f, -1)
	for _, e := range f.Entries {
		if !e.finished {
			e.transit = transit(e, firstRoutes)
			e.transit += hostTransit(e, e.transit)
			e.Saturated, e.borderline = saturated(e)
		}
	}
	if !slices.ContainsFunc(f.Entries, isSaturated) {
		if e := overloader(f); e != nil {
			e.Saturated, e.borderline = true, true
		}
	}
}

// backlog is what senders offered and did not get through, in nanoseconds of their wires.
type backlog struct {
	offered, deficit float64
	edges            float64 // the deficit that work under way at the window's ends explains
	variance         float64 // of the deficit that chance explains
}

// saturated reports whether the backlog of an entry, or of one of its senders, grew in the window by more than the
// tolerance, and by more than chance and the window's edges explain. It is borderline if one came near to that.
func saturated(e *Entry) (saturated, borderline bool) {
	w := e.window
	if e.Packets == 0 && e.DroppedPackets == 0 && e.Latency.OldestPending > max(w.NS()/2, 4*e.transit) {
		return true, false
	}
	if e.PingPong() {
		return false, false // it waits for its answers, so it has no backlog
	}
	share := Tolerance
	if e.openLoop() {
		share = openLoopTolerance
	}
	// The worst of many senders lies further out by chance.
	deviations := 1.5 + math.Sqrt(2*math.Log(3*float64(len(e.Senders))))
	dropped := droppedTime(e)
	all := backlog{deficit: -dropped}
	for _, sender := range e.Senders {
		s := backlogOf(sender)
		all = backlog{all.offered + s.offered, all.deficit + s.deficit, all.edges + s.edges, all.variance + s.variance}
		s.deficit -= dropped // any sender may have lost them all
		allowed, chance := share*s.offered, deviations*math.Sqrt(s.variance)
		if e.Endless() {
			// What it has in the network varies with the latency there, and it is held up a message at a time, by chance.
			inNetwork := min(e.NetworkLatency.Max-e.NetworkLatency.Min, w.NS()/4)
			message := w.meanNS(float64(sender.Pace.Largest) * sender.Pace.TicksPerByte)
			chance = inNetwork + deviations*math.Sqrt(max(s.deficit, 0)*message)
			saturated = saturated || s.deficit > allowed+s.edges+chance
			borderline = borderline || s.deficit > allowed+s.edges
			continue
		}
		saturated = saturated || s.deficit > max(allowed, s.edges+chance)
		borderline = borderline || s.deficit > max(allowed, s.edges+chance/2)
	}
	const wholeDeviations = 3
	saturated = saturated || all.deficit > max(share*all.offered, all.edges+wholeDeviations*math.Sqrt(all.variance))
	return saturated, borderline && !saturated
}

// droppedTime returns how long the entry's dropped packets held their senders' wires.
func droppedTime(e *Entry) (ns float64) {
	if e.Reliable != nil {
		return 0 // it still owes what was dropped
	}
	for _, s := range e.Senders {
		wire := float64(max(e.droppedBytes+units.Bytes(e.DroppedPackets)*s.Pace.Framing, units.Bytes(e.DroppedPackets)*s.Pace.PacketSpacing))
		ns += e.window.meanNS(wire*s.Pace.TicksPerByte) / float64(e.Plan.FanOut(s.Host))
	}
	return ns / float64(len(e.Senders))
}

func backlogOf(s *Sender) backlog {
	e, pace := s.Entry, s.Pace
	plan, line, w := e.Plan, &e.Plan.Timeline, e.window
	b := backlog{offered: s.Offered * w.NS(), deficit: (s.Offered - s.Throughput) * w.NS()}
	// What is on its way at the end has no counterpart at the start, unless the flow is steady.
	if line.Period != 0 || w.TicksNS(line.Start)+e.transit > w.CyclesNS(w.Start) || w.NS() < 4*e.transit {
		b.edges = plan.Load * e.transit
	}
	if line.Period != 0 && !w.holdsWholePeriods(line.Period) {
		b.edges += plan.Load * w.TicksNS(line.Burst)
	}
	perByte := w.meanNS(pace.TicksPerByte)
	if e.Endless() { // its offer is exact, and does not come in whole messages
		b.edges += float64(pace.LongPacket) * perByte
		return b
	}
	batch := plan.MeanBatch()
	b.edges += (float64(plan.QPs)*float64(pace.Largest) + (batch-1)*pace.Mean) * perByte
	// The variance of a compound Poisson process with geometric batches.
	mean, rms := pace.Mean*perByte, pace.RMS*perByte
	b.variance = b.offered / mean * (rms*rms + 2*(batch-1)*mean*mean)
	return b
}

// overloader finds the link that is offered most beyond its rate, and returns the entry that offers it
// most, or nil. Deep buffers can hide such an overload from the senders for a long time.
func overloader(f *Figures) *Entry {
	if len(f.Plan.Failures.Timeline) > 0 {
		return nil // the links and the tables change
	}
	loads, byName, end := closedform.NewLoads(f.Net.Model), map[string]*Entry{}, f.Window.End.Tick()
	for _, e := range f.Entries {
		if line := &e.Plan.Timeline; e.Plan.Messages == 0 && line.Start < end && line.Stop >= end && e.DroppedPackets == 0 && !e.PingPong() {
			byName[e.Name] = e
		}
	}
	offer := func(added func(*Entry)) {
		for d := range demand.Of(f.Plan) {
			if e := byName[d.Entry]; e != nil {
				d.Load = lastingLoad(e)
				loads.Add(&d)
				added(e)
			}
		}
	}
	offer(func(*Entry) {})
	worst := mostOverloaded(f, loads)
	if worst == nil {
		return nil
	}
	// Offering it all once more shows each entry's part of that link's load.
	var most *Entry
	parts, before := map[*Entry]float64{}, worst.All.Gbps
	offer(func(e *Entry) {
		parts[e], before = parts[e]+worst.All.Gbps-before, worst.All.Gbps
		if parts[e] > parts[most] {
			most = e
		}
	})
	return most
}

// lastingLoad returns the least that a sender must get through in the long run, as a share of its link.
func lastingLoad(e *Entry) float64 {
	load := e.Plan.Load * (1 - openLoopTolerance)
	if !e.openLoop() {
		load = 1 - Tolerance
	}
	if line := &e.Plan.Timeline; line.Period != 0 {
		load *= float64(line.Burst) / float64(line.Period)
	}
	return load
}

func mostOverloaded(f *Figures, loads *closedform.Loads) (worst *closedform.Way) {
	most, shortest := 1.0, units.Bytes(math.MaxInt64)
	for _, e := range f.Entries {
		pace := e.Senders[0].Pace
		shortest = min(shortest, max(1, min(pace.ShortPacket, units.Bytes(pace.Mean)/2)-pace.Framing))
		if length := e.Plan.ShortestPacket(); length != 0 && pace.WireBytes(length) == pace.PacketSpacing {
			shortest = min(shortest, length) // wire bytes do not show how short it is
		}
	}
	for i := range loads.Ways {
		for j := range loads.Ways[i] {
			w := &loads.Ways[i][j]
			to := f.Net.Port(w.To)
			capacity := to.Gbps()
			switch host := to.Node.Host; {
			case host != nil && host.Drain.Bits != 0:
				// Framing and idles take the wire but are not drained, which counts most if all packets are as short as can be.
				capacity = min(capacity, host.Drain.Gbps()*float64(w.Link.WireBytes(shortest))/float64(shortest))
			case host == nil && to.Peer.Node.Switch != nil && f.Plan.Fabric.AdaptiveSLs != 0:
				continue // the tables do not tell its load
			}
			if w.All.Gbps > most*capacity {
				worst, most = w, w.All.Gbps/capacity
			}
		}
	}
	return worst
}

// transit returns a generous time for a packet of the entry to cross an idle network. It is an allowance, and no
// prediction: the packet is taken to be stored at each hop, and to go from the slowest sender to the slowest receiver.
func transit(e *Entry, routes *Streams) float64 {
	var longest units.Bytes
	for _, s := range e.Senders {
		longest = max(longest, s.Pace.LongPacket)
	}
	// hop returns the time on the link that starts at a port, and the switch that it leads to.
	hop := func(p *Port) (float64, closedform.Chip) {
		return p.Link.Delay().Nanoseconds() + p.WireTime(longest), p.Peer.Chip()
	}
	slowest := func(hosts []int) (most float64) {
		for _, h := range hosts {
			ns, chip := hop(routes.net.HostPort(h))
			ns += e.window.CyclesNS(chip.HeaderToGrant()+units.Cycle(longest/chip.Datapath)) / 2 // each end counts half a switch
			if drain := routes.net.Hosts[h].Host.Drain; drain.Bits != 0 {
				ns += closedform.WireTime(longest, drain.Gbps())
			}
			most = max(most, ns)
		}
		return most
	}
	var between float64
	for st := range sampleOfPaths(e) {
		var total float64
		routes.Walk(st, func(_, out Lane) {
			if out.Peer.Node.Switch != nil {
				ns, chip := hop(out.Port)
				total += ns + e.window.CyclesNS(chip.HeaderToGrant())
			}
		})
		between = max(between, total)
	}
	// Behind a standing queue even the fastest packet is slow, which must not excuse the queue.
	idle := slowest(e.Plan.From) + slowest(e.Plan.To) + between
	return max(idle, min(e.NetworkLatency.Min, 4*idle))
}

// sampleOfPaths yields the ways from each of an entry's senders to three of its destinations. For one switch it yields none.
func sampleOfPaths(e *Entry) iter.Seq[Stream] {
	return func(yield func(Stream) bool) {
		if !e.Senders[0].Lane.Net.IsFabric() {
			return
		}
		for i, s := range e.Senders {
			hosts := s.Destinations()
			if len(hosts) == 0 {
				continue
			}
			for _, to := range []int{hosts[0], hosts[(i+len(hosts)/2)%len(hosts)], hosts[len(hosts)-1]} {
				for st := range (Stream{Sender: s, From: s.Lane, To: to, Peer: to}).byPath {
					if !yield(st) {
						return
					}
				}
			}
		}
	}
}
