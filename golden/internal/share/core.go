package share

import (
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

// core is what lies between the input buffers and the outputs' arbiters, and can keep a VL from them.
type core struct {
	*fate.Chip
	longest units.Bytes // of any packet so far

	// Of a shared memory, which all outputs load.
	held     units.Bytes // the cells of all copies inside
	crowded  bool        // it may have been more than half full
	revision int         // changes with longest and crowded
}

// arrive counts a packet that comes in.
func (c *core) arrive(length units.Bytes, copies int) {
	longer := length > c.longest
	c.longest = max(c.longest, length)
	if c.Organisation != sim.SharedMemory {
		return
	}
	c.held += units.Bytes(copies) * c.InCells(length)
	onWires := units.Bytes(len(c.Ports)) * c.InCells(c.longest)
	if crowded := c.crowded || c.held+onWires > c.Memory.Size/2; crowded != c.crowded || longer {
		c.crowded = crowded
		c.revision++
	}
}

// leave counts a copy that is gone.
func (c *core) leave(length units.Bytes) {
	if c.Organisation == sim.SharedMemory {
		c.held -= c.InCells(length)
	}
}

// stages returns how many VL arbiters a packet passes before its output's own, and how many buses that have none.
func (c *core) stages() (arbiters, buses float64) {
	switch c.Organisation {
	case sim.Tiled:
		return 2, 1
	case sim.BufferedCrosspoints:
		return 1, 1
	case sim.SharedMemory:
		return 0, 1
	}
	return 1, 0
}

// guarantee returns what the pins must show, if every arbiter on the way gives a VL the guarantee g.
// Delays of stages in series add up, and the slowest stage sets the share. A queue between two stages
// passes no more than its content in each such delay.
func (c *core) guarantee(g guarantee, out *portmap.Port, vl units.VL, m *mix) guarantee {
	arbiters, buses := c.stages()
	slowdown, packet, cycle := c.slowdown(out, m), float64(m.longest()), 1/c.byteTime(out)
	delay := g.delay + slowdown*(arbiters*g.delay+buses*packet)
	delay += packet                                         // picked ahead
	delay += (slowdown-1)*packet + 2*(arbiters+buses)*cycle // handing a packet on
	share := min(g.share, 1/slowdown)
	if arbiters > 0 {
		share = g.share / slowdown
	}
	refill := delay + float64(m[vl].longest) + float64(grace)*cycle // a packet keeps its room while it is read
	return guarantee{min(share, c.queued(out, vl, m[vl])/refill), delay}
}

// byteTime returns the cycles that a byte takes on a link.
func (c *core) byteTime(p *portmap.Port) float64 {
	return 8 * float64(p.Link.Rate.Seconds) / float64(p.Link.Rate.Bits) * float64(c.Clock)
}

// slowdown returns how many times as long as the wire the core may take for a byte. A transfer takes whole cycles,
// and one that cuts through may take as long as the wire.
func (c *core) slowdown(out *portmap.Port, m *mix) float64 {
	byteTime, framing, most := c.byteTime(out), float64(out.Link.Framing), 0.0
	for _, l := range m {
		if !l.present() {
			continue
		}
		length := float64(l.shortest)
		cycles := max(length/float64(c.Datapath), (length+framing)*byteTime) + 1
		if l.shortest == l.longest {
			cycles = float64(max(units.Cycle(units.BlocksOf(l.shortest, c.Datapath)), out.WireTime(l.shortest).Edge()))
		}
		if c.Organisation == sim.SharedMemory { // every input may be ahead at the banks
			slots := units.Bytes(len(c.Ports)) * c.InCells(c.longest) / c.Cell
			cycles = max(cycles, float64(units.BlocksOf(slots, units.Bytes(c.Banks))))
		}
		most = max(most, cycles/length)
	}
	return max(most/(byteTime*(1+framing/float64(m.longest()))), 1)
}

// queued returns the least bytes of a VL in any queue on its way that refuses its next packet.
func (c *core) queued(out *portmap.Port, vl units.VL, l lengths) float64 {
	egress := out.Settings.Egress[vl]
	least := float64(egress - out.Longest(vl))
	for _, memory := range c.Inner {
		switch {
		case memory.Kind == sim.CentralMemory:
			limit := c.InCells(egress)
			if vl != units.VL15 && !c.crowded {
				half := c.Memory
				half.Size = memory.Size / 2
				limit += half.MostFor(vl, c.Cell)
			}
			least = float64(limit-c.InCells(out.Longest(vl))) * l.fill(c.Cell)
		case memory.VL == vl:
			least = min(least, float64(memory.Size-c.InCells(l.longest))*l.fill(c.Cell))
		}
	}
	// Whole packets hold more than that.
	return max(least, math.Floor(max(least, 0)/float64(l.longest)+1)*float64(l.shortest))
}
