// Package coverage counts which rules and corners of a switch some legal traces have exercised. It goes
// by what the judge has established at the pins. docs/reference/rtl-coverage.md defines each point.
package coverage

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/units"
)

// Status says whether a point needs more work.
type Status uint8

// The statuses.
const (
	Covered       Status = iota
	Hole                 // it was not hit, or some of its bins were not
	Unseen               // it was not hit, and a legal design may never show it
	NotApplicable        // the chip cannot reach it
)

// Point is a rule or a corner, and how well the traces have covered it.
type Point struct {
	Group, Name string
	Status      Status
	Hits        int64
	Bins        int      // that must each be hit, such as ports; 0 for most points
	Missing     []string // the bins that were not
	Hint        string   // how to hit it
}

// Tally is the coverage of some traces. The zero value is that of none.
type Tally struct {
	Traces int

	counts map[name]*count
	chips  map[silicon]bool
	// longest is what the point of that name asks for: the most that any trace's MTUs and buffers allow.
	longest units.Bytes
}

type count struct {
	hits      int64
	reachable bool
	bins      map[bin]bool // true once it is hit
}

// A bin is a value or a pair of values.
type bin [2]int

func (t *Tally) count(n name) *count {
	if t.counts == nil {
		t.counts, t.chips = map[name]*count{}, map[silicon]bool{}
	}
	if t.counts[n] == nil {
		t.counts[n] = &count{bins: map[bin]bool{}}
	}
	return t.counts[n]
}

// hit counts a point if a condition holds.
func (t *Tally) hit(n name, condition bool) {
	if condition {
		t.count(n).hits++
	}
}

func (t *Tally) hitBin(n name, b bin) {
	c := t.count(n)
	c.hits, c.bins[b] = c.hits+1, true
}

// Judge is judge.Trace, and adds the trace to a tally if it is legal. The options must have Observers.
func Judge(ctx context.Context, t *Tally, r *trace.Reader, o judge.Options) (judge.Report, error) {
	var one Tally
	var all []judge.Observer
	rules := o.Observers
	o.Observers = func(chip *fate.Chip) []judge.Observer {
		observers := append(rules(chip), one.watch(chip, r.Header))
		all = append(all, observers...)
		return observers
	}
	report, err := judge.Trace(ctx, r, o)
	if err == nil {
		one.countShares(all)
		t.add(&one)
	}
	return report, err
}

// watch returns the observer that counts what happens at one switch of a trace.
func (t *Tally) watch(chip *fate.Chip, header trace.Header) judge.Observer {
	r := reachOf(chip, header)
	for _, g := range plan {
		for _, p := range g.points {
			c := t.count(p.name)
			if p.needs != nil && !p.needs(r) {
				continue
			}
			c.reachable = true
			if p.bins != nil {
				for _, b := range p.bins.of(r) {
					c.want(b, false)
				}
			}
		}
	}
	t.chips[r.silicon], t.longest = true, max(t.longest, r.longest)
	return newWatcher(t, r)
}

func (c *count) want(b bin, hit bool) { c.bins[b] = c.bins[b] || hit }

// add merges the tally of one trace.
func (t *Tally) add(one *Tally) {
	if one.longest > t.longest {
		t.longest, t.count("longest").hits = one.longest, 0
	}
	for n, theirs := range one.counts {
		c := t.count(n)
		if n != "longest" || one.longest == t.longest {
			c.hits += theirs.hits
		}
		c.reachable = c.reachable || theirs.reachable
		for b, hit := range theirs.bins {
			c.want(b, hit)
		}
	}
	maps.Copy(t.chips, one.chips)
	t.Traces++
}

// Chips returns how many kinds of chip the traces have. If there are several, no one design has had all the hits.
func (t *Tally) Chips() int { return len(t.chips) }

// Points returns every point, group by group.
func (t *Tally) Points() (points []Point) {
	for _, g := range plan {
		for _, p := range g.points {
			c := t.count(p.name)
			out := Point{Group: g.title, Name: string(p.name), Hits: c.hits, Bins: len(c.bins), Hint: p.hint}
			for _, b := range slices.SortedFunc(maps.Keys(c.bins), func(a, b bin) int { return cmp.Or(a[0]-b[0], a[1]-b[1]) }) {
				if !c.bins[b] {
					out.Missing = append(out.Missing, p.bins.label(b))
				}
			}
			switch {
			case c.hits > 0 && out.Missing == nil:
				out.Status = Covered
			case !c.reachable:
				out.Status = NotApplicable
			case p.optional:
				out.Status = Unseen
			default:
				out.Status = Hole
			}
			points = append(points, out)
		}
	}
	return points
}
