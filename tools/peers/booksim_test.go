//go:build unix

package peers

import (
	"errors"
	"flag"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var booksim = flag.String("booksim", os.Getenv("IBCHIP_BOOKSIM"), "absolute `path` of a BookSim 2 binary")

// BookSim prints these once, at the end; its progress lines have no space before the "=".
var (
	booksimCycles = regexp.MustCompile(`(?m)^Time taken is (\d+) cycles`)
	booksimRate   = regexp.MustCompile(`(?m)^Accepted flit rate average = (\d*\.\d+)`)
)

// booksimFlits counts the flits of the whole run, warm-up included. BookSim gives
// only a rate per node, so its short drain is credited at the full rate too.
func booksimFlits(output []byte, nodes int) (float64, error) {
	flits := float64(nodes)
	for _, pattern := range []*regexp.Regexp{booksimCycles, booksimRate} {
		match := pattern.FindSubmatch(output)
		if match == nil {
			return 0, errors.New("no line matches " + pattern.String())
		}
		factor, err := strconv.ParseFloat(string(match[1]), 64)
		if err != nil {
			return 0, err
		}
		flits *= factor
	}
	return flits, nil
}

func runBookSim(b *testing.B, w workload) sample {
	b.Helper()
	const success = 255
	output, s := measure(b, success, *booksim, w.peerConfig+".cfg")
	var err error
	s.flits, err = booksimFlits(output, w.hosts)
	require.NoError(b, err, "BookSim printed:\n%s", output)
	return s
}

func TestBookSimFlitsComeFromItsFinalFigures(t *testing.T) {
	const unfinished = "Accepted flit rate average= 0.25\nWarmed up ...Time used is 100 cycles\n"
	flits, err := booksimFlits([]byte(unfinished+"Time taken is 1000 cycles\nAccepted flit rate average = 0.5 (1 samples)\n"), 64)
	require.NoError(t, err)
	assert.Equal(t, 32000.0, flits)

	_, err = booksimFlits([]byte(unfinished), 64)
	assert.Error(t, err)
}
