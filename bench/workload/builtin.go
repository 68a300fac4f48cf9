package workload

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
)

// Timed is a message with the time at which to send it.
type Timed struct {
	Message
	At sim.Tick
}

// List sends messages at given times. Flows files, replays and directed packets run on it.
type List struct {
	OpenLoop
	Messages []Timed // those not yet sent, in order of time
}

// Next returns the first message of the list.
func (l *List) Next(now sim.Tick) (Message, sim.Tick) {
	if l.Done() {
		return Message{}, Never
	}
	first := l.Messages[0]
	if first.At == now {
		l.Messages = l.Messages[1:]
	}
	return first.Message, first.At
}

// Done reports that the adapter has taken every message.
func (l *List) Done() bool { return len(l.Messages) == 0 }

// Echo answers each message at once, with one of the same size and tag. It is the far end of ping-pong.
type Echo struct {
	OpenLoop
	answers []Message
}

// Received makes the answer to a message.
func (e *Echo) Received(m Message, _ sim.Tick) {
	e.answers = append(e.answers, Message{To: m.From, Size: m.Size, Tag: m.Tag})
}

// Next returns the oldest answer that is still to be sent.
func (e *Echo) Next(now sim.Tick) (Message, sim.Tick) {
	if len(e.answers) == 0 {
		return Message{}, Never
	}
	first := e.answers[0]
	e.answers = slices.Delete(e.answers, 0, 1)
	return first, now
}
