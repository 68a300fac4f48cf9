package bench

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/bench/internal/meter"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// measurement turns the integers of a run into a Result.
type measurement struct {
	*simulation
	scenario  *Scenario // with the window that was used
	resolved  *plan.Plan
	schedule  plan.Schedule
	described collectives
	slicer    *slicer  // nil if the run ended in its warm-up
	batches   *batches // nil too for a run until done

	end         units.Cycle // of the window
	deadlock    []sim.Lane
	jammed      bool // nothing more can happen, and work is left
	interrupted bool
	gaveUp      bool // on finite work that endless traffic starves
	inWarmup    bool
	status      Status
	settling    settling

	transport []transport // by entry
	inFlight  int64       // packets

	stats    *sim.Stats
	meter    *meter.Meter
	entries  []*entryFigures
	chipWait Wait

	chosen   map[sim.End]bool   // the ports that the Result shows; nil for all
	down     map[*sim.Link]bool // for most of the window; kept by asItRan
	root     *Congestion        // if the verdict names one
	rootEnd  sim.End
	busyness [][]float64 // by node and port, from port 1
	byHost   [][]sender  // kept by sendersAt
	loads    []float64   // kept by steadyLoads
}

// measureEntries works out the figures of the traffic entries, and the status.
func (m *measurement) measureEntries(engine sim.Engine) {
	m.transport = m.transports(engine, m.end)
	m.stats, m.meter = engine.Stats(m.end), m.hosts.Meter()
	oldest, flying := m.hosts.Oldest(), make([][]flight, len(m.resolved.Traffic))
	for p := range engine.InFlight() {
		m.inFlight++
		if int(p.Flow) >= len(oldest) || m.isNotification(p) {
			continue
		}
		flying[p.Flow] = append(flying[p.Flow], flight{p.Source, p.Flags&packet.EndOfMessage != 0, p.Created, p.Sent})
		if !m.isReliable(p) {
			oldest[p.Flow] = min(oldest[p.Flow], p.Created)
		}
	}
	firstQPs := hca.FirstQPs(m.resolved)
	for i, created := range oldest {
		e := m.entry(i, firstQPs[i], created)
		e.flying, m.entries = flying[i], append(m.entries, e)
	}
	judgeSaturation(m)

	m.jammed = (stuck(engine, m.hosts) || engine.Quiet() && m.jobs.Unfinished()) && !m.jobs.Hopeful(m.end)
	switch {
	case m.interrupted:
		m.status = StatusInterrupted
	case m.deadlock != nil || m.jammed && (m.failed() == nil || m.jobs.Unfinished()):
		m.status = StatusDeadlock
	case m.failed() != nil:
		m.status = StatusFailed
	case slices.ContainsFunc(m.entries, func(e *entryFigures) bool { return e.Saturated }):
		m.status = StatusSaturated
	default:
		m.status = StatusOK
	}
}

func (m *measurement) result() *Result {
	m.chipWait = m.sumPorts()
	r := &Result{
		Version: result.Version, Status: m.status, Cycles: m.end,
		Settled: m.settling.settled, Unsettled: m.settling.reason,
		Window: Window{
			StartNS: m.cyclesNS(m.start), LengthNS: m.windowNS(), Cycles: m.end - m.start, InWarmup: m.inWarmup, Steady: m.settling.steady, Creeping: m.settling.creeping,
		},
		SRAM:       largestSRAM(m.net),
		Packets:    Packets{Injected: m.hosts.Injected(), Delivered: m.meter.Delivered, InFlight: m.inFlight},
		HopLatency: m.latency(m.stats.Hop),
		Traffic:    []TrafficResult{},
		ChipPools:  m.chipPools(),
		Wait:       m.chipWait, SenderCreditStall: m.senderCreditStall(),
	}
	r.Timeline = m.timeline()
	r.Deadlock = m.deadlockHops(m.deadlock)
	r.Events = m.events()
	sent, delivered, _ := m.jobs.Packets()
	r.Packets.Injected += sent
	r.Packets.Delivered += delivered
	for _, engine := range m.stats.Aggregators {
		r.Packets.Absorbed += engine.Absorbed
		r.Packets.Emitted += engine.Emitted
	}
	r.Collectives, r.Engines = m.collectives(), m.engines()
	r.SRAMBytes, r.LinkErrors = r.SRAM.Total(), m.linkErrors()
	r.Drops, r.Packets.Dropped = listDrops(m.allDrops())

	scratch := latency.New()
	for _, e := range m.entries {
		m.countUndelivered(e, scratch)
		t := e.TrafficResult
		if m.batches != nil && m.lasts(e) {
			t.CI95 = m.batches.intervals(e, m.meter.Flows[e.index].Message)
		}
		m.leaveOutIdleTime(e, &t)
		r.Traffic = append(r.Traffic, t)
	}

	restore := m.asItRan()
	r.BottleneckCause, r.Bottleneck = m.verdict(r)
	restore()
	if m.isFabric() {
		r.Fabric = m.fabric()
	}
	r.Ports, r.Errors = m.ports(), m.errorCounters()
	r.Warnings = slices.Concat(m.warnings(), m.flowWarnings(), m.lossWarnings(r), m.rareErrorsWarning(r.LinkErrors), m.starvationWarning(), m.eventWarnings(r), m.timelineWarning(), collectiveWarnings(r.Collectives, m.jobs.Jobs))
	return r
}

func (m *measurement) warnings() []string {
	var warnings []string
	if m.inWarmup && !m.interrupted {
		warnings = append(warnings, fmt.Sprintf(
			"the run deadlocked during its warm-up: the figures cover its first %s, from an empty network", text.Duration(m.windowNS())))
	} else if m.inWarmup {
		warnings = append(warnings, fmt.Sprintf(
			"the run was interrupted during its warm-up: the figures cover its first %s, from an empty network",
			text.Duration(m.windowNS())))
	}
	for _, e := range m.entries {
		if e.Latency.Samples == 0 && e.DroppedPackets == 0 && !m.interrupted {
			warnings = append(warnings, fmt.Sprintf(
				"traffic.%s: no message arrived in the window, so its latency is not measured", e.Name))
		}
	}
	return warnings
}

func (m *measurement) ticksNS(t float64) float64 {
	return t * float64(units.GHz) / float64(m.net.Clock) / float64(units.TicksPerCycle)
}

func (m *measurement) cyclesNS(c units.Cycle) float64 {
	return float64(c) * float64(units.GHz) / float64(m.net.Clock)
}

func (m *measurement) windowNS() float64 { return m.cyclesNS(m.end - m.start) }

// ofWindow returns cycles as a share of the window.
func (m *measurement) ofWindow(c units.Cycle) float64 {
	return ratio(float64(c), float64(m.end-m.start))
}

// ratio keeps an empty window or an idle port from making a NaN.
func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

func (m *measurement) latency(h *latency.Histogram) Latency {
	l := Latency{
		Min: m.ticksNS(float64(h.Min())), Mean: m.ticksNS(h.Mean()), Max: m.ticksNS(float64(h.Max())),
		Samples: h.Count(), TooFewSamples: []string{},
	}
	for _, p := range percentiles(&l) {
		*p.figure = m.ticksNS(float64(h.Percentile(p.percent)))
		if !l.Supports(p.percent) {
			l.TooFewSamples = append(l.TooFewSamples, p.key)
		}
	}
	return l
}

func listDrops(byReason map[packet.Drop]int64) (drops []Drop, total int64) {
	drops = []Drop{}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		drops = append(drops, Drop{Reason: reason.String(), Packets: byReason[reason]})
		total += byReason[reason]
	}
	return drops, total
}

func largestSRAM(net *sim.Network) (largest SRAM) {
	for i := range net.Switches {
		if chip := sramOf(&net.Switches[i]); chip.Total() > largest.Total() {
			largest = chip
		}
	}
	return largest
}

func sramOf(s *sim.Switch) SRAM {
	chip := SRAM{ChipShared: s.Shared.Size}
	if s.Aggregator != nil {
		chip.Aggregation = s.Aggregator.Memory
	}
	for _, port := range s.Ports {
		for vl := range units.VL15 {
			chip.Input += port.Input[vl]
			chip.Egress += port.Egress[vl]
		}
		chip.Shared += port.Shared.Size
		chip.Replay += port.Replay
		chip.VL15 += port.Input[units.VL15] + port.Egress[units.VL15]
	}
	return chip
}
