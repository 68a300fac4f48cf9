package explain

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/randscenario"
	"github.com/ibchip/ibchip/internal/units"
)

// slowestOf explains the n slowest messages of some entries, and checks what must hold of any message.
func slowestOf(t *testing.T, s *bench.Scenario, n int, entries ...string) (*bench.Result, []Message) {
	t.Helper()
	o := Options{Adapters: s.Adapters()}
	for _, entry := range entries {
		found, err := s.SlowestMessages(t.Context(), entry, n, bench.Options{})
		require.NoError(t, err)
		o.Messages = append(o.Messages, found...)
	}
	tracker := track(t, s.Network(), o)
	r := run(t, s, tracker)
	messages := tracker.Report(r).Messages
	require.Len(t, messages, len(o.Messages))
	for _, m := range messages {
		checkMessage(t, m, r.Window.LengthNS/float64(r.Window.Cycles))
	}
	for _, e := range r.Traffic {
		if !slices.Contains(entries, e.Name) {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(messages), func(m Message) bool { return m.Traffic != e.Name })
		require.GreaterOrEqual(t, int64(len(own)), min(e.Latency.Samples, int64(n)), e.Name)
		require.True(t, slices.IsSortedFunc(own, func(a, b Message) int { return cmp.Compare(b.LatencyNS, a.LatencyNS) }))
		require.InDelta(t, e.Latency.Max, append(own, Message{})[0].LatencyNS, 1e-6, e.Name)
	}
	return r, messages
}

func checkMessage(t *testing.T, m Message, cycleNS float64) {
	t.Helper()
	var parts, took float64
	for _, p := range m.Parts {
		require.Positive(t, p.NS)
		parts += p.NS
		if p.Cause == "clock_edges" {
			require.Less(t, p.NS, 2*cycleNS, "the waits at a host leave a gap: %+v", m)
		}
	}
	for _, s := range m.Stages {
		require.GreaterOrEqual(t, s.TookNS, 0.0, "%+v", m)
		took += s.TookNS
	}
	require.InDelta(t, m.LatencyNS, parts, 1e-6, "%+v", m)
	require.InDelta(t, m.LatencyNS, took, 1e-6, "%+v", m)
	if !m.Read {
		require.GreaterOrEqual(t, m.PacketsSent, m.Packets, "%+v", m)
	}
}

func part(m Message, place Place, cause string) float64 {
	if i := slices.IndexFunc(m.Parts, func(p Part) bool { return p.Place == place && p.Cause == cause }); i >= 0 {
		return m.Parts[i].NS
	}
	return 0
}

func TestTheSlowestMessageIsTheEntrysMaximumAndItsPartsAddUp(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for seed := range *randomScenarios / 2 {
		for kind, scenario := range map[string]string{"chip": randscenario.YAML(seed), "fabric": randscenario.Fabric(seed), "impaired": randscenario.Impaired(seed)} {
			t.Run(fmt.Sprint(kind, seed), func(t *testing.T) {
				s := parse(t, scenario)
				var entries []string
				for _, e := range run(t, s, nil).Traffic {
					entries = append(entries, e.Name)
				}
				_, messages := slowestOf(t, s, 3, entries...)
				for _, m := range messages {
					seen[string(m.Outcome)], seen["long"] = true, seen["long"] || m.Packets > 1
				}
			})
		}
	}
	assert.Equal(t, map[string]bool{"delivered": true, "pending": true, "long": true}, seen)
}

// lastPackets lists the latencies of the messages of a lossless, unreliable run.
type lastPackets struct{ latencies []units.Tick }

func (l *lastPackets) Observe(e *sim.Event) {
	if e.Kind == sim.Deliver && e.Packet.Flags&packet.EndOfMessage != 0 {
		l.latencies = append(l.latencies, e.Tail-e.Packet.Created)
	}
}

func TestTheSlowestMessagesAreThoseOfTheEvents(t *testing.T) {
	s := parse(t, `{chip: {ports: 4}, fabric: {topology: fat-tree, hosts: 8, levels: 2}, run: {duration: until-done},
traffic: [{name: a, load: 0.6, size: {100B: 1, 10KiB: 1}, qps: 2, messages: 30}]}`)
	var all lastPackets
	run(t, s, &all)
	slices.SortFunc(all.latencies, func(a, b units.Tick) int { return cmp.Compare(b, a) })
	_, messages := slowestOf(t, s, 20, "a")
	require.Len(t, messages, 20)
	for i, m := range messages {
		assert.InDelta(t, float64(all.latencies[i])/1000, m.LatencyNS, 1e-6)
		assert.Equal(t, map[units.Bytes]int64{100: 1, 10 * units.KiB: 3}[m.Size], m.PacketsSent)
	}
}

func TestARunThatEndsEarlyLeavesOutTheMessagesStillToCome(t *testing.T) {
	const scenario = "{chip: {ports: 2}, traffic: [{name: a, from: 0, to: 1, size: 40KiB, messages: 3, load: 1}], run: {warmup: 0, duration: 5us}}"
	found, err := parse(t, scenario).SlowestMessages(t.Context(), "a", 3, bench.Options{})
	require.NoError(t, err)
	short := parse(t, scenario, "run.duration=1.5us")
	tracker := track(t, short.Network(), Options{Messages: found})
	report := tracker.Report(run(t, short, tracker))
	assert.Len(t, report.Messages, 1)
	assert.Equal(t, 2, report.Unseen)
}

const packetNS = 4122.0 / 50 // of 4 KiB on an NDR link

func TestPartsOfMessagesWithKnownCauses(t *testing.T) {
	t.Parallel()
	flows := filepath.Join(t.TempDir(), "flows.csv")
	require.NoError(t, os.WriteFile(flows, []byte("start_us,source,destination,size_bytes\n0,0,1,40960\n0,0,2,40960\n"), 0o600))
	const long = "{name: it, from: 0, to: 1, messages: 1, size: 40KiB"
	for name, c := range map[string]struct {
		text  string
		place Place
		cause string
		ns    float64
	}{
		"longer than a host's history": {"traffic: [{name: it, from: 0, to: 1, messages: 1, size: 4MiB}]", AtSender, "own_packets", 1023 * packetNS},
		"behind its entry":             {"traffic: [{name: it, from: 0, to: 1, messages: 2, size: 40KiB, load: 1}]", AtSender, "same_entry", 10 * packetNS},
		"flows share the wire":         {fmt.Sprintf("traffic: [{name: it, flows: %q}]", flows), AtSender, "same_entry", 10 * packetNS},
		"another entry":                {"traffic: [{from: 0, to: 2, messages: 1, size: 80KiB}, " + long + "}]", AtSender, "busy_wire", 10 * packetNS},
		"a read":                       {"traffic: [" + long + ", op: rdma-read}]", AtResponder, "own_packets", 9 * packetNS},
		"multicast":                    {"traffic: [{name: it, pattern: multicast, from: 0, to: 1-3, messages: 1, size: 40KiB}]", AtSender, "own_packets", 9 * (packetNS + 48.0/50)},
		"the receiver's software":      {"host: {latency: 700ns}\ntraffic: [" + long + "}]", AtReceiver, "host_latency", 700},
	} {
		t.Run(name, func(t *testing.T) {
			_, messages := slowestOf(t, parse(t, c.text, "chip.ports=4", "run.duration=until-done"), 1, "it")
			assert.InDelta(t, c.ns, part(messages[0], c.place, c.cause), 2+c.ns/200, "%+v", messages[0].Parts)
		})
	}
}

func TestAMessagesWaitForCreditIsItsSendersStall(t *testing.T) {
	r, messages := slowestOf(t, parse(t, `{chip: {ports: 2}, link: {length: 300m}, run: {duration: until-done},
traffic: [{name: far, from: 0, to: 1, messages: 1, size: 2MiB}]}`), 1, "far")
	stall := r.Traffic[0].Sources[0].CreditStall * r.Window.LengthNS
	require.Greater(t, stall, 10_000.0)
	assert.InDelta(t, stall, part(messages[0], AtSender, "no_credit"), 1e-6)
}

func TestAHeldBackMessageDoesNotBlameWhatUsedTheWireMeanwhile(t *testing.T) {
	const scenario = `{chip: {ports: 4}, reliable: {window: 1}, run: {warmup: 0, duration: 20us},
traffic: [{name: it, from: 0, to: 1, messages: 1, size: 40KiB, op: send}, {name: other, from: 0, to: 2, size: 256}]}`
	for _, load := range []string{"0.5", "1"} {
		_, messages := slowestOf(t, parse(t, scenario, "traffic.other.load="+load), 1, "it")
		m := messages[0]
		assert.Greater(t, part(m, AtSender, "held_back"), 0.7*m.LatencyNS, "%+v", m.Parts)
		assert.Less(t, part(m, AtSender, "busy_wire"), 0.03*m.LatencyNS, "%+v", m.Parts)
		assert.Equal(t, "acknowledgement", m.Stages[2].Waits[0].InTheWay[0].Role)
	}
}

func TestAMessageThatAwaitsATimeoutDoesNotBlameItsEntry(t *testing.T) {
	t.Parallel()
	for _, op := range []string{"rdma-write", "rdma-read"} {
		_, messages := slowestOf(t, parse(t, `{chip: {ports: 8}, link: {fec: none, ber: 2e-7}, reliable: {timeout: 20us},
traffic: [{name: it, size: 4KiB, load: 0.03}], run: {warmup: 0, duration: 200us}}`, "traffic.it.op="+op), 1, "it")
		m := messages[0]
		require.Greater(t, m.LatencyNS, 10_000.0, op)
		assert.Greater(t, part(m, AtSender, "held_back"), m.LatencyNS-800, "%s: %+v", op, m.Parts)
		assert.Less(t, part(m, AtSender, "same_entry"), 100.0, "%s: %+v", op, m.Parts)
	}
}

func TestAPacedMessageBlamesPacing(t *testing.T) {
	_, messages := slowestOf(t, parse(t, `{chip: {ports: 4}, congestion_control: {enabled: true, threshold: 15, ccti_increase: 30},
traffic: [{name: it, from: 0-1, to: 2, size: 64KiB}], run: {warmup: 0, duration: 30us}}`), 1, "it")
	most, all := blame([]Journey{{Trip: &Trip{Stages: messages[0].Stages}}}, "", true)
	assert.Equal(t, "held_back pacing ", most, all)
}

func TestLostPacketsShowAsRepeatsOrReordering(t *testing.T) {
	t.Parallel()
	const scenario = `{chip: {preset: edr36, ports: 2}, link: {fec: none, ber: 1e-6}, reliable: {timeout: 10us}, run: {duration: until-done},
traffic: [{name: it, from: 0, to: 1, messages: 20, size: 32KiB, load: 0.1, op: rdma-write}]}`
	for _, op := range []string{"rdma-write", "rdma-read"} {
		_, messages := slowestOf(t, parse(t, scenario, "traffic.it.op="+op), 20, "it")
		assert.True(t, slices.ContainsFunc(messages, func(m Message) bool { return m.PacketsSent > m.Packets || m.Read && part(m, AtSender, "held_back") > 0 }), op)
	}
	_, messages := slowestOf(t, parse(t, scenario, "reliable.out_of_order=true"), 20, "it")
	i := slices.IndexFunc(messages, func(m Message) bool { return part(m, AtReceiver, "reordering") > 0 })
	require.GreaterOrEqual(t, i, 0)
	last := messages[i].Stages[len(messages[i].Stages)-1]
	assert.Regexp(t, `^host0:[1-9]\d*$`, last.Waits[0].InTheWay[0].Packet)
	assert.NotEqual(t, messages[i].LastPacket, last.Waits[0].InTheWay[0].Packet)
}
