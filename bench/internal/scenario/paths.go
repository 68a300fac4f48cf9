package scenario

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/subnet"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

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

// adopt makes a topology with its LIDs the fabric's.
func (f *Fabric) adopt(t *topology.Topology, tables subnet.Tables) {
	f.Layout, f.Hosts, f.peers = t, len(t.Hosts), t.Peers()
	f.routed, f.Tables, f.Adaptive = tables, tables.LFTs, tables.Adaptive
	for h := range t.Hosts {
		a := Address{t.Hosts[h].LID, 1<<t.Hosts[h].LMC - 1}
		for f.Addresses = append(f.Addresses, a); len(f.owners) <= int(a.Base+a.Mask); {
			f.owners = append(f.owners, NoHost)
		}
		for path := range a.Mask + 1 {
			if a.Base != 0 {
				f.owners[a.Base+path] = h
			}
		}
	}
}

// exits yields the port by which a packet leaves each switch, until it is at a
// host, has no route or has gone round a loop.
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

// leads reports whether the tables take a LID from a switch to a host.
func (f *Fabric) leads(from sim.NodeID, lid units.LID, host int) bool {
	var last sim.End
	for last = range f.exits(from, lid) { //nolint:revive // only the last is wanted
	}
	return last == f.Attachment(host)
}

// joins reports whether every LID of a host can be reached from another.
func (f *Fabric) joins(from, to int) bool {
	a := f.Addresses[to]
	for path := range a.Mask + 1 {
		if !f.leads(f.Attachment(from).Node, a.Base+path, to) {
			return false
		}
	}
	return true
}

// pairs yields senders with hosts that they may send to. Where all may send to
// all, the first two senders of each kind stand for the rest.
func (r *resolver) pairs(t *Traffic, kind func(host int) int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		taken := map[int]int{}
		for position, from := range t.From {
			var to []int
			switch {
			case t.List != nil:
				for path := range t.List.Scripts[position].Paths {
					to = append(to, path.Host)
				}
				slices.Sort(to)
			case t.partnered():
				to = []int{t.Partner(from)}
				if t.Pattern == PingPong && !yield(to[0], from) {
					return
				}
			case taken[kind(from)] < 2:
				taken[kind(from)]++
				to = t.To
			}
			for _, h := range to {
				if h != from && (!yield(from, h) || t.Op.Reliable() && !yield(h, from)) {
					return
				}
			}
		}
	}
}

const noWayRemedy = "leave those hosts out, or change the routing; ibchip fabric check shows what cannot be reached"

func (r *resolver) noWay(from, to int) string {
	return fmt.Sprintf("the forwarding tables have no way from %s to %s", r.describeHost(from), r.describeHost(to))
}

// checkPaths refuses traffic that the tables would lose. Packets given one by
// one may be meant to be dropped, so they get a warning.
func (r *resolver) checkPaths() {
	if r.Fabric.Topology == Single || r.complete {
		return
	}
	for i := range r.Traffic {
		t := &r.Traffic[i]
		if t.Pattern == Multicast || t.Workload != nil {
			continue // routeMulticast and sumFlows see to them
		}
		for from, to := range r.pairs(t, func(h int) int { return int(r.Fabric.Attachment(h).Node) }) {
			if r.Fabric.joins(from, to) {
				continue
			}
			if t.List != nil {
				r.entries[i].warn(r.noWay(from, to)+", so such packets do not arrive", noWayRemedy)
			} else {
				r.entries[i].fail(r.noWay(from, to), noWayRemedy)
			}
			break
		}
	}
}

// checkStrays refuses imported tables that send a host's LID to another host, if the fabric changes. No traffic's
// route has such an entry, but a detour can leave a packet at it when the tables come back.
func (r *resolver) checkStrays(changes []subnet.Change) {
	f, lfts := &r.Fabric, r.root.get("fabric.lfts")
	if len(changes) == 0 || !lfts.given() {
		return
	}
	for s, table := range f.routed.LFTs {
		for lid, port := range table {
			h, peers := f.owner(units.LID(lid)), f.peers[s]
			if h == NoHost || int(port) >= len(peers) || peers[port].Port == 0 {
				continue
			}
			if to := peers[port].Node; !f.Layout.IsSwitch(to) && to != f.Layout.HostNode(h) {
				lfts.fail(fmt.Sprintf("%s sends LID %d of %s to another host, and after a reroute a packet could go that way", f.Layout.Switches[s].Name, lid, r.describeHost(h)),
					"correct that entry, or remove the events")
				return
			}
		}
	}
}

func (r *resolver) routeReplays() {
	if f := &r.Fabric; f.Topology != Single {
		tables := r.withReplays(f.routed)
		f.Tables, f.Adaptive = tables.LFTs, tables.Adaptive
	}
}

// withReplays gives each recorded LID the routes of its host. The tables are shared, so it changes a copy.
func (r *resolver) withReplays(tables subnet.Tables) subnet.Tables {
	f := &r.Fabric
	moved := slices.DeleteFunc(slices.Sorted(maps.Keys(r.Routes)), func(lid units.LID) bool { return r.Routes[lid] != NoHost && r.Routes[lid] == f.owner(lid) })
	like := make([]units.LID, len(moved))
	for i, lid := range moved {
		if h := r.Routes[lid]; h != NoHost {
			like[i] = f.LID(h)
		}
	}
	return tables.Redirected(moved, like)
}

// connected reports whether cables join all hosts.
func (f *Fabric) connected() bool {
	seen, hosts := make([]bool, len(f.peers)), 0
	for queue := []sim.NodeID{f.Attachment(0).Node}; len(queue) > 0; queue = queue[1:] {
		for _, peer := range f.peers[queue[0]] {
			if peer.Port == 0 || seen[peer.Node] {
				continue
			}
			seen[peer.Node] = true
			if f.Layout.IsSwitch(peer.Node) {
				queue = append(queue, peer.Node)
			} else {
				hosts++
			}
		}
	}
	return hosts == f.Hosts
}
