package chakra

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

func load(t *testing.T, prefix, groupsFile string) (*graph.Graph, []string) {
	t.Helper()
	g, warnings, err := Read(prefix, groupsFile)
	require.NoError(t, err)
	require.NoError(t, g.Check())
	return g, warnings
}

func TestNodesBecomeOperations(t *testing.T) {
	g, warnings := load(t, save(t, file(
		compute(0, 5, onCPU, nested(2, []byte("launch"))),
		compute(1, 7, after(0), varint(5, 2)),
		record(2, 7, onCPU, varint(7, 3)),
		send(3, 0, integer("comm_tag", 9)),
		record(4, 6, integer("comm_src", 0), integer("comm_tag", 9)),
		call(5, 2, 64),
	)), "")
	assert.Empty(t, warnings)
	assert.Equal(t, []graph.Op{
		{Time: 5 * units.Microsecond, Stream: cpuStream, Holds: true, Label: 1},
		{Time: 7 * units.Microsecond, Stream: computeStream, Holds: true, Place: 1},
		{Time: 3 * units.Microsecond, Stream: cpuStream, Holds: true, Place: 2},
		{Kind: graph.Send, Size: 100, Tag: 9, Stream: communicationStream, Holds: true, Place: 3},
		{Kind: graph.Receive, Tag: 9, Place: 4},
		{Kind: graph.Collective, Size: 64, Stream: communicationStream, Holds: true, Place: 5},
	}, g.Ranks[0].Ops)
	assert.Equal(t, "launch", g.Labels[1])
	assert.Equal(t, []graph.Call{{Op: collective.Allgather}}, g.Calls)
	assert.Equal(t, []int32{0, 2, 0, 0, 0, 1}, g.Ranks[0].Needs())
}

func TestEachCommTypeHasItsCollective(t *testing.T) {
	for commType, want := range map[int64]collective.Op{0: "allreduce", 1: "reduce", 2: "allgather", 5: "broadcast", 6: "alltoall", 7: "reduce-scatter", 8: "reduce-scatter", 9: "barrier"} {
		g, _ := load(t, save(t, file(call(1, commType, 8))), "")
		assert.Equal(t, want, g.Calls[0].Op)
	}
}

func TestASizeMayHaveAnyNumericType(t *testing.T) {
	fixed32 := func(n protowire.Number, v uint32) []byte {
		return protowire.AppendFixed32(protowire.AppendTag(nil, n, protowire.Fixed32Type), v)
	}
	fixed64 := func(n protowire.Number, v uint64) []byte {
		return protowire.AppendFixed64(protowire.AppendTag(nil, n, protowire.Fixed64Type), v)
	}
	for i, value := range [][]byte{varint(7, 77), varint(9, 77), varint(11, 77), varint(13, 77), varint(15, 154), varint(17, 154),
		fixed32(19, 77), fixed64(21, 77), fixed32(23, 77), fixed64(25, 77), fixed32(5, math.Float32bits(77)), fixed64(3, math.Float64bits(77))} {
		g, _ := load(t, save(t, file(record(1, 7, integer("comm_type", 0), attribute("comm_size", value)))), "")
		assert.EqualValues(t, 77, g.Ranks[0].Ops[0].Size, i)
	}
}

func TestCommunicationKeepsTheFilesOrderUnlessItsDependenciesForbid(t *testing.T) {
	g, _ := load(t, save(t, file(call(1, 0, 8, after(9)), call(2, 0, 8, inGroup("1"), after(8)), call(3, 0, 8), call(4, 0, 8, inGroup("1")),
		compute(8, 1, after(3)), compute(9, 1000), metadata(10, `[{"pg_name": "1", "ranks": []}]`))), "")
	for i, id := range []uint64{1, 3, 2, 4} {
		assert.Equal(t, id, g.Ranks[0].Ops[i].Place)
		if i > 0 {
			assert.Contains(t, g.Ranks[0].Waiters(int32(i-1)), graph.Edge{To: int32(i)})
		}
	}
}

func TestGatherAndScatterBecomeMessages(t *testing.T) {
	rank := file(call(1, 3, 10), call(2, 4, 60))
	g, _ := load(t, save(t, rank, rank, rank), "")
	var sends []string
	for from, r := range g.Ranks {
		for _, op := range r.Ops {
			if op.Kind == graph.Send {
				sends = append(sends, fmt.Sprint(from, op.Peer, op.Size))
			}
		}
	}
	assert.Equal(t, []string{"0 1 20", "0 2 20", "1 0 10", "2 0 10"}, sends)
}

func TestGroupsComeFromTheFileOrTheMetadata(t *testing.T) {
	rank := func(ranks string) []byte {
		return file(call(1, 0, 8, inGroup("tp")), call(2, 0, 8, inGroup("0")), call(3, 0, 8), metadata(4, `[{"pg_name": "tp", "ranks": `+ranks+`}]`))
	}
	prefix := save(t, rank("[1, 0]"), rank("[1, 0]"), rank("[2]"))
	g, _ := load(t, prefix, "")
	all := graph.Group{Name: "0", Ranks: []int32{0, 1, 2}}
	assert.Equal(t, []graph.Group{{Name: "tp", Ranks: []int32{1, 0}}, all, {Name: "tp", Ranks: []int32{2}}}, g.Groups)

	path := prefix + ".json"
	require.NoError(t, os.WriteFile(path, []byte("\ufeff"+`{"tp": [2, 1, 0]}`), 0o600))
	g, _ = load(t, prefix, path)
	assert.Equal(t, []graph.Group{{Name: "tp", Ranks: []int32{2, 1, 0}}, all}, g.Groups)

	for text, want := range map[string]string{
		`{"tp": [0, 3]}`: `step.json: group "tp" names rank 3, but ` + prefix + ".3.et is missing",
		`{"tp": [0, 0]}`: "names rank 0 twice", `{"tp": [-1]}`: "names rank -1", `[1]`: "not a file of process groups",
		`{"tp": [0, 1]}`: `rank 2, node 1: the node is in group "tp", but the rank is not`,
	} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		_, _, err := Read(prefix, path)
		assert.ErrorContains(t, err, want)
	}
}

func TestATraceIsFoundByPrefixFileOrFolder(t *testing.T) {
	rank := file(call(1, 0, 8))
	prefix := save(t, rank, gzipped(t, rank))
	folder := filepath.Dir(prefix)
	want := []string{prefix + ".0.et", prefix + ".1.et", prefix + ".2.et.gz"}
	require.NoError(t, os.WriteFile(want[2], gzipped(t, rank), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "._step.0.et"), nil, 0o600))
	for _, path := range []string{prefix, prefix + ".", want[1], want[2], folder, folder + "/"} {
		assert.Equal(t, want, Files(path))
		g, _ := load(t, path, "")
		assert.Len(t, g.Ranks, 3)
	}
	refused := func(path, want string) {
		_, _, err := Read(path, "")
		assert.ErrorContains(t, err, want)
		assert.Empty(t, Files(path))
	}
	refused(prefix+"s", "steps.0.et: rank 0 has no file")
	refused(prefix+".7.et", "step.7.et: there is no such file")
	refused(t.TempDir(), "the folder holds 0 traces")
	require.NoError(t, os.Rename(want[1], prefix+"2.1.et"))
	refused(prefix, "step.1.et: rank 1 has no file")
	refused(folder, `the folder holds 2 traces ["step" "step2"]`)
	require.NoError(t, os.WriteFile(prefix+".0.et.gz", nil, 0o600))
	refused(prefix, "rank 0 has several files")
}

func TestBadTracesNameTheirPlace(t *testing.T) {
	whole := file(compute(7, 1), compute(8, 1))
	packed := gzipped(t, whole)
	for want, data := range map[string][]byte{
		"before the first node: the file is empty":        {},
		"before the first node: a record is malformed":    compute(1, 1),
		"before the first node: the file is cut short":    whole[:3],
		"after node 7: the file is cut short":             whole[:len(whole)-1],
		"after node 8: the file is cut short":             packed[:len(packed)-2],
		"after node 8: a record is longer than":           protowire.AppendVarint(slices.Clone(whole), 1<<40),
		"after node 8: a record is malformed":             slices.Concat(whole, []byte{2, 0x12, 5}),
		"node 1: an earlier node has the same id":         file(compute(1, 1), compute(1, 1)),
		"node 1: the node's type is 8":                    file(record(1, 8)),
		"node 1: the duration of":                         file(compute(1, 1<<60)),
		"node 1: the node has no comm_dst":                file(record(1, 5, integer("comm_size", 1))),
		"node 1: the node has no comm_src":                file(record(1, 6)),
		"node 1: the node has no comm_size":               file(record(1, 7, integer("comm_type", 0))),
		"node 1: the node is a collective, but has no":    file(record(1, 7)),
		"node 1: comm_type is 10":                         file(call(1, 10, 1)),
		"node 1: comm_size is -1":                         file(call(1, 0, -1)),
		"node 1: comm_tag is -1":                          file(send(1, 0, integer("comm_tag", -1))),
		"node 1: comm_src is 0, which is not this rank":   file(send(1, 0, integer("comm_src", 0))),
		"node 1: comm_dst names rank 2, but PREFIX.2.et":  file(send(1, 2)),
		"node 1: the attribute comm_size is not a whole":  file(record(1, 7, attribute("comm_size", nested(29, []byte("1"))))),
		`node 1: nothing says which ranks are in group`:   file(call(1, 0, 1, inGroup("5"))),
		`node 1: group "5" names rank 4, but PREFIX.4.et`: file(metadata(1, `[{"pg_name": "5", "ranks": [4]}]`)),
		`node 1: group "0", with 8 ranks, names rank 2`:   file(metadata(1, `[{"pg_name": "0", "ranks": [], "group_size": 8}]`)),
	} {
		prefix := save(t, file(), data)
		_, _, err := Read(prefix, "")
		var problem *graph.Error
		require.ErrorAs(t, err, &problem, want)
		assert.Contains(t, strings.ReplaceAll(err.Error(), prefix, "PREFIX"), "PREFIX.1.et: rank 1, "+want)
	}
}

func TestWhatIsLeftOutIsWarnedOf(t *testing.T) {
	for want, node := range map[string][]byte{
		"ctrl_deps are not followed":   compute(1, 1, nested(4, []byte{5})),
		"data_deps names a node":       compute(1, 1, after(5)),
		"a node with num_ops":          compute(1, 0, integer("num_ops", 5)),
		"a node without a type":        record(1, 0),
		"Chakra does not record":       call(1, 5, 8),
		"involved_dim is ignored":      call(1, 0, 8, attribute("involved_dim", nested(28, nested(1, []byte{1, 0})))),
		"the process groups in the me": metadata(1, "pg_name"),
	} {
		_, warnings := load(t, save(t, file(node), file(node)), "")
		require.Len(t, warnings, 1, want)
		assert.Contains(t, warnings[0], "step.0.et: rank 0, node 1 and 1 more: "+want)
	}
}

// collectiveBytes returns a rank's input to each kind of collective.
func collectiveBytes(g *graph.Graph, rank int) map[collective.Op]units.Bytes {
	sums := map[collective.Op]units.Bytes{}
	for _, op := range g.Ranks[rank].Ops {
		if op.Kind == graph.Collective {
			sums[g.Calls[op.Peer].Op] += op.Size
		}
	}
	return sums
}

func TestARealPyTorchTraceLoads(t *testing.T) {
	data := testenv.FirstInArchive(t, "workloads", "feeder_tests_trace.tar.gz")
	for _, ranks := range []int{1, 4} {
		g, _ := load(t, save(t, slices.Repeat([][]byte{data}, ranks)...), "")
		require.Len(t, g.Ranks, ranks)
		assert.Len(t, g.Ranks[ranks-1].Ops, 3664)
		assert.Equal(t, map[collective.Op]units.Bytes{collective.Allreduce: 102_228_128, collective.Broadcast: 212_904}, collectiveBytes(g, ranks-1))
	}
}

func TestASTRASimsSamplesLoad(t *testing.T) {
	for name, op := range map[string]collective.Op{"all_reduce": collective.Allreduce, "all_to_all": collective.AllToAll} {
		g, warnings := load(t, testenv.Data(t, "workloads", name+".0.et"), "")
		assert.Empty(t, warnings)
		require.Len(t, g.Ranks, 4)
		assert.Equal(t, map[collective.Op]units.Bytes{op: units.MiB}, collectiveBytes(g, 3))
	}
}

func FuzzRead(f *testing.F) {
	common := slices.Concat(metadata(9, `[{"pg_name": "1", "ranks": [1, 0]}]`), compute(1, 5, onCPU, after(3)), call(2, 0, 8, inGroup("1"), after(1)), call(3, 3, 8))
	f.Add(file(common, send(4, 1)), file(common, record(4, 6, integer("comm_src", 0))))
	f.Add(file(call(1, 0, 8, after(2)), call(2, 4, 8, after(1))), file())
	f.Fuzz(func(t *testing.T, first, second []byte) {
		r := newReader(trace{prefix: "a", files: []string{"a.0.et", "a.1.et"}})
		err := r.readRank(0, bytes.NewReader(first))
		if err == nil {
			err = r.readRank(1, bytes.NewReader(second))
		}
		if err == nil {
			err = r.builder.Graph().Check()
		}
		if err != nil {
			require.Regexp(t, `^a\.[01]\.et: rank [01], `, err.Error())
		}
	})
}
