package reference

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// sharedMemory is the core whose egress queues lie in one memory.
type sharedMemory struct {
	*chip
	meter    memoryMeter
	pool     pool
	accounts map[*queue]*account
	byOutput [][]*account
	writers  []writer // by input
	pointer  int

	writeSlot, readSlot slot        // Sw and Sr in docs/timing-cores.md
	atBanks             []*transfer // that have cells to write, in order
}

// slot counts the turns of the banks, each for one cell.
type slot int64

// account is what the memory keeps for one output VL.
type account struct {
	*queue
	requests      requestQueues
	pointer       int
	reserve, held cells
}

func (a *account) borrowed() cells { return max(a.held-a.reserve, 0) }

// writer is an input's side of the memory.
type writer struct {
	inputBus
	admitted []*packetCopy // and unread
}

func newSharedMemory(c *chip) core {
	n := len(c.Ports)
	m := &sharedMemory{chip: c, pool: pool{Pool: c.Memory}, accounts: map[*queue]*account{}, byOutput: make([][]*account, n), writers: make([]writer, n)}
	m.pool.Size = c.Memory.Size / c.Cell * c.Cell
	each(c.outputs, func(o *output) {
		for _, q := range o.queues {
			m.accounts[q] = &account{queue: q, requests: make(requestQueues, n), reserve: c.cellsOf(q.size())}
			m.byOutput[o.index] = append(m.byOutput[o.index], m.accounts[q])
		}
	})
	return m
}

func (m *sharedMemory) latency() units.Cycle { return max(m.Pipeline, 1) }

func (m *sharedMemory) request(pc *packetCopy) { m.accounts[pc.queue].requests.push(pc) }

func (m *sharedMemory) release(port int) { m.writers[port].release(m.e.now) }

// hasRoomWith reports whether a queue could take its longest packet if other queues had left it so much of the pool.
func (m *sharedMemory) hasRoomWith(a *account, free units.Bytes) bool {
	limit := a.reserve
	if a.vl != units.VL15 {
		limit += cells(m.pool.threshold(free) / m.Cell)
	}
	return a.held+m.cellsOf(min(a.output.longest(a.vl), a.size())) <= limit
}

func (m *sharedMemory) hasRoom(q *queue) bool {
	a := m.accounts[q]
	return m.hasRoomWith(a, m.pool.Size-m.pool.lent+m.bytesOf(a.borrowed()))
}

// hold changes the cells that a copy's queue holds.
func (m *sharedMemory) hold(kind sim.Kind, pc *packetCopy, change cells) {
	a := m.accounts[pc.queue]
	before := a.borrowed()
	a.held += change
	m.pool.lent += m.bytesOf(a.borrowed() - before)
	if m.pool.lent > m.pool.Size {
		a.output.fail(a.vl, "the shared memory has lent %d of its %d bytes", m.pool.lent, m.pool.Size)
	}
	pc.emitMemory(kind, sim.CentralMemory, m.bytesOf(a.held), 0)
}

func (m *sharedMemory) allocate() {
	m.admit()
	for i := range m.writers {
		if w := &m.writers[i]; len(w.admitted) > 0 && !w.transfer.inProgress(m.e.now) {
			m.startWrite(w)
		}
	}
}

func (m *sharedMemory) admit() {
	n, first := len(m.Ports), none
	for i := range n {
		out := (m.pointer + i) % n
		for _, a := range m.byOutput[out] {
			for m.admitOne(a) {
				if first == none {
					first = out
				}
			}
		}
	}
	if first != none {
		m.pointer = first + 1
	}
}

// admitOne reports whether the queue was open and had a request.
func (m *sharedMemory) admitOne(a *account) bool {
	if len(a.waiting) == 0 || !a.openToCore() {
		return false
	}
	in := firstFrom(a.pointer, len(m.Ports), a.requests.has)
	if in == none {
		return false
	}
	pc := a.requests.pop(in)
	a.pointer, a.engineWasLast = in+1, false
	m.writers[in].admitted = append(m.writers[in].admitted, pc)
	m.store(pc)
	return true
}

// store takes a copy's cells, and its room in the egress queue.
func (m *sharedMemory) store(pc *packetCopy) {
	pc.queue.taken += pc.packet.Length
	m.hold(sim.Store, pc, m.cellsOf(pc.packet.Length))
}

// takeWriteSlots gives the banks the cells of a transfer to write.
func (m *sharedMemory) takeWriteSlots(t *transfer, length units.Bytes) {
	t.unwritten = m.cellsOf(length)
	m.writeSlot = m.after(m.writeSlot, t.unwritten)
	m.atBanks, m.meter.written = append(m.atBanks, t), m.meter.written+m.bytesOf(t.unwritten)
}

func (m *sharedMemory) startWrite(w *writer) {
	oldest := w.admitted[0].resident
	for _, pc := range w.admitted {
		if pc.arrivedBefore(oldest) {
			oldest = pc.resident
		}
	}
	t := m.startTransfer(oldest, nil)
	m.takeWriteSlots(t, oldest.packet.Length)
	t.done = max(t.done, units.Cycle(ceilDiv(m.writeSlot, slot(m.Banks))))

	moves := func(pc *packetCopy) bool { return pc.resident == oldest }
	copies := slices.DeleteFunc(slices.Clone(w.admitted), func(pc *packetCopy) bool { return !moves(pc) })
	slices.SortFunc(copies, func(a, b *packetCopy) int { return a.queue.output.index - b.queue.output.index })
	w.transfer, w.copies, w.admitted = t, len(copies), slices.DeleteFunc(w.admitted, moves)
	for _, pc := range copies {
		pc.queue.output.grant(pc, t)
	}
}

// after returns the next free slot once some cells have had theirs, none before this cycle.
func (m *sharedMemory) after(free slot, n cells) slot {
	return max(free, slot(m.e.now)*slot(m.Banks)) + slot(n)
}

func (m *sharedMemory) read(length units.Bytes) units.Cycle {
	n := m.cellsOf(length)
	m.readSlot, m.meter.read = m.after(m.readSlot, n), m.meter.read+m.bytesOf(n)
	return units.Cycle(m.readSlot / slot(m.Banks))
}

func (*sharedMemory) joinsInRelease() bool { return true }

func (m *sharedMemory) free(pc *packetCopy) { m.hold(sim.Free, pc, -m.cellsOf(pc.packet.Length)) }

func (m *sharedMemory) occupancy(q *queue) units.Bytes { return m.bytesOf(m.accounts[q].held) }

func (*sharedMemory) backlog(q *queue) []*packetCopy {
	joining := slices.DeleteFunc(slices.Clone(q.output.granted), func(pc *packetCopy) bool { return pc.queue != q })
	return slices.Concat(q.waiting, joining, q.egress)
}

// backsUp is true even of an open queue, since what it has borrowed keeps others closed.
func (*sharedMemory) backsUp(*queue) bool { return true }

func (m *sharedMemory) waitsFor(in *input, vl units.VL) []*queue {
	if slices.ContainsFunc(m.writers[in.index].admitted, func(pc *packetCopy) bool { return pc.packet.VL == vl }) {
		return nil
	}
	queues := in.requested(vl)
	if slices.ContainsFunc(queues, func(q *queue) bool { return q.served() && m.hasRoomWith(m.accounts[q], m.pool.Size) }) {
		for q, a := range m.accounts {
			if a.borrowed() > 0 {
				queues = append(queues, q)
			}
		}
	}
	return queues
}

func (m *sharedMemory) memories(sim.MemoryKind, units.VL) []*memoryMeter {
	return []*memoryMeter{&m.meter}
}

// endCycle lets each bank write one cell.
func (m *sharedMemory) endCycle() {
	for idle := cells(m.Banks); idle > 0 && len(m.atBanks) > 0; {
		t := m.atBanks[0]
		n := min(idle, t.unwritten)
		idle, t.unwritten = idle-n, t.unwritten-n
		if t.unwritten == 0 {
			m.atBanks = m.atBanks[1:]
		}
	}
	m.meter.levels.sample(m.pool.lent)
}

// A shared memory has no buffer before its egress queues.

func (*sharedMemory) passes(units.VL, units.Bytes) bool { return true }
func (*sharedMemory) rowBlocks(*packetCopy) bool        { return false }
