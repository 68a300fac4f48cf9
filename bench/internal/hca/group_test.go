package hca

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// Under the race detector, this also finds anything mutable that groups share.
func TestGroupsMayRunAtOnce(t *testing.T) {
	text := mixed[:len(mixed)-2] + ", {name: e, sl: 2, load: 0.3, size: 36}]}"
	run := func(groups []int, start func(*sync.WaitGroup, func())) (all [][]packet.Packet, delivered int64) {
		s := newSet(t, text, Options{Groups: groups, NumberPSNs: true})
		var arriving [][]packet.Packet
		for now := units.Cycle(1); now < 2000; now += 10 {
			sent := make([][]packet.Packet, len(s.adapters))
			var wg sync.WaitGroup
			for i := range s.adapters {
				start(&wg, func() { sent[i] = turn(&s.adapters[i], now, arriving) })
			}
			wg.Wait()
			all, arriving = append(all, sent...), sent
		}
		return all, s.Meter().Delivered
	}
	want, wantDelivered := run(nil, func(_ *sync.WaitGroup, f func()) { f() })
	got, delivered := run([]int{3, 1, 0, 2}, (*sync.WaitGroup).Go)
	assert.Equal(t, want, got)
	assert.Equal(t, wantDelivered, delivered)
	assert.Greater(t, delivered, int64(1000))
}

// turn gives a host those of the packets that are for it, and takes one from each VL that is ready.
func turn(h *adapter, now units.Cycle, arriving [][]packet.Packet) (sent []packet.Packet) {
	h.Prefetch()
	for _, packets := range arriving {
		for i := range packets {
			if packets[i].DLID == h.lid {
				h.Deliver(now, now.Tick(), &packets[i])
			}
		}
	}
	h.Advance(now)
	for vl := range h.offer.Ready.All {
		sent = append(sent, packet.Packet{})
		h.Take(now, vl, now.Tick(), &sent[len(sent)-1])
	}
	return sent
}
