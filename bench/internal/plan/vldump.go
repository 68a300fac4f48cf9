package plan

import (
	"fmt"
	"io"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/filekind"
	"github.com/ibchip/ibchip/bench/internal/opensm"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/quantity"
)

// vlDump is an opensm-sl2vl.dump, fitted to a topology. It is nil if the scenario has none.
type vlDump struct {
	key     schema.Value
	outputs map[sim.End][]*scenario.VLTable // by input; nil where the file has no row. Equal tables are one
}

// hostOutput is where a vlDump keeps a host's table, as that of input 0.
func hostOutput(t *topology.Topology, h int) sim.End { return sim.End{Node: t.HostNode(h)} }

func readVLDump(v schema.Value, f *Fabric) *vlDump {
	if f.SL2VL == "" {
		return nil
	}
	t, nodes := f.Layout, map[topology.GUID]sim.NodeID{}
	for s := range t.Switches {
		nodes[t.Switches[s].GUID] = sim.NodeID(s)
	}
	for h := range t.Hosts {
		nodes[t.Hosts[h].PortGUID] = t.HostNode(h)
	}
	d, tables := &vlDump{key: v, outputs: map[sim.End][]*scenario.VLTable{}}, map[scenario.VLTable]*scenario.VLTable{}
	add := func(row opensm.VLRow) string {
		node, known := nodes[topology.GUID(row.GUID)]
		if !known { // such as an aggregation node
			return ""
		}
		ports := 0
		if t.IsSwitch(node) {
			ports = t.Switches[node].Ports
		}
		if port := int(max(row.In, row.Out)); port > ports {
			return fmt.Sprintf("%s has no table for port %d", quantity.Quote(t.Name(node)), port)
		}
		out := sim.End{Node: node, Port: row.Out}
		if d.outputs[out] == nil {
			d.outputs[out] = make([]*scenario.VLTable, ports+1)
		}
		if tables[row.Table] == nil {
			tables[row.Table] = new(row.Table)
		}
		d.outputs[out][row.In] = tables[row.Table]
		return ""
	}
	readFileAs(v, f.SL2VL, filekind.VLTables, func(in io.Reader) error {
		warnings, err := opensm.ReadVLDump(f.SL2VL, in, add)
		if err == nil {
			v.Relay(warnings)
		}
		return err
	})
	d.checkCover(t)
	return d
}

// checkCover refuses another fabric's file, and warns of one that leaves some tables out.
func (d *vlDump) checkCover(t *topology.Topology) {
	if len(d.outputs) == 0 {
		d.key.Fail("none of its GUIDs is in this fabric", "give the dump of the fabric that fabric.file describes")
	}
	var lacking []sim.End
	for _, cable := range t.Cables {
		for _, end := range cable.Ends {
			out := end
			if !t.IsSwitch(end.Node) {
				out.Port = 0
			}
			if d.outputs[out] == nil || slices.Contains(d.outputs[out], nil) {
				lacking = append(lacking, end)
			}
		}
	}
	if len(lacking) > 0 {
		d.key.Warn(fmt.Sprintf("it lacks tables for %s, such as port %d of %s, and sl2vl stands in for those",
			counted(len(lacking), "cabled port"), lacking[0].Port, quantity.Quote(t.Name(lacking[0].Node))), "dump the tables and the topology at the same time")
	}
}

// appliesTo reports whether there is a dump, and the scenario leaves a port's table to it.
func (d *vlDump) appliesTo(p *port) bool {
	if d == nil {
		return false
	}
	own := p.origin("chip.sl2vl")
	return !own.Given() || own.Key == "fabric.opensm"
}

// fill gives the inputs of an output their tables.
func (d *vlDump) fill(byInput []pairTable, out sim.End, p *port) {
	if !d.appliesTo(p) {
		return
	}
	for in, table := range d.outputs[out] {
		if table != nil {
			byInput[in] = pairTable{table: *table, where: d.key}
		}
	}
}

// setHostsApart gives the hosts that have a table in the dump a port for each such table.
func (d *vlDump) setHostsApart(m *portMap) {
	type kind struct {
		*port
		table *scenario.VLTable
	}
	changed := map[kind]*port{}
	for h, p := range m.byHost {
		if !d.appliesTo(p) || d.outputs[hostOutput(m.fabric.Layout, h)] == nil {
			continue
		}
		k := kind{p, d.outputs[hostOutput(m.fabric.Layout, h)][0]}
		if changed[k] == nil {
			changed[k] = new(*p)
			changed[k].hostTable = &pairTable{table: *k.table, where: d.key}
		}
		m.byHost[h] = changed[k]
	}
}

// takeHostTable makes the host on a port send by its table of the dump, if it has one.
func (p *port) takeHostTable() {
	if p.hostTable != nil {
		p.Host.Tables = new(*p.Sending())
		p.Host.Tables.SL2VL = p.hostTable.table
	}
}
