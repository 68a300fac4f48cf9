package bench

import (
	"context"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/text"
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
		m.end = c.now
		if m.interrupted || stuck(c.engine, m.hosts) && !m.jobs.Hopeful(c.now) {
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
		m.gaveUp = c.now-moved > patience
		if done || m.gaveUp || losses.abandoned(m, c, finite, count) {
			return
		}
	}
}

func (m *measurement) starvationWarning() []string {
	if !m.gaveUp {
		return nil
	}
	return []string{fmt.Sprintf("the run gave up: none of its finite work was delivered for %s, so the endless traffic starves it",
		text.Duration(starvedAfter.Nanoseconds()))}
}

// leaveOutIdleTime takes the rates of finite work from its start on. An entry with a stop
// offers until then, and delivers until its last packet, less that packet's time on its way.
func (m *measurement) leaveOutIdleTime(e *entryFigures, t *TrafficResult) {
	start, end := max(m.start.Tick(), m.net.Clock.Ticks(e.plan.FirstWork())), m.end.Tick()
	if !e.plan.Finite() || start >= end {
		return
	}
	offering, delivering := end, end
	if stop, flow := e.plan.Timeline.Stop, &m.meter.Flows[e.index]; start < stop && stop < end && !m.resolved.Run.UntilDone {
		offering = stop
		if e.finished {
			delivering = max(stop, flow.Latest-flow.Network.Min())
		}
		t.CI95 = nil // the batches tell of the whole window
	}
	window := float64(end - m.start.Tick())
	offered, delivered := window/float64(offering-start), window/float64(delivering-start)
	t.Offered, t.Throughput, t.MinThroughput, t.GoodputGbps = t.Offered*offered, t.Throughput*delivered, t.MinThroughput*delivered, t.GoodputGbps*delivered
	t.Sources = slices.Clone(t.Sources)
	for i := range t.Sources {
		t.Sources[i].Offered *= offered
		t.Sources[i].Throughput *= delivered
	}
	if offering != delivering && t.Offered != 0 {
		t.DeliveredShare = min(1, t.Throughput/t.Offered)
	}
	if t.CI95 != nil {
		t.CI95.Throughput, t.CI95.GoodputGbps = t.CI95.Throughput*delivered, t.CI95.GoodputGbps*delivered
	}
}
