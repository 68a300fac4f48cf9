package plan

import (
	"io"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/opensm"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
)

// qos is an opensm.conf and the key that names it. conf is nil if the scenario has none.
type qos struct {
	conf *opensm.Conf
	key  schema.Value
}

func readQoS(v schema.Value, path string) qos {
	q := qos{key: v}
	if path != "" {
		readFile(v, path, "file", func(in io.Reader) (err error) {
			q.conf, err = opensm.ReadConf(path, in)
			return err
		})
		v.Relay(q.conf.Warnings)
	}
	return q
}

// program gives a port, and the host on it, the file's VLs and those of its tables that the scenario does not give itself.
func (q qos) program(p *port) {
	if q.conf == nil {
		return
	}
	if q.conf.QoS && len(p.hosts) > 0 {
		host := q.lanes(p, opensm.Adapter)
		fillTables(&host)
		p.Host.Tables = &scenario.Lanes{VLs: host.VLs, PortSettings: sim.PortSettings{SL2VL: host.SL2VL, VLArb: host.VLArb}}
	}
	p.Lanes = q.lanes(p, opensm.SwitchPort)
	p.fromQoS = q.conf.QoS
}

func (q qos) lanes(p *port, class opensm.Class) scenario.Lanes {
	l, file := p.Lanes, q.conf.Port(class, p.Lanes.VLs, sim.MaxVLArbEntries)
	q.key.Relay(file.Warnings)
	l.VLs = file.VLs
	fromFile := func(key string) bool { return q.conf.QoS && !p.origin(key).Given() }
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
