package subnet

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/dump"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

// fixture returns a file of the external fabrics, which may have .gz after its name.
func fixture(tb testing.TB, elements ...string) []byte {
	tb.Helper()
	path := testenv.Data(tb, "fabrics", filepath.Join(elements...))
	data, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		data, err = os.ReadFile(path + ".gz")
	}
	require.NoError(tb, err)
	return data
}

func dumped(tb testing.TB, elements ...string) *topology.Topology {
	tb.Helper()
	f, err := dump.ReadTopology("fabric", bytes.NewReader(fixture(tb, elements...)))
	require.NoError(tb, err)
	return f
}

func TestAgainstOpenSM(t *testing.T) {
	var expected map[string]struct {
		Engines map[string]struct {
			Traced     int         `json:"traced_paths"`
			Lengths    map[int]int `json:"ca_paths_by_link_count"`
			Unroutable int64       `json:"unroutable_ca_paths"`
			Loop       bool        `json:"credit_loop_on_one_vl"`
		}
	}
	require.NoError(t, json.Unmarshal(fixture(t, "generated", "expected.json"), &expected))
	require.NotEmpty(t, expected["c-ring5"].Engines)
	for name, fabric := range expected {
		for engine, want := range fabric.Engines {
			t.Run(name+"/"+engine, func(t *testing.T) {
				f := dumped(t, "generated", name, "ibnetdiscover.txt")
				lfts, _, err := dump.ReadLFTs("tables", bytes.NewReader(fixture(t, "generated", name, engine, "opensm-lfts.dump")), f)
				require.NoError(t, err)
				report := checkStatic(f, lfts)
				assert.Equal(t, want.Unroutable, report.Unreachable)
				assert.Equal(t, want.Loop, report.CreditLoop != nil)
				assert.Equal(t, want.Traced, sameAsIbtracert(t, f, lfts, fixture(t, "generated", name, engine, "paths.json")))
				if !slices.Contains(engines, Engine(engine)) {
					return
				}

				// Our engine of that name, from the same roots, has the same verdict and path
				// lengths, and the same load on the busiest cable when all send to all.
				var roots []int
				if Engine(engine) == UpDn {
					guids := string(fixture(t, "generated", name, "root-guids.txt"))
					for s, sw := range f.Switches {
						if strings.Contains(guids, fmt.Sprintf("%016x", uint64(sw.GUID))) {
							roots = append(roots, s)
						}
					}
					require.NotEmpty(t, roots)
				}
				shifts := make([]int, len(f.Hosts)-1)
				for i := range shifts {
					shifts[i] = 1 + i
				}
				theirs := busiest(f, f.Peers(), lfts, 0, shifts...)
				lfts, err = route(f, Engine(engine), roots...)
				require.NoError(t, err)
				assert.Equal(t, theirs, busiest(f, f.Peers(), lfts, 0, shifts...))
				assert.Equal(t, want.Loop, checkStatic(f, lfts).CreditLoop != nil)
				lengths, peers := map[int]int{}, f.Peers()
				for a := range f.Hosts {
					for b, host := range f.Hosts {
						if path, last := walk(f, peers, lfts, a, host.LID); a != b && last == f.HostNode(b) {
							lengths[len(path)+1]++
						}
					}
				}
				assert.Equal(t, want.Lengths, lengths)
			})
		}
	}
}

// sameAsIbtracert holds Trace against recorded paths, and returns their number.
func sameAsIbtracert(t *testing.T, f *topology.Topology, lfts topology.LFTs, recorded []byte) int {
	t.Helper()
	var paths []struct {
		SLID units.LID `json:"src_lid"`
		DLID units.LID `json:"dst_lid"`
		Hops []struct {
			Out units.Port `json:"out_port"`
			In  units.Port `json:"in_port"`
			LID units.LID  `json:"to_lid"`
		}
	}
	require.NoError(t, json.Unmarshal(recorded, &paths))
	for _, p := range paths {
		var want []Hop
		for i, cable := range p.Hops[:len(p.Hops)-1] {
			s := slices.IndexFunc(f.Switches, func(s topology.Switch) bool { return s.LID == cable.LID })
			want = append(want, Hop{s, cable.In, p.Hops[i+1].Out})
		}
		hops, err := Trace(f, lfts, p.SLID, p.DLID)
		require.NoError(t, err)
		require.Equal(t, want, hops)
	}
	return len(paths)
}

func TestRealFabrics(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		"avakas-ports.txt", "lab-loopbacks.txt", "lab-small.txt", "manpage-2007.txt", "ndr-dgx.txt", "split-ports-excerpt.txt", "sx6036-144.txt",
	} {
		t.Run(name, func(t *testing.T) {
			f := dumped(t, "public", name)
			for _, engine := range engines {
				lfts := routed(t, f, engine, 0)
				assert.True(t, checkStatic(f, lfts).OK(), engine)
				assert.Zero(t, detours(t, f, lfts, 1+len(f.Hosts)/20), engine)
			}
		})
	}
}

// No switch is above all three of Selene's management leaves, so their hosts need a pivot.
func TestSeleneGetsTreeRouting(t *testing.T) {
	t.Parallel()
	f := dumped(t, "public", "selene-compute.txt")
	tiers := map[topology.Tier]int{}
	for _, sw := range f.Switches {
		tiers[sw.Tier]++
	}
	assert.Equal(t, map[topology.Tier]int{topology.Leaf: 204, topology.Spine: 322, topology.Core: 140}, tiers)
	tables, err := Route(f, Policy{Engine: Auto})
	require.NoError(t, err)
	assert.Equal(t, FTree, tables.Engine)
	assert.True(t, checkStatic(f, tables.LFTs).OK())
}

func TestUpDnUsesEverySpineOfATreeWithAStrayCable(t *testing.T) {
	var cables [][2]int
	for leaf := range 4 {
		cables = append(cables, [2]int{leaf, 4}, [2]int{leaf, 5}, [2]int{leaf, 6})
	}
	f := cabled(7, []int{0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3}, append(cables, [2]int{4, 5})...)
	assert.Equal(t, 1, busiest(f, f.Peers(), routed(t, f, UpDn, 0), 0, 3))
}

func BenchmarkSelene(b *testing.B) {
	f := dumped(b, "public", "selene-compute.txt")
	for b.Loop() {
		require.True(b, checkStatic(f, routed(b, f, Auto, 0)).OK())
	}
}

// In this dump OpenSM takes the leaves for roots too, and so passes over the spines that lack most cables.
func TestUpDnTakesOpenSMsRootsWhereTheyAreSound(t *testing.T) {
	f := dumped(t, "public", "ndr-dgx.txt")
	theirs, err := Route(f, Policy{Engine: UpDn, Roots: OpenSMRoots(f), Literal: true})
	require.NoError(t, err)
	ours, err := Route(f, Policy{Engine: UpDn})
	require.NoError(t, err)
	assert.Equal(t, theirs.LFTs, ours.LFTs)

	pulled := slices.IndexFunc(f.Cables, func(c topology.Cable) bool { return f.IsSwitch(c.Ends[1].Node) })
	steps, _, err := Timeline(f, []Change{{Index: pulled, Down: true}}, Managers{Nodes: []sim.NodeID{0}}, 1)
	require.NoError(t, err)
	router, err := NewRouter(f, ours, Policy{Engine: UpDn})
	require.NoError(t, err)
	for s, table := range router.Route(steps[0].View).LFTs {
		atCable := slices.ContainsFunc(f.Cables[pulled].Ends[:], func(end sim.End) bool { return int(end.Node) == s })
		assert.True(t, atCable || slices.Equal(table, ours.LFTs[s]), "the cable has a twin, so %s keeps its table", f.Switches[s].Name)
	}
}
