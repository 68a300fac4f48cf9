package bench_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

func TestAConnectionThatCannotSendRunsOutOfRetries(t *testing.T) {
	// Credit runs out before the first packet that asks for an ACK, or after it.
	for _, ackEvery := range []string{"1", "1000"} {
		for hazard, words := range map[string]string{"link.ber=1": "bit errors", "events=[{at: 2us, host_stall: 1}]": "never resumes"} {
			r := benchtest.Measured(t, "{reliable: {timeout: 20us}, traffic: [{from: 0, to: 1, op: send, size: 1MiB, messages: 3}]}",
				hazard, "reliable.ack_every="+ackEvery, "link.credit_update.keep_alive=100ns")
			require.Equal(t, bench.StatusFailed, r.Status, hazard, ackEvery)
			c := r.Traffic[0].Reliable
			assert.EqualValues(t, 8, c.Timeouts)
			assert.EqualValues(t, 3, c.FlushedMessages)
			assert.InDelta(t, 8.5*20_000, c.Failures[0].AtNS, 15_000)
			assert.Contains(t, r.Bottleneck, words)
		}
	}
}

func TestWaitingForATurnOrAPauseIsNoTimeout(t *testing.T) {
	for _, slowed := range []string{"traffic.0.qps=64", "congestion_control={enabled: true, ccti_min: 96}"} {
		r := benchtest.Measured(t, "{reliable: {timeout: 3us}, traffic: [{from: 0, to: 1, op: send, size: 16KiB, messages: 64}]}", slowed)
		assert.Equal(t, bench.StatusOK, r.Status, slowed)
		assert.Zero(t, r.Traffic[0].Reliable.Timeouts, slowed)
	}
}

func TestTheShareOfLossesCountsAcksOnBothSides(t *testing.T) {
	r := benchtest.Measured(t, "{link: {ber: 1e-5, fec: none}, reliable: {timeout: 3us}, traffic: [{from: 0, to: 1, op: send, size: 64, load: 0.2, messages: 2000}]}")
	e := r.Traffic[0]
	require.Positive(t, e.DroppedPackets)
	assert.InDelta(t, float64(r.Packets.Dropped)/float64(r.Packets.Injected), e.ShareOfPackets(e.DroppedPackets), 1e-12)
}

func TestAcksThatFillASendersLinkAreNamed(t *testing.T) {
	r := benchtest.Measured(t, "{chip: {preset: edr36}, traffic: [{pattern: shift, op: send, size: 64, load: 1}], run: {warmup: 5us, duration: 10us}}")
	assert.Equal(t, bench.CauseSenderLink, r.BottleneckCause)
	assert.Contains(t, r.Bottleneck, "ACKs take about 41%") // the packet spacing of 64 bytes for each 92, which get 59%
}

func TestTablesThatCouldMisdeliverAfterARerouteAreRefused(t *testing.T) {
	// Switch b is only on the detour, and sends host2's LID to its own host.
	lfts := filepath.Join(t.TempDir(), "lfts.dump")
	require.NoError(t, os.WriteFile(lfts, []byte(`Unicast lids [0-3] of switch Lid 4 guid 0x0200000100000000 ('a'):
0x0001 001
0x0002 002
0x0003 003
Unicast lids [0-3] of switch Lid 5 guid 0x0200000100000001 ('b'):
0x0001 002
0x0002 001
0x0003 001
Unicast lids [0-3] of switch Lid 6 guid 0x0200000100000002 ('c'):
0x0001 003
0x0002 002
0x0003 001
`), 0o600))
	text := `
chip: {ports: 6}
fabric:
  switches: [{name: a, hosts: 1}, {name: b, hosts: 1}, {name: c, hosts: 1}]
  cables: [[a, b], [b, c], [a, c]]
  lfts: '` + lfts + `'
traffic: [{pattern: ping-pong, from: 0, to: 2, op: send}]
`
	parsed(t, text)
	_, err := bench.Parse("test", []byte(text), "events=[{at: 1us, link_down: a/3}, {at: 30us, link_up: a/3}]")
	assert.ErrorContains(t, err, "b sends LID 3 of host 2 to another host")

	conf := siteFile(t, "routing_engine file\nlfts_file "+lfts)
	_, err = bench.Parse("test", []byte(text), "fabric.lfts=null", "fabric.opensm="+conf, "events=[{at: 1us, link_down: a/3}]")
	assert.ErrorContains(t, err, "fabric.opensm: b sends LID 3")
}
