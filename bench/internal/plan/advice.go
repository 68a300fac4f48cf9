package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// advise warns of what is allowed, but would mislead. It changes nothing.
func advise(traffic []Traffic, ports *portMap, run *scenario.Run) {
	cabled := ports.cabled()
	for _, p := range cabled {
		adviseCreditLimit(p)
	}
	adviseCrossbar(cabled)
	adviseBitErrors(cabled, len(ignoringCredit(traffic)) > 0)
	adviseLifetimes(cabled, run)
	adviseWithholds(ports)
	for i := range traffic {
		switch t := &traffic[i]; {
		case run.UntilDone:
		case t.FlowFile != nil:
			adviseFlows(t, run)
		case t.List != nil:
			adviseList(t, run)
		default:
			adviseWindow(t, ports, run)
		}
	}
}

// core returns the port's switch, with the defaults of its organisation worked out.
func (p *port) core() *sim.Switch {
	s := p.chip.Core
	s.Organise(p.chip.Ports)
	return &s
}

func (p *port) idleChip() closedform.Chip { return closedform.ChipOf(p.chip.Clock, p.core()) }

// adviseCreditLimit warns of a link so long that all the credit a VL can have does not last a round trip.
func adviseCreditLimit(p *port) {
	loopWith := func(block units.Bytes) closedform.CreditLoop {
		link := p.Link.Sim
		link.CreditBlock = block
		return closedform.CreditLoopOf(&link, new(p.idleChip()), p.FullPacket()-link.Framing)
	}
	needed := p.Link.Sim.CreditBlock
	loop := loopWith(needed)
	if loop.Ceiling() == 1 {
		return
	}
	for loopWith(needed).Ceiling() < 1 && needed < sim.MaxCreditBlock {
		needed *= 2
	}
	remedy := "raise credit_block to " + quantity.FormatSize(needed) + " and the buffers with it, or spread the traffic over more VLs"
	if loopWith(needed).Ceiling() < 1 {
		remedy = "shorten the cable, or spread the traffic over more VLs"
	}
	p.origin("link.length").Warn(fmt.Sprintf(
		"%s a credit round trip of about %s, too long for the limit of %d blocks (%s): one VL gets at most about %.2g%% of %.4g Gb/s, however large its buffer",
		p.linksHave(), roughly(loop.AtLimit*float64(units.Nanosecond)), sim.CreditLimit, quantity.FormatSize(loop.Limit()), min(99, 100*loop.Ceiling()), p.gbps), remedy)
}

// adviseCrossbar warns of the link that outruns its crossbar, or its buses, by the most.
func adviseCrossbar(cabled []*port) {
	crossbar := func(p *port) float64 {
		if p.chip.Core.Model != "" {
			return math.Inf(1)
		}
		return 8 * float64(p.chip.Core.Datapath) * float64(p.chip.Clock) / float64(units.GHz)
	}
	p := slices.MaxFunc(cabled, func(a, b *port) int { return cmp.Compare(a.gbps/crossbar(a), b.gbps/crossbar(b)) })
	if crossbar(p) < p.gbps {
		what := "the crossbar"
		if p.chip.Core.Organisation != sim.FlatCrossbar {
			what = "the datapath"
		}
		p.root.Get("chip.datapath").Warn(fmt.Sprintf("%s moves %.4g Gb/s a port, but %s %.4g Gb/s", what, crossbar(p), p.linksHave(), p.gbps),
			"raise chip.datapath or chip.clock, unless that is the point of the study")
	}
}

func adviseBitErrors(cabled []*port, mayOverrun bool) {
	const reach = 30 * units.Metre // the longest cable on which real switches offer retransmission
	anyErrors := slices.ContainsFunc(cabled, func(p *port) bool { return p.Link.BER != 0 })
	warned := map[units.Length]bool{}
	for _, p := range cabled {
		l := &p.Link
		if l.KeepAlive != 0 && !anyErrors && !mayOverrun {
			p.origin("link.credit_update.keep_alive").Warn("it has no effect without bit errors", "set ber, or remove the key")
		}
		if l.Retransmission && l.Length > reach && !warned[l.Length] {
			warned[l.Length] = true
			p.origin("link.retransmission").Warn(
				fmt.Sprintf("%s %s of cable, and real switches retransmit over at most %s", p.linksHave(), quantity.FormatLength(l.Length), quantity.FormatLength(reach)),
				"turn it off for such links, unless that is the point of the study")
		}
	}
}

func adviseLifetimes(cabled []*port, run *scenario.Run) {
	const switchKey, headKey = "chip.lifetimes.switch", "chip.lifetimes.head_of_queue"
	anyHead := slices.ContainsFunc(cabled, func(p *port) bool { return p.Lanes.Lifetimes.HeadOfQueue != 0 })
	for _, p := range cabled {
		l := p.Lanes.Lifetimes
		if l.StallCount != sim.MaxStallCount && !anyHead {
			p.origin("chip.lifetimes.stall_count").Warn("it has no effect without a head-of-queue lifetime", "set lifetimes.head_of_queue, or remove the key")
		}
		if pipeline := p.chip.Clock.Duration(p.idleChip().HeaderToGrant().Tick()); l.Switch != 0 && l.Switch <= pipeline {
			p.origin(switchKey).Warn("the pipeline alone takes "+quantity.FormatDuration(pipeline)+", so every packet is discarded",
				"raise it; the least that OpenSM can set is 4.096us")
		}
		key, shortest := switchKey, l.Switch
		if shortest == 0 || l.HeadOfQueue != 0 && l.HeadOfQueue < shortest {
			key, shortest = headKey, l.HeadOfQueue
		}
		if run.EndsBy(shortest) {
			p.origin(key).Warn("it outlasts the run of "+quantity.FormatDuration(run.End())+", so it discards nothing, yet keeps a deadlock from being reported as one",
				"shorten it, raise run.duration, or write never")
		}
	}
}

// adviseWithholds warns of an entry that can have no effect on any link.
func adviseWithholds(ports *portMap) {
	most := ports.mostVLs()
	for _, p := range ports.all {
		if slices.ContainsFunc(p.Host.Withhold, func(w scenario.Withhold) bool { return w.VLs&(1<<most-1) == 0 }) {
			p.origin("host.withhold").Warn(fmt.Sprintf("no link has more than %d VLs, so an entry withholds nothing", most), "raise vls, or name other VLs")
		}
	}
}

// adviseWindow warns of a generated entry that the window leaves out.
func adviseWindow(t *Traffic, ports *portMap, run *scenario.Run) {
	switch last := t.lastMessage(ports); {
	case run.EndsBy(t.Start):
		t.Where.Get("start").Warn("the entry starts after the run ends at "+quantity.FormatDuration(run.End()), "start it earlier, or raise run.duration")
	case t.Workload != "": // nobody knows when it ends
	case run.AutoWarmup: // such a warm-up ends before the entry starts
	case last <= float64(run.Warmup) && (t.Pattern != scenario.PingPong || t.Stop != 0 && t.Stop <= run.Warmup):
		t.Where.Warn(fmt.Sprintf("it makes its last message at about %s, before the warm-up ends, so the window may see none of it", roughly(last)),
			"set run.warmup to 0, or start the entry later")
	}
}

// adviseFlows warns of flows that a timed run never starts.
func adviseFlows(t *Traffic, run *scenario.Run) {
	late := 0
	for i := range t.FlowFile.Flows {
		if run.EndsBy(t.Start + t.FlowFile.Flows[i].Start) {
			late++
		}
	}
	if late != 0 {
		t.Where.Warn(fmt.Sprintf("the run ends before the start of %d of its %s", late, counted(len(t.FlowFile.Flows), "flow")), "use run.duration until-done, or a longer run")
	}
}

// adviseList warns of listed packets that the window will not see.
func adviseList(t *Traffic, run *scenario.Run) {
	var early, late, all int
	for _, l := range t.listed {
		at := t.Start
		if !t.List.BackToBack {
			at += l.At
		}
		all++
		if at < run.Warmup {
			early++
		} else if run.EndsBy(at) {
			late++
		}
	}
	if late != 0 {
		t.Where.Warn(fmt.Sprintf("the run ends before the time of %d of its %s", late, counted(all, "packet")), "use run.duration until-done, or a longer run")
	}
	if early != 0 {
		t.Where.Warn("it starts in the warm-up, so the window may miss some of its packets", "set run.warmup to 0, or start the entry later")
	}
}
