package rtl

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

func TestPartitionsAreJudgedAndExported(t *testing.T) {
	s, err := bench.Load("testdata/partitions.yaml")
	require.NoError(t, err)
	text := record(t, s)
	own, err := verifyText(t, text)
	require.NoError(t, err)
	assert.Equal(t, []int64{8, 5, 3}, []int64{own.In, own.Out, own.Dropped})

	// Host 1 may not claim full membership, and host 0's packet may not reach it with a limited key.
	for _, c := range [][3]string{{"host1:0", "0x8010", "partition-in"}, {"host0:0", "0x10", "partition-out"}} {
		_, err = verifyText(t, regexp.MustCompile(`(`+c[0]+` .*pkey)=\w+`).ReplaceAllString(text, "$1="+c[1]))
		assert.ErrorContains(t, err, "must be dropped as "+c[2])
	}

	dir := t.TempDir()
	_, err = Export(t.Context(), s, filepath.Join(dir, "v"))
	require.NoError(t, err)
	drops, err := os.ReadFile(filepath.Join(dir, "v", "drops.hex"))
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(string(drops), "_00_10_0 // partition-in"))
	assert.Equal(t, 4, strings.Count(string(drops), "_11_0 // partition-out"))
	out, err := simulate(t, dir)
	require.NoError(t, err, out)
	r, err := Verify(t.Context(), filepath.Join(dir, "rtl.trace"), VerifyOptions{})
	require.NoError(t, err)
	assert.Equal(t, own.Out, r.Out)
}

func TestAnExportKeepsTheDirectionsOfEnforcement(t *testing.T) {
	for enforce, out := range map[string]int64{"in": 9, "out": 6, "off": 10} {
		s, err := bench.Load("testdata/partitions.yaml", "fabric.part_enforce="+enforce)
		require.NoError(t, err)
		dir := t.TempDir()
		_, err = Export(t.Context(), s, filepath.Join(dir, "v"))
		require.NoError(t, err)
		log, err := simulate(t, dir)
		require.NoError(t, err, log)
		r, err := Verify(t.Context(), filepath.Join(dir, "rtl.trace"), VerifyOptions{})
		require.NoError(t, err)
		assert.Equal(t, out, r.Out, enforce)
	}
}

func TestAFabricIsNotExported(t *testing.T) {
	for _, fabric := range []string{"{topology: ring, switches: 3, hosts: 3}", "{switches: [{name: a, hosts: 2}]}"} {
		_, err := Export(t.Context(), parse(t, "fabric: "+fabric), filepath.Join(t.TempDir(), "v"))
		assert.ErrorContains(t, err, "an export is for one chip")
	}
}
