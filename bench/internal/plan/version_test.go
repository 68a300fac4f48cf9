package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/scenario"
)

func TestEachMigrationHasAReleasedResult(t *testing.T) {
	_, rows := keyRows(t)
	assert.NotEmpty(t, rows)
	for _, row := range rows {
		assert.FileExists(t, "../../testdata/version1/"+row[1]+".json", "package bench runs it")
	}
}

func TestVersion1FlowsStayUnreliableUnderAdaptiveRouting(t *testing.T) {
	path := filepath.Join(t.TempDir(), "flows.csv")
	require.NoError(t, os.WriteFile(path, []byte("start_us,source,destination,size_bytes\n0,0,69,65536\n"), 0o600))
	text := fmt.Sprintf("fabric: {topology: fat-tree, hosts: 70, adaptive: true}\ntraffic: [{flows: %q}]", path)
	for version, op := range map[string]scenario.Op{"1": scenario.UCSend, "2": scenario.RDMAWrite} {
		entry := mustLoad(t, text, "version="+version).Traffic[0]
		assert.Equal(t, op, entry.Op)
		assert.False(t, entry.ByTable)
	}
}

func TestAnEntrysDefaultsUnderAdaptiveRouting(t *testing.T) {
	const text = "fabric: {topology: fat-tree, hosts: 70, adaptive: true, adaptive_sls: 0}\ntraffic: [{%s}]"
	for keys, want := range map[string]struct {
		op      scenario.Op
		byTable bool
	}{
		"size: 4KiB":                      {scenario.UCSend, false},
		"size: {64B: 9, 4097B: 1}":        {scenario.RDMAWrite, false},
		"size: 8KiB, sl: 1":               {scenario.UCSend, false},
		"size: 8KiB, pattern: multicast":  {scenario.UDSend, false},
		"size: 8KiB, op: ud-send":         {scenario.UDSend, true},
		"size: 8KiB, adaptive: false":     {scenario.UCSend, true},
		"size: 8KiB, adaptive: true":      {scenario.RDMAWrite, false},
		"size: 8KiB, op: send":            {scenario.Send, false},
		"op: rdma-write, adaptive: false": {scenario.RDMAWrite, true},
	} {
		entry := mustLoad(t, fmt.Sprintf(text, keys)).Traffic[0]
		assert.Equal(t, want.op, entry.Op, keys)
		assert.Equal(t, want.byTable, entry.ByTable, keys)
	}
	assert.Contains(t, fmt.Sprint(mustLoad(t, "traffic: [{adaptive: true}]").Warnings), "does not route this entry adaptively")
	_, err := load("traffic: [{in_step: true}]")
	assert.ErrorContains(t, err, "it applies only with pattern all-to-all or arrivals constant")
}

func TestASmallBIsBytesInVersion1(t *testing.T) {
	assert.EqualValues(t, 32*1024, mustLoad(t, "{version: 1, host: {buffer: 32Kb}}").Host.Buffer)
	_, err := load("host: {buffer: 32Kb}")
	assert.ErrorContains(t, err, "bits or bytes")
}
