package scenario

import (
	"fmt"
	"math"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// checkLanes refuses traffic that could never get through its ports.
func (r *resolver) checkLanes() {
	for i := range r.Traffic {
		t := &r.Traffic[i]
		if t.List != nil {
			continue // setList has checked it
		}
		if t.Op.Reliable() {
			r.checkReturns(t, r.entries[i])
			continue
		}
		// A partner answers, so under ping-pong each host both sends and receives.
		both := t.Pattern == PingPong
		for _, d := range r.draftsOf(t.From) {
			d.checkLane(t, r.entries[i], true, both)
		}
		for _, d := range r.draftsOf(t.To) {
			d.checkLane(t, r.entries[i], both, true)
		}
		for _, d := range r.trunksOf(t.From, t.To) {
			d.checkLane(t, r.entries[i], true, true)
		}
	}
}

// cabled returns the distinct ports that have a cable.
func (r *resolver) cabled() []*draft { return append(r.draftsOf(r.allHosts()), r.trunks...) }

func (r *resolver) draftsOf(hosts []int) []*draft {
	var drafts []*draft
	for _, h := range hosts {
		if d := r.byHost[h]; !slices.Contains(drafts, d) {
			drafts = append(drafts, d)
		}
	}
	return drafts
}

func (d *draft) checkLane(t *Traffic, entry value, sends, receives bool) {
	if d.Host.Tables != nil && sends { // the host has tables of its own
		host := *d
		host.Lanes.SL2VL, host.Lanes.VLArb, host.Host.Tables = d.Host.Tables.SL2VL, d.Host.Tables.VLArb, nil
		host.checkLane(t, entry, true, false)
		if !receives {
			return
		}
		sends = false
	}
	vl, l := t.VL(&d.Port), &d.Lanes
	holds := func(key string, size units.Bytes) { d.checkRoom(t, entry, key, vl, size) }
	switch {
	case t.Op == SMP:
		holds("buffer.vl15", l.VL15)
	case vl == units.VL15:
		d.origins["sl2vl"].warn(fmt.Sprintf("it maps SL %d to VL 15, so packets of %s are dropped", t.SL, entry.key), "map that SL to a data VL if they should arrive")
		return
	case int(vl) >= l.VLs:
		d.origins["sl2vl"].fail(fmt.Sprintf("%s uses SL %d, which maps to VL %d, but %s only %d VLs", entry.key, t.SL, vl, d.linksHave(), l.VLs),
			fmt.Sprintf("map that SL to a VL below %d, or raise vls", l.VLs))
	case !(served(l.VLArb.High) | served(l.VLArb.Low)).Has(vl):
		d.origins["vlarb.low"].fail(fmt.Sprintf("%s uses SL %d on VL %d, which has no weight in either arbitration table and would never be sent", entry.key, t.SL, vl),
			fmt.Sprintf("add %d:%d to a table, or use another SL", vl, defaultWeight))
	default:
		if d.peer != nil { // what leaves by this port waits at the far end
			d.peer.checkRoom(t, entry, "buffer.per_vl", vl, d.peer.Lanes.Input[vl])
		} else if sends {
			holds("buffer.per_vl", l.Input[vl])
		}
		if receives {
			holds("buffer.egress", l.Egress[vl])
		}
	}
	if receives && d.peer == nil {
		holds("host.buffer", d.Host.Buffer)
	}
}

func (d *draft) checkRoom(t *Traffic, entry value, key string, vl units.VL, size units.Bytes) {
	length, block := t.largestPacket(), d.Link.CreditBlock
	if t.Op == SMP {
		block = sim.MinCreditBlock // VL15 has no credits, so the link's block does not matter
	}
	at, has := d.origins[key], quantity.FormatSize(size)
	if d.halfMemory && key != "host.buffer" {
		has = "a split port's half, " + has + ","
	}
	if key == "buffer.egress" { // counted in bytes
		if size < length {
			at.fail(fmt.Sprintf("%s on VL %d cannot hold a packet of %s", has, vl, entry.key),
				"use at least "+quantity.FormatSize(length)+", or a smaller mtu or message")
		}
		return
	}
	need := units.Bytes(units.BlocksOf(length, block)) * block
	if size >= need {
		return
	}
	if !at.given() { // the default is too small only for a large credit block
		at.at = d.origins["credit_block"].at
	}
	remedy := "use at least " + quantity.FormatSize(need)
	if t.Op != SMP && length > block {
		remedy += ", or a smaller mtu or message"
	}
	if key == "buffer.per_vl" && d.Lanes.Shared.Size+d.chipPool.Size > 0 {
		remedy += "; a pool may be empty, so the reserve must hold a packet alone"
	}
	at.fail(fmt.Sprintf("%s on VL %d cannot hold a packet of %s, whose %d bytes take %s in blocks of %s",
		has, vl, entry.key, length, quantity.FormatSize(need), quantity.FormatSize(block)), remedy)
}

// linksHave is the subject and verb of a sentence about the draft's links.
func (d *draft) linksHave() string {
	if d.peer != nil {
		return "links between switches, such as " + document.Printable(d.cable) + ", have"
	}
	if len(d.hosts) == 1 {
		return fmt.Sprintf("the link of host %d has", d.hosts[0])
	}
	return "the links of hosts " + quantity.FormatHosts(d.hosts) + " have"
}

func (t *Traffic) largestMessage() units.Bytes {
	var size units.Bytes
	for _, w := range t.Sizes {
		size = max(size, w.Size)
	}
	return size
}

func (t *Traffic) largestPacket() units.Bytes {
	return t.PacketLength(min(t.largestMessage(), t.MTU)) + t.Extensions(0)
}

// The estimates below are in picoseconds, as floats because they may be absurdly long.

// wireTime returns the time that a message of the entry takes on a link.
func (t *Traffic) wireTime(size units.Bytes, link *Link, gbps float64) float64 {
	bytes := size / t.MTU * (t.PacketLength(t.MTU) + link.Framing)
	if rest := size % t.MTU; rest != 0 || size == 0 {
		bytes += t.PacketLength(rest) + link.Framing
	}
	return transferTime(bytes+t.Extensions(size), gbps)
}

func transferTime(n units.Bytes, gbps float64) float64 {
	return 8 * float64(n) / gbps * float64(units.Nanosecond)
}

// pace returns the mean time from one message to the next, for the entry's slowest sender.
func (r *resolver) pace(t *Traffic) (interval float64) {
	for _, d := range r.draftsOf(t.From) {
		var sum, weights float64
		for _, w := range t.Sizes {
			sum, weights = sum+w.Weight*t.wireTime(w.Size, &d.Link, d.gbps), weights+w.Weight
		}
		interval = max(interval, sum/weights/t.Load)
	}
	if t.Period != 0 {
		interval *= float64(t.Period) / float64(t.Burst)
	}
	return interval
}

// end returns when the entry is expected to make its last message, if nothing holds it up.
func (t *Traffic) end(interval float64) float64 {
	end := math.Inf(1)
	if t.Stop != 0 {
		end = float64(t.Stop)
	}
	if t.Messages != 0 {
		end = min(end, float64(t.Start)+float64(t.Messages)*interval)
	}
	return end
}

// checkLength holds a run until done to the limit on a timed one.
func (r *resolver) checkLength() {
	if !r.Run.UntilDone {
		return
	}
	for i := range r.Traffic {
		t := &r.Traffic[i]
		if t.List != nil || !t.Finite() {
			continue // it has limits of its own, or does not hold the run up
		}
		if interval := r.pace(t); t.end(interval) > float64(maxTime) {
			r.entries[i].get("messages").fail(
				fmt.Sprintf("sending them would take about %s of simulated time, and the limit is %s", roughly(t.end(interval)), quantity.FormatDuration(maxTime)),
				"send fewer, raise the load, or give run.duration a time")
		}
	}
}

// roughly prints an estimate with two significant digits.
func roughly(time float64) string {
	if time > float64(maxTime) {
		return fmt.Sprintf("%.0fs", time/float64(units.Second))
	}
	step := math.Pow10(max(0, int(math.Log10(max(time, 1)))-1))
	return quantity.FormatDuration(units.Duration(math.Round(time/step) * step))
}
