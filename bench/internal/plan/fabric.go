package plan

import (
	"fmt"
	"iter"
	"strconv"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/subnet"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// NoHost stands for the host of a LID that has no route.
const NoHost = scenario.NoHost

// Fabric is the topology, its addresses and its routes.
type Fabric struct {
	scenario.Fabric

	// Plans share these three, so nobody may change them.
	Layout   *topology.Topology
	Tables   topology.LFTs  // nil for Single
	Adaptive []sim.Adaptive // by switch; nil for static routing

	Policy subnet.Policy // that made the tables; its engine is "" if they were read, and for Single

	Addresses []Address  // by host
	PKeys     [][]uint16 // by host; nil without partitions

	conf       *conf         // nil without an opensm.conf
	routed     subnet.Tables // before replays add their LIDs
	routedBy   schema.Value  // the key that chose the engine or the tables
	complete   bool          // the tables are known to join all hosts
	tableFiles []string      // that lfts stands for
	peers      topology.Peers
	owners     []int                // by LID
	cableKeys  map[int]schema.Value // by cable of an explicit fabric: its item, if that has link keys
}

// Address is a host's LIDs.
type Address struct {
	Base units.LID
	Mask units.LID // of the bits that choose a path
}

// Path returns the LID that a connection uses.
func (a Address) Path(connection uint32) units.LID { return a.Base + units.LID(connection)&a.Mask }

// LID returns the first address of host h.
func (f *Fabric) LID(h int) units.LID { return f.Addresses[h].Base }

// Attachment returns the switch port of host h.
func (f *Fabric) Attachment(h int) sim.End { return f.peers[f.Layout.HostNode(h)][1] }

// owner returns the host that has a LID, or NoHost.
func (f *Fabric) owner(lid units.LID) int {
	if int(lid) >= len(f.owners) {
		return NoHost
	}
	return f.owners[lid]
}

func (f *Fabric) adoptLayout(t *topology.Topology) {
	f.Layout, f.Hosts, f.peers = t, len(t.Hosts), t.Peers()
	for h := range t.Hosts {
		a := Address{t.Hosts[h].LID, 1<<t.Hosts[h].LMC - 1}
		f.Addresses = append(f.Addresses, a)
		for len(f.owners) <= int(a.Base+a.Mask) {
			f.owners = append(f.owners, NoHost)
		}
		for path := range a.Mask + 1 {
			if a.Base != 0 {
				f.owners[a.Base+path] = h
			}
		}
	}
}

func (f *Fabric) adoptTables(tables subnet.Tables) {
	f.Tables, f.Adaptive = tables.LFTs, tables.Adaptive
}

func withRoute(table []units.Port, lid units.LID, port units.Port) []units.Port {
	for int(lid) >= len(table) {
		table = append(table, units.NoPort)
	}
	table[lid] = port
	return table
}

// exits yields the port by which a packet leaves each switch, until it is at a host, has no route or has gone round a loop.
func (f *Fabric) exits(at sim.NodeID, lid units.LID) iter.Seq[sim.End] {
	return func(yield func(sim.End) bool) {
		for range f.Tables {
			table, peers := f.Tables[at], f.peers[at]
			if int(lid) >= len(table) || int(table[lid]) >= len(peers) || peers[table[lid]].Port == 0 || !yield(sim.End{Node: at, Port: table[lid]}) {
				return
			}
			at = peers[table[lid]].Node
			if !f.Layout.IsSwitch(at) {
				return
			}
		}
	}
}

// leads reports whether the tables of several switches take a LID from one host to another.
func (f *Fabric) leads(from int, lid units.LID, to int) bool {
	var last sim.End
	for exit := range f.exits(f.Attachment(from).Node, lid) {
		last = exit
	}
	return last == f.Attachment(to)
}

// joins reports whether every LID of a host can be reached from another.
func (f *Fabric) joins(from, to int) bool {
	a := f.Addresses[to]
	for path := range a.Mask + 1 {
		if !f.complete && !f.leads(from, a.Base+path, to) {
			return false
		}
	}
	return true
}

func (f *Fabric) allHosts() []int {
	all := make([]int, f.Hosts)
	for h := range all {
		all[h] = h
	}
	return all
}

// switchOf returns the switch of a host, as a number by which to group hosts.
func (f *Fabric) switchOf(h int) int { return int(f.Attachment(h).Node) }

// describeHost gives a host's number, and its name if that says more.
func (f *Fabric) describeHost(h int) string {
	if name := f.Layout.Hosts[h].Name; name != "host"+strconv.Itoa(h) {
		return hostName(h) + " (" + quantity.Quote(name) + ")"
	}
	return hostName(h)
}

const noWayRemedy = "leave those hosts out, or change the routing; ibchip fabric check shows what cannot be reached"

func (f *Fabric) noWay(from, to int) string {
	return fmt.Sprintf("the forwarding tables have no way from %s to %s", f.describeHost(from), f.describeHost(to))
}
