package explain

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
)

// culprits counts, over the packets that host0 sends, what stands in the way of its credit.
type culprits struct {
	*Tracker
	filled, loop int
}

func (c *culprits) Observe(e *sim.Event) {
	c.Tracker.Observe(e)
	if e.Kind != sim.Receive || e.Node != 0 || e.Port != 1 {
		return
	}
	if c.ports[0][1].buffer(e.VL).obstacle.role == filledBuffer {
		c.filled++
	} else {
		c.loop++
	}
}

func TestBorrowedRoomIsNotTakenForAFullBuffer(t *testing.T) {
	count := func(length, traffic string) *culprits {
		s := parse(t, fmt.Sprintf(`{chip: {ports: 4, buffer: {per_vl: 4160B, shared: 48KiB, shared_cap: 48KiB}},
link: {length: %s}, traffic: [{%s, load: 1}], run: {duration: 50us}}`, length, traffic))
		c := &culprits{Tracker: track(t, s.Network(), Options{Worst: 1})}
		run(t, s, c)
		require.Greater(t, c.filled+c.loop, 100)
		return c
	}
	long, incast := count("200m", "from: 0, to: 1"), count("2m", "pattern: incast, to: 3")
	assert.Greater(t, long.loop, 3*long.filled)
	assert.Greater(t, incast.filled, 3*incast.loop)
}
