package sizing

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// MaxSeeds is the most seeds that a search takes.
const MaxSeeds = 100

// Question is what to search for.
type Question struct {
	Knob    string
	Targets []Target
	Seeds   int         // from the scenario's own on
	Max     units.Bytes // the largest size to try; 0 for a default that suits the knob
}

// Plan is a question that has been checked against a scenario.
type Plan struct {
	Targets   []Target
	scenario  *bench.Scenario
	seeds     []uint64
	knob      *knob
	budget    budget
	loops     *creditLoops
	protected []entry // from throttling
	notes     []string
}

// NewPlan checks a question, without simulating anything.
func NewPlan(s *bench.Scenario, q Question) (*Plan, error) {
	entries, err := entriesOf(s)
	if err := cmp.Or(checkKnob(s, q.Knob), err); err != nil {
		return nil, err
	}
	p := &Plan{Targets: slices.Clone(q.Targets), scenario: s, notes: []string{}}
	for i := range p.Targets {
		t := &p.Targets[i]
		named := entries[t.figure.Scope]
		if checkEntry(*t, named) != nil {
			t.Entry = strings.TrimPrefix(t.Entry, string(t.figure.Scope)+".") // traffic.bulk for bulk, as in a key
		}
		if err := checkEntry(*t, named); err != nil {
			return nil, err
		}
	}
	net := s.Network()
	for i := range q.Seeds {
		p.seeds = append(p.seeds, net.Seed+uint64(i))
	}
	p.protected, p.loops = protected(entries[figure.Traffic], p.Targets), newCreditLoops(s, net, p.Targets)
	p.knob, err = newKnob(s, net, q, p.loops.longestPacket())
	if err == nil {
		err = p.loops.findSized(p.knob)
	}
	if err != nil {
		return nil, err
	}
	if caveat := closedform.Caveat(net); caveat != "" && len(p.loops.targeted) > 0 {
		p.notes = append(p.notes, caveat)
	}
	p.budget, err = newBudget(s, p.Targets)
	if p.budget.first != p.budget.given {
		p.notes = append(p.notes, "A count grows with the window, so every run measures "+countWindow+". Set run.duration for another.")
	}
	return p, err
}

// entry is what a plan reads of a traffic entry or a collective.
type entry struct {
	Name, Pattern, Workload string
	Load                    float64
	Messages                json.RawMessage
}

func (e entry) endless() bool { return string(e.Messages) == `"unlimited"` }

// closedLoop reports whether the entry offers only as much as gets through, which a workload may.
func (e entry) closedLoop() bool { return e.Load == 1 || e.Pattern == "ping-pong" || e.Workload != "" }

// entriesOf returns the entries that a scenario's results will have in each scope.
func entriesOf(s *bench.Scenario) (map[figure.Scope][]entry, error) {
	var keys map[figure.Scope]json.RawMessage
	document, err := s.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(document, &keys)
	}
	list := func(key figure.Scope) (all []entry) {
		_ = json.Unmarshal(keys[key], &all) // a list that is absent has no entries
		return all
	}
	entries := map[figure.Scope][]entry{}
	for _, scope := range figure.Scopes {
		entries[scope] = list(scope)
	}
	entries[figure.Run] = []entry{{Name: string(figure.Run)}}
	if len(list("packets")) > 0 { // the listed packets count as one traffic entry
		entries[figure.Traffic] = append(entries[figure.Traffic], entry{Name: "packets"})
	}
	return entries, err
}

func checkEntry(t Target, entries []entry) error {
	var names []string
	for _, e := range entries {
		if t.covers(e.Name) {
			return nil
		}
		names = append(names, quantity.Quote(e.Name))
	}
	if len(names) == 0 {
		return fmt.Errorf("--target %s: the scenario has no %s; add an entry", quantity.Quote(t.Text), t.figure.Scope)
	}
	return fmt.Errorf("--target %s: %s has no entry named %s; use one of %s",
		quantity.Quote(t.Text), t.figure.Scope, quantity.Quote(t.Entry), strings.Join(names, ", "))
}
