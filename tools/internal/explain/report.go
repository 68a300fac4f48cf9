package explain

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Report is the explanations of a run; docs/reference/explanations.md defines every key.
// A list is nil if it was not asked for.
type Report struct {
	Worst    []Journey `json:"worst,omitzero"`
	Followed []Journey `json:"followed,omitzero"`
	Messages []Message `json:"worst_messages,omitzero"`
	// Unseen counts the slowest messages of the whole run that an interrupted one did not see to their end.
	Unseen int `json:"worst_messages_unseen,omitzero"`
	// OtherCores says that some switch is no crossbar, which changes the words for contention.
	OtherCores bool `json:"-"`
}

// Message is the way of a message: its time at the sender, and then the way of its last packet.
type Message struct {
	Traffic  string      `json:"traffic"`
	Sender   string      `json:"sender"`
	Receiver string      `json:"receiver,omitempty"`
	Read     bool        `json:"read"`    // the data went from Receiver to Sender
	Outcome  Outcome     `json:"outcome"` // Delivered or Pending
	Size     units.Bytes `json:"size_bytes,omitzero"`
	Packets  int64       `json:"packets,omitzero"`
	// PacketsSent counts its packets up to the last one, with those that were sent again.
	PacketsSent int64   `json:"packets_sent"`
	LastPacket  string  `json:"last_packet,omitempty"` // as --follow takes it
	LatencyNS   float64 `json:"latency_ns"`
	Parts       []Part  `json:"parts"` // they add up to LatencyNS
	Stages      []Stage `json:"stages"`
	Capture     string  `json:"capture,omitempty"`
}

// Place is where a message spends time.
type Place string

// The places.
const (
	AtSender    Place = "sender"
	InNetwork   Place = "network"
	AtResponder Place = "responder"
	AtReceiver  Place = "receiver"
)

// Part is the time that a message spent in one place for one cause.
type Part struct {
	Place Place   `json:"place"`
	Cause string  `json:"cause"` // that of a Wait, or what restKeys calls the rest
	NS    float64 `json:"ns"`
}

// restKeys names the time in each place that is no wait.
var restKeys = map[Place]string{AtSender: "clock_edges", AtResponder: "clock_edges", InNetwork: "transit", AtReceiver: "host_latency"}

// Outcome is what became of a packet.
type Outcome string

// The outcomes.
const (
	Delivered Outcome = "delivered"
	Absorbed  Outcome = "absorbed"
	Dropped   Outcome = "dropped"
	InFlight  Outcome = "in-flight"
	Pending   Outcome = "pending"
	NeverSent Outcome = "never-sent"
)

// Journey is the way of a packet, or of one copy of a multicast packet.
type Journey struct {
	Packet  string  `json:"packet"` // as --follow takes it
	Sender  string  `json:"sender"`
	Seq     int64   `json:"seq"`
	Outcome Outcome `json:"outcome"`
	// SenderPackets is how many packets the sender sent in the whole run.
	SenderPackets int64 `json:"sender_packets"`
	*Trip               // nil if it was never sent
}

// Trip is what is known of a packet that was sent.
type Trip struct {
	Traffic    string      `json:"traffic"`
	Handshake  bool        `json:"handshake,omitempty"` // it is MPI's request to send, its answer, or the ACK of one
	Length     units.Bytes `json:"length_bytes"`
	SL         units.SL    `json:"sl"`
	DLID       units.LID   `json:"dlid"`
	Multicast  bool        `json:"multicast"`
	Receiver   string      `json:"receiver,omitempty"`
	DropReason string      `json:"drop_reason,omitempty"`
	SenderNS   float64     `json:"sender_ns"`
	// NetworkNS runs to the drop or to the end of the run if the packet was not delivered.
	NetworkNS float64 `json:"network_latency_ns"`
	Stages    []Stage `json:"stages"`
	// Capture is the options of run that record this trip, ready for a shell.
	Capture string `json:"capture"`
}

// Step names a stage.
type Step string

// The steps.
const (
	StepCreated      Step = "created"
	StepPosted       Step = "posted"
	StepReady        Step = "ready"
	StepEmitted      Step = "emitted"
	StepFirstSent    Step = "first-packet-sent"
	StepSent         Step = "sent"
	StepArrived      Step = "arrived"
	StepRouted       Step = "routed"
	StepRequested    Step = "requested"
	StepInRow        Step = "in-row-buffer"
	StepInColumn     Step = "in-column-buffer"
	StepInCrosspoint Step = "in-crosspoint"
	StepAdmitted     Step = "admitted"
	StepGranted      Step = "granted"
	StepQueued       Step = "queued"
	StepReceived     Step = "received"
	StepDelivered    Step = "delivered"
	StepInOrder      Step = "in-order"
	StepCompleted    Step = "completed"
	StepAbsorbed     Step = "absorbed"
	StepDiscarded    Step = "discarded"
	StepDropped      Step = "dropped"
	StepRunEnded     Step = "run-ended"
)

// Stage is a point that a packet reached, with the time and the waits since the one before.
type Stage struct {
	Step   Step       `json:"stage"`
	Node   string     `json:"node"`
	Port   units.Port `json:"port,omitempty"` // 0 at a host
	VL     units.VL   `json:"vl"`
	AtNS   float64    `json:"at_ns"`
	TookNS float64    `json:"took_ns"`
	Waits  []Wait     `json:"waits"` // the longest first
}

// Wait is the time lost to one cause.
type Wait struct {
	Cause    string    `json:"cause"` // a key of the result's wait_ns, or another of causeKeys
	NS       float64   `json:"ns"`
	InTheWay []Culprit `json:"in_the_way"` // the longest first
}

// Culprit is a flow, or a part of the hardware, that accounts for some of a wait.
type Culprit struct {
	Role    string  `json:"role"`
	Traffic string  `json:"traffic,omitempty"`
	Sender  string  `json:"sender,omitempty"`
	Packet  string  `json:"packet,omitempty"` // the late one, as --follow takes it
	NS      float64 `json:"ns"`
}

// backlog is the part of a wait at the sender that lies too far back to be traced.
const backlog = sim.Causes

// noSlot is a wait in an input buffer for room in the aggregation engine.
const noSlot = backlog + 1

// Further causes, which lie outside the queues of a switch.
const (
	replay     = noSlot + 1 + iota // of the packet, by link-level retransmission
	pause                          // of its receiver
	heldBack                       // by its sender's transport or congestion control
	slowWrite                      // into a shared memory, whose banks were behind
	ownPackets                     // on the sender's wire: the earlier packets of the same message
	sameEntry                      // on the sender's wire: other messages of the same entry
	reordering                     // at the receiver, for an earlier packet
	hostBus                        // at the sender, for its PCIe bus or its message rate

	// These are on a message's way through its sender's software.
	sendQueueFull
	handshake
	busyCPU
	posting
	toAdapter
)

var causeKeys = [...]string{
	sim.NoCredit: "no_credit", sim.HeadOfLine: "head_of_line", sim.Crossbar: "crossbar",
	sim.VLArbitration: "vl_arbitration", sim.BusyWire: "busy_wire", backlog: "backlog", noSlot: "no_slot",
	replay: "replay", pause: "pause", heldBack: "held_back",
	sim.RowBlocking: "row_blocking", slowWrite: "slow_write", ownPackets: "own_packets", sameEntry: "same_entry", reordering: "reordering",
	hostBus: "host_bus", sendQueueFull: "send_queue_full", handshake: "handshake", busyCPU: "busy_cpu", posting: "posting", toAdapter: "to_adapter",
}

// role is how something was in the way.
type role uint8

const (
	creditLoop role = iota
	creditUpdate
	allocator
	noTableEntry
	earlierMessages
	fullBranch
	bitErrors
	pausedHost
	transport // either of the next two
	pacing
	acknowledgement
	latePacket
	busyBanks
	keptTurn
	busyBus
	software     // or the transport
	filledBuffer // this role and those after it are a flow's
	atHead
	heldInput
	heldOutput
	heldWire
	filledRow
	filledColumn
	filledCrosspoint
	heldTile
	heldRow
)

var roleKeys = [...]string{
	creditLoop: "credit-loop", creditUpdate: "credit-update", allocator: "allocator", noTableEntry: "no-table-entry",
	earlierMessages: "earlier-messages", fullBranch: "full-branch", filledBuffer: "filled-buffer", atHead: "at-head",
	heldInput: "held-input", heldOutput: "held-output", heldWire: "held-wire",
	bitErrors: "bit-errors", pausedHost: "paused-host", transport: "transport",
	pacing: "pacing", acknowledgement: "acknowledgement", latePacket: "late-packet",
	busyBus: "bus", software: "software",
	busyBanks: "banks", keptTurn: "kept-turn", heldTile: "held-tile", heldRow: "held-row-buffer",
	filledRow: "filled-row-buffer", filledColumn: "filled-column-buffer", filledCrosspoint: "filled-crosspoint",
}
