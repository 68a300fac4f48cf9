package bench_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// siteFile saves one of a site's files, and returns its path.
func siteFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "site.conf")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Uncut, OpenSM's default table would give VL 1 two entries, since it folds VL 9 onto it.
func TestOpenSMsDefaultTablesShareALinkEvenly(t *testing.T) {
	r := simulate(t, `
chip: {preset: edr36, ports: 4, vls: 8}
fabric: {opensm: %q}
traffic: [{from: 1, to: 0, sl: 1}, {from: 2, to: 0, sl: 7}]
run: {warmup: 20us, duration: 200us}`, siteFile(t, "qos TRUE"))
	assert.InDelta(t, 0.5, r.Traffic[0].Throughput, 0.005)
	assert.InDelta(t, 0.5, r.Traffic[1].Throughput, 0.005)
}

func TestRoutersHaveTablesOfTheirOwn(t *testing.T) {
	net := siteFile(t, `
Switch 4 "sw"
[1] "ca"[1]
[2] "rt"[1]
[3] "sink"[1]

Hca 1 "ca"
[1] "sw"[1]

Rt 1 "rt"
[1] "sw"[2]

Hca 1 "sink"
[1] "sw"[3]
`)
	for prefix, want := range map[string][]int64{"qos_rtr_": {5, 0}, "qos_ca_": {0, 5}} {
		r := simulate(t, `
fabric: {file: %q, opensm: %q}
traffic: [{from: ca, to: sink, messages: 5, size: 64}, {from: rt, to: sink, messages: 5, size: 64}]`, net, siteFile(t, "qos TRUE\n"+prefix+"sl2vl 15"))
		assert.Equal(t, want, []int64{r.Traffic[0].Packets, r.Traffic[1].Packets}, prefix)
		assert.Equal(t, map[string]uint64{"vl-mapping": 5}, dropsByReason(r))
	}
}

// Host 2 is a limited member, as the sender of the first entry is. Unless the switch drops that entry, it takes half of the link.
func TestAPacketThatTheSwitchLetsThroughTakesTheLinkAndIsNotDelivered(t *testing.T) {
	for _, c := range []struct {
		line, reason string
		share        float64
	}{
		{"part_enforce both", "partition-out", 1}, {"part_enforce out", "partition-out", 1},
		{"part_enforce in", "partition-in", 0.5}, {"no_partition_enforcement TRUE", "partition-in", 0.5},
	} {
		r := simulate(t, `
chip: {ports: 4}
fabric: {opensm: %q, partitions: [{pkey: 5, full: 0, limited: 1-2}]}
traffic: [{from: 1, to: 2, partition: 5}, {from: 0, to: 2, partition: 5}]
run: {warmup: 10us, duration: 40us}`, siteFile(t, c.line))
		assert.Zero(t, r.Traffic[0].Packets, c.line)
		assert.InDelta(t, c.share, r.Traffic[1].Throughput, 0.01, c.line)
		assert.EqualValues(t, r.Packets.Dropped, dropsByReason(r)[c.reason], c.line)
	}
}

func TestAnSLThatOnlyTheSendersLinkBarsIsDropped(t *testing.T) {
	r := simulate(t, `
chip: {ports: 3}
links: [{hosts: 0, sl2vl: [15]}]
traffic: [{from: 0, to: 1, messages: 5, size: 64}, {from: 2, to: 1, messages: 5, size: 64}]`)
	assert.Equal(t, []int64{0, 5}, []int64{r.Traffic[0].Packets, r.Traffic[1].Packets})
	assert.Equal(t, map[string]uint64{"vl-mapping": 5}, dropsByReason(r))
}
