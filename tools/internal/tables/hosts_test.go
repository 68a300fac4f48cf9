package tables

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/bench"
)

func TestTheHostsLineShowsAMixAsAMix(t *testing.T) {
	ideal := bench.HostGroup{For: bench.ForTraffic, Hosts: 60, Adapter: "ideal", Software: "verbs"}
	custom := bench.HostGroup{For: bench.ForTraffic, Hosts: 4, Adapter: "ideal", Changed: true, Software: "mpi"}
	jobs := bench.HostGroup{For: bench.ForJobs, Hosts: 8, Adapter: "ndr", Software: "verbs"}
	alike := jobs
	alike.For = bench.ForTraffic
	for want, groups := range map[string][]bench.HostGroup{
		"ndr adapters under verbs":                                       {alike, jobs},
		"ideal adapters on 60, custom adapters under mpi on 4":           {ideal, custom},
		"jobs have ndr adapters under verbs; traffic has ideal adapters": {ideal, jobs},
	} {
		assert.Equal(t, want, hostsText(groups))
	}
}
