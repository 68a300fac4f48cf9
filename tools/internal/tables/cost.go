package tables

import (
	"fmt"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/text"
)

// costText gives a chip's area with its main parts, and its power.
func costText(c *bench.Cost, inFabric bool) string {
	area, power, p := figure.SquareMM.Format, figure.Watts.Format, &c.Parts
	parts := fmt.Sprintf("%s memory, %s core, %s SerDes", text.Significant(p.Memory.AreaMM2+p.Descriptors.AreaMM2),
		text.Significant(p.Wiring.AreaMM2+p.Arbiters.AreaMM2), text.Significant(p.SerDes.AreaMM2))
	if p.Aggregation.AreaMM2 > 0 {
		parts += ", " + text.Significant(p.Aggregation.AreaMM2) + " aggregation"
	}
	if inFabric {
		return fmt.Sprintf("in %s, largest chip %s (%s), hottest %s; all switches %s and %s. %s",
			c.Process, area(c.AreaMM2), parts, power(c.PowerW), area(c.TotalAreaMM2), power(c.TotalPowerW), c.Note)
	}
	return fmt.Sprintf("in %s, %s (%s) and %s. %s", c.Process, area(c.AreaMM2), parts, power(c.PowerW), c.Note)
}
