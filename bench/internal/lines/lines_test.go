package lines

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/ibchip/ibchip/internal/units"
)

func gzipped(t *testing.T, text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return b.String()
}

func read(text string) (map[int]string, error) {
	f, got := File{Name: "f"}, map[int]string{}
	err := f.Each(strings.NewReader(text), units.MiB, func(line string) error { got[f.Line] = line; return nil })
	return got, err
}

func TestFilesReadAlikeHoweverSaved(t *testing.T) {
	const text = " één \r\n\r\ntwo"
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "één\r\rtwo\r", "\x1b[1méén\x1b[0m\r\r\n\n\u00a0two", "\ufeff" + text, little, big, gzipped(t, little), gzipped(t, "één\n") + gzipped(t, "\n\ufefftwo\n")} {
		got, err := read(saved)
		require.NoError(t, err)
		assert.Equal(t, map[int]string{1: "één", 3: "two"}, got)
	}
}

func TestLimits(t *testing.T) {
	whole := gzipped(t, "one\ntwo\n")
	for want, text := range map[string]string{
		"more than 1 MiB":                gzipped(t, strings.Repeat("# a comment\n", 100_000)),
		"f:2: the line is longer":        gzipped(t, "a\n"+strings.Repeat("x", 1<<17)),
		"lines are empty or foreign":     strings.Repeat("\n", maxUseless+1),
		"f: cannot be read to its end (": whole[:len(whole)-4],
	} {
		_, err := read(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestABannerHidesNoOtherWarning(t *testing.T) {
	f := File{Name: "f"}
	for f.Line = 1; f.Line <= 100; f.Line++ {
		f.Skip("\x1b[2J")
	}
	f.Warnf("worse")
	got := f.Warnings()
	assert.Equal(t, `f:1: skipped a foreign line: "\x1b[2J"`, got[0])
	assert.Equal(t, []string{"f:101: worse", "f: 80 more warnings are not shown"}, got[MaxWarnings:])
}
