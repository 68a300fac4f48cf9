package analysis_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

// With slow spines the root is a link up that the packets really take, whichever LID they go to.
func TestTheVerdictFollowsEachLIDOfAHost(t *testing.T) {
	flows := filepath.Join(t.TempDir(), "flows.csv")
	require.NoError(t, os.WriteFile(flows, []byte("start,from,to,size\n0us,0,1,16\n0us,0,9,4MiB\n"), 0o600))
	for _, c := range []struct {
		entry string
		gbps  int // aimed at the root
	}{
		{"from: 0, to: 9", 400},
		{"from: 0, to: 9, qps: 2", 200},
		{"from: 0, to: 9, qps: 5, size: 4096", 160},
		{"flows: '" + flows + "'", 400},
	} {
		r := onFabric(t, smallTree+"tiers: {spine: {link: {speed: EDR}}}, traffic: [{"+c.entry+"}]", "fabric.lmc=2")
		assert.Contains(t, r.Bottleneck, fmt.Sprintf("one sender aims %d Gb/s at its 100 Gb/s", c.gbps), c.entry)
		require.Equal(t, bench.CauseOversubscribed, r.BottleneckCause, c.entry)
		assert.Greater(t, r.Fabric.Links[0].Utilization, 0.98, c.entry)
		assert.Equal(t, 1, r.Fabric.Congestion.Senders, c.entry)
	}
}

func TestTheVerdictFollowsListedPacketsToTheirLID(t *testing.T) {
	for path := range 4 {
		// Each host has four LIDs, so those of host 9 start at 40.
		r := benchtest.Measured(t, fmt.Sprintf("{%stiers: {spine: {link: {speed: EDR}}}, packets: [{from: 0, dlid: %d, count: 200}]}", smallTree, 40+path), "fabric.lmc=2")
		require.Equal(t, bench.CauseOversubscribed, r.BottleneckCause, r.Bottleneck)
		assert.Greater(t, r.Fabric.Links[0].Utilization, 0.9)
	}
}
