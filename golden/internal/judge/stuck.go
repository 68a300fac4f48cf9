package judge

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/fate"
)

// forgetStuck forgets the packets that can never leave, for example because a host has stalled
// for good, and returns how many they are.
func (s *Switch) forgetStuck() (count int64) {
	stuckFlows := s.stuckFlows()
	for name, t := range s.known {
		stuck := len(t.left) != 0 && !t.mayBeDropped()
		for _, to := range t.left {
			stuck = stuck && stuckFlows[flowKey{t.From, to}]
		}
		if stuck {
			delete(s.known, name)
			count++
		}
	}
	return count
}

// stuckFlows returns the flows that are for an output VL that cannot send, and those that may
// wait behind a packet of a stuck flow: in a FIFO of their input, or in a row buffer.
func (s *Switch) stuckFlows() map[flowKey]bool {
	blocked, stuck := s.blockedOutputs(), map[flowKey]bool{}
	inputs, rows := map[fate.Lane]bool{}, map[flowKey]bool{}
	for grew := true; grew; {
		grew = false
		for key, f := range s.flows {
			row := flowKey{fate.Lane{Port: key.from.Port}, s.column(key.to)} // whatever the input VL
			if len(f.queue) != 0 && !stuck[key] && (blocked[key.to] || s.chip.FIFO && inputs[key.from] || s.chip.Organisation == sim.Tiled && rows[row]) {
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
		port, credit := s.chip.Cabled[key.to.Port], s.lane(key.to).out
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
