// Package workload is how a program decides what its hosts send. Write a type that implements
// [Workload], [Register] it under a name, and give that name to a traffic entry:
//
//	traffic: [{workload: NAME, params: {...}}]
//
// The host's adapter cuts the messages into packets, and carries them with the entry's SL and
// transport. docs/guide/extending-workloads.md has a whole example.
package workload

import "github.com/ibchip/ibchip/asic/sim"

// Never is the time of what will not happen.
const Never = sim.Tick(sim.Never) * 1000

// Message is one message from a host to another.
type Message struct {
	From int       // the sender; the adapter fills it in
	To   int       // the receiver
	Size sim.Bytes // of the payload
	Tag  uint64    // for the workload's own use; it reaches the receiver and takes no room on the wire
}

// Workload is the program of ONE host. Each host has its own instance, whose methods are called one
// at a time, with times that never fall.
//
// Different hosts are simulated out of step and on different goroutines. So instances must share
// nothing that changes, and must learn of each other only through messages, as real hosts do. A
// workload that keeps to this gives the same results for any number of workers.
type Workload interface {
	// Next returns the host's next message, and when to send it.
	//
	//   - If that time is now, the adapter takes the message and calls Next again.
	//   - If it is later, the adapter ignores the message. It calls Next again at that time, or
	//     after Sent or Received if one of them comes first. Return Never to wait for those alone.
	//   - An earlier time is an error.
	Next(now sim.Tick) (Message, sim.Tick)
	// Sent reports that a message of this host is complete. An unreliable message is complete when
	// its last byte has left, a reliable one when it is acknowledged, and a read when its data is here.
	Sent(m Message, now sim.Tick)
	// Received reports that the whole of a message has arrived at this host, or the request of a read.
	// A message that the network loses for good is never reported.
	Received(m Message, now sim.Tick)
}

// Finite is a workload that comes to an end. A run with one lasts until no host has anything more to do.
type Finite interface {
	Workload
	// Done reports that the host has sent and received all that it should. If some host is
	// not done and nothing more can happen, the run reports that the workload is stuck.
	Done() bool
}

// OpenLoop can be embedded in a workload that ignores Sent, Received or both.
type OpenLoop struct{}

// Sent does nothing.
func (OpenLoop) Sent(Message, sim.Tick) {}

// Received does nothing.
func (OpenLoop) Received(Message, sim.Tick) {}
