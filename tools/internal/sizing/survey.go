package sizing

import (
	"maps"
	"slices"
)

// none stands for no size.
const none = -1

// A survey is the sizes that have been tried. It chooses those to try next. Its choice
// depends only on what was measured, so the answer is the same for any number of jobs.
type survey struct {
	judge  *judge
	knob   *knob
	points map[int]point // by size
	// overturned is set once fresh seeds have failed a size. Each size is then confirmed before the search goes below it.
	overturned bool
}

func (s *survey) record(sizes []int, points []point, reached stage) {
	for i, steps := range sizes {
		s.points[steps] = points[i]
		s.overturned = s.overturned || reached == confirmed && s.decision(steps) != meets
	}
}

// all returns the points in ascending order of size.
func (s *survey) all() (points []point) {
	for _, steps := range s.tried() {
		points = append(points, s.points[steps])
	}
	return points
}

func (s *survey) tried() []int { return slices.Sorted(maps.Keys(s.points)) }

func (s *survey) decision(steps int) decision { return s.judge.decision(s.points[steps]) }

func (s *survey) missed(steps int) []int { return s.judge.missed(s.points[steps]) }

// next walks up the sizes tried so far. It returns those to bring to a stage next or, if there are none, the answer.
func (s *survey) next() (found int, to stage, sizes []int) {
	tried := s.tried()
	for i, steps := range tried {
		missed := s.missed(steps)
		if len(missed) == 0 && s.overturned && s.points[steps].stage < confirmed {
			return none, confirmed, []int{steps}
		}
		if i > 0 && !s.adjacent(tried[i-1], steps) {
			// If the two miss different targets, a size between them may meet both.
			below := s.missed(tried[i-1])
			if !slices.ContainsFunc(below, func(t int) bool { return slices.Contains(missed, t) }) {
				return none, decided, []int{(tried[i-1] + steps) / 2}
			}
		}
		if len(missed) == 0 {
			to, sizes = s.finish(tried[max(i-1, 0)], steps)
			return steps, to, sizes
		}
	}

	// A figure may fall and rise again between two sizes, so close in on the nearest miss.
	best := s.best()
	sizes = s.shortOf(decided, best, s.knob.most)
	if len(sizes) > 0 || best == s.knob.most || s.levelsOff(best) {
		return none, decided, sizes
	}
	at := slices.Index(tried, best)
	return none, decided, s.shortOf(decided, (tried[max(at-1, 0)]+best+1)/2, (best+tried[at+1])/2)
}

// adjacent reports whether no size between two is worth a try. Where noise hides the difference, small steps are not.
func (s *survey) adjacent(low, high int) bool {
	const fine = 32
	return high-low == 1 || high-low <= high/fine && s.decision(low) == undecided
}

// finish returns what is left to do for the least size that meets the targets so far, given the size tried below it:
// decide both, confirm the answer, find roughly where the sure misses begin, and try one step above.
func (s *survey) finish(below, answer int) (stage, []int) {
	if sizes := s.shortOf(decided, below, answer); len(sizes) > 0 {
		return decided, sizes
	}
	if sizes := s.shortOf(confirmed, answer); len(sizes) > 0 {
		return confirmed, sizes
	}
	const rough = 8
	miss, above := s.lastMiss(answer)
	switch {
	case miss == none:
	case s.points[miss].stage < decided:
		return decided, []int{miss}
	case above-miss > max(1, above/rough):
		return decided, []int{(miss + above) / 2}
	}
	return seeded, s.shortOf(seeded, answer+1)
}

// lastMiss returns the largest size below the answer that surely misses a target, or none, and the next size tried.
func (s *survey) lastMiss(answer int) (miss, above int) {
	above = answer
	for _, steps := range slices.Backward(s.tried()) {
		if steps >= answer {
			continue
		}
		if s.decision(steps) == misses {
			return steps, above
		}
		above = steps
	}
	return none, above
}

// shortOf returns those of the sizes that are in range and have not come to a stage, once each.
func (s *survey) shortOf(to stage, sizes ...int) []int {
	return slices.DeleteFunc(slices.Compact(sizes), func(steps int) bool {
		return steps < s.knob.least || steps > s.knob.most || s.points[steps].stage >= to
	})
}

// best returns the least size that comes as near to the targets as any.
func (s *survey) best() int { return s.tried()[s.judge.nearest(s.all())] }

// levelsOff reports whether the largest size does much as well as this one, which is then no peak.
func (s *survey) levelsOff(steps int) bool {
	return s.judge.noWorse(s.points[s.knob.most], s.points[steps])
}
