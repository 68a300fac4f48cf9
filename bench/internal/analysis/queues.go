package analysis

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// standingQueue is the wait, in packet times, that shows a full output to be
// oversubscribed when no sender is held back yet.
const standingQueue = 4

// queues sums up the waiting for some outputs of a switch.
type queues struct {
	wait       result.Wait // per packet
	packetTime float64     // mean nanoseconds on the outputs' wires
	busy       float64     // their mean utilization, weighted by waiting time
}

// waitedAt returns the cycles that packets waited for an output, by cause and in all.
func waitedAt(out measure.Lane) (waited measure.Waited, total units.Cycle) {
	waited = out.Stats().Wait
	waited[sim.HeadOfLine] = 0 // that belongs to the packets coming in
	for _, cycles := range waited {
		total += cycles
	}
	return waited, total
}

func queuesAt(outputs ...measure.Lane) (q queues) {
	if len(outputs) == 0 {
		return q
	}
	var all measure.Waited
	var packets int64
	var total float64
	for _, out := range outputs {
		waited, cycles := waitedAt(out)
		all.Add(waited)
		total, packets = total+float64(cycles), packets+out.Stats().SentPackets
		q.packetTime += out.WireTime(out.Stats().Sent)
		q.busy += float64(cycles) * out.Busy
	}
	w := outputs[0].Net.Window
	return queues{w.MeanWait(all, packets), max(ratio(q.packetTime, float64(packets)), w.CyclesNS(1)), ratio(q.busy, total)}
}

// waitAt returns the nanoseconds that a packet waits for an output.
func waitAt(out measure.Lane) float64 { return queuesAt(out).wait.Total() }

// queuesBehind returns the waiting of the packets that a lane brings into a switch.
// Those of all entries count, since they hold the same credit.
func queuesBehind(f *measure.Figures, in measure.Lane) queues {
	use := laneUse{next: map[measure.Lane]rate{}}
	for st := range f.Streams.Over(in.Port) {
		if f.Streams.Takes(st, in) {
			for out := range f.Streams.After(st, in.Port) {
				use.next[out] = rate{}
			}
		}
	}
	if len(use.next) == 0 { // the switch drops all that it brings
		return queues{packetTime: f.Window.CyclesNS(1)}
	}
	q := queuesAt(use.outputs()...)
	q.wait.HeadOfLine = in.HeadOfLineWait()
	return q
}

// spread is how far back-pressure reaches from a root, and whom it holds up.
type spread struct {
	root measure.Lane
	result.Congestion
}

// hasRoots reports whether back-pressure can be traced: in a fabric whose packets keep to the tables.
func hasRoots(f *measure.Figures) bool { return f.Net.IsFabric() && !f.Adaptive() }

// addSpread notes the links that lack credit because of a root: those whose
// packets wait longest for the root, or for another of these links.
func (it *finding) addSpread(f *measure.Figures, u usage, root measure.Lane) {
	waiters := map[measure.Lane][]measure.Lane{}
	for l, use := range u {
		// A link that is short of credit by itself is a root of its own.
		if l != root && len(use.next) > 0 && l.Stall() > 0 && l.Stall() >= finiteStall*min(1, active(l)) && waitingExplainsStall(l) {
			next := use.mostWaitedFor()
			waiters[next] = append(waiters[next], l)
		}
	}
	c := result.Congestion{Switch: root.Node.Name, Port: root.Number, VL: root.VL, Peer: root.Peer.Node.Name}
	stalled, links := map[measure.Lane]bool{}, map[*measure.Port]bool{}
	for front := waiters[root]; len(front) > 0; c.Hops++ {
		var further []measure.Lane
		for _, l := range front {
			if l.Node.Host != nil && !links[l.Port] {
				c.Senders++
			}
			stalled[l], links[l.Port], further = true, true, append(further, waiters[l]...)
		}
		front = further
	}
	c.Links, c.Victims = len(links), victims(f, root.Port, stalled)
	it.spread = &spread{root, c}
	it.note(it.spread)
}

// victims returns, by entry, the senders on stalled lanes that fall short although they send nothing through the root.
func victims(f *measure.Figures, root *measure.Port, stalled map[measure.Lane]bool) []result.Victim {
	culprits := map[*measure.Sender]bool{}
	for st := range f.Streams.Over(root) {
		culprits[st.Sender] = true
	}
	all := []result.Victim{}
	for _, e := range f.Entries {
		v := result.Victim{Name: e.Name}
		for _, s := range e.Senders {
			short := e.Saturated && s.Throughput < (1-tolerance)*s.Offered || e.Plan.Backlogged() && heldBack(s)
			if short && stalled[s.Lane] && !culprits[s] {
				v.Hosts, v.Offered, v.Throughput = append(v.Hosts, s.Host), v.Offered+s.Offered, v.Throughput+s.Throughput
			}
		}
		if n := float64(len(v.Hosts)); n > 0 {
			v.Offered, v.Throughput = v.Offered/n, v.Throughput/n
			all = append(all, v)
		}
	}
	slices.SortStableFunc(all, func(a, b result.Victim) int {
		return cmp.Compare(ratio(a.Throughput, a.Offered), ratio(b.Throughput, b.Offered))
	})
	return all
}
