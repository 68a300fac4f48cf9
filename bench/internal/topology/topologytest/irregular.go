// Package topologytest makes topologies for tests.
package topologytest

import (
	"fmt"
	"math/rand/v2"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

const ports = 36

// Irregular returns a three-level tree with the flaws of a real one: part-filled leaves, missing cables and shuffled GUIDs, ports and
// order. Some also have aggregation nodes, parallel cables, or service hosts on spines and cores. Its switches have their true tiers.
func Irregular(seed uint64) *topology.Topology {
	b := &builder{Rand: rand.New(rand.NewPCG(seed, 15))}
	pods, leaves, planes, cores, parallel := 2+b.IntN(3), 3+b.IntN(3), 3+b.IntN(2), 2+b.IntN(3), 1+b.IntN(2)
	b.addSwitches(pods*leaves, pods*planes, planes*cores)
	leaf, spine, core := b.tiers[0], b.tiers[1], b.tiers[2]
	var trunks [][2]sim.NodeID
	for i, s := range spine {
		pod, plane := i/planes, i%planes
		for _, l := range leaf[pod*leaves:][:leaves] {
			for range parallel {
				trunks = append(trunks, [2]sim.NodeID{l, s})
			}
		}
		for _, c := range core[plane*cores:][:cores] {
			trunks = append(trunks, [2]sim.NodeID{s, c})
		}
	}
	// No switch loses two cables, so the tree stays in one piece.
	damaged, missing := map[sim.NodeID]bool{}, b.IntN(5)
	for _, i := range b.Perm(len(trunks)) {
		if ends := trunks[i]; missing > 0 && !damaged[ends[0]] && !damaged[ends[1]] {
			damaged[ends[0]], damaged[ends[1]], missing = true, true, missing-1
		} else {
			b.cable(b.plug(ends[0]), b.plug(ends[1]))
		}
	}
	full := planes*parallel + b.IntN(4)
	for _, l := range leaf {
		hosts := full
		if b.IntN(3) == 0 {
			hosts -= b.IntN(full)
		}
		b.addHosts(l, hosts)
	}
	for range b.IntN(4) {
		b.addHosts(spine[b.IntN(len(spine))], 1)
	}
	if b.IntN(4) == 0 {
		b.addHosts(core[b.IntN(len(core))], 1)
	}
	return &b.Topology
}

type builder struct {
	*rand.Rand
	topology.Topology
	tiers [3][]sim.NodeID
	free  [][]int // by switch, shuffled
}

func (b *builder) guid() topology.GUID { return 0x0200_0000_0000_0000 | topology.GUID(b.Uint32())<<8 }

func (b *builder) addSwitches(counts ...int) {
	places, aggregates := b.Perm(counts[0]+counts[1]+counts[2]), b.IntN(2) == 0
	b.File, b.Switches, b.free = "irregular", make([]topology.Switch, len(places)), make([][]int, len(places))
	for level, tier := range []topology.Tier{topology.Leaf, topology.Spine, topology.Core} {
		for i := range counts[level] {
			s, name := places[0], fmt.Sprint(tier, i)
			places, b.tiers[level], b.free[s] = places[1:], append(b.tiers[level], sim.NodeID(s)), b.Perm(ports)
			b.Switches[s] = topology.Switch{Name: name, Description: name, GUID: b.guid(), Tier: tier, Ports: ports}
			if guid := b.guid(); aggregates {
				b.Switches[s].Aggregation = &topology.AggregationNode{Port: ports + 1, GUID: guid, PortGUID: guid + 1}
			}
		}
	}
}

func (b *builder) plug(s sim.NodeID) sim.End {
	port := b.free[s][0]
	b.free[s] = b.free[s][1:]
	return sim.End{Node: s, Port: units.Port(port + 1)}
}

func (b *builder) cable(from, to sim.End) {
	b.Cables = append(b.Cables, topology.Cable{Ends: [2]sim.End{from, to}, Speed: serdes.EDR, Width: 4})
}

func (b *builder) addHosts(s sim.NodeID, count int) {
	for range count {
		name, guid := fmt.Sprint("host", len(b.Hosts)), b.guid()
		b.cable(b.plug(s), sim.End{Node: b.HostNode(len(b.Hosts)), Port: 1})
		b.Hosts = append(b.Hosts, topology.Host{Name: name, Description: name, GUID: guid, PortGUID: guid + 1, Port: 1})
	}
}
