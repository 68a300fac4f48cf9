package bench

import (
	"cmp"
	"iter"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// standingQueue is the wait, in packet times, that shows a full output to be
// oversubscribed when no sender is held back yet.
const standingQueue = 4

// output is one VL of a port, seen by the packets that leave there.
type output struct {
	end sim.End
	vl  units.VL
}

func compareOutputs(a, b output) int {
	return cmp.Or(cmp.Compare(a.end.Node, b.end.Node), cmp.Compare(a.end.Port, b.end.Port), cmp.Compare(a.vl, b.vl))
}

// queues sums up the waiting for some outputs.
type queues struct {
	wait       Wait    // per packet
	packetTime float64 // mean nanoseconds on the outputs' wires
	worst      output  // the one most waited for
	busy       float64 // their mean utilization, weighted by waiting time
}

// queuesOf returns the waiting of the packets that share the sender's input
// buffer. Those of other entries count, since they hold the same credit.
func (m *measurement) queuesOf(s sender) queues { return m.queuesBehind(s.output()) }

func (m *measurement) queues(outputs []output) queues {
	q := queues{worst: outputs[0]}
	var (
		cycles      [sim.Causes]units.Cycle
		packets     int64
		total, most float64
	)
	for _, o := range outputs {
		l := m.lane(o.end, o.vl)
		l.Wait[sim.HeadOfLine] = 0 // that belongs to the packets coming in
		var waited float64
		for cause, c := range l.Wait {
			cycles[cause] += c
			waited += float64(c)
		}
		if waited > most {
			q.worst, most = o, waited
		}
		total += waited
		packets += l.SentPackets
		q.packetTime += wireTime(l.Sent, m.cable(o.end).link.Rate)
		q.busy += waited * m.busy(o.end)
	}
	q.wait = m.wait(cycles, packets)
	q.packetTime = max(ratio(q.packetTime, float64(packets)), m.cyclesNS(1))
	q.busy = ratio(q.busy, total)
	return q
}

// standingQueues yields the full outputs at which packets queue.
func (m *measurement) standingQueues() iter.Seq[queues] {
	return func(yield func(queues) bool) {
		for e := range m.switchPorts() {
			if m.busy(e) < fullWire {
				continue
			}
			for _, l := range m.lanes(e) {
				if q := m.queues([]output{{e, l.VL}}); q.wait.Total() >= standingQueue*q.packetTime && !yield(q) {
					return
				}
			}
		}
	}
}

func longerWaitFirst(a, b queues) int { return cmp.Compare(b.wait.Total(), a.wait.Total()) }

// fullOutput returns the overloaded output with the longest standing queue.
// In a fabric it takes long to find what is aimed at one, so only some are examined.
func (m *measurement) fullOutput() (queues, bool) {
	all := slices.Collect(m.standingQueues())
	slices.SortStableFunc(all, longerWaitFirst)
	if m.isFabric() {
		all = all[:min(len(all), suspects)]
	}
	for _, q := range all {
		if m.overloaded(q.worst) {
			return q, true
		}
	}
	return queues{}, false
}

// overloaded reports whether the senders, while they are on, aim more at an
// output than it can carry. Chance alone fills an output that is offered all it can.
func (m *measurement) overloaded(o output) bool {
	if m.adaptive() && m.net.IsSwitch(m.cable(o.end).peer.Node) { // no table says what it is offered
		t := m.trunkOf(o.end)
		return exceeds(t.below, t.gbps) && m.meanBusy(t) >= nearlyFull*m.busy(o.end)
	}
	return exceeds(m.aimedOver(o.end).gbps, m.gbps(o.end))
}

// burstOver returns the periodic entry that aims most at a link, and how much while it is on.
// It returns nil if there is none, or the entries with no period are too much by themselves.
func (m *measurement) burstOver(e sim.End) (burst *entryFigures, gbps float64) {
	var others offer
	periodic := make([]float64, len(m.entries))
	for st := range m.streamsOver(e) {
		if st.entry.plan.Timeline.Period != 0 {
			periodic[st.entry.index] += st.gbps
		} else {
			m.addTo(&others, st)
		}
	}
	if most := slices.Max(periodic); most > 0 && !exceeds(others.gbps(), m.gbps(e)) {
		return m.entries[slices.Index(periodic, most)], most
	}
	return nil, 0
}

// steadyLoads adds up, by host, the loads of the entries that are on for about the whole window.
func (m *measurement) steadyLoads() []float64 {
	if m.loads != nil {
		return m.loads
	}
	m.loads = make([]float64, len(m.net.Hosts))
	for _, e := range m.entries {
		if e.Offered < nearlyFull*e.plan.Load || e.reads() {
			continue
		}
		for i, s := range e.senders {
			m.loads[s.Host] += m.load(sender{s, e, i, m.hostEnd(s.Host)})
		}
	}
	return m.loads
}

// sink returns the host behind an output.
func (m *measurement) sink(o output) int { return m.hostAt(m.cable(o.end).peer) }

// byCause returns the waits in the order of sim.Cause.
func byCause(w Wait) [sim.Causes]float64 {
	return [sim.Causes]float64{
		sim.NoCredit: w.NoCredit, sim.HeadOfLine: w.HeadOfLine, sim.Crossbar: w.Crossbar,
		sim.VLArbitration: w.VLArbitration, sim.BusyWire: w.BusyWire,
	}
}

func largest(w Wait) sim.Cause {
	waits := byCause(w)
	return sim.Cause(slices.Index(waits[:], slices.Max(waits[:])))
}

// victim returns the worst-off saturated entry that sends nothing to an output
// but shares an input buffer with an entry that does, or nil.
func (m *measurement) victim(o output) *entryFigures {
	feeds := func(s sender) bool { return s.entry.plan.Share(s.position, m.sink(o)) > 0 }
	s, _ := m.most(func(s sender) float64 {
		if !s.entry.Saturated || !m.heldBack(s) || feeds(s) {
			return 0
		}
		if !slices.ContainsFunc(m.sendersAt(s.end), func(other sender) bool { return other.VL == s.VL && feeds(other) }) {
			return 0
		}
		return 2 - s.entry.DeliveredShare
	})
	return s.entry
}

// heldSenders returns the number of hosts that send to an output and are held
// back by credit, and the mean share of the window for which they stall, and stall or send.
func (m *measurement) heldSenders(o output) (hosts int, stall, active float64) {
	counted := map[int]bool{}
	for _, e := range m.entries {
		for i, h := range e.senders {
			s := sender{h, e, i, m.hostEnd(h.Host)}
			if !counted[h.Host] && e.plan.Share(i, m.sink(o)) > 0 && m.heldBack(s) {
				counted[h.Host] = true
				hosts++
				stall, active = stall+s.source().CreditStall, active+s.source().CreditStall+m.busy(s.end)
			}
		}
	}
	return hosts, ratio(stall, float64(hosts)), ratio(active, float64(hosts))
}
