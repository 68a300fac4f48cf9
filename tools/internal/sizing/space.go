package sizing

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// A design is a rung for each dial of a space. None is changed once it is made.
type design []int

// with returns the design with one dial on another rung.
func (d design) with(dial, rung int) design {
	changed := slices.Clone(d)
	changed[dial] = rung
	return changed
}

func (d design) id() string { return fmt.Sprint([]int(d)) }

// A space is all the designs that a joint search may choose from.
type space struct {
	scenario *bench.Scenario
	net      *sim.Network // with the scenario's own sizes
	sampled  *bench.Scenario
	dials    []*dial // those of one setting are next to each other
	notes    []string
	// cellSteps has the step of each dial that counts cells, by the settings of the datapaths.
	cellSteps memo[map[*dial]int64]
}

// newSpace checks the knobs of a question. packet is the buffer that the longest generated packet takes, or 0 if there is none.
func newSpace(s *bench.Scenario, net *sim.Network, q Question, packet units.Bytes) (_ *space, err error) {
	sp := &space{scenario: s, net: net}
	var settings []*setting
	if slices.Contains(q.Knobs, AllMemories) {
		settings, sp.notes, err = everyMemory(s, net, q)
		if err != nil {
			return nil, err
		}
	}
	for _, key := range q.Knobs {
		if key != AllMemories {
			settings = append(settings, &setting{key: key, kind: kindOf(key), named: true})
		}
	}
	if len(settings) == 0 {
		return nil, fmt.Errorf("--knob %s has no memory left to size. %s", AllMemories, strings.Join(sp.notes, " "))
	}
	if err := locate(s, settings); err != nil {
		return nil, err
	}
	sp.sampled, err = sampled(s, settings)
	if err != nil {
		return nil, err
	}
	for _, one := range settings {
		vls := one.vls(net)
		if one.listed == 0 {
			sp.dials = append(sp.dials, &dial{setting: one, vls: vls})
			continue
		}
		for _, vl := range vls {
			sp.dials = append(sp.dials, &dial{setting: one, vls: []units.VL{vl}})
		}
	}
	return sp, sp.fit(q.Max, packet)
}

// fit gives each dial its ladder.
func (sp *space) fit(most, packet units.Bytes) error {
	widest := most // --max is for the memories, if there are any
	if slices.ContainsFunc(sp.dials, func(d *dial) bool { return d.kind.role != shape }) {
		widest = 0
	} else if most != 0 && !slices.ContainsFunc(sp.dials, func(d *dial) bool { return d.kind == datapath }) {
		return fmt.Errorf("--max %s would do nothing, since no knob is a size; leave it out", quantity.FormatSize(most))
	}
	var shapes []string
	for _, d := range sp.dials {
		if d.kind.role == shape {
			d.fitShape(sp.net, widest)
			shapes = append(shapes, d.write(d.value(d.atLeast(d.own(sp.net, 0)))))
		}
	}
	base, err := sp.sampled.With(shapes...)
	if err != nil {
		return fmt.Errorf("--knob: %w", err)
	}
	net := base.Network()
	var known []int64
	for _, d := range sp.dials {
		if d.kind.role == shape {
			continue
		}
		least := d.least(base, int64(d.grain(net)), known)
		if !slices.Contains(known, least) {
			known = append(known, least)
		}
		if err := d.fitMemory(net, units.Bytes(least), packet, most); err != nil {
			return err
		}
	}
	return nil
}

// least returns the least size that a scenario accepts for the dial, from one grain on. Dials tend to be alike, so it tries some known sizes first.
func (d *dial) least(s *bench.Scenario, grain int64, known []int64) int64 {
	if d.kind.role == pool {
		return 0
	}
	accepted := func(size int64) bool {
		sizes := []int64{size}
		if d.ofOneVL() {
			sizes = slices.Repeat([]int64{int64(ample)}, d.listed)
			sizes[d.vls[0]] = size
		}
		return accepts(s, d.write(sizes...))
	}
	if accepted(grain) {
		return grain
	}
	for _, size := range known {
		if size > grain && accepted(size) && !accepted(size-1) {
			return size
		}
	}
	high := 2 * grain
	for high < int64(mostForEngine) && !accepted(high) {
		high *= 2
	}
	return high/2 + int64(sort.Search(int(high/2), func(more int) bool { return accepted(high/2 + int64(more)) }))
}

// each returns the design in which every dial has the rung that a function gives it.
func (sp *space) each(rung func(i int, d *dial) int) design {
	d := make(design, len(sp.dials))
	for i, one := range sp.dials {
		d[i] = min(max(rung(i, one), 0), one.top())
	}
	return d
}

// own returns the design that comes nearest to the scenario's own from above.
func (sp *space) own() design {
	return sp.each(func(_ int, d *dial) int { return d.atLeast(d.own(sp.net, d.vls...)) })
}

// leanest returns a design with every memory at its least.
func (sp *space) leanest(like design) design {
	return sp.each(func(i int, d *dial) int {
		if d.kind.role == shape {
			return like[i]
		}
		return 0
	})
}

func (sp *space) largest() design { return sp.each(func(_ int, d *dial) int { return d.top() }) }

// reach leaves the shapes as they are, since not every one fits the memories that are no knobs.
func (sp *space) reach() reach {
	own := sp.own()
	return reach{knobs: "The search", smallest: sp.sets(sp.leanest(own)), largest: sp.sets(sp.each(func(i int, d *dial) int {
		if d.kind.role == shape {
			return own[i]
		}
		return d.top()
	}))}
}

// values returns the value of each dial.
func (sp *space) values(of design) []int64 {
	var widths []string
	for i, d := range sp.dials {
		if d.kind == datapath {
			widths = append(widths, d.write(d.value(of[i])))
		}
	}
	steps, _ := sp.cellSteps.get(strings.Join(widths, " "), func() (map[*dial]int64, error) { return sp.stepsAt(widths), nil })
	values := make([]int64, len(of))
	for i, d := range sp.dials {
		values[i] = d.value(of[i])
		if step, inCells := steps[d]; inCells {
			values[i] = d.counts[of[i]] * step
		}
	}
	return values
}

// stepsAt returns what a packet takes of each memory that counts cells. Another datapath may bring another cell.
func (sp *space) stepsAt(widths []string) map[*dial]int64 {
	s, err := sp.sampled.With(widths...)
	if err != nil || len(widths) == 0 { // a design that the scenario refuses is never run
		return nil
	}
	steps, net := map[*dial]int64{}, s.Network()
	for _, d := range sp.dials {
		if d.kind.inCells {
			steps[d] = d.least(s, int64(d.grain(net)), nil)
		}
	}
	return steps
}

// sets returns the KEY=VALUE settings of a design.
func (sp *space) sets(of design) (sets []string) {
	values := sp.values(of)
	for first, i := 0, 1; i <= len(sp.dials); i++ {
		if one := sp.dials[first].setting; i == len(sp.dials) || sp.dials[i].setting != one {
			sets, first = append(sets, one.write(values[first:i]...)), i
		}
	}
	return sets
}

// A memo keeps what a function returned for each key. Goroutines may share it, and then wait for the one that came first.
type memo[T any] struct{ results sync.Map }

func (m *memo[T]) get(key string, compute func() (T, error)) (T, error) {
	once, _ := m.results.LoadOrStore(key, sync.OnceValues(compute))
	return once.(func() (T, error))() //nolint:forcetypeassert // nothing else is stored
}
