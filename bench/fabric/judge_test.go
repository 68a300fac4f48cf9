package fabric_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/fabric"
	"github.com/ibchip/ibchip/bench/internal/dump"
	"github.com/ibchip/ibchip/bench/internal/subnet"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/bench/internal/topology/topologytest"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

// site is a fabric as its operator has it: a dump, and lists of the roots and of the adapters that are not on leaves.
type site struct {
	*topology.Topology
	text          string
	roots         []int
	rootList, ios string
}

func newSite(t *testing.T, top *topology.Topology) *site {
	t.Helper()
	subnet.ForgetLIDs(top)
	require.NoError(t, subnet.AssignLIDs(top, 0))
	var text strings.Builder
	_, err := dump.WriteTopology(&text, top)
	require.NoError(t, err)
	s := &site{text: text.String()}
	s.Topology, err = dump.ReadTopology("site", strings.NewReader(s.text))
	require.NoError(t, err)
	highest := topology.Spine
	if slices.ContainsFunc(s.Switches, func(sw topology.Switch) bool { return sw.Tier == topology.Core }) {
		highest = topology.Core
	}
	peers := s.Peers()
	for i, sw := range s.Switches {
		if sw.Tier == highest {
			s.roots, s.rootList = append(s.roots, i), s.rootList+fmt.Sprintf("%#x\n", uint64(sw.GUID))
		}
		if sw.Aggregation != nil {
			s.ios += fmt.Sprintf("%#x\n", uint64(sw.Aggregation.PortGUID))
		}
	}
	for h, host := range s.Hosts {
		if s.Switches[peers[s.HostNode(h)][1].Node].Tier != topology.Leaf {
			s.ios += fmt.Sprintf("%#x\n", uint64(host.PortGUID))
		}
	}
	return s
}

// start puts the site on a simulator, with an opensm.conf and the files "roots" and "io" beside it.
func (s *site) start(t *testing.T, conf string) *simulator {
	t.Helper()
	sim := simulate(t, read(t, s.text, fabric.Options{}))
	sim.save("opensm.conf", strings.ReplaceAll(conf, "; ", "\n")+"\n")
	sim.save("roots", s.rootList)
	sim.save("io", s.ios)
	return sim
}

// routes is tables with the fabric whose LIDs they have.
type routes struct {
	*topology.Topology
	lfts topology.LFTs
}

func routesOf(t *testing.T, f *fabric.Fabric) routes {
	t.Helper()
	top, err := dump.ReadTopology("fabric", strings.NewReader(export(t, f, fabric.IBNetDiscover)))
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "lfts")
	require.NoError(t, os.WriteFile(path, []byte(export(t, f, fabric.LFTs)), 0o600))
	tables, err := dump.LoadLFTs(top, path)
	require.NoError(t, err)
	return routes{top, tables.LFTs}
}

// busiest returns the most pairs of hosts whose route crosses one cable between switches. It shares no code with the engines.
// Pairs to which the judge gives no route do not count.
func (r routes) busiest(judge routes) (most int) {
	peers, senders, load := r.Peers(), map[sim.NodeID]int{}, make([][256]int, len(r.Switches))
	for h := range r.Hosts {
		senders[peers[r.HostNode(h)][1].Node]++
	}
	for from, hosts := range senders {
		for _, to := range r.Hosts {
			for lid := to.LID; lid < to.LID+1<<to.LMC; lid++ {
				for at := from; judge.port(from, lid) != units.NoPort; {
					port := r.port(at, lid)
					if port == units.NoPort || !r.IsSwitch(peers[at][port].Node) {
						break
					}
					load[at][port] += hosts
					most, at = max(most, load[at][port]), peers[at][port].Node
				}
			}
		}
	}
	return most
}

func (r routes) port(s sim.NodeID, lid units.LID) units.Port {
	if int(lid) >= len(r.lfts[s]) {
		return units.NoPort
	}
	return r.lfts[s][lid]
}

var confs = []string{
	"routing_engine minhop",
	"routing_engine updn; root_guid_file roots",
	"routing_engine ftree,updn; root_guid_file roots; io_guid_file io; max_reverse_hops 2",
	"routing_engine ftree,updn",
	"routing_engine updn; root_guid_file roots; lmc 2",
}

// judge holds our routes against those of OpenSM under some configurations.
func (s *site) judge(t *testing.T, confs []string) {
	t.Helper()
	for _, conf := range confs {
		sim := s.start(t, conf)
		engine := sim.sweepAsConfigured()
		found := sim.run("ibnetdiscover")
		theirs := read(t, found, fabric.Options{LFTs: []string{sim.path("opensm-lfts.dump")}})
		ours := read(t, found, fabric.Options{OpenSM: sim.path("opensm.conf")})
		want, err := theirs.Check()
		require.NoError(t, err)
		got, err := ours.Check()
		require.NoError(t, err)
		require.Equal(t, engine, got.Routing, conf)

		judge := routesOf(t, theirs)
		limit, configured := judge.busiest(judge), routesOf(t, ours).busiest(judge)
		byName := fabric.Options{Routing: engine}
		if engine != "minhop" && strings.Contains(conf, "root_guid_file") {
			byName.Roots = strings.Fields(s.rootList)
		}
		named := routesOf(t, read(t, found, byName)).busiest(judge)
		ourDefault := routesOf(t, read(t, found, fabric.Options{})).busiest(judge)
		t.Logf("%s: OpenSM's %s %d, ours as configured %d and by name %d, our default %d; it leaves %d pairs apart",
			conf, engine, limit, configured, named, ourDefault, want.Unreachable)
		if engine != "ftree" {
			assert.Equal(t, limit, configured, conf)
			assert.Equal(t, want.Unreachable, got.Unreachable, conf)
			assert.Equal(t, want.CreditLoop, got.CreditLoop, conf)
		}
		assert.LessOrEqual(t, float64(max(configured, named)), 1.05*float64(limit), conf)
		assert.LessOrEqual(t, ourDefault, limit, conf)
	}
}

func TestIrregularTreesAreRoutedAtLeastAsWellAsByOpenSM(t *testing.T) {
	for seed := range testenv.Pick[uint64](2, 60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			newSite(t, topologytest.Irregular(seed)).judge(t, confs)
		})
	}
}

func TestPublicDumpsAreRoutedAtLeastAsWellAsByOpenSM(t *testing.T) {
	for _, name := range testenv.Pick([]string{"sx6036-144.txt"}, []string{"sx6036-144.txt", "ndr-dgx.txt", "avakas-ports.txt", "lab-small.txt", "selene-compute.txt.gz"}) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file, err := os.Open(testenv.Data(t, "fabrics", "public", name))
			require.NoError(t, err)
			defer func() { assert.NoError(t, file.Close()) }()
			top, err := dump.ReadTopology(name, file)
			require.NoError(t, err)
			newSite(t, top).judge(t, confs[:4])
		})
	}
}

// moved counts the entries that differ.
func moved(before, after routes) (entries int) {
	for s := range sim.NodeID(len(before.lfts)) {
		for lid := range units.LID(max(len(before.lfts[s]), len(after.lfts[s]))) {
			if before.port(s, lid) != after.port(s, lid) {
				entries++
			}
		}
	}
	return entries
}

func TestARerouteMovesAboutAsFewEntriesAsOpenSM(t *testing.T) {
	for seed := range testenv.Pick[uint64](2, 60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, topologytest.Irregular(seed))
			pulled := -1
			for random := rand.New(rand.NewPCG(seed, 1)); pulled < 0 || !s.IsSwitch(s.Cables[pulled].Ends[1].Node); {
				pulled = random.IntN(len(s.Cables))
			}
			s.judgeReroute(t, pulled, confs[1], subnet.Policy{Engine: subnet.UpDn, Roots: s.roots}, subnet.Policy{Engine: subnet.FTree})
			// With no list, our updn starts from OpenSM's tables only if the roots that OpenSM finds are sound.
			roots := subnet.OpenSMRoots(s.Topology)
			tables, err := subnet.Route(s.Topology, subnet.Policy{Engine: subnet.UpDn, Roots: roots, Literal: true})
			require.NoError(t, err)
			if report := subnet.CheckTables(s.Topology, tables); roots != nil && report.Unreachable == 0 && report.CreditLoop == nil {
				s.judgeReroute(t, pulled, "routing_engine updn", subnet.Policy{Engine: subnet.UpDn})
			}
		})
	}
}

// judgeReroute pulls a cable under OpenSM and under each policy.
func (s *site) judgeReroute(t *testing.T, cable int, conf string, policies ...subnet.Policy) {
	t.Helper()
	end := s.Cables[cable].Ends[0]
	var dumps [2]routes
	for i, path := range s.start(t, conf).unlink(s.Switches[end.Node].GUID, end.Port) {
		tables, err := dump.LoadLFTs(s.Topology, path)
		require.NoError(t, err)
		dumps[i] = routes{s.Topology, tables.LFTs}
	}
	theirs := moved(dumps[0], dumps[1])
	require.Positive(t, theirs)

	steps, _, err := subnet.Timeline(s.Topology, []subnet.Change{{Index: cable, Down: true}}, subnet.Managers{Nodes: []sim.NodeID{0}}, 1)
	require.NoError(t, err)
	for _, p := range policies {
		tables, err := subnet.Route(s.Topology, p)
		require.NoError(t, err)
		router, err := subnet.NewRouter(s.Topology, tables, p)
		require.NoError(t, err)
		ours := moved(routes{s.Topology, tables.LFTs}, routes{s.Topology, router.Route(steps[0].View).LFTs})
		t.Logf("%s: OpenSM moves %d entries, our %s %d", conf, theirs, p.Engine, ours)
		assert.LessOrEqual(t, ours, 2*theirs, "%s, %s", conf, p.Engine)
	}
}
