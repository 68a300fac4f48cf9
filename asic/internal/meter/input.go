package meter

import (
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/prefetch"
	"github.com/ibchip/ibchip/internal/units"
)

// InputLevels follows how full a switch's input buffers are. Changes are noted as they
// come and worked in many at a time, which keeps the histograms out of the packets' way.
type InputLevels struct {
	changes []levelChange
	base    units.Cycle // the changes' times count from it
	buffers []occupancy
	touched byte                // keeps the compiler from dropping a prefetch
	unused  *[occupancyBins]bin // shared by the buffers that have never held a packet
}

// Buffer numbers the input buffers of a switch.
type Buffer uint16

const changesPerFlush = 2048

// levelChange fills one word.
type levelChange struct {
	cycle  uint32 // its low bits
	buffer Buffer
	blocks int16
}

// NewBuffer starts to follow an empty buffer.
func (l *InputLevels) NewBuffer() Buffer {
	if l.unused == nil {
		l.unused = new([occupancyBins]bin)
	}
	l.buffers = append(l.buffers, occupancy{bins: l.unused})
	return Buffer(len(l.buffers) - 1)
}

// Note changes the level of a buffer. The cycle is less than 2³² after the last Rebase.
func (l *InputLevels) Note(now units.Cycle, b Buffer, change units.Blocks) {
	l.changes = append(l.changes, levelChange{uint32(now), b, int16(change)})
}

// FlushIfMany bounds the changes that are held.
func (l *InputLevels) FlushIfMany() {
	if len(l.changes) >= changesPerFlush {
		l.flush()
	}
}

// Rebase makes the times of later changes count from now.
func (l *InputLevels) Rebase(now units.Cycle) {
	l.flush()
	l.base = now
}

// Prefetch loads the memory that the next n changes will take into the processor's cache.
func (l *InputLevels) Prefetch(n int) byte {
	return prefetch.Slice(l.changes[max(len(l.changes)-1, 0):min(len(l.changes)+n, cap(l.changes))])
}

func (l *InputLevels) flush() {
	buffers, base := l.buffers, l.base
	l.touched = prefetch.Slice(buffers)
	for _, change := range l.changes {
		o := &buffers[change.buffer]
		at, value := base+units.Cycle(change.cycle-uint32(base)), o.value
		held := at - o.since
		o.since, o.value = at, value+int64(change.blocks)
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

// Settle brings every buffer up to now.
func (l *InputLevels) Settle(now units.Cycle) {
	l.flush()
	for i := range l.buffers {
		o := &l.buffers[i]
		if o.value != 0 && now != o.since {
			l.widen(o, o.value)
			o.add(now-o.since, o.value)
		}
		o.since = now
	}
}

// Restart forgets the cycles before now, which is that of the last Settle.
func (l *InputLevels) Restart(now units.Cycle) {
	for i := range l.buffers {
		o := &l.buffers[i]
		*o = occupancy{value: o.value, since: now, bins: o.bins}
		clear(o.bins[:])
	}
}

// Report returns the figures of a buffer whose blocks are 1<<shift bytes, up to the last Settle.
func (l *InputLevels) Report(b Buffer, shift uint8, w Window) sim.Occupancy {
	o := &l.buffers[b]
	if o.shift == 0 {
		o.area = o.binnedArea()
	}
	r := sim.Occupancy{Mean: w.Mean(math.Ldexp(float64(o.area), int(shift))), Peak: units.Bytes(o.peak) << shift}
	var above units.Cycle
	for i := o.peak >> o.shift; i >= 0 && o.peak > 0; i-- {
		above += o.bins[i].time()
		if above*100 > w.End-w.Start {
			r.P99 = units.Bytes(i<<o.shift+o.bins[i].offset()) << shift
			break
		}
	}
	return r
}

// occupancy is a level with a histogram of the time spent at each value above 0.
// Bins are 1<<shift wide: the narrowest that hold the peak.
//
// While they are 1 wide they hold the area too, so area is not kept, and bin 0 may gather idle time.
type occupancy struct {
	value, peak int64
	since       units.Cycle
	area        int64               // the sum of the value over the cycles; the longest run with the largest buffer fits
	bins        *[occupancyBins]bin // made on first use
	exactTo     int64               // the peak while bins are 1 wide, and -1 after
	shift       uint8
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
	o.area += int64(held) * value
	o.bins[value>>shift&(occupancyBins-1)].add(held, value&(1<<shift-1))
}

// widen makes bins that hold a value, which may be a new peak.
func (l *InputLevels) widen(o *occupancy, value int64) {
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

func (o *occupancy) binnedArea() (area int64) {
	for value, b := range o.bins[:min(o.peak+1, occupancyBins)] {
		area += int64(value) * int64(b.time())
	}
	return area
}
