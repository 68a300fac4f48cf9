package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

// withConf plans a small tree with an opensm.conf, and checks that the filled-in scenario gives the same plan.
func withConf(t *testing.T, conf string, sets ...string) *Plan {
	t.Helper()
	return withConfAt(t, saved(t, "opensm.conf", conf), sets...)
}

func withConfAt(t *testing.T, path string, sets ...string) *Plan {
	t.Helper()
	p := mustLoad(t, fmt.Sprintf("{chip: {ports: 4}, fabric: {topology: fat-tree, hosts: 6, opensm: %q}}", path), sets...)
	again := mustLoad(t, filledIn(t, p))
	assert.Equal(t, filledIn(t, p), filledIn(t, again))
	assert.Equal(t, p.Network(), again.Network())
	assert.Equal(t, p.Congestion, again.Congestion)
	assert.ElementsMatch(t, p.Files(), again.Files())
	return p
}

func warningsOf(p *Plan) string { return strings.Join(p.Warnings, "\n") }

func TestAConfOfOneLineRunsWithOpenSMsDefaults(t *testing.T) {
	p := withConf(t, "sm_priority 7")
	assert.Empty(t, p.Warnings)
	assert.Nil(t, p.Congestion)
	assert.Empty(t, p.Network().Hazards(), "so a deadlock is still reported as one")
}

func TestLifetimesOfAConf(t *testing.T) {
	const (
		unit  = 4096 * units.Nanosecond
		short = "packet_life_time 5\nhead_of_queue_lifetime 3\nleaf_head_of_queue_lifetime 1\nvl_stall_count 2\nleaf_vl_stall_count 4"
	)
	life := func(inSwitch, atHead units.Duration, stall int) sim.Lifetimes {
		return sim.Lifetimes{Switch: inSwitch, HeadOfQueue: atHead, StallCount: stall}
	}
	none, usual := life(0, 0, 7), [2]sim.Lifetimes{life(unit<<18, unit<<16, 7), life(unit<<18, unit<<18, 7)}
	for _, c := range []struct {
		conf, set string
		want      [2]sim.Lifetimes // towards a host, and towards a switch
	}{
		{short, "run.seed=1", [2]sim.Lifetimes{life(unit<<5, unit<<1, 4), life(unit<<5, unit<<3, 2)}},
		{short, "run={warmup: 0, duration: 20us}", [2]sim.Lifetimes{life(0, unit<<1, 4), none}},
		{short, "chip.lifetimes={switch: never, stall_count: 7}", [2]sim.Lifetimes{life(0, unit<<1, 7), life(0, unit<<3, 7)}},
		{short, "links=[{hosts: 0, lifetimes: {head_of_queue: 1ms}}]", [2]sim.Lifetimes{life(unit<<5, units.Millisecond, 4), life(unit<<5, unit<<3, 2)}},
		{short, "version=1", [2]sim.Lifetimes{none, none}},
		{"qos TRUE", "run.seed=1", [2]sim.Lifetimes{none, none}},
		{"qos TRUE", "run={warmup: 0, duration: 2s}", usual},
		{"qos TRUE", "events=[{at: 1us, host_stall: 1}]", usual},
		{"qos TRUE", "host.drain=1Gb/s", usual},
		{"qos TRUE\nqos_high_limit 255", "run.seed=1", usual},
	} {
		p := withConf(t, c.conf, c.set)
		trunk := p.Trunks[len(p.Trunks)-1][0]
		for i := 0; trunk == nil; i++ {
			trunk = p.Trunks[i][0]
		}
		assert.Equal(t, c.want, [2]sim.Lifetimes{p.Ports[0].Lanes.Lifetimes, trunk.Lanes.Lifetimes}, c.set)
	}
}

const siteCongestion = `congestion_control TRUE
cc_sw_cong_setting_control_map 0x15
cc_sw_cong_setting_victim_mask 0x06
cc_sw_cong_setting_threshold 0x0c
cc_sw_cong_setting_packet_size 2
cc_sw_cong_setting_marking_rate 10
cc_ca_cong_setting_port_control 0x0001
cc_ca_cong_setting_control_map 0xffff
cc_ca_cong_setting_ccti_timer 0 150
cc_ca_cong_setting_ccti_increase 0 1
cc_ca_cong_setting_ccti_timer 2 75
cc_ca_cong_setting_ccti_increase 2 3
cc_ca_cong_setting_ccti_min 2 1
cc_cct 0:0,1:3,0:2,0:4
`

func TestCongestionControlOfAConf(t *testing.T) {
	p := withConf(t, siteCongestion)
	assert.Empty(t, p.Warnings)
	want := withConf(t, "qos FALSE", `congestion_control={enabled: true, victim_mask: 1-2, threshold: 12, packet_size: 128B, marking_rate: 10,
		control: sl, sls: "0,2", ccti_timer: 150, ccti_increase: 1, table: "0:0,1:3,0:2,0:4"}`)
	assert.Equal(t, want.Congestion, p.Congestion)

	reaction := func(c *scenario.Congestion) [3]int { return [3]int{c.Timer, c.Increase, c.Min} }
	assert.Equal(t, [3]int{75, 3, 1}, reaction(withConf(t, siteCongestion, "traffic=[{sl: 2}]").Congestion), "that of the SL in use")
	assert.Equal(t, [3]int{9, 1, 0}, reaction(withConf(t, siteCongestion, "congestion_control.ccti_timer=9").Congestion))
	assert.Contains(t, warningsOf(withConf(t, siteCongestion, "traffic=[{sl: 0}, {sl: 2}]")), "conf:11: cc_ca_cong_setting_ccti_timer differs by SL")

	assert.Nil(t, withConf(t, siteCongestion, "congestion_control.enabled=false").Congestion)
	old := withConf(t, siteCongestion, "version=1")
	assert.Nil(t, old.Congestion)
	assert.Contains(t, warningsOf(old), "only its QoS tables are used, and not congestion_control")
	assert.Contains(t, warningsOf(withConf(t, "congestion_control TRUE")), "slows nobody without cc_sw_cong_setting_threshold")
}

func TestTablesAreCutToThePortsCapacity(t *testing.T) {
	entries := func(sets ...string) [2]int {
		p := withConf(t, "qos TRUE", sets...).Ports[0]
		return [2]int{len(p.Lanes.VLArb.Low), len(p.Sending().VLArb.Low)}
	}
	assert.Equal(t, [2]int{8, 8}, entries("chip.vls=8"))
	assert.Equal(t, [2]int{15, 15}, entries("chip.vls=15"), "or some VLs would starve")
	assert.Equal(t, [2]int{10, 10}, entries("links=[{hosts: 0, vlarb: {capacity: 10}}]"))
	assert.Equal(t, [2]int{15, 15}, entries("chip.vls=8", "version=1"))
	long := "chip.vlarb.low=" + strings.Repeat("0:1,1:1,", 6)
	assert.Equal(t, [2]int{12, 12}, entries(long), "the scenario's own table")

	_, err := load("chip: {vlarb: {capacity: 8}}", long)
	assert.ErrorContains(t, err, "chip.vlarb.capacity: a table of the port has 12 entries, and it holds 8")
	cut := fmt.Sprintf("{chip: {vls: 15, vlarb: {capacity: 8}}, fabric: {opensm: %q}}", saved(t, "opensm.conf", "qos TRUE"))
	assert.Contains(t, warningsOf(mustLoad(t, cut)), "SL 8 uses VL 8, which has no weight")
	_, err = load(cut, "traffic=[{sl: 9}]")
	assert.ErrorContains(t, err, "would never be sent")
}

func TestAConfLeadsToItsPartitions(t *testing.T) {
	second := mustLoad(t, "{chip: {ports: 4}, fabric: {topology: fat-tree, hosts: 6}}").Fabric.Layout.Hosts[1].PortGUID
	conf := saved(t, "opensm.conf", fmt.Sprintf("allow_both_pkeys TRUE\nguid %#x", uint64(second)))
	p := withConfAt(t, conf)
	assert.Nil(t, p.Fabric.PKeys)
	assert.Empty(t, p.Warnings)

	beside := filepath.Join(filepath.Dir(conf), "partitions.conf")
	require.NoError(t, os.WriteFile(beside, []byte("Default=0x7fff : ALL=full ; blue=0x10 : SELF=both ;"), 0o600))
	p = withConfAt(t, conf)
	assert.Equal(t, [][]uint16{{0xffff}, {0xffff, 0x8010, 0x10}}, p.Fabric.PKeys[:2])
	assert.Contains(t, p.Files(), beside)
	assert.Equal(t, []uint16{0x8001, 0xffff}, withConfAt(t, conf, "fabric.partitions=[{pkey: 1, full: all}]").Fabric.PKeys[1])
	assert.Nil(t, withConfAt(t, conf, "version=1").Fabric.PKeys)

	require.NoError(t, os.WriteFile(conf, []byte("partition_config_file /etc/opensm/partitions.conf"), 0o600))
	assert.Contains(t, withConfAt(t, conf).Files(), beside, "the usual path, written out")

	assert.Contains(t, warningsOf(withConf(t, "partition_config_file /site/pkeys.conf")), `names "/site/pkeys.conf", and there is no such file`)
}

func TestAnUnmodelledKeyIsNamedWhereItMatters(t *testing.T) {
	const conf = "scatter_ports 8\nsweep_on_trap FALSE\nlog_flags 0xff"
	p := withConf(t, conf)
	require.Len(t, p.Warnings, 1)
	assert.Contains(t, p.Warnings[0], "opensm.conf:1: scatter_ports is not modelled")
	assert.Empty(t, mustLoad(t, fmt.Sprintf("fabric: {opensm: %q}", saved(t, "opensm.conf", conf))).Warnings, "one switch has one way to each host")
}

func TestTheAdviceForAVLWithNoWeightAllowsForTheCut(t *testing.T) {
	_, err := load(fmt.Sprintf("{chip: {vls: 15, vlarb: {capacity: 8}}, fabric: {opensm: %q}, traffic: [{sl: 12}]}", saved(t, "opensm.conf", "qos TRUE")))
	assert.ErrorContains(t, err, "add 12:64 to the first 8 entries of a table")
}

func TestOpenSMsFTreeTakesASmallTreeWithACableBetweenLeaves(t *testing.T) {
	p := mustLoad(t, fmt.Sprintf(`
fabric:
  switches: [{name: a, hosts: 2}, {name: b, hosts: 2}, {name: c, hosts: 2}, {name: top}]
  cables: [[a, top], [b, top], [c, top], [a, b]]
  opensm: %q`, saved(t, "opensm.conf", "routing_engine ftree,no_fallback")))
	assert.EqualValues(t, "ftree", p.Fabric.Policy.Engine)
	assert.Empty(t, p.Warnings)
}
