package sim

import (
	"fmt"
	"sort"

	"github.com/ibchip/ibchip/internal/units"
)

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

// TablesAt returns the tables that are in force in a cycle.
func (s *Switch) TablesAt(now units.Cycle) Reroute {
	if i := sort.Search(len(s.Reroutes), func(i int) bool { return s.Reroutes[i].At > now }); i > 0 {
		return s.Reroutes[i-1]
	}
	return Reroute{LFT: s.LFT, MFT: s.MFT, Adaptive: s.Adaptive}
}
