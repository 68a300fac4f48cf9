package topology

import (
	"cmp"
	"fmt"
	"sort"

	"github.com/ibchip/ibchip/internal/units"
)

// FatTreeSpec is a fat tree of equal chips. Only Ports is needed.
type FatTreeSpec struct {
	Ports            int     // of a chip, before any is split
	Hosts            int     // 0 is as many as fit
	Levels           int     // 2 or 3; 0 is the fewest that hold the hosts
	Oversubscription float64 // a leaf's bandwidth to hosts over that to spines, at most; 0 is 1
	Parallel         int     // cables between two switches that are joined; 0 is 1
	Split            bool    // each host port of a leaf is two 2x ports, as with HDR100
}

// fatTree is a spec with its defaults filled in and a leaf's ports shared out.
type fatTree struct {
	FatTreeSpec
	down, up int // whole ports of a leaf
}

// FatTree returns a fat tree whose leaves fill in order. With three levels,
// leaves and spines form pods, and spine i of every pod reaches the i-th group
// of cores. Only leaves are oversubscribed.
func FatTree(spec FatTreeSpec) (*Topology, error) {
	f := fatTree{FatTreeSpec: spec}
	if err := f.sharePorts(); err != nil {
		return nil, err
	}
	if err := f.fitHosts(); err != nil {
		return nil, err
	}
	return f.build(), nil
}

func (f *fatTree) sharePorts() error {
	f.Oversubscription, f.Parallel = cmp.Or(f.Oversubscription, 1), cmp.Or(f.Parallel, 1)
	if err := checkPorts("a fat tree", f.Ports, 2); err != nil {
		return err
	}
	if f.Parallel < 1 || f.Parallel > f.Ports/2 {
		return fmt.Errorf("chips of %d ports allow 1 to %d parallel cables, not %d", f.Ports, f.Ports/2, f.Parallel)
	}
	most := float64(f.Ports-f.Parallel) / float64(f.Parallel)
	if !(f.Oversubscription >= 1 && f.Oversubscription <= most) {
		return fmt.Errorf("leaves of %d ports with uplinks in groups of %d allow an oversubscription of 1 to %.4g, not %v",
			f.Ports, f.Parallel, most, f.Oversubscription)
	}
	for up := f.Parallel; ; up += f.Parallel {
		down := int(float64(up)*f.Oversubscription + 1e-9) // 15 x 1.4 must give 21
		if up+down > f.Ports {
			break
		}
		f.down, f.up = down, up
	}
	if f.leafPorts() > MaxPorts {
		return fmt.Errorf("splitting %d of a leaf's %d ports makes %d, and a switch numbers at most %d; use smaller chips",
			f.down, f.Ports, f.leafPorts(), MaxPorts)
	}
	return nil
}

func (f *fatTree) fitHosts() error {
	switch f.Levels {
	case 0:
		f.Levels = 2
		if f.Hosts > f.mostHosts(2) {
			f.Levels = 3
		}
	case 2, 3:
	default:
		return fmt.Errorf("a fat tree has 2 or 3 levels, not %d", f.Levels)
	}
	most := f.mostHosts(f.Levels)
	f.Hosts = cmp.Or(f.Hosts, most)
	if f.Hosts >= 1 && f.Hosts <= most {
		return nil
	}
	remedy := ""
	switch {
	case f.Hosts < 1:
	case most < f.mostLeaves(f.Levels)*f.leafHosts():
		remedy = fmt.Sprintf("; a subnet has %d LIDs for hosts and switches together", maxNodes)
	case f.Levels == 2 && f.Hosts <= f.mostHosts(3):
		remedy = fmt.Sprintf("; 3 levels take %d", f.mostHosts(3))
	case f.Parallel > 1:
		remedy = "; use fewer parallel cables"
	default:
		remedy = "; use larger chips or more oversubscription"
	}
	return fmt.Errorf("this fat tree of %d levels of %d-port chips takes 1 to %d hosts, not %d%s",
		f.Levels, f.Ports, most, f.Hosts, remedy)
}

// leafHosts returns the hosts of a full leaf.
func (f *fatTree) leafHosts() int {
	if f.Split {
		return 2 * f.down
	}
	return f.down
}

func (f *fatTree) leafPorts() int { return f.Ports - f.down + f.leafHosts() }

// leafSpines returns how many spines a leaf reaches.
func (f *fatTree) leafSpines() int { return f.up / f.Parallel }

// podLeaves returns how many leaves, and how many cores, a spine of three levels reaches.
func (f *fatTree) podLeaves() int { return f.Ports / 2 / f.Parallel }

func (f *fatTree) mostLeaves(levels int) int {
	if levels == 2 {
		return f.Ports / f.Parallel
	}
	return f.Ports / f.Parallel * f.podLeaves()
}

// mostHosts returns the most hosts for which there are both ports and LIDs.
func (f *fatTree) mostHosts(levels int) int {
	return sort.Search(f.mostLeaves(levels)*f.leafHosts(), func(hosts int) bool {
		leaves, spines, cores := f.switches(levels, hosts+1)
		return hosts+1+leaves+spines+cores > maxNodes
	})
}

func (f *fatTree) switches(levels, hosts int) (leaves, spines, cores int) {
	leaves = ceilDiv(hosts, f.leafHosts())
	if levels == 2 {
		return leaves, f.leafSpines(), 0
	}
	return leaves, ceilDiv(leaves, f.podLeaves()) * f.leafSpines(), f.leafSpines() * f.podLeaves()
}

func (f *fatTree) build() *Topology {
	var b builder
	nLeaves, nSpines, nCores := f.switches(f.Levels, f.Hosts)
	leaves := b.addTier(Leaf, nLeaves, f.leafPorts())
	spines := b.addTier(Spine, nSpines, f.Ports)
	cores := b.addTier(Core, nCores, f.Ports)
	for _, leaf := range leaves {
		b.addHosts(leaf, min(f.leafHosts(), f.Hosts-len(b.Hosts)), f.leafHosts())
	}
	if f.Split {
		for i := range b.Cables {
			b.Cables[i].Width = 2
		}
		for _, leaf := range leaves {
			for p := range f.leafHosts() {
				b.Switches[leaf].Halves = append(b.Switches[leaf].Halves, units.Port(p+1))
			}
		}
	}
	for i, leaf := range leaves {
		pod := 0
		if f.Levels == 3 {
			pod = i / f.podLeaves()
		}
		b.join(leaf, group(spines, pod, f.leafSpines()), f.Parallel)
	}
	if f.Levels == 3 {
		for i, spine := range spines {
			b.taken[spine] = units.Port(f.Ports / 2)
			b.join(spine, group(cores, i%f.leafSpines(), f.podLeaves()), f.Parallel)
		}
	}
	b.Regular = true
	return &b.Topology
}
