package stimulus

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/internal/units"
)

func TestTheSuggestedRunIsNoLongerThanWhatFits(t *testing.T) {
	assert.ErrorContains(t, tooLong(52858*units.Nanosecond), "--set run.warmup=0 --set run.duration=52us")
	assert.ErrorContains(t, tooLong(900*units.Nanosecond), "run.duration=900ns")
}
