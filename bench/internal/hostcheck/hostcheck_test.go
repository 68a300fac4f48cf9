package hostcheck_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/drive"
	"github.com/ibchip/ibchip/bench/internal/hostcheck"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
)

// A run whose adapter lacks a cost is judged by a plan that has it.
func TestEachRuleCanFail(t *testing.T) {
	for _, work := range []string{
		"traffic: [{from: 0, to: 1, op: send, size: 5000B, load: 1, messages: 2}]",
		"collectives: [{op: broadcast, algorithm: ring, size: 5000B, repeat: 2}]",
	} {
		planWith := func(key string) *plan.Plan {
			source, err := scenario.Parse("test", fmt.Appendf(nil, "chip: {ports: 2}\nhost: {software: mpi, adapter: {preset: ideal, %s}}\n%s", key, work))
			require.NoError(t, err)
			p, err := plan.New(source, &plan.Cache{})
			require.NoError(t, err)
			return p
		}
		for key, want := range map[string]string{
			"pcie: 100Gb/s":     "the PCIe bus is busy",
			"message_rate: 1e6": "the PCIe bus is busy",
			"post: 1ns":         "cannot be at the adapter before 1000",
			"latency: 2ns":      "cannot be at the adapter before 2000",
			"fetch: 3ns":        "cannot be at the adapter before 3000",
			"eager: 4999B":      "no handshake was answered",
		} {
			strict, failures := planWith(key), []error(nil)
			checker := hostcheck.New(strict, strict.Network(), func(err error) { failures = append(failures, err) })
			_, err := drive.Run(t.Context(), planWith(""), drive.Options{Probe: checker})
			require.NoError(t, err)
			if assert.Len(t, failures, 1, key) {
				assert.ErrorContains(t, failures[0], want)
			}
			_, err = drive.Run(t.Context(), strict, drive.Options{Check: true})
			assert.NoError(t, err, key)
		}
	}
}
