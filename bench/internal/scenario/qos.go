package scenario

import (
	"io"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/opensm"
)

// managerHost is where the subnet manager is taken to run, for SELF in partitions.conf.
const managerHost = 0

// qos is an opensm.conf and the key that names it.
type qos struct {
	*opensm.Conf
	key value
}

func (r *resolver) readQoS() {
	v := r.root.get("fabric.opensm")
	if !v.given() {
		return
	}
	path := r.readPath(v)
	r.Fabric.keys, r.qos = append(r.Fabric.keys, member{"opensm", path}), &qos{key: v}
	if readFile(v, path, func(in io.Reader) (err error) {
		r.qos.Conf, err = opensm.ReadConf(path, in)
		return err
	}) {
		v.relay(r.qos.Warnings)
	}
}

// program gives a port, and the host on it, the file's VLs and those of its
// tables that the scenario does not give itself.
func (q *qos) program(d *draft) {
	vls := d.Lanes.VLs
	own := map[string]bool{}
	for _, key := range []string{"sl2vl", "vlarb.high", "vlarb.low", "vlarb.high_limit"} {
		own[key] = d.origins[key].given()
		if q.QoS && !own[key] {
			d.origins[key] = q.key
		}
	}
	set := func(d *draft, class opensm.Class) {
		p, arb := q.Port(class, vls, sim.MaxVLArbEntries), &d.Lanes.VLArb
		q.key.relay(p.Warnings)
		d.Lanes.VLs = p.VLs
		if !q.QoS {
			return
		}
		if !own["sl2vl"] {
			d.sl2vl = p.SL2VL[:]
		}
		if !own["vlarb.high"] {
			arb.High = p.Arb.High
		}
		if !own["vlarb.low"] {
			arb.Low = append([]sim.VLWeight{}, p.Arb.Low...) // nil would ask for the default
		}
		if !own["vlarb.high_limit"] {
			arb.HighLimit = p.Arb.HighLimit
		}
	}
	if host := *d; q.QoS && len(d.hosts) > 0 {
		set(&host, opensm.Adapter)
		host.fillTables()
		d.Host.Tables = &Lanes{VLs: host.Lanes.VLs, SL2VL: host.Lanes.SL2VL, VLArb: host.Lanes.VLArb}
	}
	set(d, opensm.SwitchPort)
}

// Sending returns the VLs and the tables by which the host sends.
func (p *Port) Sending() *Lanes {
	if p.Host.Tables != nil {
		return p.Host.Tables
	}
	return &p.Lanes
}

func (r *resolver) readPartitionFile(v value, path string) {
	readFile(v, path, func(in io.Reader) error {
		file, err := opensm.ReadPartitions(path, in)
		if err != nil {
			return err
		}
		tables, err := file.Resolve(r.Fabric.Layout, managerHost)
		if err != nil {
			return err
		}
		v.relay(tables.Warnings)
		for h, keys := range tables.Hosts {
			r.Fabric.PKeys[h] = append([]uint16{}, keys...) // nil would let everything pass
		}
		for _, p := range file.List {
			if known, taken := r.partitions[p.Name]; taken && known != p.PKey {
				p.PKey = 0
			}
			r.partitions[p.Name] = p.PKey
		}
		return nil
	})
}
