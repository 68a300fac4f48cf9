package tiled

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/asic/internal/core"
	"github.com/ibchip/ibchip/asic/internal/core/intake"
	"github.com/ibchip/ibchip/asic/internal/core/stage"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// tiles is the row buffers and the sub-crossbars. It implements stage.FirstStage.
type tiles struct {
	core.Switch
	inputs  *stage.Inputs
	outputs *stage.Outputs
	lines   *lines

	size, perSide int // ports of a tile, and tiles in a row

	rows    *stage.Buffers
	readers []reader // numbered as rows

	merges   []merge    // by output, then row
	awaited  [][]*merge // by output: those with something that waits for their transfer to end
	wanted   []*merge   // those that may have something to do
	caughtUp []*merge   // those whose candidate fitted in the last cycle, but had to wait for a read
}

// merge is one output of a sub-crossbar. Its sources are the inputs of its row, from 0.
type merge struct {
	out, row        uint8
	firstIn, column uint8
	wanted, awaited bool  // it is in that list
	source          int32 // the row buffer of its latest transfer
	stage.Merge
}

// reader is the read port of a row buffer.
type reader struct {
	presented   link.Queue  // the copies of the buffer's first bundle that have not left, in no order
	from, until units.Cycle // its latest transfer
	out         uint8       // whose merge makes it
}

// copyFor turns the presented copies until that for an output is the first, and returns it. There must be one.
func (r *reader) copyFor(out uint8) *link.Descriptor {
	for r.presented.Front().Value.Out != out {
		r.presented.Push(r.presented.Pop())
	}
	return r.presented.Front()
}

func newTiles(s core.Switch, rows *stage.Buffers) *tiles {
	n, size, pairs := len(s.Ports), s.Config.Tiles.Size, stage.NewGrid(s.Config, 1, 1)
	x := &tiles{
		Switch: s, size: size, perSide: n / size, lines: newLines(s, rows.Grid, pairs),
		rows: rows, readers: make([]reader, rows.Len()), merges: make([]merge, n*n/size), awaited: make([][]*merge, n),
	}
	for i := range x.merges {
		out, row := i/x.perSide, i%x.perSide
		x.merges[i] = merge{out: uint8(out), row: uint8(row), firstIn: uint8(row * size), column: uint8(out / size), Merge: stage.NewMerge(&s.Ports[out])}
	}
	return x
}

// Requested implements stage.FirstStage.
func (x *tiles) Requested(now units.Cycle, t *link.Transit) {
	x.lines.join(now, t)
	if x.lines.followers != nil {
		x.lines.reviewFollowers(now, t)
	}
}

// Store implements stage.FirstStage.
func (x *tiles) Store(now, done units.Cycle, d *link.Descriptor, first, last bool) {
	x.lines.moved(&d.Value)
	x.rows.Store(now, done, d, first)
	if last {
		x.present(now, x.rows.Of(&d.Value))
	}
}

// present has a row buffer's first bundle request its merges, once the last one has been read.
func (x *tiles) present(now units.Cycle, number int) {
	r, queue := &x.readers[number], x.rows.Queue(number)
	if !r.presented.Empty() || queue.Empty() {
		return
	}
	first := &queue.Front().Value
	row := x.outputs.Buffers.Row(first.In)
	if r.until > now {
		x.await(x.merge(r.out, row))
		return
	}
	for stage.StartsWith(queue, first.Head) {
		d := queue.Pop()
		r.presented.Push(d)
		m := x.merge(d.Value.Out, row)
		m.Raise(d.Value.OutVL, int(d.Value.In-m.firstIn))
		x.wake(now, m)
	}
}

func (x *tiles) merge(out uint8, row int) *merge { return &x.merges[int(out)*x.perSide+row] }

// wake has a merge run as soon as it is idle, if it has a request.
func (x *tiles) wake(now units.Cycle, m *merge) {
	switch {
	case m.VLs == 0 || m.wanted:
	case m.Done > now:
		x.await(m)
	default:
		m.wanted, x.wanted = true, append(x.wanted, m)
	}
}

// await has the release stage look at the end of a merge's transfer. That takes no step while nothing waits for it.
func (x *tiles) await(m *merge) {
	if !m.awaited {
		m.awaited, x.awaited[m.out] = true, append(x.awaited[m.out], m)
		x.Group.Calendar.WakePort(m.Done, link.ReleaseStage, m.out)
	}
}

// release ends the awaited transfers into an output's column buffers that are done.
func (x *tiles) release(now units.Cycle, out uint8) {
	for i := 0; i < len(x.awaited[out]); {
		list := x.awaited[out]
		m := list[i]
		if m.Done > now {
			x.Group.Calendar.WakePort(m.Done, link.ReleaseStage, out)
			i++
			continue
		}
		m.awaited, list[i], x.awaited[out] = false, list[len(list)-1], list[:len(list)-1]
		x.Group.Calendar.WakeNow(link.AllocateStage)
		x.wake(now, m)
		if x.readers[m.source].presented.Empty() {
			x.present(now, int(m.source))
			continue
		}
		for other := range x.size { // the rest of a multicast bundle has waited for this read to end
			x.wake(now, x.merge(uint8(int(m.column)*x.size+other), int(m.row)))
		}
	}
}

func (x *tiles) allocate(now units.Cycle) {
	for _, m := range x.caughtUp {
		x.wake(now, m)
	}
	x.caughtUp = x.caughtUp[:0]
	if x.Group.Probing { // their order shows only in the events
		slices.SortFunc(x.wanted, func(a, b *merge) int { return cmp.Or(cmp.Compare(a.out, b.out), cmp.Compare(a.row, b.row)) })
	}
	for _, m := range x.wanted {
		m.wanted = false
		x.run(now, m)
	}
	x.wanted = x.wanted[:0]
}

// candidate returns the packet whose turn it is on a VL of a merge.
func (x *tiles) candidate(m *merge, vl units.VL) (_ *link.Descriptor, rowBuffer int) {
	rowBuffer = x.rows.At(int(m.firstIn)+m.Candidate(vl), int(m.column), vl)
	return x.readers[rowBuffer].copyFor(m.out), rowBuffer
}

// run lets an idle merge start a transfer.
func (x *tiles) run(now units.Cycle, m *merge) {
	var offered units.VLMask
	var d *link.Descriptor
	var number int
	for vls := m.Served(); vls != 0; vls &= vls - 1 {
		vl := vls.First()
		d, number = x.candidate(m, vl)
		r, room := &x.readers[number], x.outputs.Buffers.Fits(&d.Value)
		if room && x.outputs.Buffers.CaughtUp(now, &d.Value) {
			room, x.caughtUp = false, append(x.caughtUp, m)
			x.Group.Calendar.Wake(now+1, link.AllocateStage)
		}
		if room && (r.until <= now || r.from == now) {
			offered |= vl.Mask()
		} else {
			m.Hold(vl) // or short packets could keep a long one out for ever
		}
	}
	if offered == 0 {
		return
	}
	if offered != d.Value.OutVL.Mask() {
		d, number = x.candidate(m, m.Pick(offered))
	}
	t := &d.Value
	m.Serve(t.OutVL, int(t.In-m.firstIn))
	m.Charge(offered, t)
	m.Done, m.source = intake.Done(now, t), int32(number)
	if more := x.read(now, m.Done, t, number); more || m.VLs != 0 {
		x.await(m)
	}
	x.outputs.Store(now, m.Done, d)
}

// read takes the first presented copy out of its row buffer, and reports whether its line has more.
func (x *tiles) read(now, done units.Cycle, t *link.Transit, number int) (more bool) {
	r := &x.readers[number]
	if r.until <= now {
		r.from, r.until, r.out = now, done, t.Out
		x.rows.CountRead(t)
	}
	r.presented.Pop()
	more = x.lines.leave(t)
	if !r.presented.Empty() {
		return true
	}
	x.rows.Free(now, t)
	if more {
		next := x.rows.Queue(number)
		if next.Empty() {
			next = x.inputs.Queue(number)
		}
		x.lines.setFirst(now, &next.Front().Value)
		x.inputs.Review(now, t.In, x.rows.Column(t.Out), t.OutVL)
	}
	if x.lines.followers != nil {
		x.lines.reviewFollowers(now, t)
	}
	return more
}

// WaitsFor implements stage.FirstStage.
func (x *tiles) WaitsFor(in uint8, column int, vl units.VL) (waits []sim.Lane) {
	x.readers[x.rows.At(int(in), column, vl)].presented.Visit(func(t *link.Transit) {
		waits = append(waits, sim.Lane{End: x.Ports[t.Out].At, VL: vl})
	})
	row := x.outputs.Buffers.Row(in)
	for _, lane := range waits {
		m := x.merge(uint8(lane.Port-1), row)
		if d, _ := x.candidate(m, vl); !m.Held(vl) || x.outputs.Buffers.Fits(&d.Value) {
			return nil
		}
	}
	return waits
}

func (x *tiles) visit(visit func(*link.Transit)) {
	x.rows.Visit(visit)
	for i := range x.readers {
		x.readers[i].presented.Visit(visit)
	}
}
