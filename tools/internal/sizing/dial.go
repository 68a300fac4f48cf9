package sizing

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"sort"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// A dial is one value that a joint search chooses: that of a setting, or of one VL in its list.
// Its values are the rungs of a ladder, from the leanest up.
type dial struct {
	*setting
	vls []units.VL // one, unless the value serves them all

	// A rung's value is its count times step, plus extra on all but the first rung.
	counts      []int64
	step, extra int64
	// bare is set if the scenario accepts a size that holds next to nothing, as it does on a VL with no traffic.
	bare bool
}

func (d *dial) top() int { return len(d.counts) - 1 }

func (d *dial) value(rung int) int64 {
	if rung == 0 {
		return d.counts[0] * d.step
	}
	return d.counts[rung]*d.step + d.extra
}

// atLeast returns the first rung that gives as much as a value, or else the top.
func (d *dial) atLeast(value int64) int {
	return sort.Search(d.top(), func(rung int) bool {
		if d.kind == tileSize { // smaller tiles are more hardware
			return d.value(rung) <= value
		}
		return d.value(rung) >= value
	})
}

// doubled returns the rung of about twice as much.
func (d *dial) doubled(rung int) int {
	twice := 2 * d.value(rung)
	if d.kind == tileSize {
		twice /= 4
	}
	return min(max(d.atLeast(twice), rung+1), d.top())
}

// related reports whether two dials can serve the same packets, so that more of one may make up for less of the other.
func (d *dial) related(other *dial) bool {
	return !d.ofOneVL() || !other.ofOneVL() || d.vls[0] == other.vls[0]
}

func (d *dial) ofOneVL() bool { return d.listed > 0 }

// ladder returns whole numbers from least to most. The step is 1, or a share of the number where that is more.
func ladder(least, most, fineness int64) (counts []int64) {
	for n := least; n < most; n += max(1, n/fineness) {
		counts = append(counts, n)
	}
	return append(counts, most)
}

// fitMemory gives the dial of a memory its ladder. least is the least size that the scenario accepts, and packet
// the buffer that the longest generated packet takes. most is that of --max, or 0.
func (d *dial) fitMemory(net *sim.Network, least, packet, most units.Bytes) error {
	step, extra, first := least, units.Bytes(0), int64(1)
	d.bare = least <= d.grain(net)
	switch {
	case d.kind == vl15Buffer && !d.named: // it carries nothing, but a real chip must take a management packet
		d.counts, d.step = []int64{1}, int64(units.BlocksOf(sim.LongestVL15, sim.MinCreditBlock))*int64(sim.MinCreditBlock)*int64(d.halves(net))
		return nil
	case d.kind.role != queue && d.kind.role != reserve:
		step = stepOf(d.kind, net, packet)
		first = int64((least + step - 1) / step)
	case d.kind == egressQueue:
		// A queue that is not empty takes a packet only while it has room for the longest that the MTU allows.
		longest := d.inReserveCells(net, (d.mtu(net)+sim.MaxOverhead)*d.halves(net))
		step = d.inReserveCells(net, least)
		extra = max(longest-step, 0)
	}
	limit := cmp.Or(most, d.kind.most(net))
	if needed := step * units.Bytes(max(first, 1)); limit < needed {
		return fmt.Errorf("--max %s holds no packet of %s; use %s or more", quantity.FormatSize(limit), quantity.Quote(d.key), quantity.FormatSize(needed))
	}
	if d.kind.role == queue || d.kind.role == reserve {
		limit = min(limit, sim.MaxBuffer)
	}
	const fineness = 32
	d.counts, d.step, d.extra = ladder(first, max(first, int64((min(limit, sim.MaxPool)-extra)/step)), fineness), int64(step), int64(extra)
	return nil
}

// grain returns the unit in which the dial's memory is counted.
func (d *dial) grain(net *sim.Network) units.Bytes {
	grain := sim.MinCreditBlock
	for _, at := range d.places {
		if d.kind.inCells {
			grain = max(grain, net.Switches[at.Node].Cell)
		}
	}
	if d.kind.role == reserve {
		grain = creditBlock(net)
	}
	return grain
}

// halves returns 2 if some of the dial's ports are split, and so get half of its size. net has the first sample of each setting.
func (d *dial) halves(net *sim.Network) units.Bytes {
	if slices.ContainsFunc(d.places, func(at sim.End) bool { return d.kind.read(net, at, 0) < int64(ample) }) {
		return 2
	}
	return 1
}

// mtu returns the largest of the links at the dial's switches.
func (d *dial) mtu(net *sim.Network) (mtu units.Bytes) {
	own := d.placeSet()
	for i := range net.Links {
		if l := &net.Links[i]; own[l.Ends[0]] || own[l.Ends[1]] {
			mtu = max(mtu, l.MTU)
		}
	}
	return mtu
}

func (s *setting) placeSet() map[sim.End]bool {
	set := map[sim.End]bool{}
	for _, at := range s.places {
		set[at] = true
	}
	return set
}

// inReserveCells rounds a length up to whole cells, if the dial's egress queues lie in a shared memory.
func (d *dial) inReserveCells(net *sim.Network, length units.Bytes) units.Bytes {
	for _, at := range d.places {
		if s := &net.Switches[at.Node]; s.Organisation == sim.SharedMemory {
			length = s.InCells(length)
		}
	}
	return length
}

// fitShape gives a dial that is no memory its ladder, which has the scenario's own value too. widest limits a datapath unless it is 0.
func (d *dial) fitShape(net *sim.Network, widest units.Bytes) {
	own := d.own(net, 0)
	d.step = 1
	switch d.kind {
	case tileSize:
		for size := int64(sim.MaxPorts); size > 0; size-- {
			if !slices.ContainsFunc(d.places, func(at sim.End) bool { return int64(len(net.Switches[at.Node].Ports))%size != 0 }) {
				d.counts = append(d.counts, size)
			}
		}
		return
	case readPorts:
		d.counts = ladder(1, sim.MaxReadPorts, sim.MaxReadPorts)
	case banks:
		const fineness, beyondOwn = 16, 4
		d.counts = ladder(1, min(beyondOwn*max(own, int64(len(net.Switches[d.places[0].Node].Ports))), sim.MaxBanks), fineness)
	case datapath:
		const eighths, beyondLineRate = 8, 4
		word := lineRateWord(net)
		unit, most := max(word/eighths, 1), min(cmp.Or(int64(widest), max(beyondLineRate*word, own)), int64(sim.MaxDatapath))
		for _, n := range ladder(1, max(most/unit, 1), eighths) {
			d.counts = append(d.counts, min(n*unit, most))
		}
		own = min(own, most)
	}
	d.counts = slices.Compact(slices.Sorted(slices.Values(append(d.counts, own))))
}

// lineRateWord returns the least power of two bytes a cycle that keeps up with the fastest link.
func lineRateWord(net *sim.Network) int64 {
	var gbps float64
	for i := range net.Links {
		gbps = max(gbps, net.Links[i].Rate.Gbps())
	}
	return 1 << bits.Len64(uint64(max(gbps/8*float64(units.GHz)/float64(net.Clock)-1e-9, 0)))
}
