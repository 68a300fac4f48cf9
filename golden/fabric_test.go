package golden_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden"
	"github.com/ibchip/ibchip/golden/rtl"
)

func TestATraceKeepsAwkwardNamesAndItsPKeys(t *testing.T) {
	recorded := func(pKey string) string {
		s, err := bench.Parse("names.yaml", []byte(`
fabric:
  switches: [{name: 'MF0;row "2": top', hosts: ["n1 HCA-1"]}, {name: "end", hosts: ["#é:1"]}]
  cables: [['MF0;row "2": top', end]]
packets: [{from: 0, to: 1, pkey: `+pKey+`}, {from: 1, to: 0}]`))
		require.NoError(t, err)
		path := filepath.Join(t.TempDir(), "names.trace")
		_, err = golden.Record(t.Context(), path, s, bench.Options{})
		require.NoError(t, err)
		return path
	}
	keyed, plain := recorded("0x8001"), recorded("0xffff")
	_, err := golden.Check(t.Context(), keyed, bench.Options{})
	require.NoError(t, err)
	report, err := rtl.Verify(t.Context(), keyed, rtl.VerifyOptions{})
	require.NoError(t, err)
	assert.EqualValues(t, 4, report.Out)

	text, err := os.ReadFile(plain)
	require.NoError(t, err)
	assert.NotContains(t, string(text), "pkey=")
	_, err = golden.DiffIgnoringTiming(t.Context(), plain, keyed)
	assert.ErrorContains(t, err, "pkey is 0x8001, not 0xffff")
}
