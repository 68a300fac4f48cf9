package bench_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

func ExampleScenarioError() {
	_, err := bench.Parse("study.yaml", []byte("chip:\n  buffer:\n    per_lv: 32KiB\n"))
	if bad := (*bench.ScenarioError)(nil); errors.As(err, &bad) {
		fmt.Println(bad.Line, bad.Key)
		fmt.Println(bad)
	}
	// Output:
	// 3 chip.buffer.per_lv
	// study.yaml:3: chip.buffer.per_lv: unknown key; did you mean per_vl?
}

func TestLoadReadsAFileWithOverrides(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.yaml")
	_, err := bench.Load(path)
	assert.ErrorIs(t, err, fs.ErrNotExist)
	assert.ErrorContains(t, err, path)

	require.NoError(t, os.WriteFile(path, []byte("chip: {ports: 1}\ntraffic: [{name: bulk, size: 4KB}]"), 0o600))
	s, err := bench.Load(path, "chip.ports=3")
	require.NoError(t, err)
	assert.Len(t, s.Network().Hosts, 3)
	assert.Contains(t, s.Keys(), "traffic.bulk.load")
	require.Len(t, s.Warnings(), 1)
	assert.Contains(t, s.Warnings()[0], path+":2: traffic.bulk.size")
}

func TestWithLeavesItsScenarioAlone(t *testing.T) {
	base, err := bench.Parse("s.yaml", []byte("chip: {ports: 4}\ntraffic: [{name: bulk}]"))
	require.NoError(t, err)
	before, err := base.MarshalJSON()
	require.NoError(t, err)

	var group sync.WaitGroup
	for ports := 2; ports < 10; ports++ {
		group.Go(func() {
			s, err := base.With(fmt.Sprint("chip.ports=", ports), "traffic.bulk.sl=1")
			if assert.NoError(t, err) {
				assert.Len(t, s.Network().Hosts, ports)
			}
		})
	}
	group.Wait()

	same, err := base.With()
	require.NoError(t, err)
	after, err := same.MarshalJSON()
	require.NoError(t, err)
	assert.JSONEq(t, string(before), string(after))
}
