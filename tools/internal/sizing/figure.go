package sizing

import (
	"fmt"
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
}

// A reading is one entry's figure in one run.
type reading struct {
	entry   string
	value   float64
	void    string    // why the value proves nothing, if so
	doubt   string    // why it is rough, if so
	senders []float64 // the values of which it is the mean
	least   float64   // of a latency: the fastest sample
}

var figures = slices.Concat([]figure{
	rate("throughput", absolute, func(t *bench.TrafficResult) reading {
		return reading{value: t.Throughput, senders: bySender(t, func(s bench.SourceResult) float64 { return s.Throughput })}
	}),
	rate("min_throughput", absolute, func(t *bench.TrafficResult) reading { return reading{value: t.MinThroughput} }),
	rate("delivered_share", func(bound, offered float64) float64 { return bound * offered }, deliveredShare),
	ofTraffic("goodput_gbps", Gbps, func(t *bench.TrafficResult) reading { return reading{value: t.GoodputGbps} }),
	ofTraffic("messages_completed", Count, func(t *bench.TrafficResult) reading { return reading{value: float64(t.MessagesCompleted)} }),
	ofTraffic("dropped_packets", Count, func(t *bench.TrafficResult) reading { return reading{value: float64(t.DroppedPackets)} }),
	ofCollective("time_ns", Nanoseconds, func(c *bench.CollectiveResult) float64 { return c.TimeNS }),
	ofCollective("algbw_gbps", Gbps, func(c *bench.CollectiveResult) float64 { return c.AlgbwGbps }),
	ofCollective("busbw_gbps", Gbps, func(c *bench.CollectiveResult) float64 { return c.BusbwGbps }),
},
	latencies(messageLatency, func(t *bench.TrafficResult) *bench.Latency { return &t.Latency.Latency }),
	latencies("network_latency_ns", func(t *bench.TrafficResult) *bench.Latency { return &t.NetworkLatency }),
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
	flowCompletion = "completion_ns"
)

func absolute(bound, _ float64) float64 { return bound }

func rate(key string, load func(bound, offered float64) float64, read func(*bench.TrafficResult) reading) figure {
	f := ofTraffic(key, Share, read)
	f.load = load
	return f
}

func ofTraffic(key string, unit Unit, read func(*bench.TrafficResult) reading) figure {
	return figure{key: key, list: "traffic", unit: unit, read: func(r *bench.Result) (all []reading) {
		for i := range r.Traffic {
			one := read(&r.Traffic[i])
			one.entry = r.Traffic[i].Name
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

func deliveredShare(t *bench.TrafficResult) reading {
	if t.Offered == 0 {
		return reading{void: "it offered nothing in the window"}
	}
	return reading{value: t.DeliveredShare, senders: bySender(t, func(s bench.SourceResult) float64 {
		if s.Offered == 0 {
			return 1
		}
		return s.Throughput / s.Offered
	})}
}

// slowestBelow is the number of samples below which a percentile is the slowest of them.
var slowestBelow = map[string]float64{"p99": 100, "p999": 1000}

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
				r.doubt = fmt.Sprintf("%d samples are too few for its %s; raise run.duration", l.Samples, statistic)
			}
			// A sender at load 1 makes a message only when it can send one, so it has no backlog.
			if key == messageLatency && t.Saturated && t.Offered != 1 {
				r.void = "its backlog keeps growing, and its latency with it"
			}
			// The oldest pending message would be the slowest sample, which among few is the percentile too.
			if key == messageLatency && (statistic == "max" || float64(l.Samples+1) < slowestBelow[statistic]) {
				r.value = max(r.value, t.Latency.OldestPending)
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
