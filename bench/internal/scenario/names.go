package scenario

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// Names is what the keys of a late kind need to know of a fabric. Its methods return those kinds.
// A table that is only read early or printed takes a nil *Names.
type Names struct {
	Hosts, Switches *Directory
	Partitions      map[string]uint16 // by name, with 0 if several share it; nil if the fabric has none

	layout  *topology.Topology
	ports   int             // of the largest switch
	cableAt map[sim.End]int // made when it is first needed
}

// NewNames returns the names of a topology whose largest switch has so many ports.
func NewNames(t *topology.Topology, ports int) *Names {
	n := &Names{layout: t, ports: ports}
	n.Switches = n.directory("switch", 0, len(t.Switches))
	n.Hosts = n.directory("host", len(t.Switches), len(t.Hosts))
	return n
}

// directory lists count nodes from the first, and numbers them from 0.
func (n *Names) directory(noun string, first, count int) *Directory {
	return newDirectory(noun, count, func(i int) (name, description string) {
		i += first
		if i < len(n.layout.Switches) {
			return n.layout.Switches[i].Name, n.layout.Switches[i].Description
		}
		h := &n.layout.Hosts[i-len(n.layout.Switches)]
		return h.Name, h.Description
	})
}

// hostSet is numbers, ranges, names and patterns. The hosts are ascending, without repeats.
func (n *Names) hostSet() schema.Kind[[]int] {
	return schema.Late(schema.Custom(n.readHosts, func(hosts []int) any { return quantity.FormatHosts(hosts) }, commaList...))
}

func (n *Names) readHosts(v schema.Value) (hosts []int) {
	var numbers []string
	for _, part := range n.Hosts.parts(v) {
		if n.Hosts.isName(part) {
			hosts = append(hosts, n.Hosts.find(v, part)...)
		} else {
			numbers = append(numbers, part)
		}
	}
	if numbers != nil {
		numbered, err := quantity.ParseHosts(strings.Join(numbers, ","), len(n.layout.Hosts))
		v.Check(err, "")
		hosts = append(hosts, numbered...)
	}
	return SortedSet(hosts)
}

// host is one host, by number or by name.
func (n *Names) host() schema.Kind[int] {
	return schema.Late(schema.Custom(func(v schema.Value) int {
		if !v.Has(document.Scalar) || !n.Hosts.isName(v.Text()) {
			return schema.Count(0, len(n.layout.Hosts)-1).Read(v)
		}
		hosts := n.readHosts(v)
		if len(hosts) > 1 {
			v.Fail(fmt.Sprintf("%s stands for hosts %s", quantity.Quote(v.Text()), quantity.FormatHosts(hosts)), "name one of them")
		}
		return hosts[0]
	}, nil, schema.Scalar))
}

// switchSet is names and patterns.
func (n *Names) switchSet() schema.Kind[[]int] {
	return schema.Late(schema.Custom(func(v schema.Value) (switches []int) {
		for _, part := range n.Switches.parts(v) {
			switches = append(switches, n.Switches.find(v, part)...)
		}
		return SortedSet(switches)
	}, nil, commaList...))
}

// linkSet is hosts and SWITCH/PORT. It gives the numbers of their cables.
func (n *Names) linkSet() schema.Kind[[]int] {
	return schema.Late(schema.Custom(func(v schema.Value) (cables []int) {
		for _, part := range n.Hosts.parts(v) {
			slash, isHost := strings.LastIndex(part, "/"), n.Hosts.Nodes[part] != nil
			switch {
			case !isHost && n.Switches.Nodes[part] != nil:
				v.Fail(quantity.Quote(part)+" is a switch, not a link", "add a port, as in "+quantity.Quote(part+"/1")+", or use switch_down and switch_up")
			case !isHost && slash >= 0:
				cables = append(cables, n.readPort(v, part[:slash], part[slash+1:])...)
			default:
				for _, h := range n.readHosts(v.Part(part)) {
					c, _ := n.cable(sim.End{Node: n.layout.HostNode(h), Port: 1})
					cables = append(cables, c)
				}
			}
			if len(cables) > 2*len(n.layout.Cables) { // a set may name the same cables again and again
				cables = SortedSet(cables)
			}
		}
		return SortedSet(cables)
	}, nil, commaList...))
}

func (n *Names) readPort(v schema.Value, name, number string) (cables []int) {
	if n.Switches.Nodes[name] == nil && n.Hosts.Nodes[name] != nil {
		v.Fail(quantity.Quote(name)+" is a host, whose name alone stands for its link", "leave the port out")
	}
	for _, s := range n.Switches.find(v, name) {
		node := &n.layout.Switches[s]
		port := units.Port(schema.Count(1, node.Ports).Read(v.Part(number)))
		c, cabled := n.cable(sim.End{Node: sim.NodeID(s), Port: port})
		if !cabled {
			v.Fail(fmt.Sprintf("port %d of %s has no cable", port, quantity.Quote(node.Name)), "name one that has; ibchip fabric export lists them")
		}
		cables = append(cables, c)
	}
	return cables
}

func (n *Names) cable(at sim.End) (index int, found bool) {
	if n.cableAt == nil {
		n.cableAt = map[sim.End]int{}
		for c, cable := range n.layout.Cables {
			n.cableAt[cable.Ends[0]], n.cableAt[cable.Ends[1]] = c, c
		}
	}
	index, found = n.cableAt[at]
	return index, found
}

// Node is a host or a switch.
type Node struct {
	ID   sim.NodeID
	Name string
}

func (n *Names) nodeOf(id sim.NodeID) Node { return Node{id, n.layout.Name(id)} }

// readNode reads one host or switch. A name wins over a host's number, since the filled-in JSON has names.
func (n *Names) readNode(v schema.Value) Node {
	t, text := n.layout, v.Text()
	if n.Hosts.Nodes[text] == nil && n.Switches.Nodes[text] == nil && !n.Hosts.isName(text) {
		return n.nodeOf(t.HostNode(schema.Count(0, len(t.Hosts)-1).Read(v)))
	}
	found := SortedSet(n.directory("host or switch", 0, len(t.Switches)+len(t.Hosts)).find(v, text))
	if len(found) > 1 {
		v.Fail(fmt.Sprintf("%s stands for %d nodes", quantity.Quote(text), len(found)), "name one, such as "+quantity.Quote(t.Name(sim.NodeID(found[0]))))
	}
	return n.nodeOf(sim.NodeID(found[0]))
}

// partition is a name or a P_Key. It gives the key without its membership bit.
func (n *Names) partition() schema.Kind[uint16] {
	return schema.Late(schema.Custom(func(v schema.Value) uint16 {
		text := v.Text()
		key, named := n.Partitions[text]
		switch {
		case n.Partitions == nil:
			v.Fail("the fabric has no partitions", "give fabric.partitions, or remove the key")
		case named && key == 0:
			v.Fail("several partitions have this name", "give the P_Key")
		case named:
			return key
		case text == "" || text[0] > '9':
			var names []string
			for name := range n.Partitions {
				names = append(names, document.Printable(name))
			}
			v.Fail("no partition is named "+quantity.Quote(text), schema.OneOf(text, slices.Sorted(slices.Values(names))))
		}
		return readPartitionKey(v)
	}, printHex, schema.Scalar))
}

func printHex[T ~uint16](n T) any { return fmt.Sprintf("%#x", uint16(n)) }

// SortedSet sorts numbers in place, and drops repeats.
func SortedSet(numbers []int) []int {
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

const maxPatterns = 256 // in one set, since each is tried on every name

// Directory finds hosts, or switches, by what they are called.
type Directory struct {
	Nodes   map[string][]int
	Example string // a name to show in messages
	noun    string
}

// newDirectory files each node under its name, its description and that description's
// first word, which by custom is the server. Names go first and are not shared.
func newDirectory(noun string, count int, node func(int) (name, description string)) *Directory {
	d := &Directory{noun: noun, Nodes: make(map[string][]int, count)}
	own := make(map[string]bool, count)
	for i := range count {
		name, _ := node(i)
		d.Nodes[name], own[name] = []int{i}, true
	}
	for i := range count {
		_, description := node(i)
		server, _, _ := strings.Cut(description, " ")
		for _, alias := range slices.Compact([]string{description, server}) {
			if alias != "" && !own[alias] {
				d.Nodes[alias] = append(d.Nodes[alias], i)
			}
		}
	}
	if count > 0 {
		d.Example, _ = node(0)
	}
	return d
}

func (d *Directory) isPattern(text string) bool {
	return d.Nodes[text] == nil && strings.ContainsAny(text, "*?")
}

// isName reports whether a part of a host set is a name or a pattern. Where a name looks like a number, the number wins.
func (d *Directory) isName(part string) bool {
	if strings.Trim(part, "0123456789- ") == "" || strings.EqualFold(part, "all") {
		return false
	}
	return d.Nodes[part] != nil || d.isPattern(part) || part[0] > '9'
}

// find returns the nodes of a name, or of a pattern with * and ?. It fails if there are none.
func (d *Directory) find(v schema.Value, text string) []int {
	found := d.Nodes[text]
	if d.isPattern(text) {
		pattern, err := regexp.Compile("^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(text)) + "$")
		for name, nodes := range d.Nodes {
			if err == nil && pattern.MatchString(name) {
				found = append(found, nodes...)
			}
		}
	}
	if found == nil {
		remedy := "use a name such as " + quantity.Quote(d.Example) + ", or a pattern with * and ?"
		if near := schema.Nearest(text, slices.Sorted(maps.Keys(d.Nodes))); near != "" {
			remedy = "did you mean " + quantity.Quote(near) + "?"
		}
		v.Fail(fmt.Sprintf("no %s is named %s", d.noun, quantity.Quote(text)), remedy)
	}
	return found
}

// parts cuts a set at its commas, except inside a known name.
func (d *Directory) parts(v schema.Value) (parts []string) {
	for _, item := range v.Items() {
		if d.Nodes[item.Text()] != nil {
			parts = append(parts, item.Text())
			continue
		}
		for part := range strings.SplitSeq(item.Text(), ",") {
			parts = append(parts, strings.TrimSpace(part))
		}
	}
	if n := len(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return !d.isPattern(part) })); n > maxPatterns {
		v.Fail(fmt.Sprintf("it has %d patterns, and the limit is %d", n, maxPatterns), "use fewer and wider ones")
	}
	return parts
}
