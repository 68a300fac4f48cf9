package cli

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
)

// observer wraps a recorder that has started and catches its panics, so that a
// bug in the recorder loses its own output and not the run's result.
type observer struct {
	recorder
	probe sim.Probe
	fault error // the recorder's panic, after which it is left alone
}

// Observe implements sim.Probe.
func (o *observer) Observe(e *sim.Event) {
	if o.fault == nil {
		defer o.catch()
		o.probe.Observe(e)
	}
}

// Messages implements sim.MessageProbe.
func (o *observer) Messages(entry int, latencies sim.Latencies) {
	if probe, ok := o.probe.(sim.MessageProbe); ok {
		o.try(func() { probe.Messages(entry, latencies) })
	}
}

// try does some of the recorder's work, unless it has failed before.
func (o *observer) try(work func()) {
	if o.fault == nil {
		defer o.catch()
		work()
	}
}

func (o *observer) catch() {
	if fault := recover(); fault != nil {
		o.fault = internalError(fmt.Sprintf("%v\nThe run's result is whole, but the output of %s is missing.", fault, o.flags()))
	}
}
