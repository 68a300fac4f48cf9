package dump

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/topology"
)

func exported(tb testing.TB, t *topology.Topology) string {
	var b strings.Builder
	_, err := WriteTopology(&b, t)
	require.NoError(tb, err)
	return b.String()
}

// essence leaves out where t came from, and device IDs, which an export fills in.
func essence(t *topology.Topology) topology.Topology {
	e := topology.Topology{Switches: slices.Clone(t.Switches), Hosts: slices.Clone(t.Hosts), Cables: slices.Clone(t.Cables)}
	for i := range e.Switches {
		e.Switches[i].Line, e.Switches[i].DeviceID = 0, 0
	}
	for i := range e.Hosts {
		e.Hosts[i].Line = 0
		if e.Hosts[i].Description == "" {
			e.Hosts[i].Description = e.Hosts[i].Name
		}
	}
	for i := range e.Cables {
		e.Cables[i].Line = 0
	}
	return e
}

func assertRoundTrip(t *testing.T, fabric *topology.Topology) {
	t.Helper()
	assert.Equal(t, essence(fabric), essence(parse(t, exported(t, fabric))))
}

func TestABuiltFabricKeepsItsOrderAndCables(t *testing.T) {
	built, err := topology.SuperPODA100(1)
	require.NoError(t, err)
	got := parse(t, exported(t, built))
	assert.Empty(t, got.Warnings)
	assert.Equal(t, built.Peers(), got.Peers())
	for node := range built.HostNode(len(built.Hosts)) {
		assert.Equal(t, built.Name(node), got.Name(node))
	}
}

func TestAnExportSaysWhatIbsimCannotCarry(t *testing.T) {
	fabric := parse(t, edited(pair, "4xHDR", "4xNDR", "ant mlx5_0", `rows=12 "a" `+strings.Repeat("é", 200), "lid 6", "lid 40000"))
	var b strings.Builder
	warnings, err := WriteTopology(&b, fabric)
	require.NoError(t, err)
	assertWarns(t, warnings, `NDR .*\(1 in all\)\ndescriptions .*\(1 in all\)\nport GUIDs .*\(1 in all\)\n.*-L 40064`)
	for line := range strings.Lines(b.String()) {
		assert.Less(t, len(line), 256)
		if line[0] != '#' {
			assert.NotRegexp(t, `NDR|rows=|"a"`, line)
		}
	}
	assertRoundTrip(t, fabric)
	assert.Contains(t, cables(parse(t, edited(b.String(), "4xHDR", "4xDDR"))), "right:8 4xDDR", "an edit beats the comment")
}

func TestDotKeepsNamesAsText(t *testing.T) {
	fabric := parse(t, pair)
	fabric.Hosts[0].Name = "a\"]; \\N &lt;\n"
	var b strings.Builder
	require.NoError(t, WriteDot(&b, fabric))
	assert.Contains(t, b.String(), `n2 [label="a\"]; \\N &amp;lt; ", shape=ellipse];`)
	assert.Contains(t, b.String(), `n0 -- n1 [taillabel=8, headlabel=8, tooltip="4xHDR"];`)
	assert.Equal(t, 3, strings.Count(b.String(), " -- "))
}
