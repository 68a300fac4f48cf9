// Package pcap captures the packets that cross the pins of switch ports.
//
// A data packet is taken from the event in which its port counts it, Receive or
// Transmit at the switch, so a capture agrees with the counters wherever a run ends,
// but for packets that an outage cut off, which never reach the pins.
package pcap

import (
	"fmt"
	"io"
	"time"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/frame"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
	"github.com/ibchip/ibchip/packetfmt/capture"
	"github.com/ibchip/ibchip/tools/internal/selection"
	"github.com/ibchip/ibchip/tools/internal/timeq"
)

// Options says what to capture, and how.
type Options struct {
	selection.Selection
	In, Out bool  // as the switch sees it
	Credits bool  // flow-control packets too
	Limit   int64 // packets; 0 for none
	Classic bool  // pcap instead of pcapng
}

const (
	// A live reader waits about flushInterval. The wall clock is read once in eventsPerLook events.
	flushInterval = 100 * time.Millisecond
	eventsPerLook = 1024
)

// Recorder is a probe that writes a capture in order of time.
type Recorder struct {
	options     Options
	clock       units.Frequency
	from, until units.Tick
	ports       [][]*port  // by node and port
	lag         units.Tick // the longest that an event comes after its packet's first bit was at the pins

	now     units.Cycle
	waiting timeq.Queue[*pending]
	free    []*pending

	writer    *capture.Writer
	bytes     []byte
	events    uint
	flushedAt time.Time
	summary   Summary
	closing   bool
	done      bool
	err       error
}

// port says where the events of one end of a link are captured.
type port struct {
	*portmap.Port
	in, out point

	// A flow-control packet that arrives is captured from the event that sent it, as CreditIn lacks its time and FCTBS.
	far     point      // the interface at the other end, if that is captured
	updates []*pending // on their way to this port over a link with bit errors; nil for one that is not captured
}

// pending is a packet that waits until no earlier one can turn up.
type pending struct {
	index       int  // of its interface
	flowControl bool // it is credit, not packet
	fromFarEnd  bool // it was reported by its sender, and has yet to cross the cable
	undecided   bool // bit errors may yet damage it there
	damaged     bool
	credit      packetfmt.FlowControl
	packet      packet.Packet
}

// point is an interface of the capture.
type point struct {
	on     bool
	index  int
	toPins units.Tick // added to an event's Head
}

// Summary is what became of a capture.
type Summary struct {
	Packets int64
	Limited bool           // the limit kept a packet out
	CutAt   units.Duration // the time of the first such packet
}

// New starts a capture on w.
func New(w io.Writer, n *sim.Network, o Options) *Recorder {
	r := &Recorder{options: o, clock: n.Clock, from: n.Clock.Ticks(o.From), until: n.Clock.Ticks(o.Until)}
	names := r.attach(n)
	if o.Classic {
		r.writer = capture.NewClassicWriter(w)
	} else {
		r.writer = capture.NewWriter(w, names)
	}
	return r
}

// attach returns the names of the interfaces.
func (r *Recorder) attach(n *sim.Network) (names []string) {
	r.ports = portmap.Wrap(n, func(p *portmap.Port) *port { return &port{Port: p} })
	for _, end := range r.options.Ports {
		p := r.port(end)
		add := func(direction string, toPins units.Tick) point {
			names = append(names, fmt.Sprintf("%s/%d:%s", n.Name(end.Node), end.Port, direction))
			return point{on: true, index: len(names) - 1, toPins: toPins}
		}
		if r.options.In {
			receive, sender := n.Clock.Ticks(p.Link.ReceiveLatency()), r.port(p.Peer.At)
			p.in = add("in", -receive)
			r.lag = max(r.lag, receive+p.Wire.Time(portmap.LRHLength)+units.TicksPerCycle)
			sender.far = point{on: true, index: p.in.index, toPins: p.Delay - receive}
		}
		if r.options.Out {
			p.out = add("out", n.Clock.Ticks(p.Link.TransmitLatency()))
		}
	}
	return names
}

// Observe implements sim.Probe.
func (r *Recorder) Observe(e *sim.Event) {
	if r.done {
		return
	}
	if e.Cycle > r.now {
		r.now = e.Cycle
		r.writeBefore(r.now.Tick() - r.lag)
	}
	switch p := r.ports[e.Node][e.Port]; {
	case e.Kind == sim.Receive && e.Packet.Flags&packet.Cut == 0:
		r.hold(e, p.in)
	case e.Kind == sim.Transmit:
		r.hold(e, p.out)
	case e.Kind == sim.CreditOut && r.options.Credits:
		r.hold(e, p.out)
		r.holdForFarEnd(e, p)
	case e.Kind == sim.CreditIn:
		p.creditIn(e)
	}
	if r.events%eventsPerLook == 0 && time.Since(r.flushedAt) >= flushInterval {
		r.flush()
	}
	r.events++
}

func (r *Recorder) port(e sim.End) *port { return r.ports[e.Node][e.Port] }

// holdForFarEnd captures an update where it will arrive, unless an outage will cut it off.
func (r *Recorder) holdForFarEnd(e *sim.Event, p *port) {
	if !p.far.on || !p.Carries(e) {
		return
	}
	s, noisy := r.hold(e, p.far), p.Link.Errors.Unit != 0
	if s != nil {
		s.fromFarEnd, s.undecided = true, noisy
	}
	if receiver := r.port(p.Peer.At); noisy {
		receiver.updates = append(receiver.updates, s)
	}
}

// creditIn learns whether the next update on a link with bit errors was damaged.
func (p *port) creditIn(e *sim.Event) {
	if len(p.updates) == 0 {
		return
	}
	if s := p.updates[0]; s != nil {
		s.undecided, s.damaged = false, e.Reason != packet.NotDropped
	}
	p.updates = p.updates[1:]
}

// hold queues an event's packet for an interface. It returns nil if that is not captured.
func (r *Recorder) hold(e *sim.Event, at point) *pending {
	pins := e.Head + at.toPins
	if !at.on || pins < r.from || pins >= r.until {
		return nil
	}
	var s *pending
	if last := len(r.free) - 1; last >= 0 {
		s, r.free = r.free[last], r.free[:last]
	} else {
		s = new(pending)
	}
	*s = pending{
		index: at.index, packet: e.Packet,
		flowControl: e.Kind == sim.CreditOut, credit: packetfmt.FlowControl{VL: e.VL, FCTBS: e.FCTBS, FCCL: e.FCCL},
	}
	r.waiting.Push(pins, s)
	return s
}

func (r *Recorder) writeBefore(end units.Tick) {
	for at, s := range r.waiting.Until(end - 1) {
		if r.done || s.undecided && !r.closing {
			return
		}
		// At the end of a run, a flow-control packet may still be in the cable.
		if !s.fromFarEnd || !s.undecided && at <= r.now.Tick() {
			r.write(s, r.clock.Duration(at))
		}
		r.free = append(r.free, s)
	}
	if end >= r.until && !r.done {
		r.flush()
		r.done = true
	}
}

func (r *Recorder) write(s *pending, at units.Duration) {
	if r.options.Limit != 0 && r.summary.Packets == r.options.Limit {
		r.summary.Limited, r.summary.CutAt, r.done = true, at, true
		r.flush()
		return
	}
	if s.flowControl {
		r.bytes = s.credit.Append(r.bytes[:0])
		if s.damaged {
			r.bytes[len(r.bytes)-1] ^= 0xFF
		}
	} else {
		r.bytes = frame.Append(r.bytes[:0], &s.packet)
	}
	record := capture.Record{Time: time.Unix(0, int64(at/units.Nanosecond)), Interface: s.index, Link: s.flowControl, Data: r.bytes}
	r.check(r.writer.WriteFine(&record, int(at%units.Nanosecond)))
	r.summary.Packets++
}

func (r *Recorder) flush() {
	r.check(r.writer.Flush())
	r.flushedAt = time.Now()
}

func (r *Recorder) check(err error) {
	if err != nil && r.err == nil {
		r.err, r.done = err, true
	}
}

// Close writes what is still held back, and returns the first error of the capture.
func (r *Recorder) Close() (Summary, error) {
	r.closing = true
	r.writeBefore(r.until)
	return r.summary, r.err
}
