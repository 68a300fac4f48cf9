package hca

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// wire joins controlled hosts by a network with no delay, which marks all that goes to hosts 1 and 2.
type wire struct {
	*Set
	t     *testing.T
	eager bool // offers are made in every cycle, not only when they are due and the port is free
	loses bool // host 3 gets nothing
	now   units.Cycle
	data  []packet.Packet // that host 0 has sent
}

// step lets some cycles go by, and then has each host send a packet if it can.
func (w *wire) step(cycles int) {
	for range cycles {
		w.now++
		for h := 0; w.eager && h < len(w.adapters); h++ {
			w.adapters[h].Advance(w.now)
		}
	}
	var arriving []packet.Packet
	for i := range w.adapters {
		c := &w.adapters[i]
		if c.offer.Next <= w.now {
			c.Advance(w.now)
		}
		if !c.offer.Ready.Has(0) {
			continue
		}
		var p packet.Packet
		offered, releases := c.offer.Length[0], map[paceKey]units.Cycle{}
		control := c.scheduler.congestion
		for key := range control.pacer.(*tablePacer).throttles {
			releases[key] = control.pacer.release(key)
		}
		c.Take(w.now, 0, w.now.Tick()+500, &p)
		require.Equal(w.t, offered, p.Length)
		require.LessOrEqual(w.t, p.Created, p.Sent)
		if i == 0 && p.Flags&packet.BECN == 0 {
			require.GreaterOrEqual(w.t, w.now, releases[control.key(&w.entries[0], p.DLID, p.QP, p.SL)], "it is paused")
			w.data = append(w.data, p)
		}
		if to := p.DLID - 1; (to == 1 || to == 2) && p.Flags&packet.BECN == 0 {
			p.Flags |= packet.FECN
		} else if to == 3 && w.loses {
			continue
		}
		arriving = append(arriving, p)
	}
	for _, p := range arriving {
		w.adapters[p.DLID-1].Deliver(w.now+1, (w.now + 1).Tick(), &p)
	}
}

const bypassing = `
chip: {ports: 6, mtu: 256}
congestion_control: {enabled: true, table: "0:0,0:4,0:21", ccti_timer: 1}
reliable: {window: %d, outstanding_reads: 2, timeout: 3us, retries: 1}
traffic: [{from: 0, %s}]`

func TestPassingSendsEachMessageOnceHoweverOftenTheOfferIsMade(t *testing.T) {
	const messages = 150
	for seed := range uint64(testenv.Pick(40, 1000)) {
		random := rand.New(rand.NewPCG(seed, 1))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		keys := fmt.Sprintf("messages: %d, size: {8: 1, 200: 1, 700: 1}, op: %s, pattern: %s, qps: %s, load: %s%s", messages,
			pick("uc-send", "uc-send", "rdma-write", "rdma-read"), pick("uniform", "all-to-all", "hotspot, hot: 1, hot_share: 0.6"),
			pick("1", "1", "3"), pick("1", "0.9", "0.3, arrivals: bursty"), pick("", "", ", period: 500ns, burst: 200ns"))
		text, loses := fmt.Sprintf(bypassing, 1+random.IntN(8), keys), random.IntN(4) == 0
		lazy := &wire{Set: newSet(t, text, Options{MayLoseOrReorder: true}), t: t, loses: loses}
		eager := &wire{Set: newSet(t, text, Options{MayLoseOrReorder: true}), t: t, loses: loses, eager: true}
		f := lazy.entries[0].senders[0].queues[0]
		want := stimulusOf(f.bypass.messages)
		for f.oldest() != traffic.Never {
			require.Less(t, lazy.now, units.Cycle(1e6), keys)
			cycles := 1 + random.IntN(12)
			lazy.step(cycles)
			eager.step(cycles)
		}
		require.Equal(t, lazy.data, eager.data, keys)
		require.Zero(t, f.bypass.passed+f.bypass.opening.size, keys)
		if loses {
			continue
		}
		tally := lazy.Meter().Flows[0].Source(0)
		require.EqualValues(t, messages, tally.Messages, keys)
		require.Equal(t, want.payload, tally.Payload, keys)
		require.Equal(t, want.wire, f.created, keys)
		if p := f.entry.plan; p.QPs == 1 && !p.Op.Reliable() {
			got := map[int32][]units.Bytes{}
			for _, p := range lazy.data {
				to := int32(p.DLID - 1)
				if op := packetfmt.Opcode(p.Opcode); op == packetfmt.UCSendFirst || op == packetfmt.UCSendOnly {
					got[to] = append(got[to], 0)
				}
				got[to][len(got[to])-1] += payloadOf(&p)
			}
			require.Equal(t, want.sizes, got, "each destination gets its own messages, in order: %s", keys)
		}
	}
}

type stimulus struct {
	sizes         map[int32][]units.Bytes // by destination
	payload, wire units.Bytes
}

func stimulusOf(s traffic.Source) stimulus {
	all := stimulus{sizes: map[int32][]units.Bytes{}}
	for ; !s.Done(); s.Pop() {
		all.sizes[s.Next.Destination] = append(all.sizes[s.Next.Destination], s.Next.Size)
		all.payload, all.wire = all.payload+s.Next.Size, all.wire+s.WireBytes()
	}
	return all
}

func TestPassedMessagesStillCountAsWaiting(t *testing.T) {
	const keys = "pattern: hotspot, hot: 1, hot_share: 0.5, size: 200, load: "
	for _, load := range []string{"0.4", "1"} {
		w := &wire{Set: newSet(t, fmt.Sprintf(bypassing, 1, keys+load), Options{MayLoseOrReorder: true}), t: t}
		for range 3000 {
			w.step(5)
		}
		f := w.entries[0].senders[0].queues[0]
		sent, _ := w.MessagesSent(0)
		assert.EqualValues(t, len(w.data), sent, load)
		if load == "1" {
			assert.InDelta(t, lookAhead, f.bypass.passed, 10, "at load 1 the sender keeps to its pattern")
			continue
		}
		assert.Greater(t, f.bypass.passed, 3*lookAhead)
		var messages, created int64
		f.bypass.pending(0, 64, func(at units.Tick, n int64) { messages, created = messages+n, created+n*int64(at) })
		assert.EqualValues(t, f.bypass.passed+f.bypass.opening.size, messages)
		assert.InEpsilon(t, int64(w.Oldest()[0]+w.now.Tick())/2, created/messages, 0.1)
		assert.Less(t, len(f.transport.(*unreliable).open.ring), 16, "a backlog takes no memory")
		assert.Less(t, w.Oldest()[0], w.now.Tick()/2)
		assert.Greater(t, f.bypass.messages.Next.Created, (w.now - 100).Tick(), "the other destinations are up to date")
	}
}

func TestAnAckIsNeverPacedNorItsMarkAnswered(t *testing.T) {
	s := newSet(t, `
congestion_control: {enabled: true, table: "0:0,0:101", ccti_min: 1, control: sl}
traffic: [{pattern: shift, from: 0-1, to: 0-1, op: send, size: 8, messages: 2}]`, Options{})
	a, b := &s.adapters[0], &s.adapters[1]
	var request, ack packet.Packet
	for _, c := range []*adapter{b, a} {
		c.Advance(0)
		c.Take(0, 0, 0, &request)
	}
	release := b.offer.Next
	require.Greater(t, release, units.Cycle(50))

	b.Deliver(10, units.Cycle(10).Tick(), &request)
	b.Advance(10)
	require.True(t, b.offer.Ready.Has(0), "it goes during the pause")
	b.Take(10, 0, units.Cycle(10).Tick(), &ack)
	require.EqualValues(t, packetfmt.RCAcknowledge, ack.Opcode)
	assert.Equal(t, release, b.offer.Next, "it starts no pause")
	assert.EqualValues(t, 2, s.Notices(0).Sent)

	ack.Flags |= packet.FECN
	a.Deliver(20, units.Cycle(20).Tick(), &ack)
	a.Advance(20)
	assert.Zero(t, a.offer.Ready, "it owes no notification")
}
