package sizing

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

func planOf(t *testing.T, scenario, knobs string, given ...string) (*Plan, error) {
	t.Helper()
	s, err := bench.Parse("test", []byte(scenario))
	require.NoError(t, err)
	target, err := ParseTarget("throughput>=0.5")
	require.NoError(t, err)
	return NewPlan(s, Question{Knobs: strings.Fields(knobs), Minimise: SRAM, Targets: []Target{target}, Seeds: 1, Given: given})
}

func TestAllStandsForTheMemoriesThatTheChipHas(t *testing.T) {
	const (
		ports = "chip.buffer.per_vl=[4160B,64B] "
		end   = "chip.buffer.egress=[4122B,64B] chip.buffer.vl15=384B"
		two   = "ports: 4, vls: 2, "
	)
	for scenario, leanest := range map[string]string{
		"chip: {" + two + "}":                                             ports + end,
		"chip: {" + two + "organisation: tiled}":                          ports + "chip.tiles.row_buffer=[4160B,64B] chip.tiles.column_buffer=[4160B,64B] " + end,
		"chip: {" + two + "organisation: crosspoint, datapath: 100B}":     ports + "chip.buffer.crosspoint=[4200B,100B] " + end,
		"chip: {" + two + "organisation: shared-memory}":                  ports + "chip.buffer.memory=0B chip.buffer.egress=[4224B,128B] chip.buffer.vl15=384B",
		"chip: {" + two + "buffer: {shared: 8KiB, chip_shared: 1MiB}}":    ports + "chip.buffer.shared=0B chip.buffer.chip_shared=0B " + end,
		"{chip: {" + two + "}, link: {credit_block: 1KiB}}":               "chip.buffer.per_vl=[5KiB,1KiB] " + end,
		"{chip: {" + two + "}, traffic: [{}, {op: smp, load: 0.01}]}":     ports + "chip.buffer.egress=[4122B,64B]",
		"{chip: {" + two + "}, links: [{name: a.b, hosts: all, vls: 1}]}": "links.a.b.buffer.per_vl=4160B links.a.b.buffer.egress=4122B links.a.b.buffer.vl15=384B",
		"{chip: {ports: 4, vls: 1}, fabric: {topology: fat-tree, hosts: 8}, tiers: {spine: {organisation: crosspoint}}}": "tiers.leaf.buffer.per_vl=4160B " +
			"tiers.spine.buffer.per_vl=4160B tiers.spine.buffer.crosspoint=4160B tiers.leaf.buffer.egress=4122B tiers.spine.buffer.egress=4122B " +
			"tiers.leaf.buffer.vl15=384B tiers.spine.buffer.vl15=384B",
	} {
		p, err := planOf(t, scenario, AllMemories)
		require.NoError(t, err, scenario)
		assert.Equal(t, leanest, strings.Join(p.space.reach().smallest, " "), scenario)
	}
}

func TestAllLeavesWhatTheCommandLineGives(t *testing.T) {
	p, err := planOf(t, "{chip: {ports: 4, vls: 1}, fabric: {topology: fat-tree, hosts: 4}}", AllMemories, "chip.buffer.egress", "tiers.leaf.buffer.per_vl", "chip.buffer.vl15")
	require.NoError(t, err)
	assert.Equal(t, []string{"tiers.spine.buffer.per_vl=4160B"}, p.space.reach().smallest)
	assert.Len(t, p.notes, 3)
}

func TestTheEngineIsSizedOnlyIfEveryEntryHasATarget(t *testing.T) {
	s, err := bench.Parse("test", []byte("{chip: {ports: 4}, traffic: [{name: a}], collectives: [{name: b}]}"))
	require.NoError(t, err)
	for targets, sized := range map[string]bool{"b.time_ns<=1ms": false, "b.time_ns<=1ms a.p99<=1ms": true} {
		q := Question{Knobs: []string{AllMemories}, Minimise: SRAM, Seeds: 1}
		for text := range strings.FieldsSeq(targets) {
			target, err := ParseTarget(text)
			require.NoError(t, err)
			q.Targets = append(q.Targets, target)
		}
		p, err := NewPlan(s, q)
		require.NoError(t, err)
		assert.Equal(t, sized, strings.Contains(strings.Join(p.space.reach().smallest, " "), "chip.sharp.memory="), targets)
		assert.Equal(t, !sized, strings.Contains(strings.Join(p.notes, " "), "could hold up a"), targets)
	}
}

func TestEachDatapathGetsWholeCells(t *testing.T) {
	p, err := planOf(t, "chip: {ports: 12, vls: 1, organisation: tiled}", "chip.datapath chip.tiles.row_buffer chip.tiles.size")
	require.NoError(t, err)
	width := p.space.dials[0]
	assert.Equal(t, []string{"chip.datapath=56B", "chip.tiles.row_buffer=8288B", "chip.tiles.size=12"}, p.space.sets(design{width.atLeast(56), 1, 0}))
	assert.Equal(t, []string{"chip.datapath=128B", "chip.tiles.row_buffer=8448B", "chip.tiles.size=4"}, p.space.sets(design{width.atLeast(128), 1, 2}))
}

func TestBadKnobsAreRefusedByName(t *testing.T) {
	const far = "{chip: {ports: 4}, links: [{name: far, hosts: 0}]}"
	for knobs, problem := range map[string]string{
		"all chip.vls":           `"chip.vls" is not the size of a memory`,
		"chip.buffer.cell":       "not the size of a memory",
		"all all":                "given twice",
		"all chip.buffer.egress": `all has "chip.buffer.egress" already`,
		"links.far.buffer.per_vl links.0.buffer.per_vl": `"links.0.buffer.per_vl" sets the same as --knob "links.far.buffer.per_vl"`,
		"chip.buffer.per_vl links.near.buffer.per_vl":   "near",
		"chip.buffer.per_vl chip.tiles.size":            "organisation tiled",
		"chip.buffer.banks":                             "organisation shared-memory",
		"chip.buffer.crosspoint":                        "organisation crosspoint",
		"chip.buffer.per_vl chip.buffer.shared_cap":     "would change nothing",
		"chip.buffer.per_vl tiers.spine.buffer.per_vl":  "several switches",
	} {
		_, err := planOf(t, far, knobs)
		assert.ErrorContains(t, err, problem, knobs)
	}
}
