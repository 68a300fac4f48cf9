package critical_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

// Chakra's numbers of some collectives.
const allreduce, reduce, broadcast = 0, 1, 5

// chakra returns a scenario in which each rank computes for some microseconds, calls a collective, and computes again.
func chakra(t *testing.T, op, size uint64, micros ...[2]uint64) (scenario, prefix string) {
	t.Helper()
	number := func(b []byte, field protowire.Number, n uint64) []byte {
		return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), n)
	}
	nested := func(b []byte, field protowire.Number, content []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(b, field, protowire.BytesType), content)
	}
	node := func(id, kind uint64) []byte { return number(number(nil, 1, id), 3, kind) }
	prefix = filepath.Join(t.TempDir(), "step")
	for rank, times := range micros {
		call := nested(node(2, 7), 5, []byte{1})
		call = nested(call, 10, number(nested(nil, 1, []byte("comm_type")), 9, op))
		call = nested(call, 10, number(nested(nil, 1, []byte("comm_size")), 9, size))
		var file []byte
		for _, record := range [][]byte{nested(nil, 1, []byte("1.0")), number(node(1, 4), 7, times[0]), call, number(nested(node(3, 4), 5, []byte{2}), 7, times[1])} {
			file = protowire.AppendBytes(file, record)
		}
		require.NoError(t, os.WriteFile(fmt.Sprintf("%s.%d.et", prefix, rank), file, 0o666))
	}
	return fmt.Sprintf("{chip: {ports: 8}, host: {adapter: ideal}, workloads: [{name: a, chakra: %q}]}", prefix), prefix
}

func TestACollectiveWaitsForTheLastRankThatItNeeds(t *testing.T) {
	for name, c := range map[string]struct {
		op        uint64
		algorithm string
		from      int
		compute   float64
	}{
		"allreduce":           {allreduce, "ring", 3, 130_000},
		"allreduce on a tree": {allreduce, "sharp", 3, 130_000},
		"broadcast":           {broadcast, "ring", 1, 120_000}, // the ring goes 0, 1, 2, 3
		"binomial broadcast":  {broadcast, "recursive-doubling", 0, 110_000},
		"reduce":              {reduce, "ring", 1, 120_000}, // 1, 2, 3, 0
	} {
		scenario, _ := chakra(t, c.op, 1<<20, [2]uint64{10, 1}, [2]uint64{20, 1}, [2]uint64{5, 100}, [2]uint64{30, 1})
		_, w := finish(t, scenario, "workloads.a.algorithm="+c.algorithm)
		assert.Equal(t, []string{fmt.Sprintf("%d>%[1]d compute", c.from), fmt.Sprintf("%d>2 fabric", c.from), "2>2 compute"}, places(w), name)
		assert.InDelta(t, c.compute, w.TimeNS-w.ExposedCommunicationNS, 1e-6, name)
	}
}

func TestAScenarioListsTheFilesOfItsWorkloads(t *testing.T) {
	scenario, prefix := chakra(t, allreduce, 64, [2]uint64{1, 1}, [2]uint64{1, 1})
	require.NoError(t, os.WriteFile(prefix+".json", []byte(`{"1": [0, 1]}`), 0o666))
	assert.ElementsMatch(t, []string{prefix + ".0.et", prefix + ".1.et", prefix + ".json"}, benchtest.Parse(t, scenario, "workloads.a.groups="+prefix+".json").Files())

	t.Chdir(filepath.Dir(prefix))
	written, err := benchtest.Parse(t, "workloads: [{chakra: step}]").AsWritten()
	require.NoError(t, err)
	assert.Contains(t, string(written), fmt.Sprintf("%q", prefix))
}
