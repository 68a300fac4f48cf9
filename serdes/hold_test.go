package serdes_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/serdes"
)

func TestAHeldWireKeepsItsFraction(t *testing.T) {
	w := serdes.NewWire(serdes.Rate{Bits: 600e9, Seconds: 11}, 1e9) // a byte takes 146⅔ ticks
	w.Send(0, 1)
	w.Hold(1000)
	head, tail := w.Send(0, 2)
	assert.Equal(t, [2]serdes.Tick{1147, 1440}, [2]serdes.Tick{head, tail})
}
