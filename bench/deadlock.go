package bench

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// deadlockInterval is the cycles between two searches for a deadlock.
const deadlockInterval = units.Cycle(2048)

// search looks for a deadlock, and sets the time of the next search that could find one.
func (c *clock) search() bool {
	c.deadlock = deadlockCycle(c.engine.Blocked())
	if c.deadlock != nil {
		return true
	}
	from := c.nextActivity()
	if from > c.now {
		for range c.engine.InFlight() {
			from = c.now
			break
		}
	}
	if sleeper, knows := c.engine.(sim.Sleeper); knows {
		from = max(from, min(sleeper.NextWake(), c.jobs.NextDecision()))
	}
	if c.quiet() {
		from = units.Never
	}
	c.searchAt = min((from/deadlockInterval+1)*deadlockInterval, units.Never)
	return false
}

// deadlockCycle returns outputs that wait on each other in a circle, or nil.
func deadlockCycle(blocked []sim.Blockage) []sim.Lane {
	waits, waiters := map[sim.Lane][]sim.Lane{}, map[sim.Lane][]sim.Lane{}
	for _, b := range blocked {
		waits[b.Output] = b.WaitsFor
		for _, lane := range b.WaitsFor {
			waiters[lane] = append(waiters[lane], b.Output)
		}
	}
	// An output that waits for one that may move may move too.
	var moving []sim.Lane
	for lane := range waiters {
		if waits[lane] == nil {
			moving = append(moving, lane)
		}
	}
	for len(moving) > 0 {
		lane := moving[len(moving)-1]
		moving = moving[:len(moving)-1]
		for _, waiter := range waiters[lane] {
			if waits[waiter] != nil {
				delete(waits, waiter)
				moving = append(moving, waiter)
			}
		}
	}

	first := slices.IndexFunc(blocked, func(b sim.Blockage) bool { return waits[b.Output] != nil })
	if first < 0 {
		return nil
	}
	var walk []sim.Lane
	for lane, place := blocked[first].Output, map[sim.Lane]int{}; ; lane = waits[lane][0] {
		if start, seen := place[lane]; seen {
			return walk[start:]
		}
		place[lane], walk = len(walk), append(walk, lane)
	}
}

func (c *cabling) deadlockHops(cycle []sim.Lane) []DeadlockHop {
	hops := []DeadlockHop{}
	for _, lane := range cycle {
		peer := c.cable(lane.End).peer
		hops = append(hops, DeadlockHop{Switch: c.net.Name(lane.Node), Port: lane.Port, VL: lane.VL, Peer: c.net.Name(peer.Node), PeerPort: peer.Port})
	}
	return hops
}
