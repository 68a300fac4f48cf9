package scenario

import "github.com/ibchip/ibchip/internal/quantity"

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
