package quantity

import (
	"flag"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ibchip/ibchip/internal/units"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line may still choose another
		panic(err)
	}
	os.Exit(m.Run())
}

func parseSize(text string) (units.Bytes, error) {
	size, _, err := ParseSize(text)
	return size, err
}

func fourHosts(text string) ([]int, error) { return ParseHosts(text, 4) }

func reads[T any](t *testing.T, parse func(string) (T, error), want T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		got, err := parse(text)
		if assert.NoError(t, err, text) {
			assert.Equal(t, want, got, text)
		}
	}
}

func refuses[T any](t *testing.T, parse func(string) (T, error), why string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		_, err := parse(text)
		var e *Error
		if assert.ErrorAs(t, err, &e, text) {
			assert.Contains(t, e.Problem, why, text)
			assert.NotEmpty(t, e.Remedy, text)
		}
	}
}

func TestSpellings(t *testing.T) {
	reads(t, parseSize, 65536, "65536", "64KiB", "64 kib", "64K", "64k", "64KB", " 64\u00a0KiB ", "0.0625MiB", "65_536 bytes", "0x10000")
	reads(t, ParseDuration, 5_000_000, "5us", "5\u00b5s", "5 \u03bcs", "5US", "5000ns", ".005ms", "5e-6s")
	reads(t, ParseDuration, 0, "0", "0.0", "0us")
	reads(t, ParseDuration, 4_100_000, "4.1us") // 4099999.99 in floating point
	reads(t, ParseLength, 1500, "1.5m", "150 cm", "0.0015km", "1.5 meters")
	reads(t, ParseFrequency, 1_100_000_000, "1.1GHz", "1100 mhz")
	reads(t, ParseRate, units.Rate{Bits: 100e9, Seconds: 1}, "100Gb/s", "100 Gbps", "100gbit/s", "100GBit/s", "100G", "0.1Tb/s")
	reads(t, ParseShare, 0.07, "0.07", ".07", "7%", "7 %", "7e-2")
	reads(t, ParseCount, 1000, "1000", "+1000", "1e3", "1_000", "1000.0", "0x3e8")
	reads(t, ParseNumber, -2.5, "-2.5")
	reads(t, fourHosts, []int{0, 1, 2, 3}, "all", "0-3", "3,2,0-1", "0\u20133", "0 - 3, 1-2")
	reads(t, fourHosts, []int{0, 3}, "0,3")
}

func TestRefusals(t *testing.T) {
	refuses(t, parseSize, "comma", "4,096", "1,5KiB", "1.024,5")
	refuses(t, ParseShare, "comma", "0,8", "0, 8", ",8")
	refuses(t, ParseCount, "leading zero", "010", "-010", "00", "0_10")
	refuses(t, ParseCount, "thousands", "1.000")
	refuses(t, parseSize, "thousands", "4.000", "4.000B")
	refuses(t, ParseCount, "not a whole number", "4.7", "", "eight", "1 000", "1/2", "0o10", "0b11", "true", "1:30", "1e9999")
	refuses(t, ParseCount, "too large", "9223372036854775808", "1e999")
	refuses(t, parseSize, "too large", "9e18GiB")
	refuses(t, parseSize, "too long", strings.Repeat("1", 65))
	refuses(t, parseSize, "not a multiple of 1B", "4.096", "0.1KiB")
	refuses(t, parseSize, "negative", "-1")
	refuses(t, parseSize, "not a size", "64Kbaud", "5us", "KiB")
	refuses(t, ParseDuration, "no unit", "5")
	refuses(t, ParseDuration, "not a multiple of 1ps", "0.5ps")
	refuses(t, ParseRate, "bytes or bits", "25GB/s", "25GBps")
	refuses(t, ParseShare, "from 0 to 1", "80", "101%", "-0.1")
	refuses(t, ParseNumber, "not a number", ".nan", ".inf", "2x")
	refuses(t, fourHosts, "host 4 does not exist", "4", "0-4")
	refuses(t, fourHosts, "backwards", "3-1")
	refuses(t, fourHosts, "leading zero", "01")
	refuses(t, fourHosts, "not a host", "", "1,", "-1", "0..3", "1.5")
}

func TestOnlyAmbiguousSizesGetANote(t *testing.T) {
	for text, noted := range map[string]bool{"64KB": true, "64 kb": true, "1MB": true, "64K": false, "64KiB": false, "64B": false, "0KB": false} {
		_, note, err := ParseSize(text)
		require.NoError(t, err)
		assert.Equal(t, noted, note != "", text)
	}
}

func TestPrinting(t *testing.T) {
	assert.Equal(t,
		[]string{"0B", "4160B", "1536KiB", "0ns", "2.5us", "100ms", "0.5m", "100m", "1.25GHz", "400Gb/s", "0-2,5,7-8"},
		[]string{
			FormatSize(0), FormatSize(4160), FormatSize(1536 * units.KiB),
			FormatDuration(0), FormatDuration(2500 * units.Nanosecond), FormatDuration(100 * units.Millisecond),
			FormatLength(500), FormatLength(100 * units.Metre), FormatFrequency(1250 * units.MHz),
			FormatRate(units.Rate{Bits: 400e9, Seconds: 1}), FormatHosts([]int{0, 1, 2, 5, 7, 8}),
		})
}

func readsBack[T any](t *rapid.T, x T, format func(T) string, parse func(string) (T, error)) {
	got, err := parse(format(x))
	require.NoError(t, err)
	require.Equal(t, x, got)
}

func TestWhatIsPrintedReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64Range(0, math.MaxInt64).Draw(t, "n")
		readsBack(t, units.Bytes(n), FormatSize, parseSize)
		readsBack(t, units.Duration(n), FormatDuration, ParseDuration)
		readsBack(t, units.Length(n), FormatLength, ParseLength)
		readsBack(t, units.Frequency(n), FormatFrequency, ParseFrequency)
		readsBack(t, units.Rate{Bits: n, Seconds: 1}, FormatRate, ParseRate)
		readsBack(t, rapid.Float64Range(0, 1).Draw(t, "share"), FormatNumber, ParseShare)
		hosts := rapid.SliceOfNDistinct(rapid.IntRange(0, 19), 1, 20, rapid.ID).Draw(t, "hosts")
		slices.Sort(hosts)
		readsBack(t, hosts, FormatHosts, func(text string) ([]int, error) { return ParseHosts(text, 20) })
	})
}

func TestBitsAreNotBytes(t *testing.T) {
	reads(t, parseSize, 64, "512bit", "512 bits", "0.512kbit")
	reads(t, parseSize, 1_000_000, "8Mbit", "8 mbit", "0.008Gbit")
	for text, problem := range map[string]string{
		"512b": "bits or bytes", "8Mb": "bits or bytes", "64 Kib": "bits or bytes", "12bit": "whole number of bytes", "8Mbit/s": "not a size",
	} {
		_, err := parseSize(text)
		assert.ErrorContains(t, err, problem, text)
	}
}
