package link

import (
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// FlowControl keeps a port from overrunning the far end, and owns the port's input buffers, which
// it keeps the far end from overrunning. Credits is InfiniBand's.
//
// The port asks it as seldom as it can: Sendable only for VLs that have used up what Allow
// gave them, NextControl only at the port's ControlAt, and Read only from its NewsAt on.
type FlowControl interface {
	Sender
	Receiver
	Signalling

	// Restart starts the measured window.
	Restart(now units.Cycle)
	// Report fills in the input buffers' figures. s.Lanes has an entry for each VL.
	Report(w meter.Window, s *sim.PortStats)
	// Describe fills in the fields of a Transmit or CreditOut event that belong to flow control.
	Describe(*sim.Event)
}

// Sender is the side of flow control that holds packets back. It sees only operational data VLs.
type Sender interface {
	// Sendable returns those of the ready VLs whose next packet may start now. It
	// learns what has been sent from the port's BlocksSent, and may Allow more.
	Sendable(now units.Cycle, ready units.VLMask, length *[16]units.Bytes) units.VLMask
	// Lost says that the packet just sent will reach no buffer, because of a bit error in its header or else an outage.
	Lost(now units.Cycle, vl units.VL, length units.Bytes, bitError bool)
	// Starved reports whether a packet cannot start until another leaves the far end's buffer.
	Starved(vl units.VL, length units.Bytes, far FlowControl) bool
}

// Receiver is the side of flow control that stores packets. It sees only operational VLs, VL15 among them.
type Receiver interface {
	// Store puts a packet in its input buffer, and reports whether it fitted.
	Store(now units.Cycle, vl units.VL, length units.Bytes) bool
	// Free takes a stored packet out.
	Free(now units.Cycle, vl units.VL, length units.Bytes)
	// Pass is Store and then Free, for a host that keeps up with its link. It changes nothing if the packet does not fit.
	Pass(now units.Cycle, vl units.VL, length units.Bytes) bool
	// Held returns the bytes in use in an input buffer.
	Held(vl units.VL) units.Bytes
}

// Signalling is the flow-control packets between the two ends of a link.
type Signalling interface {
	// NextControl returns what to send, once the port's ControlAt has come and its wire is free. It may put that off, and return false.
	NextControl(now units.Cycle) (Message, bool)
	// ControlSent is called, only on a link that can fail or is probed, once a message from NextControl is on the wire.
	// Damaged is set in it if it has met a bit error. ControlSent returns it with whatever the far end needs to repair losses.
	ControlSent(now units.Cycle, m Message) Message
	// Expect takes a packet that is on the wire towards the port. If it must take effect in the
	// very cycle of its arrival, as a pause must, Expect calls the port's WakeReceiver.
	Expect(due units.Cycle, m Message)
	// Read applies the packets that have arrived.
	Read(now units.Cycle)
	// KeepAlive says that the far end may have dropped a packet of a VL uncounted, and must hear from this one in time.
	KeepAlive(now units.Cycle, vl units.VL)
	// LinkUp says that an outage has ended.
	LinkUp(now units.Cycle)
}
