package share

import (
	"math"

	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

// grace is how much longer than its pipeline a design may take to see a packet, a credit update or free room.
const grace units.Cycle = 64

// watch works out how recent the news can be that an output's arbiter has not seen.
type watch struct {
	core     *core
	byteTime float64     // of the link, in cycles
	latency  units.Cycle // the least that any packet took here, which the pipeline's depth cannot exceed
	pace     float64     // the least cycles for a byte between two transmit lines, which the bench's cannot exceed

	// Of the previous packet.
	line, start units.Cycle
	length      units.Bytes
}

func newWatch(port *portmap.Port, c *core) watch {
	return watch{core: c, byteTime: c.byteTime(port), latency: math.MaxInt32, pace: math.MaxInt32}
}

// transmit returns the last cycle whose events the arbiter had seen when a copy started, and when the one before it did.
func (w *watch) transmit(c *judge.Copy) (seen, seenBefore units.Cycle) {
	w.latency = min(w.latency, c.Start-c.Cycle)
	blind, start := max(w.latency, w.core.HeaderToRequest())+grace, c.Start
	if !c.Started { // the line may be at either end of its packet
		start = w.line
	}
	if !c.Out.Timed { // the bench may be slower than the link, so that any packet ends later than was assumed
		if w.length > 0 {
			w.pace = min(w.pace, float64(c.Start-w.line-1)/float64(min(w.length, c.Length)))
		}
		blind += units.Cycle(max(w.pace-w.byteTime, 0) * float64(w.core.longest))
	}
	seen, seenBefore = start-blind, w.start-blind
	w.line, w.start, w.length = c.Start, start, c.Length
	return seen, seenBefore
}
