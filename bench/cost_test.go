package bench_test

import (
	"encoding/json"
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

// These settings leave one term of a part's cost, so that it can be worked out by hand.
const (
	bitsAlone   = "cost={macro_um2: 0, column_um2: 0}"
	macrosAlone = "cost={sram_cell_um2: 0, column_um2: 0, macro_um2: 1000000}" // a mm² each
	// Each bit takes 1 pJ in any memory and on each mm of wire. A gate that works takes 1 fJ.
	activityAlone = "cost={leakage_w_per_mm2: 0, clock_w_per_mm2: 0, sram_pj_per_bit: 1, sram_energy_exponent: 0, wire_pj_per_bit_mm: 1, gate_fj: 1}"
)

func idleCost(t *testing.T, text string, sets ...string) *bench.Cost {
	t.Helper()
	return benchtest.Parse(t, text, sets...).IdleCost()
}

func costRun(t *testing.T, text string, sets ...string) *bench.Result {
	t.Helper()
	return benchtest.Run(t.Context(), t, benchtest.Parse(t, text, sets...), bench.Options{})
}

// The figures were worked out apart from this code, for 64 NDR ports with 20.1 MiB.
func TestCostGivesTheWorkedFigures(t *testing.T) {
	p := idleCost(t, "{}", bitsAlone).Parts
	assert.InDelta(t, 5.1, p.Memory.AreaMM2, 0.05)
	assert.InDelta(t, 6.9, p.Wiring.AreaMM2, 0.05)
	assert.InDelta(t, 95, p.SerDes.AreaMM2, 0.5)
	assert.InDelta(t, 136, p.SerDes.PowerW, 0.01)
	assert.InDelta(t, 17.6, idleCost(t, "{}", bitsAlone, "cost.process=7nm", "cost.sram_efficiency=0.259").Parts.Memory.AreaMM2, 0.05)

	// Every bit is buffered twice, at 14 pJ for 64 bits of a macro of 1 MB.
	busy := costRun(t, `
chip: {vls: 1, buffer: {per_vl: 1MiB, egress: 1MiB}}
traffic: [{pattern: shift, load: 1}]
run: {warmup: 2us, duration: 10us}
cost: {process: 7nm, leakage_w_per_mm2: 0}`)
	assert.InDelta(t, 22.4, busy.Cost.Parts.Memory.PowerW, 0.3)
}

func TestEachOrganisationHasItsOwnMacrosAndWires(t *testing.T) {
	const grid = 64 * 512 * 80e-6 * 64 * 512 * 80e-6 // mm² where 64 buses cross 64
	for chip, want := range map[string]struct{ macros, grids float64 }{
		"{}":                            {2 * 64, 1},
		"{read_ports: 3}":               {2 * 64, 3},
		"{datapath: 128B}":              {2 * 64, 4},
		"{buffer: {chip_shared: 1MiB}}": {3 * 64, 2},
		"{organisation: crosspoint}":    {2*64 + 4096, 1},
		"{organisation: tiled}":         {2*64 + 4*512 + 512, 1 + 4},
		"{organisation: tiled, vls: 2, tiles: {size: 16}}":               {2*64 + 2*256 + 256, 1 + 2},
		"{organisation: shared-memory, buffer: {banks: 16, cell: 128B}}": {64 + 16, 2 * 0.5},
	} {
		p := idleCost(t, "chip: "+chip, macrosAlone).Parts
		assert.InDelta(t, want.macros, p.Memory.AreaMM2, 1e-6, chip)
		assert.InDelta(t, want.grids*grid, p.Wiring.AreaMM2, 1e-6, chip)
	}
}

func TestCostCountsEveryBitOfSRAM(t *testing.T) {
	for _, text := range []string{
		"chip: {buffer: {per_vl: [8KiB, 16KiB, 8KiB, 32KiB], shared: 32KiB, chip_shared: 1MiB}, sharp: {}}",
		"{link: {ber: 1e-6, retransmission: true}, links: [{hosts: 3, buffer: {egress: 64KiB}}]}",
		"chip: {organisation: crosspoint, buffer: {crosspoint: 5000B}}",
		"chip: {organisation: tiled, tiles: {size: 4, row_buffer: [5KiB, 6KiB, 7KiB, 8KiB]}}",
		"chip: {organisation: shared-memory, buffer: {cell: 208B}}",
	} {
		s := benchtest.Parse(t, text, "cost={macro_um2: 0, column_um2: 0, gate_um2: 0, sram_cell_um2: 0.125, sram_efficiency: 1}") // a µm² a byte
		sram, total := s.SRAM()
		p := s.IdleCost().Parts
		assert.InDelta(t, float64(sram.Total()), 1e6*(p.Memory.AreaMM2+p.Aggregation.AreaMM2), 0.5, text)
		assert.Equal(t, sram.Total(), total, text)
	}
}

func TestDescriptorsAndQueuesAreCounted(t *testing.T) {
	const coefficients = "cost={sram_cell_um2: 0.125, sram_efficiency: 1, descriptor_bytes: 4, queue_gates: 100, gate_um2: 1}"
	for text, um2 := range map[string]float64{
		"{}":                        4*(257*16+65*16)*64 + 100*(64*5*64+64*5),
		"chip: {queueing: fifo}":    4*(257*16+65*16)*64 + 100*(64*5+64*5),
		"link: {credit_block: 256}": 4*(257*4+65*16)*64 + 100*(64*5*64+64*5),
	} {
		assert.InDelta(t, um2, 1e6*idleCost(t, text, coefficients).Parts.Descriptors.AreaMM2, 0.5, text)
	}
}

func TestNothingIsFree(t *testing.T) {
	anyChip := []string{"chip.datapath=96B", "chip.vls=5", "chip.ports=72", "chip.buffer.per_vl=65KiB", "chip.buffer.egress=20KiB", "chip.buffer.shared=4KiB",
		"chip.buffer.chip_shared=64KiB", "chip.buffer.vl15=2KiB", "chip.sharp.width=128B", "chip.sharp.memory=5MiB", "link.speed=XDR", "cost.process=7nm"}
	for organisation, own := range map[string][]string{
		"crossbar":      {"chip.read_ports=2", "chip.iterations=3"},
		"crosspoint":    {"chip.buffer.crosspoint=64KiB"},
		"tiled":         {"chip.tiles.size=4", "chip.tiles.row_buffer=64KiB", "chip.tiles.column_buffer=64KiB"},
		"shared-memory": {"chip.buffer.banks=100", "chip.buffer.memory=100MiB"},
	} {
		s := benchtest.Parse(t, "chip: {sharp: {}}", "chip.organisation="+organisation)
		before := s.IdleCost()
		for _, set := range append(own, anyChip...) {
			more, err := s.With(set)
			require.NoError(t, err)
			assert.Greater(t, more.IdleCost().AreaMM2, before.AreaMM2, "%s, %s", organisation, set)
			assert.Greater(t, more.IdleCost().PowerW, before.PowerW, "%s, %s", organisation, set)
		}
	}
	assert.Greater(t, idleCost(t, "chip: {clock: 2GHz}").PowerW, idleCost(t, "{}").PowerW)
}

func TestOnlyCabledSerDesDrawPower(t *testing.T) {
	p := idleCost(t, "{fabric: {hosts: 16}, link: {speed: HDR}}").Parts.SerDes
	assert.InDelta(t, 64*2*0.37, p.AreaMM2, 1e-9)
	assert.InDelta(t, 16*4*53.125*5e-3, p.PowerW, 1e-9)
}

func TestPowerFollowsTheBytesMoved(t *testing.T) {
	const (
		text   = "{chip: {ports: 4}, packets: [{from: 0, dlid: 0xC000, opcode: ud-send-only, grh: true, size: 1000B, count: 10}], fabric: {groups: {0xC000: 1-3}}}"
		length = 1000 + 74
		busMM  = 4 * 512 * 80e-6
	)
	for multicast, reads := range map[string]float64{"fan-out": 1, "serial": 3} {
		r := costRun(t, text, activityAlone, "chip.multicast="+multicast)
		require.EqualValues(t, 30, r.Packets.Delivered)
		perBit := 10 * 8 * length / r.Window.LengthNS / 1000 // the watts of a pJ for each bit sent
		assert.InEpsilon(t, (1+reads+3+3)*perBit, r.Cost.Parts.Memory.PowerW, 1e-9, multicast)
		assert.InEpsilon(t, (reads+3)*busMM*perBit, r.Cost.Parts.Wiring.PowerW, 1e-9, multicast)
	}
}

func TestPowerFollowsTheReadsOfAMulticastPacket(t *testing.T) {
	// Host 3 takes nothing at first, so its copies miss the reads that feed hosts 1 and 2.
	const text = `{chip: {ports: 4}, links: [{hosts: 3, host: {buffer: 16KiB, withhold: [{until: 20us}]}}], fabric: {groups: {0xC000: 1-3}},
		packets: [{from: 0, dlid: 0xC000, opcode: ud-send-only, grh: true, size: 4000B, count: 30}]}`
	r := costRun(t, text, activityAlone)
	require.EqualValues(t, 90, r.Packets.Delivered)
	in := r.Ports[0].VLs[0]
	assert.Positive(t, in.Rereads)
	assert.Less(t, in.Rereads, int64(30), "the first packets fit in host 3's buffer")
	assert.EqualValues(t, 4074*in.Rereads, in.RereadBytes)
	perPacket := 8 * 4074 / r.Window.LengthNS / 1000
	assert.InEpsilon(t, float64(30+30+in.Rereads+90+90)*perPacket, r.Cost.Parts.Memory.PowerW, 1e-9)
}

func TestPowerFollowsTheBytesCombined(t *testing.T) {
	r := costRun(t, "{chip: {ports: 4}, collectives: [{hosts: 0-2, size: 64KiB}]}", activityAlone)
	const pJ = 3 * 65536 * (2*8 + 2000*1e-3)
	assert.InEpsilon(t, pJ/r.Window.LengthNS/1000, r.Cost.Parts.Aggregation.PowerW, 1e-9)
}

func TestTheCostOfAFabric(t *testing.T) {
	s := benchtest.Parse(t, `
chip: {ports: 4}
fabric: {topology: fat-tree, hosts: 4}
tiers: {spine: {buffer: {per_vl: 128KiB}}}
run: {warmup: 1us, duration: 2us}`)
	r := benchtest.Run(t.Context(), t, s, bench.Options{})
	leaf, spine := r.Fabric.Tiers[0].Cost, r.Fabric.Tiers[1].Cost
	require.Greater(t, spine.AreaMM2, leaf.AreaMM2)
	require.Greater(t, leaf.PowerW, spine.PowerW, "half of a spine's ports have no cable")
	assert.Equal(t, bench.AreaPower{AreaMM2: spine.AreaMM2, PowerW: leaf.PowerW}, r.Cost.AreaPower)
	assert.Equal(t, r.Cost.AreaPower, r.Cost.Parts.Total())
	assert.InEpsilon(t, 2*leaf.AreaMM2+2*spine.AreaMM2, r.Cost.TotalAreaMM2, 1e-9)
	assert.InEpsilon(t, 2*leaf.PowerW+2*spine.PowerW, r.Cost.TotalPowerW, 0.01)

	idle := s.IdleCost()
	assert.InEpsilon(t, r.Cost.TotalAreaMM2, idle.TotalAreaMM2, 1e-12)
	assert.Less(t, idle.PowerW, r.Cost.PowerW)
	largest, total := s.SRAM()
	assert.Equal(t, r.SRAM, largest)
	assert.Equal(t, 2*r.Fabric.Tiers[0].SRAMBytes+2*r.Fabric.Tiers[1].SRAMBytes, total)
}

func TestEachCoefficientSaysWhereItIsFrom(t *testing.T) {
	s := benchtest.Parse(t, "cost: {process: 2nm, wire_pitch_nm: 64}")
	byName := map[string]bench.Coefficient{}
	for _, c := range s.IdleCost().Coefficients {
		byName[c.Name] = c
		assert.Equal(t, c.Basis == bench.Sourced, c.Source != "", c.Name)
	}
	assert.Equal(t, bench.Given, byName["wire_pitch_nm"].Basis)
	assert.Equal(t, bench.Sourced, byName["sram_cell_um2"].Basis)
	assert.Equal(t, bench.Assumed, byName["serdes_mm2"].Basis, "it is sourced only for 5nm")

	filledIn, err := s.MarshalJSON()
	require.NoError(t, err)
	assert.Equal(t, s.IdleCost(), idleCost(t, string(filledIn)))
	filledIn, err = benchtest.Parse(t, "{}").MarshalJSON()
	require.NoError(t, err)
	assert.NotContains(t, string(filledIn), "cost", "stored sweeps hold digests of this text")
}

func TestEveryCoefficientCounts(t *testing.T) {
	const text = "{chip: {ports: 4, read_ports: 2}, collectives: [{size: 4KiB}]}"
	before := costRun(t, text).Cost
	for _, c := range before.Coefficients {
		half, _ := json.Marshal(c.Value / 2) // a number
		after := costRun(t, text, "cost."+c.Name+"="+string(half)).Cost
		assert.Greater(t, math.Abs(after.PowerW-before.PowerW)+math.Abs(after.AreaMM2-before.AreaMM2), 1e-9, c.Name)
	}
}

func init() {
	sim.RegisterNode("unpriced", func(sim.NodeConfig) (sim.Node, error) { return nil, errors.New("it is never run") })
}

func TestNoCostIsNotACostOfZero(t *testing.T) {
	assert.Nil(t, idleCost(t, "{chip: {ports: 4}, fabric: {topology: fat-tree}, tiers: {spine: {model: unpriced}}}"))

	var stored bench.Result
	require.NoError(t, json.Unmarshal([]byte(`{"version": 1, "sram_bytes": 1024}`), &stored))
	for _, f := range []*figure.Figure{figure.Area, figure.Power, figure.TotalArea, figure.TotalPower} {
		assert.NotEmpty(t, f.Read(&stored)[0].Missing, f.Name)
	}
}

func TestPowerFollowsTheCellsOfEachOrganisation(t *testing.T) {
	const (
		text          = "{chip: {ports: 4, buffer: {cell: 512B}}, packets: [{from: 0, to: 3, size: 1000B, count: 10}]}"
		length, cells = 1026, 3 * 512
	)
	for organisation, accessed := range map[string]float64{"crosspoint": 4*length + 2*cells, "tiled": 4*length + 4*cells, "shared-memory": 2*length + 2*cells} {
		r := costRun(t, text, activityAlone, "chip.organisation="+organisation)
		assert.InEpsilon(t, 10*8*accessed/r.Window.LengthNS/1000, r.Cost.Parts.Memory.PowerW, 1e-9, organisation)
	}
}

// The buses of 4 ports cross in a square of 0.16 mm. Among 16 crosspoints of 1 mm² each, they are over 4 mm long.
func TestBusesReachOverTheirMemories(t *testing.T) {
	r := costRun(t, "{chip: {ports: 4, organisation: crosspoint}, packets: [{from: 0, to: 3, size: 1000B}]}",
		activityAlone, "cost.sram_cell_um2=0", "cost.column_um2=0", "cost.gate_um2=0", "cost.macro_um2=1000000")
	side := math.Hypot(4*512*80e-6, 4)
	assert.InEpsilon(t, 8*1026*2*side/r.Window.LengthNS/1000, r.Cost.Parts.Wiring.PowerW, 1e-9)
}
