package bench

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/internal/model"
)

// adaptive reports whether packets may leave the paths of the forwarding tables.
func (m *measurement) adaptive() bool {
	for i := range m.net.Switches {
		if a := &m.net.Switches[i].Adaptive; len(a.Group) > 0 && slices.ContainsFunc(m.entries, func(e *entryFigures) bool {
			return e.plan.List != nil && a.SLs != 0 || a.SLs>>e.plan.SL&1 != 0
		}) {
			return true
		}
	}
	return false
}

// diagnoseAdaptive goes by what was measured. It takes from the tables only what
// no choice of path changes: what is aimed at a host, and at all the links of its switch.
func (m *measurement) diagnoseAdaptive(s sender) (Cause, string) {
	active := min(1, m.stall(s.output())+m.busy(s.end))
	if cause, sentence, found := m.sayLastLink(active); found {
		return cause, sentence
	}
	if cause, sentence, found := m.sayFullTrunk(active); found {
		return cause, sentence
	}
	if m.limitedByItsLink(s) {
		return m.sayOwnLink(s)
	}
	if stall := m.stall(s.output()); stall > tolerance*active/2 && !m.waitingExplainsStall(s.output()) {
		return m.sayCreditLoop(s)
	}
	var long output
	most := endlessStall * active
	for e := range m.switchPorts() {
		for _, l := range m.lanes(e) {
			if o := (output{e, l.VL}); m.stall(o) > most && m.net.IsSwitch(m.cable(e).peer.Node) && !m.waitingExplainsStall(o) {
				long, most = o, m.stall(o)
			}
		}
	}
	if long.end.Port != 0 {
		return m.sayLongCable(long)
	}
	w := m.chipWait
	w.NoCredit = 0 // it only passes on another wait
	if w.Total() < 1 {
		return m.sayUnknown(s, queues{wait: m.chipWait})
	}
	cause := waitingCause(w)
	title := map[Cause]string{CauseHeadOfLine: "Head-of-line blocking", CauseCrossbar: "Crossbar contention", CauseOutputContention: "Contention for outputs"}[cause]
	busiest := m.busiestBetweenSwitches()
	return cause, fmt.Sprintf("%s under adaptive routing: packets wait %s a hop for %s, the busiest link between switches is %s full (%s), and %s.",
		title, formatTime(w.byCause()[w.largest()]), waitedFor[w.largest()], percent(m.busy(busiest)), m.endName(busiest), gets(s.entry))
}

func (m *measurement) busiestBetweenSwitches() (busiest model.End) {
	for e := range m.switchPorts() {
		if m.net.IsSwitch(m.cable(e).peer.Node) && (busiest.Port == 0 || m.busy(e) > m.busy(busiest)) {
			busiest = e
		}
	}
	return busiest
}

// sayLastLink finds a slow receiver, or a host at which too much is aimed.
func (m *measurement) sayLastLink(active float64) (Cause, string, bool) {
	var full []queues
	for h := range m.net.Hosts {
		e := m.cable(m.hostEnd(h)).peer
		for _, l := range m.lanes(e) {
			if o := (output{e, l.VL}); l.SentPackets+int64(l.CreditStall) > 0 && m.busy(e)+m.stall(o) >= nearlyFull*active {
				full = append(full, m.queues([]output{o}))
			}
		}
	}
	slices.SortStableFunc(full, longerWaitFirst)
	for _, q := range full[:min(len(full), suspects)] {
		o := q.worst
		if m.stall(o) > tolerance*active && m.busy(o.end) < fullWire {
			cause, sentence := m.sayReceiver(q)
			return cause, sentence, true
		}
		if m.overloaded(o) {
			cause, why := m.whyFull(o)
			return cause, fmt.Sprintf("%s, which adaptive routing cannot help; the root is %s, whose wire is %s full and where packets wait %s.",
				why, m.portName(o.end), percent(m.busy(o.end)), formatTime(m.waitAt(o))), true
		}
	}
	return "", "", false
}

// sayFullTrunk finds a switch whose links to or from the rest of the fabric are all full, and fewer than its hosts need.
func (m *measurement) sayFullTrunk(active float64) (Cause, string, bool) {
	var worst trunk
	var most, use float64
	seen := map[[2]model.Node]bool{}
	for e := range m.switchPorts() {
		peer := m.cable(e).peer
		key := [2]model.Node{e.Node, -1}
		if m.tierOf(e.Node).towards(m.tierOf(peer.Node)) == Down {
			key = [2]model.Node{-1, peer.Node}
		}
		if !m.net.IsSwitch(peer.Node) || seen[key] {
			continue
		}
		seen[key] = true
		t := m.trunkOf(e)
		var busy, wait float64
		for _, link := range t.links {
			busy += m.busy(link) / float64(len(t.links))
			wait += m.link(link).Wait.BusyWire
		}
		if busy >= nearlyFull*active && exceeds(t.below, t.gbps) && wait > most {
			worst, most, use = t, wait, busy
		}
	}
	if most == 0 {
		return "", "", false
	}
	return CauseOversubscribedTier, fmt.Sprintf("The %s tier is oversubscribed %.3g:1: adaptive routing fills the %s to %s on average.",
		m.tierOf(worst.node).name, worst.below/worst.gbps, m.trunkName(worst), percent(use)), true
}
