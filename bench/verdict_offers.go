package bench

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/internal/units"
)

// spell is a stretch of time, in nanoseconds.
type spell struct{ from, until float64 }

// covered returns the time that lies in any of the spells, which it sorts.
func covered(spells []spell) (ns float64) {
	slices.SortFunc(spells, func(a, b spell) int { return cmp.Compare(a.from, b.from) })
	var reached float64
	for _, s := range spells {
		ns += max(0, s.until-max(s.from, reached))
		reached = max(reached, s.until)
	}
	return ns
}

// flowSpells returns, by destination, when a sender of flows would be sending if nothing
// held it up, and for how long in all. Flows that overlap share its link until the last ends.
func (m *measurement) flowSpells(s sender) (byHost map[int][]spell, sending float64) {
	plan, byHost := s.entry.plan, map[int][]spell{}
	var open []int32
	var until float64
	settle := func() {
		for _, i := range open {
			to, from := plan.Workload.Flows[i].To, m.ticksNS(float64(plan.FlowStart(int(i))))
			if known := byHost[to]; len(known) == 0 || known[len(known)-1].until < until {
				byHost[to] = append(known, spell{from, until})
			}
		}
		open = open[:0]
	}
	for _, i := range plan.Workload.BySender[s.position] {
		if start := m.ticksNS(float64(plan.FlowStart(int(i)))); start >= until {
			settle()
			until = start
		}
		ns := m.ticksNS(float64(plan.WireBytes(plan.Workload.Flows[i].Size, s.Pace.Framing)) * s.Pace.TicksPerByte)
		open, until, sending = append(open, i), until+ns, sending+ns
	}
	settle()
	return byHost, sending
}

// load returns the share of its link that a sender asks for. Those of a file each have their own.
func (m *measurement) load(s sender) float64 {
	switch plan := s.entry.plan; {
	case plan.List == nil || plan.Backlogged():
		return plan.Load
	case plan.Workload != nil:
		return min(1, ratio(m.flowShares(s).sending, m.windowNS()))
	default:
		script := &plan.List.Scripts[s.position]
		wire := wireTime(script.Bytes+units.Bytes(len(script.Packets))*s.Pace.Framing, m.cable(s.end).link.Rate)
		return ratio(wire, max(wire, script.Packets[len(script.Packets)-1].At.Nanoseconds()))
	}
}

// offer adds up the rates of streams. Flows come and go, so theirs is their
// bits over the time in which any of them is on.
type offer struct {
	steady, bits float64
	spells       []spell
}

// addTo returns the bits of a stream of flows, and 0 for any other.
func (m *measurement) addTo(o *offer, st stream) (bits float64) {
	if st.entry.plan.Workload == nil {
		o.steady += st.gbps
	} else if st.gbps > 0 {
		shares := m.flowShares(st.sender)
		bits = st.gbps * max(m.windowNS(), shares.sending)
		o.bits, o.spells = o.bits+bits, append(o.spells, shares.spells[st.peer]...)
	}
	return bits
}

func (o *offer) gbps() float64 { return o.steady + ratio(o.bits, covered(o.spells)) }
