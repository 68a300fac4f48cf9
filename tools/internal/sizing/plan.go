package sizing

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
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
	Knobs    []string // keys, or AllMemories
	Minimise Objective
	Given    []string // the keys that the command line sets, which AllMemories leaves alone
	Targets  []Target
	Seeds    int         // from the scenario's own on
	Max      units.Bytes // the largest size to try; 0 for a default that suits the knob
}

// Plan is a question that has been checked against a scenario.
type Plan struct {
	Targets   []Target
	scenario  *bench.Scenario
	seeds     []uint64
	knobs     []string
	objective Objective
	knob      *knob  // if one memory is sized alone
	space     *space // otherwise
	budget    budget
	loops     *creditLoops
	protected []entry // from throttling
	notes     []string
}

// NewPlan checks a question, without simulating anything.
func NewPlan(s *bench.Scenario, q Question) (*Plan, error) {
	entries, err := entriesOf(s)
	if err := cmp.Or(checkKnobs(s, q.Knobs), q.Minimise.check(s), err); err != nil {
		return nil, err
	}
	p := &Plan{scenario: s, knobs: q.Knobs, objective: q.Minimise, notes: []string{}}
	for _, t := range q.Targets {
		bound, err := t.bind(entries)
		if err != nil {
			return nil, err
		}
		p.Targets = append(p.Targets, bound...)
	}
	net := s.Network()
	for i := range q.Seeds {
		p.seeds = append(p.seeds, net.Seed+uint64(i))
	}
	p.protected, p.loops = protected(entries[figure.Traffic], p.Targets), newCreditLoops(s, net, p.Targets)
	if err := p.setKnobs(net, q); err != nil {
		return nil, err
	}
	if caveat := closedform.Caveat(net); caveat != "" && len(p.loops.targeted) > 0 && p.knob != nil {
		p.notes = append(p.notes, caveat)
	}
	p.budget, err = newBudget(s, p.Targets)
	if p.budget.first != p.budget.given {
		p.notes = append(p.notes, "A count grows with the window, so every run measures "+countWindow+". Set run.duration for another.")
	}
	return p, err
}

func checkKnobs(s *bench.Scenario, knobs []string) error {
	for i, key := range knobs {
		if slices.Contains(knobs[:i], key) {
			return fmt.Errorf("--knob %s is given twice; keep one", quantity.Quote(key))
		}
		if err := checkKnob(s, key); err != nil && key != AllMemories {
			return err
		}
	}
	return nil
}

// setKnobs finds the values to try.
func (p *Plan) setKnobs(net *sim.Network, q Question) (err error) {
	if k := kindOf(q.Knobs[0]); len(q.Knobs) == 1 && k != nil && k.role != shape {
		p.knob, err = newKnob(p.scenario, net, q.Knobs[0], q.Max, p.loops.longestPacket())
		if err != nil {
			return err
		}
		return p.loops.findSized(p.knob.reach())
	}
	p.space, err = newSpace(p.scenario, net, q, p.loops.longestPacket())
	if err != nil {
		return err
	}
	p.notes = append(p.notes, p.space.notes...)
	return p.loops.findSized(p.space.reach())
}

// expectedRuns is typical, and serves the progress bar alone.
func (p *Plan) expectedRuns() int {
	const refinements, eachDial = 10, 8
	if p.knob != nil {
		return len(p.knob.doublings()) + refinements*len(p.seeds)
	}
	return (refinements + eachDial*len(p.space.dials)) * len(p.seeds)
}

// entry is what a plan reads of a traffic entry, a collective or a workload.
type entry struct {
	Name, Pattern, Workload, Op, Replay string
	Load                                float64
	Messages                            json.RawMessage
}

func (e entry) endless() bool { return string(e.Messages) == `"unlimited"` }

// mayUseVL15 counts all that lists its own packets.
func (e entry) mayUseVL15() bool { return e.Op == "smp" || e.Replay != "" || e.Name == listedPackets }

// listedPackets is the traffic entry that the list of packets counts as.
const listedPackets = "packets"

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
	if len(list(listedPackets)) > 0 {
		entries[figure.Traffic] = append(entries[figure.Traffic], entry{Name: listedPackets})
	}
	return entries, err
}

// bind returns the target for each scope that has its figure and an entry that it covers.
func (t Target) bind(entries map[figure.Scope][]entry) (bound []Target, err error) {
	var scopes, having, names []string
	for _, f := range t.figure.Namesakes() {
		one := t
		covered := func(e entry) bool { return one.covers(e.Name) }
		if one.figure = f; !slices.ContainsFunc(entries[f.Scope], covered) {
			one.Entry = strings.TrimPrefix(t.Entry, string(f.Scope)+".") // traffic.bulk for bulk, as in a key
		}
		if slices.ContainsFunc(entries[f.Scope], covered) {
			bound = append(bound, one)
		}
		if scopes = append(scopes, string(f.Scope)); len(entries[f.Scope]) > 0 {
			having = append(having, string(f.Scope))
		}
		for _, e := range entries[f.Scope] {
			names = append(names, quantity.Quote(e.Name))
		}
	}
	switch {
	case bound != nil:
		return bound, nil
	case names == nil:
		return nil, fmt.Errorf("--target %s: the scenario has no %s; add an entry", quantity.Quote(t.Text), strings.Join(scopes, " or "))
	}
	return nil, fmt.Errorf("--target %s: %s has no entry named %s; use one of %s", quantity.Quote(t.Text), strings.Join(having, " or "),
		quantity.Quote(strings.TrimPrefix(t.Entry, having[0]+".")), strings.Join(names, ", "))
}
