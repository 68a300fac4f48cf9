package tiled

import (
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/internal/units"
)

// followers is the packets of one input that wait behind the heads of its FIFOs, for the same output VL as those.
// They are in no line, but suffer row blocking whenever a packet in the head's request queue would.
type followers struct {
	packets int32
	blocked bool
}

// follow is an intake.Wait.
func (l *lines) follow(now units.Cycle, in, out uint8, vl units.VL, n int32) {
	f := &l.followers[l.pairs.At(int(in), int(out), vl)]
	f.packets += n
	if f.blocked {
		l.block(now, out, vl, n)
	} else {
		l.ports[out].Lane(vl).AddWaiting(now, n, 0)
	}
}

// reviewFollowers must follow when the line of t has another first packet, or none.
func (l *lines) reviewFollowers(now units.Cycle, t *link.Transit) {
	line := &l.lines[l.rows.Of(t)]
	for i := range l.size {
		out := uint8(l.rows.Column(t.Out)*l.size + i)
		f := &l.followers[l.pairs.At(int(t.In), int(out), t.OutVL)]
		blocked := line.packets != 0 && line.first != units.Port(out+1)
		if n := f.packets; n != 0 && blocked != f.blocked {
			l.follow(now, t.In, out, t.OutVL, -n)
			f.blocked = blocked
			l.follow(now, t.In, out, t.OutVL, n)
		}
		f.blocked = blocked
	}
}
