package result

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

// ShareOfPackets returns some dropped packets as a share of the entry's that arrived or were dropped.
// Drops include ACKs, read requests and CNPs, so those that arrived count too.
func (t *TrafficResult) ShareOfPackets(dropped int64) float64 {
	arrived := t.Packets
	if t.Reliable != nil {
		arrived = t.Reliable.ArrivedPackets
	}
	if t.CongestionControl != nil {
		arrived += t.CongestionControl.Notifications
	}
	return float64(dropped) / float64(max(arrived+t.DroppedPackets, 1))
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

// Delivery is what loss and reordering did to an entry in the window.
type Delivery struct {
	// ReorderedPackets arrived after a packet of their connection that was sent later.
	ReorderedPackets int64   `json:"reordered_packets"`
	ReorderedShare   float64 `json:"reordered_share"` // of the packets with payload that arrived
	// LostMessages are unreliable messages that will never complete. Their receivers
	// threw away DiscardedMessages of them when the last packet came; the others lost that packet.
	LostMessages      int64 `json:"lost_messages"`
	DiscardedMessages int64 `json:"discarded_messages"`
	// KeptToTables says that routing is adaptive on the entry's SL, and that its packets
	// followed the forwarding tables all the same, so as to stay in order.
	KeptToTables bool `json:"kept_to_tables,omitempty"`
}

// ReliableResult is the work of an entry's reliable connections.
type ReliableResult struct {
	// These cover the window.
	ArrivedPackets       int64 `json:"arrived_packets"` // of every kind, accepted or not
	ACKs                 int64 `json:"acks"`
	NAKs                 int64 `json:"naks"`
	Timeouts             int64 `json:"timeouts"`
	DuplicatePackets     int64 `json:"duplicate_packets"`
	OutOfSequencePackets int64 `json:"out_of_sequence_packets"`

	// These cover the whole run.
	Connections       int64 `json:"connections"`
	FailedConnections int64 `json:"failed_connections"`
	FlushedMessages   int64 `json:"flushed_messages"`
	// Failures is the first hundred.
	Failures []ConnectionFailure `json:"failures"`
}

// ConnectionFailure is a connection that ran out of retries.
type ConnectionFailure struct {
	Host  int     `json:"host"` // the requester
	Peer  int     `json:"peer"`
	QP    uint32  `json:"qp"`
	AtNS  float64 `json:"at_ns"`
	Cause string  `json:"cause"` // of the last retry: timeout or sequence-error
}

// ControlResult is what congestion control did to one traffic entry in the window.
type ControlResult struct {
	Marks         int64   `json:"marks"`         // its packets that arrived with FECN
	Notifications int64   `json:"notifications"` // CNPs that reached its senders
	MeanIndex     float64 `json:"mean_index"`    // into the table of delays, over the packets sent
	PeakIndex     int     `json:"peak_index"`
	// Paused is the share of the window for which a link was idle while its host
	// held a packet of the entry back, summed and divided by the number of senders.
	Paused float64 `json:"paused"`
}

// Timeline is the window cut into slices. The first starts with the window.
type Timeline struct {
	// IntervalNS is the length of a slice. The last may be up to half as long again, or shorter.
	IntervalNS float64         `json:"interval_ns"`
	EndsNS     []float64       `json:"ends_ns"` // of each slice, from time zero
	Traffic    []TimelineEntry `json:"traffic"` // in the order of Result.Traffic
}

// TimelineEntry holds, for each slice, figures that TrafficResult has for the window.
type TimelineEntry struct {
	Name           string    `json:"name"`
	Throughput     []float64 `json:"throughput"`
	Packets        []int64   `json:"packets"`
	DroppedPackets []int64   `json:"dropped_packets"`
	// LatencyNS is the mean over the Messages that arrived in the slice, or 0.
	Messages  []int64   `json:"messages"`
	LatencyNS []float64 `json:"mean_latency_ns"`
}
