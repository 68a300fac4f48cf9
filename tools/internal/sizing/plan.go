package sizing

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// DefaultKnob is the size that is searched unless another is named.
const DefaultKnob = "chip.buffer.per_vl"

// MaxSeeds is the most seeds that a search takes.
const MaxSeeds = 100

const (
	// leastMaxPackets is the least that run.max_packets takes.
	leastMaxPackets = 1000
	// countWindow is the duration for targets on counts, which grow with it, if the scenario gives none.
	countWindow = "200us"
)

// Question is what to search for.
type Question struct {
	Knob    string
	Targets []Target
	Seeds   int         // from the scenario's own on
	Max     units.Bytes // the largest size to try; 0 for a default that suits the knob
}

// Plan is a question that has been checked against a scenario. Sizes are counted in steps of one packet.
type Plan struct {
	Question
	scenario    *bench.Scenario
	seeds       []uint64
	step        units.Bytes
	least, most int
	hops        []closedform.Hop // that the targets depend on, at the loads that they ask
	sized       map[string]bool  // by name, the hops whose own buffer is the knob
	guards      []entry          // that must not be throttled
	notes       []string

	given       window  // by the scenario
	window      window  // of a size's first run
	mayLengthen bool    // a longer window asks the same question
	stopNS      float64 // by which a window must then end
	maxPackets  int64   // of a run
}

// usualPackets returns the work that one run may take only to sharpen its figures.
func (p *Plan) usualPackets() int64 { return p.maxPackets / 4 }

// cheapPackets returns the work that is not worth saving.
func (p *Plan) cheapPackets() float64 { return float64(p.maxPackets) / 16 }

// outline is the part of a resolved scenario that a plan reads.
type outline struct {
	Run struct {
		window
		MaxPackets int64 `json:"max_packets"`
	}
	Packets []json.RawMessage
}

// entry is an element of one of a resolved scenario's lists.
type entry struct {
	Name, Pattern string
	Load          float64
	Messages      json.RawMessage
}

func (e entry) endless() bool { return string(e.Messages) == `"unlimited"` }

// closedLoop reports whether the entry offers only as much as gets through.
func (e entry) closedLoop() bool { return e.Load == 1 || e.Pattern == "ping-pong" }

// NewPlan checks a question, without simulating anything.
func NewPlan(s *bench.Scenario, q Question) (*Plan, error) {
	p := &Plan{Question: q, scenario: s, sized: map[string]bool{}, notes: []string{}}
	if !isKnob(q.Knob) {
		return nil, fmt.Errorf("--knob %s is not the size of a memory; use one of %s", quantity.Quote(q.Knob),
			strings.Join(slices.DeleteFunc(s.Keys(), func(key string) bool { return !isKnob(key) }), ", "))
	}
	var shape outline
	var lists map[string]json.RawMessage
	document, err := s.MarshalJSON()
	if err = cmp.Or(err, json.Unmarshal(document, &shape), json.Unmarshal(document, &lists)); err != nil {
		return nil, err
	}
	entries := func(list string) (all []entry) {
		_ = json.Unmarshal(lists[list], &all) // a list that is absent has no entries
		if list == "traffic" && len(shape.Packets) > 0 {
			all = append(all, entry{Name: "packets"})
		}
		return all
	}
	p.Targets = slices.Clone(q.Targets)
	for i := range p.Targets {
		t := &p.Targets[i]
		named := entries(t.figure.list)
		if checkEntry(*t, named) != nil {
			t.Entry = strings.TrimPrefix(t.Entry, t.figure.list+".") // as in a KEY
		}
		if err := checkEntry(*t, named); err != nil {
			return nil, err
		}
	}
	net := s.Network()
	for i := range q.Seeds {
		p.seeds = append(p.seeds, net.Seed+uint64(i))
	}
	p.step, p.hops = p.findHops(net, func(entry string) bool {
		return slices.ContainsFunc(p.Targets, func(t Target) bool { return t.covers(entry) })
	})
	if caveat := closedform.Caveat(net); caveat != "" && len(p.hops) > 0 {
		p.notes = append(p.notes, caveat)
	}
	if err := p.findRange(net); err != nil {
		return nil, err
	}
	p.guards = p.guarded(entries("traffic"))
	return p, p.chooseWindow(shape)
}

// IsEngineMemory reports whether a knob is an aggregation engine's memory, whose step is a KiB for each port.
func IsEngineMemory(knob string) bool { return strings.HasSuffix(knob, ".sharp.memory") }

func isKnob(key string) bool {
	name := key[strings.LastIndex(key, ".")+1:]
	switch {
	case name == "buffer":
		return strings.HasSuffix(key, "host.buffer")
	case strings.HasSuffix(key, ".buffer."+name):
		return !strings.HasSuffix(name, "_alpha")
	}
	return name == "memory"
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
		return fmt.Errorf("--target %s: the scenario has no %s; add an entry", quantity.Quote(t.Text), t.figure.list)
	}
	return fmt.Errorf("--target %s: %s has no entry named %s; use one of %s",
		quantity.Quote(t.Text), t.figure.list, quantity.Quote(t.Entry), strings.Join(names, ", "))
}

// asked returns the load that the targets need of a sender: its own, unless they bound its rate.
func (p *Plan) asked(d sim.Demand) float64 {
	var load float64
	for _, t := range p.Targets {
		switch {
		case !t.covers(d.Entry):
		case t.figure.load != nil && t.atLeast():
			load = max(load, t.figure.load(t.Bound, d.Load))
		default:
			load = max(load, d.Load)
		}
	}
	return min(cmp.Or(load, d.Load), d.Load)
}

// findHops returns the footprint of the longest packet, and the hops that some entries use.
func (p *Plan) findHops(net *sim.Network, wanted func(entry string) bool) (step units.Bytes, used []closedform.Hop) {
	hops := func(all bool) []closedform.Hop {
		return closedform.Hops(net, func(yield func(sim.Demand) bool) {
			for d := range p.scenario.Demands() {
				d.Load = p.asked(d)
				if (all || wanted(d.Entry)) && !yield(d) {
					return
				}
			}
		})
	}
	targeted := map[string]bool{}
	for _, h := range hops(false) {
		targeted[h.Name] = true
	}
	all := hops(true)
	for _, h := range all {
		step = max(step, h.Footprint())
	}
	return step, slices.DeleteFunc(all, func(h closedform.Hop) bool { return !targeted[h.Name] })
}

func (p *Plan) size(steps int) units.Bytes { return units.Bytes(steps) * p.step }

func (p *Plan) setting(steps int) string { return p.Knob + "=" + quantity.FormatSize(p.size(steps)) }

func (p *Plan) at(steps int) (*bench.Scenario, error) { return p.scenario.With(p.setting(steps)) }

// findRange settles the sizes to try, and finds the hops that the knob sizes.
func (p *Plan) findRange(net *sim.Network) error {
	var block, full units.Bytes
	for _, l := range net.Links {
		block = max(block, l.CreditBlock)
		full = max(full, units.Bytes(units.BlocksOf(l.MTU+sim.MaxOverhead, l.CreditBlock))*l.CreditBlock)
	}
	p.step = cmp.Or(p.step, full) // listed packets and collectives' may have any length

	// Credit stops at the limit, so memory far beyond it only holds backlog.
	const beyondLimit = 8
	most := min(beyondLimit*units.Bytes(sim.CreditLimit)*block, sim.MaxBuffer)
	switch {
	case strings.HasSuffix(p.Knob, ".chip_shared"):
		most = min(most*units.Bytes(len(net.Switches[0].Ports)), sim.MaxPool)
	case strings.HasSuffix(p.Knob, ".shared"):
		most *= 4
	case IsEngineMemory(p.Knob):
		p.step, most = units.Bytes(len(net.Switches[0].Ports))*units.KiB, 64*units.MiB
	}
	p.most = int(cmp.Or(p.Max, most) / p.step)
	if p.most == 0 {
		return fmt.Errorf("--max %s holds no packet; use %s or more", quantity.FormatSize(p.Max), quantity.FormatSize(p.step))
	}
	largest, err := p.at(p.most)
	if err != nil {
		return fmt.Errorf("the knob cannot take the largest size of the search: %w", err)
	}
	// A scenario refuses sizes that are too small for its packets, and accepts all from there on.
	smallest := largest
	p.least = p.most
	for refused := -1; refused+1 < p.least; {
		middle := (refused + p.least) / 2
		if s, err := p.at(middle); err == nil {
			p.least, smallest = middle, s
		} else {
			refused = middle
		}
	}
	low, high := smallest.Network(), largest.Network()
	for _, h := range p.hops {
		p.sized[h.Name] = low.Settings(h.Receiver).Input[h.VL] != high.Settings(h.Receiver).Input[h.VL]
	}
	return nil
}

// chooseWindow settles which window a size starts with, and whether it may grow.
func (p *Plan) chooseWindow(shape outline) error {
	p.given, p.window, p.stopNS = shape.Run.window, shape.Run.window, p.scenario.StationaryNS()
	p.mayLengthen = p.stopNS != 0
	if slices.ContainsFunc(p.Targets, func(t Target) bool { return t.Unit == Count && t.Bound != 0 }) {
		p.mayLengthen = false
		if p.window.Duration == auto {
			p.window.Duration = countWindow
			p.notes = append(p.notes, "A count grows with the window, so every run measures "+countWindow+". Set run.duration for another.")
		}
	}
	// A scenario gives its limit only while its window is auto.
	open, err := p.scenario.With("run.warmup=" + auto)
	if err != nil {
		return err
	}
	document, err := open.MarshalJSON()
	err = cmp.Or(err, json.Unmarshal(document, &shape))
	p.maxPackets = shape.Run.MaxPackets
	return err
}
