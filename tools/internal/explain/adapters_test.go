package explain

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/internal/randscenario"
)

func TestAMessagesTimeInItsHostHasItsOwnNames(t *testing.T) {
	const one = "{chip: {ports: 4}, host: {adapter: {post: 100ns, latency: 500ns, fetch: 300ns, inline: 64B, eager: 1KiB, %s}}, traffic: [{name: a, from: 0, to: 1, %s}]}"
	for _, c := range []struct {
		adapter, entry string
		parts          map[string]float64
	}{
		{"", "size: 64B, messages: 1", map[string]float64{"posting": 100, "to_adapter": 500}},
		{"", "size: 64B, messages: 1, op: rdma-read", map[string]float64{"posting": 100, "to_adapter": 800}},
		// At load 1, the second is created as the CPU turns to the first.
		{"", "size: 65B, messages: 2, op: send", map[string]float64{"busy_cpu": 100, "posting": 100, "to_adapter": 800}},
		// Each way of the handshake takes 1100 ns in the hosts, and 206 ns on the network.
		{"software: mpi", "size: 2KiB, messages: 1", map[string]float64{"handshake": 2612, "posting": 100, "to_adapter": 800}},
		// The bus takes 1 µs for each of three packets before the last, in which the wire takes 82.5 ns.
		{"pcie: 32.768Gb/s", "size: 16KiB, messages: 1", map[string]float64{"posting": 100, "to_adapter": 800, "host_bus": 2752, "own_packets": 248}},
	} {
		_, messages := slowestOf(t, parse(t, fmt.Sprintf(one, c.adapter, c.entry)), 1, "a")
		m := messages[0]
		for _, p := range m.Parts {
			if p.Place == AtSender && p.Cause != "clock_edges" {
				assert.Contains(t, c.parts, p.Cause, c.entry)
			}
		}
		for cause, ns := range c.parts {
			assert.InDelta(t, ns, part(m, AtSender, cause), 3, "%s: %s", c.entry, cause)
		}
		assert.InDelta(t, 500, part(m, AtReceiver, "host_latency"), 0.01)
	}
}

func TestAnOverloadedCPUFillsTheSendQueue(t *testing.T) {
	_, messages := slowestOf(t, parse(t, `{chip: {ports: 4}, host: {adapter: {post: 100ns}}, run: {warmup: 0us, duration: 100us},
		traffic: [{name: a, from: 0, to: 1, size: 64B, load: 0.1}]}`), 2, "a")
	for _, m := range messages {
		assert.InDelta(t, 127*100, part(m, AtSender, "busy_cpu"), 1)
		assert.Greater(t, part(m, AtSender, "send_queue_full"), 0.8*m.LatencyNS)
	}
}

func TestPartsAddUpWithRealAdapters(t *testing.T) {
	t.Parallel()
	for seed := range *randomScenarios / 2 {
		for kind, text := range map[string]string{"chip": randscenario.YAML(seed), "fabric": randscenario.Fabric(seed), "impaired": randscenario.Impaired(seed)} {
			t.Run(fmt.Sprint(kind, seed), func(t *testing.T) {
				software := []string{"verbs", "mpi"}[seed%2]
				s, err := parse(t, text).With("host.adapter={post: 20ns, latency: 90ns, fetch: 50ns, eager: 1KiB, copy: 300Gb/s, pcie: 150Gb/s, message_rate: 3e7, software: " + software + "}")
				require.NoError(t, err)
				var entries []string
				for _, e := range run(t, s, nil).Traffic {
					entries = append(entries, e.Name)
				}
				slowestOf(t, s, 3, entries...)
			})
		}
	}
}

func TestAPacketThatIsBeingPostedDoesNotBlameCredit(t *testing.T) {
	s := parse(t, "{chip: {ports: 4}, host: {adapter: {post: 100ns, latency: 500ns}}, traffic: [{from: 0, to: 1, messages: 1}]}")
	tracker := track(t, s.Network(), Options{Worst: 1, Adapters: s.Adapters()})
	waits := tracker.Report(run(t, s, tracker)).Worst[0].Stages[1].Waits
	require.Len(t, waits, 1)
	assert.Equal(t, "software", waits[0].InTheWay[0].Role)
	assert.InDelta(t, 600, waits[0].NS, 1)
}

func TestThePacketsOfJobsAreNamed(t *testing.T) {
	s := parse(t, `{chip: {ports: 4}, host: {adapter: {software: mpi, eager: 1KiB, post: 100ns}},
		collectives: [{name: ring, hosts: 0-1, size: 16KiB, algorithm: ring}]}`)
	tracker := track(t, s.Network(), Options{Worst: 100, Adapters: s.Adapters()})
	r := run(t, s, tracker)
	journeys := tracker.Report(r).Worst
	require.Len(t, journeys, int(r.Packets.Delivered))
	for _, j := range journeys {
		checkStages(t, j, r.Window.LengthNS/float64(r.Window.Cycles))
		assert.Equal(t, "ring", j.Traffic)
	}
	// Each of four messages has a request and an answer, and each of those an ACK.
	assert.Len(t, slices.DeleteFunc(journeys, func(j Journey) bool { return !j.Handshake }), 16)
}
