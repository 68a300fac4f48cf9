package wave

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/selection"
)

func TestLevelsStayRightThroughLossesAndDiscards(t *testing.T) {
	dump, result, _ := record(t, `
chip: {preset: edr36, ports: 4, vls: 1, lifetimes: {head_of_queue: 500ns}}
link: {fec: none, ber: 1e-4}
host: {buffer: 8KiB}
traffic: [{from: 0-1, to: 2, size: 256}]
events: [{at: 2us, host_stall: 2}, {at: 9us, link_down: host1}, {at: 10us, link_up: host1}]
subnet_manager: {sweep_delay: 1us}
run: {warmup: 0us, duration: 15us}`, "", window(0, selection.Forever))
	steps, end := parse(t, dump)
	require.Positive(t, result.Ports[2].Counters.PortSwHOQLifetimeLimitDiscards)
	for _, p := range result.Ports {
		mean, _ := meanAndPeak(t, steps[fmt.Sprintf("switch0.port%d.in.vl0.occupancy_bytes", p.Port)], end)
		assert.InDelta(t, p.VLs[0].Input.Mean, mean, 1e-3)
		mean, _ = meanAndPeak(t, steps[fmt.Sprintf("switch0.port%d.out.vl0.egress_bytes", p.Port)], end)
		assert.InDelta(t, p.VLs[0].Egress.Mean, mean, 1e-3)
	}
	assert.Equal(t, []step{{0, "1"}, {9_000_000, "0"}, {10_000_000, "1"}}, steps["switch0.port2.link_up"])
	assert.NotContains(t, steps, "switch0.port1.link_up")
	for _, s := range steps["switch0.port2.in.wire_data"] {
		assert.False(t, s.value == "1" && s.at > 9_000_000 && s.at < 10_000_000, "a packet arrives at %d", s.at)
	}
}

func TestADamagedUpdateBringsNoCredit(t *testing.T) {
	s, err := bench.Parse("wave.yaml", []byte("chip: {ports: 2}\ntraffic: [{messages: 1}]"))
	require.NoError(t, err)
	o, dump := window(0, selection.Forever), new(bytes.Buffer)
	o.Ports = []sim.End{{Port: 1}}
	r := New(dump, s.Network(), o)
	r.Observe(&sim.Event{Cycle: 5, Port: 1, Kind: sim.CreditIn, FCCL: 0x810, Reason: packet.DropBadCRC})
	r.Observe(&sim.Event{Cycle: 9, Port: 1, Kind: sim.CreditIn, FCCL: 0x820, Level: 640})
	_, err = r.Close(20)
	require.NoError(t, err)
	steps, _ := parse(t, dump.Bytes())
	assert.Equal(t, []step{{0, "800"}, {9000, "820"}}, steps["switch0.port1.out.vl0.credit_blocks"])
	assert.Len(t, steps["switch0.port1.in.vl0.occupancy_bytes"], 1, "a repair takes no buffer")
}
