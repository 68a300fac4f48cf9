package measure

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// Network is the simulated network as a graph, with the figures of each port.
type Network struct {
	Model           *sim.Network
	Window          Window
	Switches, Hosts []Node
	Wait            result.Wait // of a packet in a switch, over all ports

	nodes   []Node
	tiers   []*Tier     // of the switches, from the hosts upwards
	typical units.Cycle // starts the longest part of the window in which no link and no table changes
}

// Node is a switch or a host.
type Node struct {
	ID     sim.NodeID
	Name   string
	Number int // among the switches, or among the hosts
	Tier   *Tier

	Switch   *sim.Switch // nil for a host
	Memories []Memory    // inside the switch's core; a flat crossbar has none

	Host    *sim.Host // nil for a switch
	Senders []*Sender // on the host, one for each entry that it sends
	Bus     BusUse
	address plan.Address

	ports []Port // element 0 is port 1
}

// Port returns a port by its number, from 1. A host has only port 1.
func (n *Node) Port(number units.Port) *Port { return &n.ports[number-1] }

// Ports yields the node's cabled ports.
func (n *Node) Ports(yield func(*Port) bool) {
	for i := range n.ports {
		if p := &n.ports[i]; p.Link != nil && !yield(p) {
			return
		}
	}
}

func newNetwork(c *Counts) *Network {
	model, switches := c.Network, len(c.Network.Switches)
	n := &Network{Model: model, Window: c.Window, nodes: make([]Node, switches+len(model.Hosts))}
	n.Switches, n.Hosts = n.nodes[:switches], n.nodes[switches:]
	for i := range n.nodes {
		node, id := &n.nodes[i], sim.NodeID(i)
		*node = Node{ID: id, Name: model.Name(id), Number: i}
		if h := i - switches; h >= 0 {
			node.Number, node.Host, node.address = h, &model.Hosts[h], c.Plan.Fabric.Addresses[h]
			node.Bus = BusUse{c.Window.shareOfTicks(c.Buses[h].Bytes), c.Window.shareOfTicks(c.Buses[h].Messages)}
		} else {
			node.Switch = &model.Switches[i]
			node.Memories = measuredMemories(node.Switch, id, c.Stats)
		}
		stats := portStats(c.Stats, id)
		node.ports = make([]Port, len(stats))
		for j := range stats {
			node.ports[j] = Port{Net: n, Node: node, Number: units.Port(j + 1), stats: &stats[j]}
		}
	}
	for end, counters := range c.Warmup.counters {
		n.Port(end).warmup = counters
	}
	for i := range model.Links {
		link := &model.Links[i]
		a, b := n.Port(link.Ends[0]), n.Port(link.Ends[1])
		a.Link, a.Peer, b.Link, b.Peer = link, b, link, a
	}
	n.typical = typicalCycle(model, n.Window)
	for link := range n.DownIn(n.typical) {
		n.Port(link.Ends[0]).Down, n.Port(link.Ends[1]).Down = true, true
	}
	n.tiers = findTiers(n)
	n.sumLanes()
	return n
}

// sumLanes works out how busy each port was, and the waiting in all switches.
// The counts of a large fabric are far larger than the cache, so one pass does both.
func (n *Network) sumLanes() {
	var waited Waited
	var packets int64
	for p := range n.Ports {
		var sent units.Bytes
		for i := range p.stats.Lanes {
			lane := &p.stats.Lanes[i]
			sent += lane.Sent
			if p.Node.Switch != nil {
				packets += lane.SentPackets
				waited.Add(lane.Wait)
			}
		}
		p.Utilization = p.shareOfWindow(sent)
		p.Busy = min(1, p.Utilization+p.Replaying())
	}
	n.Wait = n.Window.MeanWait(waited, packets)
}

// IsFabric reports whether there is more than one switch.
func (n *Network) IsFabric() bool { return len(n.Switches) > 1 }

// Port returns the port at one end of a link.
func (n *Network) Port(e sim.End) *Port { return n.nodes[e.Node].Port(e.Port) }

// HostPort returns the port of a host.
func (n *Network) HostPort(host int) *Port { return n.Hosts[host].Port(1) }

// Ports yields the cabled ports of the switches, and then those of the hosts.
func (n *Network) Ports(yield func(*Port) bool) { cabledPorts(n.nodes, yield) }

// SwitchPorts yields the cabled ports of the switches.
func (n *Network) SwitchPorts(yield func(*Port) bool) { cabledPorts(n.Switches, yield) }

func cabledPorts(nodes []Node, yield func(*Port) bool) {
	for i := range nodes {
		for p := range nodes[i].Ports {
			if !yield(p) {
				return
			}
		}
	}
}

// SenderCreditStall returns the mean share of the window for which a host's data VL
// lacked credit, over the VLs that sent or stalled.
func (n *Network) SenderCreditStall() float64 {
	var stall, lanes float64
	for h := range n.Hosts {
		for l := range n.HostPort(h).Lanes {
			if s := l.Stats(); l.VL != units.VL15 && (s.SentPackets != 0 || s.CreditStall != 0) {
				stall, lanes = stall+l.Stall(), lanes+1
			}
		}
	}
	return Ratio(stall, lanes)
}

// DownIn returns the links that are down in a cycle.
func (n *Network) DownIn(cycle units.Cycle) map[*sim.Link]bool {
	down := map[*sim.Link]bool{}
	for _, o := range n.Model.Outages {
		if o.From <= cycle && cycle < o.Until {
			down[&n.Model.Links[o.Link]] = true
		}
	}
	return down
}

// LongestLifetime returns the longest time after which some switch port discards a packet, or 0 if none does.
func (n *Network) LongestLifetime() (longest units.Duration) {
	for i := range n.Switches {
		for _, p := range n.Switches[i].Switch.Ports {
			longest = max(longest, p.Lifetimes.Switch, p.Lifetimes.HeadOfQueue)
		}
	}
	return longest
}

func typicalCycle(model *sim.Network, w Window) (typical units.Cycle) {
	changes := []units.Cycle{w.Start, w.End}
	for _, o := range model.Outages {
		changes = append(changes, o.From, o.Until)
	}
	for i := range model.Switches {
		for _, r := range model.Switches[i].Reroutes {
			changes = append(changes, r.At)
		}
	}
	slices.Sort(changes)
	var longest units.Cycle
	for i, until := range changes[1:] {
		if length := w.Overlap(sim.Interval{From: changes[i], Until: until}); length > longest {
			typical, longest = changes[i], length
		}
	}
	return typical
}

// Tier is the switches of one kind, such as the leaves, or else the hosts.
type Tier struct {
	Name     string
	switches []*Node
	height   float64 // the mean number of cables to the nearest host
}

// Towards returns the direction of a link to another tier.
func (t *Tier) Towards(other *Tier) result.Direction {
	return [...]result.Direction{result.Up, result.Across, result.Down}[1+cmp.Compare(t.height, other.height)]
}

// findTiers gives each node its tier. Switches with no named tier are grouped by their height.
func findTiers(n *Network) (tiers []*Tier) {
	hosts, heights := &Tier{Name: "host"}, make([]int, len(n.nodes))
	var queue []*Node
	for h := range n.Hosts {
		n.Hosts[h].Tier, queue = hosts, append(queue, &n.Hosts[h])
	}
	for i := 0; i < len(queue); i++ {
		for p := range queue[i].Ports {
			if next := p.Peer.Node; next.Switch != nil && heights[next.ID] == 0 {
				heights[next.ID], queue = heights[p.Node.ID]+1, append(queue, next)
			}
		}
	}
	byName := map[string]*Tier{}
	for i := range n.Switches {
		node := &n.Switches[i]
		name := cmp.Or(node.Switch.Tier, "level"+strconv.Itoa(heights[i]))
		if byName[name] == nil {
			byName[name] = &Tier{Name: name}
			tiers = append(tiers, byName[name])
		}
		node.Tier = byName[name]
		node.Tier.switches = append(node.Tier.switches, node)
		node.Tier.height += float64(heights[i])
	}
	for _, t := range tiers {
		t.height /= float64(len(t.switches))
	}
	slices.SortStableFunc(tiers, func(a, b *Tier) int { return cmp.Compare(a.height, b.height) })
	return tiers
}
