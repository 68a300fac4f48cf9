package plan

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// Bases of the GUIDs of an explicit fabric, with the bit set that marks them as locally assigned.
const (
	explicitSwitchGUID topology.GUID = 0x0200_0001_0000_0000
	explicitHostGUID   topology.GUID = 0x0200_0002_0000_0000
)

// A wiring builds the topology of an explicit fabric.
type wiring struct {
	topology.Topology
	nodes map[string]int // by name: the switch, or -1 for a host
	used  map[sim.End]bool
}

// wire gives out the ports that cables name, then the lowest free ones to hosts, then to the other cables.
// It also returns, by cable, the items that have link keys of their own.
func wire(switches []scenario.Switch, cables []scenario.Cable, ports int) (*topology.Topology, map[int]schema.Value) {
	w := &wiring{nodes: map[string]int{}, used: map[sim.End]bool{}}
	for n, s := range switches {
		at := s.Where
		if at.Len() > 0 {
			at = at.Get("name")
		}
		w.claim(at, s.Name, n)
		w.Switches = append(w.Switches, topology.Switch{Name: s.Name, Description: s.Name, GUID: explicitSwitchGUID + topology.GUID(n), Tier: s.Tier, Ports: cmp.Or(s.Ports, ports)})
	}
	var items []schema.Value // by cable
	keys := map[int]schema.Value{}
	for _, c := range cables {
		for i := range c.Count {
			if c.HasKeys {
				keys[len(w.Cables)] = c.Where
			}
			w.Cables, items = append(w.Cables, topology.Cable{Ends: [2]sim.End{w.end(c.Ends[0], i), w.end(c.Ends[1], i)}}), append(items, c.Where)
		}
	}
	for n, s := range switches {
		w.addHosts(sim.NodeID(n), s.Hosts, s.Where.Get("hosts"))
	}
	for i, item := range items {
		for side, end := range w.Cables[i].Ends {
			if end.Port == 0 {
				w.Cables[i].Ends[side] = w.freePort(end.Node, item)
			}
		}
	}
	w.TiersByDistance()
	for n, s := range switches {
		w.Switches[n].Tier = cmp.Or(s.Tier, w.Switches[n].Tier)
	}
	return &w.Topology, keys
}

func (w *wiring) claim(v schema.Value, name string, node int) {
	if _, taken := w.nodes[name]; taken {
		v.Fail("two switches or hosts are named "+quantity.Quote(name), "give each a name of its own")
	}
	if !schema.UsableName(name) || strings.ContainsAny(name, "/,*?") {
		v.Fail(quantity.Quote(name)+" is not usable as a name", fmt.Sprintf("use 1 to %d printable characters, without / , * or ?", schema.MaxName))
	}
	w.nodes[name] = node
}

func (w *wiring) addHosts(s sim.NodeID, hosts scenario.SwitchHosts, v schema.Value) {
	for i := range hosts.Count {
		h := len(w.Hosts)
		name, guid := "host"+strconv.Itoa(h), explicitHostGUID+topology.GUID(2*h)
		if hosts.Names != nil {
			name = hosts.Names[i]
		}
		w.claim(v, name, -1)
		w.Hosts = append(w.Hosts, topology.Host{Name: name, Description: name, GUID: guid, PortGUID: guid + 1, Port: 1})
		w.Cables = append(w.Cables, topology.Cable{Ends: [2]sim.End{w.freePort(s, v), {Node: w.HostNode(h), Port: 1}}})
	}
}

func (w *wiring) freePort(s sim.NodeID, v schema.Value) sim.End {
	end := sim.End{Node: s, Port: 1}
	for w.used[end] {
		end.Port++
	}
	if int(end.Port) > w.Switches[s].Ports {
		v.Fail(fmt.Sprintf("all %d ports of %s are taken", w.Switches[s].Ports, quantity.Quote(w.Name(s))), "give it more ports, or fewer hosts and cables")
	}
	w.used[end] = true
	return end
}

// end finds SWITCH or SWITCH/PORT. Parallel cables take the ports from that one on.
func (w *wiring) end(v schema.Value, parallel int) sim.End {
	name, port, numbered := strings.Cut(v.Text(), "/")
	s, known := w.nodes[name]
	if !known {
		v.Fail("no switch is named "+quantity.Quote(name), "list it in fabric.switches; hosts are cabled there, by each switch's hosts")
	}
	end := sim.End{Node: sim.NodeID(s)}
	if !numbered {
		return end
	}
	number := schema.Count(1, w.Switches[s].Ports).Read(v.Part(port)) + parallel
	end.Port = units.Port(number)
	if number > w.Switches[s].Ports || w.used[end] {
		v.Fail(fmt.Sprintf("port %d of %s is not free", number, quantity.Quote(name)), "use another, or leave the port out for the lowest free one")
	}
	w.used[end] = true
	return end
}
