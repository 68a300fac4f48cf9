package tables

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
)

// hostsText says which adapters and software the traffic and the jobs had.
func hostsText(groups []bench.HostGroup) string {
	traffic, jobs := adapterMix(groups, bench.ForTraffic), adapterMix(groups, bench.ForJobs)
	if traffic == "" || jobs == "" || traffic == jobs {
		return max(traffic, jobs)
	}
	return fmt.Sprintf("jobs have %s; traffic has %s", jobs, traffic)
}

// adapterMix names the adapters of one use, with their counts if they differ.
func adapterMix(groups []bench.HostGroup, use bench.HostUse) string {
	const most = 3
	groups = slices.DeleteFunc(slices.Clone(groups), func(g bench.HostGroup) bool { return g.For != use })
	var words []string
	for _, g := range groups[:min(len(groups), most)] {
		ideal, adapters := g.Adapter == "ideal", g.Adapter+" adapters"
		if g.Changed && ideal {
			adapters = "custom adapters"
		} else if g.Changed {
			adapters = "changed " + adapters
		}
		// Under the verbs, an ideal adapter has no software to speak of but a job's algorithms.
		if !ideal || g.Changed || g.Software != "verbs" || use == bench.ForJobs {
			adapters += " under " + g.Software
		}
		if len(groups) > 1 {
			adapters += " on " + text.Count(g.Hosts)
		}
		words = append(words, adapters)
	}
	if len(groups) > most {
		words = append(words, fmt.Sprintf("and %d more in --json", len(groups)-most))
	}
	return strings.Join(words, ", ")
}
