package collective

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// Outlet is a queue pair by which a member sends and receives segments: on one tree, or among the hosts.
type Outlet struct {
	segmentPort

	// The adapter sets these.
	Stirred  func()                // is called when Due may have fallen, other than by Receive
	Withdraw func(now units.Cycle) // takes back a segment that has not left, and asks for Due again. The engine is stopped
}

func newOutlet(p segmentPort) Outlet { return Outlet{segmentPort: p, Stirred: func() {}} }

// segmentPort is the member's side of an Outlet.
type segmentPort interface {
	// Due returns when the next segment can be sent, which may be in the past, or process.Never.
	Due() units.Tick
	// Next makes the segment that is due. The one after it is not known until Leaves is called.
	Next() (*packet.Segment, Destination)
	// Leaves reports that the segment starts on the wire.
	Leaves(at units.Tick)
	// Receive takes a segment whose last byte arrived at the given time, or ignores one that
	// is another outlet's. Due may fall, but not below that time.
	Receive(at units.Tick, s *packet.Segment)
}

// Destination is where a segment goes.
type Destination struct {
	Host int // negative for an aggregation engine
	LID  units.LID
	QP   uint32
}

// header returns a segment of a call, with no data or target.
func (m *Member) header(c *Call, way packet.Way, number int64, offset units.Bytes) *packet.Segment {
	return &packet.Segment{Way: way, Number: number, Offset: offset, Operator: uint8(c.Operator), Type: uint8(c.Type), Blank: m.data == nil}
}

// posting returns how long it takes from software's decision to send a segment until that can start.
func (m *Member) posting(size units.Bytes) units.Tick {
	return m.Process.Costs.Post + m.Process.Costs.ToWire(size, true)
}
