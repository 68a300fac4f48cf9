package hca

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// letters is a contender whose packets are the letters of a string, as their lengths. A capital keeps the turn, as an ACK does.
type letters string

func (l *letters) offer(units.Cycle) units.Bytes {
	if *l == "" {
		return 0
	}
	return units.Bytes((*l)[0])
}

func (l *letters) take(_ units.Tick, p *packet.Packet) bool {
	p.Length, *l = l.offer(0), (*l)[1:]
	return p.Length >= 'a'
}

func contenders(texts ...letters) (all []contender) {
	for i := range texts {
		all = append(all, &texts[i])
	}
	return all
}

func TestTheOrderOfTurnsOnALane(t *testing.T) {
	for want, c := range map[string]struct {
		ranks, entries []contender
		notifications  contender
	}{
		"abcacaa":      {entries: contenders("aaaa", "b", "", "cc")},
		"aBBbcab":      {entries: contenders("aa", "BBbb", "c")},
		"nnabab":       {entries: contenders("aa", "bb"), notifications: new(letters("nn"))},
		"rsarsbrab":    {ranks: contenders("rrr", "ss"), entries: contenders("aa", "bb")},
		"rArBr":        {ranks: contenders("rrr"), entries: contenders("AB")},
		"rnrArarbrrrr": {ranks: contenders("rrrrrrrr"), entries: contenders("Aa", "b"), notifications: new(letters("n"))},
	} {
		lane, got := newLane(c.ranks, c.entries, c.notifications), ""
		for lane.offer(0) != 0 {
			var p packet.Packet
			offered := lane.offer(0) // asking twice changes nothing
			lane.take(0, &p)
			require.Equal(t, offered, p.Length)
			got += string(rune(p.Length))
		}
		assert.Equal(t, want, got)
	}
}

// pausedLetters may send only from a cycle on.
type pausedLetters struct {
	letters
	scheduler *scheduler
	until     units.Cycle
}

func (l *pausedLetters) offer(now units.Cycle) units.Bytes {
	if l.letters != "" && l.scheduler.waitsFor(l.until, now, 3) {
		return 0
	}
	return l.letters.offer(now)
}

func TestAPausedContenderIsPassedOverUntilItsPauseEnds(t *testing.T) {
	offer := &sim.Offer{Next: units.Never}
	s := &scheduler{offer: offer, due: traffic.Never, changed: units.VL(3).Mask()}
	s.lanes[3] = newLane(nil, []contender{&pausedLetters{"a", s, 40}, new(letters("bb"))}, nil)
	s.advance(0)
	s.take(0, 3, 0, new(packet.Packet))
	assert.EqualValues(t, 'b', offer.Length[3])
	assert.EqualValues(t, 40, offer.Next)

	offer.Next = units.Never // as adapter.Advance does
	s.advance(40)
	assert.EqualValues(t, 'a', offer.Length[3], "it takes the place of the packet on offer")
	assert.Equal(t, units.Never, offer.Next)
}

func TestCollectivesAreReliableAndPacedUnlessTheirTransportIsNot(t *testing.T) {
	const text = `
chip: {ports: 4}
congestion_control: {enabled: true, table: "0:0,0:3"}
reliable: {timeout: 2us}
host: {adapter: ideal}
collectives: [{algorithm: ring, size: 64KiB, transport: %s}]`
	// run joins the hosts by a network that may mark the collective's packets and lose every seventh.
	run := func(transport string, marks, loses bool) (end units.Tick, correct bool, cnps int) {
		s, jobs := newSetWithJobs(t, fmt.Sprintf(text, transport), Options{})
		var p packet.Packet
		for now, n := units.Cycle(0), 0; now < 100_000; now += 100 {
			for i := range s.adapters {
				a := &s.adapters[i]
				a.Advance(now)
				if !a.offer.Ready.Has(0) {
					continue
				}
				a.Take(now, 0, now.Tick(), &p)
				if packetfmt.Opcode(p.Opcode) == packetfmt.CNP {
					cnps++
				} else if packetfmt.Opcode(p.Opcode) != packetfmt.RCAcknowledge {
					n++
					if loses && n%7 == 0 {
						continue
					}
					if marks {
						p.Flags |= packet.FECN
					}
				}
				s.adapters[p.DLID-1].Deliver(now+1, (now + 1).Tick(), &p)
			}
		}
		end, _ = jobs[0].Finished()
		return end, jobs[0].Correct(), cnps
	}
	unpaced, correct, cnps := run("unreliable", true, false)
	assert.True(t, correct)
	assert.Zero(t, cnps)
	_, correct, _ = run("unreliable", false, true)
	assert.False(t, correct)

	_, correct, _ = run("reliable", false, true)
	assert.True(t, correct, "the lost packets are sent again")
	paced, correct, cnps := run("reliable", true, false)
	assert.True(t, correct)
	assert.Positive(t, cnps)
	assert.Greater(t, paced, 2*unpaced)
}

func TestEntriesOfAVLTakeTurns(t *testing.T) {
	s := newSet(t, `traffic:
- {name: a, from: 0, to: 1, size: 1MiB}
- {name: elsewhere, from: 0, to: 1, sl: 1}
- {name: b, from: 0, to: 2, size: 64, messages: 2}
- {name: c, from: 0, to: 3, size: 64, sl: 4}`, Options{})
	assert.Equal(t, []uint16{0, 2, 3, 0, 2, 3, 0, 3, 0}, field(drain(t, &s.adapters[0], 0, 9), func(p *packet.Packet) uint16 { return p.Flow }))
}
