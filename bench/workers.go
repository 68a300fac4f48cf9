package bench

import (
	"fmt"
	"runtime"

	"github.com/ibchip/ibchip/asic/sim"
)

// MaxWorkers is the most that Options.Workers may be.
const MaxWorkers = sim.MaxWorkers

// fastestWorkers returns how many workers run a network soonest. With too little
// to do in a window, they spend longer waiting for each other than they save.
func fastestWorkers(switches, links, cores int) int {
	const leastLinks, switchesEach = 256, 8
	if links < leastLinks {
		return 1
	}
	return max(min(cores, switches/switchesEach, MaxWorkers), 1)
}

// splitFor returns the number for Setup.Workers, and the split that an engine makes of that
// number. The split may have fewer workers, and to ask for those could give another split.
// It has no more than the most for which there is memory.
func splitFor(net *sim.Network, workers, most int) (int, sim.Split, error) {
	if workers < 0 || workers > MaxWorkers {
		return 0, sim.Split{}, fmt.Errorf("%d workers is out of range; use 1 to %d, or 0 for the fastest", workers, MaxWorkers)
	}
	if workers == 0 {
		workers = fastestWorkers(len(net.Switches), len(net.Links), runtime.GOMAXPROCS(0))
	}
	workers = min(workers, most)
	if workers == 1 {
		return 1, sim.Split{Workers: 1}, nil
	}
	return workers, net.Split(workers), nil
}
