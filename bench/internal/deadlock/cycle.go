// Package deadlock finds cycles of buffers that wait on each other: those that have locked in a run, and those that the routes allow.
package deadlock

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/result"
)

// Cycle returns outputs that wait on each other in a cycle, or nil.
func Cycle(blocked []sim.Blockage) []sim.Lane {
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

// Hops names the buffers of a cycle of outputs. It is never nil.
func Hops(net *sim.Network, cycle []sim.Lane) []result.DeadlockHop {
	hops := make([]result.DeadlockHop, len(cycle))
	for i, lane := range cycle {
		ends := net.Links[slices.IndexFunc(net.Links, func(l sim.Link) bool { return slices.Contains(l.Ends[:], lane.End) })].Ends
		peer := ends[1-slices.Index(ends[:], lane.End)]
		hops[i] = result.DeadlockHop{Switch: net.Name(lane.Node), Port: lane.Port, VL: lane.VL, Peer: net.Name(peer.Node), PeerPort: peer.Port}
	}
	return hops
}
