package hca

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

func TestRetriesCountTimeoutsInARow(t *testing.T) {
	const text = `
reliable: {timeout: 100ns, retries: 2, window: 1}
traffic: [{from: 0, to: 1, op: send, size: 8, messages: 3}]`
	// Each letter is the fate of one request: it is lost, or it arrives.
	for fates, failures := range map[string]int{"LLALLALLA": 0, "LALLL": 1} {
		s, sent := newSet(t, text, Options{}), 0
		for now := range units.Cycle(2000) {
			for i := range s.hosts[:2] {
				h, p := &s.hosts[i], new(packet.Packet)
				h.Advance(now)
				if !h.offer.Ready.Has(0) {
					continue
				}
				h.Take(now, 0, now.Tick(), p)
				if i == 0 {
					sent++
					if sent > len(fates) || fates[sent-1] == 'L' {
						continue
					}
				}
				s.hosts[1-i].Deliver(now, now.Tick(), p)
			}
		}
		assert.Equal(t, len(fates), sent, fates)
		assert.Len(t, s.Connections(0).Failures, failures, fates)
	}
}
