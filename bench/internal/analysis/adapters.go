package analysis

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// This file is about what real adapters and their software cost the traffic.

// leastHostUse is the use under which no part of a host counts as a limit. One that binds is all but used up.
const leastHostUse = 0.5

// hostLimits returns the limits on a sender that lie in its host, or in those that answer it.
func hostLimits(f *measure.Figures, s *measure.Sender) (all limits) {
	e, on := s.Entry, s.OnShare()
	add := func(r resource, share float64, host int) {
		if use := min(1, ratio(share, on)); use >= leastHostUse {
			all.add(r, use, f.Net.HostPort(host).Lane(s.Lane.VL), measure.Lane{})
		}
	}
	addHost := func(host int, sendsData bool) {
		if p := e.Process(host); p != nil {
			add(hostCPU, cpuShare(f, p), host)
		}
		if bus := f.Net.Hosts[host].Bus; sendsData {
			r := hostBus
			if bus.Messages > bus.Bytes {
				r = hostMessageRate
			}
			// Other entries may keep the bus busy while this one waits for credit.
			add(r, (bus.Bytes+bus.Messages)*(1-min(1, ratio(s.CreditStall, on))), host)
		}
	}
	addHost(s.Host, true)
	if !e.Posted() {
		return all
	}
	if p := e.Process(s.Host); e.Reads() || e.PingPong() || p != nil && p.Work.Handshakes > 0 {
		for _, host := range s.Destinations() {
			addHost(host, e.Reads())
		}
	}
	if most := e.Unsent(); most != 0 {
		way := wayOut(f, s)
		add(sendQueue, (ratio(way.messages*(way.lead+way.handshake), f.Window.NS())+s.Throughput)/float64(most), s.Host)
	}
	return all
}

func cpuTime(p *process.Process) units.Tick { return p.Work.Posting + p.Work.Copying }

func cpuShare(f *measure.Figures, p *process.Process) float64 {
	return ratio(f.Window.TicksNS(cpuTime(p)), f.Window.NS())
}

// hostWay is the mean nanoseconds that some messages take from the CPU to the wire, if nothing is in their way.
type hostWay struct{ messages, lead, handshake float64 }

func wayOut(f *measure.Figures, s *measure.Sender) hostWay {
	to := s.Destinations()
	if len(to) == 0 {
		return hostWay{}
	}
	return wayBetween(f, s.Entry, s.Host, to[0])
}

func wayBetween(f *measure.Figures, e *measure.Entry, from, to int) hostWay {
	p := e.Process(from)
	if p == nil || p.Work.Messages == 0 {
		return hostWay{}
	}
	n, trip := float64(p.Work.Messages), f.Window.TicksNS(p.Costs.Handshake(&cmp.Or(e.Process(to), p).Costs))+2*e.NetworkLatency.Min
	return hostWay{n, f.Window.TicksNS(p.Work.Lead) / n, trip * float64(p.Work.Handshakes) / n}
}

func (w hostWay) cause() result.Cause {
	if w.handshake > w.lead {
		return result.CauseHostHandshake
	}
	return result.CauseHostLatency
}

// tightestAtHost returns the tightest of hostLimits.
func tightestAtHost(f *measure.Figures, s *measure.Sender) limit {
	all := hostLimits(f, s)
	return slices.MaxFunc(all[:], func(a, b limit) int { return cmp.Compare(a.tightness, b.tightness) })
}

// explainHost is for one of hostLimits.
func explainHost(e limited) *finding {
	switch e.resource {
	case hostCPU:
		return found(result.CauseHostCPU, busyCPU(e))
	case sendQueue:
		way := wayOut(e.figures, e.sender)
		return found(way.cause(), fewUnsent{e, way})
	}
	return found(resources[e.resource].cause, busyBus(e))
}

// hostFull finds, where no sender is held back, finite work that keeps a part of a host busier than its link.
func hostFull(q *inquiry) *finding {
	var worst limited
	for s := range q.Senders {
		if e := s.Entry; e.Posted() && wantsMore(e) && !e.PingPong() {
			l := tightestAtHost(q.Figures, s)
			if l.use > max(nearlyFull, worst.use, ratio(s.Lane.Busy, s.OnShare())+tolerance) {
				worst = limited{q.Figures, s, l}
			}
		}
	}
	if worst.sender == nil {
		return nil
	}
	return explainHost(worst)
}

// hostsSlowPings finds ping-pong at load 1 that spends most of its round trip in its hosts.
func hostsSlowPings(q *inquiry) *finding {
	for _, e := range q.Entries {
		if !e.PingPong() || !e.Posted() || e.Plan.Load != 1 || e.RoundTrip.Samples == 0 {
			continue
		}
		var both hostWay
		for _, s := range e.Senders {
			partner := e.Plan.Partner(s.Host)
			for _, ends := range [][2]int{{s.Host, partner}, {partner, s.Host}} {
				way, n := wayBetween(q.Figures, e, ends[0], ends[1]), float64(len(e.Senders))
				both.lead += (way.lead + q.Window.TicksNS(e.Process(ends[1]).Costs.Receive)) / n
				both.handshake += way.handshake / n
			}
		}
		if 2*(both.lead+both.handshake) > e.RoundTrip.Mean {
			return found(both.cause(), slowPings{e, both})
		}
	}
	return nil
}

// drainsByBus reports whether it is a host's PCIe bus that sets the rate at which it empties its receive buffer.
func drainsByBus(f *measure.Figures, host *measure.Node) bool {
	p := f.Plan.Ports[host.Number]
	return p.Drain() != p.Host.Drain
}
