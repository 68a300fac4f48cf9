package scenario

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// roundTrip returns the least time from sending a full packet to having its credit back.
func (r *resolver) roundTrip(d *draft) float64 {
	l := &d.Link
	pipeline := r.Chip.Clock.Duration(d.chip.Pipeline.Tick())
	return float64(l.echo()+pipeline) + transferTime(d.Lanes.MTU, d.gbps)
}

// adviseLinks warns of links that something other than their buffers keeps below their rate.
func (r *resolver) adviseLinks() {
	crossbar := func(d *draft) float64 {
		return 8 * float64(d.chip.Datapath) * float64(r.Chip.Clock) / float64(units.GHz)
	}
	fastest := r.byHost[0] // beside its crossbar
	for _, d := range r.cabled() {
		if d.gbps/crossbar(d) > fastest.gbps/crossbar(fastest) {
			fastest = d
		}
		trip, block := r.roundTrip(d), d.Link.CreditBlock
		lasts := func(block units.Bytes) float64 { return transferTime(units.Bytes(sim.CreditLimit)*block, d.gbps) }
		if lasts(block) >= trip {
			continue
		}
		needed := block
		for lasts(needed) < trip && needed < sim.MaxCreditBlock {
			needed *= 2
		}
		remedy := "raise credit_block to " + quantity.FormatSize(needed) + " and the buffers with it, or spread the traffic over more VLs"
		if lasts(needed) < trip {
			remedy = "shorten the cable, or spread the traffic over more VLs"
		}
		d.origins["length"].warn(fmt.Sprintf("%s a credit round trip of about %s, too long for the limit of %d blocks (%s): one VL gets at most about %.2g%% of %.4g Gb/s, however large its buffer",
			d.linksHave(), roughly(trip), sim.CreditLimit, quantity.FormatSize(units.Bytes(sim.CreditLimit)*block), min(99, 100*lasts(block)/trip), d.gbps), remedy)
	}
	if crossbar(fastest) < fastest.gbps {
		r.root.get("chip.datapath").warn(fmt.Sprintf("the crossbar moves %.4g Gb/s a port, but %s %.4g Gb/s", crossbar(fastest), fastest.linksHave(), fastest.gbps),
			"raise chip.datapath or chip.clock, unless that is the point of the study")
	}
}

// adviseWindow warns of traffic that a given window leaves out.
func (r *resolver) adviseWindow() {
	if r.Run.UntilDone {
		return
	}
	for i := range r.Traffic {
		r.adviseEntry(&r.Traffic[i], r.entries[i])
	}
}

func (r *resolver) adviseEntry(t *Traffic, entry value) {
	if t.Workload != nil {
		r.adviseWorkload(t, entry)
		return
	}
	if t.List != nil {
		r.adviseList(t, entry)
		return
	}
	interval := r.pace(t)
	finish, _ := r.Run.end()
	switch {
	case r.Run.endsBy(t.Start):
		entry.get("start").warn("the entry starts after the run ends at "+quantity.FormatDuration(finish), "start it earlier, or raise run.duration")
	case r.Run.AutoWarmup: // it ends before such an entry starts
	case t.end(interval) <= float64(r.Run.Warmup) && (t.Pattern != PingPong || t.Stop != 0 && t.Stop <= r.Run.Warmup):
		entry.warn(fmt.Sprintf("it makes its last message at about %s, before the warm-up ends, so the window may see none of it", roughly(t.end(interval))),
			"set run.warmup to 0, or start the entry later")
	}
}
