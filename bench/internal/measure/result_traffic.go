package measure

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/units"
)

// trafficResult completes an entry's figures for the result. It overwrites the scratch histogram.
func trafficResult(e *Entry, c *Counts, scratch *latency.Histogram) result.TrafficResult {
	t := e.TrafficResult
	for _, s := range e.Senders {
		t.Sources = append(t.Sources, s.SourceResult)
	}
	countUndelivered(&t, e, e.Latencies(scratch).WithPending)
	if e.lasts() {
		t.CI95 = c.Batches.intervals(e)
	}
	if e.Plan.Finite() {
		leaveOutIdleTime(&t, e, c.Plan.Run.UntilDone)
	}
	return t
}

// Latencies returns those of the messages that arrived. It overwrites a histogram
// with the same, and with the ages of the messages that are pending.
func (e *Entry) Latencies(h *latency.Histogram) sim.Latencies {
	arrived := e.counts.Delivered.Message
	pending := func(created units.Tick, n int64) { h.RecordMany(max(0, e.window.End.Tick()-created), n) }
	h.Reset()
	h.Merge(arrived)
	e.counts.Pending(pending)
	for _, p := range e.counts.InFlight {
		if p.EndsMessage && e.Reliable == nil { // a reliable message is pending at its host until it is delivered
			pending(p.Created, 1)
		}
	}
	return sim.Latencies{Arrived: arrived, WithPending: h, OverTime: e.counts.Delivered.OverTime}
}

// countUndelivered brings pending and lost messages into the percentiles, which would otherwise show only the lucky ones.
func countUndelivered(t *result.TrafficResult, e *Entry, withPending *latency.Histogram) {
	raiseTo(&t.Latency.Latency, e.window.latency(withPending))
	for _, p := range e.counts.InFlight {
		t.OldestInNetworkNS = max(t.OldestInNetworkNS, e.window.Age(p.Sent))
	}
	if t.LostMessages == 0 {
		return
	}
	t.Latency.CountingLost = map[string]float64{}
	for _, p := range percentiles(&t.Latency.Latency) {
		if percent := p.percent * (1 + float64(t.LostMessages)/float64(withPending.Count())); percent <= 100 {
			t.Latency.CountingLost[p.key] = max(*p.figure, e.window.TicksNS(withPending.Percentile(percent)))
		}
	}
}

// leaveOutIdleTime takes the rates of finite work from its start on. An entry with a stop
// offers until then, and delivers until its last packet, less that packet's time on its way.
func leaveOutIdleTime(t *result.TrafficResult, e *Entry, untilDone bool) {
	w := e.window
	start, end := max(w.Start.Tick(), w.Clock.Ticks(e.Plan.FirstWork())), w.End.Tick()
	if start >= end {
		return
	}
	offering, delivering := end, end
	if stop, flow := e.Plan.Timeline.Stop, e.counts.Delivered; start < stop && stop < end && !untilDone {
		offering = stop
		if e.finished {
			delivering = max(stop, flow.Latest-flow.Network.Min())
		}
		t.CI95 = nil // the batches tell of the whole window
	}
	offered, delivered := w.ticks()/float64(offering-start), w.ticks()/float64(delivering-start)
	t.Offered *= offered
	t.Throughput, t.MinThroughput, t.GoodputGbps = t.Throughput*delivered, t.MinThroughput*delivered, t.GoodputGbps*delivered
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

// Slices is a window cut up for the timeline.
type Slices struct {
	IntervalNS float64
	Stretched  bool    // the run had too many slices of run.interval, so they are longer
	Ends       []Slice // the last ends with the window
}

// Slice holds the totals of the window up to the end of a slice, by entry.
type Slice struct {
	At      units.Cycle
	Totals  []hca.Running
	Dropped []int64
}

func timeline(f *Figures) result.Timeline {
	w := f.Window
	t := result.Timeline{IntervalNS: f.Slices.IntervalNS, Traffic: []result.TimelineEntry{}}
	for _, s := range f.Slices.Ends {
		t.EndsNS = append(t.EndsNS, w.CyclesNS(s.At))
	}
	for i, entry := range f.Entries {
		e := result.TimelineEntry{Name: entry.Name}
		from, before, droppedBefore := w.Start, hca.Running{}, int64(0)
		for _, s := range f.Slices.Ends {
			now := s.Totals[i]
			e.Throughput = append(e.Throughput, Ratio(now.Ticks-before.Ticks, float64((s.At-from).Tick())))
			e.Packets = append(e.Packets, now.Packets-before.Packets)
			e.DroppedPackets = append(e.DroppedPackets, s.Dropped[i]-droppedBefore)
			e.Messages = append(e.Messages, now.Messages.Count-before.Messages.Count)
			e.LatencyNS = append(e.LatencyNS, w.meanNS(now.Messages.MeanSince(before.Messages)))
			from, before, droppedBefore = s.At, now, s.Dropped[i]
		}
		t.Traffic = append(t.Traffic, e)
	}
	return t
}
