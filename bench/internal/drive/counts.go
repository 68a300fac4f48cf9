package drive

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/deadlock"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/internal/meter"
	"github.com/ibchip/ibchip/internal/units"
)

// counts reads the engine and the hosts at the end of the window.
func (p *pass) counts() *measure.Counts {
	c := &measure.Counts{
		Plan: p.plan, Network: p.net, Window: measure.Window{Clock: p.net.Clock, Start: p.start, End: p.end},
		Ending: p.ending, Workers: p.workers, Warmup: p.warmup, Jobs: p.jobs.collectives.Jobs, Workloads: p.jobs.workloads,
	}
	cycle := p.clock.deadlock
	if cycle != nil {
		c.Ending.Interrupted = false // it was the deadlock that stopped the clock
	} else {
		cycle = deadlock.Cycle(p.engine.Blocked())
	}
	c.Ending.Deadlock = deadlock.Hops(p.net, cycle)

	transports := p.transports(p.end)
	delivered := p.hosts.Meter()
	c.Stats, c.Entries = p.engine.Stats(p.end), p.entryCounts(transports, delivered)
	c.Buses = p.hosts.Buses()
	for i := range p.jobs.jobs {
		flow := len(c.Entries) + i
		counts, _ := p.hosts.Counts(flow)
		c.JobTransports = append(c.JobTransports, measure.JobTransport{
			Counts: counts, Connections: p.hosts.Connections(flow), Control: p.hosts.Notices(flow), Hosts: p.hosts.JobHosts(flow),
		})
	}
	c.Packets.Injected, c.Packets.Delivered = p.hosts.Injected(), delivered.Delivered
	p.countInFlight(c)
	c.Ending.Jammed = (p.stuck() || p.engine.Quiet() && p.jobs.unfinished()) && !p.clock.coordinators.hopeful(p.end)
	c.Ending.Offering = p.hosts.Offering()
	if p.loads != nil {
		c.Loads, c.WorkloadsStill = p.loads.logSoFar(), p.stillWorkloads()
	}

	c.Slices.IntervalNS = c.Window.NS()
	if p.slicer != nil {
		c.Slices = p.slicer.within(c.Window)
	}
	c.Slices.Ends = append(c.Slices.Ends, measure.Slice{
		At: p.end, Totals: p.hosts.RunningTotals()(), Dropped: p.warmup.DroppedSince(c.Stats.Drops, len(c.Entries)),
	})
	if p.batcher != nil {
		c.Batches = p.batcher.batches
		c.Batches.AtEnd = p.arrivedBySender()
	}
	return c
}

// stillWorkloads reports for each workload whether it has nothing on its way, and nothing to come.
func (p *pass) stillWorkloads() (still []bool) {
	moving := map[uint16]bool{}
	for pkt := range p.engine.InFlight() {
		moving[pkt.Flow] = true
	}
	hopeful := p.clock.coordinators.hopeful(p.end) // this also tells the trees of their latest losses
	for _, w := range p.jobs.workloads {
		still = append(still, !moving[w.Flow] && p.hosts.JobIdle(w.Flow) && (!hopeful || !w.Hopeful(p.end) && !w.AwaitsTree()))
	}
	return still
}

func (p *pass) entryCounts(transports []measure.Transport, delivered *meter.Meter) (entries []measure.EntryCounts) {
	hosts, firstQPs := p.hosts, hca.FirstQPs(p.plan)
	for i, oldest := range hosts.Oldest() {
		e := measure.EntryCounts{
			Plan: hosts.Plan(i), FirstQP: firstQPs[i], Senders: hosts.Senders(i, p.end), Delivered: &delivered.Flows[i],
			Oldest: oldest, Transport: transports[i], Control: hosts.Notices(i), NotDone: hosts.NotDone(i), Posting: hosts.Posting(i),
			Pending: func(yield func(units.Tick, int64)) { hosts.Pending(i, p.end.Tick(), yield) },
		}
		if e.Plan.FlowFile != nil {
			e.Flows = hosts.FlowTimes(i)
		}
		if e.Plan.Op.Reliable() {
			e.Connections = hosts.Connections(i)
		}
		entries = append(entries, e)
	}
	return entries
}

// countInFlight gives each entry its packets that are still in the network.
func (p *pass) countInFlight(c *measure.Counts) {
	for pkt := range p.engine.InFlight() {
		c.Packets.InFlight++
		if int(pkt.Flow) >= len(c.Entries) {
			continue // a job's
		}
		e := &c.Entries[pkt.Flow]
		if pkt.Flags&packet.BECN != 0 && e.Plan.Paced() {
			continue // a congestion notification
		}
		e.InFlight = append(e.InFlight, measure.Flight{
			Source: int(pkt.Source), EndsMessage: pkt.Flags&packet.EndOfMessage != 0, Created: pkt.Created, Sent: pkt.Sent,
		})
		if !e.Plan.Op.Reliable() { // or else its hosts know what is still pending
			e.Oldest = min(e.Oldest, pkt.Created)
		}
	}
}

// transports brings the hosts up to a cycle, and returns their counts by entry.
func (p *pass) transports(end units.Cycle) []measure.Transport {
	p.hosts.Settle(end)
	p.hosts.Abandon(p.engine.InFlight())
	all, compared := make([]measure.Transport, len(p.plan.Traffic)), map[uint16]bool{}
	for i := range all {
		t := &all[i]
		t.Counts, t.Ordered = p.hosts.Counts(i)
		t.LostMessages = t.Discarded
		if sent, known := p.hosts.MessagesSent(i); known {
			t.LostMessages, compared[uint16(i)] = sent-t.Completed, true
		}
	}
	if len(compared) == 0 {
		return all
	}
	// A message that was sent and is not complete is not lost while its last packet is on its way.
	for pkt := range p.engine.InFlight() {
		if pkt.Flags&(packet.EndOfMessage|packet.Reply) == packet.EndOfMessage && compared[pkt.Flow] {
			all[pkt.Flow].LostMessages--
		}
	}
	return all
}

// arrivedBySender returns the packets delivered in the window so far, by entry and sender.
func (p *pass) arrivedBySender() (arrived [][]int64) {
	for i := range p.plan.Traffic {
		arrived = append(arrived, p.hosts.ArrivedFrom(i))
	}
	return arrived
}
