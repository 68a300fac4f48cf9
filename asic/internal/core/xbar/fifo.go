package xbar

import (
	"github.com/ibchip/ibchip/asic/internal/egress"
	"github.com/ibchip/ibchip/asic/internal/forward"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// fifos gives each input VL a single queue. Only its head asks for the crossbar,
// and the next packet becomes the head when that one has left the buffer.
type fifos struct {
	core     *Crossbar
	queues   [][16]*fifo // by input and VL
	headless mask.Mask   // inputs with a queue whose head has left in this cycle
}

type fifo struct {
	behind  link.Queue
	hasHead bool
	headOut int          // the head's output, or noOutput
	wanted  *egress.Lane // the head's lane there
	bound   []int32      // by output: unicast packets in behind

	blocked    int32 // packets in behind that the head keeps from another output
	headOfLine meter.Tally
}

// noOutput stands for the outputs of a multicast packet, and for no packet.
const noOutput = -1

func newFIFOs(c *Crossbar) *fifos {
	fs := &fifos{core: c, queues: make([][16]*fifo, len(c.Ports))}
	for in := range c.Ports {
		for vl := range c.Ports[in].VLs.All {
			fs.queues[in][vl] = &fifo{headOut: noOutput, bound: make([]int32, len(c.Ports))}
		}
	}
	return fs
}

func (fs *fifos) enqueue(now units.Cycle, packets *link.Queue) {
	c, headless := fs.core, fs.headless
	fs.headless = mask.Mask{}
	c.Group.InPortOrder(packets, headless, func(in int, packets *link.Queue) {
		for !packets.Empty() {
			if d := packets.Pop(); forward.Diverted(&d.Value) {
				c.Pipeline.Divert(now, d)
			} else {
				fs.queues[in][d.Value.VL&15].join(now, d)
			}
		}
		for vl := range c.Ports[in].VLs.All {
			if f := fs.queues[in][vl]; !f.hasHead && !f.behind.Empty() {
				fs.promote(now, f)
			}
		}
	})
}

func (f *fifo) join(now units.Cycle, d *link.Descriptor) {
	f.behind.Push(d)
	f.block(now, 1)
	if t := &d.Value; !t.DLID.Multicast() {
		f.bound[t.Out]++
		if int(t.Out) == f.headOut {
			f.shareHeadsWait(now, 1)
		}
	}
}

// promote makes the first packet of a queue its head, which raises its request.
func (fs *fifos) promote(now units.Cycle, f *fifo) {
	c, head := fs.core, f.behind.Pop()
	f.block(now, -1)
	f.hasHead = true
	if t := &head.Value; !t.DLID.Multicast() {
		f.headOut, f.wanted = int(t.Out), c.Ports[t.Out].Lane(t.OutVL)
		f.bound[t.Out]--
		f.shareHeadsWait(now, f.bound[t.Out])
	}
	c.request(now, head)
}

// headLeft lets the next packet of a queue become its head in this cycle.
func (fs *fifos) headLeft(now units.Cycle, in uint8, vl units.VL) {
	f := fs.queues[in][vl&15]
	if f.headOut != noOutput {
		f.shareHeadsWait(now, -f.bound[f.headOut])
	}
	f.hasHead, f.headOut = false, noOutput
	if !f.behind.Empty() {
		fs.headless.Set(int(in))
		fs.core.calendar.WakeNow(link.RequestStage)
	}
}

// shareHeadsWait counts n packets as waiting for the head's output. They would
// wait for it in any queue, so that is not head-of-line blocking.
func (f *fifo) shareHeadsWait(now units.Cycle, n int32) {
	f.block(now, -n)
	f.wanted.AddWaiting(now, n, 0)
}

func (f *fifo) block(now units.Cycle, n int32) {
	f.blocked += n
	f.headOfLine.Add(now, int64(n))
}

func (fs *fifos) all(yield func(*fifo) bool) {
	for in := range fs.queues {
		for _, f := range &fs.queues[in] {
			if f != nil && !yield(f) {
				return
			}
		}
	}
}

func (fs *fifos) visit(visit func(*link.Transit)) {
	for f := range fs.all {
		f.behind.Visit(visit)
	}
}

func (fs *fifos) restart(now units.Cycle) {
	for f := range fs.all {
		f.headOfLine.Restart(now, int64(f.blocked))
	}
}

func (fs *fifos) report(w meter.Window, ports []sim.PortStats) {
	for in := range ports {
		for i := range ports[in].Lanes {
			r := &ports[in].Lanes[i]
			f := fs.queues[in][r.VL]
			r.Wait[sim.HeadOfLine] = units.Cycle(f.headOfLine.Until(w.Now, int64(f.blocked)))
		}
	}
}
