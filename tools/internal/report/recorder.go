package report

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/runs"
)

const lanesPerPort = int(units.VL15) + 1

// Recorder is the probe that keeps what the page of a run needs beyond the Result.
// Its memory does not grow with the length of the run.
type Recorder struct {
	network       *sim.Network
	firstPort     []int // by switch, counting all ports from 0
	input, egress *history

	messages map[int]sim.Latencies // by traffic entry
}

// NewRecorder returns a probe for one run of a scenario.
func NewRecorder(s *bench.Scenario) (*Recorder, error) {
	r := &Recorder{network: s.Network(), messages: map[int]sim.Latencies{}}
	settings, err := runs.SettingsOf(s)
	if err != nil {
		return nil, fmt.Errorf("reading the scenario for the report: %w", err)
	}
	warmup, duration := settings.Times()
	expected := r.network.Clock.Cycles(warmup) + r.network.Clock.Cycles(duration)
	ports := 0
	for i := range r.network.Switches {
		r.firstPort = append(r.firstPort, ports)
		ports += len(r.network.Switches[i].Ports)
	}
	r.input, r.egress = newHistory(ports*lanesPerPort, expected), newHistory(ports*lanesPerPort, expected)
	return r, nil
}

// Observe implements sim.Probe.
func (r *Recorder) Observe(e *sim.Event) {
	if !r.network.IsSwitch(e.Node) {
		return
	}
	// The queues of a shared memory count whole cells, which only store and free tell.
	inCells := r.network.Switches[e.Node].Organisation == sim.SharedMemory
	switch e.Kind {
	case sim.Receive, sim.Release, sim.Drop, sim.Absorb:
		r.input.set(e.Cycle, r.lane(e.Node, e.Port, e.VL), e.Level)
	case sim.Grant:
		if !inCells {
			r.egress.set(e.Cycle, r.lane(e.Node, e.Out, e.OutVL), e.Level)
		}
	case sim.Vacate, sim.Emit, sim.Discard:
		if !inCells {
			r.egress.set(e.Cycle, r.lane(e.Node, e.Port, e.VL), e.Level)
		}
	case sim.Store, sim.Free:
		if inCells {
			r.egress.set(e.Cycle, r.lane(e.Node, e.Port, e.VL), e.Level)
		}
	default:
	}
}

func (r *Recorder) lane(node sim.NodeID, port units.Port, vl units.VL) int {
	return (r.firstPort[node]+int(port)-1)*lanesPerPort + int(vl)
}

// Messages implements sim.MessageProbe.
func (r *Recorder) Messages(entry int, h sim.Latencies) {
	if h.Arrived.Count() > 0 {
		r.messages[entry] = h
	}
}

func (r *Recorder) nanoseconds(t units.Tick) float64 {
	return r.network.Clock.Duration(t).Nanoseconds()
}
