package shrink

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/random"
	"github.com/ibchip/ibchip/internal/randscenario"
	"github.com/ibchip/ibchip/internal/testenv"
)

type probe func(*sim.Event)

func (p probe) Observe(e *sim.Event) { p(e) }

func parse(t *testing.T, text string, sets ...string) *bench.Scenario {
	t.Helper()
	s, err := bench.Parse("test", []byte(text), sets...)
	require.NoError(t, err, text)
	return s
}

// switchEvents returns what the switches receive and send, with the times and every field that a list can give.
func switchEvents(t *testing.T, s *bench.Scenario) (lines []string) {
	t.Helper()
	net := s.Network()
	_, err := bench.Run(t.Context(), s, bench.Options{Probe: probe(func(e *sim.Event) {
		if p := &e.Packet; net.IsSwitch(e.Node) && (e.Kind == sim.Receive || e.Kind == sim.Transmit || e.Kind == sim.Drop) {
			lines = append(lines, fmt.Sprintln(e.Cycle, e.Node, e.Port, e.VL, e.Kind, e.Reason, p.Source, p.Seq,
				p.Length, p.Pad, p.SLID, p.DLID, p.SL, p.Opcode, p.QP, p.Partition, p.Given()))
		}
	})})
	require.NoError(t, err)
	return lines
}

func requireListIsFaithful(t *testing.T, s *bench.Scenario) {
	t.Helper()
	doc, err := documentOf(s)
	require.NoError(t, err)
	scenarioOf := func(d document) *bench.Scenario {
		text, err := d.text()
		require.NoError(t, err)
		return parse(t, string(text))
	}
	sent, err := capture(t.Context(), s, noLimit)
	require.NoError(t, err)
	bare := doc.withoutTraffic().untilDone()
	listed := scenarioOf(sent.withTables(bare, scenarioOf(bare).Network()).withPackets(sent.list()))
	want := switchEvents(t, s)
	require.NotEmpty(t, want)
	require.Equal(t, want, switchEvents(t, listed))
}

func TestAListGivesTheSwitchesWhatTheTrafficDid(t *testing.T) {
	flows := filepath.Join(t.TempDir(), "flows.csv")
	require.NoError(t, os.WriteFile(flows, []byte("start_us,source,destination,size_bytes\n0,1,0,10001\n0.5,2,0,9000\n"), 0o600))
	for name, text := range map[string]string{
		"patterns":    "chip: {ports: 4, clock: 1.3GHz}\ntraffic: [{load: 0.9, messages: 20, size: {5001: 1, 0: 1, 63: 2}}, {pattern: incast, sl: 5, messages: 9}]",
		"multicast":   "chip: {ports: 4}\nfabric: {groups: {0xC000: 0-1}}\ntraffic: [{pattern: multicast, to: 1-3, messages: 3}, {op: smp, messages: 2}]",
		"reliable":    "chip: {ports: 4}\nreliable: {ack_every: 2}\ntraffic: [{op: rdma-write, size: 20KiB, messages: 2}, {op: rdma-read, size: 9KiB, messages: 2}]",
		"flows":       "chip: {ports: 4}\ntraffic: [{flows: '" + flows + "'}]",
		"collective":  "chip: {ports: 4}\ncollectives: [{algorithm: ring, size: 32KiB}]",
		"partitions":  "chip: {ports: 4}\nfabric: {partitions: [{name: a, pkey: 5, full: 0-1, limited: 2-3}]}\ntraffic: [{partition: a, messages: 5}, {messages: 2}]",
		"fabric":      "chip: {ports: 4}\nfabric: {topology: fat-tree, hosts: 8, lmc: 1}\ntraffic: [{messages: 8}, {pattern: multicast, from: 0, to: 2-6, messages: 2}]",
		"version 1":   `{"version": 1, "chip": {"ports": 4}, "traffic": [{"size": "64b", "pattern": "all-to-all", "messages": 9}]}`,
		"much damage": "chip: {ports: 4}\npackets: [{from: 0, to: 1, slid: 77, damage: [bad-crc, bad-lver]}, {from: 1, to: 0, grh: true, opcode: 0xF0}]",
	} {
		t.Run(name, func(t *testing.T) { requireListIsFaithful(t, parse(t, text)) })
	}
	for seed := range testenv.Pick[int64](6, 300) {
		text, err := random.Scenario(parse(t, random.SmallChip), seed)
		require.NoError(t, err)
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { requireListIsFaithful(t, parse(t, string(text))) })
	}
}

func TestADocumentIsTheScenarioThatWasWritten(t *testing.T) {
	texts := []string{
		"", "null", "{}", "traffic: []", "traffic: null\nchip:\n",
		`traffic: [{name: "null", to: "0,2"}, {name: "a: #b"}, {name: "~"}, {name: "010"}, {name: "<<"}]`,
		"links: [&a {hosts: 0, length: 5m}, {<<: *a, hosts: [1, 2], buffer: {per_vl: [8KiB, 8KiB, 16KiB, 8KiB]}}]",
	}
	for seed := range testenv.Pick[uint64](4, 200) {
		texts = append(texts, randscenario.YAML(seed), randscenario.Fabric(seed), randscenario.Impaired(seed))
	}
	for _, text := range texts {
		s := parse(t, text, "run.seed=9007199254740993")
		doc, err := documentOf(s)
		require.NoError(t, err)
		again, err := doc.text()
		require.NoError(t, err)
		want, err := s.MarshalJSON()
		require.NoError(t, err)
		got, err := parse(t, string(again)).MarshalJSON()
		require.NoError(t, err)
		assert.Equal(t, string(want), string(got), text)
	}
}
