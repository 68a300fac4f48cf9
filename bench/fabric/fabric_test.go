package fabric_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/fabric"
	"github.com/ibchip/ibchip/internal/testenv"
)

const tree = "{chip: {preset: edr36, ports: 4}, fabric: {topology: fat-tree, hosts: 8}}"

func read(t *testing.T, text string, options fabric.Options) *fabric.Fabric {
	t.Helper()
	f, err := fabric.Read("test", strings.NewReader(text), options)
	require.NoError(t, err)
	return f
}

func export(t *testing.T, f *fabric.Fabric, format fabric.Format) string {
	t.Helper()
	var text strings.Builder
	_, err := f.Export(&text, format)
	require.NoError(t, err)
	return text.String()
}

func TestEveryWayToNameAHostGivesTheSameRoute(t *testing.T) {
	f := read(t, "fabric: {topology: superpod-h100, units: 1}", fabric.Options{})
	want, err := f.Route("host0", "host33")
	require.NoError(t, err)
	require.Len(t, want.Hops, 3)
	for _, to := range []string{"34", "034", "0x22", "server1 mlx5_1", "0x0200000200000221"} {
		got, err := f.Route("1", to)
		require.NoError(t, err)
		assert.Equal(t, want, got, to)
	}
	for to, message := range map[string]string{"server1": "fits 8 nodes", "0": "LID 0", "host256": "no host or switch", "": "no host or switch"} {
		_, err := f.Route("1", to)
		assert.ErrorContains(t, err, message)
	}
}

func TestTheCycleFollowsTheCables(t *testing.T) {
	check, err := read(t, "{chip: {ports: 4}, fabric: {topology: ring, switches: 5, routing: minhop}}", fabric.Options{}).Check()
	require.NoError(t, err)
	require.Len(t, check.Cycle, 5)
	for i, hop := range check.Cycle {
		assert.ElementsMatch(t, []int{3, 4}, []int{hop.InPort, hop.OutPort})
		step := map[int]byte{3: 1, 4: 4}[hop.OutPort]
		assert.Equal(t, "switch"+string('0'+(hop.Name[6]-'0'+step)%5), check.Cycle[(i+1)%5].Name)
	}
}

func TestMissingEntriesMakePairsUnreachable(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lfts")
	tables := regexp.MustCompile(`(?m)^0x0008 .*\n`).ReplaceAllString(export(t, read(t, tree, fabric.Options{}), fabric.LFTs), "")
	require.NoError(t, os.WriteFile(path, []byte(tables), 0o600))
	check, err := read(t, tree, fabric.Options{LFTs: []string{path}}).Check()
	require.NoError(t, err)
	assert.False(t, check.OK())
	assert.EqualValues(t, 7, check.Unreachable)
	require.NotEmpty(t, check.UnreachableSamples)
	for _, route := range check.UnreachableSamples {
		assert.Equal(t, fabric.Address{Name: "host7", LID: 8}, route.Destination)
		assert.Contains(t, route.Problem, "no route")
	}
}

func TestGivenTablesReplaceTheScenariosOwn(t *testing.T) {
	const ring = "fabric: {topology: ring, "
	path := filepath.Join(t.TempDir(), "lfts")
	require.NoError(t, os.WriteFile(path, []byte(export(t, read(t, ring+"routing: minhop}", fabric.Options{}), fabric.LFTs)), 0o600))
	for _, own := range []string{"routing: ftree}", "lfts: missing}"} {
		_, err := fabric.Read("test", strings.NewReader(ring+own), fabric.Options{})
		require.Error(t, err, own)
		check, err := read(t, ring+own, fabric.Options{LFTs: []string{path}}).Check()
		require.NoError(t, err, own)
		assert.True(t, check.CreditLoop, own)
	}
}

// BenchmarkSelene reads, routes and checks a dump of 666 switches and 3,675 hosts.
func BenchmarkSelene(b *testing.B) {
	path := testenv.Data(b, "fabrics", "public", "selene-compute.txt.gz")
	for _, engine := range []string{"auto", "minhop", "updn"} {
		b.Run(engine, func(b *testing.B) {
			for b.Loop() {
				f, err := fabric.Load(path, fabric.Options{Routing: engine})
				require.NoError(b, err)
				check, err := f.Check()
				require.NoError(b, err)
				require.Zero(b, check.Unreachable)
			}
		})
	}
}
