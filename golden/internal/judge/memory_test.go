package judge

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCreditIsHeldToThePools(t *testing.T) {
	// Each VL has a reserve of 16 blocks, and each pool has 16 more.
	const port, chip = "shared: 1KiB, shared_cap: 1KiB", "chip_shared: 1KiB, chip_shared_cap: 1KiB"
	for _, c := range []struct {
		pool, lines string
		legal       bool
	}{
		{port, "1 0 credit-out - fccl=32;2 0 credit-out - fccl=32", true},
		{port, "1 0 credit-out - fccl=33", false},
		{port, "1 0 credit-out - fccl=24;1 1 credit-out - fccl=25", false},
		{chip, "1 0 credit-out - fccl=24;2 1 credit-out - fccl=24", true},
		{chip, "1 0 credit-out - fccl=24;2 1 credit-out - fccl=25", false},
		{chip, "1 0 credit-out - fccl=24;" + in0 + ";" + out0 + ";2 1 credit-out - fccl=28", true},
		{port + ", " + chip, "1 0 credit-out - fccl=48;2 0 credit-out - fccl=32", true},
		{"shared: 1KiB, shared_alpha: 1", "1 0 credit-out - fccl=25", false},
	} {
		_, err := verifyText(t, strings.Replace(foreign("3 0 receive g:0 P;2 0 transmit g:0 P;"+c.lines), "vl15: 320B", "vl15: 320B, "+c.pool, 1))
		if c.legal {
			require.NoError(t, err, c)
		} else {
			require.ErrorContains(t, err, RuleBeyondBuffer, c)
		}
	}
}

func TestCreditIsHeldToTheOrganisationsMemories(t *testing.T) {
	const tiles = "}, organisation: tiled, tiles: {size: %d, row_buffer: 1KiB, column_buffer: 512B"
	// The egress queue and the wire may hold 782 bytes for each output. Each packet has 250 bytes, and its
	// credit returns at once. So the last update that is legal follows the packet with which the rest is full.
	for _, c := range []struct {
		memories string
		outputs  int
		holds    int
	}{
		{"", 1, 782},
		{"", 2, 2 * 782},
		{", crosspoint: 1KiB}, organisation: crosspoint, vlarb: {", 2, 2 * (782 + 1024)},
		{fmt.Sprintf(tiles, 1), 2, 2 * (782 + 512 + 1024)},
		{fmt.Sprintf(tiles, 5), 2, 2*(782+512) + 1024},
		{", cell: 8B, memory: 2KiB}, organisation: shared-memory, vlarb: {", 1, 782 + 1024},
		{", cell: 8B, memory: 2KiB, memory_cap: 1536B}, organisation: shared-memory, vlarb: {", 2, 2*782 + 2048},
	} {
		var lines []string
		for i := range 30 {
			lines = append(lines, fmt.Sprintf("1 0 receive h:%d len=250 dlid=%d sl=0;1 0 credit-out - fccl=%d", i, 2+i%c.outputs, 16+4*(i+1)))
		}
		_, err := verifyText(t, strings.Replace(foreign(strings.Join(lines, ";")), "vl15: 320B", "vl15: 320B"+c.memories, 1))
		var v *Violation
		require.ErrorAs(t, err, &v, c)
		assert.ErrorContains(t, err, RuleBeyondBuffer, c)
		assert.EqualValues(t, c.holds/250+1, v.Cycle/20, c)
	}
}
func TestADroppedPacketDoesNotFillItsBufferForEver(t *testing.T) {
	const doomed = "1 15 receive h:0 len=250 dlid=99 sl=0;"
	for lines, want := range map[string]string{
		doomed + "@2000 1 15 receive h:1 P":         "legal",
		doomed + "@2200 1 15 receive h:1 P":         "lost: packet h:1",
		doomed + "1 15 drop h:0;1 15 receive h:1 P": "lost: packet h:1",
		doomed + "1 15 receive h:2 len=30 dlid=2 sl=0;@2200 1 15 receive h:1 P;2 15 transmit h:2 len=30 dlid=2 sl=0": "legal",
	} {
		assert.Contains(t, outcome(t, foreign(lines)), want, lines)
	}
}
