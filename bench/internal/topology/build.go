package topology

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// MaxPorts is the most ports that a switch can number.
const MaxPorts = int(units.NoPort) - 1

// maxNodes is the most switches and hosts in a subnet, since each needs a LID.
const maxNodes = int(units.MaxUnicastLID)

// Invented GUIDs have the locally administered bit set, so they are no vendor's.
const (
	firstSwitchGUID GUID = 0x0200000100000010
	firstHostGUID   GUID = 0x0200000200000010
	guidStep             = 0x10
)

// builder cables a topology, always on a switch's lowest free port.
// All switches must be added before the first host.
type builder struct {
	Topology
	taken []units.Port // by switch, the highest port given out
}

// addSwitches adds prefix0, prefix1 and so on, and returns their nodes.
func (b *builder) addSwitches(prefix string, tier Tier, count, ports int) []sim.NodeID {
	nodes := make([]sim.NodeID, count)
	for i := range nodes {
		nodes[i] = sim.NodeID(len(b.Switches))
		name := fmt.Sprint(prefix, i)
		b.Switches = append(b.Switches, Switch{
			Name: name, Description: name, Tier: tier, Ports: ports,
			GUID: firstSwitchGUID + GUID(nodes[i])*guidStep,
		})
		b.taken = append(b.taken, 0)
	}
	return nodes
}

func (b *builder) addTier(tier Tier, count, ports int) []sim.NodeID {
	return b.addSwitches(string(tier), tier, count, ports)
}

func (b *builder) nextPort(sw sim.NodeID) sim.End {
	b.taken[sw]++
	return sim.End{Node: sw, Port: b.taken[sw]}
}

// addHosts puts hosts on a switch and keeps its first slots ports for hosts,
// so that a part-filled leaf has its uplinks where the others have theirs.
func (b *builder) addHosts(sw sim.NodeID, hosts, slots int) {
	for range hosts {
		h := len(b.Hosts)
		name, guid := fmt.Sprint("host", h), firstHostGUID+GUID(h)*guidStep
		b.Hosts = append(b.Hosts, Host{Name: name, Description: name, GUID: guid, PortGUID: guid + 1, Port: 1})
		b.Cables = append(b.Cables, Cable{Ends: [2]sim.End{b.nextPort(sw), {Node: b.HostNode(h), Port: 1}}})
	}
	b.taken[sw] = units.Port(slots)
}

// join lays parallel cables from a switch to each of some others.
func (b *builder) join(from sim.NodeID, to []sim.NodeID, parallel int) {
	for _, other := range to {
		for range parallel {
			b.Cables = append(b.Cables, Cable{Ends: [2]sim.End{b.nextPort(from), b.nextPort(other)}})
		}
	}
}

// group returns the i-th run of size nodes.
func group(nodes []sim.NodeID, i, size int) []sim.NodeID { return nodes[i*size : (i+1)*size] }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func checkPorts(shape string, ports, least int) error {
	if ports < least || ports > MaxPorts {
		return fmt.Errorf("%s needs chips of %d to %d ports, not %d", shape, least, MaxPorts, ports)
	}
	return nil
}
