package measure

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// BusUse is the shares of the window in which an adapter could send no more: for its PCIe bus's rate, and for its message rate.
type BusUse struct{ Bytes, Messages float64 }

// Process returns an entry's busiest process at a host, with its work in the window. It is nil if software posts nothing there.
func (e *Entry) Process(host int) *process.Process { return e.counts.Posting.ByHost[host] }

// Posted reports whether software posts the entry's messages.
func (e *Entry) Posted() bool { return e.counts.Posting.ByHost != nil }

// Unsent returns the most messages that a sender may have posted and not sent, or 0 if there is no limit.
func (e *Entry) Unsent() int { return e.counts.Posting.Unsent }

// OnShare returns the share of the window in which a sender has work, or may have.
func (s *Sender) OnShare() float64 {
	e, w := s.Entry, s.Entry.window
	start, end := max(w.Start.Tick(), w.Clock.Ticks(e.Plan.FirstWork())), w.End.Tick()
	if e.Endless() {
		return s.Offered
	} else if e.finished {
		end = e.counts.Delivered.Latest
	}
	return Ratio(float64(max(0, end-start)), w.ticks())
}

// hostTransit returns the longest that a message of an entry takes from its creation to the wire at an idle host.
// crossing is the time that each packet of a handshake takes on the network.
func hostTransit(e *Entry, crossing float64) (ns float64) {
	if !e.Posted() {
		return 0
	}
	for _, s := range e.Senders {
		p, size := e.Process(s.Host), s.Pace.Largest
		if p == nil {
			continue
		}
		own := e.window.TicksNS(e.Plan.Lead(&p.Costs, size))
		if p.Work.Handshakes > 0 || p.Work.Messages == 0 && e.Plan.Handshakes(&p.Costs, size) {
			own += e.window.TicksNS(p.Costs.Handshake(&p.Costs)) + 2*crossing
		}
		ns = max(ns, own)
	}
	return ns
}

// hostsResult counts the hosts of the traffic and of the jobs by their adapters. It is nil if there are no jobs and all are ideal.
func hostsResult(p *plan.Plan) (all []result.HostGroup) {
	traffic, jobs := make([]bool, len(p.Ports)), make([]bool, len(p.Ports))
	for i := range p.Traffic {
		for _, h := range slices.Concat(p.Traffic[i].From, p.Traffic[i].To) {
			traffic[h] = true
		}
	}
	for _, j := range p.Jobs {
		for _, r := range j.Ranks {
			jobs[r.Host] = true
		}
	}
	for _, w := range p.Workloads {
		for _, r := range w.Ranks {
			jobs[r.Host] = true
		}
	}
	all = slices.Concat(hostGroups(p.Ports, traffic, result.ForTraffic), hostGroups(p.Ports, jobs, result.ForJobs))
	ideal := result.HostGroup{For: result.ForTraffic, Adapter: scenario.IdealAdapter, Software: string(scenario.Verbs)}
	if len(all) == 1 {
		if ideal.Hosts = all[0].Hosts; all[0] == ideal {
			return nil
		}
	}
	return all
}

// hostGroups counts the hosts that are in use by their adapters, the commonest first.
func hostGroups(ports []*scenario.Port, inUse []bool, use result.HostUse) (groups []result.HostGroup) {
	index := map[scenario.Adapter]int{}
	for h, p := range ports {
		if !inUse[h] {
			continue
		}
		a := p.Adapter(use == result.ForJobs)
		i, known := index[a]
		if !known {
			i, index[a] = len(groups), len(groups)
			groups = append(groups, result.HostGroup{For: use, Adapter: a.Preset, Changed: p.Host.Adapter.Changed(), Software: string(a.Software)})
		}
		groups[i].Hosts++
	}
	slices.SortStableFunc(groups, func(a, b result.HostGroup) int { return cmp.Compare(b.Hosts, a.Hosts) })
	return groups
}

func (w Window) shareOfTicks(t units.Tick) float64 { return Ratio(float64(t), w.ticks()) }
