package lockstep_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/rtltest"
)

func TestADesignMayCutAPacketOffAtItsPktLen(t *testing.T) {
	t.Parallel()
	design := rtltest.Icarus(t, export(t))

	// A wrong PktLen is a word too small at this size. Port 2 sends credit updates between the packets.
	run := design.MustLockstep(t, parse(t, chip+`
packets:
  - {from: 0, to: 1, size: 204B, count: 20, damage: bad-length}
  - {from: 3, to: 1, size: 200B, count: 20}
  - {from: 1, to: 2, size: 200B, count: 30}
  - {from: 3, to: 1, size: 200B, at: 30us}`), "switch0", bench.Options{})
	assert.EqualValues(t, 71, run.Pins.Out)
	assert.EqualValues(t, 51, run.Packets.Delivered)
	assert.EqualValues(t, 20, run.Packets.Dropped)

	// These have 202 bytes.
	withPktLen := func(words int) *bench.Scenario {
		return parse(t, chip+fmt.Sprintf("packets: [{from: 0, count: 5, hex: '0002 0002 %04x 0001 %s'}]", words, strings.Repeat("00", 194)))
	}
	assert.EqualValues(t, 5, design.MustLockstep(t, withPktLen(48), "switch0", bench.Options{}).Packets.Dropped)
	_, err := design.Lockstep(t, withPktLen(8), "switch0", bench.Options{})
	assert.ErrorContains(t, err, "after 1 of its 4 credit blocks")
}
