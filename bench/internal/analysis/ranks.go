package analysis

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/units"
)

// This file has the bounds that the adapters and the software of its ranks set on a collective.

// adapterBounds returns the time for which a job keeps each part of a host busy, at the rank where that is longest.
func adapterBounds(f *measure.Figures, j *measure.Job) []bound {
	return hostBounds(f, j.Processes, float64(j.Spec.Repeat), func(p *process.Process) (units.Tick, int64) {
		posting, messages := cpuTime(p), p.Work.Posts
		if j.Reliable == nil { // each segment is a message
			messages = p.Sent.Packets
		}
		if t := j.Aggregation; t != nil && !t.Streaming {
			posting = units.Tick(messages) * p.Costs.Post
		}
		return posting, messages
	})
}

// hostBounds is adapterBounds for one of so many parts of some processes' work. posts gives the CPU time and the messages of each.
func hostBounds(f *measure.Figures, processes []*process.Process, parts float64, posts func(*process.Process) (units.Tick, int64)) []bound {
	var cpu, reduction, bus, rate bound
	keep := func(b *bound, other bound) { *b = longest(*b, other) }
	for _, p := range processes {
		a, port := f.Plan.Ports[p.Host].Adapter(true), f.Net.HostPort(p.Host)
		at := func(ns float64) timeAt { return timeAt{port, ns / parts} }
		posting, messages := posts(p)
		t := at(f.Window.TicksNS(posting))
		keep(&cpu, bound{result.CauseHostCPU, t.ns, jobCPU{t, p}})
		t = at(f.Window.TicksNS(p.Work.Reducing))
		keep(&reduction, bound{result.CauseHostReduction, t.ns, jobReduction{t, a.Software}})
		if a.PCIe.Bits != 0 {
			t = at(closedform.WireTime(max(p.Sent.Bytes, p.Received.Bytes), a.PCIe.Gbps()))
			keep(&bus, bound{result.CauseHostBus, t.ns, jobBus(t)})
		}
		if a.MessageRate != 0 {
			t = at(1e9 * float64(messages) / a.MessageRate)
			keep(&rate, bound{result.CauseHostMessageRate, t.ns, jobMessageRate(t)})
		}
	}
	return slices.DeleteFunc([]bound{cpu, reduction, bus, rate}, func(b bound) bool { return b.ns == 0 })
}

// slowestCosts returns those of the rank whose short messages take longest.
func slowestCosts(j *measure.Job) *process.Costs {
	return new(slices.MaxFunc(j.Spec.Ranks, func(a, b collective.Rank) int {
		return cmp.Compare(a.Costs.Handshake(&a.Costs), b.Costs.Handshake(&b.Costs))
	}).Costs)
}

// adapterTime returns what idle adapters add to a message at both its ends. It leaves out host.latency, copying and any handshake.
func adapterTime(c *process.Costs, size units.Bytes) units.Tick {
	return c.Post + c.ToWire(size, true) + c.Doorbell
}

// stepBounds returns the latency of the steps of an algorithm on the hosts, through one switch, and that of their handshakes.
func stepBounds(f *measure.Figures, j *measure.Job, costs *process.Costs) []bound {
	ns, p := f.Window.TicksNS, f.Net.HostPort(j.Spec.Ranks[0].Host)
	count, size := j.Spec.Series(j.Used)
	n, network, adapter := float64(count), p.Link.Delay().Nanoseconds()+idleHop(p, p.Peer), adapterTime(costs, size)
	if !j.Spec.Unreliable {
		adapter += 2 * costs.Copying(size)
	}
	s := steps{n, ns(adapter+j.Spec.Overhead+costs.Receive-costs.Doorbell) + network}
	bounds := []bound{inHosts(bound{result.CauseLatency, n * s.each, s}, n*ns(adapter), costs, size)}
	if costs.Handshakes(size) && !j.Spec.Unreliable {
		h := handshakes{n, ns(costs.Handshake(costs)) + 2*network, size}
		bounds = append(bounds, bound{result.CauseHostHandshake, n * h.each, h})
	}
	return bounds
}

// inHosts blames a latency on the hosts if most of it is in their adapters. Its messages have a size.
func inHosts(latency bound, adapters float64, c *process.Costs, size units.Bytes) bound {
	if 2*adapters <= latency.ns {
		return latency
	}
	fragment := c.ToWire(size, true) > 2*(c.Doorbell+c.Fetch)
	return bound{result.CauseHostLatency, latency.ns, mostlyInHosts{latency.evidence, adapters, fragment}}
}
