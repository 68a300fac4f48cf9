package bench_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

// deliveries counts the packets delivered in the window, and divides that by a parameter.
type deliveries struct {
	sim.ProbeConfig
	divisor, packets float64
}

func (d *deliveries) Observe(e *sim.Event) {
	if e.Kind == sim.Deliver && e.Cycle >= d.Warmup {
		d.packets++
	}
}

func (d *deliveries) Figures() map[string]float64 {
	return map[string]float64{"packets": d.packets / d.divisor}
}

func init() {
	sim.RegisterProbe("deliveries", func(c sim.ProbeConfig) (sim.Reporter, error) {
		params := struct{ Divisor float64 }{1}
		err := sim.DecodeParams(c.Params, &params)
		return &deliveries{ProbeConfig: c, divisor: params.Divisor}, err
	})
}

const probed = "{chip: {ports: 4}, traffic: [{load: 0.3, size: 1KiB}], probes: [{name: deliveries}]}"

func TestANamedProbeSeesOnlyTheRunThatIsReported(t *testing.T) {
	r := benchtest.Run(t.Context(), t, parsed(t, probed), bench.Options{})
	want := map[string]float64{"packets": float64(r.Traffic[0].MessagesCompleted)}
	assert.Equal(t, []bench.ProbeResult{{Name: "deliveries", Figures: want}}, r.Probes)
	assert.Equal(t, r.Traffic, benchtest.Run(t.Context(), t, parsed(t, probed, "probes=[]"), bench.Options{}).Traffic)
	assert.Equal(t, r.Probes, benchtest.Run(t.Context(), t, parsed(t, string(r.Scenario)), bench.Options{}).Probes)
}

func TestAProbesFaultsAreNamed(t *testing.T) {
	for set, want := range map[string]string{
		"probes.deliveries.params.divisor=0": `probe deliveries: its figure "packets" is +Inf`,
		"probes.deliveries.params.factor=2":  `probe deliveries: params: unknown field "factor"`,
	} {
		_, err := bench.Run(t.Context(), parsed(t, probed, set, "run={warmup: 1us, duration: 5us}"), bench.Options{})
		assert.ErrorContains(t, err, want)
	}
	_, err := bench.Parse("test", []byte(probed), "probes.0.name=delivery")
	assert.ErrorContains(t, err, "did you mean deliveries")
}
