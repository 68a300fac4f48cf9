package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/dump"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

const (
	smallTree = "chip: {ports: 4}\nfabric: {topology: fat-tree, hosts: 8}\n"
	islands   = "fabric: {switches: [{name: a, hosts: 2}, {name: b, hosts: [x, y]}]}\n"
)

func saved(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestTopologiesBringTheirPresets(t *testing.T) {
	for keys, want := range map[string]string{
		"topology: director":                    "qdr36 54 648",
		"topology: superpod-a100":               "hdr40 164 1120",
		"topology: superpod-h100, servers: 127": "ndr64 48 1016",
		"topology: ring":                        "ndr64 5 5",
	} {
		s := mustLoad(t, "fabric: {"+keys+"}")
		assert.Equal(t, want, fmt.Sprint(s.Chip.Preset, " ", len(s.Switches), len(s.Ports)))
		assert.Empty(t, s.Warnings)
		assert.Equal(t, filledIn(t, s), filledIn(t, mustLoad(t, filledIn(t, s))))
	}
}

func TestLayersOfAFabric(t *testing.T) {
	s := mustLoad(t, smallTree+"chips: [{switches: spine1, pipeline: 9, link: {length: 7m}}]\nlinks: [{hosts: host1, length: 1m}]",
		"tiers.spine.link.length=30m", "tiers.spine.buffer.per_vl=32KiB", "tiers.spine.vls=2", "fabric.split=true")
	for _, s := range []*Plan{s, mustLoad(t, filledIn(t, s))} {
		seen := map[string]bool{}
		for i, c := range s.Fabric.Layout.Cables {
			for side, p := range s.Trunks[i] {
				if p != nil {
					node := c.Ends[side].Node
					seen[fmt.Sprint(s.Fabric.Layout.Switches[node].Tier, s.Switches[node].Core.Pipeline, p.Link.Length/serdes.Metre, p.Lanes.InputSizes, p.Lanes.SL2VL[3])] = true
				}
			}
		}
		assert.Equal(t, map[string]bool{
			"leaf71 30 [65536 65536] 1": true, "leaf71 7 [65536 65536] 1": true, "spine71 30 [32768 32768] 1": true, "spine9 7 [32768 32768] 1": true,
		}, seen)
		half := s.Ports[1]
		assert.Equal(t, serdes.Metre, half.Link.Length)
		assert.Equal(t, serdes.Width(2), half.Link.Width)
		assert.Equal(t, []units.Bytes{32 * units.KiB, 8 * units.KiB}, []units.Bytes{half.Lanes.Input[3], half.Lanes.Egress[3]})
	}
}

func TestVariantsShareTables(t *testing.T) {
	source, err := scenario.Parse("s.yaml", []byte(smallTree))
	require.NoError(t, err)
	var cache Cache
	table := func(set string) *units.Port {
		variant, err := source.With(set)
		require.NoError(t, err)
		s, err := New(variant, &cache)
		require.NoError(t, err)
		return &s.Fabric.Tables[0][0]
	}
	assert.Same(t, table("chip.vls=1"), table("chip.vls=2"))
	assert.NotSame(t, table("chip.vls=1"), table("fabric.routing=updn"))
}

func TestHostsByName(t *testing.T) {
	s := mustLoad(t, `
fabric: {switches: [{name: a, hosts: [gpu1, gpu2, gpu10]}, {name: b, hosts: [store, login]}], cables: [[a, b/1]]}
traffic: [{from: "gpu?, 4", to: [store, "gpu1*"]}]
packets: [{from: login, to: store}]`)
	assert.Equal(t, [][]int{{0, 1, 4}, {0, 2, 3}}, [][]int{s.Traffic[0].From, s.Traffic[0].To})
	assert.Equal(t, []int{4}, s.Traffic[1].From)
	assert.Equal(t, s.Fabric.LID(3), s.Traffic[1].List.Scripts[0].Packets[0].Packet.DLID)
	assert.Equal(t, units.Port(2), s.Fabric.Attachment(3).Port, "the cable named port 1")
}

func TestFabricRefusals(t *testing.T) {
	const blue = "fabric: {partitions: [{name: blue, pkey: 5, full: 0, limited: 1-2}]}\n"
	for text, want := range map[string]string{
		smallTree + "tiers: {core: {vls: 1}}":                                                     "no core switch",
		smallTree + "tiers: {spine: {buffer: {per_vl: 1KiB}}}":                                    "tiers.spine.buffer.per_vl: 1KiB on VL 0 cannot hold",
		smallTree + "tiers: {spine: {vlarb: {low: '1:1'}}}":                                       "tiers.spine.vlarb.low: ",
		smallTree + "chips: [{switches: spin0}]":                                                  `did you mean "spine0"`,
		smallTree + "traffic: [{to: 'gpu*'}]":                                                     "no host is named",
		islands:                                                                                   `no way from host 0 to host 2 ("x")`,
		islands + "traffic: [{pattern: multicast}]":                                               "traffic.traffic0: ",
		"tiers: {leaf: {vls: 1}}":                                                                 "several switches",
		"fabric: {topology: ring, levels: 2}":                                                     "only with topology fat-tree",
		"fabric: {topology: ring, routing: ftree}":                                                "fabric.routing: ",
		"fabric: {topology: ring, routing: minhop, roots: '*'}":                                   "updn or ftree",
		"{chip: {ports: 8}, fabric: {topology: director}}":                                        "chip.ports: ",
		"fabric: {file: absent.txt}":                                                              "readable file",
		"fabric: {switches: [a, b], cables: [[a/1, b], [a/1, b]]}":                                "not free",
		"fabric: {switches: [{ports: 2, hosts: 3}]}":                                              "are taken",
		"fabric: {switches: [a], cables: [[a, c]]}":                                               "no switch is named",
		blue + "traffic: [{partition: blue, from: 3}]":                                            "no member",
		blue + "traffic: [{partition: blu}]":                                                      "did you mean blue",
		"traffic: [{partition: 5}]":                                                               "no partitions",
		"{chip: {buffer: {per_vl: 8KiB}}, fabric: {topology: fat-tree, hosts: 200, split: true}}": "a split port's half, 4KiB,",
	} {
		_, err := load(text)
		assert.ErrorContains(t, err, want, text)
	}
	for text, want := range map[string]string{
		islands + "packets: [{from: 0, to: x}]":             "no way",
		blue + "traffic: [{partition: blue}]":               "both are limited",
		blue + "traffic: [{partition: 5, from: 0, to: 3}]":  "receiver is no member",
		smallTree + "tiers: {spine: {link: {length: 1km}}}": "links between switches, such as ",
		smallTree + "tiers: {spine: {datapath: 16B}}":       "crossbar moves 128 Gb/s",
	} {
		assert.Contains(t, strings.Join(mustLoad(t, text).Warnings, "\n"), want, text)
	}
	assert.Empty(t, mustLoad(t, islands+"traffic: [{from: x, to: y}]").Warnings)
}

func TestImportedFabric(t *testing.T) {
	source, err := scenario.Parse("s.yaml", []byte(smallTree+"link: {speed: QDR}\ntiers: {spine: {link: {speed: EDR}}}"))
	require.NoError(t, err)
	f, _, err := Subnet(source, true)
	require.NoError(t, err)
	var cabling, tables strings.Builder
	_, err = dump.WriteTopology(&cabling, f.Layout)
	require.NoError(t, err)
	require.NoError(t, dump.WriteLFTs(&tables, f.Layout, f.Tables))
	files := []string{
		saved(t, "net", cabling.String()), saved(t, "lfts", tables.String()),
		saved(t, "partitions.conf", "Default=0x7fff : ALL=full ;\nblue=0x10 : ALL=limited, SELF=full ;\n"),
		saved(t, "opensm.conf", "qos TRUE\nmax_op_vls 2\nqos_ca_sl2vl 1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1\n"),
	}
	s := mustLoad(t, fmt.Sprintf("fabric: {file: %q, lfts: %q, partitions: %q, opensm: %q}", files[0], files[1], files[2], files[3]))
	for _, s := range []*Plan{s, mustLoad(t, filledIn(t, s))} {
		assert.Equal(t, files, s.Files())
		assert.Equal(t, "edr36", s.Chip.Preset)
		p := s.Ports[0]
		assert.Equal(t, serdes.QDR, p.Link.Speed)
		assert.Equal(t, 2, p.Lanes.VLs)
		assert.Equal(t, []units.VL{1, 0}, []units.VL{s.Traffic[0].SendingVL(p), s.Traffic[0].VL(p)})
		assert.Equal(t, []uint16{0x8010, 0x10}, []uint16{s.Fabric.Key(0, 0x10).PKey(), s.Fabric.Key(1, 0x10).PKey()})
	}
}

func BenchmarkLargestFatTree(b *testing.B) {
	for b.Loop() {
		mustLoad(b, "fabric: {topology: fat-tree, hosts: 40960}")
	}
}
