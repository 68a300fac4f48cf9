package intake

import (
	"github.com/ibchip/ibchip/asic/internal/core"
	"github.com/ibchip/ibchip/asic/internal/forward"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// FIFOs gives each input VL a single queue. Only its head raises its request, and the next packet becomes
// the head when that one has left the buffer. A switch without them has nil, on which Visit, Restart and Report do nothing.
type FIFOs struct {
	core.Switch
	raise    Request
	wait     Wait
	queues   [][16]*fifo // by input and VL
	headless mask.Mask   // inputs with a queue whose head has left in this cycle
}

// Wait counts n more packets as waiting in the request queue of an input, an output and an output VL.
type Wait func(now units.Cycle, in, out uint8, vl units.VL, n int32)

type fifo struct {
	behind  link.Queue
	hasHead bool
	headOut int      // the head's output, or noOutput
	headVL  units.VL // the head's VL there
	bound   []int32  // by output: unicast packets in behind

	blocked    int32 // packets in behind that the head keeps from another output
	headOfLine meter.Tally
}

// noOutput stands for the outputs of a multicast packet, and for no packet.
const noOutput = -1

// NewFIFOs returns empty FIFOs. raise gets each packet that becomes a head, and must Copy a multicast one.
func NewFIFOs(c core.Switch, raise Request) *FIFOs {
	fs := &FIFOs{Switch: c, raise: raise, queues: make([][16]*fifo, len(c.Ports))}
	fs.wait = func(now units.Cycle, _, out uint8, vl units.VL, n int32) { c.Ports[out].Lane(vl).AddWaiting(now, n, 0) }
	for in := range c.Ports {
		for vl := range c.Ports[in].VLs.All {
			fs.queues[in][vl] = &fifo{headOut: noOutput, bound: make([]int32, len(c.Ports))}
		}
	}
	return fs
}

// Enqueue runs the request stage.
func (fs *FIFOs) Enqueue(now units.Cycle, packets *link.Queue) {
	headless := fs.headless
	fs.headless = mask.Mask{}
	fs.Group.InPortOrder(packets, headless, func(in int, packets *link.Queue) {
		for !packets.Empty() {
			if d := packets.Pop(); forward.Diverted(&d.Value) {
				fs.Pipeline.Divert(now, d)
			} else {
				fs.join(now, fs.queues[in][d.Value.VL&15], d)
			}
		}
		for vl := range fs.Ports[in].VLs.All {
			if f := fs.queues[in][vl]; !f.hasHead && !f.behind.Empty() {
				fs.promote(now, f)
			}
		}
	})
}

func (fs *FIFOs) join(now units.Cycle, f *fifo, d *link.Descriptor) {
	f.behind.Push(d)
	f.block(now, 1)
	if t := &d.Value; !t.DLID.Multicast() {
		f.bound[t.Out]++
		if int(t.Out) == f.headOut {
			fs.shareHeadsWait(now, t.In, f, 1)
		}
	}
}

// promote makes the first packet of a queue its head, which raises its request.
func (fs *FIFOs) promote(now units.Cycle, f *fifo) {
	head := f.behind.Pop()
	f.block(now, -1)
	f.hasHead = true
	if t := &head.Value; !t.DLID.Multicast() {
		f.headOut, f.headVL = int(t.Out), t.OutVL
		f.bound[t.Out]--
		fs.shareHeadsWait(now, t.In, f, f.bound[t.Out])
	}
	fs.raise(now, head)
}

// HeadLeft lets the next packet of a queue become its head in this cycle.
func (fs *FIFOs) HeadLeft(now units.Cycle, in uint8, vl units.VL) {
	f := fs.queues[in][vl&15]
	if f.headOut != noOutput {
		fs.shareHeadsWait(now, in, f, -f.bound[f.headOut])
	}
	f.hasHead, f.headOut = false, noOutput
	if !f.behind.Empty() {
		fs.headless.Set(int(in))
		fs.Group.Calendar.WakeNow(link.RequestStage)
	}
}

// shareHeadsWait counts n packets as waiting for the head's output. They would
// wait for it in any queue, so that is not head-of-line blocking.
func (fs *FIFOs) shareHeadsWait(now units.Cycle, in uint8, f *fifo, n int32) {
	f.block(now, -n)
	fs.wait(now, in, uint8(f.headOut), f.headVL, n)
}

func (f *fifo) block(now units.Cycle, n int32) {
	f.blocked += n
	f.headOfLine.Add(now, int64(n))
}

func (fs *FIFOs) all(yield func(*fifo) bool) {
	if fs == nil {
		return
	}
	for in := range fs.queues {
		for _, f := range &fs.queues[in] {
			if f != nil && !yield(f) {
				return
			}
		}
	}
}

// Visit calls visit for each packet behind a head.
func (fs *FIFOs) Visit(visit func(*link.Transit)) {
	for f := range fs.all {
		f.behind.Visit(visit)
	}
}

// Restart starts the measured window.
func (fs *FIFOs) Restart(now units.Cycle) {
	for f := range fs.all {
		f.headOfLine.Restart(now, int64(f.blocked))
	}
}

// Report adds head-of-line blocking to the ports' figures.
func (fs *FIFOs) Report(w meter.Window, ports []sim.PortStats) {
	if fs == nil {
		return
	}
	for in := range ports {
		for i := range ports[in].Lanes {
			r := &ports[in].Lanes[i]
			f := fs.queues[in][r.VL]
			r.Wait[sim.HeadOfLine] = units.Cycle(f.headOfLine.Until(w.Now, int64(f.blocked)))
		}
	}
}
