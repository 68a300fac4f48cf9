package bench

import (
	"encoding/json"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// ResultVersion is the format of a Result in JSON. Adding a key does not change it.
const ResultVersion = 1

// Result is what a run measured; docs/reference/results.md defines every key. The same
// scenario gives the same Result, apart from Perf. Packets, Drops and the port
// counters cover the whole run, and all else covers the window. No number is
// NaN or infinite, and no list is nil.
type Result struct {
	Version int `json:"version"`
	// Scenario has every default filled in, and runs again as it is.
	Scenario json.RawMessage `json:"scenario"`
	Status   Status          `json:"status"`
	// Settled is set if a longer run would give the same figures, within their intervals.
	Settled bool `json:"settled"`
	// Unsettled says why not, unless the status does.
	Unsettled string      `json:"unsettled,omitempty"`
	Cycles    units.Cycle `json:"cycles"`
	Window    Window      `json:"window"`

	SRAMBytes units.Bytes `json:"sram_bytes"`
	SRAM      SRAM        `json:"sram"`

	// LinkErrors is left out while no link has a bit error rate.
	LinkErrors []LinkErrors `json:"link_errors,omitempty"`

	Packets    Packets         `json:"packets"`
	Drops      []Drop          `json:"drops"`
	HopLatency Latency         `json:"hop_latency_ns"`
	Traffic    []TrafficResult `json:"traffic"`
	Timeline   Timeline        `json:"timeline"`

	Collectives []CollectiveResult `json:"collectives"`
	Engines     []EngineResult     `json:"aggregation_engines"`

	// Wait is the mean wait of a packet in a switch, over all ports.
	Wait Wait `json:"wait_ns"`
	// SenderCreditStall is the share of the window for which a sender's VL lacked
	// credit for its next packet, as a mean over the VLs that sent or stalled.
	SenderCreditStall float64      `json:"sender_credit_stall"`
	Ports             []PortResult `json:"ports"`
	// Errors is nil if no port counted an error, a discard, a replay or a mark.
	Errors *ErrorCounters `json:"errors,omitempty"`
	// ChipPools has an entry for each switch with a pool for all its ports.
	ChipPools []ChipPool `json:"chip_pools"`

	// Deadlock is a cycle of buffers that wait on each other, if there is one.
	Deadlock []DeadlockHop `json:"deadlock"`

	// Events is the timeline of failures and reroutes. It is nil if there were none.
	Events []Event `json:"events,omitempty"`

	// Fabric is nil for a single chip.
	Fabric *FabricResult `json:"fabric,omitempty"`

	// Bottleneck is one sentence that names what limits the traffic.
	Bottleneck      string `json:"bottleneck"`
	BottleneckCause Cause  `json:"bottleneck_cause"`

	// Warnings holds those of the scenario, then those that the run gave rise to.
	Warnings []string `json:"warnings"`
	Perf     Perf     `json:"perf"`
}

// Status says how a run ended.
type Status string

// The statuses.
const (
	StatusOK          Status = "ok"
	StatusSaturated   Status = "saturated"   // the backlog of some entry keeps growing
	StatusDeadlock    Status = "deadlock"    // packets are left that can never move
	StatusFailed      Status = "failed"      // a reliable connection ran out of retries
	StatusInterrupted Status = "interrupted" // the figures cover the run so far
)

// Window is the part of the run that was measured.
type Window struct {
	StartNS  float64     `json:"start_ns"`
	LengthNS float64     `json:"length_ns"`
	Cycles   units.Cycle `json:"cycles"`
	// InWarmup is set if the run was interrupted or deadlocked before its warm-up ended. The
	// window is then the part of the warm-up that was simulated.
	InWarmup bool `json:"in_warmup"`
	// Steady is set if no figure was still changing. If the run is not settled all the same, it is only imprecise.
	Steady bool `json:"steady"`
	// Creeping is set if it is not steady because throughput or latency moves, as the timeline shows.
	Creeping bool `json:"creeping,omitempty"`
}

// SRAM itemises the packet memory of the largest chip, over all of its ports.
type SRAM struct {
	Input  units.Bytes `json:"input_bytes"`  // input buffers of the data VLs
	Egress units.Bytes `json:"egress_bytes"` // egress queues of the data VLs
	VL15   units.Bytes `json:"vl15_bytes"`   // both of them for VL15

	Shared     units.Bytes `json:"shared_bytes"`      // the pools of the ports
	ChipShared units.Bytes `json:"chip_shared_bytes"` // the pool for all ports

	Aggregation units.Bytes `json:"aggregation_bytes"`
	Replay      units.Bytes `json:"replay_bytes,omitempty"` // for link-level retransmission
}

// Packets counts the data packets of the whole run. Injected counts a multicast
// packet once, and the others count each copy.
type Packets struct {
	Injected  int64 `json:"injected"`
	Delivered int64 `json:"delivered"`
	Dropped   int64 `json:"dropped"`
	InFlight  int64 `json:"in_flight"`
	// Aggregation engines take packets in, and make new ones.
	Absorbed int64 `json:"absorbed"`
	Emitted  int64 `json:"emitted"`
}

// Drop counts the packets that were discarded for one reason.
type Drop struct {
	Reason  string `json:"reason"`
	Packets int64  `json:"packets"`
}

// Latency sums up a distribution of times, in nanoseconds. With no samples
// every figure is 0.
type Latency struct {
	Min     float64 `json:"min"`
	Mean    float64 `json:"mean"`
	P50     float64 `json:"p50"`
	P99     float64 `json:"p99"`
	P999    float64 `json:"p999"`
	Max     float64 `json:"max"`
	Samples int64   `json:"samples"`
	// TooFewSamples lists the keys of the percentiles that Supports rejects.
	TooFewSamples []string `json:"too_few_samples"`
}

// Supports reports whether there are enough samples for a percentile such as
// 99.9: at least ten must lie above it.
func (l Latency) Supports(percentile float64) bool {
	const above, rounding = 10, 1e-9
	return float64(l.Samples)*(100-percentile)/100 >= above-rounding
}

// percentile is one of the percentiles of a Latency.
type percentile struct {
	key     string
	percent float64
	figure  *float64
}

func (l *Latency) percentiles() [3]percentile {
	return [3]percentile{{"p50", 50, &l.P50}, {"p99", 99, &l.P99}, {"p999", 99.9, &l.P999}}
}

// MessageLatency is the latency of messages. Min, Mean and Samples are of those that arrived.
// The percentiles and Max also count those that are pending, at their age.
type MessageLatency struct {
	Latency
	OldestPending float64 `json:"oldest_pending"`
	// CountingLost is nil unless messages were lost. It then has the percentiles, by key, if those
	// count as the slowest. It lacks a percentile that falls on a lost message.
	CountingLost map[string]float64 `json:"counting_lost,omitzero"`
}

// Intervals has half the width of the 95% confidence interval of an entry's main figures.
type Intervals struct {
	Throughput  float64 `json:"throughput"`
	GoodputGbps float64 `json:"goodput_gbps"`
	// Latency is nil if there are no samples, or if the backlog and with it the latency keep growing.
	Latency        *LatencyIntervals `json:"latency_ns,omitempty"`
	NetworkLatency *MeanInterval     `json:"network_latency_ns,omitempty"`
}

// MeanInterval is the part of Intervals for a mean time.
type MeanInterval struct {
	Mean float64 `json:"mean"`
}

// LatencyIntervals is the part of Intervals for the latency of messages.
type LatencyIntervals struct {
	Mean float64 `json:"mean"`
	P99  float64 `json:"p99"`
}

// TrafficResult is the figures of one traffic entry. Offered and the
// throughputs are shares of a sender's link data rate, in wire bytes.
type TrafficResult struct {
	Name           string  `json:"name"`
	Offered        float64 `json:"offered"`
	Throughput     float64 `json:"throughput"`     // mean per sender
	MinThroughput  float64 `json:"min_throughput"` // of the slowest sender
	DeliveredShare float64 `json:"delivered_share"`
	GoodputGbps    float64 `json:"goodput_gbps"` // payload, all senders
	Saturated      bool    `json:"saturated"`

	// TooBrief is set for an endless entry if the finite work beside it ended too soon to measure it.
	TooBrief bool `json:"too_brief,omitempty"`
	// CI95 is nil for work that is measured whole, and for a run that ended in its warm-up.
	CI95 *Intervals `json:"ci95,omitempty"`

	Packets              int64 `json:"packets"` // delivered
	DroppedPackets       int64 `json:"dropped_packets"`
	MessagesCompleted    int64 `json:"messages_completed"`
	LostMessages         int64 `json:"lost_messages"` // unreliable ones that will never complete
	RetransmittedPackets int64 `json:"retransmitted_packets"`

	Drops []Drop `json:"drops,omitempty"` // DroppedPackets by reason

	Latency           MessageLatency `json:"latency_ns"`
	NetworkLatency    Latency        `json:"network_latency_ns"`
	OldestInNetworkNS float64        `json:"oldest_in_network_ns"`    // the age of a packet that has not arrived
	RoundTrip         *Latency       `json:"round_trip_ns,omitempty"` // for ping-pong alone
	Flows             *FlowsResult   `json:"flows,omitempty"`         // for an entry with flows alone

	CongestionControl *ControlResult `json:"congestion_control,omitempty"` // only while it is enabled

	Delivery *Delivery       `json:"delivery,omitempty"` // for reliable entries, and where the network may lose or reorder
	Reliable *ReliableResult `json:"reliable,omitempty"`

	Sources []SourceResult `json:"sources"`
}

// SourceResult is the figures of one sender of an entry.
type SourceResult struct {
	Host       int     `json:"host"`
	Offered    float64 `json:"offered"`
	Throughput float64 `json:"throughput"`
	// CreditStall is the share of the window for which the VL that the entry uses
	// on this host lacked credit.
	CreditStall float64 `json:"credit_stall"`
}

// Wait is the time that packets waited inside a switch, by cause, in
// nanoseconds per packet.
type Wait struct {
	NoCredit      float64 `json:"no_credit"`
	HeadOfLine    float64 `json:"head_of_line"`
	Crossbar      float64 `json:"crossbar"`
	VLArbitration float64 `json:"vl_arbitration"`
	BusyWire      float64 `json:"busy_wire"`
}

// Total returns the wait for all causes together.
func (w Wait) Total() float64 {
	return w.NoCredit + w.HeadOfLine + w.Crossbar + w.VLArbitration + w.BusyWire
}

// Counters are a port's counters. Their JSON keys are perfquery's names.
type Counters = sim.Counters

// PortResult is the figures of one cabled port of a switch.
type PortResult struct {
	Switch string     `json:"switch"`
	Port   units.Port `json:"port"`
	Peer   string     `json:"peer"` // the node at the other end of the cable
	// RxUtilization and TxUtilization are the shares of the window for which the
	// wire into and out of the port carried data packets.
	RxUtilization float64    `json:"rx_utilization"`
	TxUtilization float64    `json:"tx_utilization"`
	Counters      Counters   `json:"counters"`
	VLs           []VLResult `json:"vls"` // the data VLs in order, then VL15

	Pool *PoolOccupancy `json:"pool_bytes,omitempty"` // if the port has a pool
}

// PoolOccupancy is how much of a shared pool was lent, to hold packets or to back credit, in bytes.
type PoolOccupancy struct {
	Capacity units.Bytes `json:"capacity"`
	Mean     float64     `json:"mean"`
	Peak     units.Bytes `json:"peak"`
}

// ChipPool is the figures of a switch's pool for all ports.
type ChipPool struct {
	Switch string        `json:"switch"`
	Pool   PoolOccupancy `json:"pool_bytes"`
}

// VLResult is the figures of one VL of a port.
type VLResult struct {
	VL            units.VL        `json:"vl"`
	Input         Occupancy       `json:"input_bytes"`
	Egress        EgressOccupancy `json:"egress_bytes"`
	RxPackets     int64           `json:"rx_packets"`
	TxPackets     int64           `json:"tx_packets"`
	TxUtilization float64         `json:"tx_utilization"`
	// CreditStall is the share of the window for which the next packet to leave
	// lacked credit, and PeerCreditStall is the same for the sender into this port.
	CreditStall     float64 `json:"credit_stall"`
	PeerCreditStall float64 `json:"peer_credit_stall"`
	// Wait is per packet that left here, but HeadOfLine is per packet that came in.
	Wait Wait `json:"wait_ns"`
}

// Occupancy is how full an input buffer was over the cycles of the window, in bytes.
type Occupancy struct {
	// Capacity is Reserve, and what the VL may borrow from pools while no other does.
	Capacity units.Bytes `json:"capacity"`
	Reserve  units.Bytes `json:"reserve"`
	Mean     float64     `json:"mean"`
	P99      units.Bytes `json:"p99"`
	Peak     units.Bytes `json:"peak"`
}

// EgressOccupancy is how full an egress queue was, in bytes.
type EgressOccupancy struct {
	Capacity units.Bytes `json:"capacity"`
	Mean     float64     `json:"mean"`
	Peak     units.Bytes `json:"peak"`
}

// Perf is what the run cost. CPUSeconds covers the whole process.
type Perf struct {
	WallSeconds float64 `json:"wall_seconds"`
	CPUSeconds  float64 `json:"cpu_seconds"`
	Workers     int     `json:"workers"` // over which the network was split
}
