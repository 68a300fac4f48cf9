package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// This file is about aggregation trees that lose segments or cables.

// recovered is the evidence of what the aggregation manager did for a tree.
type recovered struct {
	*measure.Figures
	*measure.Recovery
}

func (e recovered) words() string {
	switch at := timeOf(e.Window, e.Last.At); e.Last.Kind {
	case collective.GaveUp:
		return fmt.Sprintf("the aggregation manager gave up its tree at %s, after %d tries in a row that brought no answer", at, collective.MostTries)
	case collective.Halted:
		outlook := "and it waits for the subnet manager"
		if e.Stopped {
			outlook = "and the subnet manager never finds a way to join its hosts again"
		}
		return firstCut(e.Figures, e.Tree, e.Last.At) + ", " + outlook
	}
	return "its tree " + when(e.Rebuilds > 0, "was rebuilt "+howOften(e.Rebuilds)) + when(e.Rebuilds > 0 && e.Resumes > 0, " and ") +
		when(e.Resumes > 0, "resumed "+howOften(e.Resumes)) + when(e.StalledNS > 0, ", after stalling for "+duration(e.StalledNS)+" in all")
}

func howOften(n int) string {
	if n == 1 {
		return "once"
	}
	return counted(n, "time")
}

func hasStopped(r *measure.Recovery) bool { return r != nil && r.Stopped }

// treeStopped reports whether some tree will never go on.
func treeStopped(f *measure.Figures) bool {
	return slices.ContainsFunc(f.Jobs, (*measure.Job).Stopped) ||
		slices.ContainsFunc(f.Workloads, func(w *measure.Workload) bool { return slices.ContainsFunc(w.Recovered, hasStopped) })
}

// firstCut names the earliest outage of a tree's cables among those that last beyond a cycle. It is "" if there is none.
func firstCut(f *measure.Figures, t *aggregation.Tree, beyond units.Cycle) string {
	ports := treePorts(f, t)
	cuts := slices.DeleteFunc(outages(f.Net), func(o *outage) bool { return o.Until <= beyond || !slices.Contains(ports, o.port) })
	if len(cuts) == 0 {
		return ""
	}
	o := slices.MinFunc(cuts, func(a, b *outage) int { return cmp.Compare(a.From, b.From) })
	return fmt.Sprintf("its tree has the link from port %d of %s to %s, which went down at %s", o.port.Number, o.port.Node.Name, o.port.Peer.Node.Name, timeOf(f.Window, o.From))
}

// treePorts returns both ends of each cable of a tree.
func treePorts(f *measure.Figures, t *aggregation.Tree) (ports []*measure.Port) {
	for v := range t.Root.Switches {
		for _, child := range v.Children {
			down := f.Net.Switches[v.Node].Port(child.Down)
			ports = append(ports, down, down.Peer)
		}
	}
	return ports
}

// recoveryBound returns the time for which a collective's tree stalled.
func recoveryBound(f *measure.Figures, j *measure.Job) bound {
	if j.Recovered == nil {
		return bound{}
	}
	return bound{result.CauseRetransmission, j.Recovered.StalledNS / float64(j.Spec.Repeat), recovered{f, j.Recovered}}
}

// longestStalled returns the tree of a workload that stalled longest, or nil.
func longestStalled(w *measure.Workload) (longest *measure.Recovery) {
	for _, r := range w.Recovered {
		if r.StalledNS > 0 && (longest == nil || r.StalledNS > longest.StalledNS) {
			longest = r
		}
	}
	return longest
}

// cutTrees says which unreliable collectives lost packets on a tree that an outage cut.
func (w *warner) cutTrees() {
	for _, j := range w.Jobs {
		if j.Finished || j.Aggregation == nil || j.Dropped == 0 || !j.Spec.Unreliable {
			continue
		}
		if cut := firstCut(w.Figures, j.Aggregation, 0); cut != "" {
			w.warn("collective %s cannot finish: %s. Aggregation trees are not rebuilt under transport: unreliable, and a lost packet is not sent again", j.Name, cut)
		}
	}
}

// recoveries says whose time includes a recovery, and whose tree has stopped.
func (w *warner) recoveries() {
	for _, j := range w.Jobs {
		if j.Recovered != nil {
			w.warn("collectives.%s: %s", j.Name, recovered{w.Figures, j.Recovered}.words())
		}
	}
	for _, j := range w.Workloads {
		if i := slices.IndexFunc(j.Recovered, hasStopped); i >= 0 {
			w.warn("workloads.%s: a group cannot finish: %s", j.Name, recovered{w.Figures, j.Recovered[i]}.words())
		} else if j.Recovered != nil {
			w.warn("workloads.%s: %s lost segments or cables; its recovered_trees say what that cost", j.Name, counted(len(j.Recovered), "aggregation tree"))
		}
	}
}
