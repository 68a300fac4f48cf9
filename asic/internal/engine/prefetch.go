package engine

import (
	"math/bits"
	"unsafe"

	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// A large fabric does not fit the processor's cache, and a packet's steps would
// each wait for their own lines in turn. The calendar says which ports a window
// will visit, so their lines are loaded beforehand, many at a time.

// prefetchFrom is the links from which that pays.
const prefetchFrom = 256

const cacheLine = 64

// touch loads the first n bytes of *p.
func touch[T any](p *T, n uintptr) (sum byte) {
	for offset := uintptr(0); offset < n; offset += cacheLine {
		sum += *(*byte)(unsafe.Add(unsafe.Pointer(p), offset))
	}
	return sum + *(*byte)(unsafe.Add(unsafe.Pointer(p), n-1))
}

const (
	fourPointers = 4 * unsafe.Sizeof(uintptr(0))
	hotPort      = unsafe.Offsetof(port{}.lanes) + fourPointers
	hotSides     = unsafe.Offsetof(switchPort{}.port) - unsafe.Offsetof(switchPort{}.pipeline)
)

func (p *switchPort) touch() byte {
	return touch(&p.switchLanes, 1) + touch(&p.pipeline, hotSides+hotPort)
}

func (l *switchLane) touchInput() byte {
	if l == nil {
		return 0
	}
	return touch(l, unsafe.Offsetof(l.output))
}

func (l *switchLane) touchOutput() byte {
	if l == nil {
		return 0
	}
	return touch(l, unsafe.Sizeof(*l))
}

func (l *switchLane) touchBin() byte {
	if l == nil || l.occupancy.bins == nil {
		return 0
	}
	o := &l.occupancy
	return byte(o.bins[o.value>>(o.shift&63)&(occupancyBins-1)])
}

// touchPeer loads what sending to the far end of a port's link needs.
func touchPeer(p *port) byte {
	if p.peer == nil {
		return 0
	}
	return touch(p.peer, unsafe.Offsetof(port{}.pending))
}

// prefetch loads what the cycles before end will need. Each pass needs only what an earlier one has loaded.
func (c *chip) prefetch(end units.Cycle) {
	woken := c.calendar.ahead(end)
	var sum byte
	if c.hostsAt < end {
		for _, h := range c.hosts {
			if min(h.hostAlarm.receiveAt, h.hostAlarm.transmitAt) < end {
				sum += touch(h, unsafe.Offsetof(h.port)+hotPort)
			}
		}
	}
	for i := range woken.whole.All {
		sum += c.ports[i].touch()
	}
	for i := range woken.in[releaseStage].All {
		sum += touch(&c.ports[i].switchLanes, 1) + touch(&c.ports[i].pipeline, hotSides-unsafe.Sizeof(c.ports[i].scheduler))
	}

	for i := range woken.in[releaseStage].All {
		sum += c.ports[c.ports[i].partner].touch()
	}
	for i := range woken.in[requestStage].All {
		sum += touchFront(&c.ports[i].pipeline) + touchFront(&c.ports[i].arrivals)
	}
	for i := range woken.in[receiveStage].All {
		sum += touchFront(&c.ports[i].arrivals)
	}

	if c.hostsAt < end {
		for _, h := range c.hosts {
			if h.hostAlarm.transmitAt < end {
				sum += touchPeer(&h.port) + touch(h.offer, unsafe.Sizeof(*h.offer))
			}
			if h.hostAlarm.receiveAt < end {
				sum += touchFront(&h.arrivals)
			}
		}
	}
	for i := range woken.in[requestStage].All {
		if out, _ := c.nextOutput(i); out != nil {
			sum += out.touch() + c.ports[i].arrivingLane().touchInput()
		}
	}
	for i := range woken.in[releaseStage].All {
		in := &c.ports[c.ports[i].partner]
		sum += in.vl(c.ports[i].crossing.vl).touchInput() + touchPeer(&in.port)
		if v := &c.ports[i].vacating; v.at != units.Never {
			l := c.ports[i].vl(v.vl)
			sum += touch(l, 1) + touch(&l.output.room, unsafe.Sizeof(l.output.room)+unsafe.Sizeof(l.output.level))
		}
	}

	for i := range woken.in[requestStage].All {
		if out, vl := c.nextOutput(i); out != nil {
			sum += out.vl(vl).touchOutput() + touchPeer(&out.port) + c.ports[i].arrivingLane().touchBin()
		}
	}
	for i := range woken.in[releaseStage].All {
		sum += c.ports[c.ports[i].partner].vl(c.ports[i].crossing.vl).touchBin()
	}
	c.prefetched = sum
}

func touchFront(q *queue) byte {
	if q.Empty() {
		return 0
	}
	return touch(q.Front(), unsafe.Sizeof(cell{}))
}

// nextOutput returns where an input's next packet is likely to go, or nil.
func (c *chip) nextOutput(in int) (*switchPort, units.VL) {
	out, sl := len(c.ports), units.SL(0)
	if p := &c.ports[in]; !p.pipeline.Empty() {
		t := &p.pipeline.Front().Value
		out, sl = int(t.out), t.SL
	} else if !p.arrivals.Empty() {
		if t := &p.arrivals.Front().Value; int(t.DLID) < len(c.config.LFT) {
			out, sl = int(c.config.LFT[t.DLID]-1), t.SL
		}
	}
	if out >= len(c.ports) || c.gates[out] == nil {
		return nil, 0
	}
	return &c.ports[out], c.gates[out].sl2vl[sl&15]
}

// arrivingLane returns the lane of the first packet on the wire, or nil.
func (p *switchPort) arrivingLane() *switchLane {
	if p.arrivals.Empty() {
		return nil
	}
	return p.vl(p.arrivals.Front().Value.VL)
}

// wakeUps is the ports that wake within some cycles.
type wakeUps struct {
	in    [requestStage + 1]mask.Mask // by stage
	whole mask.Mask                   // those that need more than their transfer
}

// ahead returns the wheel's wake-ups before end.
func (c *calendar) ahead(end units.Cycle) (w wakeUps) {
	for i, wheel := range c.wheels {
		var receive, release, request, transmit uint64
		for at := c.now; at < min(end, c.now+c.size); at = (at | 63) + 1 {
			busy := c.busy[at&(c.size-1)>>6&63] >> (at & 63) & (1<<min(end-at, 64) - 1)
			for ; busy != 0; busy &= busy - 1 {
				s := &wheel[(at+units.Cycle(bits.TrailingZeros64(busy)))&(c.size-1)]
				receive, release, request, transmit = receive|s[receiveStage], release|s[releaseStage], request|s[requestStage], transmit|s[transmitStage]
			}
		}
		w.in[receiveStage][i], w.in[releaseStage][i], w.in[requestStage][i] = receive, release, request
		w.whole[i] = receive | request | transmit
	}
	return w
}
