package bench

import (
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/units"
)

// flight is a packet that is in the network at the end of the window.
type flight struct {
	source        int32
	endsMessage   bool
	created, sent units.Tick
}

// countUndelivered brings an entry's pending and lost messages into its percentiles, which
// would otherwise show only the lucky ones. It overwrites the histogram that it is given.
func (m *measurement) countUndelivered(e *entryFigures, h *latency.Histogram) {
	raiseTo(&e.Latency.Latency, m.latency(m.withPending(e, h)))
	for _, p := range e.flying {
		e.OldestInNetworkNS = max(e.OldestInNetworkNS, m.ticksNS(float64(m.end.Tick()-p.sent)))
	}
	if e.LostMessages == 0 {
		return
	}
	e.Latency.CountingLost = map[string]float64{}
	for _, p := range percentiles(&e.Latency.Latency) {
		if percent := p.percent * (1 + float64(e.LostMessages)/float64(h.Count())); percent <= 100 {
			e.Latency.CountingLost[p.key] = max(*p.figure, m.ticksNS(float64(h.Percentile(percent))))
		}
	}
}

// withPending fills a histogram with the latencies of an entry's messages, and the ages of those that are pending.
func (m *measurement) withPending(e *entryFigures, h *latency.Histogram) *latency.Histogram {
	end := m.end.Tick()
	pending := func(created units.Tick, n int64) { h.RecordMany(max(0, end-created), n) }
	h.Reset()
	h.Merge(m.meter.Flows[e.index].Message)
	m.hosts.Pending(e.index, end, pending)
	for _, p := range e.flying {
		if p.endsMessage && e.Reliable == nil { // the hosts know of a reliable message
			pending(p.created, 1)
		}
	}
	return h
}

// raiseTo raises the percentiles and the maximum to those that count pending messages too. An age
// is only the least that a latency can come to, so young messages do not lower them.
func raiseTo(l *Latency, all Latency) {
	l.P50, l.P99, l.P999, l.Max = max(l.P50, all.P50), max(l.P99, all.P99), max(l.P999, all.P999), max(l.Max, all.Max)
}

// percentile is one of the percentiles of a Latency.
type percentile struct {
	key     string
	percent float64
	figure  *float64
}

func percentiles(l *Latency) [3]percentile {
	return [3]percentile{{"p50", 50, &l.P50}, {"p99", 99, &l.P99}, {"p999", 99.9, &l.P999}}
}
