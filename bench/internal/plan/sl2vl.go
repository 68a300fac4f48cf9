package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/units"
)

// outputTables is the SL-to-VL tables of a switch output that has others than its port's one. Like outputs share it.
type outputTables struct {
	usual scenario.VLTable // that most inputs have
	from  map[units.Port]scenario.VLTable
}

// A pairTable is a table that packets from some input may meet at a port, in place of the port's own.
type pairTable struct {
	table   scenario.VLTable
	where   schema.Value
	example string // of such a pair, for messages
}

// mapPairs works out the tables of the outputs that the dump, sl2vl_by_input or a host's own table gives any.
func (m *portMap) mapPairs(dump *vlDump) {
	t := m.fabric.Layout
	if dump == nil && !slices.ContainsFunc(m.all, func(p *port) bool { return p.chip.PairTables != nil || p.dropsSLs() }) {
		return
	}
	m.outputs = map[sim.End]*outputTables{}
	shared, used := map[string]*outputTables{}, map[*document.Node]bool{}
	for i, cable := range t.Cables {
		for side, out := range cable.Ends {
			if !t.IsSwitch(out.Node) {
				continue
			}
			p := m.onCable(i)
			if side == 1 {
				p = p.peer
			}
			byInput := slices.Repeat([]pairTable{{table: p.Lanes.SL2VL}}, t.Switches[out.Node].Ports+1)
			dump.fill(byInput, out, p)
			for _, item := range p.chip.PairTables {
				for in := range byInput {
					if in != int(out.Port) && covers(item.In, in) && covers(item.Out, int(out.Port)) {
						byInput[in], used[item.Where.Node] = pairTable{table: item.Table, where: item.Where}, true
					}
				}
			}
			differs := p.notePairs(byInput, out, t.Name(out.Node))
			if m.dropForHosts(byInput, out, p) || differs {
				tables := condense(byInput, out.Port)
				key := fmt.Sprint(*tables)
				if shared[key] == nil {
					shared[key] = tables
				}
				m.outputs[out] = shared[key]
			}
		}
	}
	for _, p := range m.bySwitch {
		for _, item := range p.chip.PairTables {
			if !used[item.Where.Node] {
				used[item.Where.Node] = true
				item.Where.Warn("an item has no effect: no switch has such an input and another, cabled, output", "name ports, which count from 1, and not hosts")
			}
		}
	}
}

// dropsSLs reports whether there is a host on the port whose table gives some SL no lane.
func (p *port) dropsSLs() bool {
	return len(p.hosts) > 0 && slices.ContainsFunc(p.Sending().SL2VL[:], p.lacks)
}

// lacks reports whether a VL is none of the link's data VLs.
func (p *port) lacks(vl units.VL) bool { return int(vl) >= p.Lanes.VLs }

// dropForHosts has an output drop, from each host on its switch, the SLs that the host's own table drops.
// A simulated host sends those all the same; see scenario.Port.SendingVL. It reports whether that changes a table.
func (m *portMap) dropForHosts(byInput []pairTable, out sim.End, output *port) (changed bool) {
	t := m.fabric.Layout
	for in, far := range m.fabric.peers[out.Node] {
		if far.Port == 0 || t.IsSwitch(far.Node) || in == int(out.Port) {
			continue
		}
		if host := m.byHost[int(far.Node)-len(t.Switches)]; host.dropsSLs() {
			for sl, vl := range host.Sending().SL2VL {
				if entry := &byInput[in].table[sl]; host.lacks(vl) && !output.lacks(*entry) {
					*entry, changed = units.VL15, true
				}
			}
		}
	}
	return changed
}

func covers(ports []int, port int) bool { return ports == nil || slices.Contains(ports, port) }

// notePairs keeps the tables of an output that are not the port's own, for the checks. It reports whether there are any.
func (p *port) notePairs(byInput []pairTable, out sim.End, name string) (found bool) {
	for in, pair := range byInput {
		if in == int(out.Port) || pair.table == p.Lanes.SL2VL {
			continue
		}
		found = true
		i := slices.IndexFunc(p.pairs, func(known pairTable) bool { return known.table == pair.table })
		if i < 0 {
			i, p.pairs = len(p.pairs), append(p.pairs, pair)
		}
		if in != 0 && p.pairs[i].example == "" {
			p.pairs[i].example = fmt.Sprintf("from port %d to port %d of %s", in, out.Port, document.Printable(name))
		}
	}
	return found
}

// condense makes the commonest table of an output its usual one. No packet leaves by its input, so that one does not count.
func condense(byInput []pairTable, out units.Port) *outputTables {
	tables, counts := &outputTables{from: map[units.Port]scenario.VLTable{}}, map[scenario.VLTable]int{}
	for in, pair := range byInput {
		if in == int(out) {
			continue
		}
		tables.from[units.Port(in)] = pair.table
		counts[pair.table]++
		if counts[pair.table] > counts[tables.usual] {
			tables.usual = pair.table
		}
	}
	maps.DeleteFunc(tables.from, func(_ units.Port, table scenario.VLTable) bool { return table == tables.usual })
	if len(tables.from) == 0 {
		tables.from = nil
	}
	return tables
}

// byPairs visits the port as packets of an SL find it from the inputs that map that SL otherwise, each with an example.
// Those that only the aggregation engine has are left to its trees' checks.
func (p *port) byPairs(sl units.SL, visit func(other *port, example string)) {
	for _, pair := range p.pairs {
		if pair.example != "" && pair.table[sl] != p.Lanes.SL2VL[sl] {
			other := *p
			other.Lanes.SL2VL, other.tableOrigin, other.pairs = pair.table, pair.where, nil
			visit(&other, pair.example)
		}
	}
}

// checkPairs is checkLane for the tables of single inputs. It does not ask whether the cargo comes by such an input.
func (p *port) checkPairs(c cargo) {
	p.byPairs(c.sl, func(other *port, example string) {
		if other.Lanes.SL2VL[c.sl] != units.VL15 || c.smp {
			other.checkLane(c, &other.Lanes, false, true)
			return
		}
		other.tableOrigin.Warn(fmt.Sprintf("it maps SL %d to VL 15 on some ways, such as %s, so any packets of %s that take one are dropped", c.sl, example, c.owner),
			"map that SL to a data VL if they should arrive")
	})
}
