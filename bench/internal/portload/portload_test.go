package portload

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/internal/units"
)

func TestALongPacketFillsSeveralSlices(t *testing.T) {
	l := &Log{Span: 100, Ports: []Port{{Stalled: make([]Series, 1)}}}
	p := &l.Ports[0]
	var active []bool
	for i, sending := range []float64{250, 0, 0, 0} {
		active = append(active, l.Add(p, units.Cycle(100*(i+1)), sending, []units.Cycle{0}))
	}
	assert.Equal(t, []bool{true, true, true, false}, active)
	assert.Equal(t, Series{{0, 100}, {1, 100}, {2, 50}}, p.Busy)
}

func TestSlicesDoubleAndLoseNothing(t *testing.T) {
	const ports, cycles = 1024, 1100 * FirstSpan
	l := &Log{Span: FirstSpan, Ports: make([]Port, ports)}
	for i := range l.Ports {
		l.Ports[i].Stalled = make([]Series, 1)
	}
	for now := FirstSpan; now <= cycles; now = (now/l.Span + 1) * l.Span {
		for i := range l.Ports {
			l.Add(&l.Ports[i], now, float64(l.Span)/2, []units.Cycle{l.Span / 4})
		}
		l.EndSlice()
	}
	assert.Equal(t, 2*FirstSpan, l.Span)
	last := l.Clone().Ports[ports-1]
	assert.Equal(t, []float64{float64(cycles) / 2, float64(l.Span)}, []float64{last.Busy.Sum(0, cycles), last.Stalled[0].Sum(3, 7)})
}
