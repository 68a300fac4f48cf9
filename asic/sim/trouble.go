package sim

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/ibchip/ibchip/internal/units"
)

// Limits of what goes wrong. docs/timing.md gives the rules.
const (
	// MaxReplays is how often link-level retransmission tries for one packet before it lets it go damaged.
	MaxReplays = 15
	// MaxLostUpdates is how many updates in a row a port loses before it sends no more keep-alives.
	MaxLostUpdates = 1024
	// StallLifetimes is how many head-of-queue lifetimes a VL stays in the VLStalled state.
	StallLifetimes = 8
	MaxReroutes    = 4096
	MaxStallCount  = 7
	MaxLifetime    = 60 * units.Second
	MaxMarkingRate = 65535
	maxErrorUnit   = units.Tick(1) << 28
	maxReplay      = units.Tick(1) << 44
)

// Errors is the bit errors that a link's FEC leaves. The zero value is none.
type Errors struct {
	// Unit is the time that one error spoils: that of a codeword, or 1 without FEC.
	Unit units.Tick
	// Spacing is -1/ln(1-p), where p is the chance that a unit is spoiled; 0 if all are.
	Spacing float64
	// Replay is the units by which link-level retransmission holds up the wire for each error; 0 without it.
	Replay int64
	// KeepAlive is the cycles between the updates that repair lost credit.
	KeepAlive units.Cycle
}

// Interval is the cycles from From up to, but without, Until, which may be units.Never.
type Interval struct{ From, Until units.Cycle }

// Outage is a time in which a link is down.
type Outage struct {
	Link int // index into Network.Links
	Interval
}

// Adaptive is a switch's choice of equal-cost ports. The zero value is static routing.
type Adaptive struct {
	SLs    uint16         // bit n lets SL n choose
	Group  []uint16       // by DLID: an index into Groups; beyond its end there is no choice
	Groups [][]units.Port // each in ascending order; an empty one is no choice
}

// Reroute replaces all of a switch's tables from a cycle on.
type Reroute struct {
	At       units.Cycle
	LFT      []units.Port
	MFT      map[units.LID][]units.Port
	Adaptive Adaptive
}

// Lifetimes bounds how long packets wait for a switch output. 0 is no bound.
type Lifetimes struct {
	Switch, HeadOfQueue units.Duration
	StallCount          int // head-of-queue discards in a row that stall the VL; 0 for never
}

// Marking is when a switch output sets FECN. A Threshold of 0 is never.
type Marking struct {
	Threshold units.Bytes // that must wait for the VL
	Shortest  units.Bytes // packet that is marked
	Rate      int         // the mean number of such packets between marks
	Victims   bool        // it marks even when it lacks credit
}

// Ports returns the ports among which a packet may choose, or nil.
func (a *Adaptive) Ports(dlid units.LID, sl units.SL) []units.Port {
	if int(dlid) >= len(a.Group) || a.SLs>>(sl&15)&1 == 0 {
		return nil
	}
	return a.Groups[a.Group[dlid]]
}

// Rerouted returns a copy of the switch with other tables.
func (s *Switch) Rerouted(r *Reroute) *Switch {
	changed := *s
	changed.LFT, changed.MFT, changed.Adaptive = r.LFT, r.MFT, r.Adaptive
	return &changed
}

// OutagesByLink returns the times in which each link that has any is down, in order.
func (n *Network) OutagesByLink() map[int][]Interval {
	times := map[int][]Interval{}
	for _, o := range n.Outages {
		times[o.Link] = append(times[o.Link], o.Interval)
	}
	return times
}

func (n *Network) validateOutages() error {
	for link, times := range n.OutagesByLink() {
		if link < 0 || link >= len(n.Links) {
			return fmt.Errorf("an outage is of link %d, which does not exist", link)
		}
		if err := validateIntervals(times); err != nil {
			return fmt.Errorf("outages of link %d: %w", link, err)
		}
	}
	return nil
}

func validateIntervals(times []Interval) error {
	last := units.Cycle(-1)
	for _, t := range times {
		if t.From <= last || t.Until <= t.From || t.Until > units.Never {
			return fmt.Errorf("cycles %d to %d are empty, out of order, or touch the time before", t.From, t.Until)
		}
		last = t.Until
	}
	return nil
}

func (s *Switch) validateReroutes() error {
	last := units.Cycle(-1)
	for i := range s.Reroutes {
		r := &s.Reroutes[i]
		if r.At <= last || r.At >= units.Never {
			return fmt.Errorf("the reroute in cycle %d is out of order", r.At)
		}
		if err := s.Rerouted(r).validateTables(); err != nil {
			return fmt.Errorf("the reroute in cycle %d: %w", r.At, err)
		}
		last = r.At
	}
	return within("reroutes", len(s.Reroutes), 0, MaxReroutes)
}

func (e *Errors) validate() error {
	if e.Unit == 0 {
		return nil
	}
	if e.Spacing < 0 || math.IsNaN(e.Spacing) || math.IsInf(e.Spacing, 0) {
		return errors.New("the spacing of its errors is no finite number from 0 up")
	}
	return cmp.Or(
		within("unit of errors in ticks", e.Unit, 1, maxErrorUnit),
		within("replay in units", e.Replay, 0, int64(maxReplay/max(e.Unit, 1))),
		within("keep-alive in cycles", e.KeepAlive, 1, units.Never/4),
	)
}

func (s *PortSettings) validateTrouble() error {
	return cmp.Or(
		within("switch lifetime in ps", s.Lifetimes.Switch, 0, MaxLifetime),
		within("head-of-queue lifetime in ps", s.Lifetimes.HeadOfQueue, 0, MaxLifetime),
		within("stall count", s.Lifetimes.StallCount, 0, MaxStallCount),
		within("marking threshold", s.Marking.Threshold, 0, MaxPool),
		within("marking rate", s.Marking.Rate, 0, MaxMarkingRate),
	)
}
