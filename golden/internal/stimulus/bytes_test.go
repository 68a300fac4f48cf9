package stimulus

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheSumLeavesOutTheVLAndTheVCRC(t *testing.T) {
	want := Sum([]byte{0x01, 1, 2, 3, 4, 5, 6, 7, 0xab, 0xcd})
	assert.Equal(t, want, Sum([]byte{0xf1, 1, 2, 3, 4, 5, 6, 7, 0, 0}))
	assert.NotEqual(t, want, Sum([]byte{0x02, 1, 2, 3, 4, 5, 6, 7, 0xab, 0xcd}))
	assert.NotEqual(t, want, Sum([]byte{0x01, 1, 2, 3, 4, 5, 6, 8, 0xab, 0xcd}))
}
