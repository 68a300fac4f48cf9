// Package portload keeps how long each port sent, and each of its VLs lacked credit, in each slice of a run.
package portload

import (
	"slices"
	"sort"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// FirstSpan is the length of a slice, until a run has too many.
const FirstSpan = units.Cycle(512)

// Slices double once so many samples are kept, or so many have been looked at since they last did.
const (
	mostKept   = 1 << 21
	mostLooked = 1 << 27
)

// Log is the load of a network's ports. Slices begin at multiples of Span, and an idle one takes no room.
type Log struct {
	Span  units.Cycle
	Ports []Port

	kept, looked int
}

// Port is the load of one direction of a link.
type Port struct {
	sim.End
	Busy    Series
	Stalled []Series // by data VL

	ahead float64 // cycles for which packets that have started hold the wire beyond the last slice
}

// Series is cycles by slice.
type Series []sample

type sample struct {
	slice  units.Cycle // its number
	cycles float64
}

// Sum adds up the slices from first up to end.
func (s Series) Sum(first, end units.Cycle) (cycles float64) {
	for i := sort.Search(len(s), func(i int) bool { return s[i].slice >= first }); i < len(s) && s[i].slice < end; i++ {
		cycles += s[i].cycles
	}
	return cycles
}

func (l *Log) add(s *Series, slice units.Cycle, cycles float64) {
	if last := len(*s) - 1; last >= 0 && (*s)[last].slice == slice {
		(*s)[last].cycles += cycles
	} else if cycles > 0 {
		*s, l.kept = append(*s, sample{slice, cycles}), l.kept+1
	}
}

// Add notes what a port did in the cycles before now: how long the packets that it started take, and each VL's stall.
// It reports whether that was anything.
func (l *Log) Add(p *Port, now units.Cycle, sending float64, stalls []units.Cycle) (active bool) {
	slice, wanted := (now-1)/l.Span, p.ahead+sending
	p.ahead = max(0, wanted-float64(l.Span))
	l.add(&p.Busy, slice, wanted-p.ahead)
	for vl, stall := range stalls {
		l.add(&p.Stalled[vl], slice, float64(stall))
	}
	return wanted > 0 || slices.Max(stalls) > 0
}

// EndSlice follows the calls of Add for a slice in which some port was active. It may double Span.
func (l *Log) EndSlice() {
	const samplesPerPort = 64 // that even the largest network keeps
	l.looked += len(l.Ports)
	most := max(mostKept, samplesPerPort*len(l.Ports))
	if l.looked >= mostLooked || l.kept >= most {
		for l.double(); l.kept > most*3/4; {
			l.double()
		}
	}
}

func (l *Log) double() {
	l.Span, l.kept, l.looked = 2*l.Span, 0, 0
	l.each(func(s *Series) {
		old := *s
		*s = old[:0]
		for _, one := range old {
			l.add(s, one.slice/2, one.cycles)
		}
	})
}

func (l *Log) each(do func(*Series)) {
	for i := range l.Ports {
		p := &l.Ports[i]
		do(&p.Busy)
		for vl := range p.Stalled {
			do(&p.Stalled[vl])
		}
	}
}

// Clone returns a copy that shares nothing.
func (l *Log) Clone() *Log {
	c := *l
	c.Ports = slices.Clone(l.Ports)
	for i := range c.Ports {
		c.Ports[i].Stalled = slices.Clone(c.Ports[i].Stalled)
	}
	c.each(func(s *Series) { *s = slices.Clone(*s) })
	return &c
}
