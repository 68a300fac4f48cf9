package judge

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/fate"
)

// stuck reports whether a packet can never leave, for example because a host has stalled for good.
func (t *transit) stuck(stuckFlows map[flowKey]bool) bool {
	return !slices.ContainsFunc(t.left, func(to fate.Lane) bool { return !stuckFlows[flowKey{t.From, to}] })
}

// stuckFlows returns the flows that are for an output VL that cannot send, and those that may
// wait behind a packet of a stuck flow: in a FIFO of their input, or in a row buffer.
// A design may have such FIFOs whatever the scenario says.
func (s *Switch) stuckFlows() map[flowKey]bool {
	blocked, stuck := s.blockedOutputs(), map[flowKey]bool{}
	inputs, rows := map[fate.Lane]bool{}, map[flowKey]bool{}
	for grew := true; grew; {
		grew = false
		for key, f := range s.flows {
			row := flowKey{fate.Lane{Port: key.from.Port}, s.column(key.to)} // whatever the input VL
			if len(f.queue) != 0 && !stuck[key] && (blocked[key.to] || (s.chip.FIFO || !s.model) && inputs[key.from] || s.chip.Organisation == sim.Tiled && rows[row]) {
				stuck[key], inputs[key.from], rows[row], grew = true, true, true, true
			}
		}
	}
	return stuck
}

// blockedOutputs returns the output VLs that have no arbitration entry, or lack the credit for a packet that may be next.
func (s *Switch) blockedOutputs() map[fate.Lane]bool {
	blocked := map[fate.Lane]bool{}
	for key, f := range s.flows {
		port, credit := s.chip.Cabled[key.to.Port], &s.lane(key.to).out
		for _, t := range f.queue {
			if !port.Serves(key.to.VL) || credit.limit-credit.sent < port.Blocks(key.to.VL, t.Length) {
				blocked[key.to] = true
			}
			if !t.mayBeDropped() {
				break // none behind it can be next
			}
		}
	}
	return blocked
}
