package vary

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestValues(t *testing.T) {
	for _, c := range []struct {
		argument     string
		kind         Kind
		texts, bases string
	}{
		{"a.load=0.1..0.4:0.1", Number, "0.1|0.2|0.3|0.4", "0.1|0.2|0.3|0.4"},
		{"a.load=10%..35%:10%,1", Number, "0.1|0.2|0.3|1", "0.1|0.2|0.3|1"},
		{"a.per_vl=8KiB..40KiB:x2", Size, "8KiB|16KiB|32KiB", "8192|16384|32768"},
		{"a.size=64,1m", Size, "64|1m", "64|1048576"},
		{"link.length=0..1km:500m", Length, "0m|500m|1km", "0|500|1000"},
		{"run.warmup=0, 2.5us", Time, "0|2.5us", "0|2500"},
		{"chip.clock=[800MHz, 1GHz]", Frequency, "800MHz|1GHz", "800000000|1000000000"},
		{"host.drain=1Gb/s..2Gb/s:1Gb/s", Rate, "1Gb/s|2Gb/s", "1000000000|2000000000"},
		{"chip.vls=1..3", Number, "1|2|3", "1|2|3"},
		{"run.seed=9007199254740993,1", Number, "9007199254740993|1", "9007199254740993|1"},
		{"run.duration=until-done,1us", Text, "until-done|1us", "until-done|1000"},
		{"a.from='0-3,8',../x", Text, "'0-3,8'|../x", "'0-3,8'|../x"},
		{"a.b=[1,2],[3]", Text, "[1, 2]|[3]", "[1, 2]|[3]"},
		{"a.b=[[1,2],{c: 3}]", Text, "[1, 2]|{c: 3}", "[1, 2]|{c: 3}"},
	} {
		axis, err := Parse(c.argument)
		require.NoError(t, err)
		var texts, bases []string
		for _, v := range axis.Values {
			texts, bases = append(texts, v.Text), append(bases, v.Base())
		}
		assert.Equal(t, c.kind, axis.Kind, c.argument)
		assert.Equal(t, c.texts, strings.Join(texts, "|"))
		assert.Equal(t, c.bases, strings.Join(bases, "|"))
	}
}

func TestRefusals(t *testing.T) {
	for argument, hint := range map[string]string{
		"a":                 "KEY=VALUES",
		"a=[]":              "empty",
		"a=1,,2":            "not a list",
		"a=4KiB,4096":       "same value",
		"a=2..1":            "backwards",
		"a=0.1..0.9":        "no step",
		"a=1..2:0":          "above 0",
		"a=1us..2us:1":      "not a time",
		"a=1us..2m:x2":      "one kind",
		"a=1..":             "one kind",
		"a=0..8:x2":         "start above 0",
		"a=1..8:x1":         "above 1",
		"a=1B..8B:x1.5":     "fraction",
		"a=1..1e99:x1.0001": "fraction",
		"a=0..1:1e-12":      "1000000000001 values",
	} {
		_, err := Parse(argument)
		assert.ErrorContains(t, err, hint, argument)
	}
}
