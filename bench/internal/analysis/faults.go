package analysis

import (
	"iter"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// A fault is something that a perfect network lacks, with the share of the window that it takes from a link or a sender.
type fault struct {
	share float64
	*finding
}

// faultRules each return the worst fault of their kind, or the zero value.
var faultRules = []func(*measure.Figures) fault{pauseFault, replayFault, lostCreditFault, controlFault, retryFault}

// worstFault returns the fault that takes the most time, or nil if that is less than a share of the window.
func worstFault(f *measure.Figures, least float64) *finding {
	var worst fault
	for _, look := range faultRules {
		if it := look(f); it.share > worst.share && it.share >= least {
			worst = it
		}
	}
	return worst.finding
}

func slowedByFault(q *inquiry) *finding {
	if q.sender == nil {
		return worstFault(q.Figures, tolerance)
	}
	return worstFault(q.Figures, culpable*shortfall(q.sender))
}

// pause is a time in which a host takes no packets.
type pause struct {
	sim.Interval
	port  *measure.Port // of the switch, which sends to the host
	stall float64       // of that port, as far as the host's pauses account for it; set by worstPause
}

func pauses(net *measure.Network) iter.Seq[pause] {
	return func(yield func(pause) bool) {
		for h := range net.Hosts {
			for _, t := range net.Hosts[h].Host.Pauses {
				if !yield(pause{Interval: t, port: net.HostPort(h).Peer}) {
					return
				}
			}
		}
	}
}

// worstPause returns the longest pause of the host whose pauses block its switch port most. Its port is nil if the window has none.
func worstPause(net *measure.Network) (worst pause) {
	w := net.Window
	for h := range net.Hosts {
		p := pause{port: net.HostPort(h).Peer}
		var paused units.Cycle
		for _, t := range net.Hosts[h].Host.Pauses {
			paused += w.Overlap(t)
			if w.Overlap(t) > w.Overlap(p.Interval) {
				p.Interval = t
			}
		}
		if paused == 0 {
			continue
		}
		p.stall = min(longestStall(p.port), w.Share(paused))
		// Lifetimes empty its queue, which then does not count as stalled.
		if p.port.Rise(func(c *sim.Counters) uint64 { return c.PortXmitDiscards - c.PortInactiveDiscards }) > 0 {
			p.stall = w.Share(paused)
		}
		if worst.port == nil || p.stall > worst.stall {
			worst = p
		}
	}
	return worst
}

// longestStall returns the largest share of the window for which one of a port's VLs lacked credit.
func longestStall(p *measure.Port) (stall float64) {
	for l := range p.Lanes {
		stall = max(stall, l.Stall())
	}
	return stall
}

func pauseFault(f *measure.Figures) fault {
	p := worstPause(f.Net)
	return fault{p.stall, found(result.CauseStalledHost, stalledHost(p))}
}

// replayFault counts the replays of a wire as far as they leave it no time to spare.
func replayFault(f *measure.Figures) (worst fault) {
	for p := range f.Net.Ports {
		if share := p.Replaying(); share > worst.share && (wanted(p) >= nearlyFull || f.Plan.Run.UntilDone) {
			worst = fault{share, found(result.CauseReplays, replays{p})}
		}
	}
	return worst
}

func deadlocked(q *inquiry) *finding {
	if q.Status != result.StatusDeadlock || !q.NetworkJammed {
		return nil
	}
	it := explainJam(q.Figures)
	it.coversLoss = true
	return it
}

// stuckWorkload is a finite workload that waits for what will never come.
type stuckWorkload struct {
	entry *measure.Entry
	why   *finding // it lost packets; nil if it lost none
}

// stuckFlows wait for flows that will never end.
type stuckFlows struct {
	entry *measure.Entry
	why   evidence // packets went missing
}

// lostForGood is packets that were dropped and not sent again.
type lostForGood struct{ why *finding }

// strandedConnections wait for responses that will never come, and no timer will end the wait.
type strandedConnections struct {
	name        string // of a traffic entry or a job
	connections int
	timeout     units.Duration
	why         evidence // packets went missing
}

// explainJam says why a run can go no further.
func explainJam(f *measure.Figures) *finding {
	if len(f.Deadlock) > 0 {
		return found(result.CauseDeadlock, lockedCycle{f})
	}
	if e := f.Stranded(); e != nil {
		why := lossRetried{e, whyLost(f.Net, e.EverDropped), e.EverDropped}
		if len(e.EverDropped) == 0 { // only reordering also makes receivers discard packets
			return found(result.CauseReordering, strandedConnections{e.Name, e.Stranded, f.Plan.Reliable.Timeout, reordering{e}})
		}
		return found(why.why.cause, strandedConnections{e.Name, e.Stranded, f.Plan.Reliable.Timeout, why})
	}
	if it := strandedJob(f); it != nil {
		return it
	}
	if e := f.StuckFlows(); e != nil {
		if e.EverDropped.Total() == 0 {
			return found(result.CauseReordering, stuckFlows{e, reordering{e}})
		}
		why := whyLost(f.Net, e.EverDropped)
		return found(why.cause, stuckFlows{e, lostForGood{why}})
	}
	if e := f.StuckWorkload(); e != nil {
		if e.EverDropped.Total() == 0 {
			return found(result.CauseUnfinished, stuckWorkload{e, nil})
		}
		why := whyLost(f.Net, e.EverDropped)
		return found(why.cause, stuckWorkload{e, why})
	}
	stalled := func(p *measure.Port) (cycles units.Cycle) {
		for l := range p.Lanes {
			cycles += l.Stats().CreditStall
		}
		return cycles
	}
	var endless pause
	for p := range pauses(f.Net) {
		if p.Until == units.Never && p.From < f.Window.End && (endless.port == nil || stalled(p.port) > stalled(endless.port)) {
			endless = p
		}
	}
	for p := range f.Net.Ports {
		if dead(p) && stalled(p) > 0 && (endless.port == nil || stalled(p) > stalled(endless.port)) {
			return found(result.CauseLostCredit, jam{f, deadLink{p}})
		}
	}
	if endless.port != nil && f.Packets.InFlight > 0 {
		return found(result.CauseStalledHost, jam{f, endlessPause(endless)})
	}
	if why := whyLost(f.Net, f.Dropped); why.cause != result.CauseDrops && f.Packets.InFlight == 0 && f.Offering == 0 {
		return found(why.cause, jobsLostPacket{why, treeStopped(f)})
	}
	return found(result.CauseDeadlock, jam{f, nil})
}
