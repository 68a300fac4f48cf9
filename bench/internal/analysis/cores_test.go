package analysis_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

const briefRun = "run: {warmup: 30us, duration: 60us}, "

var chipKey = regexp.MustCompile(`chip\.([a-z_.]*[a-z])`)

// Each key that a verdict names is changed in turn, and must gain the first entry 5%.
func TestEachRemedyForACoreHelps(t *testing.T) {
	t.Parallel()
	const (
		tiled    = "chip: {organisation: tiled, "
		points   = "chip: {organisation: crosspoint, "
		shared   = "chip: {organisation: shared-memory, "
		shift    = "}, traffic: [{pattern: shift}]"
		long     = "}, traffic: [{size: 64KiB}]"
		toColumn = "}, traffic: [{from: 0-3, to: 4-7}]"
	)
	for _, c := range []struct {
		cause                bench.Cause
		text, says, remedies string
	}{
		{bench.CauseRowBlocking, tiled + "datapath: 50B" + toColumn, "another of the 4 outputs", "tiles.size=2 datapath=128B"},
		{bench.CauseRowBlocking, tiled + "datapath: 50B, queueing: fifo" + toColumn, "Row blocking: ", "tiles.size=2 datapath=128B"},
		{bench.CauseRowBlocking, tiled + "tiles: {size: 8}" + long, "another of the 8 outputs", "tiles.size=2 tiles.column_buffer=128KiB"},
		{
			bench.CauseCoreBuffer, tiled + "tiles: {size: 2, row_buffer: 5KiB}, buffer: {per_vl: 20KiB}" + long,
			"column buffers: each has 8 KiB, for 1 packet", "tiles.column_buffer=128KiB tiles.row_buffer=128KiB",
		},
		{bench.CauseCoreBuffer, points + long, "crosspoint buffers: each has 8 KiB", "buffer.crosspoint=128KiB buffer.per_vl=256KiB"},
		{bench.CauseHeadOfLine, points + "queueing: fifo" + long, "Head-of-line blocking: ", "queueing=voq buffer.crosspoint=128KiB"},

		{bench.CauseBus, tiled + "datapath: 25B" + shift, "datapath has 50% of the link's rate", "datapath=64B clock=2GHz"},
		{bench.CauseBus, shared + "datapath: 25B" + shift, "datapath has 50% of the link's rate", "datapath=64B clock=2GHz"},
		{bench.CauseBus, points + "datapath: 40B}, traffic: [{pattern: incast, from: 1-2, load: 0.48}]", "for a bus", "datapath=64B clock=2GHz"},

		{bench.CauseBanks, shared + "buffer: {banks: 2}" + shift, "of the 2.05 Tb/s that 2 banks of 128 B", "buffer.banks=4 buffer.cell=256B"},
		{bench.CauseBanks, shared + "buffer: {banks: 2}}, traffic: [{pattern: multicast, from: 0}]", "reading takes", "buffer.banks=4 buffer.cell=256B"},
		{bench.CauseBanks, shared + "buffer: {banks: 1, cell: 2KiB}}, traffic: [{pattern: shift, size: 256B}]", "fill only 14% of their cells", "buffer.banks=2"},
		{bench.CauseSharedMemory, shared + "buffer: {memory: 64KiB, memory_alpha: 8}" + long, "runs out", "buffer.memory=4MiB"},
		{bench.CauseSharedMemory, shared + "buffer: {memory_cap: 16KiB}" + long, "none may hold over 20.1 KiB", "buffer.memory_cap=1MiB"},
		{bench.CauseSharedMemory, shared + "buffer: {memory: 1MiB, memory_alpha: 0.02}" + long, "threshold is tight", "buffer.memory_alpha=4 buffer.memory=64MiB"},

		{
			bench.CauseMulticastReads, "traffic: [{pattern: multicast, from: 0, load: 0.7}, {from: 1-7, to: 1-7, load: 0.25}], chip: {datapath: 50B}",
			"read again", "datapath=128B read_ports=4",
		},
		{
			bench.CauseMulticastReads, tiled + "tiles: {size: 8}}, traffic: [{pattern: incast, from: 1-2, size: 512B, load: 0.3}, {pattern: multicast, from: 6}]",
			"read again", "datapath=256B",
		},
	} {
		text := "{" + briefRun + c.text + "}"
		r := benchtest.Unchecked(t, text)
		assert.Equal(t, c.cause, r.BottleneckCause, "%s\n%s", c.text, r.Bottleneck)
		assert.Contains(t, r.Bottleneck, c.says, c.text)
		var changed []string
		for set := range strings.FieldsSeq(c.remedies) {
			changed = append(changed, "chip."+strings.Split(set, "=")[0])
			assert.Greater(t, benchtest.Unchecked(t, text, "chip."+set).Traffic[0].Throughput, 1.05*r.Traffic[0].Throughput, "%s\n%s", c.text, set)
		}
		assert.Equal(t, changed, chipKey.FindAllString(r.Bottleneck, -1), "%s\n%s", c.text, r.Bottleneck)
	}
}

func TestTheOrdinaryCausesAreNamedInEveryCore(t *testing.T) {
	t.Parallel()
	const flow = "traffic: [{from: 0, to: 1}], "
	for _, o := range sim.Organisations()[1:] {
		for _, c := range []struct {
			cause bench.Cause
			text  string
		}{
			{bench.CauseNone, "traffic: [{load: 0.5}]"},
			{bench.CauseSenderLink, "traffic: [{pattern: shift}]"},
			{bench.CauseCreditLoop, flow + "link: {length: 200m}"},
			// A shared memory is still filling at the end of the next four, and holds no sender back.
			{bench.CauseOversubscribed, "traffic: [{pattern: incast, from: 1-2}]"},
			{bench.CauseReceiver, flow + "host: {drain: 380Gb/s}"},
			{bench.CauseReceiver, flow + "links: [{hosts: 1, length: 1km}]"},
			{bench.CauseVLArbitration, `chip: {vlarb: {high: "0:255", low: "1:64", high_limit: 255}}, traffic: [{from: 0, to: 2}, {from: 1, to: 2, sl: 1}]`},
		} {
			r := benchtest.Unchecked(t, "{"+briefRun+c.text+"}", "chip.organisation="+o.String())
			assert.Equal(t, c.cause, r.BottleneckCause, "%s: %s\n%s", o, c.text, r.Bottleneck)
		}
	}
}

func TestTilesAreBlamedBeforeTheirBuffersWhileOutputsAreFairlyFull(t *testing.T) {
	const text = "{" + briefRun + "chip: {organisation: tiled, tiles: {size: 8}}, traffic: [{from: 0-7, to: 8-15}, {from: 8-15, to: 8-15, load: 0.2}]}"
	throughput := func(set string) float64 {
		return benchtest.Unchecked(t, text, "chip.ports=16", set).Traffic[0].Throughput
	}
	r := benchtest.Unchecked(t, text, "chip.ports=16")
	assert.Equal(t, bench.CauseRowBlocking, r.BottleneckCause, r.Bottleneck)
	assert.NotContains(t, r.Bottleneck, "nearly as tight is row blocking")
	assert.Greater(t, throughput("chip.tiles.size=2"), throughput("chip.tiles.column_buffer=32KiB"))
}

func TestAFullWireBindsTheSendersOfACrowdedRowOfTiles(t *testing.T) {
	// Host 7 has its row to itself, and gets as much as the other three together. Those also use most of their credit.
	r := benchtest.Unchecked(t, "{"+briefRun+`chip: {organisation: tiled}, links: [{hosts: 1-3, length: 550m}],
		traffic: [{name: crowd, from: 1-3, to: 0}, {name: alone, from: 7, to: 0}]}`)
	require.InDelta(t, 3*r.Traffic[0].Throughput, r.Traffic[1].Throughput, 0.02)
	assert.Contains(t, r.Bottleneck, "port 1 (to host0) is oversubscribed")
}

func TestTheVictimsOfAStalledOutputAreNamedOnlyInItsColumn(t *testing.T) {
	const text = "{" + briefRun + `chip: {organisation: tiled}, links: [{hosts: 0, host: {drain: 50Gb/s}}],
		traffic: [{from: 6, to: 0, load: 0.3}, {name: victim, from: 6, to: 2, load: 0.3}]}`
	r := benchtest.Unchecked(t, text)
	assert.Equal(t, bench.CauseReceiver, r.BottleneckCause)
	assert.Contains(t, r.Bottleneck, "packets for port 3 (to host2), in the same column of tiles, wait ")
	assert.NotContains(t, benchtest.Unchecked(t, text, "traffic.victim.to=4").Bottleneck, "column")

	// These block each other in the other column, whatever host 0 does.
	r = benchtest.Unchecked(t, text, "traffic.victim={name: victim, from: 0-3, to: 4-7}", "chip.datapath=50B")
	assert.Equal(t, bench.CauseReceiver, r.BottleneckCause)
	assert.NotContains(t, r.Bottleneck, "column of tiles")

	r = benchtest.Unchecked(t, text, "traffic.victim.sl=1")
	assert.NotContains(t, r.Bottleneck, "column")
	assert.False(t, r.Traffic[1].Saturated)
}

func TestMemoryIsNotBlamedWhileTheOutputsAreFull(t *testing.T) {
	r := benchtest.Unchecked(t, `{chip: {organisation: crosspoint}, run: {warmup: 100us, duration: 300us}, traffic: [{}]}`)
	require.True(t, r.Traffic[0].Saturated)
	assert.Equal(t, bench.CauseOutputContention, r.BottleneckCause, r.Bottleneck)
}

func TestEachTierIsJudgedByItsOwnCore(t *testing.T) {
	const text = "{" + briefRun + `chip: {ports: 4, organisation: tiled}, fabric: {topology: fat-tree, hosts: 8},
		tiers: {spine: {organisation: shared-memory, buffer: {banks: 1}}}, traffic: [{pattern: shift, offset: 4}]}`
	r := benchtest.Written(t, text, bench.Options{})
	assert.Equal(t, bench.CauseBanks, r.BottleneckCause, r.Bottleneck)
	assert.Regexp(t, `^Too few banks in spine\d: .*; raise buffer.banks or buffer.cell; back-pressure`, r.Bottleneck)
	assert.True(t, slices.ContainsFunc(r.Cores, func(c bench.Core) bool { return c.Tier == "spine" && c.Banks.Utilization() > 0.99 }))

	r = benchtest.Written(t, text, bench.Options{}, "tiers.spine.buffer.banks=8", "tiers.leaf.datapath=25B")
	assert.Regexp(t, `^A full bus in leaf\d: `, r.Bottleneck)
}

func TestBanksBoundACollective(t *testing.T) {
	const text = "{chip: {ports: 8, organisation: shared-memory}, host: {adapter: ideal}, collectives: [{size: 256KiB, algorithm: ring}]}"
	r := benchtest.Written(t, text, bench.Options{}, "chip.buffer.banks=1")
	assert.Equal(t, bench.CauseBanks, r.BottleneckCause, r.Bottleneck)
	lifted := benchtest.Written(t, text, bench.Options{})
	assert.Equal(t, bench.CauseSenderLink, lifted.BottleneckCause, lifted.Bottleneck)
	assert.Less(t, 2*lifted.Collectives[0].TimeNS, r.Collectives[0].TimeNS)
}
