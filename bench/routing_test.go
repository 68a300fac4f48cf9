package bench_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

// The tests in this file hold whole fabrics to arithmetic and to OpenSM. Run them with -v to see what was measured.

func TestFatTreesCarryEveryShift(t *testing.T) {
	t.Parallel()
	sampled := testenv.OneIn(3)
	for hosts, fabric := range map[int]string{32: "chip: {ports: 8}\nfabric: {levels: 2", 16: "chip: {ports: 4}\nfabric: {levels: 3"} {
		least := 1.0
		for offset := 1; offset < hosts; offset++ {
			if !sampled() {
				continue
			}
			r := simulateLong(t, `%s, topology: fat-tree, hosts: %d, routing: ftree}
traffic: [{pattern: shift, offset: %d, load: 1}]
run: {warmup: 2us, duration: 8us}`, fabric, hosts, offset)
			least = min(least, r.Traffic[0].MinThroughput)
		}
		t.Logf("%d hosts: the slowest sender of any shift gets %.3f", hosts, least)
		assert.GreaterOrEqual(t, least, 0.98)
	}
}

func TestStaticRoutingLosesOnRandomPermutations(t *testing.T) {
	r := simulateLong(t, `
chip: {ports: 16}
fabric: {topology: fat-tree, hosts: 128, levels: 2, routing: ftree}
traffic: [{pattern: permutation, load: 1}]
run: {warmup: 10us, duration: 10us}`)
	t.Logf("mean %.3f, slowest %.3f", r.Traffic[0].Throughput, r.Traffic[0].MinThroughput)
	assert.InDelta(t, 0.68, r.Traffic[0].Throughput, 0.08)
	assert.Equal(t, bench.StatusSaturated, r.Status)
}

func TestTheDirectorIsThreeHops(t *testing.T) {
	const scenario = "{chip: {preset: qdr36}, fabric: {topology: director}, traffic: [{from: 0, to: 647, size: 0, messages: 1}]}"
	s, err := bench.Parse("director.yaml", []byte(scenario))
	require.NoError(t, err)
	var events recorder
	r := simulateWith(t, bench.Options{Probe: &events}, scenario)

	const hostPHYs, packet = 30, 28 * 0.25
	want := 3*100.0 + hostPHYs + packet
	for _, e := range events {
		if e.Kind == sim.Transmit {
			links := s.Network().Links
			at := sim.End{Node: e.Node, Port: e.Port}
			want += links[slices.IndexFunc(links, func(l sim.Link) bool { return slices.Contains(l.Ends[:], at) })].Cable.Nanoseconds()
		}
	}
	t.Logf("%.2f ns, for %.2f", r.Traffic[0].NetworkLatency.Max, want)
	assert.EqualValues(t, 3, r.HopLatency.Samples)
	assert.InDelta(t, want, r.Traffic[0].NetworkLatency.Max, 3)
}

func TestADeadlockStopsTheRunWhileOtherTrafficFlows(t *testing.T) {
	const scenario = `
chip: {ports: 4}
fabric: {topology: ring, switches: 5, hosts: 10, routing: %s}
traffic:
  - {name: round, pattern: shift, offset: 4, load: 1}
  - {name: apart, pattern: shift, offset: 4, load: 0.1, sl: 1}
run: {warmup: 0us, duration: 200us}`
	locked := simulate(t, scenario, "minhop")
	require.Equal(t, bench.StatusDeadlock, locked.Status)
	assert.Less(t, locked.Cycles, units.Cycle(100_000))
	assert.Greater(t, locked.Traffic[1].DeliveredShare, 0.5)
	require.Len(t, locked.Deadlock, 5)
	for i, hop := range locked.Deadlock {
		assert.Equal(t, locked.Deadlock[(i+1)%5].Switch, hop.Peer)
		assert.Zero(t, hop.VL)
	}

	crowded := simulate(t, scenario, "updn")
	assert.Equal(t, bench.StatusSaturated, crowded.Status)
	assert.Empty(t, crowded.Deadlock)
}

func TestSaturationIsNoDeadlock(t *testing.T) {
	r := simulate(t, `
chip: {ports: 4, queueing: fifo, buffer: {per_vl: 5KiB, egress: 5KiB}}
fabric: {topology: fat-tree, hosts: 16, levels: 3}
links: [{hosts: 0, host: {drain: 1Gb/s, buffer: 5KiB}}]
traffic: [{pattern: incast, load: 1}, {load: 1}]`)
	assert.Equal(t, bench.StatusSaturated, r.Status)
}

func TestMinhopDeadlocksOpenSMsRing(t *testing.T) {
	dir := testenv.Data(t, "fabrics", "generated", "c-ring5")
	for engine, want := range map[string]bench.Status{"minhop": bench.StatusDeadlock, "updn": bench.StatusSaturated} {
		r := simulate(t, "{fabric: {file: %q, lfts: %q}, traffic: [{load: 1, size: 256KiB}], run: {duration: 2ms}}",
			filepath.Join(dir, "ibnetdiscover.txt"), filepath.Join(dir, engine, "opensm-lfts.dump"))
		t.Logf("%s: %s after %d cycles", engine, r.Status, r.Cycles)
		assert.Equal(t, want, r.Status, engine)
	}
}

func TestPacketsTakeIbtracertsRoutes(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(testenv.Data(t, "fabrics", "generated", "*", "*", "paths.json"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	total := 0
	for _, file := range files {
		var paths []struct {
			From units.LID `json:"src_lid"`
			To   units.LID `json:"dst_lid"`
			Hops []struct {
				Out units.Port `json:"out_port"`
				In  units.Port `json:"in_port"`
			}
		}
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &paths))
		tables, err := filepath.Glob(filepath.Join(filepath.Dir(file), "opensm-lfts.dump*"))
		require.NoError(t, err)
		var scenario strings.Builder
		fmt.Fprintf(&scenario, "fabric: {file: %q, lfts: %q}\n", filepath.Join(file, "..", "..", "ibnetdiscover.txt"), tables[0])
		s, err := bench.Parse("paths.yaml", []byte(scenario.String()+"traffic: []"))
		require.NoError(t, err)

		// Each packet is told from the others by its PSN.
		want, got, hosts := map[uint32][]units.Port{}, map[uint32][]units.Port{}, s.Network().Hosts
		scenario.WriteString("packets:\n")
		for i, p := range paths {
			from := slices.IndexFunc(hosts, func(h sim.Host) bool { return h.LID == p.From })
			fmt.Fprintf(&scenario, "  - {from: %d, dlid: %d, psn: %d, size: 32}\n", from, p.To, i)
			for k := 1; k < len(p.Hops); k++ {
				want[uint32(i)] = append(want[uint32(i)], p.Hops[k-1].In, p.Hops[k].Out)
			}
		}
		var events recorder
		r := simulateWith(t, bench.Options{Probe: &events}, scenario.String())
		for _, e := range events {
			if e.Kind == sim.Grant {
				got[e.Packet.PSN] = append(got[e.Packet.PSN], e.Port, e.Out)
			}
		}
		require.Equal(t, want, got, file)
		require.EqualValues(t, len(paths), r.Packets.Delivered, file)
		total += len(paths)
	}
	t.Logf("%d paths in %d files", total, len(files))
}

func TestTrafficRunsOnRealClusters(t *testing.T) {
	t.Parallel()
	public := func(name string) string { return testenv.Data(t, "fabrics", "public", name) }
	for name, fabric := range map[string]string{
		"Selene": fmt.Sprintf("file: %q", public("selene-compute.txt.gz")),
		"Avakas": fmt.Sprintf("file: %q, lfts: %q", public("avakas-ports.txt"), public("avakas-ibroute.txt.gz")),
	} {
		r := simulate(t, "{fabric: {%s}, traffic: [{load: 0.3, size: 2KiB, messages: 2}]}", fabric)
		t.Logf("%s: %+v", name, r.Packets)
		assert.Equal(t, bench.StatusOK, r.Status, name)
		assert.Equal(t, bench.Packets{Injected: r.Packets.Injected, Delivered: r.Packets.Injected}, r.Packets, name)
		assert.Greater(t, r.HopLatency.Samples, 2*r.Packets.Delivered, name)
	}
}
