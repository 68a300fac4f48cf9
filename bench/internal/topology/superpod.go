package topology

import (
	"cmp"
	"fmt"
	"math/bits"

	"github.com/ibchip/ibchip/internal/units"
)

// rails is the adapters of a server. Adapter r goes to leaf r of the server's unit.
const rails = 8

// superPOD is a rail-optimised fabric. Half of a leaf's ports face a unit's servers.
type superPOD struct {
	ports, units, servers int
	// Without cores, every leaf reaches all spines. With them, a group of spines
	// serves one rail of groupUnits units, and each spine reaches one group of cores.
	spines, groupUnits    int // spines is per group
	coreGroups, coreGroup int // how many groups, and the cores in each
}

// SuperPODA100 returns a DGX A100 SuperPOD of 40-port chips, with 20 servers
// a unit. The default is 7 units.
func SuperPODA100(units int) (*Topology, error) {
	units = cmp.Or(units, 7)
	if units < 1 || units > 10 {
		return nil, fmt.Errorf("an A100 SuperPOD has 1 to 10 units, not %d", units)
	}
	p := superPOD{ports: 40, units: units, servers: 20 * units}
	if units < 6 {
		// Five spines a unit, but a leaf's 20 uplinks must divide evenly among them.
		p.spines = min(5*ceilPowerOfTwo(units), 20)
	} else {
		p.spines, p.groupUnits, p.coreGroups, p.coreGroup = 10, units, 2, 2*units
	}
	return p.build(), nil
}

// SuperPODH100 returns a DGX H100 SuperPOD of 64-port chips, with 32 servers a
// unit. Servers counts those of all units, and only the last may be short.
// Either number follows from the other; the default is 4 full units.
func SuperPODH100(units, servers int) (*Topology, error) {
	const unitServers, mostUnits = 32, 64
	if servers < 0 || servers > mostUnits*unitServers {
		return nil, fmt.Errorf("an H100 SuperPOD has 1 to %d servers, not %d", mostUnits*unitServers, servers)
	}
	needed := ceilDiv(servers, unitServers)
	units = cmp.Or(units, needed, 4)
	if units < 1 || units > mostUnits {
		return nil, fmt.Errorf("an H100 SuperPOD has 1 to %d units, not %d", mostUnits, units)
	}
	if servers != 0 && needed != units {
		return nil, fmt.Errorf("an H100 SuperPOD with units: %d has %d to %d servers in all, not %d, which needs units: %d",
			units, (units-1)*unitServers+1, units*unitServers, servers, needed)
	}
	p := superPOD{ports: 64, units: units, servers: cmp.Or(servers, units*unitServers)}
	if size := ceilPowerOfTwo(units); size <= 8 {
		p.spines = 4 * size
	} else {
		p.spines, p.groupUnits, p.coreGroups, p.coreGroup = min(size, 32), min(size, 32), size/8, 32
	}
	return p.build(), nil
}

func ceilPowerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }

func (p superPOD) build() *Topology {
	var b builder
	half, groups := p.ports/2, 1
	if p.coreGroups > 0 {
		groups = rails * ceilDiv(p.units, p.groupUnits)
	}
	leaves := b.addTier(Leaf, rails*p.units, p.ports)
	spines := b.addTier(Spine, groups*p.spines, p.ports)
	cores := b.addTier(Core, p.coreGroups*p.coreGroup, p.ports)
	for i, leaf := range leaves {
		firstServer, firstHost := i/rails*half, len(b.Hosts)
		b.addHosts(leaf, min(half, p.servers-firstServer), half)
		for s := range b.Hosts[firstHost:] {
			b.Hosts[firstHost+s].Description = fmt.Sprintf("server%d mlx5_%d", firstServer+s, i%rails)
		}
	}
	for i, leaf := range leaves {
		g := 0
		if p.coreGroups > 0 {
			g = i/rails/p.groupUnits*rails + i%rails
		}
		b.join(leaf, group(spines, g, p.spines), half/p.spines)
	}
	if p.coreGroups > 0 {
		for i, spine := range spines {
			b.taken[spine] = units.Port(half)
			b.join(spine, group(cores, i%p.coreGroups, p.coreGroup), 1)
		}
	}
	b.Regular = true
	return &b.Topology
}
