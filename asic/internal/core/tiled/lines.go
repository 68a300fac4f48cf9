package tiled

import (
	"github.com/ibchip/ibchip/asic/internal/core"
	"github.com/ibchip/ibchip/asic/internal/core/stage"
	"github.com/ibchip/ibchip/asic/internal/egress"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// lines books the waits of the packets in each row buffer and its request queue. A unicast packet
// waits for its own output if the first of its line does, and otherwise it suffers row blocking.
type lines struct {
	ports       []egress.Port
	rows, pairs *stage.Grid
	lines       []line        // numbered by rows
	bound       []int32       // numbered by pairs: the unicast packets behind the first
	blocked     [][16]blocked // by output and VL
	size        int           // the outputs of a column
	followers   []followers   // numbered by pairs; nil without FIFOs
}

type line struct {
	packets int32
	first   units.Port // the output of its first packet, or 0 if there is none or it is multicast
}

type blocked struct {
	packets int64
	cycles  meter.Tally
}

func newLines(s core.Switch, rows, pairs *stage.Grid) *lines {
	l := &lines{
		ports: s.Ports, rows: rows, pairs: pairs, size: s.Config.Tiles.Size,
		lines: make([]line, rows.Len()), bound: make([]int32, pairs.Len()), blocked: make([][16]blocked, len(s.Ports)),
	}
	if s.Config.FIFO {
		l.followers = make([]followers, pairs.Len())
	}
	return l
}

// join counts a packet as waiting. If its line was empty, it is the first.
func (l *lines) join(now units.Cycle, t *link.Transit) {
	if t.DLID.Multicast() {
		l.ports[t.Out].Lane(t.OutVL).AddWaiting(now, 1, 0)
		l.lines[l.rows.Of(t)].packets++
		return
	}
	line := &l.lines[l.rows.Of(t)]
	if line.packets == 0 {
		line.first = units.Port(t.Out + 1)
	} else {
		l.bound[l.pairs.Of(t)]++
	}
	line.packets++
	if line.blocks(t) {
		l.block(now, t.Out, t.OutVL, 1)
	} else {
		l.ports[t.Out].Lane(t.OutVL).AddWaiting(now, 1, 0)
	}
}

func (l *line) blocks(t *link.Transit) bool {
	return l.first != units.Port(t.Out+1) && !t.DLID.Multicast()
}

// moved says that a packet has moved into its row buffer, and so has not waited in this cycle.
func (l *lines) moved(t *link.Transit) {
	if l.lines[l.rows.Of(t)].blocks(t) {
		l.blocked[t.Out][t.OutVL&15].cycles--
	} else {
		l.ports[t.Out].Lane(t.OutVL).Moved()
	}
}

// leave takes a packet of the first bundle out of its line, and reports whether any packet is left there. It still waits for its output.
func (l *lines) leave(t *link.Transit) bool {
	line := &l.lines[l.rows.Of(t)]
	line.packets--
	if line.packets == 0 {
		line.first = 0
	}
	return line.packets != 0
}

func (l *lines) block(now units.Cycle, out uint8, vl units.VL, n int32) {
	b := &l.blocked[out][vl&15]
	b.packets += int64(n)
	b.cycles.Add(now, int64(n))
}

// setFirst notes that a packet has become the first of its line.
func (l *lines) setFirst(now units.Cycle, t *link.Transit) {
	move := func(port units.Port, sign int32) {
		if out := uint8(port - 1); port != 0 {
			n := sign * l.bound[l.pairs.At(int(t.In), int(out), t.OutVL)]
			l.block(now, out, t.OutVL, n)
			l.ports[out].Lane(t.OutVL).AddWaiting(now, -n, 0)
		}
	}
	var port units.Port
	if !t.DLID.Multicast() {
		port = units.Port(t.Out + 1)
	}
	if was := &l.lines[l.rows.Of(t)].first; *was != port {
		move(*was, 1)
		move(port, -1)
		*was = port
	}
	if port != 0 {
		l.bound[l.pairs.Of(t)]--
	}
}

func (l *lines) restart(now units.Cycle) {
	for out := range l.blocked {
		for vl := range l.blocked[out] {
			b := &l.blocked[out][vl]
			b.cycles.Restart(now, b.packets)
		}
	}
}

func (l *lines) report(w meter.Window, ports []sim.PortStats) {
	for out := range ports {
		for i := range ports[out].Lanes {
			r := &ports[out].Lanes[i]
			b := &l.blocked[out][r.VL]
			r.Wait[sim.RowBlocking] = units.Cycle(b.cycles.Until(w.Now, b.packets))
		}
	}
}
