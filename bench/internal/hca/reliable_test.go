package hca

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

func TestRetriesCountTimeoutsInARow(t *testing.T) {
	const text = `
reliable: {timeout: 100ns, retries: 2, window: 1}
traffic: [{from: 0, to: 1, op: send, size: 8, messages: 3}]`
	// Each letter is the fate of one request: it is lost, or it arrives.
	for fates, failures := range map[string]int{"LLALLALLA": 0, "LALLL": 1} {
		s, sent := newSet(t, text, Options{}), 0
		for now := range units.Cycle(2000) {
			for i := range s.adapters[:2] {
				h, p := &s.adapters[i], new(packet.Packet)
				h.Advance(now)
				if !h.offer.Ready.Has(0) {
					continue
				}
				h.Take(now, 0, now.Tick(), p)
				if i == 0 {
					sent++
					if sent > len(fates) || fates[sent-1] == 'L' {
						continue
					}
				}
				s.adapters[1-i].Deliver(now, now.Tick(), p)
			}
		}
		assert.Equal(t, len(fates), sent, fates)
		assert.Len(t, s.Connections(0).Failures, failures, fates)
	}
}

// rcPair is a requester and a responder, between which a test carries each packet by hand.
type rcPair struct {
	*Set
	t   *testing.T
	now units.Cycle
}

// sends returns all that a host has to send.
func (c *rcPair) sends(host int) (packets []packet.Packet) {
	a := &c.adapters[host]
	c.now++
	for a.Advance(c.now); a.offer.Ready.Has(0); c.now++ {
		packets = append(packets, packet.Packet{})
		a.Take(c.now, 0, c.now.Tick(), &packets[len(packets)-1])
	}
	return packets
}

func (c *rcPair) gets(host int, packets ...packet.Packet) {
	for i := range packets {
		c.now++
		c.adapters[host].Deliver(c.now, c.now.Tick(), &packets[i])
	}
}

// acks returns the PSNs of the responder's ACKs and of its NAKs, and hands them to the requester.
func (c *rcPair) acks() (acks, naks []uint32) {
	for _, p := range c.sends(1) {
		require.EqualValues(c.t, packetfmt.RCAcknowledge, p.Opcode)
		if p.Syndrome == packet.Ack {
			acks = append(acks, p.PSN)
		} else {
			naks = append(naks, p.PSN)
		}
		c.gets(0, p)
	}
	return acks, naks
}

func psns(packets []packet.Packet) []uint32 {
	return field(packets, func(p *packet.Packet) uint32 { return p.PSN })
}

func newRCPair(t *testing.T, op, settings string) *rcPair {
	text := "{chip: {mtu: 256}, reliable: {" + settings + "}, traffic: [{from: 0, to: 1, size: 1280, messages: 1, op: " + op + "}]}"
	return &rcPair{Set: newSet(t, text, Options{}), t: t}
}

func TestAGapGetsOneNakAndTheRequesterGoesBack(t *testing.T) {
	c := newRCPair(t, "send", "")
	sent := c.sends(0)
	require.Equal(t, []uint32{0, 1, 2, 3, 4}, psns(sent))
	c.gets(1, sent[0], sent[2], sent[3])
	acks, naks := c.acks()
	assert.Empty(t, acks)
	assert.Equal(t, []uint32{1}, naks)
	c.gets(1, sent[4])
	assert.Empty(t, c.sends(1), "the gap has had its NAK")

	again := c.sends(0)
	require.Equal(t, []uint32{1, 2, 3, 4}, psns(again))
	c.gets(1, append(again, sent[0])...)
	acks, _ = c.acks()
	assert.Equal(t, []uint32{4}, acks, "an ACK that waits covers what arrives meanwhile")
	counts, _ := c.Counts(0)
	assert.Equal(t, Counts{Arrived: 9, Reordered: 1, Received: 11, Retransmitted: 4, Duplicates: 1, OutOfSequence: 3, ACKs: 1, NAKs: 1}, counts)
	assert.EqualValues(t, 1280, c.Meter().Flows[0].Source(0).Payload)
}

func TestTheReorderBufferFillsAGapWithoutANak(t *testing.T) {
	c := newRCPair(t, "rdma-write", "out_of_order: true")
	sent := c.sends(0)
	c.gets(1, sent[4], sent[2], sent[2], sent[1], sent[3])
	assert.Empty(t, c.sends(1))
	assert.Zero(t, c.Arrived(0))
	c.gets(1, sent[0])
	assert.EqualValues(t, 5, c.Arrived(0))
	acks, naks := c.acks()
	assert.Equal(t, []uint32{4}, acks)
	assert.Empty(t, naks)
	counts, _ := c.Counts(0)
	assert.EqualValues(t, 1, counts.Duplicates)
}

func TestTheWindowHoldsPacketsBackAcrossTheWrapOfPSNs(t *testing.T) {
	c := newRCPair(t, "send", "window: 2, first_psn: 0xFFFFFF")
	for _, want := range [][]uint32{{0xFFFFFF, 0}, {1, 2}, {3}} {
		sent := c.sends(0)
		require.Equal(t, want, psns(sent))
		c.gets(1, sent...)
		acks, _ := c.acks()
		assert.Equal(t, want[len(want)-1:], acks)
	}
	c.sends(0)
	assert.Equal(t, units.Never, c.adapters[0].offer.Next, "no timer runs")
}

func TestAReadAsksAgainOnlyForWhatIsMissing(t *testing.T) {
	c := newRCPair(t, "rdma-read", "")
	c.gets(1, c.sends(0)...)
	responses := c.sends(1)
	require.Equal(t, []uint32{0, 1, 2, 3, 4}, psns(responses))
	c.gets(0, responses[0], responses[1], responses[3], responses[4])
	again := c.sends(0)
	require.Equal(t, []uint32{2}, psns(again))
	assert.EqualValues(t, 3*256, again[0].Count)
	assert.EqualValues(t, 2*256, again[0].Address())
	c.gets(1, again...)
	c.gets(0, c.sends(1)...)
	tally := c.Meter().Flows[0].Source(0)
	assert.EqualValues(t, 1, tally.Messages)
	assert.EqualValues(t, 1280, tally.Payload)
}
