package bench

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// abandonAfter is how long a run with endless traffic goes on once its finite work has stopped, before it asks whether that is for good.
const abandonAfter = 50 * units.Microsecond

// A lossWatch ends a run with endless traffic whose collectives can never finish, since they send no packet twice.
type lossWatch struct {
	count int64
	since units.Cycle
}

// abandoned takes the finite work's packets so far, and reports whether all that is left of it has lost one.
func (w *lossWatch) abandoned(m *measurement, c *clock, finite []bool, count int64) bool {
	if count != w.count {
		w.count, w.since = count, c.now
	}
	if c.now-w.since < m.net.Clock.Cycles(abandonAfter) || !m.jobs.Unfinished() || m.jobs.Hopeful(c.now) {
		return false
	}
	w.since = c.now
	for i, created := range m.hosts.Oldest() {
		if finite[i] && created != traffic.Never {
			return false
		}
	}
	lost := map[uint16]bool{}
	for key := range c.engine.Drops() {
		lost[key.Flow] = true
	}
	for _, j := range m.jobs.Jobs {
		// A job that has not begun waits for the tree of one that has.
		if _, done := j.Finished(); !done && j.Used != "" && !lost[j.Flow] {
			return false
		}
	}
	return true
}

// severedWarnings says which unfinished collectives lost packets on a tree that an outage cut.
func (m *measurement) severedWarnings() (warnings []string) {
	for i, j := range m.jobs.Jobs {
		if _, done := j.Finished(); done || j.Trees[j.Used] == nil || !m.lostAny(j) {
			continue
		}
		if o, found := m.firstOutage(m.wiresOf(j)); found {
			ends := m.net.Links[o.Link].Ends
			warnings = append(warnings, fmt.Sprintf("collective %s cannot finish: its tree has the link from port %d of %s to %s, which went down at %s. "+
				"Aggregation trees are not rebuilt, and a lost packet is not sent again",
				m.described.names[i], ends[0].Port, m.net.Name(ends[0].Node), m.net.Name(ends[1].Node), text.Duration(m.cyclesNS(o.From))))
		}
	}
	return warnings
}

func (m *measurement) lostAny(j *collective.Job) bool {
	for key := range m.stats.Drops {
		if key.Flow == j.Flow {
			return true
		}
	}
	return false
}

// firstOutage returns the earliest of the run at any of some ports.
func (m *measurement) firstOutage(ports []sim.End) (first sim.Outage, found bool) {
	among := map[sim.End]bool{}
	for _, e := range ports {
		among[e] = true
	}
	for _, o := range m.net.Outages {
		if among[m.net.Links[o.Link].Ends[0]] && o.From < m.end && (!found || o.From < first.From) {
			first, found = o, true
		}
	}
	return first, found
}
