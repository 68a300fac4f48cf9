package plan

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/opensm"
	"github.com/ibchip/ibchip/bench/internal/scenario"
)

// program gives a port, and the host on it, the file's VLs and those of its tables that the scenario does not give itself.
func (c *conf) program(p *port) {
	if c == nil {
		return
	}
	if c.QoS && len(p.hosts) > 0 {
		host := c.lanes(p, opensm.Adapter)
		fillTables(&host)
		p.Host.Tables = &scenario.Lanes{VLs: host.VLs, PortSettings: sim.PortSettings{SL2VL: host.SL2VL, VLArb: host.VLArb}}
	}
	p.Lanes = c.lanes(p, opensm.SwitchPort)
	p.fromQoS = c.QoS
}

func (c *conf) lanes(p *port, class opensm.Class) scenario.Lanes {
	l, file := p.Lanes, c.Port(class, p.Lanes.VLs, sim.MaxVLArbEntries)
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
