//go:build unix

package peers

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var cnsim = flag.String("cnsim", os.Getenv("IBCHIP_CNSIM"), "absolute `path` of a CNSim binary")

var (
	cnsimLength  = regexp.MustCompile(`(?m)^ *Packet Length: (\d+)`)
	cnsimCycles  = regexp.MustCompile(`(?m)^ *Simulation Time: (\d+)`)
	cnsimArrived = regexp.MustCompile(`(?m)^Injection rate:.* Arrived: +(\d+)`)
)

// cnsimFlits returns the flits of the whole run, and the load carried in flits per host and cycle.
// CNSim first warms up, uncounted, for half its simulation time; that is credited at the full rate.
func cnsimFlits(output []byte, hosts int) (flits, carried float64, err error) {
	var length, cycles, arrived float64
	for _, figure := range []struct {
		pattern *regexp.Regexp
		value   *float64
	}{{cnsimLength, &length}, {cnsimCycles, &cycles}, {cnsimArrived, &arrived}} {
		// A sweep prints a result for each load, and its time is not that of one workload.
		matches := figure.pattern.FindAllSubmatch(output, -1)
		if len(matches) != 1 {
			return 0, 0, fmt.Errorf("%d lines match %s, not one: CNSim must run a single load", len(matches), figure.pattern)
		}
		if *figure.value, err = strconv.ParseFloat(string(matches[0][1]), 64); err != nil {
			return 0, 0, err
		}
	}
	const withWarmUp = 1.5
	measured := arrived * length
	return measured * withWarmUp, measured / cycles / float64(hosts), nil
}

func runCNSim(b *testing.B, w workload) sample {
	b.Helper()
	output, s := measure(b, 0, *cnsim, w.peerConfig+".ini")
	flits, carried, err := cnsimFlits(output, w.hosts)
	require.NoError(b, err, "CNSim printed:\n%s", output)
	require.InDelta(b, load, carried, loadTolerance, "CNSim did not carry the load:\n%s", output)
	s.flits = flits
	return s
}

const (
	cnsimSettings = "     Packet Length: 4\n   Simulation Time: 1000\n  Inject Increment: 0.5\n"
	cnsimResult   = "\nTime elapsed: 0.1s\nInjection rate:0.5 flits/(node*cycle)    Injected:8000    Arrived:  6000    Timeout:  0\n"
)

func TestCNSimFlitsAreArrivalsWithTheWarmUpCredited(t *testing.T) {
	flits, carried, err := cnsimFlits([]byte(cnsimSettings+cnsimResult), 64)
	require.NoError(t, err)
	assert.Equal(t, 36000.0, flits)
	assert.Equal(t, 0.375, carried)
}

func TestCNSimOutputMustHoldOneWholeResult(t *testing.T) {
	for name, output := range map[string]string{
		"unfinished":  cnsimSettings,
		"no settings": cnsimResult,
		"a sweep":     cnsimSettings + strings.Repeat(cnsimResult, 2),
	} {
		_, _, err := cnsimFlits([]byte(output), 64)
		assert.Error(t, err, name)
	}
}
