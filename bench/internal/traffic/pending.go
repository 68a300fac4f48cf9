package traffic

import "github.com/ibchip/ibchip/internal/units"

// Pending yields when the messages that are not yet popped were created, up to a time, and how many were.
// It looks at effort messages one by one, and takes those beyond them to arrive evenly at the mean rate.
func (s *Source) Pending(end units.Tick, effort int, yield func(created units.Tick, messages int64)) {
	ahead := *s
	for i := 0; i < effort && ahead.Next.Created < end; i++ {
		yield(ahead.Next.Created, 1)
		ahead.Pop()
	}
	from, plan := ahead.Next.Created, s.timing.plan
	if from >= end {
		return
	}
	var counted int64
	for step := 1; step <= effort; step++ {
		at := from + units.Tick(float64(end-from)*float64(step)/float64(effort))
		expected := float64(plan.Timeline.On(from, at)) * plan.Load / s.timing.TicksPerByte / s.timing.Mean
		if sofar := int64(min(expected, float64(plan.limit-ahead.number))); sofar > counted {
			yield(at, sofar-counted)
			counted = sofar
		}
	}
}

// Backlog returns the wire bytes of the messages that are created in [from, to)
// and not yet popped. It looks at no more than effort messages, and takes those
// beyond them to arrive at the mean rate.
func (s *Source) Backlog(from, to units.Tick, effort int) float64 {
	ahead := *s
	var seen units.Bytes
	for ; effort > 0 && ahead.Next.Created < to; effort-- {
		if ahead.Next.Created >= from {
			seen += ahead.WireBytes()
		}
		ahead.Pop()
	}
	reached := ahead.Next.Created
	if reached >= to {
		return float64(seen)
	}
	left := float64(s.timing.plan.limit-ahead.number) * s.timing.Mean
	until := func(t units.Tick) float64 {
		return min(left, float64(s.timing.plan.Timeline.On(reached, t))*s.timing.plan.Load/s.timing.TicksPerByte)
	}
	return float64(seen) + until(to) - until(from)
}
