package drive

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/internal/units"
)

// flowRelay is the coordinator of flows that wait for others. It stops the engine after each cycle in which one
// that another host waits for may have ended.
type flowRelay struct {
	relay  *hca.Relay
	engine sim.Engine
	others coordinators // which may wake the engine
	next   units.Cycle
}

func (r *flowRelay) NextDecision() units.Cycle { return r.next }

func (r *flowRelay) Decide(now units.Cycle, wake func(host int)) {
	r.relay.Tell(now, wake)
	if sleeper, knows := r.engine.(sim.Sleeper); knows {
		now = max(now, min(sleeper.NextWake(), r.others.nextDecision()))
	}
	r.next = min(r.relay.EarliestEnd(now)+1, units.Never)
}

func (r *flowRelay) Hopeful(units.Cycle) bool { return r.relay.HasNews() }

// nextWork returns the first cycle in which a decision may give a host work. Most of a flowRelay's and a treeKeeper's only look,
// and how many do depends on the engine, so they must not move the ends of epochs.
func (all coordinators) nextWork(now units.Cycle) units.Cycle {
	next := units.Never
	for _, c := range all {
		if k, keeps := c.(*treeKeeper); keeps {
			next = min(next, k.nextAction())
		} else if _, looks := c.(*flowRelay); !looks || c.Hopeful(now) {
			next = min(next, c.NextDecision())
		}
	}
	return next
}
