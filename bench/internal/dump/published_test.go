package dump

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

type counts struct {
	Topology                      string
	Switches, CAs, Links, Entries int
	CAPorts                       int            `json:"ca_ports"`
	Trunks                        int            `json:"switch_switch_links"`
	Loopbacks                     int            `json:"self_links"`
	MaxLID                        int            `json:"max_lid"`
	Conflicts                     int            `json:"rate_differs_between_ends"`
	Rates                         map[string]int `json:"link_rates"`
	Sizes                         map[string]int `json:"switch_port_counts"`
	Engines                       map[string]int `json:"aggregation_ports"`
	Paths                         map[string]int `json:"ca_paths_by_link_count"`
}

func published(tb testing.TB, name string) string {
	return content(tb, testenv.Data(tb, "fabrics", "public", name))
}

// count counts as the published figures do, with aggregation nodes among the adapters.
func count(t *topology.Topology) counts {
	c := counts{Switches: len(t.Switches), Links: len(t.Cables), Rates: map[string]int{}, Sizes: map[string]int{}, Engines: map[string]int{}}
	adapters, ports := map[topology.GUID]bool{}, map[topology.GUID]bool{}
	for _, s := range t.Switches {
		size := s.Ports
		if a := s.Aggregation; a != nil {
			size, c.Links, c.MaxLID = size+1, c.Links+1, max(c.MaxLID, int(a.LID))
			adapters[a.GUID], ports[a.PortGUID] = true, true
			c.Engines[strconv.Itoa(int(a.Port))]++
		}
		c.MaxLID = max(c.MaxLID, int(s.LID))
		c.Sizes[strconv.Itoa(size)]++
	}
	for _, h := range t.Hosts {
		adapters[h.GUID], ports[h.PortGUID], c.MaxLID = true, true, max(c.MaxLID, int(h.LID))
	}
	for _, cable := range t.Cables {
		c.Rates[rate{cable.Width, cable.Speed}.String()]++
		if t.IsSwitch(cable.Ends[1].Node) {
			c.Trunks++
		}
		if cable.Ends[0].Node == cable.Ends[1].Node {
			c.Loopbacks++
		}
	}
	c.CAs, c.CAPorts = len(adapters), len(ports)
	return c
}

func TestPublishedDumpsGiveTheirCounts(t *testing.T) {
	var expected map[string]counts
	require.NoError(t, json.Unmarshal([]byte(published(t, "expected.json")), &expected))
	require.NotEmpty(t, expected)
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			text := published(t, name)
			assert.Equal(t, want.Topology == "", isTopology([]byte(text[:min(len(text), 4096)])))
			if want.Topology != "" {
				checkPublishedTables(t, text, want)
				return
			}
			fabric := parse(t, text)
			got := count(fabric)
			assert.Equal(t, []int{want.Switches, want.Links}, []int{got.Switches, got.Links})
			if want.CAPorts != 0 {
				assert.Equal(t, want.CAPorts, got.CAPorts)
			} else {
				assert.Equal(t, []int{want.CAs, want.Trunks, want.Loopbacks, want.MaxLID}, []int{got.CAs, got.Trunks, got.Loopbacks, got.MaxLID})
				assert.Equal(t, want.Sizes, got.Sizes)
				assert.Equal(t, want.Engines, got.Engines)
			}
			// An aggregation node's link has no rate here, and where ends disagree the figures take the faster.
			surplus := 0
			for r, n := range want.Rates {
				assert.LessOrEqual(t, got.Rates[r], n, r)
				surplus += n - got.Rates[r]
			}
			assert.Equal(t, got.Links-len(fabric.Cables)+want.Conflicts, surplus)
			assert.Equal(t, want.Conflicts, strings.Count(strings.Join(fabric.Warnings, ""), "but its peer"))
			if want.Switches < 100 { // the largest would only add time
				assertRoundTrip(t, fabric)
			}
		})
	}
}

func checkPublishedTables(t *testing.T, text string, want counts) {
	fabric := parse(t, published(t, want.Topology))
	lfts, warnings := tables(t, text, fabric)
	for _, w := range warnings {
		assert.Regexp(t, "iberror|5 more warnings", w)
	}
	entries := 0
	for _, table := range lfts {
		for _, port := range table {
			if port != units.NoPort {
				entries++
			}
		}
	}
	assert.Equal(t, want.Entries, entries)
	peers, paths := fabric.Peers(), map[string]int{}
	for from := range fabric.Hosts {
		for to, h := range fabric.Hosts {
			node, links := peers[fabric.HostNode(from)][1].Node, 1
			for ; fabric.IsSwitch(node); links++ {
				node = peers[node][lfts[node][h.LID]].Node
			}
			if from != to && node == fabric.HostNode(to) {
				paths[strconv.Itoa(links)]++
			}
		}
	}
	assert.Equal(t, want.Paths, paths)
}

func BenchmarkReadSelene(b *testing.B) {
	text := published(b, "selene-compute.txt.gz")
	for b.Loop() {
		parse(b, text)
	}
}
