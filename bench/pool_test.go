package bench_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

// Each has 256 KiB, of which one VL may borrow most.
var poolKinds = []string{
	"shared: 256KiB", "shared: 256KiB, shared_cap: 200KiB", "chip_shared: 256KiB", "shared: 128KiB, chip_shared: 128KiB, chip_shared_cap: 1MiB",
}

const longCable = `
chip: {ports: 8, buffer: {per_vl: 4160B, %s}}
link: {length: %dm, medium: fibre}
traffic: [%s]
run: {warmup: 30us, duration: 60us}`

const oneFlow = "{from: 0, to: 1, load: 1}"

func lent(r *bench.Result) (mean float64) {
	for _, p := range r.Ports {
		if p.Pool != nil {
			mean += p.Pool.Mean
		}
	}
	for _, c := range r.ChipPools {
		mean += c.Pool.Mean
	}
	return mean
}

// creditWatch follows the updates that the switch sends.
type creditWatch struct {
	last           map[[2]int]uint16
	updates, backs int
}

func (w *creditWatch) Observe(e *model.Event) {
	if e.Kind != model.CreditOut || e.Node != 0 {
		return
	}
	lane := [2]int{int(e.Port), int(e.VL)}
	if last, seen := w.last[lane]; seen && (e.FCCL-last)%4096 > 2048 {
		w.backs++
	}
	w.last[lane] = e.FCCL
	w.updates++
}

func TestCreditIsKeptWhenOthersCrowdThePool(t *testing.T) {
	for _, pool := range poolKinds {
		w := &creditWatch{last: map[[2]int]uint16{}}
		r := simulateWith(t, bench.Options{Probe: w}, fmt.Sprintf(longCable, pool, 50,
			"{from: 0, to: 1, load: 1, period: 9us, burst: 4us}, {pattern: incast, to: 2, sl: 1, load: 1, start: 20us}, {sl: 2, load: 0.3, start: 40us}"))
		assert.Greater(t, w.updates, 1000, pool)
		assert.Zero(t, w.backs, pool)
		assert.Zero(t, r.Packets.Dropped, "%s: a packet with credit found no room", pool)
	}
}

func TestBlockedVLLeavesItsNeighbourAlone(t *testing.T) {
	const scenario = `
chip: {ports: 3, buffer: {per_vl: 24KiB, %s}}
links: [{hosts: 1, host: {withhold: [{vls: 0}]}}]
traffic: [{name: blocked, from: 0, to: 1, load: 1}, {name: neighbour, from: 0, to: 2, sl: 1, load: 1, start: 20us}]
run: {warmup: 30us, duration: 50us}`
	for _, pool := range []string{"shared: 64KiB, shared_cap: 64KiB", "chip_shared: 64KiB, chip_shared_cap: 64KiB", "shared: 80KiB"} {
		r := simulate(t, scenario, pool)
		blocked := r.Ports[0].VLs[0].Input
		t.Logf("%s: the blocked VL holds %d B, and its neighbour gets %.4f", pool, blocked.Peak, r.Traffic[1].Throughput)
		assert.Equal(t, (24+64)*units.KiB, blocked.Capacity, pool)
		assert.Equal(t, blocked.Capacity/4160*4160, blocked.Peak, pool)
		assert.Greater(t, r.Traffic[1].Throughput, 0.99, pool)
	}
}

func TestPoolFillsALongCable(t *testing.T) {
	alone := simulate(t, longCable, "shared: 0B", 100, oneFlow).Traffic[0].Throughput
	assert.Less(t, alone, 0.07)
	for _, pool := range poolKinds {
		r := simulate(t, longCable, pool, 100, oneFlow)
		t.Logf("%s: %.4f, and %.4f with the reserve alone", pool, r.Traffic[0].Throughput, alone)
		assert.Greater(t, r.Traffic[0].Throughput, 0.99, pool)
	}
}

func TestIdleVLStrandsLittle(t *testing.T) {
	for _, pool := range poolKinds {
		assert.Zero(t, lent(simulate(t, longCable, pool, 2, "{from: 0, to: 1, load: 1, start: 1s}")), "a VL that never sent")
		// What a VL keeps is the credit of two epochs, of about 260 ns each here.
		stranded := lent(simulate(t, longCable, pool, 2, "{from: 0, to: 1, load: 1, stop: 10us}"))
		t.Logf("%s: %.0f B stay lent", pool, stranded)
		assert.Positive(t, stranded, pool)
		assert.Less(t, stranded, float64(32*units.KiB), pool)
	}
}

func TestVerdictKnowsWhatBindsAPool(t *testing.T) {
	for _, c := range []struct {
		pool, traffic string
		metres        int
		want          string
	}{
		{"shared: 1MiB, shared_cap: 16KiB", oneFlow, 100, "16.0 KiB that one VL may borrow"},
		{"chip_shared: 256KiB", "{pattern: shift, load: 1}", 100, "that other VLs leave it"},
		{"shared: 1MiB", oneFlow, 400, "2048-block limit"},
	} {
		r := simulate(t, longCable, c.pool, c.metres, c.traffic)
		t.Log(r.Bottleneck)
		assert.Equal(t, bench.CauseCreditLoop, r.BottleneckCause, c.pool)
		assert.Contains(t, r.Bottleneck, c.want)
	}
	r := simulate(t, longCable, "chip_shared: 256KiB", 2, "{pattern: incast, to: 0, load: 1}")
	assert.Equal(t, bench.CauseOversubscribed, r.BottleneckCause)
}

func TestSRAMCountsPools(t *testing.T) {
	const scenario = "{chip: {ports: 4, buffer: {%s}}, links: [{hosts: 1, buffer: {%s}}], fabric: {hosts: 2}, run: {duration: 5us}}"
	without, r := simulate(t, scenario, "", ""), simulate(t, scenario, "shared: 8KiB, chip_shared: 1MiB", "shared: 32KiB")
	assert.Equal(t, (3*8+32)*units.KiB, r.SRAM.Shared)
	assert.Equal(t, units.MiB, r.SRAM.ChipShared)
	assert.Equal(t, without.SRAMBytes+units.MiB+56*units.KiB, r.SRAMBytes)
	require.NotNil(t, r.Ports[1].Pool)
	assert.Equal(t, 32*units.KiB, r.Ports[1].Pool.Capacity)
}
