package plan

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// maxQueues bounds the memory that the cores of a run take, at about 50 bytes for each.
const maxQueues = 100_000_000

// coreBuffers is one kind of the buffers that a packet passes between an input buffer and an egress queue.
type coreBuffers struct {
	key   string
	sizes sim.Sizes
}

// coreBuffers returns those of the port's switch, and their cell.
func (p *port) coreBuffers() (_ []coreBuffers, cell units.Bytes) {
	s := p.core()
	switch s.Organisation {
	case sim.Tiled:
		return []coreBuffers{{"chip." + scenario.RowBuffer, s.Tiles.Row}, {"chip." + scenario.ColumnBuffer, s.Tiles.Column}}, s.Cell
	case sim.BufferedCrosspoints:
		return []coreBuffers{{"chip." + scenario.CrosspointBuffer, s.Crosspoint}}, s.Cell
	}
	return nil, 0
}

// checkOrganisations refuses memories and tiles that do not suit their switch.
func (m *portMap) checkOrganisations() {
	most, queues := m.mostVLs(), 0
	for i, p := range m.bySwitch {
		organisation, ports := p.chip.Core.Organisation, max(m.fabric.Layout.Switches[i].Ports, sim.MinPorts)
		if organisation == sim.Tiled {
			p.checkTiles(&m.fabric.Layout.Switches[i], len(m.bySwitch) > 1)
		}
		if organisation != sim.FlatCrossbar {
			queues += ports * ports * (most + 1)
		}
		if queues > maxQueues {
			p.origin("chip.organisation").Fail("the switches of such organisations have over 100 million queues, one for each input, output and VL",
				"use fewer switches, ports or VLs, or a crossbar in some tiers")
		}
	}
	for _, p := range m.all {
		buffers, cell := p.coreBuffers()
		for _, b := range buffers {
			if n := len(b.sizes); n > 1 && n < p.Lanes.VLs {
				p.origin(b.key).Fail(fmt.Sprintf("it lists %d sizes for %d VLs", n, p.Lanes.VLs), "give one size for all VLs, or one for each")
			} else if n > most {
				p.origin(b.key).Warn(fmt.Sprintf("no link has more than %d VLs, so the further sizes are not used", most), "raise vls, or leave those VLs out")
			}
			for _, size := range b.sizes {
				if size < cell {
					p.origin(b.key).Fail(fmt.Sprintf("%s is less than a cell of %s", quantity.FormatSize(size), quantity.FormatSize(cell)), "use a larger buffer, or a smaller buffer.cell")
				}
			}
		}
	}
}

func (p *port) checkTiles(s *topology.Switch, inFabric bool) {
	size, ports := p.chip.Core.Tiles.Size, max(s.Ports, sim.MinPorts)
	if size == 0 || ports%size == 0 {
		return
	}
	var divisors []string
	for n := 1; n <= ports; n++ {
		if ports%n == 0 {
			divisors = append(divisors, strconv.Itoa(n))
		}
	}
	problem, remedy := fmt.Sprintf("%d does not divide the %d ports", size, ports), "use one of "+strings.Join(divisors, ", ")
	if inFabric {
		problem += " of " + quantity.Quote(s.Name)
	}
	if len(s.Halves) > 0 {
		problem += fmt.Sprintf(", since each of its %d split ports counts as two", len(s.Halves)/2)
		remedy += ", under tiers or chips if other switches need another size"
	}
	p.origin("chip."+scenario.TileSize).Fail(problem, remedy)
}

// tooSmallInCore returns the first kind of buffer on the way to this output that cannot hold a packet, and the size that could.
func (p *port) tooSmallInCore(vl units.VL, length units.Bytes) (_ *coreBuffers, need units.Bytes) {
	buffers, cell := p.coreBuffers()
	for i, b := range buffers {
		if need = units.Bytes(units.BlocksOf(length, cell)) * cell; b.sizes.Of(vl) < need {
			return &buffers[i], need
		}
	}
	return nil, 0
}

// checkCoreRoom refuses a cargo that cannot get through the switch to this output.
func (p *port) checkCoreRoom(c cargo, vl units.VL) {
	if b, need := p.tooSmallInCore(vl, c.length); b != nil {
		p.origin(b.key).Fail(fmt.Sprintf("%s, whose %d bytes take %s in whole cells", tooSmall(c, vl, b.sizes.Of(vl), false), c.length, quantity.FormatSize(need)),
			"use at least "+quantity.FormatSize(need)+", or a smaller mtu or message")
	}
}
