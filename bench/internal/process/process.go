// Package process is the software at one host: a clock, what its adapter charges it, and its messages to other hosts.
// Collectives and application graphs are written against it, and package hca carries its messages.
//
// Hosts are simulated out of step and on different goroutines. So a process changes only its own state,
// and acts on another only through the callbacks of a [Message], which run at the receiver.
package process

import (
	"github.com/ibchip/ibchip/internal/pq"
	"github.com/ibchip/ibchip/internal/units"
)

// Never is the time of what will not happen.
const Never = units.Tick(units.Never) * units.TicksPerCycle

// Process is one host's part of a job.
type Process struct {
	Host  int
	Costs Costs

	// The adapter sets these.
	Post func(*Message)        // takes a message for the fabric
	Poll func(now units.Cycle) // looks at the process again, after something was done to it while the engine was stopped

	// Sent and Received are the packets on its host's link, headers included, over the whole run.
	Sent, Received Tally
	// Work covers the whole run for a job, and the window for a traffic entry.
	Work Work

	now      units.Tick
	events   pq.Queue[func()]
	reduced  units.Tick // when it has done all the reducing that it was given
	open     int        // the ends of fabric messages that it has begun, less those that it has seen
	neighbor *neighbor  // nil unless it shares a server
}

// Tally counts packets.
type Tally struct {
	Packets int64
	Bytes   units.Bytes
}

// Add counts a packet.
func (t *Tally) Add(length units.Bytes) { t.Packets, t.Bytes = t.Packets+1, t.Bytes+length }

// Message is a transfer from one process to another. Its callbacks may be nil.
type Message struct {
	To   *Process
	Size units.Bytes
	Data []byte // nil if only the timing matters; nobody changes it once it is sent

	// Announced runs at the receiver if there is a handshake, which goes on when it calls accept.
	Announced func(accept func())
	// Arrived runs at the receiver, once its software has the whole message.
	Arrived func()
	// Left runs at the sender, once it may use its buffer again.
	Left func()
}

// Now returns the time of the event that is running, or ran last.
func (p *Process) Now() units.Tick { return p.now }

// At has something done at a time, or now if that is past. Events of one time run in the order in which they were given.
func (p *Process) At(at units.Tick, do func()) {
	if do != nil {
		p.events.Push(int64(max(at, p.now)), do)
	}
}

// Due returns the time of the next event, or Never.
func (p *Process) Due() units.Tick {
	if p.events.Len() == 0 {
		return Never
	}
	return units.Tick(p.events.First())
}

// Step runs the next event.
func (p *Process) Step() {
	p.now = p.Due()
	p.events.Pop()()
}

// Local reports whether messages to a process stay off the fabric.
func (p *Process) Local(to *Process) bool {
	return to == p || p.neighbor != nil && to.neighbor != nil && p.neighbor.server == to.neighbor.server
}

// Handshakes reports whether a message would wait until its receiver accepts it.
func (p *Process) Handshakes(to *Process, size units.Bytes) bool {
	return !p.Local(to) && p.Costs.Handshakes(size)
}

// Send sends a message now.
func (p *Process) Send(m Message) {
	switch {
	case m.To == p:
		p.At(p.now, m.Left)
		p.At(p.now, m.Arrived)
	case p.Local(m.To):
		p.neighbor.send(p, &m)
	default:
		p.open += 2
		m.Left, m.Arrived = p.closing(m.Left), m.To.closing(m.Arrived)
		p.Post(&m)
	}
}

func (p *Process) closing(do func()) func() {
	return func() {
		p.open--
		if do != nil {
			do()
		}
	}
}

// Reduce combines two vectors from a time on, after those that it was given before, and returns when it is done.
func (p *Process) Reduce(from units.Tick, size units.Bytes) units.Tick {
	if p.Costs.Reduce == 0 {
		return from
	}
	p.Work.Reducing += p.Costs.Reduce.Of(size)
	p.reduced = max(p.reduced, from) + p.Costs.Reduce.Of(size)
	return p.reduced
}
