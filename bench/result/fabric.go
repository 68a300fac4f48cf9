package result

import "github.com/ibchip/ibchip/asic/sim"

// FabricResult is what a run of several switches measured, by tier and by link.
// A link is one direction of a cable.
type FabricResult struct {
	Switches int `json:"switches"`
	Hosts    int `json:"hosts"`
	Cables   int `json:"cables"`
	// Routing is the engine that made the forwarding tables, or "" if they were read.
	Routing string `json:"routing,omitempty"`
	// PortsLeftOut is how many cabled switch ports Result.Ports lacks; see bench.Options.AllPorts.
	PortsLeftOut int `json:"ports_left_out"`

	Tiers []Tier `json:"tiers"` // from the hosts upwards
	// TierLinks is in the order in which a packet goes up and comes down.
	TierLinks []TierLinks `json:"tier_links"`
	// Links holds the hottest first.
	Links []LinkResult `json:"links"`
	// Congestion is nil unless the verdict names a root.
	Congestion *Congestion `json:"congestion,omitempty"`
}

// Tier is the switches of one kind, such as the leaves.
type Tier struct {
	Name      string    `json:"name"`
	Switches  int       `json:"switches"`
	SRAMBytes sim.Bytes `json:"sram_bytes"` // of its largest chip
	// Cost is the most area, and the most power, of one of its chips. It is nil if the result has no cost.
	Cost *AreaPower `json:"cost,omitempty"`
}

// Direction says where a link leads.
type Direction string

// The directions.
const (
	Up     Direction = "up" // away from the hosts
	Down   Direction = "down"
	Across Direction = "across" // between switches of the same height
)

// TierLinks sums up the links from one tier to another. The hosts count as the tier "host".
type TierLinks struct {
	From      string    `json:"from"`
	To        string    `json:"to"`
	Direction Direction `json:"direction"`
	Links     int       `json:"links"`
	// MinGbps and MaxGbps are the data rates of the slowest and the fastest link.
	MinGbps float64 `json:"min_gbps"`
	MaxGbps float64 `json:"max_gbps"`

	LinkFigures            // means over the links, but the peaks are the highest
	MaxUtilization float64 `json:"max_utilization"`
	MaxCreditStall float64 `json:"max_credit_stall"`
	// UtilizationRanked runs from the busiest link to the idlest, in at most 101 even steps.
	UtilizationRanked []float64 `json:"utilization_ranked"`
}

// LinkResult is the figures of one direction of a cable.
type LinkResult struct {
	From     string   `json:"from"`
	FromPort sim.Port `json:"from_port"`
	To       string   `json:"to"`
	ToPort   sim.Port `json:"to_port"`
	Gbps     float64  `json:"gbps"`
	LinkFigures
}

// LinkFigures is how a link fared. CreditStall and the buffers' figures are each the highest among its VLs.
type LinkFigures struct {
	Utilization float64 `json:"utilization"`
	CreditStall float64 `json:"credit_stall"`
	Packets     int64   `json:"packets"`
	// Egress is the queue before the link and Input the buffer behind it. Those of hosts are not measured.
	Egress Fill `json:"egress_bytes"`
	Input  Fill `json:"input_bytes"`
	// Wait is per packet, in the switch before the link; but HeadOfLine is in the buffer behind it.
	Wait Wait `json:"wait_ns"`
}

// Fill is how many bytes a buffer held.
type Fill struct {
	Mean float64   `json:"mean"`
	Peak sim.Bytes `json:"peak"`
}

// Congestion is the output at which back-pressure starts, and what it holds up.
type Congestion struct {
	Switch string   `json:"switch"`
	Port   sim.Port `json:"port"`
	VL     sim.VL   `json:"vl"`
	Peer   string   `json:"peer"`
	// Links is how many links lack credit because of the root, and Hops is the longest chain of them.
	Links int `json:"links"`
	Hops  int `json:"hops"`
	// Senders is how many hosts are among the starts of those links.
	Senders int      `json:"senders"`
	Victims []Victim `json:"victims"` // the worst off first
}

// Victim is the senders of an entry that a root holds up although they send nothing through it.
type Victim struct {
	Name       string  `json:"name"`
	Hosts      []int   `json:"hosts"`
	Offered    float64 `json:"offered"` // mean over Hosts, like Throughput
	Throughput float64 `json:"throughput"`
}
