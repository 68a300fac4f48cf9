package judge

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/internal/units"
)

// stuck reports whether a packet can never leave, for example because a host has stalled for good.
func (t *transit) stuck(stuckFlows map[flowKey]bool) bool {
	return !slices.ContainsFunc(t.left, func(to fate.Lane) bool { return !stuckFlows[flowKey{t.From, to}] })
}

// hangTime is how long, beyond the scenario's pipeline, a design may leave packets waiting at idle outputs.
const hangTime = units.Cycle(10_000)

// hung judges a run that was stopped. An input has hung if it holds a packet that is not stuck, and for a long
// time none of the outputs that it waits for has sent anything or gained credit.
func (s *Switch) hung(waiting []*transit, stuckFlows map[flowKey]bool) *Violation {
	moved := make([]units.Cycle, len(s.ports)) // by input
	for key, f := range s.flows {
		out := &s.ports[key.to.Port].out
		if len(f.queue) != 0 {
			moved[key.from.Port] = max(moved[key.from.Port], out.idle, s.lane(key.to).out.changed())
		}
		moved[key.from.Port] = max(moved[key.from.Port], f.left)
	}
	for _, t := range waiting {
		since := max(moved[t.From.Port], t.Cycle+s.chip.Cabled[t.From.Port].WireTime(t.Length).Edge())
		if s.until-since > hangTime+s.chip.Pipeline && !t.stuck(stuckFlows) {
			to := t.left[slices.IndexFunc(t.left, func(to fate.Lane) bool { return !stuckFlows[flowKey{t.From, to}] })]
			return Violated(RuleHung, "packet %s still waits in cycle %d, though port %d has credit on VL %d and has been idle since cycle %d",
				t.ID, s.until, to.Port, to.VL, since).At(t.Cycle, t.From).OnLine(t.Line)
		}
	}
	return nil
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
