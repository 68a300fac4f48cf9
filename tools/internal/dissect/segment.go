package dissect

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sharp"
	descriptor "github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/frame"
)

// segment returns the piece of a collective that a whole packet carries.
func (p *packet) segment() (descriptor.Segment, bool) {
	if !p.whole || !p.hasBTH {
		return descriptor.Segment{}, false
	}
	return frame.ReadSegment(p.Payload)
}

func describeSegment(s *descriptor.Segment) string {
	text := fmt.Sprintf("aggregation %s, tree %d, segment %d, %s of %s, %d bytes at %d",
		s.Way, s.Tree, s.Number, sharp.Operator(s.Operator), sharp.Type(s.Type), len(s.Data), s.Offset)
	if s.Target != descriptor.Everyone {
		text += fmt.Sprintf(" for host %d", s.Target)
	}
	return text
}
