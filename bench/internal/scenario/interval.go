package scenario

import (
	"fmt"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// MaxSlices is the most slices of a result's timeline. It is even, so that they can be joined in pairs.
const MaxSlices = 2000

func (r *resolver) readInterval() {
	v := r.root.get("run.interval")
	if !v.given() || v.is(auto) {
		return
	}
	r.Run.Interval = v.time(0, units.Nanosecond, maxTime)
	if least := (r.Run.Duration + MaxSlices - 1) / MaxSlices; r.Run.Interval < least {
		v.fail(fmt.Sprintf("it cuts run.duration into more than %d slices", MaxSlices), "give at least "+quantity.FormatDuration(least))
	} else if r.Run.Duration != 0 && r.Run.Interval > r.Run.Duration {
		v.warn("it is longer than run.duration, so the timeline has one slice", "shorten it, or leave it out")
	}
}
