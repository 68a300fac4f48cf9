// Package forward is a switch's input pipeline: it stores an arriving packet, checks it,
// finds its outputs by the tables or adaptively, and says when it may ask for the core.
package forward

import (
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Tables is a switch's forwarding tables. At first it reads those of the network,
// which runs share. It copies a table before it changes it.
type Tables struct {
	lft      []units.Port
	ownsLFT  bool
	adaptive sim.Adaptive
	// mfts has every multicast table so far, since a packet keeps the members that it had when its header was seen.
	mfts     []map[units.LID][]units.Port
	reroutes []sim.Reroute // still to come
}

func newTables(s *sim.Switch) Tables {
	return Tables{lft: s.LFT, adaptive: s.Adaptive, mfts: []map[units.LID][]units.Port{s.MFT}, reroutes: s.Reroutes}
}

// Lookup returns the port for a unicast LID, or NoPort.
func (t *Tables) Lookup(lid units.LID) units.Port {
	if int(lid) < len(t.lft) {
		return t.lft[lid]
	}
	return units.NoPort
}

// SetRoute sets the port for a unicast LID. NoPort removes the route.
func (t *Tables) SetRoute(lid units.LID, port units.Port) {
	if !t.ownsLFT {
		t.lft, t.ownsLFT = slices.Clone(t.lft), true
	}
	for len(t.lft) <= int(lid) {
		t.lft = append(t.lft, units.NoPort)
	}
	t.lft[lid] = port
}

// SetGroup sets the ports, in ascending order, for a multicast LID. No packet for it may be in the switch.
func (t *Tables) SetGroup(lid units.LID, ports []units.Port) {
	mft := map[units.LID][]units.Port{}
	maps.Copy(mft, t.mfts[len(t.mfts)-1])
	mft[lid], t.mfts[len(t.mfts)-1] = ports, mft
}

// NextReroute returns when the tables are next replaced, or Never.
func (t *Tables) NextReroute() units.Cycle {
	if len(t.reroutes) == 0 {
		return units.Never
	}
	return t.reroutes[0].At
}

// Reroute replaces the tables, in the cycle of NextReroute.
func (t *Tables) Reroute() {
	r := &t.reroutes[0]
	*t = Tables{lft: r.LFT, adaptive: r.Adaptive, mfts: append(t.mfts, r.MFT), reroutes: t.reroutes[1:]}
}
