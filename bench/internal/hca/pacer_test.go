package hca

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

const oneControlledSender = `
congestion_control: {enabled: true, ccti_increase: 5, ccti_timer: 2, ccti_min: 1, ccti_limit: 12}
traffic: [{from: 0, to: 1, messages: 1, load: 1}]`

func TestTheIndexRisesWithNotificationsAndFallsWithTheTimer(t *testing.T) {
	p := newSet(t, oneControlledSender, Options{}).adapters[0].scheduler.congestion.pacer.(*tablePacer)
	require.Equal(t, units.Cycle(2048).Tick(), p.period)
	expiry := 3*p.period - p.phase
	for _, want := range []int{6, 11, 12} {
		assert.Equal(t, want, p.notified(7, expiry-1))
	}
	assert.Equal(t, 1, p.sent(8, expiry-1, 100), "another queue pair")
	assert.Equal(t, 12, p.sent(7, expiry-1, 100))
	assert.Equal(t, 11, p.sent(7, expiry, 100))
	assert.Equal(t, 7, p.sent(7, expiry+4*p.period, 100))
	assert.Equal(t, 1, p.sent(7, expiry+1000*p.period, 100))
}

func TestAnIntervalIsAMultipleOfThePacketsTime(t *testing.T) {
	p := &tablePacer{
		Congestion: &scenario.Congestion{Increase: 1, Limit: 2, Table: []scenario.Delay{{}, {Shift: 1, Multiplier: 3}, {Multiplier: 4}}},
		period:     1_000_000, throttles: map[paceKey]throttle{},
	}
	p.sent(7, 0, 10_000)
	assert.Zero(t, p.release(7), "at index 0 there is no pause")

	p.notified(7, 1000)
	assert.Zero(t, p.release(7), "a notification acts from the next packet on")
	p.sent(7, 20_000, 10_300)
	assert.EqualValues(t, 35, p.release(7), "20 + 10.3 * 1.5")
	p.sent(7, 35_000, 10_400)
	assert.EqualValues(t, 51, p.release(7), "the 0.45 of a cycle by which it started early is carried over")

	p.notified(7, 60_000)
	p.sent(7, 100_000, 10_000)
	assert.EqualValues(t, 140, p.release(7))
	assert.Zero(t, p.release(8), "another queue pair")

	p.sent(7, 2_000_000, 10_000)
	assert.Empty(t, p.throttles, "one that is back at full rate takes no memory")
}

func TestMarksShareANotificationThatStillWaits(t *testing.T) {
	s := newSet(t, oneControlledSender, Options{})
	sender, sink := &s.adapters[0], &s.adapters[1]
	var data, cnp packet.Packet
	sender.Advance(0)
	sender.Take(0, 0, 0, &data)
	data.Flags |= packet.FECN
	for range 3 {
		sink.Deliver(100, units.Cycle(100).Tick(), &data)
	}
	require.Equal(t, units.Cycle(100), sink.offer.Next)
	sink.Advance(150)
	require.Equal(t, units.Bytes(26), sink.offer.Length[0])
	sink.Take(150, 0, units.Cycle(150).Tick(), &cnp)
	assert.Zero(t, sink.offer.Ready)
	assert.Equal(t, []units.LID{data.DLID, data.SLID}, []units.LID{cnp.SLID, cnp.DLID})

	sender.Deliver(200, units.Cycle(200).Tick(), &cnp)
	assert.Equal(t, Notices{Marks: 3, Notifications: 1, Sent: 1, Indices: 1, Peak: 6}, s.Notices(0))
	assert.Equal(t, units.Never, sender.offer.Next, "the timer wakes nobody")
}
