package engine

import "github.com/ibchip/ibchip/internal/units"

// fifo is an input VL with a single queue. Only its head asks for the crossbar,
// and the next packet becomes the head when that one has left the buffer.
type fifo struct {
	behind  queue
	hasHead bool
	headOut int // the head's output, or noOutput
	headVL  units.VL
	bound   []int32 // by output: unicast packets in behind

	blocked    int32 // packets in behind that the head keeps from another output
	headOfLine tally
}

func (c *chip) fifo(in *switchPort, vl units.VL) *fifo { return &c.fifos[in.lane(vl).number] }

// noOutput stands for the outputs of a multicast packet, and for no packet.
const noOutput = -1

func outputOf(t *transit) int {
	if t.DLID.Multicast() {
		return noOutput
	}
	return int(t.out)
}

func (c *chip) joinFIFO(now units.Cycle, f *fifo, cell *cell) {
	f.behind.Push(cell)
	f.block(now, 1)
	if out := outputOf(&cell.Value); out != noOutput {
		f.bound[out]++
		if out == f.headOut {
			c.shareHeadsWait(now, f, 1)
		}
	}
}

// advanceFIFOs gives a head to each FIFO of an input that lacks one.
func (c *chip) advanceFIFOs(now units.Cycle, in *switchPort) {
	for vl := range in.vls.All {
		f := c.fifo(in, vl)
		if f.hasHead || f.behind.Empty() {
			continue
		}
		head := f.behind.Pop()
		f.block(now, -1)
		f.hasHead, f.headOut, f.headVL = true, outputOf(&head.Value), head.Value.outVL
		if f.headOut != noOutput {
			f.bound[f.headOut]--
			c.shareHeadsWait(now, f, f.bound[f.headOut])
			c.enqueue(now, head)
		} else {
			c.raiseCopies(now, head)
		}
	}
}

// headLeft lets the next packet of a FIFO become its head in this cycle.
func (c *chip) headLeft(now units.Cycle, in *switchPort, f *fifo) {
	if f.headOut != noOutput {
		c.shareHeadsWait(now, f, -f.bound[f.headOut])
	}
	f.hasHead, f.headOut = false, noOutput
	if !f.behind.Empty() {
		c.headless.Set(int(in.index))
	}
}

// shareHeadsWait counts n packets as waiting for the head's output. They would
// wait for it in any queue, so that is not head-of-line blocking.
func (c *chip) shareHeadsWait(now units.Cycle, f *fifo, n int32) {
	f.block(now, -n)
	c.ports[f.headOut].output(f.headVL).addAtInputs(now, n)
}

func (f *fifo) block(now units.Cycle, n int32) {
	f.blocked += n
	f.headOfLine.add(now, int64(n))
}
