package scenario

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// Bases of the GUIDs of an explicit fabric, with the bit set that marks them as locally assigned.
const (
	explicitSwitchGUID topology.GUID = 0x0200_0001_0000_0000
	explicitHostGUID   topology.GUID = 0x0200_0002_0000_0000
)

var (
	switchSchema = schemaOf("name", "ports", "tier", "hosts")
	cableSchema  = schemaOf(append([]string{"from", "to", "count"}, namesOf(linkKeys)...)...)
)

func schemaOf(keys ...string) *schema {
	s := &schema{}
	s.addAll(keys)
	return s
}

// A wiring builds the topology of fabric.switches and fabric.cables.
type wiring struct {
	topology.Topology
	nodes map[string]int // by name: the switch, or -1 for a host
	used  map[sim.End]bool
	keys  map[int]layer // by cable
	from  []value       // by cable
}

// section returns an item as a mapping with known keys, and whether it is one.
func (s *schema) section(item value) bool {
	if item.node.Kind != document.Mapping {
		return false
	}
	s.checkSection(item)
	return true
}

// readExplicit gives out the ports that cables name, then the lowest free ones to hosts, then to the other cables.
func (r *resolver) readExplicit(v value) *topology.Topology {
	w := &wiring{nodes: map[string]int{}, used: map[sim.End]bool{}, keys: map[int]layer{}}
	list, cables := v.get("switches"), v.get("cables")
	if !list.given() || list.node.Kind != document.List {
		list.fail("an explicit fabric needs a list of switches", "write it like [{name: a, hosts: 2}, {name: b, hosts: 2}]")
		return nil
	}
	items := list.items()
	for _, item := range items {
		w.addSwitch(item, r.Chip.Ports)
	}
	if cables.given() && (cables.node.Kind != document.List || len(cables.node.Children) > 0) {
		for _, item := range cables.items() {
			if v.report.err == nil {
				w.addCables(item)
			}
		}
	}
	between := len(w.Cables)
	for s, item := range items {
		if v.report.err == nil {
			w.addHosts(sim.NodeID(s), item.get("hosts"))
		}
	}
	for i := range between {
		for side, end := range w.Cables[i].Ends {
			if end.Port == 0 && v.report.err == nil {
				w.Cables[i].Ends[side] = w.freePort(end.Node, w.from[i])
			}
		}
	}
	if v.report.err != nil {
		return nil
	}
	given := slices.Clone(w.Switches)
	w.InferTiers()
	for s := range given {
		if given[s].Tier != "" {
			w.Switches[s].Tier = given[s].Tier
		}
	}
	r.cableKeys = w.keys
	return &w.Topology
}

func (w *wiring) claim(v value, name string, node int) {
	if _, taken := w.nodes[name]; taken {
		v.fail("two switches or hosts are named "+quantity.Quote(name), "give each a name of its own")
	}
	if !usableName(name) || strings.ContainsAny(name, "/,*?") {
		v.fail(quantity.Quote(name)+" is not usable as a name", fmt.Sprintf("use 1 to %d printable characters, without / , * or ?", maxName))
	}
	w.nodes[name] = node
}

func (w *wiring) addSwitch(item value, ports int) {
	at, n := item, len(w.Switches)
	if switchSchema.section(item) {
		at = item.get("name")
	}
	name, given := at.text()
	if !given {
		name = "switch" + strconv.Itoa(n)
	}
	w.claim(at, name, n)
	w.Switches = append(w.Switches, topology.Switch{
		Name: name, Description: name, GUID: explicitSwitchGUID + topology.GUID(n), Tier: choose(item.get("tier"), "", tiers...),
		Ports: item.get("ports").count(ports, sim.MinPorts, sim.MaxPorts),
	})
}

func (w *wiring) addHosts(s sim.NodeID, v value) {
	var names []string
	if v.given() && v.node.Kind == document.List {
		for _, item := range v.items() {
			name, _ := item.text()
			names = append(names, name)
		}
	} else {
		for i := range v.count(0, 0, sim.MaxPorts) {
			names = append(names, "host"+strconv.Itoa(len(w.Hosts)+i))
		}
	}
	for _, name := range names {
		h := len(w.Hosts)
		guid := explicitHostGUID + topology.GUID(2*h)
		w.claim(v, name, -1)
		w.Hosts = append(w.Hosts, topology.Host{Name: name, Description: name, GUID: guid, PortGUID: guid + 1, Port: 1})
		w.Cables = append(w.Cables, topology.Cable{Ends: [2]sim.End{w.freePort(s, v), {Node: w.HostNode(h), Port: 1}}})
	}
}

func (w *wiring) freePort(s sim.NodeID, v value) sim.End {
	for port := range w.Switches[s].Ports {
		if end := (sim.End{Node: s, Port: units.Port(port + 1)}); !w.used[end] {
			w.used[end] = true
			return end
		}
	}
	v.fail(fmt.Sprintf("all %d ports of %s are taken", w.Switches[s].Ports, quantity.Quote(w.Name(s))), "give it more ports, or fewer hosts and cables")
	return sim.End{}
}

func (w *wiring) addCables(item value) {
	ends := []value{item.get("from"), item.get("to")}
	var keys layer
	if !cableSchema.section(item) {
		ends = item.items()
	} else if slices.ContainsFunc(linkKeys, func(k portKey) bool { return item.get(k.name).given() }) {
		keys = readLayer(item, linkKeys)
	}
	if len(ends) != 2 || !ends[0].given() || !ends[1].given() {
		item.fail("a cable needs two ends", "write each like [a, b], [a/3, b/1] or {from: a, to: b, length: 30m}")
		return
	}
	for i := range item.get("count").count(1, 1, sim.MaxPorts) {
		if keys != nil {
			w.keys[len(w.Cables)] = keys
		}
		w.Cables, w.from = append(w.Cables, topology.Cable{Ends: [2]sim.End{w.end(ends[0], i), w.end(ends[1], i)}}), append(w.from, item)
	}
}

// end reads SWITCH or SWITCH/PORT. Parallel cables take the ports from that one on.
func (w *wiring) end(v value, parallel int) sim.End {
	text, _ := v.text()
	name, port, numbered := strings.Cut(text, "/")
	s, known := w.nodes[name]
	if !known {
		v.fail("no switch is named "+quantity.Quote(name), "list it in fabric.switches; hosts are cabled there, by each switch's hosts")
	}
	end := sim.End{Node: sim.NodeID(s)}
	if !numbered || !known {
		return end
	}
	number := v.part(port).count(1, 1, w.Switches[s].Ports) + parallel
	end.Port = units.Port(number)
	if number > w.Switches[s].Ports || w.used[end] {
		v.fail(fmt.Sprintf("port %d of %s is not free", number, quantity.Quote(name)), "use another, or leave the port out for the lowest free one")
	}
	w.used[end] = true
	return end
}
