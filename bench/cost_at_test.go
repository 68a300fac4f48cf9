package bench_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

func TestCostAtARunsTrafficIsThatOfTheRun(t *testing.T) {
	for _, organisation := range []string{"crossbar", "tiled", "crosspoint", "shared-memory"} {
		s, err := bench.Parse("test", []byte("{chip: {ports: 4}, fabric: {topology: fat-tree, hosts: 8}, traffic: [{load: 0.3}, {pattern: multicast, from: 0, load: 0.3}], run: {warmup: 2us, duration: 10us}}"), "chip.organisation="+organisation)
		require.NoError(t, err)
		r, err := bench.Run(t.Context(), s, bench.Options{AllPorts: true})
		require.NoError(t, err)
		idle := s.IdleCost().TotalPowerW
		assert.InEpsilon(t, r.Cost.TotalPowerW-idle, s.CostAt(r).TotalPowerW-idle, 0.02, organisation)
	}
}
