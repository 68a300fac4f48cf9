package scenario

import (
	"math"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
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
	wire := func(payload units.Bytes, d *draft) float64 {
		return transferTime(t.PacketLength(payload)+d.Link.Framing, d.gbps)
	}
	delay := func(l *Link) units.Duration { return l.CableDelay() + l.PHYLatency + l.FECLatency() }
	full := max(0, size-1) / t.MTU
	rest := size - full*t.MTU
	// The first and the last packet start on the latest link at these times,
	// cables aside. The full packets are spaced by the slowest link so far.
	spacing, fixed := wire(t.MTU, in), delay(&in.Link)
	first, last := 0.0, float64(full)*spacing
	for _, out := range way {
		pipeline := float64(r.Chip.Clock.Duration((out.chip.Pipeline + units.Cycle(out.chip.Iterations)).Tick()))
		through := func(payload units.Bytes) float64 {
			if out.chip.Forwarding == asic.CutThrough {
				return max(transferTime(lrh, in.gbps)+pipeline, wire(payload, in)-wire(payload, out))
			}
			return wire(payload, in) + pipeline
		}
		first, last, spacing = first+through(t.MTU), last+through(rest), max(spacing, wire(t.MTU, out))
		if full > 0 {
			last = max(last, first+float64(full-1)*spacing+wire(t.MTU, out))
		}
		in, fixed = out, fixed+delay(&out.Link)
	}
	return units.Duration(math.Round(last+wire(rest, in))) + fixed + in.Host.Latency
}
