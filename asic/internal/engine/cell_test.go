package engine

import (
	"math/bits"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
)

func TestACellFillsTwoCacheLines(t *testing.T) {
	if bits.UintSize < 64 {
		t.Skip("pointers are shorter here")
	}
	assert.EqualValues(t, 128, unsafe.Sizeof(cell{}))
}
