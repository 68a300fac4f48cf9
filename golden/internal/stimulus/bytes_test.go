package stimulus

import (
	"hash/crc32"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheSumLeavesOutTheVLAndTheVCRC(t *testing.T) {
	for first := range 256 {
		want := crc32.ChecksumIEEE([]byte{byte(first) & 0xf, 1, 2, 3, 4, 5, 6, 7})
		assert.Equal(t, want, Sum([]byte{byte(first), 1, 2, 3, 4, 5, 6, 7, 0xab, 0xcd}))
	}
}
