package fabric

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/subnet"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// Route is a packet's way through the tables.
type Route struct {
	Source      Address `json:"source"`
	Destination Address `json:"destination"`
	Hops        []Hop   `json:"hops"`
	Problem     string  `json:"problem,omitempty"` // why the hops end short of the destination, if they do
}

// Address is a LID and the host or switch that has it.
type Address struct {
	Name string `json:"name"`
	LID  uint16 `json:"lid"`
}

// Hop is a way through one switch. Port 0 is the switch itself.
type Hop struct {
	GUID    string `json:"guid"` // 0x and 16 digits
	Name    string `json:"name"`
	InPort  int    `json:"in_port"`
	OutPort int    `json:"out_port"`
	// Choices is the ports that adaptive routing may take. OutPort, the table's, is one of them.
	Choices []int `json:"choices,omitempty"`
}

// Route follows the tables between two hosts or switches. Each is given by its LID
// (decimal, or hexadecimal after 0x), its name, its GUID or its description.
// A packet that does not arrive is no error: see Route.Problem.
func (f *Fabric) Route(from, to string) (Route, error) {
	tables, err := f.routes()
	if err != nil {
		return Route{}, err
	}
	source, err := f.address(from)
	if err != nil {
		return Route{}, err
	}
	destination, err := f.address(to)
	if err != nil {
		return Route{}, err
	}
	return f.trace(tables, source, destination)
}

func (f *Fabric) trace(tables subnet.Tables, from, to Address) (Route, error) {
	route := Route{Source: from, Destination: to, Hops: []Hop{}}
	hops, err := subnet.Trace(f.topology, tables.LFTs, units.LID(from.LID), units.LID(to.LID))
	if errors.Is(err, subnet.ErrUnknownLID) {
		return Route{}, err
	} else if err != nil {
		route.Problem = err.Error()
	}
	for _, hop := range hops {
		h := f.hop(hop)
		for _, port := range tables.Choices(hop.Switch, units.LID(to.LID)) {
			h.Choices = append(h.Choices, int(port))
		}
		route.Hops = append(route.Hops, h)
	}
	return route, nil
}

func (f *Fabric) hop(h subnet.Hop) Hop {
	sw := &f.topology.Switches[h.Switch]
	return Hop{GUID: fmt.Sprintf("0x%016x", uint64(sw.GUID)), Name: sw.Name, InPort: int(h.In), OutPort: int(h.Out)}
}

// number reads a LID or a GUID. Leading zeros do not mean octal.
func number(text string) (uint64, bool) {
	base := 10
	if digits, ok := strings.CutPrefix(strings.ToLower(text), "0x"); ok {
		text, base = digits, 16
	}
	n, err := strconv.ParseUint(text, base, 64)
	return n, err == nil
}

func (f *Fabric) address(text string) (Address, error) {
	t := f.topology
	if n, ok := number(text); ok && n <= uint64(units.PermissiveLID) {
		return owner(t, units.LID(n))
	}
	node, err := find(t, text, t.HostNode(len(t.Hosts)), "host or switch")
	if err != nil {
		return Address{}, err
	}
	if t.IsSwitch(node) {
		return Address{t.Name(node), uint16(t.Switches[node].LID)}, nil
	}
	return Address{t.Name(node), uint16(t.Hosts[int(node)-len(t.Switches)].LID)}, nil
}

func owner(t *topology.Topology, lid units.LID) (Address, error) {
	for _, h := range t.Hosts {
		if lid >= h.LID && int(lid-h.LID) < 1<<h.LMC {
			return Address{h.Name, uint16(lid)}, nil
		}
	}
	for _, sw := range t.Switches {
		if lid == sw.LID || sw.Aggregation != nil && lid == sw.Aggregation.LID {
			return Address{sw.Name, uint16(lid)}, nil
		}
	}
	return Address{}, fmt.Errorf("no host or switch has LID %d; give another LID, or a name such as %q", lid, lastName(t))
}

func lastName(t *topology.Topology) string { return t.Name(t.HostNode(len(t.Hosts)) - 1) }

// find returns the node below limit that has a name, or else the only one with
// that GUID, description, or first word of its description, which is a server's name.
func find(t *topology.Topology, text string, limit sim.NodeID, kind string) (sim.NodeID, error) {
	guid, isGUID := number(text)
	var found []sim.NodeID
	for node := range limit {
		if t.Name(node) == text {
			return node, nil
		}
		var description string
		var id topology.GUID
		if t.IsSwitch(node) {
			description, id = t.Switches[node].Description, t.Switches[node].GUID
		} else {
			h := &t.Hosts[int(node)-len(t.Switches)]
			description, id = h.Description, h.PortGUID
		}
		if isGUID && uint64(id) == guid || text != "" && strings.HasPrefix(description+" ", text+" ") {
			found = append(found, node)
		}
	}
	switch len(found) {
	case 0:
		return 0, fmt.Errorf("there is no %s %q; give a name such as %q, or a GUID", kind, text, t.Name(limit-1))
	case 1:
		return found[0], nil
	}
	return 0, fmt.Errorf("%q fits %d nodes; give the name of one, such as %q or %q", text, len(found), t.Name(found[0]), t.Name(found[1]))
}
