package sim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
)

func TestBadParamsAreNamed(t *testing.T) {
	params := struct {
		Latency sim.Cycle `json:"latency"`
	}{7}
	require.NoError(t, sim.DecodeParams(nil, &params))
	assert.EqualError(t, sim.DecodeParams([]byte(`{"latency":"40ns"}`), &params), "params.latency: it takes a value of type int64, and was given a string")
	assert.EqualError(t, sim.DecodeParams([]byte(`{"latncy":4}`), &params), `params: unknown field "latncy"; the keys are those of {"latency":7}`)
	require.NoError(t, sim.DecodeParams([]byte(`{"latency":40}`), &params))
	assert.EqualValues(t, 40, params.Latency)
}
