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
	from, plan := ahead.Next.Created, s.pace.plan
	if from >= end {
		return
	}
	var counted int64
	for step := 1; step <= effort; step++ {
		at := from + units.Tick(float64(end-from)*float64(step)/float64(effort))
		expected := float64(plan.Timeline.On(from, at)) * plan.Load / s.pace.TicksPerByte / s.pace.Mean
		if sofar := int64(min(expected, float64(plan.limit-ahead.number))); sofar > counted {
			yield(at, sofar-counted)
			counted = sofar
		}
	}
}
