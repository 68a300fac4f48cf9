package dump

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

const pairTables = `Unicast lids [0-7] of switch Lid 1 guid 0x00000000000000a0 ('left'):
0x0001 000
0x0004 001 # Channel Adapter portguid 0x00000000000000c1: 'ant mlx5_0'
0x0006 008
0x0007 008
7 lids dumped
Unicast lids [0x0-0x7] of switch DR path slid 0; dlid 0; 0,8 guid 0x00000000000000b0 (right):
  Lid  Out   Destination
       Port     Info
0x0000 255 : (path #0 - illegal port)
0x0004 008 : (Channel Adapter portguid 0x00000000000000c1: 'ant mlx5_0')
0x0006 001 : (Channel Adapter portguid 0x00000000000000d0: 'bee HCA-1')
0x0007 001 : (path #2 out of 2: portguid 0x00000000000000d0)
3 valid lids dumped
`

func tables(tb testing.TB, text string, t *topology.Topology) (topology.LFTs, []string) {
	tb.Helper()
	lfts, warnings, err := ReadLFTs("f", strings.NewReader(text), t)
	require.NoError(tb, err)
	return lfts, warnings
}

func assertTablesRoundTrip(t *testing.T, fabric *topology.Topology, lfts topology.LFTs) {
	var b strings.Builder
	require.NoError(t, WriteLFTs(&b, fabric, lfts))
	again, _ := tables(t, b.String(), fabric)
	for i, table := range lfts {
		if table != nil {
			assert.Equal(t, table, again[i])
		}
	}
}

func TestTableQuirks(t *testing.T) {
	const x = units.NoPort
	want := topology.LFTs{{x, 0, x, x, 1, x, 8, 8}, {x, x, x, x, 8, x, 1, 1}}
	for name, c := range map[string]struct{ text, warning string }{
		"both dialects":   {pairTables, ""},
		"bare heading":    {edited(pairTables, "[0-7] of switch Lid 1 ", "", "7 lids dumped\n", ""), ""},
		"error, no end":   {edited(pairTables, "7 lids dumped", "ibroute: iberror: no reply"), `^f:6: skipped[^\n]*$`},
		"ibsim's GUIDs":   {edited(pairTables, "00d0", "00d2"), ""},
		"LID has changed": {edited(pairTables, "0x0004", "0x0003"), `^f:3: ant has LID 3 here and 4[^\n]*$`},
		"stale row":       {edited(pairTables, "7 lids", "0x0099 003\n7 lids"), "f:6: no port .* LID 153"},
		"rows lost":       {edited(pairTables, "3 valid", "4 valid"), "f:14: .*should have 4 rows, and has 3"},
		"cut short":       {edited(pairTables, "0x7]", "0x9]", "3 valid lids dumped", ""), "f:7: .*stops at LID 7 of 9"},
	} {
		t.Run(name, func(t *testing.T) {
			got, warnings := tables(t, c.text, parse(t, pair))
			assert.Equal(t, want, got)
			assertWarns(t, warnings, c.warning)
		})
	}
}

func TestAnAggregationNodeHasAsManyLIDsAsAHost(t *testing.T) {
	fabric := parse(t, edited(pair, "lmc 0 \"left", "lmc 1 \"left")+`Ca 1 "H-00000000000000e0" # "Mellanox Technologies Aggregation Node"
[1](e1) "S-00000000000000a0"[7] # lid 8 lmc 1 "left" lid 1 4xEDR`)
	const rows = "0x0008 007 # portguid 0x00000000000000e1\n0x0009 007 # portguid 0x00000000000000e1\n7 lids"
	got, warnings := tables(t, edited(pairTables, "7 lids", rows), fabric)
	assert.Equal(t, []units.Port{7}, got[0][8:])
	assert.Empty(t, warnings)
}

func TestDeadEndsAreWarnings(t *testing.T) {
	for want, text := range map[string]string{
		`f:4: left sends LID 6 \(bee\) to port 1, which leads to ant`: edited(pairTables, "0x0006 008", "0x0006 001"),
		`f:4: .* port 5, which leads to no other`:                     edited(pairTables, "0x0006 008", "0x0006 005"),
		`right has no table`: pairTables[:strings.Index(pairTables, "7 lids")],
	} {
		_, warnings := tables(t, text, parse(t, pair))
		assertWarns(t, warnings, want)
	}
}

func TestTableContradictions(t *testing.T) {
	for want, text := range map[string]string{
		"f:7: the topology has no switch 0x00000000000000b1":                  edited(pairTables, "00b0", "00b1"),
		"f:4: left has no port 19 at f:1":                                     edited(pairTables, "0x0006 008", "0x0006 019"),
		"f:3: LID 4 is port 0x00000000000000f1 here, but ant at f:8":          edited(pairTables, "00c1", "00f1"),
		"LID 6 (bee): left port 8 (line 4) -> right port 8 (line 12) -> left": edited(pairTables, "0x0006 001", "0x0006 008"),
		"f:18: left sends LID 6 to port 2 here, and to port 8 on line 4":      pairTables + edited(pairTables, "0x0006 008", "0x0006 002"),
		"f:7: this table's heading is damaged":                                edited(pairTables, "guid 0x00000000000000b0", ""),
		"f:1: this row is in no table":                                        "0x0001 001",
		"f: no forwarding table found":                                        "total 0",
		"not forwarding tables; it belongs in fabric.file":                    pair,
	} {
		_, _, err := ReadLFTs("f", strings.NewReader(text), parse(t, pair))
		assert.ErrorContains(t, err, want)
	}
	_, _, err := ReadLFTs("f", strings.NewReader(pairTables), parse(t, edited(netFile, "OPTIONS", "")))
	assert.ErrorContains(t, err, "the topology has no LIDs")
}

func TestOpenSMAndDumpFTSAgree(t *testing.T) {
	ring := parse(t, content(t, "testdata/ring.txt"))
	want, warnings := tables(t, content(t, "testdata/ring-lfts.dump"), ring)
	assert.Empty(t, warnings)
	got, warnings := tables(t, content(t, "testdata/ring-dump_lfts.txt"), ring)
	assert.Empty(t, warnings)
	assert.Equal(t, want, got)
	assertTablesRoundTrip(t, ring, want)
}

func FuzzReadLFTs(f *testing.F) {
	f.Add(pairTables)
	f.Add("dump_ucast_routes: Switch 0xa0\nPLFT_NUM: 0\nLID : Port : Hops\n0x0004 : 001 : 01 : yes\n0x0005 : UNREACHABLE\n")
	fabric := parse(f, pair)
	f.Fuzz(func(t *testing.T, text string) {
		if lfts, _, err := ReadLFTs("f", strings.NewReader(text), fabric); err == nil {
			assertTablesRoundTrip(t, fabric, lfts)
		}
	})
}
