package plan

import (
	"cmp"
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/opensm"
	"github.com/ibchip/ibchip/bench/internal/scenario"
)

// usualCapacity is the entries of an arbitration table in ibsim, and in the ports of older hardware.
const usualCapacity = 8

// setRoutersApart gives routers other ports than adapters.
func (c *conf) setRoutersApart(m *portMap) {
	if c == nil || !c.QoS {
		return
	}
	apart := map[*port]*port{}
	for h, p := range m.byHost {
		if !m.fabric.Layout.Hosts[h].Router {
			continue
		}
		if apart[p] == nil {
			apart[p] = new(*p)
			apart[p].router = true
		}
		m.byHost[h] = apart[p]
	}
}

// program gives a port, and the host on it, the file's VLs and those of its tables that the scenario does not give itself.
func (c *conf) program(p *port) {
	if c == nil {
		return
	}
	if c.QoS && len(p.hosts) > 0 {
		class := opensm.Adapter
		if p.router {
			class = opensm.Router
		}
		host := c.lanes(p, class)
		fillTables(&host)
		p.Host.Tables = &scenario.Lanes{VLs: host.VLs, PortSettings: sim.PortSettings{SL2VL: host.SL2VL, VLArb: host.VLArb}}
	}
	p.Lanes = c.lanes(p, opensm.SwitchPort)
	p.fromQoS = c.QoS
}

func (c *conf) lanes(p *port, class opensm.Class) scenario.Lanes {
	l, file := p.Lanes, c.Port(class, p.Lanes.VLs, capacity(&p.Lanes))
	c.key.Relay(file.Warnings)
	l.VLs = file.VLs
	fromFile := func(key string) bool { return c.QoS && !p.origin(key).Given() }
	if fromFile("chip.sl2vl") {
		l.SL2VL, l.HasSL2VL = file.SL2VL, true
	}
	if fromFile("chip.vlarb.high") {
		l.VLArb.High = file.Arb.High
	}
	if fromFile("chip.vlarb.low") {
		l.VLArb.Low = append([]sim.VLWeight{}, file.Arb.Low...) // nil would ask for the default
	}
	if fromFile("chip.vlarb.high_limit") {
		l.VLArb.HighLimit = file.Arb.HighLimit
	}
	return l
}

// capacity returns the entries to which OpenSM cuts a port's tables. By default each VL that it can turn on has room for one.
func capacity(l *scenario.Lanes) int {
	if l.VLs == sim.MaxDataVLs {
		return cmp.Or(l.ArbCapacity, l.VLs)
	}
	return cmp.Or(l.ArbCapacity, usualCapacity)
}

// checkCapacity refuses a table that the scenario gives, or leaves to its default, and that the port is said not to hold.
func (p *port) checkCapacity() {
	l := &p.Lanes
	if longest := max(len(l.VLArb.High), len(l.VLArb.Low)); l.ArbCapacity != 0 && longest > l.ArbCapacity {
		p.origin("chip.vlarb.capacity").Fail(fmt.Sprintf("a table of the port has %d entries, and it holds %d", longest, l.ArbCapacity), "raise it, or give shorter tables")
	}
}
