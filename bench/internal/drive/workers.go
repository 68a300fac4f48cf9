package drive

import (
	"fmt"
	"runtime"

	"github.com/ibchip/ibchip/asic/sim"
)

// fastestWorkers returns how many workers run a network soonest. With too little
// to do in a window, they spend longer waiting for each other than they save.
func fastestWorkers(switches, links, cores int) int {
	const leastLinks, switchesEach = 256, 8
	if links < leastLinks {
		return 1
	}
	return max(min(cores, switches/switchesEach, sim.MaxWorkers), 1)
}

// splitFor returns the number for Setup.Workers, which is at most the number that memory allows, and the split that
// an engine makes of it. The split may use fewer workers, but asking for that smaller number could give another split.
func splitFor(net *sim.Network, workers, most int) (int, sim.Split, error) {
	if workers < 0 || workers > sim.MaxWorkers {
		return 0, sim.Split{}, fmt.Errorf("%d workers is out of range; use 1 to %d, or 0 for the fastest", workers, sim.MaxWorkers)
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
