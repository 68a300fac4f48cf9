package plan

import (
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/units"
)

// idleHosts works out how long flows take between hosts that have nothing else to do. It looks each host's adapter up once.
type idleHosts struct {
	ports *portMap
	known map[int]*idleHost
}

type idleHost struct {
	*port
	adapter scenario.Adapter
	costs   process.Costs
}

func (all idleHosts) of(host int) *idleHost {
	if all.known[host] == nil {
		p := all.ports.byHost[host]
		all.known[host] = &idleHost{p, p.Adapter(false), p.Costs(all.ports.common.chip.Clock, false)}
	}
	return all.known[host]
}

// flowTime returns how long a flow takes if only its hosts, the wires and the pipelines hold it up. It leaves its switches by way.
func (all idleHosts) flowTime(t *Traffic, row int32, m closedform.Message, way []*port) units.Duration {
	f := &t.FlowFile.Flows[row]
	from, to := all.of(f.From), all.of(f.To)
	path := idlePath(from.port, way)
	if bus := from.adapter.PCIe; bus.Bits != 0 {
		path.Interval = closedform.WireTime(t.MTU, bus.Gbps())
	}
	if drain := to.Drain(); drain != to.Host.Drain {
		path.DrainGbps = drain.Gbps()
	}
	time, inHosts := path.Time(m)+to.adapter.Latency+to.Host.Latency, t.Lead(&from.costs, f.Size)
	if t.Handshakes(&from.costs, f.Size) {
		request := closedform.Message{LastLength: scenario.Send.PacketLength(process.HandshakeSize)}
		time += path.Time(request) + idlePath(to.port, all.ports.hops(f.To, f.From, uint32(row))).Time(request)
		inHosts += from.costs.Handshake(&to.costs)
	}
	return time + all.ports.common.chip.Clock.Duration(inHosts)
}

func idlePath(in *port, way []*port) closedform.Path {
	wire := func(p *port) closedform.Wire {
		return closedform.Wire{Gbps: p.gbps, Framing: p.Link.Sim.Framing, Delay: p.Link.Sim.Delay()}
	}
	path := closedform.Path{First: wire(in)}
	for _, out := range way {
		path.Legs = append(path.Legs, closedform.Leg{Chip: out.idleChip(), Out: wire(out)})
	}
	return path
}
