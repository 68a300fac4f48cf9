package bench_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

func TestCollectiveRefusalsNameTheKey(t *testing.T) {
	const tree = "fabric: {topology: fat-tree, hosts: 12}"
	for _, c := range []struct{ job, rest, key, hint string }{
		{"", "chip: {preset: qdr36}", ".algorithm", "qdr36 has no aggregation engine"},
		{"algorithm: sharp-sat", "chip: {preset: edr36}", ".algorithm", "no streaming trees"},
		{"dtype: bfloat16", "chip: {preset: hdr40}", ".dtype", "cannot reduce bfloat16"},
		{"reduce: xor", "", ".reduce", "xor has no meaning for float32"},
		{"op: alltoall, algorithm: ring", "", ".algorithm", "ring cannot do op alltoall"},
		{"size: 12, reduce: minloc", "", ".size", "use 8B or 16B"},
		{"op: barrier, corrupt: 1", "", ".corrupt", "applies only"},
		{"op: allgather, reduce: most", "", ".reduce", "not known"},
		{"root: 1", "", ".root", "applies only"},
		{"algorithm: ring, down_sl: 2", "", ".down_sl", "applies only"},
		{"algorithm: sharp-llt, when_locked: wait", "", ".when_locked", "applies only"},
		{"results: multicast", "", ".results", "sharp-llt"},
		{"hosts: 3", "", ".hosts", "two hosts"},
		{"hosts: 0-3, op: reduce, root: 5", "", ".root", "takes no part"},
		{"op: broadcast, corrupt: 1", "", ".corrupt", "only the root"},
		{"stragglers: {hosts: 1}", "", ".stragglers", "both hosts and delay"},
		{"", "traffic: [{name: g}]", ".name", "also named"},
		{"algorithm: recursive-doubling, size: 1GiB", "", ".size", "limit is 2GiB"},
		{"size: 1GiB, output: o", "", ".output", "limit is 2GiB"},
		{"size: 1GiB, repeat: 1000000", "", "", "limit is 60s"},
		{"algorithm: ring", "chip: {sl2vl: [15]}", ".sl", "VL 15"},
		{"when_locked: fall-back", "fabric: {routes: {2: 5}}", ".hosts", "no way from host 0 to host 1"},
		{"hosts: 0-3, partition: 5", "fabric: {partitions: [{pkey: 5, full: 0-2, limited: 3}]}", ".partition", "host 3 is no full member"},
		{"", "chip: {sharp: {memory: 1KiB}}", "", "chip.sharp.memory to at least"},
		{"down_sl: 0", "chip: {ports: 8}\n" + tree, "", "deadlock"},
	} {
		_, err := bench.Parse("s.yaml", []byte("collectives:\n- {name: g, "+c.job+"}\n"+c.rest))
		var e *bench.ScenarioError
		require.ErrorAs(t, err, &e, c)
		assert.ErrorContains(t, e, "s.yaml:2: collectives.g"+c.key+": ")
		assert.ErrorContains(t, e, c.hint)
		assert.NotEmpty(t, e.Remedy)
	}
}

func TestResolvedCollectivesReadBack(t *testing.T) {
	s := benchtest.SmallChip(t, `
fabric: {topology: fat-tree, hosts: 12, partitions: [{name: blue, pkey: 5, full: 0-5}]}
chip: {sharp: {memory: 1MiB}}
collectives:
- {op: reduce, root: 3, size: 16KiB, when_locked: fall-back, stragglers: {hosts: 1-2, delay: 1us}, skew: 1us, corrupt: 2}
- {partition: blue, size: 64, reduce: maxloc, dtype: int16, results: multicast, when_locked: wait, repeat: 2, sl: 2}
- {op: barrier, algorithm: recursive-doubling, overhead: 100ns, start: 1us}`)
	first := benchtest.Run(t.Context(), t, s, bench.Options{Check: true})
	again, err := bench.Parse("again", first.Scenario)
	require.NoError(t, err)
	second := benchtest.Run(t.Context(), t, again, bench.Options{})
	assert.JSONEq(t, string(first.Scenario), string(second.Scenario))
	assert.Equal(t, first.Collectives, second.Collectives)
	assert.Empty(t, first.Traffic)
	for i, want := range []string{"sharp-sat", "sharp-llt", "recursive-doubling"} {
		assert.Equal(t, want, first.Collectives[i].Algorithm)
		assert.Equal(t, i != 0, first.Collectives[i].Correct)
	}
}

func TestEnginesExistOnlyWhenAskedFor(t *testing.T) {
	for text, want := range map[string]bool{
		"{}": false, "collectives: [{algorithm: ring}]": false, "collectives: [{}]": true, "chip: {sharp: {}}": true,
	} {
		s := benchtest.SmallChip(t, text)
		document, err := s.MarshalJSON()
		require.NoError(t, err)
		assert.Equal(t, want, s.Network().Switches[0].Aggregator != nil, text)
		if !want {
			assert.NotContains(t, string(document), "sharp")
		}
	}
	chip := benchtest.SmallChip(t, "fabric: {routes: {9: 1}, groups: {0xc000: 0-1}}\ncollectives: [{size: 8, results: multicast}]").Network().Switches[0]
	assert.EqualValues(t, 10, chip.Aggregator.LID)
	assert.EqualValues(t, 0xc001, chip.Aggregator.Trees[0].Group)
}

func TestVectorsComeFromAFile(t *testing.T) {
	dir := t.TempDir()
	input, output := filepath.Join(dir, "in"), filepath.Join(dir, "out")
	data, err := binary.Append(nil, binary.LittleEndian, []int32{1, 2, 10, 20, 100, 200})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(input, data, 0o600))
	s, err := bench.ParseAt(filepath.Join(dir, "s.yaml"), []byte("collectives: [{hosts: 0-2, size: 8, dtype: int32, input: in, output: out}]"))
	require.NoError(t, err)
	assert.Equal(t, []string{input}, s.Files())
	assert.Equal(t, []string{output}, s.Outputs())
	assert.Equal(t, slices.Repeat([]byte{111, 0, 0, 0, 222, 0, 0, 0}, 3), benchtest.Run(t.Context(), t, s, bench.Options{}).Collectives[0].Output)
	assert.NoFileExists(t, output)
	_, err = s.With("collectives.hosts=0-3")
	assert.ErrorContains(t, err, "has 24 bytes, but 4 hosts with 8 bytes each need 32")
}

func TestKeysThatAnOpDoesNotUseAreWarnedOf(t *testing.T) {
	for op, unused := range map[string]int{"allreduce": 0, "broadcast": 1, "barrier": 3} {
		s, err := bench.Parse("s.yaml", []byte("{chip: {ports: 4}, collectives: [{size: 8, dtype: int32, reduce: minloc, op: "+op+"}]}"))
		require.NoError(t, err, op)
		assert.Len(t, s.Warnings(), unused, op)
		r, err := bench.Run(t.Context(), s, bench.Options{})
		require.NoError(t, err, op)
		assert.True(t, r.Collectives[0].Correct, op)
	}
}
