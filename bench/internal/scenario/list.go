package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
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
	Packets []*Listed            // empty only for a Workload; times never fall
	VL      units.VL             // of those that the link has, the one with the most bytes
	Paths   map[Path]units.Bytes // the bytes that the switch may forward, each copy counted
	Bytes   units.Bytes
	Copies  int // the hosts that get each of its multicast packets; at least 1
}

// Path is a way through the switch.
type Path struct {
	In, Out units.VL
	Host    int
}

// NoHost stands for the host of a LID that has no route.
const NoHost = -1

// Credited reports whether a host can ever get the credit and the turn to send a
// packet. If not, the packet must go without, so that the switch sees and judges it.
func (p *Port) Credited(vl units.VL, length units.Bytes) bool {
	return vl == units.VL15 || p.Sending().serves(vl) && p.holds(p.Lanes.Input[vl], length)
}

func (p *Port) has(vl units.VL) bool { return int(vl) < p.Lanes.VLs || vl == units.VL15 }

func (l *Lanes) serves(vl units.VL) bool {
	return int(vl) < l.VLs && (served(l.VLArb.High) | served(l.VLArb.Low)).Has(vl)
}

func (p *Port) holds(buffer, length units.Bytes) bool {
	return units.BlocksOf(length, p.Link.CreditBlock) <= min(units.Blocks(buffer/p.Link.CreditBlock), sim.CreditLimit)
}

// receivers returns the hosts to which the switch's tables send a LID.
func (s *Scenario) receivers(lid units.LID) []int {
	if lid > units.MaxUnicastLID {
		return s.Groups[lid]
	}
	h, routed := s.Routes[lid]
	if !routed {
		h = s.Fabric.owner(lid)
	}
	if port, given := s.Fabric.Routes[lid]; given {
		h = s.Fabric.hostAt(port)
	}
	if h == NoHost || h >= len(s.Ports) {
		return nil
	}
	return []int{h}
}

// setList gives an entry its packets, and the figures that describe generated
// traffic, once their LIDs have routes.
func (r *resolver) setList(t *Traffic, entry value, bySender map[int][]*Listed, backToBack bool) {
	t.List = &List{BackToBack: backToBack}
	t.From, t.QPs, t.MTU, t.Load = slices.Sorted(maps.Keys(bySender)), 1, maxMTU, 1
	var span, busy float64
	var uncredited int
	for _, h := range t.From {
		s, without := r.newScript(entry, h, bySender[h])
		t.List.Scripts, uncredited = append(t.List.Scripts, s), uncredited+without
		t.Messages = max(t.Messages, int64(len(s.Packets)))
		for path := range s.Paths {
			t.To = append(t.To, path.Host)
		}
		d := r.byHost[h]
		wire := transferTime(s.Bytes+units.Bytes(len(s.Packets))*d.Link.Framing, d.gbps)
		span, busy = max(span, wire, float64(s.Packets[len(s.Packets)-1].At)), busy+wire
	}
	slices.Sort(t.To)
	t.To = slices.Compact(t.To)
	if len(t.To) == 0 {
		t.To = t.From // everything is dropped, but no host set is empty
	}
	if !backToBack {
		t.Load = min(busy/span/float64(len(t.From)), 1-minLoad) // load 1 would mean backlogged
	}
	if uncredited != 0 {
		entry.warn(fmt.Sprintf("it sends %s without credit, on a VL that the link lacks, that has no arbitration weight or whose buffer is too small", counted(uncredited, "packet")),
			"the switch may drop them, so change vls, vlarb or buffer.per_vl if they should arrive")
	}
}

// newScript sums up a sender's packets, and counts those that must go without credit.
func (r *resolver) newScript(entry value, host int, packets []*Listed) (s Script, uncredited int) {
	s = Script{Packets: packets, Paths: map[Path]units.Bytes{}, Copies: 1}
	in := &r.byHost[host].Port
	var byVL [16]units.Bytes
	for _, l := range packets {
		p := &l.Packet
		s.Bytes += p.Length
		if p.Flags&packet.IgnoreCredit == 0 && !in.Credited(p.VL, p.Length) {
			uncredited++
		}
		if !in.has(p.VL) {
			continue
		}
		byVL[p.VL] += p.Length
		if byVL[p.VL] > byVL[s.VL] {
			s.VL = p.VL
		}
		enters := p.Flags&(packet.BadLVer|packet.BadLength) == 0 && p.Length <= in.Lanes.MTU+sim.MaxOverhead &&
			(p.VL == units.VL15 || units.Bytes(units.BlocksOf(p.Length, in.Link.CreditBlock))*in.Link.CreditBlock <= in.Lanes.Input[p.VL])
		copies := 0
		for _, h := range r.receivers(p.DLID) {
			if h == host {
				continue
			}
			copies++
			if !enters {
				continue
			}
			if vl, leaves := r.byHost[h].exit(entry, p); leaves {
				s.Paths[Path{p.VL, vl, h}] += p.Length
			}
			for _, d := range r.trunksOf([]int{host, h}) {
				d.exit(entry, p)
			}
		}
		s.Copies = max(s.Copies, copies)
	}
	return s, uncredited
}

// exit returns the VL on which a packet leaves by this port, or false if the switch
// drops it. It refuses a packet that would wait in the egress queue for ever.
func (d *draft) exit(entry value, p *packet.Packet) (units.VL, bool) {
	if p.VL == units.VL15 {
		return p.VL, true
	}
	vl := d.Lanes.SL2VL[p.SL]
	switch {
	case int(vl) >= d.Lanes.VLs || p.Length > min(d.Lanes.Egress[vl], d.Lanes.MTU+sim.MaxOverhead):
		return 0, false
	case entry.report.err != nil:
	case !d.Lanes.serves(vl):
		d.origins["vlarb.low"].fail(fmt.Sprintf("%s has packets of SL %d, which would leave on VL %d, but that has no weight in either arbitration table", entry.key, p.SL, vl),
			fmt.Sprintf("add %d:%d to a table, or map that SL to another VL", vl, defaultWeight))
	case d.peer != nil:
		if size := d.peer.Lanes.Input[vl]; !d.holds(size, p.Length) {
			d.peer.origins["buffer.per_vl"].fail(fmt.Sprintf("%s only %s on VL %d, which cannot hold a packet of %s that has %d bytes",
				d.linksHave(), quantity.FormatSize(size), vl, entry.key, p.Length), "use a larger buffer, or smaller packets")
		}
	case !d.holds(d.Host.Buffer, p.Length):
		need := units.Bytes(units.BlocksOf(p.Length, d.Link.CreditBlock)) * d.Link.CreditBlock
		d.origins["host.buffer"].fail(fmt.Sprintf("%s cannot hold a packet of %s that has %d bytes", quantity.FormatSize(d.Host.Buffer), entry.key, p.Length),
			"use at least "+quantity.FormatSize(need))
	}
	return vl, true
}

// adviseList warns of listed packets that a window of fixed length will not see.
func (r *resolver) adviseList(t *Traffic, entry value) {
	var early, late, all int
	for _, s := range t.List.Scripts {
		for _, l := range s.Packets {
			at := t.Start
			if !t.List.BackToBack {
				at += l.At
			}
			all++
			if at < r.Run.Warmup {
				early++
			} else if r.Run.endsBy(at) {
				late++
			}
		}
	}
	remedy := "use run.duration until-done"
	if late != 0 {
		entry.warn(fmt.Sprintf("the run ends before the time of %d of its %s", late, counted(all, "packet")), remedy+", or a longer run")
	}
	if early != 0 {
		entry.warn("it starts in the warm-up, so the window may miss some of its packets", "set run.warmup to 0, or start the entry later")
	}
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func byTime(a, b Listed) int { return cmp.Compare(a.At, b.At) }
