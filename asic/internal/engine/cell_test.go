package engine

import (
	"math/bits"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
)

func TestHotStateFillsWholeCacheLines(t *testing.T) {
	if bits.UintSize < 64 {
		t.Skip("pointers are shorter here")
	}
	assert.EqualValues(t, 128, unsafe.Sizeof(cell{}))
	assert.EqualValues(t, 64, unsafe.Sizeof(lane{}))
	assert.EqualValues(t, 128, unsafe.Sizeof(outputLane{}))
}
