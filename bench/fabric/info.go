package fabric

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/topology"
)

// Info counts the parts of a fabric.
type Info struct {
	Switches         int      `json:"switches"`
	Hosts            int      `json:"hosts"` // cabled ports of adapters and routers
	AggregationNodes int      `json:"aggregation_nodes"`
	Links            int      `json:"links"` // those of aggregation nodes included
	Tiers            []Tier   `json:"tiers"`
	Rates            []Rate   `json:"rates"` // of cables, the commonest first
	Warnings         []string `json:"warnings"`
}

// Tier is the switches of one level.
type Tier struct {
	Name        string `json:"name"`
	Switches    int    `json:"switches"`
	HostPorts   int    `json:"host_ports"`
	SwitchPorts int    `json:"switch_ports"` // cabled to switches
	FreePorts   int    `json:"free_ports"`
}

// Rate is the cables of one width and speed.
type Rate struct {
	Rate   string `json:"rate"` // such as 4xHDR, or unknown
	Cables int    `json:"cables"`
}

// Info describes the fabric. It needs no routes, so it serves one that cannot be routed.
func (f *Fabric) Info() Info {
	t := f.topology
	info := Info{
		Switches: len(t.Switches), Hosts: len(t.Hosts),
		Tiers: tiers(t), Rates: rates(t), Warnings: f.Warnings(),
	}
	for _, sw := range t.Switches {
		if sw.Aggregation != nil {
			info.AggregationNodes++
		}
	}
	info.Links = len(t.Cables) + info.AggregationNodes
	return info
}

// tiers lists leaves, spines and cores, then any others by name.
func tiers(t *topology.Topology) []Tier {
	var list []Tier
	index, peers := map[topology.Tier]int{}, t.Peers()
	for s, sw := range t.Switches {
		if _, ok := index[sw.Tier]; !ok {
			index[sw.Tier] = len(list)
			list = append(list, Tier{Name: string(sw.Tier)})
		}
		tier := &list[index[sw.Tier]]
		tier.Switches++
		for _, far := range peers[s][1:] {
			switch {
			case far.Port == 0:
				tier.FreePorts++
			case t.IsSwitch(far.Node):
				tier.SwitchPorts++
			default:
				tier.HostPorts++
			}
		}
	}
	rank := func(tier Tier) int {
		return -slices.Index([]topology.Tier{topology.Core, topology.Spine, topology.Leaf}, topology.Tier(tier.Name))
	}
	slices.SortFunc(list, func(a, b Tier) int {
		return cmp.Or(rank(a)-rank(b), len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name))
	})
	return list
}

func rates(t *topology.Topology) []Rate {
	cables := map[string]int{}
	for _, c := range t.Cables {
		if c.Speed == "" || c.Width == 0 {
			cables["unknown"]++
		} else {
			cables[c.Width.String()+string(c.Speed)]++
		}
	}
	list := []Rate{}
	for rate, n := range cables {
		list = append(list, Rate{rate, n})
	}
	slices.SortFunc(list, func(a, b Rate) int { return cmp.Or(b.Cables-a.Cables, cmp.Compare(a.Rate, b.Rate)) })
	return list
}
