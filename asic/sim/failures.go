package sim

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"sort"

	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// Limits of what goes wrong. docs/timing.md gives the rules.
const (
	// MaxReplays is how often link-level retransmission tries for one packet.
	MaxReplays = serdes.MaxReplays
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
	// KeepAlive is the cycles between the updates that repair lost credit. A host that overruns a buffer needs them even without errors.
	KeepAlive units.Cycle
}

// Interval is the cycles from From up to, but without, Until, which may be units.Never.
type Interval struct{ From, Until units.Cycle }

// Outage is a time in which a link is down.
type Outage struct {
	Link int // index into Network.Links
	Interval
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

func (e *Errors) validate() error {
	if e.Unit == 0 {
		return within("keep-alive in cycles", e.KeepAlive, 0, units.Never/4)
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

func (s *PortSettings) validateLifetimesAndMarking() error {
	return cmp.Or(
		within("switch lifetime in ps", s.Lifetimes.Switch, 0, MaxLifetime),
		within("head-of-queue lifetime in ps", s.Lifetimes.HeadOfQueue, 0, MaxLifetime),
		within("stall count", s.Lifetimes.StallCount, 0, MaxStallCount),
		within("marking threshold", s.Marking.Threshold, 0, MaxPool),
		within("marking rate", s.Marking.Rate, 0, MaxMarkingRate),
	)
}

// Upcoming returns the first of some ordered times that is not over in a cycle. If there is none, it starts Never.
func Upcoming(times []Interval, now units.Cycle) Interval {
	if i := sort.Search(len(times), func(i int) bool { return times[i].Until > now }); i < len(times) {
		return times[i]
	}
	return Interval{units.Never, units.Never}
}
