package examples

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/bench"
)

var bitErrorClaims = claims{
	lookFor: func(t *testing.T, r *bench.Result) {
		assert.InDelta(t, 66, 1/r.LinkErrors[0].CodewordErrorRate, 0.5)
		assert.InDelta(t, 0.1, r.LinkErrors[0].PacketErrorRate, 0.01)
		assert.InDelta(t, 1-r.LinkErrors[0].PacketErrorRate, r.Traffic[0].Throughput, 0.01)
		assert.Zero(t, r.Traffic[1].DroppedPackets)
		assert.Equal(t, "bad-end", r.Drops[0].Reason)
		assert.Greater(t, r.Drops[0].Packets, r.Packets.Dropped/2)
	},
	try: map[string]func(*testing.T, *bench.Result, *bench.Result){
		"links.bad.ber=1.2e-3": firstEntryGets(0.99, 0.995),
		"links.bad.retransmission=true": func(t *testing.T, base, r *bench.Result) {
			assert.Zero(t, r.Packets.Dropped)
			assert.Less(t, r.Traffic[0].Throughput, base.Traffic[0].Throughput)
			assert.Greater(t, r.SRAMBytes, base.SRAMBytes)
		},
		"chip.forwarding=store-and-forward": func(t *testing.T, base, r *bench.Result) {
			assert.Equal(t, "bad-crc", r.Drops[0].Reason)
			assert.Less(t, r.Ports[1].TxUtilization, base.Ports[1].TxUtilization-0.05)
		},
	},
}

func lifetimeBreaksTheDeadlock(t *testing.T, base, r *bench.Result) {
	assert.Equal(t, bench.StatusSaturated, r.Status)
	assert.Greater(t, r.Packets.Delivered, 5*base.Packets.Delivered)
	assert.Greater(t, r.Packets.Dropped, 2*r.Packets.Delivered)
	assert.Less(t, r.Traffic[0].Throughput, 0.05)
}
