package bench_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

// An ACK withdraws a packet that one of a host's stations has on offer, in the cycle in which another flow of its VL is due.
func TestAWithdrawnPacketIsNotOffered(t *testing.T) {
	r := benchtest.ByDefault(t, `
chip:
  preset: ndr64
  ports: 6
  clock: 1333MHz
  datapath: 32B
  vls: 1
  mtu: 1024
  forwarding: cut-through
  queueing: fifo
  allocator: wavefront
  iterations: 4
  read_ports: 1
  pipeline: 40
  buffer: {per_vl: 200KiB, egress: 16KiB, vl15: 320B}
  vlarb: {high: "", low: "0:255,0:255", high_limit: 0}
link: {speed: NDR, width: 1x, length: 120m, medium: copper, phy_latency: 5.5ns, framing: 2B, credit_block: 64B, credit_update: {blocks: 16, timeout: 50ns, keep_alive: 300ns}}
host: {latency: 0ns, buffer: 128KiB, drain: link}
traffic:
  - {name: t0, pattern: hotspot, sl: 9, op: uc-send, size: 228B, load: 0.05, arrivals: poisson, messages: 8}
  - {name: t1, pattern: uniform, sl: 14, op: smp, load: 0.6, arrivals: poisson, messages: 8, period: 900ns, burst: 400ns}
  - {name: t2, pattern: ping-pong, sl: 11, op: send, size: 4096B, load: 1, messages: 8}
reliable: {timeout: 400ns, retries: 7, ack_every: 16, window: 4096, outstanding_reads: 1, first_psn: 0xFFFFFA}
events: [{at: 500ns, host_stall: 0}]`)
	assert.Equal(t, bench.StatusFailed, r.Status)
}
