package text

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/internal/units"
)

func TestDecoding(t *testing.T) {
	for saved, want := range map[string]string{
		"":                      "",
		"5µs":                   "5µs",
		"\ufeff5µs":             "5µs",
		"\xff\xfe5\x00\xb5\x00": "5µ",
		"\xfe\xff\x005\x00\xb5": "5µ",
		"5\xb5s":                "5\xb5s",
		"\ufeff5\xb5s":          "5\xb5s",
		"cut \xc2":              "cut \xc2",
		"\xff\xfe5\x00\xb5":     "5\ufffd",
	} {
		assert.Equal(t, want, string(Decode([]byte(saved))))
		r, err := NewReader(iotest.OneByteReader(strings.NewReader(saved)))
		require.NoError(t, err)
		streamed, err := io.ReadAll(r)
		require.NoError(t, err)
		assert.Equal(t, want, string(streamed))
	}
	assert.True(t, Garbled(string(Decode([]byte("5\xb5s")))))
	assert.False(t, Garbled("5µs"))
	long := bytes.Repeat([]byte("µ\xb5"), 10_000)
	assert.Equal(t, long, Decode(long))
}

func TestLineEnds(t *testing.T) {
	scanner := bufio.NewScanner(iotest.OneByteReader(strings.NewReader("a\nb\r\nc\r\rd\r\r\ne\r")))
	scanner.Split(ScanLines)
	var lines []string
	for scanner.Scan() {
		lines = append(lines, scanner.Text())
	}
	assert.Equal(t, []string{"a", "b", "c", "", "d", "e"}, lines)
}

func TestFigures(t *testing.T) {
	for _, c := range [][2]string{
		{"0 ns", Duration(0.004)}, {"1.00 µs", Duration(999.6)}, {"12.5 Mb/s", Rate(0.0125)},
		{"64 KiB", Size(64 * units.KiB)}, {"64.0 KiB", Size(64*units.KiB + 1)}, {"64.0 KiB", RoughSize(64 * units.KiB)},
		{"4122 B", ExactSize(4122)}, {"1,234,567", Count(1234567)},
		{"<0.01%", Percent(1e-9)}, {"97.5%", Percent(0.975)}, {"99.6%", RoughPercent(0.996)}, {"50%", RoughPercent(0.5)},
	} {
		assert.Equal(t, c[0], c[1])
	}
}
