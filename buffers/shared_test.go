package buffers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ibchip/ibchip/buffers"
)

const sharedBlock = 64

// borrower is a VL with a sender that knows of all credit at once.
type borrower struct {
	input  buffers.Input
	loan   buffers.Loan
	credit buffers.Credit
	held   []buffers.Blocks
}

// The link's round trip is an epoch, and holds loopPackets of 10 blocks or more.
const (
	epochCycles = 100
	loopPackets = 20
)

func flowOf(n buffers.Blocks) buffers.Flow {
	return buffers.Flow{Packet: n, Loop: min(loopPackets*max(n, 10), buffers.CreditLimit)}
}

func newBorrower(reserve buffers.Blocks, port, chip *buffers.Shared) *borrower {
	b := &borrower{input: buffers.NewInput(reserve)}
	b.loan = buffers.NewLoan(&b.input, buffers.LoanConfig{Port: port, Chip: chip, Block: sharedBlock, Epoch: epochCycles, Longest: flowOf(reserve)})
	return b
}

func noPool() *buffers.Shared { return buffers.NewShared(buffers.SharedConfig{}) }

func (b *borrower) available() int { return int((b.input.Advertise() - b.credit.FCTBS) % 4096) }

func (b *borrower) send(t require.TestingT, n buffers.Blocks, epoch int64) bool {
	b.credit.FCCL = b.input.Advertise()
	if !b.credit.Covers(n) {
		return false
	}
	b.credit.Spend(n)
	b.held = append(b.held, n)
	require.True(t, b.loan.Accept(buffers.Cycle(epoch*epochCycles), flowOf(n)), "a packet with credit overran")
	return true
}

func (b *borrower) release(epoch int64) {
	b.loan.Release(buffers.Cycle(epoch*epochCycles), b.held[0])
	b.held = b.held[1:]
}

func TestABlockedVLStopsAtItsLimit(t *testing.T) {
	none := buffers.SharedConfig{}
	for want, pools := range map[buffers.Blocks][2]buffers.SharedConfig{
		10 + 300:        {{Size: 1000 * sharedBlock, Cap: 300 * sharedBlock}, none},
		10 + 500:        {{Size: 1000 * sharedBlock, Alpha: 1024}, none},
		10 + 800:        {none, {Size: 1000 * sharedBlock, Alpha: 4096}},
		10 + 100 + 4000: {{Size: 100 * sharedBlock, Cap: 1 << 20}, {Size: 8000 * sharedBlock, Alpha: 1024}},
	} {
		b := newBorrower(10, buffers.NewShared(pools[0]), buffers.NewShared(pools[1]))
		for b.send(t, 10, 0) {
		}
		assert.Equal(t, want, b.input.Used())
	}
}

func TestASparseFlowStrandsLittle(t *testing.T) {
	pool := buffers.NewShared(buffers.SharedConfig{Size: 1 << 20, Cap: 1 << 20})
	b := newBorrower(65, pool, noPool())
	for epoch := int64(0); epoch < 500; epoch += 5 {
		require.True(t, b.send(t, 2, epoch))
		b.release(epoch)
	}
	assert.EqualValues(t, 2*sharedBlock, pool.Lent())
}

func TestAVLKeepsOneCreditLoopWhileItIsBusy(t *testing.T) {
	b := newBorrower(10, buffers.NewShared(buffers.SharedConfig{Size: 1 << 20, Cap: 1 << 20}), noPool())
	for range 100 {
		require.True(t, b.send(t, 10, 0))
		b.release(0)
	}
	assert.Equal(t, loopPackets*10, b.available())

	for range 5 {
		require.True(t, b.send(t, 10, 1000))
		b.release(1000)
	}
	assert.Equal(t, (loopPackets-1)*10, b.available(), "a pause costs one packet")

	for epoch := int64(1005); epoch < 1200; epoch += 5 {
		require.True(t, b.send(t, 10, epoch))
		b.release(epoch)
	}
	assert.Equal(t, 20, b.available(), "a trickle gives the rest back")
}

func TestPartOfAPacketIsLeftToAVLThatIsShort(t *testing.T) {
	pool := buffers.NewShared(buffers.SharedConfig{Size: 8 * sharedBlock, Cap: 1 << 20})
	a, b := newBorrower(14, pool, noPool()), newBorrower(17, pool, noPool())
	pass := func(vls ...*borrower) {
		for _, vl := range vls {
			require.True(t, vl.send(t, 10, 0))
			vl.release(0)
		}
	}
	pass(a, a)
	assert.Equal(t, 14+8, a.available(), "alone, it takes all")
	pass(b, a)
	assert.Equal(t, 20, a.available())
}

func TestNoVLYieldsToOneThatCouldNotUseIt(t *testing.T) {
	pool := buffers.NewShared(buffers.SharedConfig{Size: 8 * sharedBlock, Cap: 1 << 20})
	a, b := newBorrower(14, pool, noPool()), newBorrower(10, pool, noPool())
	for _, vl := range []*borrower{a, b, a} {
		require.True(t, vl.send(t, 10, 0))
		vl.release(0)
	}
	assert.Equal(t, 14+8, a.available())
}

func TestALateVLGetsItsShareWithinAPacket(t *testing.T) {
	for _, config := range []buffers.SharedConfig{{Size: 160 * sharedBlock, Cap: 1 << 20}, {Size: 160 * sharedBlock, Alpha: 64 * 1024}} {
		pool := buffers.NewShared(config)
		first, late := newBorrower(10, pool, noPool()), newBorrower(10, pool, noPool())
		for step := range int64(200) {
			for _, b := range []*borrower{first, late}[:1+step/100] {
				require.True(t, b.send(t, 10, step/10))
				b.release(step / 10)
			}
		}
		assert.InDelta(t, first.available(), late.available(), 10, "%+v", config)
		assert.GreaterOrEqual(t, pool.Lent(), config.Size-2*10*sharedBlock, "%+v", config)
	}
}

func TestOnlyASurplusIsLentAheadOfTraffic(t *testing.T) {
	const gap = (loopPackets - 1) * 10
	for size, want := range map[buffers.Bytes]int{gap: 0, 2 * gap: 0, 6 * gap: gap / 2, 10 * gap: gap, 1000 * gap: gap} {
		pool := buffers.NewShared(buffers.SharedConfig{Size: size * sharedBlock, Alpha: 4096})
		vls := []*borrower{newBorrower(10, noPool(), pool), newBorrower(10, noPool(), pool)}
		for _, b := range vls {
			b.loan.Start()
			assert.Equal(t, 10+want, b.available(), "a pool of %d blocks", size)
		}
	}
}

func TestPoolsAreNeverOverdrawnAndCreditNeverFalls(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func() buffers.SharedConfig {
			return buffers.SharedConfig{
				Size:  buffers.Bytes(rapid.IntRange(0, 40_000).Draw(t, "size")),
				Cap:   buffers.Bytes(rapid.SampledFrom([]int{0, 0, 1000, 30_000}).Draw(t, "cap")),
				Alpha: rapid.Int64Range(1, 16*1024).Draw(t, "alpha"),
			}
		}
		const reserve = 70
		portConfig, chipConfig := draw(), draw()
		port, chip := buffers.NewShared(portConfig), buffers.NewShared(chipConfig)
		vls := []*borrower{newBorrower(reserve, port, chip), newBorrower(reserve, port, chip), newBorrower(reserve, port, chip)}
		for _, b := range vls {
			b.loan.Start()
		}
		for step, choice := range rapid.SliceOfN(rapid.IntRange(0, 3*100-1), 100, 300).Draw(t, "steps") {
			b, n, epoch := vls[choice%3], choice/3+1, int64(step/16)
			credit := b.available()
			if n > 65 && len(b.held) > 0 {
				b.release(epoch)
			} else if b.send(t, buffers.Blocks(n), epoch) {
				credit -= n
			}
			require.GreaterOrEqual(t, b.available(), max(credit, reserve-int(b.input.Used())))
			promised := 0
			for _, b := range vls {
				promised += max(int(b.input.Used())+b.available()-reserve, 0) * sharedBlock
			}
			require.EqualValues(t, promised, port.Lent()+chip.Lent())
			require.LessOrEqual(t, port.Lent(), portConfig.Size)
			require.LessOrEqual(t, chip.Lent(), chipConfig.Size)
		}
	})
}

func init() {
	buffers.Register("greedy", func(buffers.SharedConfig, buffers.VL, buffers.Bytes) buffers.Bytes { return 1 << 40 })
	buffers.Register("VL3 only", func(_ buffers.SharedConfig, vl buffers.VL, free buffers.Bytes) buffers.Bytes {
		return free * (buffers.Bytes(vl) - 2) * (4 - buffers.Bytes(vl))
	})
}

func TestARegisteredPolicyCannotOverdrawItsPool(t *testing.T) {
	for policy, want := range map[string]buffers.Blocks{"greedy": 10 + 100, "VL3 only": 10} {
		config := buffers.SharedConfig{Size: 100 * sharedBlock, Policy: policy}
		b := newBorrower(10, buffers.NewShared(config), noPool())
		for b.send(t, 10, 0) {
		}
		assert.Equal(t, want, b.input.Used(), policy)
		assert.Equal(t, config.Size, config.Most(sharedBlock), policy)
	}
}
