package tables

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/sizing"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

func TestAJointAnswerInAFabricIsTheSumThatWasMinimised(t *testing.T) {
	cost := &bench.Cost{TotalAreaMM2: 99, TotalPowerW: 120}
	cost.AreaMM2, cost.PowerW = 12, 18
	a := sizing.Answer{Status: sizing.Met, Joint: true, Cost: cost, SRAMBytes: new(units.Bytes(1024)), Use: []string{"chip.tiles.size=2"}}
	a.Minimise = sizing.Area
	assert.Equal(t, "99.0 mm² for all switches", jointAnswer(&a))

	grid, err := vary.ParseGrid([]string{"chip.organisation=tiled"})
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, WriteSizings(&out, "", grid, []sizing.Answer{a}))
	assert.Contains(t, out.String(), "99.0 mm²  120 W")
	assert.Regexp(t, `chip.organisation=tiled'? \\\n--set '?chip.tiles.size=2`, out.String(), "the other settings need the varied one")
}
