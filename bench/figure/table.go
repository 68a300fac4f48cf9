package figure

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/result"
)

type (
	traffic    = *result.TrafficResult
	collective = *result.CollectiveResult
)

// The figures of a traffic entry. A new row goes last, so that a sweep's columns keep their order.
var (
	Offered = Add(Figure{
		Name: "offered", Title: "Offered load", Unit: Share,
		Help:    "Wire bytes of the messages created, as a mean over the senders.",
		Details: "It is measured, so it differs from `load` by chance. At load 1 with no `messages` limit, it is the share of the time that the entry is on.",
		Source:  OfTraffic(func(t traffic) Reading { return Reading{Value: t.Offered} }),
	})
	Throughput = Add(Figure{
		Name: "throughput", Title: "Throughput", Axis: "Share of link rate", Unit: Share, Better: Higher,
		Help: "Wire bytes delivered, as a mean over the senders.",
		Source: OfTraffic(func(t traffic) Reading {
			if t.CI95 == nil {
				return Reading{Value: t.Throughput}
			}
			return Reading{Value: t.Throughput, CI95: &t.CI95.Throughput}
		}),
	})
	MinThroughput = Add(Figure{
		Name: "min_throughput", Title: "Slowest sender", Unit: Share, Better: Higher,
		Help:   "The throughput of the slowest sender.",
		Source: OfTraffic(func(t traffic) Reading { return Reading{Value: t.MinThroughput} }),
	})
	DeliveredShare = Add(Figure{
		Name: "delivered_share", Title: "Delivered share", Unit: Share, Better: Higher,
		Help:    "Throughput over offered load, at most 1.",
		Details: "With nothing offered it is 1, or 0 if an older message is pending and nothing arrived.",
		Source:  OfTraffic(func(t traffic) Reading { return Reading{Value: t.DeliveredShare} }),
	})
	Goodput = Add(Figure{
		Name: "goodput_gbps", Title: "Goodput", Unit: Gbps, Better: Higher,
		Help:    "Payload of all senders together: throughput less headers and CRCs.",
		Details: "Padding, duplicates and [lost messages](reliable.md#unreliable-traffic) are left out.",
		Source: OfTraffic(func(t traffic) Reading {
			if t.CI95 == nil {
				return Reading{Value: t.GoodputGbps}
			}
			return Reading{Value: t.GoodputGbps, CI95: &t.CI95.GoodputGbps}
		}),
	})
	MessagesCompleted = Add(Figure{
		Name: "messages_completed", Title: "Messages completed", Unit: Count, Better: Higher, OnRequest: true,
		Help:   "Messages whose packets were all delivered, in order.",
		Source: OfTraffic(func(t traffic) Reading { return Reading{Value: float64(t.MessagesCompleted)} }),
	})
	DroppedPackets = Add(Figure{
		Name: "dropped_packets", Title: "Dropped packets", Unit: Count, Better: Lower,
		Help:   "Packets dropped, including ACKs, read requests and CNPs.",
		Source: OfTraffic(func(t traffic) Reading { return Reading{Value: float64(t.DroppedPackets)} }),
	})
	RetransmittedPackets = Add(Figure{
		Name: "retransmitted_packets", Title: "Retransmitted packets", Unit: Count, Better: Lower,
		Help:   "Reliable requests and read responses that were sent again.",
		Source: OfTraffic(func(t traffic) Reading { return Reading{Value: float64(t.RetransmittedPackets)} }),
	})
	Latency = AddDistribution(Figure{
		Name: "latency_ns", Title: "latency",
		Help:    "From a message's creation to the delivery of its last byte.",
		Details: "It includes the receiver's `host.latency`. At load 1 a message is created when the previous one starts, so it includes that one's time on the wire.",
	}, func(t traffic) Times {
		times := Times{Latency: &t.Latency.Latency}
		if t.CI95 != nil && t.CI95.Latency != nil {
			times.MeanCI95, times.P99CI95 = &t.CI95.Latency.Mean, &t.CI95.Latency.P99
		}
		return times
	})
	NetworkLatency = AddDistribution(Figure{
		Name: "network_latency_ns", Title: "network latency",
		Help: "From a packet's first bit leaving the sender to the delivery of its last.",
	}, func(t traffic) Times {
		times := Times{Latency: &t.NetworkLatency}
		if t.CI95 != nil && t.CI95.NetworkLatency != nil {
			times.MeanCI95 = &t.CI95.NetworkLatency.Mean
		}
		return times
	})
	LostMessages = Add(Figure{
		Name: "lost_messages", Title: "Lost messages", Unit: Count, Better: Lower,
		Help:   "Unreliable messages that will never complete.",
		Source: OfTraffic(func(t traffic) Reading { return Reading{Value: float64(t.LostMessages)} }),
	})
	RoundTrip = AddDistribution(Figure{
		Name: "round_trip_ns", Title: "round trip", OnRequest: true,
		Help:    "From a ping's creation to the delivery of its answer.",
		Details: "Only for ping-pong. It includes both hosts' latency.",
	}, func(t traffic) Times {
		if t.RoundTrip == nil {
			return Times{Missing: "only ping-pong traffic has a round trip"}
		}
		return Times{Latency: t.RoundTrip}
	})
	FlowCompletion = AddDistribution(Figure{
		Name: "completion_ns", Title: "flow completion", OnRequest: true,
		Help:    "From a flow's start to the delivery of its last byte.",
		Details: "A result has it under [`flows`](results.md#flows).",
	}, func(t traffic) Times {
		if t.Flows == nil {
			return Times{Missing: "only an entry with flows has completion times"}
		}
		return Times{Latency: &t.Flows.Completion}
	})
)

// The figures of a collective.
var (
	CollectiveTime = Add(Figure{
		Name: "time_ns", Title: "Time", Unit: Nanoseconds, Better: Lower,
		Help:    "From a collective's start to its last host's result, per repeat.",
		Details: "It includes waiting for a tree and for late hosts.",
		Source:  OfCollective(func(c collective) Reading { return Reading{Value: c.TimeNS} }),
	})
	AlgorithmBandwidth = Add(Figure{
		Name: "algbw_gbps", Title: "Algorithm bandwidth", Unit: Gbps, Better: Higher,
		Help:    "The vector's size over the time.",
		Details: "For allgather the size is the result's.",
		Source:  OfCollective(func(c collective) Reading { return Reading{Value: c.AlgbwGbps} }),
	})
	BusBandwidth = Add(Figure{
		Name: "busbw_gbps", Title: "Bus bandwidth", Unit: Gbps, Better: Higher,
		Help:    "Algorithm bandwidth, scaled as in nccl-tests.",
		Details: "The factor is 2(*n*−1)/*n* for allreduce, (*n*−1)/*n* for reduce-scatter and allgather, and otherwise 1. On a tree it can exceed the link's rate.",
		Source:  OfCollective(func(c collective) Reading { return Reading{Value: c.BusbwGbps} }),
	})
	TreeWait = Add(Figure{
		Name: "waited_ns", Title: "Wait for a tree", Unit: Nanoseconds, Better: Lower,
		Help:   "Time spent waiting for a locked streaming tree.",
		Source: OfCollective(func(c collective) Reading { return Reading{Value: c.WaitedNS} }),
	})
)

// The figures of a workload.
var (
	WorkloadTime = Add(Figure{
		Name: "time_ns", Title: "Time", Unit: Nanoseconds, Better: Lower,
		Help:   "From a workload's start to the end of its last operation.",
		Source: OfWorkload(func(w *result.WorkloadResult) float64 { return w.TimeNS }),
	})
	ExposedCommunication = Add(Figure{
		Name: "exposed_communication_ns", Title: "Exposed communication", Unit: Nanoseconds, Better: Lower,
		Help:    "How much sooner a workload would end if communication took no time.",
		Details: "See [its definition](workloads.md#exposed-communication).",
		Source:  OfWorkload(func(w *result.WorkloadResult) float64 { return w.ExposedCommunicationNS }),
	})
)

// The figures of a whole run.
var (
	SRAM = Add(Figure{
		Name: "sram_bytes", Title: "SRAM", Unit: Bytes, Better: Lower, OnRequest: true,
		Help:    "All packet memory of the largest chip.",
		Details: "It covers every port, cabled or not.",
		Source:  OfRun(func(r *result.Result) Reading { return Reading{Value: float64(r.SRAMBytes)} }),
	})
	Area = Add(Figure{
		Name: "area_mm2", Under: "cost", Title: "Area", Unit: SquareMM, Better: Lower,
		Help:    "First-order area of the largest chip.",
		Details: "A result has it, and the next three, under [`cost`](cost.md).",
		Source:  ofCost(func(c *result.Cost) float64 { return c.AreaMM2 }),
	})
	Power = Add(Figure{
		Name: "power_w", Under: "cost", Title: "Power", Unit: Watts, Better: Lower,
		Help:   "First-order power of the chip that draws most, as a mean over the window.",
		Source: ofCost(func(c *result.Cost) float64 { return c.PowerW }),
	})
	TotalArea = Add(Figure{
		Name: "total_area_mm2", Under: "cost", Title: "Total area", Unit: SquareMM, Better: Lower,
		Help:   "The area of all switches together.",
		Source: ofCost(func(c *result.Cost) float64 { return c.TotalAreaMM2 }),
	})
	TotalPower = Add(Figure{
		Name: "total_power_w", Under: "cost", Title: "Total power", Unit: Watts, Better: Lower,
		Help:   "The power of all switches together.",
		Source: ofCost(func(c *result.Cost) float64 { return c.TotalPowerW }),
	})
	RowPeak = Add(Figure{
		Name: "row_peak_bytes", Title: "Row buffer peak", Unit: Bytes, Better: Lower, OnRequest: true,
		Help:    "The most that any row buffer of a tiled chip held.",
		Details: "A result has it, and the next four, for each switch under [`cores`](results.md#cores).",
		Source:  peakOf(sim.RowBuffer, sim.Tiled),
	})
	ColumnPeak = Add(Figure{
		Name: "column_peak_bytes", Title: "Column buffer peak", Unit: Bytes, Better: Lower, OnRequest: true,
		Help:   "The most that any column buffer held.",
		Source: peakOf(sim.ColumnBuffer, sim.Tiled),
	})
	CrosspointPeak = Add(Figure{
		Name: "crosspoint_peak_bytes", Title: "Crosspoint peak", Unit: Bytes, Better: Lower, OnRequest: true,
		Help:   "The most that any crosspoint buffer held.",
		Source: peakOf(sim.CrosspointBuffer, sim.BufferedCrosspoints),
	})
	MemoryPeak = Add(Figure{
		Name: "memory_peak_bytes", Title: "Shared memory peak", Unit: Bytes, Better: Lower, OnRequest: true,
		Help:   "The most that the egress queues of any shared memory had borrowed together.",
		Source: peakOf(sim.CentralMemory, sim.SharedMemory),
	})
	BankUtilization = Add(Figure{
		Name: "bank_utilization", Title: "Bank utilisation", Unit: Share, Better: Lower, OnRequest: true,
		Help:   "The share of its banks' writes, or reads, that the busiest shared memory used.",
		Source: mostOfCores(sim.SharedMemory, func(c *result.Core) float64 { return c.Banks.Utilization() }),
	})
	RowBlocking = Add(Figure{
		Name: "row_blocking_ns", Title: "Row blocking", Unit: Nanoseconds, Better: Lower, OnRequest: true,
		Help:    "A packet's mean wait in a switch behind a packet for another output in its column of tiles.",
		Details: "A result has it under [`wait_ns`](results.md#waiting).",
		Source:  OfRun(func(r *result.Result) Reading { return Reading{Value: r.Wait.RowBlocking} }),
	})
)

// mostOfCores is the source of the greatest figure among the switches of one organisation.
func mostOfCores(o sim.Organisation, read func(*result.Core) float64) Source {
	return OfRun(func(r *result.Result) Reading {
		most := Reading{Missing: "no switch has the organisation " + o.String()}
		for i := range r.Cores {
			if core := &r.Cores[i]; core.Organisation == o.String() {
				most = Reading{Value: max(most.Value, read(core))}
			}
		}
		return most
	})
}

func peakOf(kind sim.MemoryKind, o sim.Organisation) Source {
	return mostOfCores(o, func(c *result.Core) (peak float64) {
		for _, m := range c.Memories {
			if m.Kind == kind.String() {
				peak = max(peak, float64(m.Occupancy.Peak))
			}
		}
		return peak
	})
}

func ofCost(read func(*result.Cost) float64) Source {
	return OfRun(func(r *result.Result) Reading {
		if r.Cost == nil {
			return Reading{Missing: "the result has no cost, as with a switch that is a user's own model"}
		}
		return Reading{Value: read(r.Cost)}
	})
}
