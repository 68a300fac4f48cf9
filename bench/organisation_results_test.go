package bench_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

func TestSRAMCountsTheMemoriesOfEachOrganisation(t *testing.T) {
	const inputs, vl15 = 8 * 2 * 10240, 8 * 2 * 512
	for chip, want := range map[string]bench.SRAM{
		// Cells of 100 B round a buffer down, and VL15's packet of 382 B up.
		"organisation: tiled, tiles: {size: 4, row_buffer: [5050, 6000], column_buffer: 4500}, buffer: {egress: 5000, cell: 100": {
			Input: inputs, Egress: 16 * 5000, Row: 16 * 11000, Column: 16 * 9000, VL15: vl15 + 32*400,
		},
		"organisation: crosspoint, buffer: {crosspoint: 4500, egress: 5000, cell: 100": {
			Input: inputs, Egress: 16 * 5000, Crosspoint: 64 * 9000, VL15: vl15 + 64*400,
		},
		"organisation: shared-memory, buffer: {memory: 100050, egress: 4950, cell: 100": {
			Input: inputs, Egress: 16 * 5000, Memory: 100000, VL15: 8 * (512 + 600),
		},
	} {
		s, err := bench.Parse("sram", []byte("{chip: {ports: 8, vls: 2, "+chip+", per_vl: 10KiB, vl15: 512}}, traffic: [{}]}"))
		require.NoError(t, err)
		largest, total := s.SRAM()
		assert.Equal(t, want, largest, chip)
		assert.Equal(t, want.Input+want.Egress+want.VL15+want.Row+want.Column+want.Crosspoint+want.Memory, total, chip)
	}
}

func TestAResultShowsTheFullestMemoryOfACore(t *testing.T) {
	// Host 5 fills all on its way to host 2, which takes nothing. A packet takes 65 cells of 64 B, or 33 of 128 B.
	const text = `{chip: {ports: 8, vls: 2}, links: [{hosts: 2, host: {withhold: [{}]}}],
		traffic: [{from: 5, to: 2, sl: 1}], run: {warmup: 200us, duration: 10us}}`
	vl, full := sim.VL(1), func(size, held sim.Bytes) bench.PoolOccupancy {
		return bench.PoolOccupancy{Capacity: size, Mean: float64(held), Peak: held}
	}
	r := benchtest.Written(t, text, bench.Options{}, "chip.organisation=tiled")
	core := r.Cores[0]
	assert.Equal(t, bench.Memory{Kind: "row", VL: &vl, Count: 16, Occupancy: full(16384, 3*4160), In: 6, Out: 1}, core.Memories[1])
	assert.Equal(t, bench.Memory{Kind: "column", VL: &vl, Count: 16, Occupancy: full(8192, 4160), In: 5, Out: 3}, core.Memories[4])
	assert.Zero(t, core.Memories[0].In, "VL 0 stayed empty")
	assert.InDelta(t, 3*4160, figure.RowPeak.Read(r)[0].Value, 0)
	assert.NotEmpty(t, figure.MemoryPeak.Read(r)[0].Missing)

	// With an alpha of 1, a lone queue borrows half the pool.
	r = benchtest.Written(t, text, bench.Options{}, "chip.organisation=shared-memory", "chip.buffer.memory=84480B")
	assert.Equal(t, []bench.Memory{{Kind: "memory", Count: 1, Occupancy: full(20*4224, 10*4224)}}, r.Cores[0].Memories)
	queue := r.Ports[2].VLs[1]
	assert.Equal(t, bench.EgressOccupancy(full(11*4224, 11*4224)), queue.Egress)
	assert.EqualValues(t, 4224, queue.EgressReserve)

	crossbar, err := json.Marshal(benchtest.Written(t, text, bench.Options{}))
	require.NoError(t, err)
	assert.NotRegexp(t, `"(cores|row_\w+|column_bytes|crosspoint_bytes|memory_bytes|egress_reserve_bytes)"`, string(crossbar))
}

func TestTheBanksWriteAMulticastPacketOnceAndReadEachCopy(t *testing.T) {
	r := benchtest.Written(t, `{chip: {ports: 4, organisation: shared-memory, buffer: {banks: 2}},
		traffic: [{pattern: multicast, from: 0, size: 2KiB}], run: {warmup: 10us, duration: 100us}}`, bench.Options{})
	banks, cells := r.Cores[0].Banks, 17*float64(r.Ports[0].VLs[0].RxPackets)/float64(r.Window.Cycles)
	assert.InEpsilon(t, cells/2, banks.WriteUtilization, 0.01)
	assert.InEpsilon(t, 3*cells/2, banks.ReadUtilization, 0.01)
}

func TestADefaultRunWaitsForASharedMemoryToFill(t *testing.T) {
	// Host 1's other flow is unharmed for the first 400 µs, in which the hot queue takes its half of the memory.
	const text = `{chip: {ports: 4, organisation: shared-memory, buffer: {memory: 4MiB}},
		traffic: [{from: 1, to: 0, load: 0.6}, {from: 1, to: 2, load: 0.3}], links: [{hosts: 0, speed: HDR}]}`
	early := benchtest.Written(t, text, bench.Options{}, "run={warmup: 20us, duration: 200us}")
	assert.False(t, early.Window.Steady)
	assert.InDelta(t, 0.3, early.Traffic[1].Throughput, 0.03)

	r := benchtest.ByDefault(t, text)
	assert.True(t, r.Settled, r.Unsettled)
	assert.InEpsilon(t, 2<<20, r.Cores[0].Memories[0].Occupancy.Mean, 0.01)
}

// In this window no figure drifts, but the pool holds 10.0 MiB. Over 60 ms it holds 11.2, and the entry is not saturated.
func TestAWindowIsNotSteadyWhileDeepQueuesWander(t *testing.T) {
	const text = "{chip: {ports: 6, organisation: shared-memory}, traffic: [{size: 64KiB}], run: {seed: 4, warmup: 2.1ms, duration: 2.4ms}}"
	r := benchtest.ByDefault(t, text)
	assert.False(t, r.Window.Steady)
	assert.Contains(t, r.Unsettled, "wander too slowly")
	assert.True(t, benchtest.ByDefault(t, text, "chip.buffer.memory=1MiB").Window.Steady)
}

// The latency is flat at 720 ns in this window. After 100 ms it is 792 ns.
func TestAnAllToAllThatFillsItsWiresHasNoPreciseLatency(t *testing.T) {
	const text = "{chip: {ports: 8, organisation: shared-memory}, traffic: [{pattern: all-to-all, load: 1}], run: {warmup: 700us, duration: 800us}}"
	r := benchtest.ByDefault(t, text)
	assert.True(t, r.Window.Steady)
	assert.Contains(t, r.Unsettled, "may still rise")
	assert.True(t, benchtest.ByDefault(t, text, "traffic.in_step=true").Settled)
}

func TestResultsThatComeDownByMulticastMustFitInACore(t *testing.T) {
	const text = `{chip: {ports: 4, organisation: tiled, tiles: {row_buffer: 1KiB}}, fabric: {topology: fat-tree, hosts: 8},
		collectives: [{name: c, size: 4KiB, algorithm: sharp-llt}]}`
	assert.True(t, benchtest.Written(t, text, bench.Options{}).Collectives[0].Correct)
	_, err := bench.Parse("test", []byte(text), "collectives.c.results=multicast")
	require.ErrorContains(t, err, "cannot hold its results")
	assert.True(t, benchtest.Written(t, text, bench.Options{}, "collectives.c.results=multicast", "chip.tiles.row_buffer=2KiB").Collectives[0].Correct)
}

func TestAPacketThatHasOutlivedItsLifetimeLeavesACrosspointUnread(t *testing.T) {
	// Three hosts send to one that takes a third of it all. The rest grows old in the chip.
	r := benchtest.Written(t, `{chip: {ports: 4, organisation: crosspoint, lifetimes: {switch: 1us}},
		traffic: [{from: 1-3, to: 0}], run: {warmup: 20us, duration: 20us}}`, bench.Options{})
	crosspoints := r.Cores[0].Memories[0]
	assert.Positive(t, crosspoints.Read)
	assert.Less(t, crosspoints.Read, crosspoints.Written/2)
}
