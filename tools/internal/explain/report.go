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
}

// Outcome is what became of a packet.
type Outcome string

// The outcomes.
const (
	Delivered Outcome = "delivered"
	Absorbed  Outcome = "absorbed"
	Dropped   Outcome = "dropped"
	InFlight  Outcome = "in-flight"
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
	StepCreated   Step = "created"
	StepEmitted   Step = "emitted"
	StepSent      Step = "sent"
	StepArrived   Step = "arrived"
	StepRouted    Step = "routed"
	StepRequested Step = "requested"
	StepGranted   Step = "granted"
	StepQueued    Step = "queued"
	StepReceived  Step = "received"
	StepDelivered Step = "delivered"
	StepAbsorbed  Step = "absorbed"
	StepDiscarded Step = "discarded"
	StepDropped   Step = "dropped"
	StepRunEnded  Step = "run-ended"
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
	NS      float64 `json:"ns"`
}

// backlog is the part of a wait at the sender that lies too far back to be traced.
const backlog = sim.Causes

// noSlot is a wait in an input buffer for room in the aggregation engine.
const noSlot = backlog + 1

// Further causes, which lie outside the queues of a switch.
const (
	replay   = noSlot + 1 + iota // of the packet, by link-level retransmission
	pause                        // of its receiver
	heldBack                     // by its sender's transport or congestion control
)

var causeKeys = [...]string{
	sim.NoCredit: "no_credit", sim.HeadOfLine: "head_of_line", sim.Crossbar: "crossbar",
	sim.VLArbitration: "vl_arbitration", sim.BusyWire: "busy_wire", backlog: "backlog", noSlot: "no_slot",
	replay: "replay", pause: "pause", heldBack: "held_back",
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
	transport
	filledBuffer // this role and those after it are a flow's
	atHead
	heldInput
	heldOutput
	heldWire
)

var roleKeys = [...]string{
	creditLoop: "credit-loop", creditUpdate: "credit-update", allocator: "allocator", noTableEntry: "no-table-entry",
	earlierMessages: "earlier-messages", fullBranch: "full-branch", filledBuffer: "filled-buffer", atHead: "at-head",
	heldInput: "held-input", heldOutput: "held-output", heldWire: "held-wire",
	bitErrors: "bit-errors", pausedHost: "paused-host", transport: "transport",
}
