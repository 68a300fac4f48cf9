package topology

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
)

// Validate returns the first contradiction in t, with the lines involved if it
// came from a file. Peers and InferTiers need a valid topology. A fabric in
// several pieces is valid: its hosts are only unreachable.
func (t *Topology) Validate() error {
	if len(t.Switches) == 0 {
		return t.errorAt(nil, "the fabric has no switch")
	}
	if nodes := len(t.Switches) + len(t.Hosts); nodes > maxNodes {
		return t.errorAt(nil, "%d switches and hosts are more than the %d LIDs of a subnet", nodes, maxNodes)
	}
	if err := t.validateNodes(); err != nil {
		return err
	}
	return t.validateCables()
}

func (t *Topology) validateNodes() error {
	nodes := t.HostNode(len(t.Hosts))
	names, guids := make(map[string]sim.NodeID, nodes), make(map[GUID]sim.NodeID, nodes)
	for node := range nodes {
		name := t.Name(node)
		line, guid := t.identity(node)
		if name == "" {
			return t.errorAt([]int{line}, "a switch or host has no name")
		}
		if other, ok := names[name]; ok {
			otherLine, _ := t.identity(other)
			return t.errorAt([]int{otherLine, line}, "two nodes are named %q; rename one", name)
		}
		if other, ok := guids[guid]; ok && guid != 0 {
			otherLine, _ := t.identity(other)
			return t.errorAt([]int{otherLine, line}, "%q and %q both have GUID 0x%016x", t.Name(other), name, uint64(guid))
		}
		names[name], guids[guid] = node, node
	}
	for _, sw := range t.Switches {
		if sw.Ports < 1 || sw.Ports > MaxPorts {
			return t.errorAt([]int{sw.Line}, "%q has %d ports; a switch has 1 to %d", sw.Name, sw.Ports, MaxPorts)
		}
		for _, p := range sw.Halves {
			if p < 1 || int(p) > sw.Ports {
				return t.errorAt([]int{sw.Line}, "%q has ports 1 to %d, so port %d cannot be split", sw.Name, sw.Ports, p)
			}
		}
	}
	return nil
}

// identity returns where a node is defined, and the GUID that no other may have.
func (t *Topology) identity(node sim.NodeID) (line int, guid GUID) {
	if t.IsSwitch(node) {
		return t.Switches[node].Line, t.Switches[node].GUID
	}
	host := &t.Hosts[int(node)-len(t.Switches)]
	return host.Line, host.PortGUID
}

func (t *Topology) validateCables() error {
	cables := make([][]*Cable, t.HostNode(len(t.Hosts))) // by node and port, from port 1
	for node := range cables {
		ports := 1
		if node < len(t.Switches) {
			ports = t.Switches[node].Ports
		}
		cables[node] = make([]*Cable, ports)
	}
	for i := range t.Cables {
		c := &t.Cables[i]
		for _, end := range c.Ends {
			if end.Node < 0 || end.Node >= t.HostNode(len(t.Hosts)) {
				return t.errorAt([]int{c.Line}, "a cable ends at node %d, which does not exist", end.Node)
			}
			if ports := len(cables[end.Node]); end.Port < 1 || int(end.Port) > ports {
				return t.errorAt([]int{c.Line}, "%q has no port %d; its last is %d", t.Name(end.Node), end.Port, ports)
			}
			if other := cables[end.Node][end.Port-1]; other != nil {
				return t.errorAt([]int{other.Line, c.Line}, "two cables end on port %d of %q; remove one", end.Port, t.Name(end.Node))
			}
			cables[end.Node][end.Port-1] = c
		}
		if first := c.Ends[0].Node; !t.IsSwitch(first) {
			return t.errorAt([]int{c.Line}, "the cable from %q to %q must start at a switch", t.Name(first), t.Name(c.Ends[1].Node))
		}
	}
	for h, host := range t.Hosts {
		if cables[t.HostNode(h)][0] == nil {
			return t.errorAt([]int{host.Line}, "host %q has no cable; join it to a switch", host.Name)
		}
	}
	return nil
}

// errorAt puts the file and up to two of its lines, where known, before a message.
func (t *Topology) errorAt(lines []int, format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	lines = slices.Compact(slices.DeleteFunc(lines, func(line int) bool { return line == 0 }))
	switch len(lines) {
	case 1:
		message = fmt.Sprintf("line %d: %s", lines[0], message)
	case 2:
		message = fmt.Sprintf("lines %d and %d: %s", lines[0], lines[1], message)
	}
	if t.File != "" {
		message = t.File + ": " + message
	}
	return errors.New(message)
}
