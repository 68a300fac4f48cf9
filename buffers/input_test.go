package buffers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/buffers"
)

func TestStoreIsAcceptWithinTheCreditLimit(t *testing.T) {
	stored, accepted := buffers.NewInput(100), buffers.NewInput(100)
	assert.True(t, stored.Store(65))
	assert.True(t, accepted.Accept(65))
	assert.False(t, stored.Store(36))
	assert.Equal(t, accepted, stored)
}

func TestRepairReturnsLostCreditAndTakesNoRoom(t *testing.T) {
	b := buffers.NewInput(100)
	b.Repair(65)
	assert.EqualValues(t, 0, b.Used())
	assert.EqualValues(t, 65, b.ABR())
	assert.EqualValues(t, 165, b.Advertise())
}
