package measure

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/result"
)

// CostAt returns the cost of a plan's switches if they carried what they did in a run with other sizes, or nil if one
// is a user's own model. It counts framing as bytes and leaves the engines idle, so its power is only near that of a run.
func CostAt(p *plan.Plan, r *result.Result) *result.Cost {
	net := p.Network()
	chips := idleChips(p, net)
	if chips == nil {
		return nil
	}
	nodes, bytesPerSecond := map[string]sim.NodeID{}, map[sim.End]float64{}
	for i := range net.Switches {
		nodes[net.Switches[i].Name] = sim.NodeID(i)
	}
	for i := range net.Links {
		for _, end := range net.Links[i].Ends {
			bytesPerSecond[end] = net.Links[i].Rate.Gbps() * 1e9 / 8
		}
	}
	perSecond := Ratio(1e9, r.Window.LengthNS)
	for _, port := range r.Ports {
		at := sim.End{Node: nodes[port.Switch], Port: port.Port}
		c := &chips[at.Node]
		c.Received.Bytes += port.RxUtilization * bytesPerSecond[at]
		c.Sent.Bytes += port.TxUtilization * bytesPerSecond[at]
		for _, lane := range port.VLs {
			c.Received.Packets += float64(lane.RxPackets) * perSecond
			c.Sent.Packets += float64(lane.TxPackets) * perSecond
			c.Reread.Add(float64(lane.Rereads)*perSecond, float64(lane.RereadBytes)*perSecond)
		}
	}
	for _, core := range r.Cores {
		c := &chips[nodes[core.Switch]]
		for i, m := range c.Memories() {
			c.Written[m.Kind] += float64(core.Memories[i].Written) * perSecond
			c.Read[m.Kind] += float64(core.Memories[i].Read) * perSecond
		}
	}
	all, _ := p.Cost.Of(chips)
	return all
}
