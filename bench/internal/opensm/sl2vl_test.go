package opensm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/internal/units"
)

func FuzzVLDump(f *testing.F) {
	const row = " : 0  1  2  3  4  5  6  7  0  1  2  3  4  5  6  15\n"
	f.Add("Switch 0x0002c90300a1b2c3, base LID 2, \"leaf\"\n#in out\n0   1  " + row + "36  2  " + row)
	f.Add("Channel Adapter 0x11, base LID 1, \"node mlx5_0\"\n0   0  " + row)
	f.Fuzz(func(t *testing.T, text string) {
		_, err := ReadVLDump("dump", strings.NewReader(text), func(row VLRow) string {
			for _, vl := range row.Table {
				assert.LessOrEqual(t, vl, units.VL15)
			}
			return ""
		})
		if err != nil {
			assert.True(t, strings.HasPrefix(err.Error(), "dump"), "%v does not name the file", err)
		}
	})
}
