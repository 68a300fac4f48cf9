package scenario

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
)

// following lists the keys whose filled-in value follows from others, which the layers of a fabric may change.
var following = []string{
	"chip.sl2vl", "chip.vlarb.high", "chip.vlarb.low", "chip.vlarb.high_limit", "host.buffer",
}

// asWritten returns a value in the form that encoding/json prints.
func asWritten(n *document.Node) any {
	switch n.Kind {
	case document.Scalar:
		if number, err := strconv.ParseInt(n.Text, 10, 32); err == nil && strconv.FormatInt(number, 10) == n.Text {
			return number
		}
		return n.Text
	case document.Null:
		return nil
	case document.List:
		items := make([]any, len(n.Children))
		for i, child := range n.Children {
			items[i] = asWritten(child)
		}
		return items
	default:
		o := object{}
		for _, child := range n.Children {
			o = append(o, member{child.Key, asWritten(child)})
		}
		return o
	}
}

// keepLayers notes what the filled-in scenario takes as it was written. Filling
// in a fabric's exceptions would take an entry for each kind of cable.
func (r *resolver) keepLayers() {
	if r.Fabric.Topology == Single && r.qos == nil {
		return
	}
	keep := func(key string) bool {
		v := r.root.get(key)
		if v.given() && (v.node.Kind == document.Scalar || len(v.node.Children) > 0) {
			r.written = append(r.written, member{key, asWritten(v.node)})
			return true
		}
		return false
	}
	r.Links = nil
	links, tiers, chips := keep("links"), keep("tiers"), keep("chips")
	if !links && !tiers && !chips && r.qos == nil && len(r.cableKeys) == 0 {
		return
	}
	for _, key := range following {
		if !keep(key) {
			r.written = append(r.written, member{key, nil})
		}
	}
	// Of these, the common port has kept only what it can use.
	keep("chip.vls")
	for _, key := range []string{"chip.buffer.per_vl", "chip.buffer.egress"} {
		if v := r.root.get(key); v.given() && v.node.Kind == document.List {
			keep(key)
		}
	}
	for i, pool := range []sim.Pool{r.Chip.Lanes.Shared, r.Chip.Shared} {
		for _, suffix := range []string{capSuffix, alphaSuffix} {
			if pool.Size == 0 {
				keep("chip." + poolKey([]string{portPool, chipPool}[i], suffix))
			}
		}
	}
}

// with returns the object with a value at a dotted key.
func (o object) with(m member) object {
	key, rest, deeper := strings.Cut(m.key, ".")
	i := slices.IndexFunc(o, func(other member) bool { return other.key == key })
	if i < 0 {
		return append(o, m)
	}
	if inner, ok := o[i].value.(object); ok && deeper {
		m.value = inner.with(member{rest, m.value})
	}
	o[i].value = m.value
	return o
}
