// Package pcap captures the packets that cross the pins of switch ports.
//
// A data packet is taken from the event in which its port counts it, Receive or
// Transmit at the switch, so a capture agrees with the counters wherever a run ends,
// but for packets that an outage cut off, which never reach the pins.
package pcap

import (
	"container/heap"
	"fmt"
	"io"
	"time"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/frame"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
	"github.com/ibchip/ibchip/packetfmt/capture"
	"github.com/ibchip/ibchip/serdes"
	"github.com/ibchip/ibchip/tools/internal/selection"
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
	lrhBytes = 8 // a switch reports a packet once it has these

	// A live reader waits about flushInterval. The wall clock is read once in eventsPerLook events.
	flushInterval = 100 * time.Millisecond
	eventsPerLook = 1024
)

// Tap is a probe that writes a capture in order of time.
type Tap struct {
	options     Options
	clock       units.Frequency
	from, until units.Tick
	ports       [][]port   // by node and port
	lag         units.Tick // no event tells of a first bit longer ago than this

	now     units.Cycle
	waiting queue
	free    []*sighting
	seen    int64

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
	in, out point
	peer    point // its flow-control packets at the far end, whose own event lacks their time and FCTBS

	// Of a port that has a peer point.
	delay   units.Tick
	outages []sim.Interval
	noisy   bool
	far     *port

	updates []*sighting // on their way to it over a link with errors; nil for one that is not captured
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
func New(w io.Writer, n *sim.Network, o Options) *Tap {
	t := &Tap{options: o, clock: n.Clock, from: n.Clock.Ticks(o.From), until: n.Clock.Ticks(o.Until)}
	if names := t.attach(n); o.Classic {
		t.writer = capture.NewClassicWriter(w)
	} else {
		t.writer = capture.NewWriter(w, names)
	}
	return t
}

// attach returns the names of the interfaces.
func (t *Tap) attach(n *sim.Network) (names []string) {
	t.ports = make([][]port, len(n.Switches)+len(n.Hosts))
	links, outages := map[sim.End]int{}, n.OutagesByLink()
	for i := range n.Links {
		for _, end := range n.Links[i].Ends {
			links[end] = i
			for len(t.ports[end.Node]) <= int(end.Port) {
				t.ports[end.Node] = append(t.ports[end.Node], port{})
			}
		}
	}
	for _, end := range t.options.Ports {
		link, p := &n.Links[links[end]], &t.ports[end.Node][end.Port]
		add := func(direction string, toPins units.Tick) point {
			names = append(names, fmt.Sprintf("%s/%d:%s", n.Name(end.Node), end.Port, direction))
			return point{on: true, index: len(names) - 1, toPins: toPins}
		}
		if t.options.In {
			receive, wire := n.Clock.Ticks(link.ReceiveLatency()), serdes.NewWire(link.Rate, n.Clock)
			p.in = add("in", -receive)
			t.lag = max(t.lag, receive+wire.Time(lrhBytes)+units.TicksPerCycle)
			far := link.Ends[0]
			if far == end {
				far = link.Ends[1]
			}
			sender := &t.ports[far.Node][far.Port]
			sender.delay, sender.outages, sender.noisy, sender.far = n.Clock.Ticks(link.Delay()), outages[links[end]], link.Errors.Unit != 0, p
			sender.peer = point{on: true, index: p.in.index, toPins: sender.delay - receive}
		}
		if t.options.Out {
			p.out = add("out", n.Clock.Ticks(link.TransmitLatency()))
		}
	}
	return names
}

// Observe implements sim.Probe.
func (t *Tap) Observe(e *sim.Event) {
	if t.done {
		return
	}
	if e.Cycle > t.now {
		t.now = e.Cycle
		t.writeBefore(t.now.Tick() - t.lag)
	}
	switch {
	case e.Kind == sim.Receive && e.Packet.Flags&packet.Cut == 0:
		t.hold(e, t.ports[e.Node][e.Port].in, false)
	case e.Kind == sim.Transmit:
		t.hold(e, t.ports[e.Node][e.Port].out, false)
	case e.Kind == sim.CreditOut && t.options.Credits:
		t.hold(e, t.ports[e.Node][e.Port].out, false)
		t.foresee(e, &t.ports[e.Node][e.Port])
	case e.Kind == sim.CreditIn:
		t.ports[e.Node][e.Port].arrive(e)
	}
	if t.events%eventsPerLook == 0 && time.Since(t.flushedAt) >= flushInterval {
		t.flush()
	}
	t.events++
}

// foresee holds an update for the far end of its cable, unless an outage will cut it off.
func (t *Tap) foresee(e *sim.Event, p *port) {
	if !p.peer.on || (e.Tail+p.delay).Edge() >= sim.Upcoming(p.outages, e.Cycle).From {
		return
	}
	s := t.hold(e, p.peer, true)
	if p.noisy {
		p.far.updates = append(p.far.updates, s)
		if s != nil {
			s.doubtful = true
		}
	}
}

// arrive settles whether the next update on a link with errors was damaged.
func (p *port) arrive(e *sim.Event) {
	if len(p.updates) == 0 {
		return
	}
	if s := p.updates[0]; s != nil {
		s.doubtful, s.damaged = false, e.Reason != packet.NotDropped
	}
	p.updates = p.updates[1:]
}

// hold returns nil if the event is not captured.
func (t *Tap) hold(e *sim.Event, at point, foreseen bool) *sighting {
	pins := e.Head + at.toPins
	if !at.on || pins < t.from || pins >= t.until {
		return nil
	}
	var s *sighting
	if last := len(t.free) - 1; last >= 0 {
		s, t.free = t.free[last], t.free[:last]
	} else {
		s = new(sighting)
	}
	*s = sighting{
		at: pins, order: t.seen, index: at.index, foreseen: foreseen, packet: e.Packet,
		link: e.Kind == sim.CreditOut, credit: packetfmt.FlowControl{VL: e.VL, FCTBS: e.FCTBS, FCCL: e.FCCL},
	}
	t.seen++
	heap.Push(&t.waiting, s)
	return s
}

func (t *Tap) writeBefore(end units.Tick) {
	for !t.done && len(t.waiting) != 0 && t.waiting[0].at < end {
		s := t.waiting[0]
		if s.doubtful && !t.closing {
			return
		}
		heap.Pop(&t.waiting)
		// At the end of a run, a flow-control packet may still be in the cable.
		if !s.foreseen || !s.doubtful && s.at <= t.now.Tick() {
			t.write(s)
		}
		t.free = append(t.free, s)
	}
	if end >= t.until && !t.done {
		t.flush()
		t.done = true
	}
}

func (t *Tap) write(s *sighting) {
	at := t.clock.Duration(s.at)
	if t.options.Limit != 0 && t.summary.Packets == t.options.Limit {
		t.summary.Limited, t.summary.CutAt, t.done = true, at, true
		t.flush()
		return
	}
	if s.link {
		t.bytes = s.credit.Append(t.bytes[:0])
		if s.damaged {
			t.bytes[len(t.bytes)-1] ^= 0xFF
		}
	} else {
		t.bytes = frame.Append(t.bytes[:0], &s.packet)
	}
	record := capture.Record{Time: time.Unix(0, int64(at/units.Nanosecond)), Interface: s.index, Link: s.link, Data: t.bytes}
	t.check(t.writer.WriteFine(&record, int(at%units.Nanosecond)))
	t.summary.Packets++
}

func (t *Tap) flush() {
	t.check(t.writer.Flush())
	t.flushedAt = time.Now()
}

func (t *Tap) check(err error) {
	if err != nil && t.err == nil {
		t.err, t.done = err, true
	}
}

// Close writes what is still held back, and returns the first error of the capture.
func (t *Tap) Close() (Summary, error) {
	t.closing = true
	t.writeBefore(t.until)
	return t.summary, t.err
}
