// Package scenario reads a scenario file and resolves it: every default filled
// in, every value typed and checked. docs/reference/scenario.md describes the keys.
package scenario

import (
	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// Scenario is a resolved scenario. Nothing changes it, or any slice in it, once it is made.
type Scenario struct {
	Version int // of the format that it was written in

	Chip    Chip
	Link    Link
	Host    Host
	Links   []Exception // Single only
	Fabric  Fabric
	Traffic []Traffic // ends with one Directed entry if there are Packets
	Packets []Train
	Run     Run

	Reliable *Reliable // nil unless some entry is reliable

	Failures Failures

	Collectives []Collective
	Sharp       *sharp.Config // every switch's aggregation engine; nil unless chip.sharp is given or a collective has a tree

	Congestion *Congestion // nil unless it is enabled

	Ports    []*Port // by host: its link, after every exception
	Warnings []string

	// These are nil for Single.
	Switches []*Chip                      // by switch, after every exception; Lanes is that of a port with no cable
	Trunks   [][2]*Port                   // by cable: both ends of one between switches, with the same Link, VLs and MTU
	Trees    map[units.LID][][]units.Port // by multicast LID in use and by switch: the ports that get a copy

	Routes map[units.LID]int   // the host, or NoHost, of each LID that a replay sends to
	Groups map[units.LID][]int // the members of each multicast LID that is declared or that a replay sends to

	engines     []aggregation.Engine // by switch, if there is a Sharp
	vectorFiles []string             // the collectives' inputs
	written     object               // by dotted key: what MarshalJSON does not fill in
}

// Chip is the switch.
type Chip struct {
	Preset     string
	Ports      int
	Clock      units.Frequency
	Datapath   units.Bytes
	Forwarding asic.Forwarding
	Queueing   asic.Queueing
	Allocator  sim.Allocator
	Iterations int
	ReadPorts  int
	Pipeline   units.Cycle
	Shared     sim.Pool // for all ports
	Lanes      Lanes    // of the ports that no exception covers
}

// Lanes is the memory and the VL tables of a switch port.
type Lanes struct {
	VLs    int
	MTU    units.Bytes
	Input  []units.Bytes // by data VL
	Egress []units.Bytes // by data VL
	VL15   units.Bytes
	Shared sim.Pool
	SL2VL  [16]units.VL
	VLArb  sim.VLArb

	Lifetimes sim.Lifetimes
	Replay    units.Bytes // the buffer of its link's retransmission
}

// Link is a cable, its PHYs and its flow control.
type Link struct {
	serdes.Link
	Framing       units.Bytes
	CreditBlock   units.Bytes
	UpdateBlocks  units.Blocks
	UpdateTimeout units.Duration
	BitErrors
}

// Host is the receiving side of an adapter.
type Host struct {
	Latency  units.Duration // added at the receiver to the delivery of each message
	Buffer   units.Bytes    // per VL
	Drain    units.Rate     // the zero value keeps up with the link
	Withhold []Withhold
	Tables   *Lanes // its VLs and tables alone, if opensm.conf gives them; see Port.Sending
}

// Port is one link with the settings of both its ends.
type Port struct {
	Link  Link
	Lanes Lanes
	Host  Host
}

// Exception is the hosts that the same entries of the links list cover. No host is in two.
type Exception struct {
	Name  string
	Hosts []int
	Port  *Port
}

// Pattern says who sends to whom.
type Pattern string

// The patterns.
const (
	Uniform     Pattern = "uniform"
	Shift       Pattern = "shift"
	Permutation Pattern = "permutation"
	Incast      Pattern = "incast"
	Hotspot     Pattern = "hotspot"
	AllToAll    Pattern = "all-to-all"
	Multicast   Pattern = "multicast"
	PingPong    Pattern = "ping-pong"
	Replayed    Pattern = "replay"   // set by the key replay, not by pattern
	FromFile    Pattern = "flows"    // set by the key flows
	Directed    Pattern = "directed" // the packets list
)

// Op is the kind of message.
type Op string

// The operations.
const (
	UCSend Op = "uc-send"
	UDSend Op = "ud-send"
	SMP    Op = "smp" // a management datagram of SMPSize bytes on VL15
)

// SMPSize is the payload of a management datagram.
const SMPSize units.Bytes = 256

// Arrivals says how messages are spread over time.
type Arrivals string

// The arrival processes.
const (
	Poisson  Arrivals = "poisson"
	Constant Arrivals = "constant"
	Bursty   Arrivals = "bursty"
)

// WeightedSize is one message size of a mix.
type WeightedSize struct {
	Size   units.Bytes
	Weight float64 // above 0; the weights of a mix need not add up to 1
}

// Traffic is an entry of the traffic list. Host sets are ascending, without
// repeats and never empty, and every sender has a destination other than itself.
type Traffic struct {
	Name          string
	Pattern       Pattern
	From, To      []int
	Offset        int     // shift and ping-pong; see Partner
	Hot           []int   // hotspot: some of To
	HotShare      float64 // hotspot: the share of messages aimed at Hot, 0 to 1
	Load          float64 // above 0, at most 1
	Sizes         []WeightedSize
	QPs           int
	SL            units.SL
	Op            Op
	ByTable       bool   // its SL is routed adaptively, but its packets keep to the forwarding tables
	Partition     uint16 // without the membership bit; 0 if none was given
	Arrivals      Arrivals
	BurstMessages float64        // bursty: the mean length of a burst, at least 1
	InStep        bool           // all-to-all senders share one order, and constant arrivals one phase
	Messages      int64          // per sender; 0 is unlimited
	Start         units.Duration // from time zero
	Stop          units.Duration // after Start; 0 is never
	Period, Burst units.Duration // both 0, or 0 < Burst <= Period

	MTU units.Bytes // at which messages are cut: the least on the links of From and To
	LID units.LID   // multicast: the group

	// With a List, To is the hosts that its packets may reach, Load their mean, and
	// Messages the most of one sender. Nothing else that shapes generated traffic is set.
	List   *List
	Replay *Replay
	// A Workload has a List whose scripts sum its flows up and hold no packets.
	Workload *Workload
}
