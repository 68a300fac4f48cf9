package collective

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/internal/units"
)

// While a tree resumes and no rank gets a new answer, the delay grows. docs/timing-hosts.md has the rule.
const (
	triesPerDoubling = 4
	// MostTries is how often in a row a tree resumes in vain before the manager gives up.
	MostTries = 64
)

// loggedActions is how many of its actions a Recovery lists.
const loggedActions = 100

// attempt is how all the leaves of a tree use it. Only a Recovery changes it, while the engine is stopped.
type attempt struct {
	tree    *aggregation.Tree
	resumes bool // the tree has a Recovery
	halted  bool
	shift   int64 // from a segment's index to its number. No number is used twice, so late packets are known by theirs

	// Another tree may round differently. So of an Allreduce, the segments
	// before donated are not worked out again: the donor sends the answers that it has.
	donor   *leaf
	donated int64
	makers  []maker // in order
}

// maker is the tree that reduces the segments from one on.
type maker struct {
	from int64
	root *aggregation.Vertex
}

func (a *attempt) maker(index int64) *aggregation.Vertex {
	i := len(a.makers) - 1
	for a.makers[i].from > index {
		i--
	}
	return a.makers[i].root
}

// ActionKind is what the aggregation manager does about a tree.
type ActionKind string

// The kinds of action.
const (
	Resumed ActionKind = "resume"  // on the same tree
	Rebuilt ActionKind = "rebuild" // and resumed on another
	Halted  ActionKind = "halt"    // because the tree is broken
	GaveUp  ActionKind = "give-up"
)

// Action is one thing that the manager did.
type Action struct {
	At   units.Cycle
	Kind ActionKind
}

// Recovery is the aggregation manager's care of one tree that may lose segments. Its methods are for use while the engine is not running.
type Recovery struct {
	Log               []Action // the first few
	Last              Action
	Resumes, Rebuilds int
	Stalled           units.Cycle // in all, from each first loss until the tree went on

	*attempt
	planned *aggregation.Tree
	leaves  []*leaf
	work    Finisher
	delay   units.Cycle

	stage   int         // of the planned tree: the latest that it knows of
	first   int64       // the first segment number of the attempt
	lostAt  units.Cycle // of the attempt's first loss, or units.Never
	answers int64       // that the leaves had in all when the attempt began
	tries   int         // attempts in a row that brought no new answer
}

func newRecovery(leaves []*leaf, work Finisher, delay units.Cycle) *Recovery {
	a := leaves[0].attempt
	a.resumes, a.makers = true, []maker{{0, a.tree.Root}}
	return &Recovery{attempt: a, planned: a.tree, leaves: leaves, work: work, delay: delay, lostAt: units.Never}
}

// Tree returns the tree that is in use, or was last.
func (r *Recovery) Tree() *aggregation.Tree { return r.tree }

// Stopped reports whether the tree will never go on, though its work has not finished.
func (r *Recovery) Stopped() bool { return r.halted && r.Due() == units.Never && !r.finished() }

func (r *Recovery) finished() bool {
	_, done := r.work.Finished()
	return done
}

// Over reports whether it will never act again.
func (r *Recovery) Over() bool { return r.Last.Kind == GaveUp || r.finished() }

// Lose tells it of a lost segment of its Tree.
func (r *Recovery) Lose(s sim.LostSegment) {
	if s.Number >= r.first {
		r.lostAt = min(r.lostAt, s.Cycle)
	}
}

// Due returns the cycle in which Act must be called, as far as it has been told, or units.Never.
func (r *Recovery) Due() units.Cycle {
	due := units.Never
	if !r.halted {
		due = min(due, r.lostAt+r.delay<<(r.tries/triesPerDoubling))
	}
	for _, s := range r.planned.Stages[r.stage+1:] {
		if r.halted || s.Tree != r.tree {
			due = min(due, s.From)
			break
		}
	}
	if due != units.Never && r.Over() {
		return units.Never
	}
	return due
}

// Act empties the tree, and has the ranks go on if there is a whole one. reset is sim.Engine's ResetTree.
func (r *Recovery) Act(now units.Cycle, reset func(tree uint16, first int64), wake func(host int)) {
	var answers int64
	for _, l := range r.leaves {
		answers, r.first = answers+l.lacks.index, max(r.first, l.next.index+r.shift)
	}
	r.stage = r.planned.StageAt(now)
	stage := r.planned.Stages[r.stage]
	r.tries++
	if answers != r.answers || r.halted || stage.Tree != r.tree {
		r.answers, r.tries = answers, 0
	}

	reset(r.tree.Number, r.first)
	switch {
	case stage.Until <= now:
		r.halt(Action{now, Halted})
	case r.tries == MostTries:
		r.halt(Action{now, GaveUp})
	case stage.Tree == r.tree:
		r.Resumes++
		r.resume(Action{now, Resumed})
	default:
		r.tree, r.Rebuilds = stage.Tree, r.Rebuilds+1
		reset(r.tree.Number, r.first)
		r.resume(Action{now, Rebuilt})
	}
	for _, l := range r.leaves {
		l.outlet.Withdraw(now)
		wake(l.Process.Host)
	}
}

func (r *Recovery) note(a Action) {
	r.Last = a
	if len(r.Log) < loggedActions {
		r.Log = append(r.Log, a)
	}
}

func (r *Recovery) halt(a Action) {
	r.note(a)
	r.halted = true
	for _, l := range r.leaves {
		l.clear = process.Never
	}
}

func byAnswers(a, b *leaf) int { return cmp.Compare(a.lacks.index, b.lacks.index) }

// resume has all ranks go back to the first segment to which one of them lacks the answer.
func (r *Recovery) resume(a Action) {
	r.note(a)
	r.Stalled += max(0, a.At-r.lostAt)
	from := slices.MinFunc(r.leaves, byAnswers).lacks
	r.halted, r.lostAt, r.shift, r.donor = false, units.Never, r.first-from.index, slices.MaxFunc(r.leaves, byAnswers)
	r.donated = r.donor.lacks.index
	if a.Kind == Rebuilt {
		r.makers = append(r.makers, maker{r.donated, r.tree.Root})
	}
	for _, l := range r.leaves {
		l.goBack(a.At, from)
	}
}

// Trim frees the answers that no rank will have to send again. It changes no result.
func (r *Recovery) Trim() {
	if len(r.leaves[0].kept) == 0 {
		return
	}
	from := slices.MinFunc(r.leaves, byAnswers).lacks.index
	for _, l := range r.leaves {
		l.kept = slices.Delete(l.kept, 0, len(l.kept)-int(l.lacks.index-min(from, l.next.index)))
	}
}
