package bench_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/testenv"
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

func poolsOf(r *bench.Result) (pools []bench.PoolOccupancy) {
	for _, p := range r.Ports {
		if p.Pool != nil {
			pools = append(pools, *p.Pool)
		}
	}
	for _, c := range r.ChipPools {
		pools = append(pools, c.Pool)
	}
	return pools
}

func lent(r *bench.Result) (mean float64) {
	for _, pool := range poolsOf(r) {
		mean += pool.Mean
	}
	return mean
}

// creditWatch follows the updates that the switch sends.
type creditWatch struct {
	last           map[[2]int]uint16
	updates, backs int
}

func (w *creditWatch) Observe(e *sim.Event) {
	if e.Kind != sim.CreditOut || e.Node != 0 {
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
	const never, early = "{from: 0, to: 1, load: 1, start: 1s}", "{from: 0, to: 1, load: 1, stop: 10us}"
	for _, pool := range poolKinds {
		assert.Zero(t, lent(simulate(t, longCable, pool, 100, never)), "%s: no surplus, and no VL has sent", pool)
		// A round trip of 1,283 ns holds 16 packets. The VL keeps credit for one more, and one is in its reserve.
		assert.InDelta(t, 16*4160, lent(simulate(t, longCable, pool, 100, early)), 1, pool)
	}
	for _, size := range []units.Bytes{units.MiB, 3 * units.MiB, 64 * units.MiB} {
		ahead := lent(simulate(t, longCable, fmt.Sprintf("chip_shared: %dB", size), 2, never))
		assert.Positive(t, ahead, size)
		assert.LessOrEqual(t, ahead, float64(size)/5, size)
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

func TestVerdictNamesStrandedCredit(t *testing.T) {
	const scenario = `
chip: {ports: 4, vls: 8, buffer: {per_vl: 8320B, %s}}
link: {length: 100m, medium: fibre}
traffic:
  - {name: early, pattern: shift, load: 1, sl: 1, %s}
  - {name: bulk, pattern: shift, load: 1, sl: 0, start: 12us}
run: {warmup: 20us, duration: 50us}`
	for _, pool := range []string{"shared: 74880B", "chip_shared: 280KiB", "shared: 32KiB, chip_shared: 160KiB"} {
		r := simulate(t, scenario, pool, "stop: 10us")
		t.Log(r.Bottleneck)
		assert.Less(t, r.Traffic[1].Throughput, 0.5, pool)
		assert.Regexp(t, `stranded credit binds: other VLs, most of all VL 1 of `, r.Bottleneck, pool)
		assert.Greater(t, simulate(t, scenario, pool, "start: 1s").Traffic[1].Throughput, 0.95, "%s, with nothing stranded", pool)
	}
	// A VL that uses its credit strands none, and a cap binds whatever the others hold.
	assert.NotContains(t, simulate(t, scenario, "shared: 32KiB", "start: 0ns").Bottleneck, "stranded")
	assert.NotContains(t, simulate(t, scenario, "shared: 74880B, shared_cap: 16KiB", "stop: 10us").Bottleneck, "stranded")
}

func TestMorePoolNeverLeavesALaterVLLess(t *testing.T) {
	var last float64
	for size := 0; size <= 150; size += testenv.Pick(3, 1) {
		got := simulateLong(t, `
chip: {ports: 2, buffer: {per_vl: 9KiB, shared: %dKiB}}
link: {length: 100m, medium: fibre}
traffic: [{from: 0, to: 1, load: 1, sl: 1, stop: 10us}, {from: 0, to: 1, load: 1, start: 15us}]
run: {warmup: 25us, duration: 200us}`, size).Traffic[1].Throughput
		assert.GreaterOrEqual(t, got, 0.99*last, "%d KiB", size)
		last = got
	}
	assert.Greater(t, last, 0.99)
}

// loanWatch integrates what port 1 has borrowed: the packets that it holds and the credit that it has advertised, less its reserve.
type loanWatch struct {
	reserve, held  units.Bytes
	received, fccl uint16
	since          units.Cycle
	area           float64
}

func (w *loanWatch) until(now units.Cycle) float64 {
	return w.area + float64(now-w.since)*float64(max(w.held+64*units.Bytes((w.fccl-w.received)%4096)-w.reserve, 0))
}

func (w *loanWatch) Observe(e *sim.Event) {
	if e.Node != 0 || e.Port != 1 {
		return
	}
	w.area, w.since = w.until(e.Cycle), e.Cycle
	switch e.Kind {
	case sim.Receive:
		w.held, w.received = e.Level, w.received+uint16(units.BlocksOf(e.Packet.Length, 64))
	case sim.Release:
		w.held = e.Level
	case sim.CreditOut:
		w.fccl = e.FCCL
	}
}

func TestMeanPoolLoanCoversOnlyTheWindow(t *testing.T) {
	const scenario = "{chip: {ports: 4, buffer: {per_vl: %s, shared: 64KiB}}, traffic: [{pattern: shift, op: send, messages: 20, from: %s}]}"
	assert.Zero(t, lent(simulate(t, scenario, "64KiB", "0-3")), "a reserve that holds the credit loop borrows nothing")

	// One sender's updates wait for no data, so its port's events show its loan as it changes.
	w := &loanWatch{reserve: 4160, fccl: 65}
	r := simulateWith(t, bench.Options{Probe: w}, fmt.Sprintf(scenario, "4160B", "0"))
	pool := r.Ports[0].Pool
	assert.InEpsilon(t, w.until(r.Cycles)/float64(r.Cycles), pool.Mean, 0.01)
	assert.Less(t, pool.Mean, float64(pool.Peak))
}

// A reserve of 16 KiB holds 3 packets and most of a fourth, and the link needs 5.
func TestEveryPacketOfAChipPoolAddsThroughput(t *testing.T) {
	var last bench.TrafficResult
	for _, size := range []int{0, 32, 64, 128, 256, 288} {
		e := simulateLong(t, `
chip: {ports: 64, buffer: {per_vl: 16KiB, chip_shared: %dKiB}}
link: {length: 10m, medium: fibre}
traffic: [{pattern: shift, load: 1}]
run: {warmup: 10us, duration: 20us}`, size).Traffic[0]
		assert.Greater(t, e.Throughput, last.Throughput+0.01, "%d KiB", size)
		last = e
	}
	assert.Greater(t, last.MinThroughput, 0.99, "the pool has a fifth packet for each port, and under 5% more")
}

func TestAmplePoolStartsALoneFlowAsStaticBuffersDo(t *testing.T) {
	finish := func(buffer, start string) float64 {
		return simulate(t, `
chip: {ports: 4, buffer: {%s}}
links: [{hosts: 0, length: 150m, medium: fibre}]
traffic: [{from: 0, to: 1, load: 1, size: 256KiB, op: rdma-write, messages: 1, start: %s}]`, buffer, start).Traffic[0].Latency.Max
	}
	static := finish("per_vl: 102KiB", "10us")
	assert.InDelta(t, 6200, static, 100)
	for _, pool := range []string{"per_vl: 4160B, chip_shared: 64MiB", "per_vl: 4160B, shared: 2MiB"} {
		assert.InEpsilon(t, static, finish(pool, "10us"), 0.001, pool)
		assert.Less(t, finish(pool, "0ns"), static+850, "%s: in cycle 0 the head start has still to cross the cable", pool)
	}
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
