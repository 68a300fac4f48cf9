package bench

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/text"
)

// adaptive reports whether packets may leave the paths of the forwarding tables.
func (m *measurement) adaptive() bool { return slices.ContainsFunc(m.entries, m.adapts) }

func (m *measurement) adapts(e *entryFigures) bool {
	sls := m.resolved.Fabric.AdaptiveSLs
	return sls != 0 && !e.plan.ByTable && (e.plan.List != nil || sls>>e.plan.SL&1 != 0)
}

// sayAdaptiveWire is for a hot host, or a switch whose links to or from the rest of the fabric are all full.
func (m *measurement) sayAdaptiveWire(o output) (Cause, string) {
	if m.net.IsSwitch(m.cable(o.end).peer.Node) {
		t := m.trunkOf(o.end)
		return CauseOversubscribedTier, fmt.Sprintf("The %s tier is oversubscribed %.3g:1: adaptive routing fills the %s to %s on average.",
			m.tierOf(t.node).name, t.below/t.gbps, m.trunkName(t), text.RoughPercent(m.meanBusy(t)))
	}
	cause, why := m.whyFull(o)
	return cause, fmt.Sprintf("%s, which adaptive routing cannot help; the root is %s, whose wire is %s and where packets wait %s.",
		why, m.portName(o.end), m.fullWords(o.end), text.Duration(m.waitAt(o)))
}

// sayAdaptiveSwitch quotes the waits of all switches, since nothing records the ways that packets took.
func (m *measurement) sayAdaptiveSwitch(s sender, cause Cause) (Cause, string) {
	title, wait := "Contention for outputs", sim.BusyWire
	switch cause {
	case CauseHeadOfLine:
		title, wait = "Head-of-line blocking", sim.HeadOfLine
	case CauseCrossbar:
		title, wait = "Crossbar contention", sim.Crossbar
	default:
	}
	busiest := m.busiestBetweenSwitches()
	return cause, fmt.Sprintf("%s under adaptive routing: packets wait %s a hop for %s, the busiest link between switches is %s full (%s), and %s.",
		title, text.Duration(byCause(m.chipWait)[wait]), waitedFor[wait], text.RoughPercent(m.busy(busiest)), m.endName(busiest), gets(s.entry))
}

func (m *measurement) busiestBetweenSwitches() (busiest sim.End) {
	for e := range m.switchPorts() {
		if m.net.IsSwitch(m.cable(e).peer.Node) && (busiest.Port == 0 || m.busy(e) > m.busy(busiest)) {
			busiest = e
		}
	}
	return busiest
}
