package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// A draft is a port while its keys are laid over one another.
type draft struct {
	Port
	sl2vl   []units.VL       // as listed
	origins map[string]value // by port key: where it was last set, or would be
	entry   int              // the last entry of links that covers it, or -1
	hosts   []int
	gbps    float64 // the data rate, for estimates

	chipPool sim.Pool // as written; the same in every draft of a switch

	chip                  *Chip
	peer                  *draft // the far end of a cable between switches
	cable                 string // the first such cable
	halfMemory, halfWidth bool
}

// A layer is the port keys of one section.
type layer []func(*draft)

func readLayer(section value, keys ...[]portKey) layer {
	var l layer
	for _, key := range slices.Concat(keys...) {
		v := section.get(key.name)
		var change func(*draft)
		if v.given() {
			change = key.read(v)
		}
		l = append(l, func(d *draft) {
			if _, known := d.origins[key.name]; change != nil || !known {
				d.origins[key.name] = v
			}
			if change != nil {
				change(d)
			}
		})
	}
	return l
}

func (l layer) over(below *draft, entry int) *draft {
	d := *below
	d.origins, d.entry = maps.Clone(below.origins), entry
	for _, change := range l {
		change(&d)
	}
	return &d
}

func (r *resolver) presetDraft() *draft {
	p := r.preset.Port
	return &draft{origins: map[string]value{}, chip: &r.Chip, Port: Port{
		Link:  Link{p.Link, p.Framing, p.CreditBlock, p.UpdateBlocks, p.UpdateTimeout, BitErrors{}},
		Lanes: Lanes{VLs: p.VLs, MTU: p.MTU, Input: p.Input, Egress: p.Egress, VL15: p.VL15, Lifetimes: defaultLifetimes},
	}}
}

func (r *resolver) readPorts() {
	common := slices.Concat(
		readLayer(r.root.get("chip"), laneKeys, chipPoolKeys), readLayer(r.root.get("link"), linkKeys), readLayer(r.root, hostKeys),
	).over(r.presetDraft(), -1)
	r.byHost = slices.Repeat([]*draft{common}, r.Fabric.Hosts)
	if r.Fabric.Topology != Single {
		r.layFabric(common)
	}

	links := r.root.get("links")
	names := links.names()
	for i, entry := range links.entries() {
		if !entry.get("hosts").given() {
			entry.fail("the entry does not say which links it is for", "add hosts, as in hosts: 0-3")
		}
		l, changed := readLayer(entry, linkKeys, laneKeys, hostKeys), map[*draft]*draft{}
		for _, h := range entry.get("hosts").hosts(nil, r.Fabric.Hosts) {
			below := r.byHost[h]
			if changed[below] == nil {
				changed[below] = l.over(below, i)
			}
			r.byHost[h] = changed[below]
		}
	}
	if r.root.report.err != nil {
		return
	}

	r.drafts = []*draft{common}
	for h, d := range r.byHost {
		if d.hosts == nil && d != common {
			r.drafts = append(r.drafts, d)
		}
		d.hosts = append(d.hosts, h)
		r.Ports = append(r.Ports, &d.Port)
	}
	slices.SortStableFunc(r.drafts, func(a, b *draft) int { return a.entry - b.entry })
	if r.Fabric.Topology == Single {
		r.nameExceptions(names)
	}
	r.drafts = append(r.drafts, r.trunks...)
	for _, class := range r.classes {
		r.drafts = append(r.drafts, class.port)
	}
	for _, d := range r.drafts {
		if r.qos != nil {
			r.qos.program(d)
		}
		d.finish()
	}
}

// nameExceptions calls each after the last entry that covers it. Where entries
// overlap, one entry has several, and all but the first get a number.
func (r *resolver) nameExceptions(names []string) {
	taken := slices.Clone(names)
	for i, d := range r.drafts[1:] {
		name := names[d.entry]
		if r.drafts[i].entry == d.entry {
			stem := []rune(name)
			stem = stem[:min(len(stem), maxName-len("-9999"))]
			for n := 2; slices.Contains(taken, name); n++ {
				name = fmt.Sprintf("%s-%d", string(stem), n)
			}
			taken = append(taken, name)
		}
		r.Links = append(r.Links, Exception{name, d.hosts, &d.Port})
	}
}

// finish fills in the defaults that follow from other keys, and checks the keys against each other.
func (d *draft) finish() {
	d.splitWidth()
	if d.Link.Validate() != nil { // each key is in range, so the code does not suit the speed
		var fit []string
		for _, code := range codes {
			link := d.Link
			link.FEC = code
			if link.Validate() == nil {
				fit = append(fit, string(code))
			}
		}
		d.origins["fec"].fail(fmt.Sprintf("%s links do not have %s", d.Link.Speed, d.Link.FEC), "use one of "+strings.Join(fit, ", "))
	}
	d.gbps, d.Lanes.Replay = d.Link.DataRate().Gbps(), d.Link.replayBuffer()
	if d.Host.Buffer == 0 {
		d.Host.Buffer = units.Bytes(sim.CreditLimit) * d.Link.CreditBlock
	}
	d.Lanes.Input = d.byVL("buffer.per_vl", d.Lanes.Input)
	d.Lanes.Egress = d.byVL("buffer.egress", d.Lanes.Egress)
	d.splitMemory()
	d.fillTables()
}

func (d *draft) byVL(key string, sizes []units.Bytes) []units.Bytes {
	if len(sizes) == 1 {
		return slices.Repeat(sizes, d.Lanes.VLs)
	}
	if len(sizes) < d.Lanes.VLs {
		d.origins[key].fail(fmt.Sprintf("it lists %d sizes for %d VLs", len(sizes), d.Lanes.VLs), "give one size for all VLs, or one for each")
	}
	return sizes
}

// trimPorts takes out what is said of VLs that a port lacks. The same tables
// serve ports with different VLs, so it warns only of VLs that no port has.
func (r *resolver) trimPorts() {
	most := 0
	for _, d := range r.drafts {
		most = max(most, d.Lanes.VLs)
	}
	for _, d := range r.drafts {
		l := &d.Lanes
		beyond := func(key string, vl int, outcome string) {
			if vl >= most {
				d.origins[key].warn(fmt.Sprintf("no link has more than %d VLs, so %s", most, outcome), "raise vls, or leave those VLs out")
			}
		}
		beyond("buffer.per_vl", len(l.Input)-1, "the further sizes are not used")
		beyond("buffer.egress", len(l.Egress)-1, "the further sizes are not used")
		l.Input, l.Egress = l.Input[:l.VLs], l.Egress[:l.VLs]
		l.trimTables(beyond)
		d.Sending().trimTables(beyond)
	}
	common := r.drafts[0]
	r.Chip.Lanes, r.Link, r.Host = common.Lanes, common.Link, common.Host
}

func (l *Lanes) trimTables(beyond func(key string, vl int, outcome string)) {
	for sl, vl := range l.SL2VL {
		if vl != units.VL15 && int(vl) >= l.VLs {
			beyond("sl2vl", int(vl), "the SLs of the others cannot be used")
			l.SL2VL[sl] = units.VL15
		}
	}
	trim := func(key string, table []sim.VLWeight) (kept []sim.VLWeight) {
		for _, e := range table {
			if int(e.VL) < l.VLs {
				kept = append(kept, e)
			} else if e.Weight > 0 {
				beyond(key, int(e.VL), "the entries of the others are skipped, not folded as OpenSM would")
			}
		}
		return kept
	}
	l.VLArb.High, l.VLArb.Low = trim("vlarb.high", l.VLArb.High), trim("vlarb.low", l.VLArb.Low)
}
