package measure

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

func portResults(ports []*Port) []result.PortResult {
	results := []result.PortResult{}
	for _, p := range ports {
		r := result.PortResult{
			Switch: p.Node.Name, Port: p.Number, Peer: p.Peer.Node.Name,
			RxUtilization: p.Peer.Utilization, TxUtilization: p.Utilization, Counters: *p.Counters(), VLs: []result.VLResult{},
		}
		for l := range p.Lanes {
			r.VLs = append(r.VLs, vlResult(l))
		}
		if size := p.Settings().Shared.Size; size > 0 {
			r.Pool = new(poolOccupancy(size, p.Pool()))
		}
		results = append(results, r)
	}
	return results
}

func vlResult(l Lane) result.VLResult {
	settings, s := l.Settings(), l.Stats()
	r := result.VLResult{
		VL:        l.VL,
		Input:     result.Occupancy{Capacity: l.MostInput(), Reserve: settings.Input[l.VL], Mean: s.Input.Mean, P99: s.Input.P99, Peak: s.Input.Peak},
		Egress:    result.EgressOccupancy{Capacity: l.MostEgress(), Mean: s.Egress.Mean, Peak: s.Egress.Peak},
		RxPackets: l.Far().Stats().SentPackets, TxPackets: s.SentPackets, TxUtilization: l.Sending(),
		Rereads: s.Rereads.Count, RereadBytes: s.Rereads.Bytes,
		CreditStall: l.Stall(), PeerCreditStall: l.Far().Stall(), Wait: l.Net.Window.MeanWait(s.Wait, s.SentPackets),
	}
	if chip := l.Node.Switch; chip.Organisation == sim.SharedMemory {
		r.EgressReserve = chip.EgressReserve(settings, l.VL)
	}
	r.Wait.HeadOfLine = l.Far().HeadOfLineWait()
	return r
}

func poolOccupancy(capacity units.Bytes, o sim.Occupancy) result.PoolOccupancy {
	return result.PoolOccupancy{Capacity: capacity, Mean: o.Mean, Peak: o.Peak}
}

func chipPools(c *Counts) []result.ChipPool {
	pools := []result.ChipPool{}
	for i := range c.Network.Switches {
		if s := &c.Network.Switches[i]; s.Shared.Size > 0 {
			pools = append(pools, result.ChipPool{Switch: s.Name, Pool: poolOccupancy(s.Shared.Size, c.Stats.Pools[i])})
		}
	}
	return pools
}
