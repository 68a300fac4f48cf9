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

func newBorrower(reserve buffers.Blocks, port, chip *buffers.Shared) *borrower {
	b := &borrower{input: buffers.NewInput(reserve)}
	b.loan = buffers.NewLoan(&b.input, sharedBlock, port, chip)
	return b
}

func (b *borrower) available() int { return int((b.input.Advertise() - b.credit.FCTBS) % 4096) }

func (b *borrower) send(t require.TestingT, n buffers.Blocks, epoch int64) bool {
	if b.credit.FCCL = b.input.Advertise(); !b.credit.Covers(n) {
		return false
	}
	b.credit.Spend(n)
	b.held = append(b.held, n)
	require.True(t, b.loan.Accept(n, epoch), "a packet with credit overran")
	return true
}

func (b *borrower) release(epoch int64) {
	b.loan.Release(b.held[0], epoch)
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
	b := newBorrower(65, pool, buffers.NewShared(buffers.SharedConfig{}))
	for epoch := int64(0); epoch < 500; epoch += 5 {
		require.True(t, b.send(t, 2, epoch))
		b.release(epoch)
	}
	assert.EqualValues(t, 2*sharedBlock, pool.Lent())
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
