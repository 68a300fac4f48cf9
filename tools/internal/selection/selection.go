// Package selection says which ports and which time a capture or waveform covers.
package selection

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// Selection is some cabled switch ports and a stretch of time.
type Selection struct {
	Ports       []model.End    // in order of node and port
	Chosen      bool           // the user named the ports
	From, Until units.Duration // from time zero; Until is not included
}

// Forever is the Until of a selection with no end.
const Forever = 1000 * units.Second

// Ports reads a list such as "1-4,7", "host3", "leaf0" or "leaf0/1-8,leaf1/3".
// A host stands for the switch port that it is on. An empty list is every cabled port.
func Ports(n *model.Network, list string) ([]model.End, error) {
	cabled, byHost := map[model.End]bool{}, map[string]model.End{}
	var all []model.End
	for _, l := range n.Links {
		for i, end := range l.Ends {
			if n.IsSwitch(end.Node) {
				cabled[end], all = true, append(all, end)
			} else {
				byHost[n.Name(end.Node)] = l.Ends[1-i]
			}
		}
	}
	if strings.TrimSpace(list) == "" {
		return sorted(all), nil
	}
	var ports []model.End
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		if end, found := byHost[item]; found {
			ports = append(ports, end)
			continue
		}
		if node := switchNamed(n, item); node >= 0 {
			ports = append(ports, slices.DeleteFunc(slices.Clone(all), func(e model.End) bool { return e.Node != node })...)
			continue
		}
		numbered, err := portRange(n, item, cabled)
		if err != nil {
			return nil, err
		}
		ports = append(ports, numbered...)
	}
	return sorted(ports), nil
}

func switchNamed(n *model.Network, name string) model.Node {
	for i := range n.Switches {
		if n.Switches[i].Name == name {
			return model.Node(i)
		}
	}
	return -1
}

// portRange reads "3", "1-4" or either of them after "switch/".
func portRange(n *model.Network, item string, cabled map[model.End]bool) ([]model.End, error) {
	node, numbers := model.Node(0), item
	if slash := strings.LastIndex(item, "/"); slash >= 0 {
		node, numbers = switchNamed(n, item[:slash]), item[slash+1:]
	} else if len(n.Switches) > 1 {
		node = -1
	}
	low, high, isRange := strings.Cut(numbers, "-")
	if !isRange {
		high = low
	}
	first, badFirst := strconv.Atoi(strings.TrimSpace(low))
	last, badLast := strconv.Atoi(strings.TrimSpace(high))
	if node < 0 || badFirst != nil || badLast != nil || last < first {
		return nil, fmt.Errorf("%s names no port; write a host, a switch, or ports as in %s/1-4",
			quantity.Quote(item), n.Switches[0].Name)
	}
	var ports []model.End
	for port := first; port <= last; port++ {
		end := model.End{Node: node, Port: units.Port(port)}
		if port > model.MaxPorts || !cabled[end] {
			return nil, fmt.Errorf("%s has no cabled port %d; its ports count from 1 to %d",
				n.Name(node), port, len(n.Switches[node].Ports))
		}
		ports = append(ports, end)
	}
	return ports, nil
}

func sorted(ports []model.End) []model.End {
	slices.SortFunc(ports, func(a, b model.End) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Port, b.Port))
	})
	return slices.Compact(ports)
}
