package sim

import (
	"encoding/json"
	"fmt"

	"github.com/ibchip/ibchip/internal/registry"
)

// Reporter is a Probe that a scenario can name under probes. Its figures become part of the result.
type Reporter interface {
	Probe
	// Figures is called once, at the end of the run. The values must be finite.
	Figures() map[string]float64
}

// ProbeConfig describes the run that a Reporter watches.
type ProbeConfig struct {
	Network *Network
	Warmup  Cycle           // the built-in figures leave out the cycles before this, but a probe sees their events too
	Params  json.RawMessage // nil if the scenario gives none
}

// NewReporter makes a Reporter for one run.
type NewReporter func(ProbeConfig) (Reporter, error)

var reporters registry.Table[NewReporter]

// RegisterProbe adds a probe that scenarios can name. Call it from an init function. It panics if the name is taken.
func RegisterProbe(name string, newReporter NewReporter) { reporters.Add(name, newReporter) }

// ProbeNames lists the registered probes.
func ProbeNames() []string { return reporters.Names() }

// NewProbe makes a registered probe.
func NewProbe(name string, c ProbeConfig) (Reporter, error) {
	newReporter, known := reporters.Get(name)
	if !known {
		return nil, fmt.Errorf("it is not registered in this program, which has %v", ProbeNames())
	}
	return newReporter(c)
}
