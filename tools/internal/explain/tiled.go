package explain

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// tiled is the core with sub-crossbars between its row buffers and its column buffers.
type tiled struct {
	*buffered
	tiles map[[2]units.Port]*tile // by the first input and the first output
}

// tile is a sub-crossbar.
type tile struct {
	waiting contentions // in its row buffers
	merges  []transfer  // by output: the latest into a column buffer
}

func newTiled(s *sim.Switch, ports []*port, t *timers) *tiled {
	return &tiled{newBuffered(s, ports, t, sim.RowBuffer, s.Tiles.Size), map[[2]units.Port]*tile{}}
}

func (x *tiled) tile(in, out *port) *tile {
	key := [2]units.Port{x.firstOfRun(in.At.Port), x.firstOfRun(out.At.Port)}
	if x.tiles[key] == nil {
		x.tiles[key] = &tile{merges: make([]transfer, x.size)}
	}
	return x.tiles[key]
}

func (x *tiled) merge(in, out *port) *transfer {
	return &x.tile(in, out).merges[int(out.At.Port-1)%x.size]
}

func (x *tiled) request(now units.Cycle, l *leg) {
	row := x.buffer(sim.RowBuffer, l.from.in, l.out, l.vl)
	row.requests = append(row.requests, l)
	x.reviewLine(now, l.from.in, row)
	x.wait(now, row, l)
}

func (x *tiled) observe(e *sim.Event, out *port) {
	if e.Kind != sim.Store && e.Kind != sim.Free {
		return
	}
	in := x.ports[e.In]
	x.tile(in, out).waiting.catchUp(e.Cycle)
	switch row := x.buffer(sim.RowBuffer, in, out, e.VL); {
	case e.Kind == sim.Free && e.Memory == sim.ColumnBuffer:
		x.freeLast(e, out, &x.tile(in, out).waiting)
	case e.Kind == sim.Free:
		x.inputs[e.In].waiting.catchUp(e.Cycle)
		x.setLevel(e, row, &x.inputs[e.In].waiting)
	case e.Memory == sim.RowBuffer:
		row.catchUp(e.Cycle)
		l := x.storeFirst(e, out)
		x.timers.Push((e.Cycle + 1).Tick(), func(now units.Cycle) { x.wait(now, row, l) })
	default:
		x.cross(e, row, in, out)
	}
}

// cross moves a leg from its row buffer to its column buffer.
func (x *tiled) cross(e *sim.Event, row *coreBuffer, in, out *port) {
	x.inputs[e.In].waiting.catchUp(e.Cycle)
	row.catchUp(e.Cycle)
	l := takeFor(&row.legs, out)
	x.store(e, x.bufferOf(e, out), l, &x.tile(in, out).waiting)
	x.landInLast(e.Cycle, l)
	row.reading = transfer{l.flow(), e.Done}
	*x.merge(in, out) = row.reading
	x.timers.Push(e.Done.Tick(), x.tile(in, out).waiting.catchUp)
	x.reviewLine(e.Cycle, in, row)
}

// catchUp logs the row blocking in a row buffer's line.
func (b *coreBuffer) catchUp(now units.Cycle) {
	if b.first != nil {
		b.blocked.note(delay{now - b.caughtUp, obstacle{flowOf(&b.first.packet), atHead}, sim.RowBlocking})
	}
	b.caughtUp = now
}

// blocks reports whether the first packet of a line keeps a unicast one from another output.
func (b *coreBuffer) blocks(l *leg) bool {
	return b.first != nil && l.from.out != nil && l.from.out != b.first.out
}

// subscribe makes a line the place of the packets that it blocks.
func (b *coreBuffer) subscribe(subscriptions *[2]subscription, a *waitRecord) {
	b.blocked.join(&subscriptions[0], a)
}

// reviewLine finds the first packet of a line, and moves those that it blocks or no longer blocks.
func (x *tiled) reviewLine(now units.Cycle, in *port, row *coreBuffer) {
	row.catchUp(now)
	before := row.first
	switch {
	case len(row.legs) > 0:
		row.first = row.legs[0].from
	case len(row.requests) > 0:
		row.first = row.requests[0].from
	default:
		row.first = nil
	}
	if before != nil && row.first != nil && before.out == row.first.out {
		return
	}
	for _, queue := range [...][]*leg{row.legs, row.requests} {
		for _, l := range queue {
			if log := l.subscriptions[0].log; log != nil && row.blocks(l) != (log == &row.blocked) {
				x.wait(now, row, l)
			}
		}
	}
	in.reviewFIFOs(now)
}

func (x *tiled) atInput(now units.Cycle, l *leg) place {
	row, unblocked := x.buffer(sim.RowBuffer, l.from.in, l.out, l.vl), x.buffered.atInput(now, l)
	row.catchUp(now)
	if row.blocks(l) {
		return row
	}
	return unblocked
}

// inRow is atInput for a leg in its row buffer. Both catch up either place that it can have, since it may be leaving the other.
func (x *tiled) inRow(now units.Cycle, row *coreBuffer, l *leg) place {
	in := l.from.in
	unblocked := x.tile(in, l.out).waiting.find(now, contention{in: in, out: l.out, vl: l.vl, outlook: &l.out.lane(l.vl).upstream, blame: x.blameTile})
	row.catchUp(now)
	if row.blocks(l) {
		return row
	}
	return unblocked
}

// wait moves a leg to its place in a line.
func (x *tiled) wait(now units.Cycle, row *coreBuffer, l *leg) {
	var next place
	if len(l.stops) == 0 {
		next = x.atInput(now, l)
	} else {
		next = x.inRow(now, row, l)
	}
	leave(&l.subscriptions)
	l.waitIn(next)
}

// blameTile says why the packets for an output did not leave a row buffer.
func (x *tiled) blameTile(c *contention) obstacle {
	row, column := x.buffer(sim.RowBuffer, c.in, c.out, c.vl), x.buffer(sim.ColumnBuffer, c.in, c.out, c.vl)
	first, merge := row.legs[0], x.merge(c.in, c.out)
	switch {
	case !slices.ContainsFunc(row.legs, func(l *leg) bool { return l.from == first.from && l.out == c.out }):
		return obstacle{first.flow(), atHead}
	case column.lacksRoom(first):
		return obstacle{column.legs[0].flow(), filledColumn}
	case merge.done > c.since:
		return obstacle{merge.flow, heldTile}
	case row.reading.done > c.since:
		return obstacle{row.reading.flow, heldRow}
	case column.unreadUntil > c.since:
		return obstacle{column.freed.flow, filledColumn}
	}
	return obstacle{role: keptTurn}
}

func (x *tiled) close(end units.Cycle) []*leg {
	for _, t := range x.tiles {
		t.waiting.catchUp(end)
	}
	for _, buffer := range x.buffers {
		buffer.catchUp(end)
	}
	return x.buffered.close(end)
}
