package measure

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/serdes"
)

// faults adds up a port's errors, discards and replays. It leaves out the counters that only detail another.
func faults(c *sim.Counters) uint64 {
	return c.PortRcvErrors + c.PortRcvRemotePhysicalErrors + c.PortRcvSwitchRelayErrors + c.PortXmitDiscards +
		c.PortXmitConstraintErrors + c.PortRcvConstraintErrors + c.VL15Dropped + c.LinkDownedCounter + c.PortXmitReplays
}

// errorCounters covers all ports, with a cable or not. It returns nil if nothing went wrong and no packet was marked.
func errorCounters(n *Network, allPorts bool) *result.ErrorCounters {
	var ports, faulty []*Port
	var marks uint64
	for i := range n.nodes {
		for j := range n.nodes[i].ports {
			p := &n.nodes[i].ports[j]
			ports, marks = append(ports, p), marks+p.Counters().PortXmitFECNMarks
			if faults(p.Counters()) > 0 {
				faulty = append(faulty, p)
			}
		}
	}
	if len(faulty) == 0 && marks == 0 {
		return nil
	}
	all := &result.ErrorCounters{Ports: []result.ErrorPort{}}
	totals := reflect.ValueOf(&all.Totals).Elem() // so that a new counter cannot be left out
	for _, p := range ports {
		counters := reflect.ValueOf(p.Counters()).Elem()
		for i := range counters.NumField() {
			totals.Field(i).SetUint(totals.Field(i).Uint() + counters.Field(i).Uint())
		}
	}
	slices.SortStableFunc(faulty, func(a, b *Port) int { return cmp.Compare(faults(b.Counters()), faults(a.Counters())) })
	if !allPorts && len(faulty) > listedPorts {
		faulty, all.PortsLeftOut = faulty[:listedPorts], len(faulty)-listedPorts
	}
	for _, p := range faulty {
		r := result.ErrorPort{Node: p.Node.Name, Port: p.Number, Counters: *p.Counters()}
		if p.Peer != nil {
			r.Peer = p.Peer.Node.Name
		}
		all.Ports = append(all.Ports, r)
	}
	return all
}

// linkErrors returns the kinds of link that have a bit error rate, the worst first.
func linkErrors(p *plan.Plan, n *Network) (kinds []result.LinkErrors) {
	index, rates := map[result.LinkErrors]int{}, []serdes.Errors{}
	for i := range n.Model.Links {
		far := n.Port(n.Model.Links[i].Ends[1])
		settings := linkSettings(p, n.Model, i)
		l := &settings.Link
		if l.BER == 0 {
			continue
		}
		kind := result.LinkErrors{
			Speed: l.Speed, Lanes: l.Width, FEC: l.Code(), BER: l.BER, Retransmission: l.Retransmission, PacketBytes: settings.FullPacket(),
		}
		k, known := index[kind]
		if !known {
			e := l.Errors(l.BER)
			k, index[kind] = len(kinds), len(kinds)
			kind.CodewordErrorRate, kind.ResidualBER, kind.PacketErrorRate = e.Codeword, e.Residual, e.Packet(kind.PacketBytes)
			kinds, rates = append(kinds, kind), append(rates, e)
		}
		kinds[k].Links++
		kinds[k].ExpectedPackets += expectedErrors(far.Peer, rates[k])
		kinds[k].ExpectedPackets += expectedErrors(far, rates[k])
	}
	slices.SortStableFunc(kinds, func(a, b result.LinkErrors) int { return cmp.Compare(b.PacketErrorRate, a.PacketErrorRate) })
	return kinds
}

// expectedErrors returns how many of the packets that a port sent should have met an error.
func expectedErrors(p *Port, e serdes.Errors) (packets float64) {
	for l := range p.Lanes {
		if sent := l.Stats().SentPackets; sent > 0 {
			packets += float64(sent) * e.Packet(l.MeanLength()+l.Link.Framing)
		}
	}
	return packets
}

// ExpectedErrors returns how many packets bit errors should have hit in the window, on all links.
func (f *Figures) ExpectedErrors() (packets float64) {
	for _, kind := range f.LinkErrors {
		packets += kind.ExpectedPackets
	}
	return packets
}
