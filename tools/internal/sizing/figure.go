package sizing

import (
	"fmt"
	"math"
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/quantity"
)

// Unit says how a figure's bound is written and its values are shown.
type Unit string

// The units.
const (
	Share       Unit = "share"
	Nanoseconds Unit = "ns"
	Gbps        Unit = "Gb/s"
	Count       Unit = "count"
)

// A figure is a number that a target may bound. A new kind of result needs only rows in figures.
type figure struct {
	key  string
	list string // the scenario's list whose entries have it
	unit Unit
	read func(*bench.Result) []reading
	// load returns what a lower bound asks of a sender that offers so much. It is nil if the figure is no rate.
	load func(bound, offered float64) float64

	isRate  bool // a lower bound says how much an entry must carry
	longRun bool // it is judged by its mean over the seeds, and not in each
}

// A reading is one entry's figure in one run.
type reading struct {
	entry   string
	value   float64
	void    string    // why the value proves nothing, if so
	doubt   string    // why it is rough, if so
	senders []float64 // the values of which it is the mean
	least   float64   // of a latency: the fastest sample
	stuck   float64   // of a latency: the longest that something has been waiting
	hope    float64   // how much a far longer run may add to the value
	grain   float64   // its standard deviation as its own run tells it, which counts where the seeds show no spread
}

var figures = slices.Concat([]figure{
	rate("throughput", Share, absolute, func(t *bench.TrafficResult) reading {
		return reading{value: t.Throughput, grain: grain(t), senders: bySender(t, func(s bench.SourceResult) float64 { return s.Throughput })}
	}),
	rate("min_throughput", Share, absolute, minThroughput),
	rate("delivered_share", Share, func(bound, offered float64) float64 { return bound * offered }, deliveredShare),
	rate("goodput_gbps", Gbps, nil, func(t *bench.TrafficResult) reading { return reading{value: t.GoodputGbps} }),
	rate("messages_completed", Count, nil, func(t *bench.TrafficResult) reading { return reading{value: float64(t.MessagesCompleted)} }),
	ofTraffic("lost_messages", Count, func(t *bench.TrafficResult) reading { return reading{value: float64(t.LostMessages)} }),
	ofTraffic("dropped_packets", Count, func(t *bench.TrafficResult) reading { return reading{value: float64(t.DroppedPackets)} }),
	ofCollective("time_ns", Nanoseconds, func(c *bench.CollectiveResult) float64 { return c.TimeNS }),
	ofCollective("algbw_gbps", Gbps, func(c *bench.CollectiveResult) float64 { return c.AlgbwGbps }),
	ofCollective("busbw_gbps", Gbps, func(c *bench.CollectiveResult) float64 { return c.BusbwGbps }),
},
	latencies(messageLatency, func(t *bench.TrafficResult) *bench.Latency { return &t.Latency.Latency }),
	latencies(networkLatency, func(t *bench.TrafficResult) *bench.Latency { return &t.NetworkLatency }),
	latencies("round_trip_ns", func(t *bench.TrafficResult) *bench.Latency { return t.RoundTrip }),
	latencies(flowCompletion, func(t *bench.TrafficResult) *bench.Latency {
		if t.Flows == nil {
			return nil
		}
		return &t.Flows.Completion
	}),
)

const (
	messageLatency = "latency_ns"
	networkLatency = "network_latency_ns"
	flowCompletion = "completion_ns"
)

func absolute(bound, _ float64) float64 { return bound }

func rate(key string, unit Unit, load func(bound, offered float64) float64, read func(*bench.TrafficResult) reading) figure {
	f := ofTraffic(key, unit, read)
	f.load, f.isRate = load, true
	return f
}

func ofTraffic(key string, unit Unit, read func(*bench.TrafficResult) reading) figure {
	return figure{key: key, list: "traffic", unit: unit, read: func(r *bench.Result) (all []reading) {
		for i := range r.Traffic {
			one := read(&r.Traffic[i])
			one.entry = r.Traffic[i].Name
			if r.Traffic[i].TooBrief && key != "" {
				one.void = "it is endless, and the finite work ends too soon to measure it; give run.duration a time, or name another entry"
			}
			all = append(all, one)
		}
		return all
	}}
}

func ofCollective(key string, unit Unit, read func(*bench.CollectiveResult) float64) figure {
	return figure{key: key, list: "collectives", unit: unit, read: func(r *bench.Result) (all []reading) {
		for i := range r.Collectives {
			c := &r.Collectives[i]
			one := reading{entry: c.Name, value: read(c)}
			if !c.Finished {
				one.void = "it did not finish"
			} else if !c.Correct {
				one.void = "its result is wrong"
			}
			all = append(all, one)
		}
		return all
	}}
}

func bySender(t *bench.TrafficResult, of func(bench.SourceResult) float64) (values []float64) {
	for _, s := range t.Sources {
		values = append(values, of(s))
	}
	return values
}

// grain takes the interval of a throughput for two standard deviations.
func grain(t *bench.TrafficResult) float64 { return (t.Throughput - surely(t)) / 2 }

// minThroughput allows for the slowest of many senders being slow partly by chance, which a longer run evens out.
func minThroughput(t *bench.TrafficResult) reading {
	const deviations = 3
	messages := max(float64(t.MessagesCompleted)/float64(len(t.Sources)), 1)
	chance := deviations * math.Sqrt(t.Throughput*t.MinThroughput/messages)
	return reading{value: t.MinThroughput, grain: grain(t), hope: min(chance, t.Throughput-t.MinThroughput)}
}

func deliveredShare(t *bench.TrafficResult) reading {
	if t.Offered == 0 {
		return reading{void: "it offered nothing in the window"}
	}
	// What arrives of a lost message is of no use.
	kept := 1.0
	if t.LostMessages > 0 {
		kept = float64(t.MessagesCompleted) / float64(t.MessagesCompleted+t.LostMessages)
	}
	return reading{value: min(t.DeliveredShare, kept), senders: bySender(t, func(s bench.SourceResult) float64 {
		if s.Offered == 0 {
			return 1
		}
		return s.Throughput / s.Offered
	})}
}

func latencies(key string, of func(*bench.TrafficResult) *bench.Latency) (all []figure) {
	for i, statistic := range []string{"min", "mean", "p50", "p99", "p999", "max"} {
		all = append(all, ofTraffic(key+"."+statistic, Nanoseconds, func(t *bench.TrafficResult) reading {
			l := of(t)
			switch {
			case l == nil && key == flowCompletion:
				return reading{void: "only an entry with flows has completion times"}
			// The slowest flows are the ones left out, so starving them would pass.
			case (key == messageLatency || key == flowCompletion) && t.Flows != nil && t.Flows.Unfinished > 0:
				return reading{void: "some of its flows did not finish; try run.duration=until-done"}
			case l == nil:
				return reading{void: "only ping-pong traffic has a round trip"}
			case l.Samples == 0:
				return reading{void: "nothing of it was delivered in the window"}
			}
			r := reading{value: []float64{l.Min, l.Mean, l.P50, l.P99, l.P999, l.Max}[i], least: l.Min}
			if slices.Contains(l.TooFewSamples, statistic) {
				r.doubt = fmt.Sprintf("%d samples are too few for its %s", l.Samples, statistic)
			}
			if statistic == "min" {
				return r
			}
			if c := t.CI95; key == messageLatency && c != nil && c.Latency != nil {
				r.grain = map[string]float64{"mean": c.Latency.Mean, "p99": c.Latency.P99, "p999": c.Latency.P99}[statistic] / 2
			}
			r.stuck = t.Latency.OldestPending
			if key == networkLatency { // a backlog at the source is no part of it
				r.stuck = t.OldestInNetworkNS
				if statistic == "max" {
					r.value = max(r.value, r.stuck)
				}
			}
			if t.LostMessages > 0 {
				withLost, bounded := t.Latency.CountingLost[statistic]
				r.value = withLost
				if key != messageLatency { // it has no such percentiles, so its slowest sample has to meet the target
					r.value = l.Max
				}
				if !bounded {
					r.void = fmt.Sprintf("%d of its messages were lost, which is enough to overturn it", t.LostMessages)
				}
			}
			if key == messageLatency && backlogGrows(*t) {
				r.void = "its backlog keeps growing, and its latency with it"
			}
			return r
		}))
	}
	return all
}

func (u Unit) parse(text string) (float64, error) {
	switch u {
	case Share:
		return quantity.ParseShare(text)
	case Nanoseconds:
		d, err := quantity.ParseDuration(text)
		return d.Nanoseconds(), err
	case Gbps:
		if r, err := quantity.ParseRate(text); err == nil {
			return r.Gbps(), nil
		}
	case Count:
	}
	return quantity.ParseNumber(text)
}

// Format shows a value finely enough to tell it from a bound nearby.
func (u Unit) Format(v float64) string {
	switch {
	case u == Share:
		return fmt.Sprintf("%.2f%%", 100*v)
	case u == Nanoseconds && v >= 1000:
		return fmt.Sprintf("%.3f µs", v/1000)
	case u == Count:
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.1f %s", v, u)
}
