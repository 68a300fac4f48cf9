package plan

import (
	"math"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

// longestQueueing is more than a packet waits in a switch while its VL moves at all. OpenSM's default lifetimes are longer still.
const longestQueueing = 100 * units.Millisecond

// setLifetimes gives each switch output those of the file's lifetimes that the scenario does not give itself.
// It leaves out one that no packet could reach, which would discard nothing, yet keep a deadlock from being reported as one.
func (c *conf) setLifetimes(s *scenario.Scenario, ports *portMap) {
	if c == nil || c.Lifetimes == nil {
		return
	}
	cabled := ports.cabled()
	blocking := slices.ContainsFunc(cabled, (*port).mayBlock) || slices.ContainsFunc(s.Events, func(e scenario.Event) bool { return e.Kind == scenario.HostStall })
	reachable := func(lifetime units.Duration) units.Duration {
		if s.Run.EndsBy(lifetime) || !s.Run.Timed() && !blocking && lifetime > longestQueueing {
			return 0
		}
		return lifetime
	}
	for _, p := range cabled {
		own, file := &p.Lanes.Lifetimes, c.Lifetimes.ToHost
		if p.peer != nil {
			file = c.Lifetimes.ToSwitch
		}
		if !p.origin("chip.lifetimes.switch").Given() {
			own.Switch = reachable(file.Switch)
		}
		if !p.origin("chip.lifetimes.head_of_queue").Given() {
			own.HeadOfQueue = reachable(file.HeadOfQueue)
		}
		if !p.origin("chip.lifetimes.stall_count").Given() && own.HeadOfQueue != 0 {
			own.StallCount = file.StallCount
		}
	}
}

// mayBlock reports whether the port, or the host on it, can keep a VL waiting for any length of time.
func (p *port) mayBlock() bool {
	arb := &p.Lanes.VLArb
	return len(arb.High) > 0 && arb.HighLimit == math.MaxUint8 || len(p.Host.Withhold) > 0 || p.Drain() != units.Rate{}
}
