package dump

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/filekind"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// pair is two switches with a host on each.
const pair = `Switch 8 "S-00000000000000a0" # "left" base port 0 lid 1 lmc 0
[1] "H-00000000000000c0"[1](c1) # "ant mlx5_0" lid 4 4xEDR
[8] "S-00000000000000b0"[8] # "right" lid 2 4xHDR
Switch 8 "S-00000000000000b0" # "right" enhanced port 0 lid 2 lmc 0
[8] "S-00000000000000a0"[8] # "left" lid 1 4xHDR
[1] "H-00000000000000d0"[2](d0) # "bee HCA-1" lid 6 4xFDR10
Ca 1 "H-00000000000000c0" # "ant mlx5_0"
[1](c1) "S-00000000000000a0"[1] # lid 4 lmc 0 "left" lid 1 4xEDR
Ca 2 "H-00000000000000d0" # "bee HCA-1"
[2](d0) "S-00000000000000b0"[1] # lid 6 lmc 1 "right" lid 2 4xFDR10
`

const (
	pairCables = "left:1 ant:1 4xEDR, left:8 right:8 4xHDR, right:1 bee:1 4xFDR10"
	netFile    = "Switch 4 \"s\"\n[1] \"h\"[1] OPTIONS\n\nHca 1 \"h\"\n[1] \"s\"[1] OPTIONS\n"
	portReport = `DR path slid 0; dlid 0; 0,1 -> new Switch {00000000000000a0} portnum 0 lid 0-0 ""
SW 1 81 0x00000000000000a0 4x HDR - CA 9 1 0x00000000000000e0 ( ' top ' - 'Mellanox Technologies Aggregation Node' )
SW 1 3 0x00000000000000a0 2x HDR - CA 4 1 0x00000000000000c1 ( ' top ' - 'ann's box' )
CA 4 1 0x00000000000000c1 2x HDR - SW 1 3 0x00000000000000a0 ( 'ann's box' - ' top ' )
SW 1 5 0x00000000000000a0 4x ???      ' top '
`
)

func isTopology(head []byte) bool {
	return filekind.Of(head, filekind.Topology).Role == filekind.Topology
}

func edited(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func parse(tb testing.TB, text string) *topology.Topology {
	tb.Helper()
	t, err := ReadTopology("f", strings.NewReader(text))
	require.NoError(tb, err)
	return t
}

func content(tb testing.TB, path string) string {
	tb.Helper()
	data, err := os.ReadFile(path)
	require.NoError(tb, err)
	return string(data)
}

func cables(t *topology.Topology) string {
	var list []string
	for _, c := range t.Cables {
		a, b := c.Ends[0], c.Ends[1]
		list = append(list, fmt.Sprintf("%s:%d %s:%d %v", t.Name(a.Node), a.Port, t.Name(b.Node), b.Port, rate{c.Width, c.Speed}))
	}
	return strings.Join(list, ", ")
}

func assertWarns(t *testing.T, warnings []string, want string) {
	t.Helper()
	if want == "" {
		assert.Empty(t, warnings)
	} else {
		assert.Regexp(t, want, strings.Join(warnings, "\n"))
	}
}

func TestAHostIsAPort(t *testing.T) {
	got := parse(t, pair)
	assert.Equal(t, topology.Host{Name: "bee", Description: "bee HCA-1", GUID: 0xd0, PortGUID: 0xd0, Port: 2, LID: 6, LMC: 1, Line: 10}, got.Hosts[1])
	assert.Equal(t, topology.Switch{Name: "left", Description: "left", GUID: 0xa0, Tier: topology.Leaf, Ports: 8, LID: 1, Line: 1}, got.Switches[0])
}

func TestQuirks(t *testing.T) {
	for name, c := range map[string]struct{ text, cables, warning string }{
		"plain":                   {pair, pairCables, ""},
		"terminal log":            {"login as: op\r\n$ ibnetdiscover\r\n" + edited(pair, "\n", "\r\n", `Switch 8 `, "Switch8", ` # `, "#", `] "`, `]"`), pairCables, "f:1: skipped.*\nf:2: skipped"},
		"byte-order mark":         {"\ufeff" + pair, pairCables, ""},
		"stray bytes in comments": {"# Gr\xfc\xdfe\n" + edited(netFile, "OPTIONS", "w=1 # \xb5"), "s:1 h:1 1xSDR", ""},
		"grouped":                 {"Chassis 2 (guid 0xa0)\nHostname: x\n" + edited(pair, "[8]", "[8][ext 3]"), pairCables, ""},
		"full":                    {edited(pair, "4xEDR", "4xEDR s=4 w=2 v=4 slot 3 (scp)"), pairCables, ""},
		"ibdiagnet":               {"switchguid=0x77(77)\n" + edited(pair, "[8]", "[8](8)", `b0"[`, `b0  "[`), pairCables, ""},
		"XDR":                     {edited(pair, "4xHDR", "2xXDR"), edited(pairCables, "4xHDR", "2xXDR"), ""},
		"unknown rate":            {edited(pair, "4xHDR", "4x???"), edited(pairCables, "4xHDR", "4x???"), `f:3: the rate "4x\?\?\?" is not known`},
		"ends disagree":           {edited(pair, "lid 1 4xHDR", "lid 1 1xNDR"), edited(pairCables, "4xHDR", "1xHDR"), "f:3: .*4xHDR.*line 5 at 1xNDR"},
		"odd description":         {edited(pair, "ant mlx5_0", ` a "b" #1; lid 9 w=1 1xSDR `), edited(pairCables, "ant", "a-b-1-lid-9-w-1-1xSDR"), ""},
		"escape code":             {edited(pair, "ant mlx5_0", "a\x1b[2Jb"), edited(pairCables, "ant", "a-2Jb"), ""},
		"same description":        {edited(pair, "bee HCA-1", "ant mlx5_0"), edited(pairCables, "ant", "ant-mlx5_0-0000c1", "bee", "ant-mlx5_0-0000d0"), ""},
		"two adapters":            {edited(pair, "bee HCA-1", "ant mlx5_1"), edited(pairCables, "ant", "ant-mlx5_0", "bee", "ant-mlx5_1"), ""},
		"no name":                 {edited(pair, "ant mlx5_0", "", "bee HCA-1", "7"), edited(pairCables, "ant", "host", "bee", "host-7"), ""},
		"unassigned LIDs":         {edited(pair, "lid 1 ", "lid 0 ", "lid 2 ", "lid 0 ", "lid 4 ", "lid 65535 ", "lid 6 ", "lid 65535 "), pairCables, ""},
		"shared LID":              {edited(pair, "lid 4 ", "lid 7 "), pairCables, "f:10: LID 7 also belongs to the port on line 8"},
		"cut short":               {pair[:strings.Index(pair, "Ca 2")], pairCables, `f:6: "bee HCA-1".* has no record`},
		"one end":                 {edited(pair, `[8] "S-00000000000000a0"`, "#"), pairCables, "f:3: .*one end only"},
		"twice":                   {pair + pair, pairCables, "f:11: .*record on line 1;"},
		"back to back":            {pair + "Hca 1 \"x\"\n[1] \"y\"[1]\nHca 1 \"y\"\nHca 1 \"z\"\n", pairCables, `f:12: port 1 of "x" is left out(.|\n)*f:14: "z" is left out`},
		"both ports, loop":        {"Switch 4 \"s\"\n[1] \"h\"[1]\n[2] \"h\"[2]\n[3] \"s\"[4]\nHca 2 \"h\"", "s:1 h-p1:1 ?????, s:2 h-p2:1 ?????, s:3 s:4 ?????", "f:2: cables with no rate.*: 3"},
		"ibsim masks":             {edited(netFile, "OPTIONS", "w=1 s=4 e=2"), "s:1 h:1 1xEDR", ""},
		"w=4 is 8x":               {edited(netFile, "OPTIONS", "w=4"), "s:1 h:1 8xSDR", ""},
		"several bits":            {edited(netFile, "OPTIONS", "w=19 s=3"), "s:1 h:1 4xDDR", ""},
		"ibsim directives":        {"speed 4\ndo Dump\n" + edited(netFile, "OPTIONS", ""), "s:1 h:1 4xQDR", "f:2: .*only ibsim"},
		"one line per port":       {portReport, "top:3 ann-s-box:1 2xHDR", ""},
	} {
		t.Run(name, func(t *testing.T) {
			assert.True(t, isTopology([]byte(c.text)))
			got := parse(t, c.text)
			assert.Equal(t, c.cables, cables(got))
			assertWarns(t, got.Warnings, c.warning)
			assertRoundTrip(t, got)
		})
	}
}

func TestContradictions(t *testing.T) {
	for want, text := range map[string]string{
		`f:6: port 8 of "right".* two cables.* on line 5`: edited(pair, `[1] "H-00000000000000d0"`, `[8] "H-00000000000000d0"`),
		`f:3: port 9 .* line 1 gives that node 8`:         edited(pair, "[8]", "[9]"),
		`f:3: port 0 `:                     edited(pair, "[8]", "[0]"),
		`f:1: .* 255 ports`:                edited(pair, "Switch 8", "Switch 255"),
		`f:10: GUID 0x0+c1 also .* line 8`: edited(pair, "(d0)", "(c1)"),
		`f:10: .* LMC 64`:                  edited(pair, "lmc 1", "lmc 64"),
		`f:11: .* size of node on line 1`:  pair + `Switch 9 "S-00000000000000a0"`,
		`f:2: "h" has no record`:           "Switch 4 \"s\"\n[1] \"h\"[1]",
		`f:2: .* cabled to itself`:         "Switch 4 \"s\"\n[1] \"s\"[1]",
		`f:2: "s=12" is not a bit mask`:    edited(netFile, "OPTIONS", "s=12"),
		`f:2: .* not UTF-8; save`:          edited(pair, "ant mlx5_0", "\xe4nt"),
		`f:1: .* not UTF-8; save`:          edited(netFile, `"s"`, "\"\xdf\""),
		`f:1: include is not followed`:     `include "more.net"`,
		`f:1: a port comes before`:         `[1] "h"[1]`,
		`f:3: .* cut short`:                portReport[:strings.Index(portReport, "'ann")],
		`f: no switch or adapter found`:    "",
	} {
		_, err := ReadTopology("f", strings.NewReader(text))
		require.Error(t, err, want)
		assert.Regexp(t, want, err.Error())
	}
}

func TestAnAggregationNodeIsPartOfItsSwitch(t *testing.T) {
	split := parse(t, portReport).Switches[0]
	assert.Equal(t, &topology.AggregationNode{Port: 81, GUID: 0xe0, PortGUID: 0xe0, LID: 9}, split.Aggregation)
	assert.Equal(t, 80, split.Ports)
	assert.Equal(t, []units.Port{3}, split.Halves)

	without := parse(t, edited(pair, "Switch 8", "Switch 41", "4xEDR", "2xEDR")).Switches[0]
	assert.Nil(t, without.Aggregation)
	assert.Equal(t, 41, without.Ports)
	assert.Empty(t, without.Halves)

	grouped := parse(t, content(t, "testdata/grouped.txt"))
	assert.Empty(t, grouped.Warnings)
	assert.Equal(t, "director1-L01", grouped.Switches[0].Name)
	assert.Equal(t, 64, grouped.Switches[4].Ports)
	require.Len(t, grouped.Hosts, 3)
	assert.True(t, grouped.Hosts[2].Router)
	assertRoundTrip(t, grouped)
}

func TestNumbersInNamesSortByValue(t *testing.T) {
	got := parse(t, edited(pair, "ant ", "n10 ", "bee ", "n9 "))
	assert.Equal(t, "n9", got.Hosts[0].Name)
}

func TestIsTopology(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, content(t, "testdata/ring.txt"))
	require.NoError(t, w.Close())
	assert.True(t, isTopology(packed.Bytes()[:packed.Len()-20]))
	for _, other := range []string{"", "\x1f\x8b", "# Switch 36 \"x\"\nchip: {preset: ndr64}\n", `{"fabric": {}}`} {
		assert.False(t, isTopology([]byte(other)), other)
	}
}

func FuzzReadTopology(f *testing.F) {
	for _, seed := range []string{pair, portReport, "speed 2\n" + edited(netFile, "OPTIONS", "w=1 e=2"), exported(f, parse(f, edited(pair, "HDR", "NDR")))} {
		f.Add(seed)
	}
	// The lines of free ports would only slow the search.
	for _, seed := range []string{site(f, "iblinkinfo.txt"), site(f, "iblinkinfo-l.txt"), site(f, "opensm-subnet.lst"), siteDatabase, slurmPairTree} {
		f.Add(without(seed, `[1-9]\d\[  \] ==\( +Down`))
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ReadTopology("f", strings.NewReader(text))
		if err != nil {
			assert.NotContains(t, err.Error(), "\x1b")
			return
		}
		assert.NotContains(t, strings.Join(got.Warnings, ""), "\x1b")
		if again, err := ReadTopology("f", strings.NewReader(exported(t, got))); err == nil {
			assert.Equal(t, cables(got), cables(again))
		} else {
			// Only where two nodes share a GUID, which becomes their ID.
			assert.Regexp(t, "two cables|GUID|another kind|LMC", err.Error())
		}
	})
}
