package hca

import (
	"iter"

	"github.com/ibchip/ibchip/bench/internal/flowfile"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// gates creates the flows of a file that wait for others. Each sender counts the ends that it waits for. It hears
// at once of those that happen at its own adapter, and of the others from the relay.
type gates struct {
	flows   *flows
	relay   *Relay
	tallies [][]tally             // by gate: one for each host that has flows behind it
	feeds   [][]feed              // by row
	relayed map[flowfile.End]bool // a host waits for it other than the one where it happens
}

// feed says that a gate counts an end of a flow.
type feed struct {
	gate  int32
	acked bool
}

// tally is one host's count of a gate's ends.
type tally struct {
	host   *adapter
	holds  []flowfile.Held // its flows that still wait
	ends   int32
	latest units.Tick
}

// newGates also takes away the start of each flow that waits.
func (b *builder) newGates(f *flows) *gates {
	all := f.entry.plan.FlowFile.Gates
	g := &gates{flows: f, relay: &b.relay, tallies: make([][]tally, len(all)), feeds: make([][]feed, len(f.rows)), relayed: map[flowfile.End]bool{}}
	place := make([]int, len(b.adapters)) // by host: its tally in the gate at hand, from 1
	for i, gate := range all {
		var tallies []tally
		for _, h := range gate.Holds {
			host := f.rows[h.Row].From
			if place[host] == 0 {
				tallies = append(tallies, tally{host: &b.adapters[host]})
				place[host] = len(tallies)
			}
			t := &tallies[place[host]-1]
			t.holds, f.Starts[h.Row] = append(t.holds, h), traffic.Never
		}
		for _, end := range gate.After {
			row := &f.rows[end.Row]
			where := row.To
			if end.Acked {
				where = row.From
			}
			if (len(tallies) > 1 || place[where] == 0) && !g.relayed[end] {
				g.relayed[end] = true
				g.relay.expect(b.leastTransit(row))
			}
			g.feeds[end.Row] = append(g.feeds[end.Row], feed{int32(i), end.Acked})
		}
		for _, t := range tallies {
			place[t.host.id] = 0
		}
		g.tallies[i] = tallies
	}
	return g
}

// leastTransit returns a time that no packet of a flow beats, whatever its route: the delays of its first and last links.
func (b *builder) leastTransit(f *flowfile.Flow) units.Cycle {
	return b.plan.Chip.Clock.Ticks(b.plan.Ports[f.From].Link.Sim.Delay() + b.plan.Ports[f.To].Link.Sim.Delay()).Cycle()
}

// left reports that the last packet of a flow leaves for the first time.
func (g *gates) left(row int32, at units.Tick) {
	for _, acked := range []bool{false, true} {
		if end := (flowfile.End{Row: row, Acked: acked}); g.relayed[end] {
			g.relay.watch(watched{g, end}, at)
		}
	}
}

// ended reports that the packet which ends a flow has reached an adapter.
func (g *gates) ended(end flowfile.End, where *adapter, at units.Tick) {
	for t := range g.talliesOf(end) {
		if t.host == where {
			g.count(t, at+where.latency, at.Edge())
		}
	}
	if g.relayed[end] {
		g.relay.post(news{watched{g, end}, where, at})
	}
}

// talliesOf yields those that count an end.
func (g *gates) talliesOf(end flowfile.End) iter.Seq[*tally] {
	return func(yield func(*tally) bool) {
		for _, f := range g.feeds[end.Row] {
			for i := 0; f.acked == end.Acked && i < len(g.tallies[f.gate]); i++ {
				if !yield(&g.tallies[f.gate][i]) {
					return
				}
			}
		}
	}
}

// count adds an end, of which its host hears in cycle now, to a tally. It reports whether that creates a flow.
func (g *gates) count(t *tally, at units.Tick, now units.Cycle) (created bool) {
	t.ends, t.latest = t.ends+1, max(t.latest, at)
	for len(t.holds) != 0 && t.holds[0].Need <= t.ends {
		g.flows.create(t.host, t.holds[0].Row, t.latest, now)
		t.holds, created = t.holds[1:], true
	}
	return created
}
