package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// List is stimulus that is given packet by packet. Each packet is a message.
type List struct {
	BackToBack bool     // a sender's packet is created when its predecessor starts, whatever its time
	Scripts    []Script // by position in From
}

// Listed is a packet with its time.
type Listed struct {
	At     units.Duration // from the entry's start
	Packet packet.Packet  // without what the sending host adds: its identity, flow and times
}

// Script is what one host sends of a List.
type Script struct {
	Packets       []*Listed            // empty only for a FlowFile; times never fall
	VL            units.VL             // of those that the link has, the one with the most bytes
	Paths         map[Path]units.Bytes // the bytes that the switch may forward, each copy counted
	Bytes         units.Bytes
	WireBytes     units.Bytes // of Packets
	IgnoresCredit bool        // some of its packets go with or without credit
	Copies        int         // the hosts that get each of its multicast packets; at least 1
}

// Path is a way through the switch.
type Path struct {
	In, Out units.VL // Out is by the output's own table
	SL      units.SL
	Host    int
}

// ignoringCredit returns the hosts that send some packets with or without credit.
func ignoringCredit(traffic []Traffic) (hosts []int) {
	for i := range traffic {
		if t := &traffic[i]; t.List != nil {
			for position := range t.List.Scripts {
				if t.List.Scripts[position].IgnoresCredit {
					hosts = append(hosts, t.From[position])
				}
			}
		}
	}
	return scenario.SortedSet(hosts)
}

// count adds to the bytes of a VL, and keeps s.VL the one with the most.
func (s *Script) count(byVL *[16]units.Bytes, vl units.VL, bytes units.Bytes) {
	byVL[vl] += bytes
	if byVL[vl] > byVL[s.VL] {
		s.VL = vl
	}
}

// meanLoad returns the load of senders whose wires are busy for so long in all. It stays under 1, which would mean backlogged.
func meanLoad(busy, span float64, senders int) float64 {
	return min(busy/span/float64(senders), 1-scenario.MinLoad)
}

// addPackets makes the packets list, which is at v, one more traffic entry. It needs every route.
func addPackets(traffic []Traffic, trains []scenario.Train, v schema.Value, ports *portMap, lids *lidMap, names *scenario.Names) []Traffic {
	if len(trains) == 0 {
		return traffic
	}
	f, bySender := ports.fabric, map[int][]*Listed{}
	for i := range trains {
		t := &trains[i]
		t.Bind(names)
		t.FillHeaders(f.LID(t.From), f.LID(t.To), f.Key(t.From, t.Partition).PKey(), &ports.byHost[t.From].Port)
		for n := range t.Count {
			bySender[t.From] = append(bySender[t.From], &Listed{t.At + units.Duration(n)*t.Spacing, t.Packet(n)})
		}
	}
	for _, packets := range bySender {
		slices.SortStableFunc(packets, func(a, b *Listed) int { return cmp.Compare(a.At, b.At) })
	}
	t := Traffic{Traffic: scenario.Traffic{Name: scenario.PacketsName, Pattern: scenario.Directed, Where: v}}
	setList(&t, bySender, ports, lids)
	return append(traffic, t)
}

// setList gives an entry its packets, and the figures that describe generated traffic, once their LIDs have routes.
// It knows nothing of where the packets came from, so any new source of packets can call it.
func setList(t *Traffic, bySender map[int][]*Listed, ports *portMap, lids *lidMap) {
	t.List = &List{BackToBack: t.Replay.BackToBack}
	t.From, t.QPs, t.MTU, t.Load = slices.Sorted(maps.Keys(bySender)), 1, scenario.MaxMTU, 1
	var span, busy float64
	var uncredited int
	for _, h := range t.From {
		s, without := newScript(t.Where.Key, h, bySender[h], ports, lids)
		t.List.Scripts, uncredited = append(t.List.Scripts, s), uncredited+without
		t.Messages = max(t.Messages, int64(len(s.Packets)))
		for path := range s.Paths {
			t.To = append(t.To, path.Host)
		}
		p := ports.byHost[h]
		wire := transferTime(s.WireBytes, p.gbps)
		span, busy = max(span, wire, float64(s.Packets[len(s.Packets)-1].At)), busy+wire
	}
	t.To = scenario.SortedSet(t.To)
	if len(t.To) == 0 {
		t.To = t.From // everything is dropped, but no host set is empty
	}
	if !t.List.BackToBack {
		t.Load = meanLoad(busy, span, len(t.From))
	}
	if uncredited != 0 {
		t.Where.Warn("it sends "+counted(uncredited, "packet")+" without credit, on a VL that the link lacks, that has no arbitration weight or whose buffer is too small",
			"the switch may drop them, so change vls, vlarb or buffer.per_vl if they should arrive")
	}
}

// newScript sums up a sender's packets, and counts those that must go without credit.
func newScript(owner string, host int, packets []*Listed, ports *portMap, lids *lidMap) (s Script, uncredited int) {
	s = Script{Packets: packets, Paths: map[Path]units.Bytes{}, Copies: 1}
	in := ports.byHost[host]
	block := in.Link.Sim.CreditBlock
	var byVL [16]units.Bytes
	for _, l := range packets {
		p := &l.Packet
		s.Bytes, s.WireBytes = s.Bytes+p.Length, s.WireBytes+in.Link.Sim.WireBytes(p.Length)
		if p.Flags&packet.IgnoreCredit == 0 && !in.Credited(p.VL, p.Length) {
			uncredited++
		}
		s.IgnoresCredit = s.IgnoresCredit || p.Flags&packet.IgnoreCredit != 0 || uncredited != 0
		if int(p.VL) >= in.Lanes.VLs && p.VL != units.VL15 {
			continue
		}
		s.count(&byVL, p.VL, p.Length)
		enters := p.Flags&(packet.BadLVer|packet.BadLength) == 0 && p.Length <= in.Lanes.MTU+sim.MaxOverhead &&
			(p.VL == units.VL15 || units.Bytes(units.BlocksOf(p.Length, block))*block <= in.Lanes.Input[p.VL])
		copies := 0
		for _, h := range lids.receivers(p.DLID) {
			if h == host {
				continue
			}
			copies++
			if !enters {
				continue
			}
			vl, leaves := ports.byHost[h].exit(owner, p)
			if leaves {
				s.Paths[Path{p.VL, vl, p.SL, h}] += p.Length
			}
			for _, trunk := range ports.between([]int{host}, []int{h}) {
				trunk.exit(owner, p)
			}
		}
		s.Copies = max(s.Copies, copies)
	}
	return s, uncredited
}

// exit returns the VL on which a packet leaves by this port, or false if the switch
// drops it. It refuses a packet that would wait in the egress queue for ever.
func (p *port) exit(owner string, pkt *packet.Packet) (units.VL, bool) {
	if pkt.VL == units.VL15 {
		return pkt.VL, true
	}
	p.byPairs(pkt.SL, func(other *port, _ string) { other.exit(owner, pkt) })
	vl := p.Lanes.SL2VL[pkt.SL]
	switch small, _ := p.tooSmallInCore(vl, pkt.Length); {
	case int(vl) >= p.Lanes.VLs || pkt.Length > min(p.Lanes.Egress[vl], p.Lanes.MTU+sim.MaxOverhead) || small != nil:
		return 0, false
	case !p.Lanes.Serves(vl):
		p.origin("chip.vlarb.low").Fail(fmt.Sprintf("%s has packets of SL %d, which would leave on VL %d, but that has no weight in either arbitration table", owner, pkt.SL, vl),
			fmt.Sprintf("add %d:%d to a table, or map that SL to another VL", vl, defaultWeight))
	case p.peer != nil:
		if size := p.peer.Lanes.Input[vl]; !p.Holds(size, pkt.Length) {
			p.peer.origin("chip.buffer.per_vl").Fail(fmt.Sprintf("%s only %s on VL %d, which cannot hold a packet of %s that has %d bytes",
				p.linksHave(), quantity.FormatSize(size), vl, owner, pkt.Length), "use a larger buffer, or smaller packets")
		}
	case !p.Holds(p.Host.Buffer, pkt.Length):
		block := p.Link.Sim.CreditBlock
		p.origin("host.buffer").Fail(fmt.Sprintf("%s cannot hold a packet of %s that has %d bytes", quantity.FormatSize(p.Host.Buffer), owner, pkt.Length),
			"use at least "+quantity.FormatSize(units.Bytes(units.BlocksOf(pkt.Length, block))*block))
	}
	return vl, true
}
