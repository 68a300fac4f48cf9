package topology

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// census counts hosts, then switches and the cables below them by tier.
type census struct{ hosts, leaves, spines, cores, leafSpine, spineCore int }

func count(t *Topology) census {
	switches, up := map[Tier]int{}, map[Tier]int{}
	for _, sw := range t.Switches {
		switches[sw.Tier]++
	}
	for _, c := range t.Cables {
		if t.IsSwitch(c.Ends[1].Node) {
			up[t.Switches[c.Ends[1].Node].Tier]++
		}
	}
	return census{len(t.Hosts), switches[Leaf], switches[Spine], switches[Core], up[Spine], up[Core]}
}

type built struct {
	*Topology
	err error
}

func of(t *Topology, err error) built { return built{t, err} }

// requireTree checks that t is valid, has the tiers that its cables imply, and
// that every two leaves have an ancestor in common.
func requireTree(t *testing.T, top *Topology) {
	t.Helper()
	require.NoError(t, top.Validate())
	parents := make([][]sim.NodeID, len(top.Switches))
	for _, c := range top.Cables[len(top.Hosts):] {
		parents[c.Ends[0].Node] = append(parents[c.Ends[0].Node], c.Ends[1].Node)
	}
	root := func(node sim.NodeID) sim.NodeID {
		for len(parents[node]) > 0 {
			node = parents[node][0]
		}
		return node
	}
	for node, sw := range top.Switches {
		if sw.Tier == Leaf && root(sim.NodeID(node)) != root(0) {
			t.Fatalf("%s and leaf0 climb to different roots", sw.Name)
		}
	}
}

func TestShapesHaveThePublishedCounts(t *testing.T) {
	for name, c := range map[string]struct {
		built
		want census
	}{
		"single":         {of(Single(64, 0)), census{64, 1, 0, 0, 0, 0}},
		"director":       {of(Director()), census{648, 36, 18, 0, 648, 0}},
		"full":           {of(FatTree(FatTreeSpec{Ports: 64})), census{2048, 64, 32, 0, 2048, 0}},
		"three levels":   {of(FatTree(FatTreeSpec{Ports: 16, Hosts: 1024})), census{1024, 128, 128, 64, 1024, 1024}},
		"2:1":            {of(FatTree(FatTreeSpec{Ports: 36, Oversubscription: 2})), census{864, 36, 12, 0, 432, 0}},
		"7:5":            {of(FatTree(FatTreeSpec{Ports: 36, Oversubscription: 1.4})), census{756, 36, 15, 0, 540, 0}},
		"parallel":       {of(FatTree(FatTreeSpec{Ports: 36, Parallel: 2})), census{324, 18, 9, 0, 324, 0}},
		"HDR100":         {of(FatTree(FatTreeSpec{Ports: 40, Split: true})), census{1600, 40, 20, 0, 800, 0}},
		"A100, 1 unit":   {of(SuperPODA100(1)), census{160, 8, 5, 0, 160, 0}},
		"A100, 2 units":  {of(SuperPODA100(2)), census{320, 16, 10, 0, 320, 0}},
		"A100, 4 units":  {of(SuperPODA100(4)), census{640, 32, 20, 0, 640, 0}},
		"A100, 6 units":  {of(SuperPODA100(6)), census{960, 48, 80, 24, 960, 960}},
		"A100, 7 units":  {of(SuperPODA100(0)), census{1120, 56, 80, 28, 1120, 1120}},
		"H100, 31":       {of(SuperPODH100(1, 31)), census{248, 8, 4, 0, 256, 0}},
		"H100, 95":       {of(SuperPODH100(0, 95)), census{760, 24, 16, 0, 768, 0}},
		"H100, 4 units":  {of(SuperPODH100(0, 0)), census{1024, 32, 16, 0, 1024, 0}},
		"H100, 8 units":  {of(SuperPODH100(8, 0)), census{2048, 64, 32, 0, 2048, 0}},
		"H100, 16 units": {of(SuperPODH100(16, 0)), census{4096, 128, 128, 64, 4096, 4096}},
		"H100, 32 units": {of(SuperPODH100(32, 0)), census{8192, 256, 256, 128, 8192, 8192}},
		"H100, 64 units": {of(SuperPODH100(64, 0)), census{16384, 512, 512, 256, 16384, 16384}},
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, c.err)
			requireTree(t, c.Topology)
			assert.Equal(t, c.want, count(c.Topology))
		})
	}
}

func TestOddSizesAreTreesToo(t *testing.T) {
	for _, b := range []built{
		of(SuperPODA100(3)), of(SuperPODA100(5)), of(SuperPODA100(10)),
		of(SuperPODH100(5, 129)), of(SuperPODH100(9, 0)), of(SuperPODH100(33, 0)),
		of(FatTree(FatTreeSpec{Ports: 64, Levels: 3})),
	} {
		require.NoError(t, b.err)
		requireTree(t, b.Topology)
	}
	for ports := 6; ports <= 9; ports++ {
		for variant := range 16 {
			spec := FatTreeSpec{
				Ports: ports, Levels: 2 + variant&1, Parallel: 1 + variant>>1&1,
				Oversubscription: float64(1 + variant>>2&1), Split: variant >= 8,
			}
			full, err := FatTree(spec)
			require.NoError(t, err)
			for spec.Hosts = 1; spec.Hosts < len(full.Hosts); spec.Hosts += 7 {
				top, err := FatTree(spec)
				require.NoError(t, err)
				require.Len(t, top.Hosts, spec.Hosts)
				requireTree(t, top)
			}
			spec.Hosts = len(full.Hosts) + 1
			_, err = FatTree(spec)
			require.ErrorContains(t, err, fmt.Sprintf("1 to %d hosts", len(full.Hosts)))
		}
	}
}

func TestEachAdapterOfAServerIsOnItsOwnRail(t *testing.T) {
	top, err := SuperPODH100(2, 63)
	require.NoError(t, err)
	peers := top.Peers()
	for h, host := range top.Hosts {
		leaf := peers[top.HostNode(h)][1]
		server := int(leaf.Node)/8*32 + int(leaf.Port) - 1
		require.Equal(t, fmt.Sprintf("server%d mlx5_%d", server, leaf.Node%8), host.Description)
		require.Equal(t, host.GUID+1, host.PortGUID)
	}
}

func TestSplitHalvesOnlyHostPorts(t *testing.T) {
	top, err := FatTree(FatTreeSpec{Ports: 4, Hosts: 5, Split: true})
	require.NoError(t, err)
	assert.Equal(t, 6, top.Switches[1].Ports)
	assert.Equal(t, []units.Port{1, 2, 3, 4}, top.Switches[1].Halves)
	assert.Empty(t, top.Switches[2].Halves)
	for _, c := range top.Cables {
		assert.Equal(t, !top.IsSwitch(c.Ends[1].Node), c.Width == 2)
	}
}

func TestRingClosesAndSpreadsItsHosts(t *testing.T) {
	top, err := Ring(4, 5, 7)
	require.NoError(t, err)
	require.NoError(t, top.Validate())
	for sw, ports := range top.Peers()[:5] {
		assert.Equal(t, sim.End{Node: sim.NodeID(sw+1) % 5, Port: 4}, ports[3])
		assert.Equal(t, sw < 2, ports[2].Port != 0)
	}
	assert.Len(t, top.Hosts, 7)
}

func TestWhatDoesNotFitSaysWhatWould(t *testing.T) {
	for want, b := range map[string]built{
		"takes 1 to 36 hosts, not 37":     of(Single(36, 37)),
		"not 649; 3 levels take 11664":    of(FatTree(FatTreeSpec{Ports: 36, Hosts: 649, Levels: 2})),
		"49151 LIDs":                      of(FatTree(FatTreeSpec{Ports: 64, Hosts: 65536})),
		"2 or 3 levels":                   of(FatTree(FatTreeSpec{Ports: 36, Levels: 4})),
		"oversubscription of 1 to 35":     of(FatTree(FatTreeSpec{Ports: 36, Oversubscription: math.NaN()})),
		"1 to 18 parallel":                of(FatTree(FatTreeSpec{Ports: 36, Parallel: 19})),
		"makes 300":                       of(FatTree(FatTreeSpec{Ports: 200, Split: true})),
		"1 to 10 units":                   of(SuperPODA100(11)),
		"97 to 128 servers in all, not 9": of(SuperPODH100(4, 9)),
		"takes 1 to 10 hosts":             of(Ring(4, 5, 11)),
		"3 to 254 ports":                  of(Ring(2, 0, 0)),
	} {
		assert.ErrorContains(t, b.err, want)
	}
}

func TestValidateNamesTheLines(t *testing.T) {
	for want, spoil := range map[string]func(*Topology){
		`f: lines 1 and 2: two cables end on port 1 of "switch0"`: func(t *Topology) { t.Cables[1].Ends[0].Port = 1 },
		`f: line 2: "switch0" has no port 5`:                      func(t *Topology) { t.Cables[1].Ends[0].Port = 5 },
		"node 9, which does not exist":                            func(t *Topology) { t.Cables[1].Ends[1].Node = 9 },
		"must start at a switch":                                  func(t *Topology) { e := &t.Cables[0].Ends; e[0], e[1] = e[1], e[0] },
		`"host1" has no cable`:                                    func(t *Topology) { t.Cables = t.Cables[:1] },
		`two nodes are named "host0"`:                             func(t *Topology) { t.Hosts[1].Name = "host0" },
		"both have GUID":                                          func(t *Topology) { t.Hosts[1].PortGUID = t.Hosts[0].PortGUID },
		"has 255 ports":                                           func(t *Topology) { t.Switches[0].Ports = 255 },
		"no switch":                                               func(t *Topology) { t.Switches = nil },
	} {
		top, err := Single(4, 2)
		require.NoError(t, err)
		top.File, top.Cables[0].Line, top.Cables[1].Line = "f", 1, 2
		spoil(top)
		assert.ErrorContains(t, top.Validate(), want)
	}
}

func TestInferTiersFindsTheBuiltOnes(t *testing.T) {
	top, err := SuperPODA100(7)
	require.NoError(t, err)
	want := count(top)
	for i := range top.Switches {
		top.Switches[i].Tier = ""
	}
	top.InferTiers()
	assert.Equal(t, want, count(top))

	ring, err := Ring(4, 6, 1)
	require.NoError(t, err)
	for i := range ring.Switches[:5] {
		ring.Switches[i].Tier = ""
	}
	ring.TiersByDistance()
	for i, tier := range []Tier{Leaf, Spine, Core, "level4", Core, Leaf} {
		assert.Equal(t, tier, ring.Switches[i].Tier)
	}
}
