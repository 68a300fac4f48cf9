package crossbar_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ibchip/ibchip/crossbar"
)

// table takes a VL and a weight for each entry.
func table(pairs ...uint8) []crossbar.Entry {
	var entries []crossbar.Entry
	for ; len(pairs) > 0; pairs = pairs[2:] {
		entries = append(entries, crossbar.Entry{VL: crossbar.VL(pairs[0]), Weight: pairs[1]})
	}
	return entries
}

// send returns the VLs of the next packets, one hexadecimal digit each.
func send(a *crossbar.VLArbiter, ready crossbar.VLMask, words, packets int) string {
	var order strings.Builder
	for range packets {
		fmt.Fprintf(&order, "%x", a.Pick(ready))
		a.Charge(ready, words)
	}
	return order.String()
}

// The orders are worked out from the rules in docs/timing.md.
func TestOrderOfBackloggedVLs(t *testing.T) {
	const mtu = 1030 // PktLen with 4096 bytes of payload
	low := func(pairs ...uint8) crossbar.Tables { return crossbar.Tables{Low: table(pairs...)} }
	limit := func(n uint8) crossbar.Tables {
		return crossbar.Tables{High: table(0, 255), Low: table(1, 255), HighLimit: n}
	}
	for name, c := range map[string]struct {
		tables crossbar.Tables
		words  int
		want   string
	}{
		"a weight is 16 words":             {low(0, 1, 1, 2), 16, "011011"},
		"one word left sends a packet":     {low(0, 1, 1, 1), 15, "00110011"},
		"64 to 192 is 1 to 3":              {low(0, 64, 1, 192), mtu, "01110111"},
		"overshoot is not carried over":    {low(0, 1, 1, 64), mtu, "010101"},
		"weight 65 is two long packets":    {low(0, 65, 1, 64), mtu, "001001"},
		"a VL may appear twice":            {low(0, 1, 14, 1, 0, 1, 2, 1), 16, "0e020e02"},
		"weight 0 and VL15 are skipped":    {low(3, 0, 15, 9, 1, 1, 0, 1), 16, "1010"},
		"the high table alone":             {crossbar.Tables{High: table(0, 1, 1, 2)}, 16, "011011"},
		"limit 0 is one packet":            {limit(0), 7, "010101"},
		"an allowance of 0 sends one more": {limit(1), 256, "000001000001"},
		"limit 4":                          {limit(4), mtu, "0000100001"},
		"limit 254":                        {limit(254), mtu, strings.Repeat("0", 253) + "10"},
		"limit 255 starves the low table":  {limit(255), mtu, strings.Repeat("0", 1000)},
		"each table keeps its place":       {crossbar.Tables{High: table(0, 1, 3, 1), Low: table(1, 2, 2, 1)}, 16, "01310231"},
		"a VL in both tables":              {crossbar.Tables{High: table(0, 1), Low: table(0, 1, 1, 1)}, 16, "00010001"},
	} {
		a := crossbar.NewVLArbiter(c.tables)
		assert.Equal(t, c.want, send(&a, a.Served(), c.words, len(c.want)), name)
	}
}

func TestAVLThatIsNotReadyLosesItsTurn(t *testing.T) {
	a := crossbar.NewVLArbiter(crossbar.Tables{Low: table(0, 3, 1, 2)})
	assert.Equal(t, "0", send(&a, 0b11, 16, 1))
	assert.Equal(t, "1", send(&a, 0b10, 16, 1))
	assert.Equal(t, "100011", send(&a, 0b11, 16, 6))
}

func TestTheAllowanceReloadsWhenTheLowTableIsIdle(t *testing.T) {
	a := crossbar.NewVLArbiter(crossbar.Tables{High: table(0, 255), Low: table(1, 255), HighLimit: 1})
	assert.Equal(t, "000", send(&a, 0b01, 600, 3)) // leaves 424, -176, 424
	assert.Equal(t, "01001", send(&a, 0b11, 600, 5))
}

func TestServedIsTheDataVLsWithWeight(t *testing.T) {
	a := crossbar.NewVLArbiter(crossbar.Tables{High: table(1, 1, 15, 1), Low: table(0, 0, 3, 1)})
	assert.EqualValues(t, 0b1010, a.Served())
	empty := crossbar.NewVLArbiter(crossbar.Tables{})
	assert.Zero(t, empty.Served())
}

func TestPickingAndCopyingChangeNothing(t *testing.T) {
	a := crossbar.NewVLArbiter(crossbar.Tables{High: table(2, 1), Low: table(0, 1, 1, 2)})
	send(&a, 0b111, 16, 3)
	twin := a
	for ready := crossbar.VLMask(1); ready <= 0b111; ready++ {
		assert.True(t, ready.Has(a.Pick(ready)))
	}
	assert.Equal(t, "121202", send(&a, 0b111, 16, 6))
	assert.Equal(t, "121202", send(&twin, 0b111, 16, 6))
}

func TestChargingAnUnopposedVLIsCharging(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		entry := rapid.Custom(func(t *rapid.T) crossbar.Entry {
			return crossbar.Entry{VL: crossbar.VL(rapid.IntRange(0, 3).Draw(t, "vl")), Weight: rapid.Uint8Range(1, 4).Draw(t, "weight")}
		})
		low := rapid.SliceOfN(entry, 1, 6).Draw(t, "low")
		quick := crossbar.NewVLArbiter(crossbar.Tables{Low: low})
		general := quick
		for range 30 {
			vl, words := rapid.SampledFrom(low).Draw(t, "ready").VL, 8*rapid.IntRange(1, 6).Draw(t, "words")
			require.True(t, quick.Unopposed(vl.Mask()))
			quick.ChargeUnopposed(vl, words)
			general.Charge(vl.Mask(), words)
			require.Equal(t, general, quick)
		}
	})
}
