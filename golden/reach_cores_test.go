package golden_test

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// coreRules is what the wired fabrics must bring about inside their switches.
var coreRules = []string{
	"crossbar: one read for several outputs", "crossbar: a copy falls behind", "crossbar: serial multicast", "crossbar: VL15",
	"crosspoint: one read for several outputs", "crosspoint: a copy falls behind", "crosspoint: VL15", "crosspoint: too long for a buffer",
	"tiled: one read for several outputs", "tiled: a copy falls behind", "tiled: VL15", "tiled: too long for a buffer",
	"tiled: bundle", "tiled: merges share a read", "tiled: a bundle is read again", "tiled: a candidate keeps its turn",
	"tiled: row blocking", "tiled: row blocking with FIFOs",
	"shared-memory: one read for several outputs", "shared-memory: a copy falls behind", "shared-memory: VL15",
	"shared-memory: borrows under a cap", "shared-memory: borrows under an alpha", "shared-memory: closed queue",
	"shared-memory: banks slow a write", "shared-memory: banks slow a port",
	"writes catch up with a read", "organisations differ",
}

// impairedCoreRules is what the random impairments must bring about in the organisations other than the crossbar.
var impairedCoreRules = []string{
	"crosspoint: granted over age", "crosspoint: discards", "crosspoint: marked", "crosspoint: adaptive choice",
	"tiled: granted over age", "tiled: discards", "tiled: marked", "tiled: adaptive choice",
	"shared-memory: discards", "shared-memory: marked", "shared-memory: adaptive choice",
}

// coreMeeting finds the rules that one switch's core meets.
type coreMeeting struct {
	*meeting
	*sim.Switch
	requested map[arrival]units.Cycle
	reads     map[source]*sim.Event // the latest
	buffers   map[coreBuffer]*bufferState
	pointers  map[coreBuffer]int // of the rows' merges, by column buffer, as they would be if no candidate kept its turn
	readSlot  int64
}

// source is a packet in its input buffer, or in a row buffer.
type source struct {
	arrival
	row coreBuffer
}

// coreBuffer names a buffer by its input or row, and its output or column.
type coreBuffer struct {
	kind     sim.MemoryKind
	from, to int
	vl       units.VL
}

type bufferState struct {
	stores   []*sim.Event // of the copies that are in a row buffer
	lastFree *sim.Event
	readDone units.Cycle
}

func newCoreMeeting(m *meeting, chip *sim.Switch) *coreMeeting {
	return &coreMeeting{
		meeting: m, Switch: chip, requested: map[arrival]units.Cycle{}, reads: map[source]*sim.Event{},
		buffers: map[coreBuffer]*bufferState{}, pointers: map[coreBuffer]int{},
	}
}

func (c *coreMeeting) noteOwn(rule string, met bool) {
	if met {
		c.note(c.Organisation.String()+": "+rule, true)
	}
}

func (c *coreMeeting) stats(ports []sim.PortStats) {
	c.note("organisations differ", c.Organisation != c.net.Switches[0].Organisation)
	for _, port := range ports {
		c.noteOwn("marked", port.Counters.PortXmitFECNMarks > 0)
		for _, l := range port.Lanes {
			c.noteOwn("row blocking", l.Wait[sim.RowBlocking] > 0 && !c.FIFO)
			c.noteOwn("row blocking with FIFOs", l.Wait[sim.RowBlocking] > 0 && c.FIFO)
		}
	}
}

func (c *coreMeeting) event(e *sim.Event) {
	id := arrival{sim.End{Node: e.Node, Port: cmp.Or(e.In, e.Port)}, e.Packet.Source, e.Packet.Seq}
	switch e.Kind {
	case sim.Request:
		c.requested[id] = e.Cycle
	case sim.Drop:
		c.noteOwn("too long for a buffer", e.Reason == packet.DropNeighborMTU && e.Packet.Length > c.Longest()[0] && c.DataVLs() == 1)
	case sim.Discard:
		c.noteOwn("discards", true)
	case sim.Grant:
		c.noteOwn("VL15", e.OutVL == units.VL15)
		if c.Organisation == sim.FlatCrossbar || c.Organisation == sim.SharedMemory {
			c.readInput(id, e)
			unhindered := max(e.Cycle+units.Cycle(units.BlocksOf(e.Packet.Length, c.Datapath)), c.arrivals[id].Tail.Edge()+1)
			c.noteOwn("banks slow a write", e.Done > unhindered)
		}
	case sim.Transmit:
		if c.Organisation == sim.SharedMemory {
			c.readSlot = max(c.readSlot, int64(e.Cycle)*int64(c.Banks)) + int64(units.BlocksOf(e.Packet.Length, c.Cell))
			c.noteOwn("banks slow a port", units.Cycle(c.readSlot/int64(c.Banks)) > e.Tail.Edge())
		}
	case sim.Store:
		if e.Memory == sim.CentralMemory {
			borrows := e.Level > c.InCells(c.Ports[e.Port-1].Egress[e.VL])
			c.noteOwn("borrows under a cap", borrows && c.Memory.Cap > 0)
			c.noteOwn("borrows under an alpha", borrows && c.Memory.Cap == 0)
			c.noteOwn("closed queue", e.Cycle > c.requested[id])
		} else {
			c.store(id, e)
		}
	case sim.Free:
		c.state(c.buffer(e.Memory, e)).lastFree = e
	}
}

// readAgain notes the start of a copy's transfer, and tells how it relates to that of the packet's previous copy.
func (c *coreMeeting) readAgain(from source, e *sim.Event) (together, later bool) {
	last := c.reads[from]
	c.reads[from] = e
	if last == nil || last.Cycle < c.requested[from.arrival] { // or the packet has come round a loop
		return false, false
	}
	return last.Cycle == e.Cycle, last.Cycle < e.Cycle
}

func (c *coreMeeting) readInput(id arrival, e *sim.Event) {
	together, later := c.readAgain(source{arrival: id}, e)
	serial := c.Organisation == sim.FlatCrossbar && !c.FanOut
	c.noteOwn("one read for several outputs", together && c.ReadPorts == 1)
	c.noteOwn("a copy falls behind", later && !serial)
	c.noteOwn("serial multicast", later && serial)
}

// buffer returns the buffer of a kind on the way of the packet of a store or a free.
func (c *coreMeeting) buffer(kind sim.MemoryKind, e *sim.Event) coreBuffer {
	b := coreBuffer{kind, int(e.In - 1), int(e.Port - 1), e.VL}
	switch kind {
	case sim.RowBuffer:
		b.to /= c.Tiles.Size
	case sim.ColumnBuffer:
		b.from /= c.Tiles.Size
	}
	return b
}

func (c *coreMeeting) state(b coreBuffer) *bufferState {
	if c.buffers[b] == nil {
		c.buffers[b] = &bufferState{}
	}
	return c.buffers[b]
}

func (c *coreMeeting) store(id arrival, e *sim.Event) {
	b := c.state(c.buffer(e.Memory, e))
	if free := b.lastFree; free != nil {
		all := c.Memories()
		room := all[slices.IndexFunc(all, func(m sim.Memories) bool { return m.Kind == e.Memory && m.VL == e.VL })].Size - e.Level
		c.note("writes catch up with a read", room > 0 && room < c.InCells(free.Packet.Length)-units.Bytes(e.Done-free.Cycle)*c.Datapath)
	}
	if e.Memory == sim.ColumnBuffer {
		c.mergeRow(id, e)
		return
	}
	c.readInput(id, e)
	if e.Memory == sim.RowBuffer {
		c.noteOwn("bundle", len(b.stores) > 0 && b.stores[len(b.stores)-1].Cycle == e.Cycle)
		b.stores = append(b.stores, e)
	}
}

func (c *coreMeeting) mergeRow(id arrival, e *sim.Event) {
	row, column, size := c.buffer(sim.RowBuffer, e), c.buffer(sim.ColumnBuffer, e), c.Tiles.Size
	together, later := c.readAgain(source{id, row}, e)
	c.noteOwn("merges share a read", together)
	c.noteOwn("a bundle is read again", later)

	toHere := func(store *sim.Event) bool { return store.Port == e.Port }
	for i := c.pointers[column]; i != row.from%size; i = (i + 1) % size {
		passed := c.state(coreBuffer{sim.RowBuffer, column.from*size + i, row.to, e.VL})
		presents := len(passed.stores) > 0 && passed.stores[0].Cycle < e.Cycle && passed.readDone <= e.Cycle
		c.noteOwn("a candidate keeps its turn", presents && toHere(passed.stores[0]))
	}
	c.pointers[column] = (row.from + 1) % size

	b := c.state(row)
	i := slices.IndexFunc(b.stores, toHere)
	b.stores, b.readDone = slices.Delete(b.stores, i, i+1), e.Done
}
