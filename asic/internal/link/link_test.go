package link_test

import (
	"math/bits"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/link/linktest"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// cable returns a switch port and the host port at its far end.
func cable(l sim.Link, outages ...sim.Interval) (sender, receiver *link.Port) {
	g, _ := linktest.NewGroup(1, false)
	a, b := linktest.Ends(l, 1)
	a.Outages, b.Outages = outages, outages
	sender, receiver = new(link.Port), new(link.Port)
	sender.Init(g, a)
	receiver.Init(g, b)
	sizes := &linktest.Settings().Input
	link.NewCredits(sender, sizes, sizes)
	link.NewCredits(receiver, sizes, sizes)
	link.Join(sender, receiver)
	return sender, receiver
}

func send(p *link.Port, now units.Cycle, length units.Bytes) *link.Transit {
	d := linktest.Packet(p.Group, 0, length)
	p.Send(now, d)
	return &d.Value
}

func canSend(p *link.Port, now units.Cycle, length units.Bytes) bool {
	return p.Arbitrate(now, 1, &[16]units.Bytes{length}) != 0
}

func advertise(t *testing.T, p *link.Port, now units.Cycle) link.Message {
	t.Helper()
	require.LessOrEqual(t, p.ControlAt, now)
	m, due := p.Flow.NextControl(now)
	require.True(t, due)
	p.SendControl(now, m)
	return m
}

func TestADescriptorFillsTwoCacheLines(t *testing.T) {
	if bits.UintSize == 64 {
		assert.EqualValues(t, 128, unsafe.Sizeof(link.Descriptor{}))
	}
}

func TestAHostSeesAPacketByItsTailAndASwitchByItsHeader(t *testing.T) {
	sender, receiver := cable(linktest.Link())
	assert.EqualValues(t, 5+100+10, send(sender, 5, 100).Due)
	assert.Equal(t, [2]units.Cycle{105, 115}, [2]units.Cycle{sender.FreeAt, receiver.ReceiveAt})
	assert.EqualValues(t, 5+8+10, send(receiver, 5, 100).Due)
	assert.EqualValues(t, 23, sender.Group.Calendar.Next())
}

func TestASenderStallsUntilTheUpdateArrives(t *testing.T) {
	sender, receiver := cable(linktest.Link())
	for now := units.Cycle(0); now < 400; now += 200 { // 4 of its 8 blocks each
		require.True(t, canSend(sender, now, 200))
		send(sender, now, 200)
		require.True(t, receiver.Flow.Store(now+210, 0, 200))
	}
	assert.False(t, canSend(sender, 400, 1))
	assert.True(t, sender.Flow.Starved(0, 1, receiver.Flow))

	receiver.Flow.Free(500, 0, 200)
	assert.False(t, sender.Flow.Starved(0, 1, receiver.Flow))
	assert.Equal(t, link.Message{FCCL: 12}, advertise(t, receiver, 500))
	assert.False(t, canSend(sender, 500+6+10-1, 200))
	assert.True(t, canSend(sender, 500+6+10, 200))

	s := sender.Report(meter.Window{End: 600, Now: 600})
	assert.Equal(t, [2]int64{116, 116}, [2]int64{int64(s.Lanes[0].CreditStall), int64(s.Counters.PortXmitWait)})
}

func TestAnOverrunCountsWithTheNextUpdateAfterIt(t *testing.T) {
	sender, receiver := cable(linktest.Link())
	sender.SendControl(0, link.Message{VL: 1, FCCL: 8}) // it has arrived before the overrun, and is not yet read
	require.False(t, receiver.Flow.Store(100, 1, 513))
	sender.SendControl(100, link.Message{VL: 0, FCCL: 8})
	receiver.Flow.Read(199)
	assert.Equal(t, units.Never, receiver.ControlAt)

	sender.SendControl(200, link.Message{VL: 1, FCCL: 8})
	receiver.Flow.Read(216)
	assert.Equal(t, link.Message{VL: 1, FCCL: 8 + 9}, advertise(t, receiver, 216))
	assert.EqualValues(t, 9, receiver.Counters.PortRcvRepairedBlocks)
}

func TestALittleCreditWaitsForTheTimerAndEnoughDoesNot(t *testing.T) {
	_, receiver := cable(linktest.Link())
	receiver.Flow.Pass(100, 1, 64)
	receiver.Flow.Pass(110, 0, 3*64)
	assert.EqualValues(t, 150, receiver.ControlAt)
	receiver.Flow.Pass(120, 0, 64)
	assert.Equal(t, link.Message{VL: 0, FCCL: 12}, advertise(t, receiver, 120))
	assert.Equal(t, link.Message{VL: 1, FCCL: 9}, advertise(t, receiver, 150))
	assert.Equal(t, units.Never, receiver.ControlAt)
}

func TestAPortAsksOnlyWhenItMayLackCredit(t *testing.T) {
	g, _ := linktest.NewGroup(1, false)
	config, _ := linktest.Ends(linktest.Link(), 1)
	var p link.Port
	p.Init(g, config)
	sizes := [16]units.Bytes{(128 + 2) * 64} // the longest packet of all, and two blocks
	link.NewCredits(&p, &sizes, &sizes)
	require.True(t, canSend(&p, 0, 64))
	for now := range units.Cycle(3) {
		assert.False(t, p.MustAsk.Has(0))
		send(&p, 100*now, 64)
	}
	assert.True(t, p.MustAsk.Has(0))
}

func TestManyUpdatesOnALongCableAreEachReadOnTime(t *testing.T) {
	l := linktest.Link()
	l.Cable = 900 * units.Nanosecond
	sender, receiver := cable(l)
	for i := range units.Cycle(50) {
		receiver.Flow.Pass(10*i, 0, 256)
		advertise(t, receiver, 10*i)
	}
	for i := range 50 {
		sender.Flow.Read(units.Cycle(10*i + 906))
		require.EqualValues(t, 8+4*(i+1), sender.Flow.(*link.Credits).Credit(0).FCCL)
	}
}

func TestWithheldCreditGoesWhenItsTimeIsOver(t *testing.T) {
	_, receiver := cable(linktest.Link())
	receiver.Flow.(*link.Credits).Withhold(0, []sim.Withhold{{VLs: 1, Until: 300}})
	receiver.Flow.Pass(100, 0, 256)
	_, due := receiver.Flow.NextControl(100)
	assert.False(t, due)
	assert.EqualValues(t, 300, receiver.ControlAt)
}

func TestAnOutageHarmsByHowMuchHasArrivedAndTheCreditIsRepaired(t *testing.T) {
	for start, want := range map[units.Cycle]packet.Flags{111: 0, 110: packet.BadCRC, 19: packet.BadCRC, 18: packet.Cut} {
		sender, _ := cable(linktest.Link(), sim.Interval{From: start, Until: 200})
		assert.Equal(t, want, send(sender, 0, 100).Flags, "from cycle %d", start)
	}

	sender, receiver := cable(linktest.Link(), sim.Interval{From: 5, Until: 200})
	send(sender, 0, 100)
	for _, now := range []units.Cycle{5, 200} {
		require.Equal(t, now, sender.NextChange())
		sender.ChangeState(now)
	}
	receiver.ReceiveAt = units.Never
	advertise(t, sender, 200)
	assert.EqualValues(t, 216, receiver.ReceiveAt)
	receiver.Flow.Read(216)
	assert.EqualValues(t, 2, receiver.Counters.PortRcvRepairedBlocks)
}

func TestAPacketThatAnErrorHitsIsFollowedByAKeepAlive(t *testing.T) {
	l := linktest.Link()
	l.Errors = sim.Errors{Unit: 1, KeepAlive: 300} // every bit is wrong
	sender, _ := cable(l)
	assert.Equal(t, packet.BadCRC|packet.BadHeader, send(sender, 10, 100).Flags)
	assert.EqualValues(t, 300, sender.ControlAt)
}

func TestALoanIsMeasuredInItsPool(t *testing.T) {
	port, _ := cable(linktest.Link())
	credits, pool := port.Flow.(*link.Credits), link.NewPool(sim.Pool{Size: 4096, Cap: 256})
	credits.Borrow(link.NewPool(sim.Pool{}), pool)
	credits.StartLoans()
	for range 3 {
		assert.True(t, credits.Store(0, 0, 256))
	}
	assert.False(t, credits.Store(0, 0, 256), "it is beyond the reserve and the cap")
	assert.GreaterOrEqual(t, pool.Report(meter.Window{End: 10, Now: 10}).Peak, units.Bytes(256))
}
