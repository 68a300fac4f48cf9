package sizing

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// creditLoops applies the closed form of the credit loop to a question.
type creditLoops struct {
	scenario *bench.Scenario
	targets  []Target
	all      []closedform.Hop // that any traffic uses, at the loads that the targets ask
	targeted []closedform.Hop // those of them that an entry with a target uses
	sized    map[string]bool  // by name, the targeted hops whose own buffer the knob sets
	reach    reach
}

func newCreditLoops(s *bench.Scenario, net *sim.Network, targets []Target) *creditLoops {
	c := &creditLoops{scenario: s, targets: targets, sized: map[string]bool{}}
	c.all = c.hopsOf(net, func(string) bool { return true })
	c.targeted = c.usedBy(net, func(entry string) bool {
		return slices.ContainsFunc(targets, func(t Target) bool { return t.covers(entry) })
	})
	return c
}

// loadAsked returns the load that the targets need of a sender: its own, unless they only bound its rate.
func (c *creditLoops) loadAsked(d sim.Demand) float64 {
	var most float64
	for _, t := range c.targets {
		load, given := t.loadAsked(d.Load)
		if !given {
			load = d.Load
		}
		if t.covers(d.Entry) {
			most = max(most, load)
		}
	}
	return min(cmp.Or(most, d.Load), d.Load)
}

// hopsOf returns the hops of some entries, loaded by those entries alone.
func (c *creditLoops) hopsOf(net *sim.Network, wanted func(entry string) bool) []closedform.Hop {
	return closedform.Hops(net, func(yield func(sim.Demand) bool) {
		for d := range c.scenario.Demands() {
			d.Load = c.loadAsked(d)
			if wanted(d.Entry) && !yield(d) {
				return
			}
		}
	})
}

// usedBy returns the hops of some entries, loaded by all entries.
func (c *creditLoops) usedBy(net *sim.Network, wanted func(entry string) bool) []closedform.Hop {
	used := map[string]bool{}
	for _, h := range c.hopsOf(net, wanted) {
		used[h.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(c.all), func(h closedform.Hop) bool { return !used[h.Name] })
}

// longestPacket returns the buffer that the longest generated packet takes, or 0 if there is none.
func (c *creditLoops) longestPacket() (size units.Bytes) {
	for _, h := range c.all {
		size = max(size, h.Footprint())
	}
	return size
}

// A reach is the two ends of what the knobs of a search can set.
type reach struct {
	knobs             string   // their name in a sentence
	smallest, largest []string // KEY=VALUE
}

// findSized notes which hops have another buffer at one end of the knobs' reach than at the other.
func (c *creditLoops) findSized(k reach) error {
	c.reach = k
	smallest, lowErr := c.scenario.With(k.smallest...)
	largest, highErr := c.scenario.With(k.largest...)
	if err := cmp.Or(lowErr, highErr); err != nil {
		return err
	}
	low, high := smallest.Network(), largest.Network()
	for _, h := range c.targeted {
		c.sized[h.Name] = low.Settings(h.Receiver).Input[h.VL] != high.Settings(h.Receiver).Input[h.VL]
	}
	return nil
}

// formulas returns the closed forms for the hop that needs the most buffer, preferring one that the knob sizes.
func (c *creditLoops) formulas() (*ClosedForm, *PFC) {
	if !closedform.Known(c.targeted) {
		return nil, nil
	}
	h, isKnob := closedform.Binding(c.targeted, func(h closedform.Hop) bool { return c.sized[h.Name] })
	if !isKnob {
		var found bool
		h, found = closedform.Binding(c.targeted, closedform.IntoSwitch)
		if !found {
			return nil, nil
		}
	}
	need, _ := h.Need()
	headroom := closedform.PFCHeadroom(h.Link)
	return &ClosedForm{
		Link: h.Name, Gbps: h.Link.Rate.Gbps(), Load: h.Load, PacketBytes: h.Length, Terms: h.Terms, LoopNS: h.Total(),
		Packets: int(need / h.Footprint()), Bytes: need, Ceiling: h.Ceiling(), IsKnob: isKnob,
	}, &PFC{Bytes: headroom.Total(), Terms: headroom, Assumptions: closedform.PFCAssumptions}
}

// pooled reports whether a hop can borrow memory, so that its own buffer is not all that covers the loop.
func pooled(net *sim.Network, h closedform.Hop) bool {
	return h.AtSwitch && net.Settings(h.Receiver).Shared.Size+net.Switches[h.Receiver.Node].Shared.Size > 0
}

// BindingHop returns the hop that needs the most buffer, among those that an entry uses and whose own buffer differs between two scenarios.
func BindingHop(small, large *bench.Scenario, entry string) (closedform.Hop, bool) {
	before := map[string]units.Bytes{}
	for _, h := range (&creditLoops{scenario: small}).hopsOf(small.Network(), func(name string) bool { return name == entry }) {
		before[h.Name] = h.Capacity
	}
	net := large.Network()
	hops := closedform.Hops(net, large.Demands())
	if !closedform.Known(hops) {
		return closedform.Hop{}, false
	}
	return closedform.Binding(hops, func(h closedform.Hop) bool {
		capacity, used := before[h.Name]
		return used && capacity != h.Capacity && !pooled(net, h)
	})
}

// tooLong finds a credit loop on an entry's way that even the knob's largest size does not cover. If there is none it returns "".
func (c *creditLoops) tooLong(entry string) (cause, sentence string) {
	hops := c.usedBy(c.scenario.Network(), func(name string) bool { return name == entry })
	for _, h := range hops {
		if _, possible := h.Need(); !possible {
			return causeCreditLimit, fmt.Sprintf("The credit limit of %s holds %s to %s of its rate, whatever the buffer. "+
				"Raise link.credit_block, shorten the cable, or spread the traffic over more VLs.", text.Size(h.Limit()), h.Name, figure.Share.Precise(h.Ceiling()))
		}
	}
	largest, err := c.scenario.With(c.reach.largest...)
	if err != nil {
		return "", ""
	}
	net := largest.Network()
	for _, h := range hops {
		need, _ := h.Need()
		switch {
		case pooled(net, h):
		case c.sized[h.Name] && net.Settings(h.Receiver).Input[h.VL] < need:
			return causeMax, fmt.Sprintf("The credit loop from %s needs %s by the closed form, and the search ends at %s. Raise --max.",
				h.Name, text.Size(need), text.Size(net.Settings(h.Receiver).Input[h.VL]))
		case !c.sized[h.Name] && h.Capacity < need:
			return causeOtherBuffer, fmt.Sprintf("%s does not set the buffer of %s, which has %s and needs %s by the closed form. Raise that one, or make it a --knob.",
				c.reach.knobs, h.Name, text.Size(h.Capacity), text.Size(need))
		}
	}
	return "", ""
}
