package sizing_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/tools/internal/sizing"
)

func TestATiersBufferIsSizedByTheLinkBetweenSwitches(t *testing.T) {
	_, a := ask(t.Context(), t, 2, "tiers.spine.buffer.per_vl", lineRate,
		"chip.ports=4", "chip.buffer.per_vl=128KiB", "link.length=2m", "fabric={topology: fat-tree, hosts: 8, levels: 2}",
		"tiers.spine.link.length=100m", "traffic.bulk.offset=2", "traffic.bulk.from=0,2")
	require.Equal(t, sizing.Met, a.Status, a.Reason)
	assert.Regexp(t, `^leaf\d port \d to spine\d port \d, VL0$`, a.ClosedForm.Link)
	assert.True(t, a.ClosedForm.IsKnob)
	assert.InDelta(t, float64(a.ClosedForm.Bytes), float64(*a.Bytes), float64(a.Step))
	assert.Contains(t, a.Notes[0], "By tier: leaf ")
}
