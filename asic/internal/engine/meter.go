package engine

import (
	"math"
	"math/bits"

	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

// level follows a value over time. A value that lasts less than a cycle is not seen.
type level struct {
	value, peak       int64
	since             units.Cycle
	areaHigh, areaLow uint64 // the sum of the value over the cycles
}

func (l *level) set(now units.Cycle, value int64) {
	high, low := bits.Mul64(uint64(now-l.since), uint64(l.value))
	var carry uint64
	l.areaLow, carry = bits.Add64(l.areaLow, low, 0)
	l.areaHigh += high + carry
	if l.value > l.peak && now != l.since {
		l.peak = l.value
	}
	l.value, l.since = value, now
}

func (l *level) restart(now units.Cycle) { *l = level{value: l.value, since: now} }

// report gives the figures of a window, for a value that counts units of 1<<shift bytes.
func (l *level) report(window units.Cycle, shift uint8) model.Occupancy {
	o := model.Occupancy{Peak: units.Bytes(l.peak) << shift}
	if window > 0 {
		o.Mean = math.Ldexp(math.Ldexp(float64(l.areaHigh), 64)+float64(l.areaLow), int(shift)) / float64(window)
	}
	return o
}

// occupancy is a level with a histogram of the time spent at each value above 0.
// Bins are 1<<shift wide: the narrowest that hold the peak.
type occupancy struct {
	level
	bins  *[occupancyBins]bin // made on first use
	shift uint8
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

func (o *occupancy) set(now units.Cycle, value int64) {
	if o.value != 0 && now != o.since {
		if o.value > o.peak {
			o.widen()
		}
		shift := o.shift & 63
		o.bins[o.value>>shift&(occupancyBins-1)].add(now-o.since, o.value&(1<<shift-1))
	}
	o.level.set(now, value)
}

// widen makes bins that hold the current value.
func (o *occupancy) widen() {
	if o.bins == nil {
		o.bins = new([occupancyBins]bin)
	}
	for ; o.value>>o.shift >= occupancyBins; o.shift++ {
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
	if o.shift = 0; o.bins != nil {
		clear(o.bins[:])
	}
}

func (o *occupancy) report(window units.Cycle, shift uint8) model.Occupancy {
	r := o.level.report(window, shift)
	var above units.Cycle
	for i := occupancyBins - 1; i >= 0 && o.bins != nil; i-- {
		if above += o.bins[i].time(); above*100 > window {
			r.P99 = units.Bytes(int64(i)<<o.shift+o.bins[i].offset()) << shift
			break
		}
	}
	return r
}

// waiting adds up the time that packets wait for one lane of an output.
type waiting struct {
	atInputs, atEgress int64
	settled            units.Cycle
	wait               [model.Causes]units.Cycle
}

// settle charges the time since it was last called to the lane's present causes.
// It must be called before a count or a cause changes.
func (p *switchPort) settle(now units.Cycle, vl units.VL, l *outputLane) {
	if l.atInputs|l.atEgress != 0 && l.settled != now {
		p.charge(now, vl, l)
	}
	l.settled = now
}

func (p *switchPort) charge(now units.Cycle, vl units.VL, l *outputLane) {
	cause := model.BusyWire
	if p.stalled.Has(vl) {
		cause = model.NoCredit
	} else if p.lastVL != vl {
		cause = model.VLArbitration
	}
	held := now - l.settled
	l.wait[cause] += held * units.Cycle(l.atEgress)
	if p.open.Has(vl) {
		cause = model.Crossbar
	}
	l.wait[cause] += held * units.Cycle(l.atInputs)
}

func (p *switchPort) settleAll(now units.Cycle, lanes units.VLMask) {
	for vl := range lanes.All {
		p.settle(now, vl, &p.vl(vl).output)
	}
}
