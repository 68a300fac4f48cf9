package plan

import (
	"fmt"
	"math"
	"strconv"

	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// roughly prints an estimate, in picoseconds, with two significant digits.
func roughly(time float64) string {
	if time > float64(scenario.MaxTime) {
		return fmt.Sprintf("%.0fs", time/float64(units.Second))
	}
	step := math.Pow10(max(0, int(math.Log10(max(time, 1)))-1))
	return quantity.FormatDuration(units.Duration(math.Round(time/step) * step))
}

// timeLimit ends a message about something that would take too long.
func timeLimit() string { return "the limit is " + quantity.FormatDuration(scenario.MaxTime) }

func hostName(h int) string {
	if h == NoHost {
		return "none"
	}
	return "host " + strconv.Itoa(h)
}
