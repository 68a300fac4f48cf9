package judge

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/trace"
)

// identify returns the packet of a transmit line. It is not sure if the line has no name, and several packets fit.
func (s *Switch) identify(e *portEvent) (t *transit, sure bool, v *Violation) {
	if name := e.text.Packet; name != (trace.PacketID{}) {
		if t = s.known[name]; t == nil {
			return nil, false, Violated(RuleInvented, "packet %s has not come in, or left long ago", name)
		}
		return t, true, nil
	}
	if fits := s.mayBeNext(e); len(fits) != 0 {
		return s.choose(fits, e.lane()), len(fits) == 1, nil
	}
	// A rule is broken. What remains is to find the packet that says best which.
	if t = s.likeliest(e); t == nil {
		return nil, false, Violated(RuleInvented, "nothing like this packet of %d bytes for DLID %d has come in", e.Length, value(e.text, trace.DLID))
	}
	return t, true, nil
}

// mayBeNext returns the packets that a line could describe without breaking a rule.
func (s *Switch) mayBeNext(e *portEvent) (fits []*transit) {
	sum := value(e.text, trace.Sum)
	for _, f := range s.lane(e.lane()).takes {
		for _, t := range f.queue {
			whole := value(&t.text, trace.Sum) == sum && t.Length == e.Length
			if (whole || t.cutOff(e)) && t.changed(e) == "" && t.early(e) == nil {
				fits = append(fits, t)
			}
			if !t.mayBePassed(f.to) {
				break
			}
		}
	}
	return fits
}

// choose picks one of several packets that look the same at an output: the oldest that has to leave, or else the oldest.
// The choice may be wrong, so none of them is held against the design later, except that as many must leave.
func (s *Switch) choose(fits []*transit, to fate.Lane) *transit {
	chosen := slices.MinFunc(fits, func(a, b *transit) int {
		return cmp.Or(compareBools(a.mayBeDropped(), b.mayBeDropped()), cmp.Compare(a.Line, b.Line))
	})
	for _, t := range fits {
		if t == chosen || slices.Contains(t.doubted, to) {
			continue
		}
		if t.counted(to) {
			s.flow(t.From, to).add(&t.Packet, -1)
		}
		t.doubted = append(t.doubted, to)
	}
	chosen.guessed = chosen.guessed || len(fits) > 1
	if slices.ContainsFunc(fits, func(t *transit) bool { return t.From != chosen.From }) {
		chosen.freed = true // it may still be in its buffer, so its room never counts as free
	}
	return chosen
}

// headerFields tell packets apart when their sums cannot.
var headerFields = []trace.Field{trace.Len, trace.SLID, trace.DLID, trace.SL, trace.Op, trace.QP, trace.PSN}

// likeness is how well a packet explains a line that no packet fits.
type likeness struct {
	sameSum     bool
	differences int  // among the header fields
	waitsHere   bool // for the line's output and VL
	inside      bool
}

func (t *transit) likeness(e *portEvent) likeness {
	sum, summed := e.text.Get(trace.Sum)
	l := likeness{
		sameSum:   summed && has(&t.text, trace.Sum) && value(&t.text, trace.Sum) == sum,
		waitsHere: slices.Contains(t.left, e.lane()), inside: len(t.left) != 0,
	}
	for _, f := range headerFields {
		if has(&t.text, f) && has(e.text, f) && value(&t.text, f) != value(e.text, f) {
			l.differences++
		}
	}
	return l
}

// likeliest returns the packet with a line's sum, or else one that waits and whose header is the same or much like it.
func (s *Switch) likeliest(e *portEvent) *transit {
	const mostDifferences = 2
	like := map[*transit]likeness{}
	for _, t := range s.known {
		l := t.likeness(e)
		if l.sameSum || l.differences == 0 && (l.inside || !has(e.text, trace.Sum)) || l.differences <= mostDifferences && l.waitsHere {
			like[t] = l
		}
	}
	if len(like) == 0 {
		return nil
	}
	return slices.MinFunc(slices.Collect(maps.Keys(like)), func(a, b *transit) int {
		x, y := like[a], like[b]
		return cmp.Or(compareBools(y.sameSum, x.sameSum), cmp.Compare(x.differences, y.differences), compareBools(y.waitsHere, x.waitsHere),
			compareBools(y.inside, x.inside), compareBools(a.mayBeDropped(), b.mayBeDropped()), cmp.Compare(a.Line, b.Line))
	})
}

// compareBools puts false before true.
func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
