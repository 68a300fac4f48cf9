package buffers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ibchip/ibchip/buffers"
)

func TestCreditIsTheSameAtEveryCounterValue(t *testing.T) {
	for sent := range buffers.Counter(4096) {
		for _, room := range []buffers.Blocks{0, 1, 64, 65, 2047, 2048} {
			c := buffers.Credit{FCTBS: sent, FCCL: (sent + buffers.Counter(room)) % 4096}
			for _, n := range []buffers.Blocks{1, 65, 128} {
				if c.Covers(n) != (n <= room) {
					require.Failf(t, "wrong answer", "%+v covers %d blocks: %t", c, n, c.Covers(n))
				}
			}
		}
	}
}

func TestCountersWrapAt12Bits(t *testing.T) {
	c := buffers.Credit{FCTBS: 4090}
	c.Spend(65)
	assert.EqualValues(t, 59, c.FCTBS)

	b := buffers.NewInput(100)
	for range 64 {
		b.Accept(65)
		b.Release(65)
	}
	assert.EqualValues(t, 64, b.ABR())
	assert.EqualValues(t, 164, b.Advertise())
}

func TestFirstCreditStopsAtTheLimit(t *testing.T) {
	for capacity, want := range map[buffers.Blocks]buffers.Counter{0: 0, 2047: 2047, 2048: 2048, 2049: 2048, 1 << 21: 2048} {
		b := buffers.NewInput(capacity)
		assert.Zero(t, b.Pending())
		assert.Equal(t, want, b.Advertise(), "%d blocks", capacity)
	}
}

func TestOnlyALargeBufferTopsUpOnArrival(t *testing.T) {
	for capacity, want := range map[buffers.Blocks]buffers.Blocks{1024: 0, 2048: 0, 2058: 10, 4096: 65} {
		b := buffers.NewInput(capacity)
		b.Accept(65)
		assert.Equal(t, want, b.Pending(), "arrival in %d blocks", capacity)
		b.Release(65)
		assert.EqualValues(t, 65, b.Pending(), "release in %d blocks", capacity)
	}
}

func TestTheLimitDoesNotCapOccupancy(t *testing.T) {
	b := buffers.NewInput(10_000)
	for c := (buffers.Credit{FCCL: b.Advertise()}); c.Covers(50); c.FCCL = b.Advertise() {
		c.Spend(50)
		require.True(t, b.Accept(50))
	}
	assert.EqualValues(t, 10_000, b.Used())
}

func TestAnOverrunCountsOnlyWhenItIsRepaired(t *testing.T) {
	b := buffers.NewInput(100)
	assert.True(t, b.Accept(65))
	assert.False(t, b.Accept(36))
	assert.EqualValues(t, 65, b.Used())
	assert.EqualValues(t, 65, b.ABR())
	assert.Zero(t, b.Pending())
	b.Repair(36)
	assert.EqualValues(t, 101, b.ABR())
	assert.EqualValues(t, 101+35, b.Advertise())
	assert.True(t, b.Accept(35), "an exact fit")
}

// loop is one VL's credit loop, beside counters that never wrap.
type loop struct {
	credit                                    buffers.Credit
	input                                     buffers.Input
	capacity, used, sent, received, told, due int
	wire, stored                              []buffers.Blocks
	updates                                   []update
}

type update struct {
	fccl  buffers.Counter
	limit int
}

func (l *loop) limit() int { return l.received + min(l.capacity-l.used, 2048) }

func (l *loop) send(t *rapid.T, n buffers.Blocks) {
	covered := l.credit.Covers(n)
	if covered != (l.sent+int(n) <= l.told) {
		t.Fatalf("covers %d blocks: %t, with %d sent and a limit of %d", n, covered, l.sent, l.told)
	}
	if covered {
		l.credit.Spend(n)
		l.sent, l.wire = l.sent+int(n), append(l.wire, n)
	}
}

func (l *loop) arrive(t *rapid.T, packets int) {
	for ; packets > 0 && len(l.wire) > 0; packets-- {
		n := l.wire[0]
		if !l.input.Accept(n) {
			t.Fatalf("a packet of %d blocks had credit and no room", n)
		}
		l.wire, l.stored = l.wire[1:], append(l.stored, n)
		l.received, l.used = l.received+int(n), l.used+int(n)
	}
}

func (l *loop) release(packets int) {
	for ; packets > 0 && len(l.stored) > 0; packets-- {
		l.input.Release(l.stored[0])
		l.used, l.stored = l.used-int(l.stored[0]), l.stored[1:]
	}
}

// advertise sends an update, and lets all but the newest few reach the sender.
func (l *loop) advertise(inFlight int) {
	l.due = l.limit()
	l.updates = append(l.updates, update{l.input.Advertise(), l.due})
	for ; len(l.updates) > inFlight; l.updates = l.updates[1:] {
		l.credit.FCCL, l.told = l.updates[0].fccl, l.updates[0].limit
	}
}

func TestCreditLoopAgreesWithUnboundedCounters(t *testing.T) {
	wraps := 0
	rapid.Check(t, func(t *rapid.T) {
		l := loop{capacity: rapid.SampledFrom([]int{2048, 2049, 2047, 5000, 1024, 128}).Draw(t, "capacity")}
		l.input = buffers.NewInput(buffers.Blocks(l.capacity))
		l.advertise(0)
		burst := rapid.IntRange(0, 200)
		for range 60 {
			n := buffers.Blocks(129 - rapid.IntRange(1, 128).Draw(t, "short by"))
			for range burst.Draw(t, "sent") {
				l.send(t, n)
			}
			l.arrive(t, burst.Draw(t, "arrived"))
			l.release(burst.Draw(t, "released"))
			require.Equal(t, [3]int{l.used, l.received % 4096, l.limit() - l.due},
				[3]int{int(l.input.Used()), int(l.input.ABR()), int(l.input.Pending())})
			l.advertise(rapid.IntRange(0, 3).Draw(t, "updates in flight"))
		}
		wraps += l.sent / 4096
	})
	assert.Positive(t, wraps)
}
