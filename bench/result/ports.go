package result

import "github.com/ibchip/ibchip/asic/sim"

// Wait is the time that packets waited inside a switch, by cause, in
// nanoseconds per packet.
type Wait struct {
	NoCredit      float64 `json:"no_credit"`
	HeadOfLine    float64 `json:"head_of_line"`
	Crossbar      float64 `json:"crossbar"` // or whatever else the core is
	VLArbitration float64 `json:"vl_arbitration"`
	BusyWire      float64 `json:"busy_wire"`
	// InModel is all the waiting in a user's own switch, whose causes cannot be seen.
	InModel float64 `json:"in_model,omitempty"`
	// RowBlocking is the waiting in a tiled switch behind a packet for another output.
	RowBlocking float64 `json:"row_blocking,omitempty"`
}

// Total returns the wait for all causes together.
func (w Wait) Total() float64 {
	return w.NoCredit + w.HeadOfLine + w.Crossbar + w.VLArbitration + w.BusyWire + w.InModel + w.RowBlocking
}

// Counters are a port's counters. Their JSON keys are perfquery's names.
type Counters = sim.Counters

// PortResult is the figures of one cabled port of a switch.
type PortResult struct {
	Switch string   `json:"switch"`
	Port   sim.Port `json:"port"`
	Peer   string   `json:"peer"` // the node at the other end of the cable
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
	Capacity sim.Bytes `json:"capacity"`
	Mean     float64   `json:"mean"`
	Peak     sim.Bytes `json:"peak"`
}

// ChipPool is the figures of a switch's pool for all ports.
type ChipPool struct {
	Switch string        `json:"switch"`
	Pool   PoolOccupancy `json:"pool_bytes"`
}

// VLResult is the figures of one VL of a port.
type VLResult struct {
	VL     sim.VL          `json:"vl"`
	Input  Occupancy       `json:"input_bytes"`
	Egress EgressOccupancy `json:"egress_bytes"`
	// EgressReserve is set in a shared memory: the part of the egress queue's capacity that is its own.
	EgressReserve sim.Bytes `json:"egress_reserve_bytes,omitempty"`

	RxPackets     int64   `json:"rx_packets"`
	TxPackets     int64   `json:"tx_packets"`
	TxUtilization float64 `json:"tx_utilization"`
	// Rereads is the reads of the input buffer beyond one for each multicast packet, and RereadBytes what they moved.
	Rereads     int64     `json:"rereads,omitempty"`
	RereadBytes sim.Bytes `json:"reread_bytes,omitempty"`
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
	Capacity sim.Bytes `json:"capacity"`
	Reserve  sim.Bytes `json:"reserve"`
	Mean     float64   `json:"mean"`
	P99      sim.Bytes `json:"p99"`
	Peak     sim.Bytes `json:"peak"`
}

// EgressOccupancy is how full an egress queue was, in bytes.
type EgressOccupancy struct {
	Capacity sim.Bytes `json:"capacity"`
	Mean     float64   `json:"mean"`
	Peak     sim.Bytes `json:"peak"`
}
