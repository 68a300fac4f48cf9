package topology

import (
	"cmp"
	"fmt"
)

// Single returns one switch with host h on port h+1. With hosts 0, every port has one.
func Single(ports, hosts int) (*Topology, error) {
	if err := checkPorts("a single switch", ports, 2); err != nil {
		return nil, err
	}
	hosts = cmp.Or(hosts, ports)
	if hosts < 1 || hosts > ports {
		return nil, fmt.Errorf("a switch of %d ports takes 1 to %d hosts, not %d; a fat tree takes more", ports, ports, hosts)
	}
	var b builder
	b.addHosts(b.addSwitches("switch", Leaf, 1, ports)[0], hosts, hosts)
	return &b.Topology, nil
}

// Director returns a 648-port director: 36 leaf and 18 spine chips of 36 ports.
func Director() (*Topology, error) {
	return FatTree(FatTreeSpec{Ports: 36, Hosts: 648, Levels: 2})
}

// Ring returns switches in a circle, with hosts spread evenly over them. Each
// switch's last port but one leads to the next switch's last port. The defaults
// are one host a switch and five switches, the fewest on which shortest paths
// must form a credit loop.
func Ring(ports, switches, hosts int) (*Topology, error) {
	if err := checkPorts("a ring", ports, 3); err != nil {
		return nil, err
	}
	switches = cmp.Or(switches, 5)
	if switches < 3 || switches > maxNodes/2 {
		return nil, fmt.Errorf("a ring has 3 to %d switches, not %d", maxNodes/2, switches)
	}
	hosts = cmp.Or(hosts, switches)
	if most := min(switches*(ports-2), maxNodes-switches); hosts < 1 || hosts > most {
		return nil, fmt.Errorf("a ring of %d switches of %d ports takes 1 to %d hosts, not %d", switches, ports, most, hosts)
	}
	var b builder
	ring := b.addSwitches("switch", Leaf, switches, ports)
	for i, sw := range ring {
		b.addHosts(sw, ceilDiv(hosts-i, switches), ports-2)
	}
	for i, sw := range ring {
		b.Cables = append(b.Cables, Cable{})
		b.Cables[hosts+i].Ends[0] = b.nextPort(sw)
	}
	for i := range ring {
		b.Cables[hosts+i].Ends[1] = b.nextPort(ring[(i+1)%switches])
	}
	return &b.Topology, nil
}
