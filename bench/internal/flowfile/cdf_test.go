package flowfile

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var means = map[string]float64{
	"0 0\n1000 50\n9000 100\n":                 2750,
	"size,cdf\r\n0,0\r\n1000,0.5\r\n9e3,1\r\n": 2750,
	"Size (KiB);Share\n0;0\n1;50,0 %\n9;100 %": 2816,
	"0\t0 # start\n1 KiB\t0,500\n9 KiB\t1,000": 2816,
	"4096 100":                        4096,
	"100 25\n200 25\n200 50\n203 100": 25 + 50 + 100.75,
}

func TestDistributionsKeepTheirMean(t *testing.T) {
	for text, want := range means {
		d, bad := ReadCDF([]byte(text))
		require.Nil(t, bad, text)
		var mean float64
		for _, s := range d.Shares {
			mean += float64(s.Size) * s.Part
		}
		assert.InDelta(t, want, mean, 0.01, text)
	}
}

func TestDistributionsAreInterpolated(t *testing.T) {
	d, bad := ReadCDF([]byte("0 0\n1000 50\n9000 100"))
	require.Nil(t, bad)
	var below float64
	for _, s := range d.Shares {
		below += s.Part
		size := float64(s.Size)
		require.InDelta(t, min(size/2000, 0.5+(size-1000)/16000), below, 0.0005, s)
	}
}

func TestRefusalsOfDistributions(t *testing.T) {
	for text, want := range map[string]string{
		"":                     "0: it has no sizes",
		"0 0\n1000 50":         `2: the cumulative share ends at "50"`,
		"0 0%\n1000 1%":        "ends at",
		"10 60\n20 40\n30 100": "2: the size or the cumulative share is below",
		"20 40\n10 100":        "2: the size or",
		"6 1 0\n9 1 1":         "1: \"6 1 0\" is not a size and",
		"0 0\n3e9 100":         "the largest message",
		"0 0\nmany 100":        `2: the size "many"`,
		"NaN 0\n10 100":        `1: the size "NaN"`,
		"0 0\n10 -1":           "2: the cumulative share",
		"packets cdf\n1 100":   "1: the sizes seem to count packets",
	} {
		_, bad := ReadCDF([]byte(text))
		if assert.NotNil(t, bad, text) {
			assert.Contains(t, fmt.Sprintf("%d: %s", bad.Line, bad.Problem), want)
		}
	}
}

func FuzzReadCDF(f *testing.F) {
	for text := range means {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		d, bad := ReadCDF(data)
		if bad != nil {
			require.True(t, bad.Problem != "" && bad.Remedy != "", bad)
			return
		}
		var sum float64
		for i, s := range d.Shares {
			if s.Part <= 0 || s.Size < 0 || s.Size > MaxSize || i > 0 && s.Size <= d.Shares[i-1].Size {
				t.Fatal(i, s)
			}
			sum += s.Part
		}
		require.InDelta(t, 1, sum, 1e-9)
	})
}
