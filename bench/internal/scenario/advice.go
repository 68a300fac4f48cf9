package scenario

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// A window should hold this many of its longest message, of its longest round
// trip, and of each entry's messages.
const enough = 10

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
		lasts := func(block units.Bytes) float64 { return transferTime(units.Bytes(model.CreditLimit)*block, d.gbps) }
		if lasts(block) >= trip {
			continue
		}
		needed := block
		for lasts(needed) < trip && needed < model.MaxCreditBlock {
			needed *= 2
		}
		remedy := "raise credit_block to " + quantity.FormatSize(needed) + " and the buffers with it, or spread the traffic over more VLs"
		if lasts(needed) < trip {
			remedy = "shorten the cable, or spread the traffic over more VLs"
		}
		d.origins["length"].warn(fmt.Sprintf("%s a credit round trip of about %s, too long for the limit of %d blocks (%s): one VL gets at most about %.2g%% of %.4g Gb/s, however large its buffer",
			d.linksHave(), roughly(trip), model.CreditLimit, quantity.FormatSize(units.Bytes(model.CreditLimit)*block), min(99, 100*lasts(block)/trip), d.gbps), remedy)
	}
	if crossbar(fastest) < fastest.gbps {
		r.root.get("chip.datapath").warn(fmt.Sprintf("the crossbar moves %.4g Gb/s a port, but %s %.4g Gb/s", crossbar(fastest), fastest.linksHave(), fastest.gbps),
			"raise chip.datapath or chip.clock, unless that is the point of the study")
	}
}

// adviseWindow warns of a measured window that will not show what the traffic does.
func (r *resolver) adviseWindow() {
	if r.Run.UntilDone || len(r.Traffic) == 0 {
		return
	}
	var trip float64
	for i := range r.Traffic {
		t := &r.Traffic[i]
		r.adviseEntry(t, r.entries[i])
		for _, d := range slices.Concat(r.draftsOf(t.From), r.draftsOf(t.To), r.trunksOf(t.From, t.To)) {
			trip = max(trip, r.roundTrip(d))
		}
	}
	window, warmup := float64(r.Run.Duration), float64(r.Run.Warmup)
	switch {
	case window < enough*trip:
		r.root.get("run.duration").warn(fmt.Sprintf("the window of %s is short beside a credit round trip of about %s", quantity.FormatDuration(r.Run.Duration), roughly(trip)),
			"use "+roughly(2*enough*trip)+" or more")
	case warmup < trip && window < enough*enough*trip:
		r.root.get("run.warmup").warn(fmt.Sprintf("it ends within the first credit round trip of about %s, so the window includes the filling of the links", roughly(trip)),
			"use "+roughly(2*trip)+" or more")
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
	longest, interval := r.pace(t)
	window, finish := quantity.FormatDuration(r.Run.Duration), r.Run.Warmup+r.Run.Duration
	switch {
	case t.Start >= finish:
		entry.get("start").warn("the entry starts after the run ends at "+quantity.FormatDuration(finish), "start it earlier, or raise run.duration")
	case t.end(interval) <= float64(r.Run.Warmup) && (t.Pattern != PingPong || t.Stop != 0 && t.Stop <= r.Run.Warmup):
		entry.warn(fmt.Sprintf("it makes its last message at about %s, before the warm-up ends, so the window may see none of it", roughly(t.end(interval))),
			"set run.warmup to 0, or start the entry later")
	case float64(r.Run.Duration) < enough*longest:
		entry.get("size").warn(fmt.Sprintf("a message of %s takes about %s on the wire, so the window of %s is too short to see many complete",
			quantity.FormatSize(t.largestMessage()), roughly(longest), window), "raise run.duration to "+roughly(2*enough*longest)+" or more")
	case !t.Finite() && float64(len(t.From))*float64(r.Run.Duration) < enough*interval:
		entry.get("load").warn(fmt.Sprintf("each sender makes a message about every %s, so the window of %s is too short to see many", roughly(interval), window),
			"raise the load or run.duration")
	}
}
