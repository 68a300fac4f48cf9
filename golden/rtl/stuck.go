package rtl

import "github.com/ibchip/ibchip/asic/sim"

// forgetStuck forgets the packets that can never leave, for example because a host has stalled
// for good, and returns how many they are.
func (s *switchJudge) forgetStuck() (count int64) {
	stuckFlows := s.stuckFlows()
	for name, t := range s.known {
		stuck := len(t.left) != 0 && !t.mayBeDropped()
		for _, to := range t.left {
			stuck = stuck && stuckFlows[flow{t.from(), to}]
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
func (s *switchJudge) stuckFlows() map[flow]bool {
	blocked, stuck := s.blockedOutputs(), map[flow]bool{}
	inputs, rows := map[lane]bool{}, map[flow]bool{}
	for grew := true; grew; {
		grew = false
		for key, queue := range s.flows {
			row := flow{lane{port: key.from.port}, s.column(key.to)} // whatever the input VL
			if len(queue) != 0 && !stuck[key] && (blocked[key.to] || s.FIFO && inputs[key.from] || s.Organisation == sim.Tiled && rows[row]) {
				stuck[key], inputs[key.from], rows[row], grew = true, true, true, true
			}
		}
	}
	return stuck
}

// blockedOutputs returns the output VLs that have no arbitration entry, or lack the credit for a packet that may be next.
func (s *switchJudge) blockedOutputs() map[lane]bool {
	blocked := map[lane]bool{}
	for key, queue := range s.flows {
		port, credit := s.cabled[key.to.port], s.lane(key.to).out
		for _, t := range queue {
			if !port.Serves(key.to.vl) || credit.limit-credit.sent < port.Blocks(key.to.vl, t.Packet.Length) {
				blocked[key.to] = true
			}
			if !t.mayBeDropped() {
				break // none behind it can be next
			}
		}
	}
	return blocked
}
