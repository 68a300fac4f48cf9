package bench_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

func TestOnePlaneOfXDR(t *testing.T) {
	tree, err := bench.Parse("tree", []byte("{chip: {preset: xdr144}, fabric: {topology: fat-tree, levels: 2}}"))
	require.NoError(t, err)
	assert.Len(t, tree.Network().Hosts, 10_368)
	_, err = tree.With("fabric.hosts=144", "fabric.split=true")
	assert.ErrorContains(t, err, "fabric.split")

	job := simulateLong(t, "{chip: {preset: xdr144}, host: {adapter: ideal}, collectives: [{hosts: 0-3, size: 2MiB, dtype: bfloat16}]}").Collectives[0]
	assert.InDelta(t, 195, job.AlgbwGbps, 2)
}

// The datapath of xdr144 is for one lane, so it would throttle these cables.
func TestAnImported4xXDRFabricDoesNotGetOnePlane(t *testing.T) {
	path := filepath.Join(t.TempDir(), "xdr.net")
	require.NoError(t, os.WriteFile(path, []byte(`Switch 4 "S-01" # "a" base port 0 lid 3 lmc 0
[1] "H-02"[1](2) # "h0" lid 1 4xXDR
[2] "H-03"[1](3) # "h1" lid 2 4xXDR

Ca 1 "H-02" # "h0"
[1](2) "S-01"[1] # lid 1 lmc 0 "a" lid 3 4xXDR

Ca 1 "H-03" # "h1"
[1](3) "S-01"[2] # lid 2 lmc 0 "a" lid 3 4xXDR
`), 0o600))
	s, err := bench.Parse("imported", []byte("{}"), "fabric.file="+path)
	require.NoError(t, err)
	net := s.Network()
	assert.InDelta(t, 800, net.Links[0].Rate.Gbps(), 0.01)
	assert.EqualValues(t, 64, net.Switches[0].Datapath)
}
