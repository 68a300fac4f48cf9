package result

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/serdes"
)

// LinkErrors is the closed form for the links that share a bit error rate and a wire. Its rates are
// those of one link, before any retransmission.
type LinkErrors struct {
	Links          int          `json:"links"`
	Speed          serdes.Speed `json:"speed"`
	Lanes          serdes.Width `json:"lanes"`
	FEC            serdes.FEC   `json:"fec"`
	BER            float64      `json:"ber"`
	Retransmission bool         `json:"retransmission"`

	CodewordErrorRate float64 `json:"codeword_error_rate"`
	ResidualBER       float64 `json:"residual_ber"`
	// PacketErrorRate is that of a full uc-send packet, which takes PacketBytes on the wire.
	PacketErrorRate float64   `json:"packet_error_rate"`
	PacketBytes     sim.Bytes `json:"packet_bytes"`
	// ExpectedPackets is how many of the data packets that these links carried in the window
	// should have met an error, by their mean length on each VL.
	ExpectedPackets float64 `json:"expected_packets"`
}

// ErrorCounters accounts for what went wrong in the whole run, at the ports of switches and hosts alike.
type ErrorCounters struct {
	Totals Counters `json:"totals"` // over all ports, listed or not
	// Ports has those with an error, a discard or a replay, the one with the most first.
	Ports        []ErrorPort `json:"ports"`
	PortsLeftOut int         `json:"ports_left_out"` // see bench.Options.AllPorts
}

// ErrorPort is the counters of a port of a switch or a host.
type ErrorPort struct {
	Node     string   `json:"node"`
	Port     sim.Port `json:"port"`
	Peer     string   `json:"peer"` // empty if it has no cable
	Counters Counters `json:"counters"`
}

// DeadlockHop is one buffer of a cycle of buffers that wait on each other: an
// output that lacks credit, and the full input buffer at the far end of its cable.
// That buffer's packets wait for the output of the next hop.
type DeadlockHop struct {
	Switch   string   `json:"switch"`
	Port     sim.Port `json:"port"`
	VL       sim.VL   `json:"vl"`
	Peer     string   `json:"peer"`
	PeerPort sim.Port `json:"peer_port"`
}

// Event is a line of a run's timeline: one of the scenario's events, or what the subnet managers did about it.
type Event struct {
	AtNS  float64   `json:"at_ns"` // from time zero, so the warm-up counts
	Cycle sim.Cycle `json:"cycle"`
	Kind  EventKind `json:"kind"`
	// Target is the links, switches or hosts as the scenario names them, or else where the master sits.
	Target string `json:"target"`

	// These are 0 or empty but for a reroute.
	SwitchesChanged  int    `json:"switches_changed"`
	LinksActivated   int    `json:"links_activated"`   // that had come up, and carry traffic from now on
	UnreachableHosts int    `json:"unreachable_hosts"` // that the manager did not find
	Routing          string `json:"routing,omitempty"` // the engine that made the tables, or file; empty for a single chip

	// Note says what could not be done as the scenario asks.
	Note string `json:"note,omitempty"`
}

// EventKind says what an Event is.
type EventKind string

// The kinds of event.
const (
	EventLinkDown   EventKind = "link_down"
	EventLinkUp     EventKind = "link_up"
	EventSwitchDown EventKind = "switch_down"
	EventSwitchUp   EventKind = "switch_up"
	EventHostStall  EventKind = "host_stall"
	EventHostResume EventKind = "host_resume"
	EventTakeover   EventKind = "takeover"  // a standby becomes the master
	EventReroute    EventKind = "reroute"   // a sweep's tables take effect
	EventUnmanaged  EventKind = "unmanaged" // every manager is cut off
)
