// Package selection says which ports and which time a capture or waveform covers.
package selection

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// Selection is some cabled switch ports and a stretch of time.
type Selection struct {
	Ports       []sim.End      // in order of node and port
	Chosen      bool           // the user named the ports
	From, Until units.Duration // from time zero; Until is not included
}

// Forever is the Until of a selection with no end.
const Forever = 1000 * units.Second

// Ports reads a list such as "1-4,7", "host3", "leaf0" or "leaf0/1-8,leaf1/3".
// A host stands for the switch port that it is on. An empty list is every cabled port.
func Ports(n *sim.Network, list string) ([]sim.End, error) {
	d := newDirectory(n)
	if strings.TrimSpace(list) == "" {
		return sorted(slices.Collect(maps.Keys(d.cabled))), nil
	}
	var ports []sim.End
	for pieces := strings.Split(list, ","); len(pieces) > 0; {
		// A name may hold commas, so the longest item that means something is taken.
		for count := min(d.mostCommas+1, len(pieces)); ; count-- {
			named, err := d.item(strings.TrimSpace(strings.Join(pieces[:count], ",")))
			if err == nil {
				ports, pieces = append(ports, named...), pieces[count:]
				break
			}
			if count == 1 || !errors.Is(err, errNoName) {
				return nil, err
			}
		}
	}
	return sorted(ports), nil
}

var errNoName = errors.New("names no port")

// directory finds a network's switch ports by name.
type directory struct {
	net        *sim.Network
	cabled     map[sim.End]bool
	ports      map[string][]sim.End // by the name of a host or a switch
	switches   map[string]sim.NodeID
	mostCommas int
}

func newDirectory(n *sim.Network) *directory {
	d := &directory{net: n, cabled: map[sim.End]bool{}, ports: map[string][]sim.End{}, switches: map[string]sim.NodeID{}}
	for _, l := range n.Links {
		for i, end := range l.Ends {
			name := strings.TrimSpace(n.Name(end.Node))
			if n.IsSwitch(end.Node) {
				d.cabled[end], d.switches[name] = true, end.Node
			} else {
				end = l.Ends[1-i]
			}
			d.ports[name], d.mostCommas = append(d.ports[name], end), max(d.mostCommas, strings.Count(name, ","))
		}
	}
	return d
}

// item reads a name, "3", "1-4", or either of the last two after "switch/".
func (d *directory) item(item string) ([]sim.End, error) {
	if ports, found := d.ports[item]; found {
		return ports, nil
	}
	n, numbers := d.net, item
	node, known := sim.NodeID(0), len(n.Switches) == 1
	if slash := strings.LastIndex(item, "/"); slash >= 0 {
		node, known = d.switches[strings.TrimSpace(item[:slash])]
		numbers = item[slash+1:]
	}
	low, high, isRange := strings.Cut(numbers, "-")
	if !isRange {
		high = low
	}
	first, badFirst := strconv.Atoi(strings.TrimSpace(low))
	last, badLast := strconv.Atoi(strings.TrimSpace(high))
	if !known || badFirst != nil || badLast != nil || last < first {
		return nil, fmt.Errorf("%s %w; write a host, a switch, or ports as in %s/1-4",
			quantity.Quote(item), errNoName, n.Switches[0].Name)
	}
	var ports []sim.End
	for port := first; port <= last; port++ {
		end := sim.End{Node: node, Port: units.Port(port)}
		if port > sim.MaxPorts || !d.cabled[end] {
			return nil, fmt.Errorf("%s has no cabled port %d; its ports count from 1 to %d",
				n.Name(node), port, len(n.Switches[node].Ports))
		}
		ports = append(ports, end)
	}
	return ports, nil
}

func sorted(ports []sim.End) []sim.End {
	slices.SortFunc(ports, func(a, b sim.End) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Port, b.Port))
	})
	return slices.Compact(ports)
}
