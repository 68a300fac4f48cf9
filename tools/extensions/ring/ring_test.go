package ring_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	_ "example.com/extensions/ring"

	"github.com/ibchip/ibchip/bench"
)

const scenario = `
chip: {ports: 6, clock: 1GHz, pipeline: 50, iterations: 2}
link: {speed: QDR, width: 4x, length: 4m, medium: fibre, phy_latency: 30ns, framing: 2B}
host: {latency: 100ns}
traffic: [{workload: ring, from: 1-5, to: 1-5, params: {%s}}]`

func TestTheTokenTakesTheTimeOfItsHops(t *testing.T) {
	const (
		hosts, laps, size = 5, 7, 1000

		// In nanoseconds, which are cycles. docs/timing.md has the rules.
		perByte     = 0.25        // 32 Gb/s
		linkDelay   = 4*5.13 + 30 // fibre and PHY
		wireTime    = (size + 26 + 2) * perByte
		pipeline    = 50 + 2 // with the iterations of the allocator
		hostLatency = 100
	)
	// The switch sends a packet on a cycle after its pipeline, which starts when the 8 bytes of the LRH are in.
	arrival := math.Ceil(linkDelay+8*perByte) + pipeline + 1 + linkDelay + wireTime
	// The next host sends at the first clock edge at which it has the token.
	hop := math.Ceil(arrival + hostLatency)
	lastArrival := (hosts*laps-1)*hop + arrival

	s, err := bench.Parse("ring", fmt.Appendf(nil, scenario, fmt.Sprintf("laps: %d, size: %d", laps, size)))
	if err != nil {
		t.Fatal(err)
	}
	r, err := bench.Run(t.Context(), s, bench.Options{Check: true})
	if err != nil {
		t.Fatal(err)
	}
	if want := math.Ceil(lastArrival) + 1; float64(r.Cycles) != want { // cycles count from 0
		t.Errorf("the run took %d cycles, and should take %v", r.Cycles, want)
	}
	if got := r.Traffic[0].MessagesCompleted; got != hosts*laps || r.Status != bench.StatusOK {
		t.Errorf("%d messages arrived, and the status is %s", got, r.Status)
	}
}

func TestBadParamsAreRefused(t *testing.T) {
	for params, want := range map[string]string{"laps: 0": "laps and size must be at least 1", "lapse: 2": `unknown field "lapse"`} {
		_, err := bench.Parse("ring", fmt.Appendf(nil, scenario, params))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got the error %v, and want %q", params, err, want)
		}
	}
}
