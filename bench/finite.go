package bench

import (
	"context"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// finiteEpoch is how often a run with endless traffic looks whether its finite work is done.
	finiteEpoch = units.Cycle(128)
	// starvedAfter is how long that work may wait, with none of it delivered, before the run gives up.
	starvedAfter = 10 * units.Millisecond
)

// runBesideEndless simulates until the collectives and the entries that end by themselves are done.
func (m *measurement) runBesideEndless(ctx context.Context, c *clock) {
	finite := make([]bool, len(m.resolved.Traffic))
	for i := range finite {
		finite[i] = m.resolved.Traffic[i].Finite()
	}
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

// leaveOutIdleStart takes the rates of finite work over the part of the window from its start on.
func (m *measurement) leaveOutIdleStart(e *entryFigures, t *TrafficResult) {
	start, end := m.net.Clock.Ticks(e.plan.FirstWork()), m.end.Tick()
	if !e.plan.Finite() || start <= m.start.Tick() || start >= end {
		return
	}
	scale := float64(end-m.start.Tick()) / float64(end-start)
	rates := []*float64{&t.Offered, &t.Throughput, &t.MinThroughput, &t.GoodputGbps}
	if t.CI95 != nil {
		rates = append(rates, &t.CI95.Throughput, &t.CI95.GoodputGbps)
	}
	t.Sources = slices.Clone(t.Sources)
	for i := range t.Sources {
		rates = append(rates, &t.Sources[i].Offered, &t.Sources[i].Throughput)
	}
	for _, rate := range rates {
		*rate *= scale
	}
}
