package flowfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/internal/units"
)

func TestBitsAreNotBytes(t *testing.T) {
	read := func(title, rows string) (*Table, *Remark) {
		return Read([]byte("start_us,source,destination," + title + "\n" + rows))
	}
	for _, c := range []struct {
		title, rows string
		want        units.Bytes
	}{
		{"Size (Mbit)", "0,0,1,8", 1_000_000}, {"Size in bits", "0,0,1,512", 64}, {"sizeKbit", "0,0,1,8", 1000},
		{"size", "0,0,1,8 Mbit", 1_000_000}, {"size", "us,,,Gbit\n0,0,1,0.5", 62_500_000},
		{"Size (MiB)", "0,0,1,8", 8 * units.MiB}, {"size_mb", "0,0,1,8", 8 * units.MiB}, {"SIZE IN BYTES", "0,0,1,8", 8},
	} {
		table, bad := read(c.title, c.rows)
		require.Nil(t, bad, c.title)
		assert.Equal(t, c.want, table.Flows[0].Size, c.title)
	}
	for _, c := range [][3]string{
		{"Size (Mb)", "0,0,1,8", "bits or bytes"}, {"sizeKb", "0,0,1,8", "bits or bytes"}, {"size [b]", "0,0,1,8", "bits or bytes"},
		{"size", "0,0,1,8Gb", "bits or bytes"}, {"size", "us,,,Mb\n0,0,1,8", "bits or bytes"},
		{"Size (Mb),length", "0,0,1,8,1", "bits or bytes"}, {"size_bits", "0,0,1,12", "not a whole number of bytes"},
	} {
		_, bad := read(c[0], c[1])
		require.NotNil(t, bad, c)
		assert.Contains(t, bad.Problem, c[2], c)
	}
}
