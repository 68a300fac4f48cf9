package sim

import (
	"slices"

	"github.com/ibchip/ibchip/internal/units"
)

// TimingRevision numbers the rules of docs/timing.md, which states it too. A change that moves
// an event of a scenario that an earlier release ran raises it, and adds to the corrections.
const TimingRevision = 2

// Correction is a change of the timing rules that can move the events of an older run.
type Correction struct {
	Revision int // the first that has it
	Name     string
	Summary  string // one sentence

	applies func(*Network) bool // false if it cannot change any run of the network
}

// corrections is listed in docs/reference/traces.md too.
var corrections = []Correction{
	{2, "pool-lending", "A shared pool lends a VL at most one credit loop, whole packets when it is short, and a head start when it has a surplus.", (*Network).hasPools},
	{2, "codeword-phase", "FEC codewords drift against the core clock, so packets meet bit errors at the right rate.", (*Network).hasCodewordErrors},
	{2, "congestion-pacing", "A queue pair that congestion control pauses no longer holds up its host's other destinations.", (*Network).marksCongestion},
	{2, "bare-defmember", "In a partitions.conf, defmember with no value leaves members limited.", (*Network).hasLimitedMembers},
	{2, "cnp-length", "A congestion notification has no payload, so it has 26 bytes and not 42.", (*Network).marksCongestion},
	{2, "routing", "minhop, updn and reroutes choose ports as OpenSM does, and ftree balances irregular trees.", (*Network).hasSeveralRoutes},
	{2, "overrun-credit", "The credit of a packet that overruns its buffer returns only after its sender's next update.", (*Network).ignoresCredit},
	{2, "host-sl-drop", "An SL that the sender's own table maps to VL 15 is dropped, even if the switches carry it.", (*Network).hostsDropSLs},
	{2, "engine-turn", "An aggregation engine gets its turn at an egress queue, even if the room comes back as a packet is sent.", (*Network).aggregates},
}

// CorrectionsSince returns the corrections after a revision that can change a run of the network.
// If there are none, a run under that revision and one under today's have the same events.
func (n *Network) CorrectionsSince(revision int) []Correction {
	return slices.DeleteFunc(slices.Clone(corrections), func(c Correction) bool { return c.Revision <= revision || !c.applies(n) })
}

// hasSeveralRoutes reports whether there are more cables between switches than it takes to join them.
func (n *Network) hasSeveralRoutes() bool { return len(n.Links)-len(n.Hosts) >= len(n.Switches) }

func (n *Network) hasPools() bool {
	return slices.ContainsFunc(n.Switches, func(s Switch) bool {
		return s.Shared.Size > 0 || slices.ContainsFunc(s.Ports, func(p *PortSettings) bool { return p.Shared.Size > 0 })
	})
}

func (n *Network) aggregates() bool {
	return slices.ContainsFunc(n.Switches, func(s Switch) bool { return s.Aggregator != nil && len(s.Aggregator.Trees) > 0 })
}

func (n *Network) hasCodewordErrors() bool {
	return slices.ContainsFunc(n.Links, func(l Link) bool { return l.Errors.Unit > 1 })
}

func (n *Network) hasLimitedMembers() bool {
	limited := func(key uint16) bool { return key&fullMemberBit == 0 }
	return slices.ContainsFunc(n.Switches, func(s Switch) bool {
		return slices.ContainsFunc(s.Ports, func(p *PortSettings) bool { return slices.ContainsFunc(p.PKeys, limited) })
	})
}

func (n *Network) hostsDropSLs() bool {
	return slices.ContainsFunc(n.Switches, func(s Switch) bool { return s.MapsByInput() }) &&
		slices.ContainsFunc(n.Hosts, func(h Host) bool { return slices.Contains(h.Port.SL2VL[:], units.VL15) })
}

func (n *Network) marksCongestion() bool {
	return slices.ContainsFunc(n.Switches, func(s Switch) bool {
		return slices.ContainsFunc(s.Ports, func(p *PortSettings) bool { return p.Marking != Marking{} })
	})
}

func (n *Network) ignoresCredit() bool {
	return slices.ContainsFunc(n.Hosts, func(h Host) bool { return h.IgnoresCredit })
}
