package buffers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/buffers"
)

func TestEgressIsOpenWhileTheLongestPacketFits(t *testing.T) {
	e := buffers.NewEgress(1000, 400)
	e.Take(600)
	assert.True(t, e.Open())
	e.Take(1)
	assert.False(t, e.Open())
	e.Vacate(600)
	assert.True(t, e.Open())
	assert.EqualValues(t, 1, e.Used())
}

func TestASmallEgressIsOpenOnlyWhenEmpty(t *testing.T) {
	e := buffers.NewEgress(300, 400)
	assert.True(t, e.Open())
	e.Take(1)
	assert.False(t, e.Open())
}
