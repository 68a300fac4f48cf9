package scenario

import (
	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/units"
)

// hops returns the ports by which a connection leaves its switches from one host to another.
func (r *resolver) hops(from, to int, connection uint32) (way []*draft) {
	f := &r.Fabric
	if f.Topology == Single {
		return []*draft{r.byHost[to]}
	}
	if r.byEnd == nil {
		r.byEnd = map[sim.End]*draft{}
		for i, ends := range r.byCable {
			if ends[1] != nil {
				r.byEnd[f.Layout.Cables[i].Ends[0]], r.byEnd[f.Layout.Cables[i].Ends[1]] = ends[0], ends[1]
			}
		}
	}
	for exit := range f.exits(f.Attachment(from).Node, f.Addresses[to].Path(connection)) {
		out := r.byEnd[exit]
		if out == nil {
			out = r.byHost[to]
		}
		way = append(way, out)
	}
	return way
}

// idealTime returns how long a message takes if only the wires and the pipelines hold it up.
func (r *resolver) idealTime(t *Traffic, size units.Bytes, in *draft, way []*draft) units.Duration {
	wire := func(d *draft) closedform.Wire {
		l := &d.Link
		return closedform.Wire{Gbps: d.gbps, Framing: l.Framing, Delay: l.CableDelay() + l.PHYLatency + l.FECLatency()}
	}
	path, last := closedform.Path{First: wire(in)}, in
	for _, last = range way {
		c := last.chip
		chip := closedform.Chip{Clock: r.Chip.Clock, Pipeline: c.Pipeline, Iterations: c.Iterations, StoreAndForward: c.Forwarding == asic.StoreAndForward}
		path.Legs = append(path.Legs, closedform.Leg{Chip: chip, Out: wire(last)})
	}
	full := max(0, size-1) / t.MTU
	message := closedform.Message{FullPackets: int64(full), FullLength: t.PacketLength(t.MTU), LastLength: t.PacketLength(size - full*t.MTU)}
	return path.Time(message) + last.Host.Latency
}
