// Package link is the link layer of a port, which switches and hosts share: the wire,
// flow control with the input buffers that it guards, bit errors, outages and the port's counters.
package link

import (
	"github.com/ibchip/ibchip/asic/internal/kernel"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/units"
)

// Transit is a packet with what the node that holds it knows about it.
// A Descriptor of it fills two cache lines exactly, and a switch needs only the first.
type Transit struct {
	Due units.Cycle // when it takes its next step; in a request queue, when it left the pipeline
	// Head and Tail are its first and last bit at this node's core. Once a switch has stored it, Head is at the pins.
	Head, Tail units.Tick
	Wire       int32  // once routed: the cycles that it takes on its output
	Crossing   uint16 // the cycles that the core's datapath needs for it
	Tables     uint16 // of a multicast packet: the version of the tables that routed it
	Copies     uint8  // of a multicast packet: its copies that have not crossed
	In, Out    uint8  // port indices, which count from 0, or Local
	OutVL      units.VL
	Drop       packet.Drop // why it is to be dropped
	packet.Packet
	Original *Descriptor // of a multicast copy: the packet in the input buffer
}

// Local stands for an engine inside the switch, as a Transit's In or Out.
const Local = 255

type (
	// Descriptor stands for a packet from its sender to its receiver. No bytes are copied.
	Descriptor = kernel.Entry[Transit]
	// Queue is a list of packets.
	Queue = kernel.Queue[Transit]
)

// Message is what a flow-control packet says.
type Message struct {
	FCCL    buffers.Counter
	Lost    uint16 // the blocks lost on the VL so far, which is what FCTBS tells the receiver
	VL      units.VL
	Damaged bool
}

// Control is a flow-control packet on its way.
type Control struct {
	Due units.Cycle // in which the far end sees it
	Message
	Out, In uint8 // the indices of the port that it leaves and the port that it reaches
}
