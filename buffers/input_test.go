package buffers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/buffers"
)

func TestPassIsAcceptAndRelease(t *testing.T) {
	for _, capacity := range []buffers.Blocks{100, 3000} {
		passed, released := buffers.NewInput(capacity), buffers.NewInput(capacity)
		assert.True(t, passed.Pass(65))
		assert.True(t, released.Accept(65))
		released.Release(65)
		assert.False(t, passed.Pass(capacity+1))
		assert.Equal(t, released, passed)
	}
}

func TestRepairReturnsLostCreditAndTakesNoRoom(t *testing.T) {
	b := buffers.NewInput(100)
	b.Repair(65)
	assert.EqualValues(t, 0, b.Used())
	assert.EqualValues(t, 65, b.ABR())
	assert.EqualValues(t, 165, b.Advertise())
}
