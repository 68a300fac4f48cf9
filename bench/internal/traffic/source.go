package traffic

import (
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

// Message is one message of the stimulus.
type Message struct {
	Created     units.Tick
	Size        units.Bytes // of the payload
	Destination int32       // a host, or Group
}

// process is how the arrival clock moves from one message to the next.
type process uint8

const (
	standing process = iota // at load 1, Release alone sets the time
	poisson
	constant
	bursty
)

var processes = map[scenario.Arrivals]process{
	scenario.Poisson: poisson, scenario.Constant: constant, scenario.Bursty: bursty,
}

// Source is the messages of one sender of an entry. It holds only the next, so
// a backlog takes no memory. A copy goes on without disturbing the original.
type Source struct {
	// Next is the first message not yet popped. It is created Never if there is
	// none, or if it waits for Release.
	Next Message

	plan   *Plan
	pace   *Pace
	size   *pacedSize // of Next
	number uint64     // of Next, from 0
	clock  span       // of the arrival process, which runs only while the entry is on
	phase  phase

	process process
	closed  bool // each message but the first waits for Release
	done    bool

	gapDraws, destinationDraws, sizeDraws, burstDraws, hotDraws draw.Stream

	to, hot others
	turn    int32
}

// Source returns the messages of the sender at a position in From, whose link
// has the given rate and framing. It is not safe for concurrent use.
func (p *Plan) Source(position int, rate units.Rate, framing units.Bytes) Source {
	host := p.From[position]
	s := Source{
		plan: p, pace: p.pace(link{rate, framing}),
		clock:    span{fraction: 1 << 31}, // rounds each time to the nearest tick
		closed:   p.Load >= 1 || p.Pattern == scenario.PingPong,
		gapDraws: p.stream(host, draw.Gap), destinationDraws: p.stream(host, draw.Destination),
		sizeDraws: p.stream(host, draw.Size), burstDraws: p.stream(host, draw.Burst),
		hotDraws: p.stream(host, draw.Hot),
	}
	if p.Load < 1 {
		s.process = processes[p.Arrivals]
	}
	if s.process == poisson || s.process == bursty {
		s.clock = s.clock.plus(s.randomGap())
	}
	s.aim(position)
	s.chooseSize()
	s.chooseDestination()
	s.create(s.clock.whole)
	return s
}

// Pace returns the sizes of the messages on the sender's link.
func (s *Source) Pace() *Pace { return s.pace }

// WireBytes returns what Next takes on the sender's link.
func (s *Source) WireBytes() units.Bytes { return s.size.wire }

// Done reports that no message is left.
func (s *Source) Done() bool { return s.done }

// Popped returns the number of messages popped so far.
func (s *Source) Popped() int64 { return int64(s.number) }

// Pop replaces Next, which has been created, with its successor.
func (s *Source) Pop() {
	if s.number++; s.number == s.plan.limit {
		s.Next.Created, s.done = Never, true
		return
	}
	switch s.process {
	case standing:
	case poisson:
		s.clock = s.clock.plus(s.randomGap())
	case constant:
		s.clock = s.clock.plus(s.size.gap)
	case bursty:
		if s.burstDraws.At(s.number) <= s.plan.burstBound {
			s.clock = s.clock.plus(s.randomGap())
		}
	}
	if len(s.plan.sizeBounds) != 0 {
		s.chooseSize()
	}
	s.chooseDestination()
	if s.closed {
		s.Next.Created = Never
		return
	}
	s.create(s.clock.whole)
}

// Release creates the message that waits for it: at the given time, or later if
// the entry is off or its arrival process has not come so far. Times never fall.
func (s *Source) Release(at units.Tick) {
	if s.done {
		return
	}
	// In a pause, the time spent on is that at which the next burst begins.
	on := at - s.phase.offset
	if at >= s.phase.end {
		on = s.plan.Timeline.onBefore(at)
	}
	s.create(max(on, s.clock.whole))
}

// create dates Next at the instant when the entry has been on for the given time.
func (s *Source) create(on units.Tick) {
	if on+s.phase.offset >= s.phase.end {
		if s.phase = s.plan.Timeline.locate(on); on+s.phase.offset >= s.phase.end {
			s.Next.Created, s.done = Never, true
			return
		}
	}
	s.Next.Created = on + s.phase.offset
}

func (s *Source) randomGap() span { return s.pace.meanGap.times(s.gapDraws.Exp(s.number)) }

func (s *Source) chooseSize() {
	bounds, x := s.plan.sizeBounds, s.sizeDraws.At(s.number)
	low, high := 0, len(bounds)
	for low < high {
		if middle := (low + high) >> 1; x < bounds[middle] {
			high = middle
		} else {
			low = middle + 1
		}
	}
	s.size = &s.pace.sizes[low]
	s.Next.Size = s.size.payload
}

// Backlog returns the wire bytes of the messages that are created in [from, to)
// and not yet popped. It looks at no more than effort messages, and takes those
// beyond them to arrive at the mean rate.
func (s *Source) Backlog(from, to units.Tick, effort int) float64 {
	ahead := *s
	var seen units.Bytes
	for ; effort > 0 && ahead.Next.Created < to; effort-- {
		if ahead.Next.Created >= from {
			seen += ahead.size.wire
		}
		ahead.Pop()
	}
	reached := ahead.Next.Created
	if reached >= to {
		return float64(seen)
	}
	left := float64(s.plan.limit-ahead.number) * s.pace.Mean
	until := func(t units.Tick) float64 {
		return min(left, float64(s.plan.Timeline.On(reached, t))*s.plan.Load/s.pace.TicksPerByte)
	}
	return float64(seen) + until(to) - until(from)
}
