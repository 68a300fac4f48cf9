package analysis

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// warner collects the warnings on a run.
type warner struct {
	*measure.Figures
	all []string
}

func (w *warner) warn(format string, args ...any) {
	w.all = append(w.all, fmt.Sprintf(format, args...))
}

// Warnings says where the figures of a run may mislead.
func Warnings(f *measure.Figures) []string {
	w := &warner{Figures: f}
	for _, look := range []func(){w.unmeasured, w.losses, w.jobConnections, w.rareErrors, w.endedEarly, w.cutTrees, w.recoveries, w.timeline, w.jobs, w.workloads} {
		look()
	}
	return w.all
}

func (w *warner) unmeasured() {
	if w.InWarmup {
		how := "deadlocked"
		if w.Interrupted {
			how = "was interrupted"
		}
		w.warn("the run %s during its warm-up: the figures cover its first %s, from an empty network", how, duration(w.Window.NS()))
	}
	for _, e := range w.Entries {
		if e.Latency.Samples == 0 && e.DroppedPackets == 0 && !w.Interrupted {
			w.warn("traffic.%s: no message arrived in the window, so its latency is not measured", e.Name)
		}
	}
	for _, e := range w.Entries {
		if f := e.Flows; f != nil && f.Unfinished != 0 {
			w.warn("traffic.%s: %d of %d flows did not finish, so the completion times are lower bounds", e.Name, f.Unfinished, len(f.Each))
		}
		if e.Idle && !e.Plan.Finite() {
			w.warn("traffic.%s: its workload has stopped sending, so its rates depend on the window; one that is meant to end needs a method Done", e.Name)
		}
	}
}

// losses says what will not finish, or is held up, because packets were lost.
func (w *warner) losses() {
	for _, e := range w.Entries {
		lost := e.EverDropped.Total()+e.Transport.Discarded != 0
		disturbed := lost || e.Transport.Reordered != 0
		waits := e.Reliable != nil && disturbed && e.WaitingSince < w.Window.Halfway() && !w.Interrupted
		switch c := e.Reliable; {
		case c != nil && c.FailedConnections != 0:
			w.failed("traffic."+e.Name, c)
		case e.Stranded > 0: // the verdict says so
		case waits:
			w.unanswered("traffic."+e.Name, e.WaitingSince)
		case c != nil && !disturbed && e.Transport.Timeouts != 0:
			w.timedOut("traffic." + e.Name)
		case c == nil && e.PingPong() && lost:
			w.warn("traffic.%s: a ping or an answer was lost, and its sender has waited for it ever since; op send would try again", e.Name)
		case c == nil && e.Plan.Workload != "" && lost:
			w.warn("traffic.%s: messages were lost, and a host that waits for one waits for ever; op send would try again", e.Name)
		}
	}
	for _, j := range w.Jobs {
		if j.Dropped != 0 && j.Spec.Unreliable {
			w.warn("collectives.%s: the network dropped %d of its packets, and unreliable collectives send nothing twice", j.Name, j.Dropped)
		}
	}
}

// jobConnections is losses for the reliable connections of collectives and workloads.
func (w *warner) jobConnections() {
	for _, j := range w.JobConnections {
		switch key, disturbed := j.Section+"."+j.Name, len(j.Dropped) != 0 || j.Reordered != 0; {
		case j.Reliable == nil:
		case j.Failed():
			w.failed(key, j.Reliable)
		case disturbed && j.WaitingSince < w.Window.Halfway() && !w.Interrupted && !w.Jammed:
			w.unanswered(key, j.WaitingSince)
		case !disturbed && j.Reliable.Timeouts != 0:
			w.timedOut(key)
		}
	}
}

func (w *warner) failed(key string, c *result.ReliableResult) {
	f := c.Failures[0]
	w.warn("%s: %d of %d connections ran out of retries, the first from host %d to host %d at %s (%s); messages flushed: %d",
		key, c.FailedConnections, c.Connections, f.Host, f.Peer, duration(f.AtNS), f.Cause, c.FlushedMessages)
}

func (w *warner) unanswered(key string, since units.Tick) {
	age := duration(w.Window.Age(since))
	if timeout := w.Plan.Reliable.Timeout; timeout == 0 {
		w.warn("%s: a connection has had no response for %s, and may wait for ever, because reliable.timeout is never; give it a time", key, age)
	} else {
		w.warn("%s: a connection has had no response for %s, and sends again only after reliable.timeout, %s; lower that, or run for longer",
			key, age, duration(timeout.Nanoseconds()))
	}
}

func (w *warner) timedOut(key string) {
	w.warn("%s: connections timed out though no packet was lost; raise reliable.timeout", key)
}

// rareErrors keeps a run that met no bit errors from being taken for one that withstood them.
func (w *warner) rareErrors() {
	const enough, longestNS = 10, 60e9
	expected, window := w.ExpectedErrors(), w.Window.NS()
	// A link that spoils most packets may carry few because of its errors.
	if len(w.LinkErrors) == 0 || expected >= enough || w.LinkErrors[0].PacketErrorRate > 0.5 || w.Interrupted {
		return
	}
	remedy := "raise ber, as no run of this traffic is long enough"
	if 2*enough*window < expected*longestNS {
		remedy = fmt.Sprintf("raise ber, or measure this traffic for %s or more", duration(2*enough*window/expected))
	}
	w.warn("ber: errors should hit only %.2g packets in the window of %s, too few to show what they do; %s", expected, duration(window), remedy)
}

// endedEarly covers what a scenario cannot foresee: when a run until done ends.
func (w *warner) endedEarly() {
	if w.GaveUp {
		w.warn("the run gave up: none of its finite work was delivered for %s, so the endless traffic starves it", duration(measure.StarvedAfter.Nanoseconds()))
	}
	missed, byManagers := 0, []result.EventKind{result.EventTakeover, result.EventReroute, result.EventUnmanaged}
	for _, e := range w.Plan.Failures.Timeline {
		if e.At >= w.Window.End && !slices.Contains(byManagers, result.EventKind(e.Kind)) {
			missed++
		}
	}
	if missed > 0 && w.Plan.Run.UntilDone && !w.Interrupted {
		w.warn("the run ended at %s, before %d of its events; give earlier times, or more work", timeOf(w.Window, w.Window.End), missed)
	}
}

func (w *warner) timeline() {
	if w.Slices.Stretched {
		w.warn("run.interval: the run is longer than %d such slices, so those of the timeline last %s", scenario.MaxSlices, duration(w.Slices.IntervalNS))
	}
}

func (w *warner) jobs() {
	for _, j := range w.Jobs {
		if !j.Finished {
			w.warn("collectives.%s: the run ended with %s of it done, so it has no time and is not correct", j.Name, percentDone(j.Progress))
		} else if !j.Correct {
			w.warn("collectives.%s: some host holds a wrong vector", j.Name)
		}
	}
}
