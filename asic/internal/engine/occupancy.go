package engine

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/prefetch"
	"github.com/ibchip/ibchip/internal/units"
)

// inputLevels follows how full a chip's input buffers are. Changes are noted as they
// come and worked in many at a time, which keeps the histograms out of the packets' way.
type inputLevels struct {
	changes []levelChange
	base    units.Cycle // the changes' times count from it
	lanes   []occupancy // by lane number
	touched byte
	unused  *[occupancyBins]bin
}

const changesPerFlush = 2048

// levelChange packs, from the top: 16 signed bits of blocks, 16 of the lane's number, and the low 32 of the cycle.
type levelChange uint64

func newInputLevels(lanes int) inputLevels {
	l := inputLevels{lanes: make([]occupancy, lanes), unused: new([occupancyBins]bin)}
	for i := range l.lanes {
		l.lanes[i].bins = l.unused
	}
	return l
}

func (l *inputLevels) note(now units.Cycle, lane *lane, blocks units.Blocks) {
	l.changes = append(l.changes, levelChange(blocks)<<48|levelChange(lane.number)<<32|levelChange(uint32(now)))
}

func (l *inputLevels) flushIfMany() {
	if len(l.changes) >= changesPerFlush {
		l.flush()
	}
}

func (l *inputLevels) flush() {
	lanes, base := l.lanes, l.base
	l.touched = prefetch.Slice(lanes)
	for _, change := range l.changes {
		o := &lanes[uint16(change>>32)]
		at, value := base+units.Cycle(uint32(change)-uint32(base)), o.value
		held := at - o.since
		o.since, o.value = at, value+int64(change)>>48
		if value <= o.exactTo {
			o.bins[value&(occupancyBins-1)] += bin(held) << binOffsetBits
			continue
		}
		// An empty buffer, and a level that lasts less than a cycle, add nothing to bin 0.
		counts := (-int64(held) & -value) >> 63
		value &= counts
		if value > o.peak {
			l.widen(o, value)
		}
		o.add(held&units.Cycle(counts), value)
	}
	l.changes = l.changes[:0]
}

// settle brings every lane up to now.
func (l *inputLevels) settle(now units.Cycle) {
	l.flush()
	for i := range l.lanes {
		o := &l.lanes[i]
		if o.value != 0 && now != o.since {
			l.widen(o, o.value)
			o.add(now-o.since, o.value)
		}
		o.since = now
	}
}

// occupancy is a level with a histogram of the time spent at each value above 0.
// Bins are 1<<shift wide: the narrowest that hold the peak.
//
// While they are 1 wide they hold the area too, so area is not kept, and bin 0 may gather idle time.
type occupancy struct {
	level
	bins    *[occupancyBins]bin // made on first use
	exactTo int64               // the peak while bins are 1 wide, and -1 after
	shift   uint8
}

const occupancyBins = 64

// bin packs a time with the highest value seen in the bin, less the bin's first.
type bin uint64

const binOffsetBits = 16

func (b bin) time() units.Cycle { return units.Cycle(b >> binOffsetBits) }
func (b bin) offset() int64     { return int64(b & (1<<binOffsetBits - 1)) }

func (b *bin) add(time units.Cycle, offset int64) {
	*b += bin(time)<<binOffsetBits + bin(max(offset-b.offset(), 0))
}

func (o *occupancy) add(held units.Cycle, value int64) {
	shift := o.shift & 63
	o.area += float64(float64(held) * float64(value))
	o.bins[value>>shift&(occupancyBins-1)].add(held, value&(1<<shift-1))
}

// widen makes bins that hold a value, which may be a new peak.
func (l *inputLevels) widen(o *occupancy, value int64) {
	o.peak = max(o.peak, value)
	if o.bins == l.unused {
		o.bins = new([occupancyBins]bin)
	}
	o.exactTo = o.peak
	if o.peak >= occupancyBins {
		o.exactTo = -1
		if o.shift == 0 {
			o.area, o.bins[0] = o.binnedArea(), 0
		}
	}
	for ; value>>o.shift >= occupancyBins; o.shift++ {
		narrow := *o.bins
		clear(o.bins[:])
		for i, b := range narrow {
			if b.time() > 0 {
				o.bins[i/2].add(b.time(), int64(i%2)<<o.shift+b.offset())
			}
		}
	}
}

func (o *occupancy) restart(now units.Cycle) {
	o.level.restart(now)
	o.shift, o.exactTo = 0, 0
	clear(o.bins[:])
}

func (o *occupancy) binnedArea() (area float64) {
	for value, b := range o.bins[:min(o.peak+1, occupancyBins)] {
		area += float64(float64(value) * float64(b.time()))
	}
	return area
}

func (o *occupancy) report(window units.Cycle, shift uint8) sim.Occupancy {
	if o.shift == 0 {
		o.area = o.binnedArea()
	}
	r := o.level.report(window, shift)
	var above units.Cycle
	for i := o.peak >> o.shift; i >= 0 && o.peak > 0; i-- {
		above += o.bins[i].time()
		if above*100 > window {
			r.P99 = units.Bytes(i<<o.shift+o.bins[i].offset()) << shift
			break
		}
	}
	return r
}
