package bench

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/host"
	"github.com/ibchip/ibchip/bench/internal/meter"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// measurement turns the integers of a run into a Result.
type measurement struct {
	*cabling
	resolved  *scenario.Scenario
	hosts     *host.Set
	jobs      *collective.Set
	described collectives
	slicer    *slicer // nil if the run ended in its warm-up

	start, end  units.Cycle // of the window
	deadlock    []model.Lane
	jammed      bool // nothing more can happen, and work is left
	interrupted bool
	gaveUp      bool // on finite work that endless traffic starves
	inWarmup    bool
	warmupDrops map[model.DropKey]model.DropCount

	transport, warmupTransport []transport // by entry

	warmupCounters map[model.End]Counters // of the ports with errors or marks

	stats    *model.Stats
	meter    *meter.Meter
	entries  []*entryFigures
	chipWait Wait

	allPorts bool
	chosen   map[model.End]bool   // the ports that the Result shows; nil for all
	down     map[*model.Link]bool // for most of the window; kept by asItRan
	root     *Congestion          // if the verdict names one
	rootEnd  model.End
	busyness [][]float64 // by node and port, from port 1
	byHost   [][]sender  // kept by sendersAt
	loads    []float64   // kept by steadyLoads
}

func (m *measurement) result(engine model.Engine) *Result {
	m.transport = m.transports(engine, m.end)
	m.stats, m.meter = engine.Stats(m.end), m.hosts.Meter()
	m.chipWait = m.sumPorts()
	r := &Result{
		Version: ResultVersion, Status: StatusOK, Cycles: m.end,
		Window: Window{
			StartNS: m.cyclesNS(m.start), LengthNS: m.windowNS(), Cycles: m.end - m.start, InWarmup: m.inWarmup,
		},
		SRAM:       largestSRAM(m.net),
		Packets:    Packets{Injected: m.hosts.Injected(), Delivered: m.meter.Delivered},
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
	r.SRAMBytes, r.LinkErrors = r.SRAM.total(), m.linkErrors()
	r.Drops, r.Packets.Dropped = listDrops(m.allDrops())

	oldest := m.hosts.Oldest()
	for p := range engine.InFlight() {
		if r.Packets.InFlight++; int(p.Flow) < len(oldest) && !m.isReliable(p) && !m.isNotification(p) {
			oldest[p.Flow] = min(oldest[p.Flow], p.Created)
		}
	}
	firstQPs := host.FirstQPs(m.resolved)
	for i, created := range oldest {
		e := m.entry(i, firstQPs[i], created)
		m.entries, r.Traffic = append(m.entries, e), append(r.Traffic, e.TrafficResult)
		if e.Saturated {
			r.Status = StatusSaturated
		}
	}

	m.jammed = (stuck(engine, m.hosts) || engine.Quiet() && m.jobs.Unfinished()) && !m.jobs.Hopeful(m.end)
	switch {
	case m.interrupted:
		r.Status = StatusInterrupted
	case m.deadlock != nil || m.jammed && (m.failed() == nil || m.jobs.Unfinished()):
		r.Status = StatusDeadlock
	case m.failed() != nil:
		r.Status = StatusFailed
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
			"the run deadlocked during its warm-up: the figures cover its first %s, from an empty network", formatTime(m.windowNS())))
	} else if m.inWarmup {
		warnings = append(warnings, fmt.Sprintf(
			"the run was interrupted during its warm-up: the figures cover its first %s, from an empty network",
			formatTime(m.windowNS())))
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
	for _, p := range []struct {
		key        string
		percentile float64
		figure     *float64
	}{{"p50", 50, &l.P50}, {"p99", 99, &l.P99}, {"p999", 99.9, &l.P999}} {
		*p.figure = m.ticksNS(float64(h.Percentile(p.percentile)))
		if !l.Supports(p.percentile) {
			l.TooFewSamples = append(l.TooFewSamples, p.key)
		}
	}
	return l
}

func listDrops(byReason map[packet.Drop]int64) (drops []Drop, total int64) {
	drops = []Drop{}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		drops = append(drops, Drop{reason.String(), byReason[reason]})
		total += byReason[reason]
	}
	return drops, total
}

func (s SRAM) total() units.Bytes {
	return s.Input + s.Egress + s.VL15 + s.Shared + s.ChipShared + s.Aggregation + s.Replay
}

func largestSRAM(net *model.Network) (largest SRAM) {
	for i := range net.Switches {
		if chip := sramOf(&net.Switches[i]); chip.total() > largest.total() {
			largest = chip
		}
	}
	return largest
}

func sramOf(s *model.Switch) SRAM {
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
