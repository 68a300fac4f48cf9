package golden_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/reference"
)

func TestModelsAgreeUnderCongestionControl(t *testing.T) {
	const text = `
congestion_control: {enabled: true, threshold: 15, least_step: 0, ccti_increase: 3}
chip: {preset: edr36, ports: 4, vls: 2, mtu: 512, buffer: {per_vl: 4KiB, egress: 2KiB}}
fabric: {topology: fat-tree, levels: 2, hosts: 8, lmc: 1}
traffic:
  - {name: hot, pattern: hotspot, load: 0.6, size: 2KiB, qps: 3}
  - {name: ping, pattern: ping-pong, size: 1KiB}
  - {name: datagrams, pattern: incast, to: 0, op: ud-send, size: 256, load: 0.2, sl: 1}
  - {name: reads, pattern: shift, op: rdma-read, size: 2KiB, load: 0.2, qps: 2}
  - {name: writes, pattern: incast, to: 3, op: rdma-write, size: 2KiB, load: 0.2, sl: 1}
collectives: [{algorithm: ring, size: 4KiB}]
run: {warmup: 1us, duration: 2us}`
	for _, control := range []string{"qp", "sl"} {
		s, err := bench.Parse("test", []byte(text), "congestion_control.control="+control)
		require.NoError(t, err)
		r, err := bench.Run(t.Context(), s, bench.Options{})
		require.NoError(t, err)
		for _, entry := range r.Traffic {
			require.Positive(t, entry.CongestionControl.Notifications, entry.Name)
		}
		requireEnginesAgree(t, s, checkedEngine(t), reference.NewEngine, []bench.Options{{WakeAll: true}, {Workers: 2}, {Workers: 3}})
	}
}
