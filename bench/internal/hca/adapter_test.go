package hca

import (
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

// TestMain fixes the seed of the property tests; -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func newSet(t require.TestingT, text string, o Options) *Set {
	s, _ := newSetWithJobs(t, text, o)
	return s
}

func newSetWithJobs(t require.TestingT, text string, o Options) (*Set, []*collective.Job) {
	source, err := scenario.Parse("test", []byte(text))
	require.NoError(t, err)
	sc, err := plan.New(source, &plan.Cache{})
	require.NoError(t, err)
	links := make([]*sim.Link, sc.Fabric.Hosts)
	for h := range links {
		links[h] = &sim.Link{Rate: units.Rate{Bits: 400e9, Seconds: 1}, Framing: 2}
	}
	jobs := collective.NewSet(sc.Jobs, sc.Aggregation, collective.Options{Groups: o.Groups}).Jobs
	for _, j := range jobs {
		o.Jobs = append(o.Jobs, Job{Channel: j.Channel, Processes: j.Processes, SendsMessages: j.SendsMessages(), Members: j.Members})
	}
	s, err := New(sc, links, o)
	require.NoError(t, err)
	return s, jobs
}

// drain takes up to n packets from a VL of a host, one a cycle from cycle 0.
func drain(t *testing.T, h *adapter, vl units.VL, n int) (packets []packet.Packet) {
	t.Helper()
	for now := range units.Cycle(n) {
		h.Advance(now)
		if !h.offer.Ready.Has(vl) {
			break
		}
		var p packet.Packet
		offered := h.offer.Length[vl]
		h.Take(now, vl, now.Tick(), &p)
		require.Equal(t, offered, p.Length)
		packets = append(packets, p)
	}
	return packets
}

func field[T comparable](packets []packet.Packet, get func(*packet.Packet) T) (values []T) {
	for i := range packets {
		values = append(values, get(&packets[i]))
	}
	return values
}

func TestQueuePairsAreDistinct(t *testing.T) {
	s := newSet(t, "{chip: {ports: 4}, traffic: [{name: a, size: 1MiB, qps: 3}, {name: b, size: 1MiB, qps: 2}]}", Options{})
	seen := map[uint32]bool{}
	for h := range s.adapters {
		for _, p := range drain(t, &s.adapters[h], 0, 40) {
			seen[p.QP] = true
		}
	}
	assert.Len(t, seen, 4*(3+2))
}

const mixed = `{chip: {ports: 4}, host: {latency: 7ns}, traffic: [
  {name: a, load: 0.4, size: {8: 3, 9000: 1}, qps: 3},
  {name: b, load: 0.2, size: 500, arrivals: bursty, period: 300ns, burst: 100ns},
  {name: c, pattern: ping-pong, size: {8: 1, 5000: 1}, qps: 2},
  {name: d, sl: 1, size: 5000, qps: 2, stop: 500ns}]}`

// loop joins the hosts by a network with no delay. Each sends at the given cycles.
func loop(t require.TestingT, s *Set, gaps []int, everyCycle bool) []packet.Packet {
	return loopFrom(t, s, 0, gaps, everyCycle)
}

func loopFrom(t require.TestingT, s *Set, now units.Cycle, gaps []int, everyCycle bool) (packets []packet.Packet) {
	for step, gap := range gaps {
		for range gap {
			now++
			for h := 0; everyCycle && h < len(s.adapters); h++ {
				s.adapters[h].Advance(now)
			}
		}
		for i := range s.adapters {
			h, vl := &s.adapters[i], units.VL(step%3/2)
			if h.offer.Next <= now {
				h.Advance(now)
			}
			if !h.offer.Ready.Has(vl) {
				continue
			}
			var p packet.Packet
			h.Take(now, vl, now.Tick()+500, &p)
			require.Greater(t, h.offer.Next, now)
			require.LessOrEqual(t, p.Created, p.Sent)
			packets = append(packets, p)
			s.adapters[p.DLID-1].Deliver(now+1, (now + 1).Tick(), &p)
		}
	}
	return packets
}

func TestNeitherAdvanceNorGroupsChangeAnything(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		gaps := rapid.SliceOfN(rapid.IntRange(1, 60), 20, 100).Draw(t, "gaps")
		lazy, eager := newSet(t, mixed, Options{}), newSet(t, mixed, Options{Groups: []int{1, 0, 2, 0}})
		require.Equal(t, loop(t, lazy, gaps, false), loop(t, eager, gaps, true))
		one, merged := lazy.Meter(), eager.Meter()
		require.Equal(t, lazy.Injected(), merged.Delivered)
		require.Equal(t, one.LastDelivery, merged.LastDelivery)
		for i := range one.Flows {
			require.Equal(t, one.Flows[i].Source(2), merged.Flows[i].Source(2))
			require.Equal(t, one.Flows[i].Message.Mean(), merged.Flows[i].Message.Mean())
		}
		require.Equal(t, one.Flows[2].RoundTrip.Mean(), merged.Flows[2].RoundTrip.Mean())
	})
}

// exchange moves the next packet of each host to its destination.
func exchange(s *Set, now units.Cycle, p *packet.Packet) {
	for i := range s.adapters {
		h := &s.adapters[i]
		if h.offer.Next <= now {
			h.Advance(now)
		}
		if h.offer.Ready.Has(0) {
			h.Take(now, 0, now.Tick(), p)
			s.adapters[p.DLID-1].Deliver(now, now.Tick(), p)
		}
	}
}

func TestPacketsAllocateNothing(t *testing.T) {
	for _, text := range []string{
		mixed,
		strings.ReplaceAll(mixed, "name:", "op: rdma-write, name:"),
		strings.Replace(mixed, "{", "{congestion_control: {enabled: true}, ", 1),
	} {
		s, p := newSet(t, text, Options{}), new(packet.Packet)
		var now units.Cycle
		run := func() {
			for range 5000 {
				now += 10
				exchange(s, now, p)
			}
		}
		for range 4 { // make the connections, and let their queues grow
			run()
		}
		assert.Zero(t, testing.AllocsPerRun(3, run), text)
		assert.Positive(t, s.Meter().Flows[2].RoundTrip.Count())
	}
}

// BenchmarkPacket is a host's whole share of a one-packet message.
func BenchmarkPacket(b *testing.B) {
	s, p := newSet(b, "traffic: [{load: 0.5, size: 36}]", Options{}), new(packet.Packet)
	for now := units.Cycle(0); b.Loop(); now += 2 {
		exchange(s, now, p)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(s.Injected()), "ns/packet")
}
