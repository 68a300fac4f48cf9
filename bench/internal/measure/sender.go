package measure

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// Sender is one host's part of one traffic entry.
type Sender struct {
	result.SourceResult
	Entry    *Entry
	Position int  // in the entry's senders
	Lane     Lane // on which the host sends the entry's packets
	Pace     *traffic.Pace
	Ceiling  float64 // the most of its link that its host can fill, by a closed form

	split *split // see listed
}

// Destinations returns the hosts that the sender may send to.
func (s *Sender) Destinations() []int {
	if s.Entry.Plan.FlowFile != nil {
		return slices.Sorted(maps.Keys(s.listed().byHost))
	}
	return s.Entry.Plan.Destinations(s.Position)
}

// shareTo returns the part of the sender's load that is for a host, or for its multicast group.
func (s *Sender) shareTo(host int) float64 {
	switch plan := s.Entry.Plan; {
	case plan.FlowFile != nil:
		return s.listed().byHost[host]
	case host != traffic.Group:
		return plan.Share(s.Position, host)
	}
	return 1
}

// load returns the share of its link that the sender asks for, and its host can give. The senders of a file each have their own.
func (s *Sender) load() float64 {
	switch plan := s.Entry.Plan; {
	case plan.Workload != "": // one that waits for completions offers only what gets through, but its stalls show that it would send more
		return min(1, max(s.Offered, s.Throughput+s.CreditStall))
	case plan.List == nil || plan.Backlogged():
		return min(plan.Load, s.Ceiling)
	case plan.FlowFile != nil:
		return min(1, Ratio(s.listed().sending, s.Entry.window.NS()))
	default:
		script := &plan.List.Scripts[s.Position]
		wire := s.Lane.WireTime(script.WireBytes)
		return Ratio(wire, max(wire, script.Packets[len(script.Packets)-1].At.Nanoseconds()))
	}
}

// PacketBytes returns the mean wire bytes of the sender's packets.
func (s *Sender) PacketBytes() float64 {
	plan := s.Entry.Plan
	if plan.List != nil || plan.Workload != "" {
		return max(1, min(s.Pace.Mean, float64(s.Pace.LongPacket)))
	}
	var packets, weights float64
	for _, size := range plan.Sizes {
		packets, weights = packets+size.Weight*float64(plan.Packets(size.Size)), weights+size.Weight
	}
	return s.Pace.Mean * weights / packets
}

// FlowSpells returns when a sender of flows would be sending to a host if nothing held it up,
// and for how many nanoseconds it would be sending to any.
func (s *Sender) FlowSpells(host int) (spells []Spell, sending float64) {
	return s.listed().spells[host], s.listed().sending
}

// Spell is a stretch of time, in nanoseconds.
type Spell struct{ From, Until float64 }

// split is how a sender of flows or of listed packets divides its bytes among destinations.
type split struct {
	byHost map[int]float64
	byLID  map[units.LID]float64
	total  float64 // bytes

	spells  map[int][]Spell // by host; for flows alone
	sending float64
}

// listed returns the split of a sender of flows or of listed packets.
func (s *Sender) listed() *split {
	if s.split != nil {
		return s.split
	}
	s.split = &split{byHost: map[int]float64{}, byLID: map[units.LID]float64{}, spells: map[int][]Spell{}}
	if s.Entry.Plan.FlowFile != nil {
		s.split.addFlows(s)
	} else {
		s.split.addPackets(s)
	}
	for h := range s.split.byHost {
		s.split.byHost[h] /= s.split.total
	}
	for lid := range s.split.byLID {
		s.split.byLID[lid] /= s.split.total
	}
	return s.split
}

func (p *split) add(to int, lid units.LID, bytes units.Bytes) {
	p.byHost[to] += float64(bytes)
	p.byLID[lid] += float64(bytes)
	p.total += float64(bytes)
}

// addFlows also finds the spells. Flows that overlap share the sender's link until the last of them ends.
func (p *split) addFlows(s *Sender) {
	plan, w, starts := s.Entry.Plan, s.Entry.window, s.Entry.counts.Flows.Starts
	var open []int32
	var until float64
	endSpell := func() {
		for _, i := range open {
			to := plan.FlowFile.Flows[i].To
			if known := p.spells[to]; len(known) == 0 || known[len(known)-1].Until < until {
				p.spells[to] = append(known, Spell{w.TicksNS(starts[i]), until})
			}
		}
		open = open[:0]
	}
	rows := slices.Clone(plan.FlowFile.BySender[s.Position])
	slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(starts[a], starts[b]) })
	for _, i := range rows {
		flow := &plan.FlowFile.Flows[i]
		bytes := plan.WireBytes(flow.Size, s.Pace.Link)
		p.add(flow.To, s.Lane.Net.Hosts[flow.To].address.Path(uint32(i)), bytes)
		if starts[i] == traffic.Never {
			continue
		}
		if start := w.TicksNS(starts[i]); start >= until {
			endSpell()
			until = start
		}
		ns := w.meanNS(float64(bytes) * s.Pace.TicksPerByte)
		open, until, p.sending = append(open, i), until+ns, p.sending+ns
	}
	endSpell()
}

func (p *split) addPackets(s *Sender) {
	script := &s.Entry.Plan.List.Scripts[s.Position]
	byLID, byHost := map[units.LID]units.Bytes{}, map[int]units.Bytes{}
	for _, l := range script.Packets {
		byLID[l.Packet.DLID] += l.Packet.Length
	}
	for path, bytes := range script.Paths {
		byHost[path.Host] += bytes
	}
	for to, left := range byHost {
		// A recorded LID that is not one of the host's own is routed like its first.
		a := s.Lane.Net.Hosts[to].address
		for lid := a.Base + 1; lid <= a.Base+a.Mask; lid++ {
			own := min(left, byLID[lid])
			p.add(to, lid, own)
			left -= own
		}
		p.add(to, a.Base, left)
	}
}
