package engine

import (
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// tally adds up a count over the cycles. It keeps no time of its own: each change
// is booked as if it lasted for ever, and reading takes off what has not yet passed.
// It may wrap round on the way, which does no harm.
type tally int64

// add changes the count from a cycle on.
func (t *tally) add(from units.Cycle, change int64) { *t -= tally(int64(from) * change) }

// until returns the sum over the cycles before end, given the count now.
func (t tally) until(end units.Cycle, count int64) int64 { return int64(t) + int64(end)*count }

// restart forgets the cycles before now.
func (t *tally) restart(now units.Cycle, count int64) { *t = -tally(int64(now) * count) }

// level follows a value over time. A value that lasts less than a cycle is not seen.
type level struct {
	value, peak int64
	since       units.Cycle
	area        float64 // the sum of the value over the cycles
}

func (l *level) set(now units.Cycle, value int64) {
	l.area += float64(float64(now-l.since) * float64(l.value))
	if l.value > l.peak && now != l.since {
		l.peak = l.value
	}
	l.value, l.since = value, now
}

func (l *level) restart(now units.Cycle) { *l = level{value: l.value, since: now} }

// report gives the figures of a window, for a value that counts units of 1<<shift bytes.
func (l *level) report(window units.Cycle, shift uint8) sim.Occupancy {
	o := sim.Occupancy{Peak: units.Bytes(l.peak) << shift}
	if window > 0 {
		o.Mean = math.Ldexp(l.area, int(shift)) / float64(window)
	}
	return o
}

// reportUntil is report for a count of bytes that need not be 0 when the window ends. It changes nothing.
// The run may have gone beyond end, but the value has not changed since.
func (l level) reportUntil(end, window units.Cycle) sim.Occupancy {
	l.set(end, l.value)
	return l.report(window, 0)
}

// rebaseEvery bounds the cycles over which a short time or an egress area is kept, so that neither overflows.
const rebaseEvery = units.Cycle(1) << 31

// rebase brings a chip's sums up to now. Nothing has happened in it from rebaseAt on.
func (c *chip) rebase(now units.Cycle) {
	c.levels.flush()
	c.levels.base = now
	quiet := min(now, c.rebaseAt)
	sample := c.sampling && now >= c.rebaseAt
	for i := range c.ports {
		p := &c.ports[i]
		for vl := range p.vls.All {
			l, used := p.output(vl), int64(p.output(vl).room.Used())
			c.areas[p.lane(vl).number] += float64(l.area.until(quiet, used)) + float64(float64(now-quiet)*float64(used))
			l.area.restart(now, used)
			if sample {
				p.samplePeak(quiet-1, vl)
			}
		}
	}
	c.sampling = c.sampling && !sample
	if !c.sampling {
		c.rebaseAt = now + rebaseEvery
	}
}

// samplePeak looks at an egress queue at the end of a cycle. A grant does that for itself.
func (p *switchPort) samplePeak(now units.Cycle, vl units.VL) {
	l := p.output(vl)
	l.peak = max(l.peak, int32(l.room.Used()+p.leavingBytes(now, vl)))
}

// areaAhead returns the part of a lane's egress area that is booked and still to come.
func (p *switchPort) areaAhead(now units.Cycle, vl units.VL) float64 {
	return float64(int64(p.leavingBytes(now, vl)) * int64(p.leaving.at-now))
}

// cause is a sim.Cause that an output can have.
type cause uint8

const (
	forCrossbar cause = iota
	forWire
	forArbitration
	forCredit
)

var causes = [...]sim.Cause{forCrossbar: sim.Crossbar, forWire: sim.BusyWire, forArbitration: sim.VLArbitration, forCredit: sim.NoCredit}

func (l *outputLane) addAtInputs(now units.Cycle, n int32) {
	l.atInputs += n
	l.wait[l.inputCause&3].add(now, int64(n))
}

func (l *outputLane) addAtEgress(now units.Cycle, n int32) {
	l.atEgress += n
	l.wait[l.egressCause&3].add(now, int64(n))
}

// count returns the packets that wait for a cause now.
func (l *outputLane) count(c cause) int64 {
	return int64(l.atInputs)*oneIf[int64](l.inputCause == c) + int64(l.atEgress)*oneIf[int64](l.egressCause == c)
}

// cause returns why a lane's egress queue waits.
func (p *switchPort) cause(vl units.VL) cause {
	if p.stalled.Has(vl) {
		return forCredit
	}
	return forWire + cause(oneIf[int32](p.lastVL != vl))
}

// reviewCauses must follow any change to why a lane's packets wait.
func (p *switchPort) reviewCauses(now units.Cycle, vl units.VL) {
	l := p.output(vl)
	atInputs, atEgress := l.atInputs, l.atEgress
	l.addAtInputs(now, -atInputs)
	l.addAtEgress(now, -atEgress)
	l.inputCause, l.egressCause = forCrossbar, p.cause(vl)
	if !p.open.Has(vl) {
		l.inputCause = l.egressCause
	}
	l.addAtInputs(now, atInputs)
	l.addAtEgress(now, atEgress)
}
