package scenario

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	maxWithholds = 64
	allDataVLs   = units.VLMask(1<<sim.MaxDataVLs - 1)
)

// Withhold is a time in which a host sends no credit updates for some VLs.
type Withhold struct {
	VLs   units.VLMask
	From  units.Duration
	Until units.Duration // after From; 0 is never
}

var withholdKeys = []string{"vls", "from", "until"}

func readWithholds(v value) (list []Withhold) {
	const example = "write it like [{vls: 0, from: 1us, until: 2us}]"
	if v.node.Kind == document.List && len(v.node.Children) == 0 {
		return nil
	}
	items := v.items()
	if len(items) > maxWithholds {
		v.fail(fmt.Sprintf("it has %d entries, and the limit is %d", len(items), maxWithholds), "give fewer")
		return nil
	}
	for _, item := range items {
		if item.node.Kind != document.Mapping {
			item.fail("expected keys with values, but found "+describe(item.node), example)
			return nil
		}
		for _, n := range item.node.Children {
			if !slices.Contains(withholdKeys, n.Key) {
				item.child(n, document.Printable(n.Key)).fail("unknown key", oneOf(n.Key, withholdKeys))
			}
		}
		w := Withhold{VLs: readVLSet(item.get("vls")), From: item.get("from").time(0, 0, maxTime)}
		if until := item.get("until"); until.given() && !until.is(never) {
			w.Until = until.time(0, 0, maxTime)
			if w.Until <= w.From {
				until.fail("it would end before it starts", "give a time after "+quantity.FormatDuration(w.From)+", or never")
			}
		}
		list = append(list, w)
	}
	return list
}

// readVLSet reads data VLs, written like a set of hosts.
func readVLSet(v value) (mask units.VLMask) {
	if !v.given() {
		return allDataVLs
	}
	text := v.commaList()
	vls, err := quantity.ParseHosts(text, sim.MaxDataVLs)
	if err != nil {
		v.fail(quantity.Quote(text)+" is not a set of data VLs", "use VLs from 0 to 14, as in 0-2,5, or all; VL15 has no credits")
	}
	for _, vl := range vls {
		mask |= units.VL(vl).Mask()
	}
	return mask
}

// adviseWithholds warns of an entry that can have no effect on any link.
func (r *resolver) adviseWithholds() {
	most := slices.MaxFunc(r.drafts, func(a, b *draft) int { return a.Lanes.VLs - b.Lanes.VLs }).Lanes.VLs
	for _, d := range r.drafts {
		for _, w := range d.Host.Withhold {
			if w.VLs&(1<<most-1) == 0 {
				d.origins["host.withhold"].warn(fmt.Sprintf("no link has more than %d VLs, so an entry withholds nothing", most), "raise vls, or name other VLs")
			}
		}
	}
}

func withholdObjects(list []Withhold) []object {
	objects := []object{}
	for _, w := range list {
		var vls []int
		for vl := range w.VLs.All {
			vls = append(vls, int(vl))
		}
		until := never
		if w.Until != 0 {
			until = quantity.FormatDuration(w.Until)
		}
		objects = append(objects, object{{"vls", quantity.FormatHosts(vls)}, {"from", quantity.FormatDuration(w.From)}, {"until", until}})
	}
	return objects
}
