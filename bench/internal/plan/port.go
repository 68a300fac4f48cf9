package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// defaultWeight is what a VL gets in the low-priority table that a scenario leaves out.
const defaultWeight = 64

// A port is the settings that some switch ports share, and where they came from.
type port struct {
	scenario.Port
	chip  *scenario.Chip
	gbps  float64 // the data rate, for estimates
	hosts []int   // that are on such a port
	peer  *port   // the far end of a cable between switches
	cable string  // the first such cable, for messages

	router                bool // its hosts are routers, to which an opensm.conf gives tables of their own
	halfMemory, halfWidth bool // it is half of a split port

	pairs       []pairTable  // the distinct SL-to-VL tables that some inputs have in place of its own
	hostTable   *pairTable   // by which its host sends, if a dump gives one
	tableOrigin schema.Value // where its SL-to-VL table is from, if not from its sections

	root    schema.Value
	layers  *layer // the sections laid over chip, link and host
	entry   int    // the last entry of links among them, or -1
	fromQoS bool   // the tables that no section gives come from opensm.conf
}

// layer is a stack of sections, the strongest first.
type layer struct {
	section schema.Value
	below   *layer
}

// under returns a copy of the port with a section on top. The caller applies the section's keys.
func (p *port) under(section schema.Value) *port {
	changed := *p
	changed.layers = &layer{section, p.layers}
	return &changed
}

// origin returns where a key of chip, link or host was last set for this port, or else where it would be.
func (p *port) origin(path string) schema.Value {
	key := strings.TrimPrefix(strings.TrimPrefix(path, "chip."), "link.")
	if key == "sl2vl" && p.tableOrigin.Given() {
		return p.tableOrigin
	}
	for l := p.layers; l != nil; l = l.below {
		if v := l.section.Get(key); v.Given() {
			return v
		}
	}
	v := p.root.Get(path)
	if p.fromQoS && !v.Given() && (key == "sl2vl" || strings.HasPrefix(key, "vlarb.")) {
		return p.root.Get("fabric.opensm")
	}
	return v
}

// linksHave is the subject and verb of a sentence about the port's links.
func (p *port) linksHave() string {
	switch {
	case p.peer != nil:
		return "links between switches, such as " + document.Printable(p.cable) + ", have"
	case len(p.hosts) == 1:
		return fmt.Sprintf("the link of host %d has", p.hosts[0])
	}
	return "the links of hosts " + quantity.FormatHosts(p.hosts) + " have"
}

// finishLink checks the link's keys against each other, and works out what the engine takes.
func (p *port) finishLink() {
	l := &p.Link
	if p.halfWidth {
		l.Width /= 2
		if !slices.Contains(serdes.Widths(), l.Width) {
			p.origin("link.width").Fail("a port of this width cannot be split in two", "use 2x, 4x or 8x, or leave the ports whole")
		}
	}
	if l.Validate() != nil { // each key is in range, so the code does not suit the speed
		var fit []string
		for _, code := range scenario.Codes {
			other := l.Link
			other.FEC = code
			if other.Validate() == nil {
				fit = append(fit, string(code))
			}
		}
		p.origin("link.fec").Fail(fmt.Sprintf("%s links do not have %s", l.Speed, l.FEC), "use one of "+strings.Join(fit, ", "))
	}
	l.Sim.Rate, l.Sim.Cable, l.Sim.PHY, l.Sim.FEC = l.DataRate(), l.CableDelay(), l.PHYLatency, l.FECLatency()
	l.Sim.VLs, l.Sim.MTU, l.Sim.PacketSpacing = p.Lanes.VLs, p.Lanes.MTU, l.Spacing()
	l.Sim.Errors = bitErrors(l, p.chip.Clock)
	p.gbps = l.Sim.Rate.Gbps()
}

// finishMemory gives each VL its buffers.
func (p *port) finishMemory() {
	l := &p.Lanes
	share := func(size units.Bytes) units.Bytes {
		if p.halfMemory {
			return max(size/2, min(size, sim.MinCreditBlock))
		}
		return size
	}
	byVL := func(key string, listed []units.Bytes) []units.Bytes {
		sizes := slices.Clone(listed)
		if len(sizes) == 1 {
			sizes = slices.Repeat(sizes, l.VLs)
		}
		if len(sizes) < l.VLs {
			p.origin(key).Fail(fmt.Sprintf("it lists %d sizes for %d VLs", len(sizes), l.VLs), "give one size for all VLs, or one for each")
		}
		for vl := range sizes {
			sizes[vl] = share(sizes[vl])
		}
		return sizes
	}
	l.InputSizes, l.EgressSizes = byVL("chip.buffer.per_vl", l.InputSizes), byVL("chip.buffer.egress", l.EgressSizes)
	l.VL15, l.Shared.Size, l.Shared.Cap = share(l.VL15), share(l.Shared.Size), share(l.Shared.Cap)
	copy(l.Input[:l.VLs], l.InputSizes)
	copy(l.Egress[:l.VLs], l.EgressSizes)
	l.Input[units.VL15], l.Egress[units.VL15], l.Replay = l.VL15, l.VL15, replayBuffer(&p.Link)
	if p.Host.Buffer == 0 {
		p.Host.Buffer = units.Bytes(sim.CreditLimit) * p.Link.Sim.CreditBlock
	}
}

// fillTables gives the tables that were left out their defaults, which follow the number of VLs.
func fillTables(l *scenario.Lanes) {
	if !l.HasSL2VL {
		for sl := range l.SL2VL {
			l.SL2VL[sl] = units.VL(sl % l.VLs)
		}
		l.HasSL2VL = true
	}
	if l.VLArb.Low != nil {
		return
	}
	for vl := range units.VL(l.VLs) {
		if !l.Serves(vl) {
			l.VLArb.Low = append(l.VLArb.Low, sim.VLWeight{VL: vl, Weight: defaultWeight})
		}
	}
}

// trim takes out what is said of VLs that the port lacks. The same tables serve
// ports with different VLs, so it warns only of VLs beyond the most that any port has.
func (p *port) trim(mostVLs int) {
	beyond := func(key string, vl int, outcome string) {
		if vl >= mostVLs {
			p.origin(key).Warn(fmt.Sprintf("no link has more than %d VLs, so %s", mostVLs, outcome), "raise vls, or leave those VLs out")
		}
	}
	l := &p.Lanes
	beyond("chip.buffer.per_vl", len(l.InputSizes)-1, "the further sizes are not used")
	beyond("chip.buffer.egress", len(l.EgressSizes)-1, "the further sizes are not used")
	l.InputSizes, l.EgressSizes = l.InputSizes[:l.VLs], l.EgressSizes[:l.VLs]
	for _, l := range []*scenario.Lanes{l, p.Sending()} {
		for sl, vl := range l.SL2VL {
			if vl != units.VL15 && int(vl) >= l.VLs {
				if dumped := p.hostTable != nil && l == p.Host.Tables; !dumped {
					beyond("chip.sl2vl", int(vl), "the SLs of the others cannot be used")
				} else if int(vl) >= mostVLs {
					p.hostTable.where.Warn(fmt.Sprintf("no link has more than %d VLs, so the SLs that it maps to others cannot be used", mostVLs), "set chip.vls to the VLs of the real links")
				}
				l.SL2VL[sl] = units.VL15
			}
		}
		trimmed := func(key string, table []sim.VLWeight) (kept []sim.VLWeight) {
			for _, e := range table {
				if int(e.VL) < l.VLs {
					kept = append(kept, e)
				} else if e.Weight > 0 {
					beyond(key, int(e.VL), "the entries of the others are skipped, not folded as OpenSM would")
				}
			}
			return kept
		}
		l.VLArb.High, l.VLArb.Low = trimmed("chip.vlarb.high", l.VLArb.High), trimmed("chip.vlarb.low", l.VLArb.Low)
	}
}
