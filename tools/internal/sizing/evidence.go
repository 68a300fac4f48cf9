package sizing

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
)

// evidence is what one run says of one entry's figure. It is the figure's reading,
// made stricter where loss or starvation would flatter it. Most figures need no rule here.
type evidence struct {
	entry    string
	value    float64
	unusable string    // why the value proves nothing, if so
	caveat   string    // why it is only rough, if so
	stdDev   float64   // by the run's own interval; it is used where the seeds show no spread
	upside   float64   // how much a far longer run may add to the value
	senders  []float64 // of a mean over senders: the value for each
	fastest  float64   // of a latency: its least sample
	pending  float64   // of a latency: the age of the oldest thing that has not arrived
}

// evidence returns that of each entry that the target covers, worst first. There is at least one.
func (t Target) evidence(r *bench.Result) (all []evidence) {
	for i, reading := range t.figure.Read(r) {
		if !t.covers(reading.Entry) {
			continue
		}
		e := evidence{entry: reading.Entry, value: reading.Value, unusable: reading.Missing, stdDev: stdDevOf(reading.CI95)}
		switch {
		case t.figure.Scope == figure.Traffic && !t.againstThrottling:
			e.weighTraffic(t.figure, &r.Traffic[i])
		case t.figure.Scope == figure.Collective && r.Collectives[i].Wrong():
			e.unusable = "its result is wrong"
		}
		all = append(all, e)
	}
	if len(all) == 0 {
		all = []evidence{{entry: t.Entry, unusable: "the run has no such entry"}}
	}
	for i := range all {
		e := &all[i]
		switch {
		case r.Status == bench.StatusDeadlock && r.HasStuckWorkload():
			e.unusable = "a workload is stuck"
		case r.Status == bench.StatusDeadlock:
			e.unusable = "the run ended in a deadlock"
		case r.Status == bench.StatusFailed:
			e.unusable = "a reliable connection ran out of retries"
		// A sender that is blocked makes few messages or none, so no percentile shows it.
		case t.met(*e) && !t.atLeast() && e.pending > max(t.Bound, r.Window.LengthNS/2):
			e.unusable = "one of its messages is stuck, and has waited " + figure.Nanoseconds.Precise(e.pending)
		}
	}
	slices.SortStableFunc(all, t.worstFirst)
	return all
}

func (t Target) met(e evidence) bool { return e.unusable == "" && t.holds(e.value) }

func (t Target) worstFirst(a, b evidence) int {
	rank := func(e evidence) float64 {
		if e.unusable != "" {
			return -math.MaxFloat64
		}
		return t.margin(e.value)
	}
	return cmp.Compare(rank(a), rank(b))
}

// stdDevOf takes half the width of a 95% interval for two standard deviations.
func stdDevOf(ci95 *float64) float64 {
	if ci95 == nil {
		return 0
	}
	return *ci95 / 2
}

func (e *evidence) weighTraffic(f *figure.Figure, t *bench.TrafficResult) {
	switch {
	case f == figure.Throughput:
		for _, s := range t.Sources {
			e.senders = append(e.senders, s.Throughput)
		}
	case f == figure.MinThroughput:
		// The slowest of many senders is slow partly by chance, which a longer run evens out.
		const deviations = 3
		messages := max(float64(t.MessagesCompleted)/float64(len(t.Sources)), 1)
		e.upside = min(deviations*math.Sqrt(t.Throughput*t.MinThroughput/messages), t.Throughput-t.MinThroughput)
		e.stdDev = (t.Throughput - assuredThroughput(t)) / 2
	case f == figure.DeliveredShare:
		e.weighDeliveredShare(t)
	case f.Distribution != nil:
		e.weighLatency(f, t)
	}
	if f == figure.Goodput || f.Distribution == figure.NetworkLatency {
		e.stdDev = 0 // these go by the spread between seeds alone
	}
	if t.TooBrief {
		e.unusable = "it is endless, and the finite work ends too soon to measure it; give run.duration a time, or name another entry"
	}
}

func (e *evidence) weighDeliveredShare(t *bench.TrafficResult) {
	if t.Offered == 0 {
		e.value, e.unusable = 0, "it offered nothing in the window"
		return
	}
	if t.LostMessages > 0 { // what arrives of a lost message is of no use
		e.value = min(e.value, float64(t.MessagesCompleted)/float64(t.MessagesCompleted+t.LostMessages))
	}
	for _, s := range t.Sources {
		share := 1.0
		if s.Offered != 0 {
			share = s.Throughput / s.Offered
		}
		e.senders = append(e.senders, share)
	}
}

func (e *evidence) weighLatency(f *figure.Figure, t *bench.TrafficResult) {
	d := f.Distribution
	// The slowest flows are the ones left out, so starving them would pass.
	if (d == figure.Latency || d == figure.FlowCompletion) && t.Flows != nil && t.Flows.Unfinished > 0 {
		*e = evidence{entry: e.entry, unusable: "some of its flows did not finish; try run.duration=until-done"}
	}
	if e.unusable != "" {
		return
	}
	times := d.Of(t)
	e.fastest = times.Min
	if slices.Contains(times.TooFewSamples, f.Statistic) {
		e.caveat = fmt.Sprintf("%d samples are too few for its %s", times.Samples, f.Statistic)
	}
	switch f {
	case d.Min:
		return
	case d.P999: // it has no interval of its own, and is no more precise than p99
		e.stdDev = stdDevOf(times.P99CI95)
	}
	e.pending = t.Latency.OldestPending
	if d == figure.NetworkLatency { // a backlog at the source is no part of it
		e.pending = t.OldestInNetworkNS
		if f == d.Max {
			e.value = max(e.value, e.pending)
		}
	}
	if t.LostMessages > 0 {
		countingLost, bounded := t.Latency.CountingLost[f.Statistic]
		e.value = countingLost
		if d != figure.Latency { // only message latency has such percentiles, so the slowest sample must meet the target
			e.value = times.Max
		}
		if !bounded {
			e.unusable = fmt.Sprintf("%d of its messages were lost, which is enough to overturn it", t.LostMessages)
		}
	}
	if d == figure.Latency && backlogGrows(*t) {
		e.unusable = "its backlog keeps growing, and its latency with it"
	}
}

// backlogGrows reports whether an entry's messages queue ever longer at their source. A result shows
// that by giving the latency no interval. Saturation alone does not, since a sender at load 1 has no backlog.
func backlogGrows(t bench.TrafficResult) bool {
	return t.Saturated && t.CI95 != nil && t.CI95.Latency == nil
}

// assuredThroughput returns the lower end of the confidence interval of an entry's throughput.
func assuredThroughput(t *bench.TrafficResult) float64 {
	if t.CI95 == nil {
		return t.Throughput
	}
	return t.Throughput - t.CI95.Throughput
}
