package fabric_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/fabric"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/bench/internal/topology/topologytest"
	"github.com/ibchip/ibchip/internal/units"
)

// folder writes files, given as name and text in turn, and returns a function that gives their paths.
func folder(t *testing.T, files ...string) func(name string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		require.NoError(t, os.WriteFile(filepath.Join(dir, files[i]), []byte(strings.ReplaceAll(files[i+1], "; ", "\n")+"\n"), 0o600))
	}
	return func(name string) string { return filepath.Join(dir, name) }
}

func runFile(t *testing.T, path string) *bench.Result {
	t.Helper()
	s, err := bench.Load(path)
	require.NoError(t, err)
	r, err := bench.Run(t.Context(), s, bench.Options{})
	require.NoError(t, err)
	return r
}

func TestAnOpenSMConfChoosesTheEngine(t *testing.T) {
	tree := read(t, "{chip: {ports: 8}, fabric: {topology: fat-tree, hosts: 32}}", fabric.Options{})
	dumps := map[string]string{
		"tree":  export(t, tree, fabric.IBNetDiscover),
		"ring":  export(t, read(t, "fabric: {topology: ring, switches: 5}", fabric.Options{}), fabric.IBNetDiscover),
		"flaws": newSite(t, topologytest.Irregular(1)).text,
	}
	for _, c := range []struct {
		dump, conf, engine string
		adaptive, loop     bool
		says               string // in a warning, or without an engine in the error
	}{
		{dump: "ring", conf: "routing_engine minhop", engine: "minhop", loop: true},
		{dump: "ring", conf: "sm_priority 3", engine: "minhop", loop: true},
		{dump: "ring", conf: "routing_engine ftree,updn", engine: "minhop", loop: true, says: "it finds no roots"},
		{dump: "ring", conf: "routing_engine updn; root_guid_file /etc/opensm/first", engine: "updn"},
		{dump: "ring", conf: "routing_engine updn; root_guid_file all", engine: "updn", loop: true},
		{dump: "ring", conf: "routing_engine updn; root_guid_file other", engine: "minhop", loop: true, says: "lists none of its switches"},
		{dump: "ring", conf: "routing_engine updn; root_guid_file absent", says: "there is no such file"},
		{dump: "ring", conf: "routing_engine ftree,no_fallback", says: "would not bring this fabric up"},
		{dump: "tree", conf: "routing_engine ftree,dfsssp", engine: "ftree"},
		{dump: "tree", conf: "routing_engine dfsssp,ftree", says: "give the fabric's own tables"},
		{dump: "tree", conf: "routing_engine fattree,updn", engine: "updn", says: "no engine of that name"},
		{dump: "tree", conf: "routing_engine ar_updn", engine: "updn", adaptive: true},
		{dump: "tree", conf: "routing_engine ftree; lmc 1", engine: "minhop", says: "all LIDs are given out afresh"},
		{dump: "tree", conf: "routing_engine file; lfts_file tables", engine: "file"},
		{dump: "flaws", conf: "routing_engine ar_updn", engine: "updn", adaptive: true},
		{dump: "flaws", conf: "routing_engine ftree", engine: "minhop", says: "falls back to minhop"},
	} {
		t.Run(c.dump+" "+c.conf, func(t *testing.T) {
			var all string
			for s := range 5 {
				all += fmt.Sprintf("0x02000001000000%d0\n", s+1)
			}
			path := folder(t, "dump", dumps[c.dump], "opensm.conf", c.conf, "first", all[:19], "all", all, "other", "0x77",
				"tables", export(t, tree, fabric.LFTs), "s.yaml", "fabric: {file: dump, opensm: opensm.conf}")
			for name, options := range map[string]fabric.Options{"dump": {OpenSM: path("opensm.conf")}, "s.yaml": {}} {
				f, err := fabric.Load(path(name), options)
				if c.engine == "" {
					assert.ErrorContains(t, err, c.says, name)
					continue
				}
				require.NoError(t, err)
				check, err := f.Check()
				require.NoError(t, err)
				assert.Equal(t, c.engine, check.Routing, name)
				assert.Equal(t, c.adaptive, check.Adaptive, name)
				assert.Equal(t, c.loop, check.CreditLoop, name)
				assert.Contains(t, strings.Join(f.Warnings(), "\n"), c.says, name)
				assert.Equal(t, c.says == "", len(f.Warnings()) == 0, "%s: %v", name, f.Warnings())
			}
		})
	}
}

func TestAnAdaptiveEngineBringsTheDefaultsOfAdaptiveRouting(t *testing.T) {
	const scenario = "{chip: {ports: 8}, fabric: {topology: fat-tree, hosts: 16, %s}, traffic: [{size: 16KiB}], run: {warmup: 2us, duration: 10us}}"
	path := folder(t, "opensm.conf", "routing_engine ar_updn",
		"keys.yaml", fmt.Sprintf(scenario, "routing: updn, adaptive: true"),
		"name.yaml", fmt.Sprintf(scenario, "routing: ar_updn"),
		"conf.yaml", fmt.Sprintf(scenario, "opensm: opensm.conf"))
	want := runFile(t, path("keys.yaml"))
	for _, name := range []string{"name.yaml", "conf.yaml"} {
		got := runFile(t, path(name))
		assert.Equal(t, "updn", got.Fabric.Routing)
		assert.Equal(t, want.Traffic, got.Traffic, name)
		assert.Contains(t, string(got.Scenario), `"out_of_order":true`, name)
		require.NoError(t, os.WriteFile(path("again.json"), got.Scenario, 0o600))
		assert.JSONEq(t, string(got.Scenario), string(runFile(t, path("again.json")).Scenario), name)
	}
}

// Aggregation nodes count as destinations in OpenSM, which changes the cables that hosts share.
func TestATreeWithAggregationNodesCarriesItsLoad(t *testing.T) {
	tree, err := topology.FatTree(topology.FatTreeSpec{Ports: 8, Levels: 3, Hosts: 48})
	require.NoError(t, err)
	for s := range tree.Switches {
		guid := tree.Switches[s].GUID + 1<<40
		tree.Switches[s].Aggregation = &topology.AggregationNode{Port: units.Port(9), GUID: guid, PortGUID: guid + 1}
	}
	s := newSite(t, tree)
	path := folder(t, "dump", s.text, "s.yaml", "{fabric: {file: dump}, traffic: [{load: 0.4}], run: {warmup: 20us, duration: 100us}}")
	r := runFile(t, path("s.yaml"))
	assert.InDelta(t, 0.4, r.Traffic[0].Throughput, 0.01)
	assert.Contains(t, string(r.Scenario), `"routing":"ftree"`)
	s.judge(t, confs[1:2])
}

func TestAnotherEngineOfOpenSMIsNotTakenForAMisspelling(t *testing.T) {
	_, err := fabric.Read("s", strings.NewReader("fabric: {topology: ring, routing: dnup}"), fabric.Options{})
	assert.ErrorContains(t, err, "give the tables that OpenSM made with it as fabric.lfts")
}
