// Package measure turns the counts of a run into figures.
//
// [New] takes the [Counts] of one window and returns its [Figures]: the network as a graph of nodes, ports and
// lanes with what each carried, the traffic entries with their senders, and whether they were saturated and had
// settled. [Figures.Result] lays them out for users. Nothing here runs the simulation or looks for causes.
package measure

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/latency"
)

// Figures is what one window of a run measured. Times are in nanoseconds unless their type says otherwise.
type Figures struct {
	Plan   *plan.Plan
	Window Window
	Ending
	// NetworkJammed is Jammed by more than a job that waits for itself or for what it has lost.
	NetworkJammed bool
	Status        result.Status
	Settling      Settling

	Net        *Network
	Entries    []*Entry
	Jobs       []*Job
	Workloads  []*Workload
	Streams    *Streams // by the tables that were in force for most of the window
	LinkErrors []result.LinkErrors
	Slices     Slices

	// These cover the whole run.
	JobConnections []*JobConnections // of the collectives, and then of the workloads
	Packets        result.Packets
	Dropped        Drops

	counts *Counts
}

// New works out the figures of a window. They are valid until the run goes on.
func New(c *Counts) *Figures {
	f := &Figures{
		Plan: c.Plan, Window: c.Window, Ending: c.Ending, Net: newNetwork(c),
		Slices: c.Slices, Packets: c.Packets, Dropped: Drops{}, counts: c,
	}
	for i := range c.Entries {
		f.Entries = append(f.Entries, newEntry(c, f.Net, i))
	}
	for i := range c.Jobs {
		f.Jobs = append(f.Jobs, newJob(c, i))
		f.JobConnections = append(f.JobConnections, f.Jobs[i].Connections)
	}
	for i := range c.Workloads {
		f.Workloads = append(f.Workloads, newWorkload(c, f.Net, i))
		f.JobConnections = append(f.JobConnections, f.Workloads[i].Connections)
	}
	for key, count := range c.Stats.Drops {
		f.Dropped[key.Reason] += count.Packets
	}
	f.Packets.Dropped = f.Dropped.Total()
	for _, engine := range c.Stats.Aggregators {
		f.Packets.Absorbed += engine.Absorbed
		f.Packets.Emitted += engine.Emitted
	}
	f.Streams, f.LinkErrors = newStreams(f, f.Net.typical), linkErrors(c.Plan, f.Net)
	halted := slices.ContainsFunc(f.Workloads, isStuck)
	f.NetworkJammed = f.Jammed && (!halted || f.Packets.InFlight+int64(f.Offering) > 0 || f.Unfinished() != nil) ||
		len(f.Deadlock) > 0 || f.StuckWorkload() != nil || f.Stranded() != nil || f.StuckFlows() != nil
	f.Jammed = f.NetworkJammed || halted || slices.ContainsFunc(f.Jobs, (*Job).Stopped)
	markSaturated(f)
	f.Status = f.status()
	f.Settling = settling(f)
	return f
}

func (f *Figures) status() result.Status {
	stuck := func(j *Job) bool { return !j.Finished && !j.Failed() }
	switch failed := f.Failed() != nil || f.FailedJob() != nil; {
	case f.Interrupted:
		return result.StatusInterrupted
	case len(f.Deadlock) > 0 || f.Jammed && (!failed || slices.ContainsFunc(f.Jobs, stuck)):
		return result.StatusDeadlock
	case failed:
		return result.StatusFailed
	case slices.ContainsFunc(f.Entries, isSaturated):
		return result.StatusSaturated
	}
	return result.StatusOK
}

// Failed returns the first entry with a connection that ran out of retries, or nil.
func (f *Figures) Failed() *Entry {
	return first(f.Entries, func(e *Entry) bool { return e.Reliable != nil && e.Reliable.FailedConnections != 0 })
}

// StuckWorkload returns the first entry whose workload will never be done, or nil.
func (f *Figures) StuckWorkload() *Entry {
	return first(f.Entries, func(e *Entry) bool { return len(e.StuckAt) > 0 })
}

// Stranded returns the first entry that has only connections left that wait for ever, or nil.
func (f *Figures) Stranded() *Entry {
	return first(f.Entries, func(e *Entry) bool { return e.Stranded > 0 })
}

// Unfinished returns the first job whose tree has stopped, or else the first that has work left, or nil.
func (f *Figures) Unfinished() *Job {
	return cmp.Or(first(f.Jobs, (*Job).Stopped), first(f.Jobs, func(j *Job) bool { return !j.Finished }))
}

// UnfinishedWorkload returns the first workload that is stuck, or else the first that has work left, or nil.
func (f *Figures) UnfinishedWorkload() *Workload {
	return cmp.Or(first(f.Workloads, isStuck), first(f.Workloads, func(w *Workload) bool { return !w.Finished }))
}

// hasJobEndedByFailure reports whether a collective or a workload can never finish, because a connection of its own has failed.
func (f *Figures) hasJobEndedByFailure() bool {
	return slices.ContainsFunc(f.Jobs, func(j *Job) bool { return !j.Finished && j.Failed() }) ||
		slices.ContainsFunc(f.Workloads, func(w *Workload) bool { return !w.Finished && w.Failed() })
}

func isStuck(w *Workload) bool { return w.Stuck }

// Adaptive reports whether some packets may leave the paths of the forwarding tables.
func (f *Figures) Adaptive() bool {
	return slices.ContainsFunc(f.Entries, func(e *Entry) bool { return e.Adaptive })
}

// Senders yields every sender of every entry.
func (f *Figures) Senders(yield func(*Sender) bool) {
	for _, e := range f.Entries {
		for _, s := range e.Senders {
			if !yield(s) {
				return
			}
		}
	}
}

// Result lays the figures out, with no scenario, verdict or warnings. Unless allPorts is set, a large fabric lists
// only its busiest links and ports. The link that starts at root, which may be nil, is listed first.
func (f *Figures) Result(allPorts bool, root *Port) *result.Result {
	w, s := f.Window, f.Settling
	r := &result.Result{
		Version: result.Version, Status: f.Status, Cycles: w.End, Settled: s.Settled, Unsettled: s.Reason,
		Window: result.Window{
			StartNS: w.CyclesNS(w.Start), LengthNS: w.NS(), Cycles: w.End - w.Start,
			InWarmup: f.InWarmup, Steady: s.Steady, Creeping: s.Creeping,
		},
		SRAM: largestSRAM(f.Net.Model), LinkRates: linkRates(f.Plan, f.Net), LinkErrors: f.LinkErrors, Hosts: hostsResult(f.Plan),
		Packets: f.Packets, Drops: f.Dropped.list(), HopLatency: w.latency(f.counts.Stats.Hop),
		Traffic: []result.TrafficResult{}, Timeline: timeline(f),
		Collectives: []result.CollectiveResult{}, Engines: engines(f.counts),
		Wait: f.Net.Wait, SenderCreditStall: f.Net.SenderCreditStall(),
		Errors: errorCounters(f.Net, allPorts), ChipPools: chipPools(f.counts), Cores: coreResults(f.Net),
		Deadlock: f.Deadlock, Events: events(f.counts),
		Perf: result.Perf{Workers: f.counts.Workers},
	}
	r.SRAMBytes = r.SRAM.Total()
	scratch := latency.New()
	for _, e := range f.Entries {
		r.Traffic = append(r.Traffic, trafficResult(e, f.counts, scratch))
	}
	for _, j := range f.Jobs {
		r.Collectives = append(r.Collectives, j.CollectiveResult)
	}
	for _, w := range f.Workloads {
		r.Workloads = append(r.Workloads, w.WorkloadResult)
	}
	listed := slices.Collect(f.Net.SwitchPorts)
	if f.Net.IsFabric() {
		r.Fabric, listed = fabricResult(f.Net, allPorts, root)
		r.Fabric.Routing = string(f.Plan.Fabric.Policy.Engine)
	}
	r.Ports = portResults(listed)
	f.addCost(r)
	return r
}

// events returns the failures and reroutes up to the end of the run.
func events(c *Counts) (all []result.Event) {
	for _, e := range c.Plan.Failures.Timeline {
		if e.At < c.Window.End {
			all = append(all, result.Event{
				AtNS: c.Window.CyclesNS(e.At), Cycle: e.At, Kind: result.EventKind(e.Kind), Target: e.Target,
				SwitchesChanged: e.Changed, LinksActivated: e.Activated, UnreachableHosts: e.Unreachable, Routing: e.Routing, Note: e.Note,
			})
		}
	}
	return all
}

// Drops counts dropped packets by reason.
type Drops map[packet.Drop]int64

// Total returns the packets dropped for any reason.
func (d Drops) Total() (packets int64) {
	for _, n := range d {
		packets += n
	}
	return packets
}

// Commonest returns the reason for which most packets were dropped. There must be one.
func (d Drops) Commonest() packet.Drop {
	return slices.MaxFunc(slices.Sorted(maps.Keys(d)), func(a, b packet.Drop) int { return cmp.Compare(d[a], d[b]) })
}

func (d Drops) list() []result.Drop {
	drops := []result.Drop{}
	for _, reason := range slices.Sorted(maps.Keys(d)) {
		drops = append(drops, result.Drop{Reason: reason.String(), Packets: d[reason]})
	}
	return drops
}

// Ratio divides, but returns 0 where an empty window or an idle port would give a NaN.
func Ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

func first[T any](list []*T, accept func(*T) bool) *T {
	if i := slices.IndexFunc(list, accept); i >= 0 {
		return list[i]
	}
	return nil
}
