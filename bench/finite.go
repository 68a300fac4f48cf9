package bench

import (
	"context"
	"fmt"

	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// finiteEpoch is how often a run with endless traffic looks whether its finite work is done.
	finiteEpoch = units.Cycle(128)
	// starvedAfter is how long that work may wait, with none of it delivered, before the run gives up.
	starvedAfter = 10 * units.Millisecond
)

// runBesideEndless simulates until the collectives and the entries that finite marks are done.
func (m *measurement) runBesideEndless(ctx context.Context, c *clock, finite []bool) {
	m.startSlices(c, 0)
	var delivered int64
	var losses lossWatch
	for moved, patience := c.now, m.net.Clock.Cycles(starvedAfter)+m.retryTime(); ; {
		m.interrupted = !c.runTo(ctx, c.now+finiteEpoch)
		if m.end = c.now; m.interrupted || stuck(c.engine, m.hosts) && !m.jobs.Hopeful(c.now) {
			return
		}
		m.hosts.Settle(c.now)
		_, count, last := m.jobs.Packets()
		count += m.hosts.Flushed()
		done, waiting := !m.jobs.Unfinished() && last < c.now, m.jobs.NextActivity(c.now) == c.now
		for i, created := range m.hosts.Oldest() {
			if finite[i] {
				done, waiting = done && created == traffic.Never, waiting || created <= c.now.Tick()
				count += m.hosts.Arrived(i)
			}
		}
		if done || !waiting {
			for p := range c.engine.InFlight() {
				if int(p.Flow) >= len(finite) || finite[p.Flow] {
					done, waiting = false, true
					break
				}
			}
		}
		if count != delivered || !waiting {
			delivered, moved = count, c.now
		}
		if m.gaveUp = c.now-moved > patience; done || m.gaveUp || losses.abandoned(m, c, finite, count) {
			return
		}
	}
}

func (m *measurement) starvationWarning() []string {
	if !m.gaveUp {
		return nil
	}
	return []string{fmt.Sprintf("the run gave up: none of its finite work was delivered for %s, so the endless traffic starves it",
		formatTime(starvedAfter.Nanoseconds()))}
}
