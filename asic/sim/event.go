package sim

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/units"
)

// Probe watches a run. Events come in order of cycle, node, stage and port, and
// each is valid during the call.
type Probe interface{ Observe(*Event) }

// Probes passes each event to several probes.
type Probes []Probe

// Observe implements Probe.
func (ps Probes) Observe(e *Event) {
	for _, p := range ps {
		p.Observe(e)
	}
}

// Latencies is those of the messages that arrived, and the same with the ages of those that are pending.
type Latencies struct {
	Arrived, WithPending *latency.Histogram
	// OverTime has those that arrived, by when they did. It is nil unless a MessageProbe watched the run.
	OverTime *latency.Series
}

// Percentile counts pending messages where that raises it.
func (l Latencies) Percentile(p float64) units.Tick {
	return max(l.Arrived.Percentile(p), l.WithPending.Percentile(p))
}

// MessageProbe is a Probe that is also told, at the end of a run, the latencies of each traffic entry's
// messages. Events cannot give them, since a receiver may refuse a packet that its link delivered.
type MessageProbe interface {
	Messages(entry int, latencies Latencies)
}

// Messages implements MessageProbe.
func (ps Probes) Messages(entry int, latencies Latencies) {
	for _, p := range ps {
		if m, ok := p.(MessageProbe); ok {
			m.Messages(entry, latencies)
		}
	}
}

// Kind says what happened.
type Kind uint8

// The kinds of event, with the fields that each sets besides Cycle, Node, Port
// and VL. Port and VL are the input's, except where "output" is said.
const (
	Receive   Kind = iota // a switch has a header, or a host a tail: Packet, Head, Tail, Level
	CreditIn              // an update arrived for this output: FCCL, and Level (credit repaired, in bytes) or else Reason if it is damaged
	Release               // a packet left the input buffer: Packet, Level
	Deliver               // a host took a packet from its buffer: Packet, Tail, Level
	Drop                  // Packet, Reason, Level
	Request               // a packet or a multicast copy asks to leave its input buffer: Packet, Out, OutVL
	Grant                 // a packet starts its last transfer, into the egress queue: Packet, Out, OutVL, Done, Level (of the egress queue)
	Transmit              // output: Packet, Head, Tail, FCTBS, FCCL
	CreditOut             // an update leaves for this input: Head, Tail, FCTBS, FCCL
	Vacate                // output: the egress queue has the last packet's room back: Level
	Absorb                // a packet left the input buffer for the aggregation engine: Packet, Level
	Emit                  // output: the aggregation engine put a packet in the egress queue: Packet, Level
	Discard               // output: a packet was thrown away and not sent: Packet, Reason, Level (of the egress queue)
	Store                 // output: a packet takes cells of a memory: Packet, In, Memory, Level (of those cells), and Done unless it is the CentralMemory
	Free                  // output: it gives them back: Packet, In, Memory, Level
	Reset                 // the aggregation engine empties a tree, whose first child is at Port: the Tree and the next Number in Packet.Segment()
)

var kindNames = [...]string{
	"receive", "credit-in", "release", "deliver", "drop", "request", "grant", "transmit", "credit-out", "vacate",
	"absorb", "emit", "discard", "store", "free", "reset",
}

func (k Kind) String() string { return kindNames[k] }

// Event is one thing that happened at a port. Fields that its kind does not set are zero.
type Event struct {
	Cycle  units.Cycle
	Node   NodeID
	Kind   Kind
	Port   units.Port
	VL     units.VL
	Out    units.Port
	OutVL  units.VL
	Reason packet.Drop
	In     units.Port // by which the packet came into the switch; 0 if the aggregation engine made it
	Memory MemoryKind
	FCTBS  uint16      // 12 bits; after the packet, for Transmit
	FCCL   uint16      // 12 bits
	Head   units.Tick  // first bit, at this node's core
	Tail   units.Tick  // last bit, at this node's core
	Done   units.Cycle // when the transfer ends
	Level  units.Bytes // held in the buffer after the event
	Packet packet.Packet
}
