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
	size        int32       // its place in the entry's Sizes
}

// process is how the arrival clock moves from one message to the next.
type process uint8

const (
	backlogged process = iota // at load 1, Release alone sets the time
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

	timing *timing
	number uint64   // of Next, from 0
	clock  fineTime // of the arrival process, which runs only while the entry is on
	phase  phase

	gapDraws, destinationDraws draw.Stream

	to   others
	turn int32
	done bool
	*rareDraws
}

// rareDraws is what only some sources need, kept apart so that the others fill fewer cache lines. It never changes.
type rareDraws struct {
	sizeDraws, burstDraws, hotDraws draw.Stream
	hot                             others
}

// Source returns the messages of the sender at a position in From. It is not safe for concurrent use.
func (p *Plan) Source(position int, link Link) Source {
	host := p.From[position]
	s := Source{
		timing:   p.timingOn(link),
		clock:    fineTime{fraction: 1 << 31}, // rounds each time to the nearest tick
		gapDraws: p.stream(host, draw.Gap), destinationDraws: p.stream(host, draw.Destination),
		rareDraws: &rareDraws{
			sizeDraws: p.stream(host, draw.Size), burstDraws: p.stream(host, draw.Burst), hotDraws: p.stream(host, draw.Hot),
		},
	}
	if p.arrivals == poisson || p.arrivals == bursty {
		s.clock = s.clock.plus(s.randomGap())
	}
	s.aim(position)
	s.chooseSize()
	s.chooseDestination()
	if p.arrivals == constant && !p.InStep && len(p.From) > 1 {
		// Each sender begins at a random point of its first gap. The draw is a fraction in the unit of Exp.
		s.clock = s.clock.plus(s.size().gap.times(s.gapDraws.At(0) % draw.ExpOne))
	}
	s.create(s.clock.whole)
	return s
}

// Pace returns the sizes of the messages on the sender's link.
func (s *Source) Pace() *Pace { return &s.timing.Pace }

// WireBytes returns what Next takes on the sender's link.
func (s *Source) WireBytes() units.Bytes { return s.size().wire }

func (s *Source) size() *timedSize { return &s.timing.sizes[s.Next.size] }

// Done reports that no message is left.
func (s *Source) Done() bool { return s.done }

// Waits reports that Next waits for Release.
func (s *Source) Waits() bool { return s.Next.Created == Never && !s.done }

// Destinations returns the number of hosts among which its messages are divided.
func (s *Source) Destinations() int {
	if s.timing.plan.route == fixed {
		return 1
	}
	return int(s.to.count)
}

// Popped returns the number of messages popped so far.
func (s *Source) Popped() int64 { return int64(s.number) }

// Pop replaces Next, which has been created, with its successor.
func (s *Source) Pop() {
	t := s.timing
	p, n := t.plan, s.number+1
	s.number = n
	if n == p.limit {
		s.Next.Created, s.done = Never, true
		return
	}
	if t.uniformGap == 0 {
		s.step()
		return
	}
	// What step does for the commonest traffic, without its calls and branches.
	s.Next.Destination = s.to.host(p.To, s.destinationDraws.Below(n, int(s.to.count)))
	s.clock = s.clock.plus(t.uniformGap.times(draw.Exponential(s.gapDraws.At(n))))
	s.create(s.clock.whole)
}

// step makes Next the message that has the source's number.
func (s *Source) step() {
	p := s.timing.plan
	switch p.arrivals {
	case backlogged:
	case poisson:
		s.clock = s.clock.plus(s.randomGap())
	case constant:
		s.clock = s.clock.plus(s.size().gap)
	case bursty:
		if s.burstDraws.At(s.number) <= p.burstBound {
			s.clock = s.clock.plus(s.randomGap())
		}
	}
	if len(p.sizeBounds) != 0 {
		s.chooseSize()
	}
	s.chooseDestination()
	if p.closedLoop {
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
		on = s.timing.plan.Timeline.onBefore(at)
	}
	s.create(max(on, s.clock.whole))
}

// create dates Next at the instant when the entry has been on for the given time.
func (s *Source) create(on units.Tick) {
	s.Next.Created = on + s.phase.offset
	if s.Next.Created >= s.phase.end {
		s.createLater(on)
	}
}

// createLater is create for a time beyond the current phase.
func (s *Source) createLater(on units.Tick) {
	s.phase = s.timing.plan.Timeline.locate(on)
	s.Next.Created = on + s.phase.offset
	if s.Next.Created >= s.phase.end {
		s.Next.Created, s.done = Never, true
	}
}

func (s *Source) randomGap() fineTime { return s.timing.meanGap.times(s.gapDraws.Exp(s.number)) }

func (s *Source) chooseSize() {
	bounds, x := s.timing.plan.sizeBounds, s.sizeDraws.At(s.number)
	low, high := 0, len(bounds)
	for low < high {
		if middle := (low + high) >> 1; x < bounds[middle] {
			high = middle
		} else {
			low = middle + 1
		}
	}
	s.Next.size, s.Next.Size = int32(low), s.timing.sizes[low].payload
}
