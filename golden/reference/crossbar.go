package reference

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

// crossbar is the core that docs/timing.md describes.
type crossbar struct {
	*chip
	separateQueues
	rows    []row     // by input
	columns []*column // by output; nil where there is no link

	leadPointer         int
	pimGrant, pimAccept draw.Stream
}

// row is an input's side of the crossbar.
type row struct {
	reads                             []*transfer // each takes a read port
	acceptPointer, reservationPointer int
}

// column is an output's side of the crossbar.
type column struct {
	*output
	contests []*contest // as output.queues

	crossbarArbiter arbiter
	offered         vlSet    // at the last pick
	picked          *contest // in this round, or for the reservation
	choice          choice
	reserving       bool // it waits for the starved input of the picked VL
	crossing        *transfer
}

// contest is the inputs' requests for one output VL.
type contest struct {
	*queue
	requests requestQueues
	pointer  int // of the allocator
	watched  int // the input that the starvation guard protects
	passed   int // counts how often that input has been passed over
}

// requestQueues is those of one output VL, by input.
type requestQueues [][]*packetCopy

func (r requestQueues) has(in int) bool { return len(r[in]) > 0 }

func (r requestQueues) push(pc *packetCopy) { r[pc.from.index] = append(r[pc.from.index], pc) }

func (r requestQueues) pop(in int) *packetCopy {
	pc := r[in][0]
	r[in] = r[in][1:]
	return pc
}

func newCrossbar(c *chip) core {
	n := len(c.Ports)
	x := &crossbar{
		chip: c, rows: make([]row, n), columns: make([]*column, n),
		pimGrant: draw.New(c.e.seed, int(c.node), draw.PIMGrant), pimAccept: draw.New(c.e.seed, int(c.node), draw.PIMAccept),
	}
	each(c.outputs, func(o *output) {
		col := &column{output: o, crossbarArbiter: newArbiter(o.settings.VLArb, o.link.VLs)}
		for _, q := range o.queues {
			col.contests = append(col.contests, &contest{queue: q, requests: make(requestQueues, n)})
		}
		x.columns[o.index] = col
	})
	return x
}

func (col *column) contest(vl units.VL) *contest { return col.contests[min(int(vl), col.link.VLs)] }

func (x *crossbar) latency() units.Cycle { return x.Pipeline + units.Cycle(x.Iterations) }

func (x *crossbar) request(pc *packetCopy) {
	x.columns[pc.queue.output.index].contest(pc.queue.vl).requests.push(pc)
}

func (x *crossbar) release(port int) {
	col := x.columns[port]
	if t := col.crossing; t != nil && t.done == x.e.now {
		r := &x.rows[t.from.index]
		col.crossing, r.reads = nil, slices.DeleteFunc(r.reads, func(read *transfer) bool { return read == t })
		t.from.finish(t.resident, 1)
		if !slices.ContainsFunc(x.columns, func(other *column) bool { return other != nil && other.crossing == t }) {
			t.countReread()
		}
	}
}

func (x *crossbar) allocate() {
	for range x.ReadPorts {
		if !x.allocationRound() {
			return
		}
	}
}

func (x *crossbar) waitsFor(in *input, vl units.VL) []*queue { return in.requested(vl) }

// A crossbar has no memory inside it.

func (*crossbar) passes(units.VL, units.Bytes) bool                { return true }
func (*crossbar) rowBlocks(*packetCopy) bool                       { return false }
func (*crossbar) memories(sim.MemoryKind, units.VL) []*memoryMeter { return nil }
func (*crossbar) endCycle()                                        {}
