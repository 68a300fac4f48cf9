package scenario

import (
	"slices"

	"github.com/ibchip/ibchip/bench/internal/flowfile"
	"github.com/ibchip/ibchip/internal/quantity"
)

// readAdaptive reads which SLs may choose their ports, and returns the filled-in keys.
func (r *resolver) readAdaptive(v value) object {
	adaptive, sls := v.get("adaptive"), v.get("adaptive_sls")
	text := "all"
	if sls.given() {
		text = sls.commaList()
	}
	levels, err := quantity.ParseHosts(text, serviceLevels)
	if err != nil {
		sls.fail(quantity.Quote(text)+" is not a set of SLs", "use SLs from 0 to 15, as in 0-2,5, or all")
	}
	switch on := adaptive.flag(false); {
	case !on && sls.given():
		sls.warn("it has no effect while fabric.adaptive is false", "set that to true, or remove this key")
	case !on:
	case r.Fabric.Topology == Single:
		adaptive.warn("it has no effect, since one switch has one way to each host", "remove it, or give the fabric a topology")
	case v.get("lfts").given():
		adaptive.fail("imported tables give one port for each LID, and no rule for choosing others", "replace lfts by a routing, or use false")
	default:
		for _, sl := range levels {
			r.Fabric.AdaptiveSLs |= 1 << sl
		}
		return object{{"adaptive", true}, {"adaptive_sls", quantity.FormatHosts(levels)}}
	}
	return object{{"adaptive", false}}
}

// mayAdapt reports whether the fabric would let some packets of a generated entry, or of flows, choose their ports.
func (s *Scenario) mayAdapt(t *Traffic) bool {
	return t.Replay == nil && t.Pattern != Multicast && t.Op != SMP && s.Fabric.AdaptiveSLs&t.serviceLevels() != 0
}

// adaptEntry gives an entry the defaults under which reordering loses none of its messages.
func (r *resolver) adaptEntry(t *Traffic, entry value) {
	key := entry.get("adaptive")
	if !r.mayAdapt(t) {
		if key.flag(false) {
			key.warn("it has no effect: the fabric does not route this entry adaptively", "see fabric.adaptive and fabric.adaptive_sls, or remove this key")
		}
		return
	}
	key = r.migrated(key, "traffic.NAME.adaptive")
	if t.spansPackets() && key.flag(true) && !r.migrated(entry.get("op"), "traffic.NAME.op").given() {
		t.Op = RDMAWrite
	}
	t.ByTable = !key.flag(t.Op.Reliable() || !t.spansPackets())
}

// spansPackets reports whether some of the entry's messages have several packets.
func (t *Traffic) spansPackets() bool {
	if t.Workload != nil {
		return slices.ContainsFunc(t.Workload.Flows, func(f flowfile.Flow) bool { return f.Size > t.MTU })
	}
	return t.largestMessage() > t.MTU
}
