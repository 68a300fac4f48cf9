package hca

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// TestMain fixes the seed of the property tests; -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func newSet(t require.TestingT, text string, o Options) *Set {
	source, err := scenario.Parse("test", []byte(text))
	require.NoError(t, err)
	sc, err := plan.New(source, &plan.Cache{})
	require.NoError(t, err)
	links := make([]*sim.Link, sc.Fabric.Hosts)
	for h := range links {
		links[h] = &sim.Link{Rate: units.Rate{Bits: 400e9, Seconds: 1}, Framing: 2}
	}
	s, err := New(sc, links, o)
	require.NoError(t, err)
	return s
}

// drain takes up to n packets from a VL of a host, one a cycle from cycle 0.
func drain(t *testing.T, h *host, vl units.VL, n int) (packets []packet.Packet) {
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

func TestMessagesAreCutAtTheMTU(t *testing.T) {
	type piece struct {
		op      packetfmt.Opcode
		payload int
	}
	for name, c := range map[string]struct {
		keys string
		vl   units.VL
		qp   uint32
		lid  units.LID
		grh  bool
		want []piece
	}{
		"UC": {"size: 9001", 0, 2, 2, false, []piece{
			{packetfmt.UCSendFirst, 4096}, {packetfmt.UCSendMiddle, 4096}, {packetfmt.UCSendLast, 809},
		}},
		"whole MTUs": {"size: 8KiB, sl: 2", 2, 2, 2, false, []piece{{packetfmt.UCSendFirst, 4096}, {packetfmt.UCSendLast, 4096}}},
		"empty":      {"size: 0", 0, 2, 2, false, []piece{{packetfmt.UCSendOnly, 0}}},
		"UD":         {"size: 4099, op: ud-send", 0, 2, 2, false, []piece{{packetfmt.UDSendOnly, 4096}, {packetfmt.UDSendOnly, 3}}},
		"multicast":  {"size: 10, pattern: multicast", 0, 0xFFFFFF, 0xC000, true, []piece{{packetfmt.UDSendOnly, 10}}},
		"SMP":        {"op: smp", 15, 0, 2, false, []piece{{packetfmt.UDSendOnly, 256}}},
		"dropped SL": {"size: 4, sl: 3", 0, 2, 2, false, []piece{{packetfmt.UCSendOnly, 4}}},
	} {
		s := newSet(t, "{chip: {sl2vl: [0, 1, 2, 15]}, traffic: [{from: 0, to: 1, messages: 1, "+c.keys+"}]}", Options{NumberPSNs: true})
		packets := drain(t, &s.hosts[0], c.vl, 10)
		require.Len(t, packets, len(c.want), name)
		var payload units.Bytes
		for i, want := range c.want {
			p := packets[i]
			var flags packet.Flags
			if c.grh {
				flags |= packet.GRH
			}
			if i == len(c.want)-1 {
				flags |= packet.EndOfMessage
			}
			assert.Equal(t, packet.Packet{
				Seq: int64(i), PSN: uint32(i), Sent: units.Cycle(i).Tick(), QP: c.qp, DLID: c.lid, SLID: 1, VL: c.vl, SL: s.Plan(0).SL,
				Length: units.Bytes(packetfmt.Length(want.op, c.grh, want.payload)),
				Opcode: uint8(want.op), Pad: uint8(-want.payload & 3), Flags: flags,
			}, p, name)
			s.hosts[1].Deliver(100, 100_000, &p)
			payload += units.Bytes(want.payload)
		}
		tally := s.Meter().Flows[0].Source(0)
		assert.Equal(t, payload, tally.Payload, name)
		assert.EqualValues(t, 1, tally.Messages, name)
		assert.Equal(t, units.Never, s.hosts[0].offer.Next, name)
	}
}

func TestEntriesOfAVLTakeTurns(t *testing.T) {
	s := newSet(t, `traffic:
- {name: a, from: 0, to: 1, size: 1MiB}
- {name: elsewhere, from: 0, to: 1, sl: 1}
- {name: b, from: 0, to: 2, size: 64, messages: 2}
- {name: c, from: 0, to: 3, size: 64, sl: 4}`, Options{})
	assert.Equal(t, []uint16{0, 2, 3, 0, 2, 3, 0, 3, 0}, field(drain(t, &s.hosts[0], 0, 9), func(p *packet.Packet) uint16 { return p.Flow }))
}

func TestOpenMessagesInterleave(t *testing.T) {
	s := newSet(t, "traffic: [{from: 0, to: 1, size: 12KiB, qps: 2, messages: 3}]", Options{NumberPSNs: true})
	packets := drain(t, &s.hosts[0], 0, 20)
	assert.Equal(t, []uint32{2, 3, 2, 3, 2, 3, 2, 2, 2}, field(packets, func(p *packet.Packet) uint32 { return p.QP }))
	assert.Equal(t, []uint32{0, 0, 1, 1, 2, 2, 3, 4, 5}, field(packets, func(p *packet.Packet) uint32 { return p.PSN }))
	assert.Equal(t, []units.Tick{0, 0, 0, 0, 0, 0, 1000, 1000, 1000}, field(packets, func(p *packet.Packet) units.Tick { return p.Created }),
		"each is created when its predecessor starts")
}

func TestQueuePairsAreDistinct(t *testing.T) {
	s := newSet(t, "{chip: {ports: 4}, traffic: [{name: a, size: 1MiB, qps: 3}, {name: b, size: 1MiB, qps: 2}]}", Options{})
	seen := map[uint32]bool{}
	for h := range s.hosts {
		for _, p := range drain(t, &s.hosts[h], 0, 40) {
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
			for h := 0; everyCycle && h < len(s.hosts); h++ {
				s.hosts[h].Advance(now)
			}
		}
		for i := range s.hosts {
			h, vl := &s.hosts[i], units.VL(step%3/2)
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
			s.hosts[p.DLID-1].Deliver(now+1, (now + 1).Tick(), &p)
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
	for i := range s.hosts {
		h := &s.hosts[i]
		if h.offer.Next <= now {
			h.Advance(now)
		}
		if h.offer.Ready.Has(0) {
			h.Take(now, 0, now.Tick(), p)
			s.hosts[p.DLID-1].Deliver(now, now.Tick(), p)
		}
	}
}

func TestPacketsAllocateNothing(t *testing.T) {
	s, p := newSet(t, mixed, Options{}), new(packet.Packet)
	var now units.Cycle
	assert.Zero(t, testing.AllocsPerRun(1, func() {
		for range 1000 {
			now += 10
			exchange(s, now, p)
		}
	}))
	assert.Positive(t, s.Meter().Flows[2].RoundTrip.Count())
}

// BenchmarkPacket is a host's whole share of a one-packet message.
func BenchmarkPacket(b *testing.B) {
	s, p := newSet(b, "traffic: [{load: 0.5, size: 36}]", Options{}), new(packet.Packet)
	for now := units.Cycle(0); b.Loop(); now += 2 {
		exchange(s, now, p)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(s.Injected()), "ns/packet")
}
