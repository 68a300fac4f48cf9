package rtl

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/randscenario"
)

const failedConnection = `{chip: {ports: 4}, reliable: {timeout: 5us}, traffic: [{pattern: shift, op: send, messages: 100}],
events: [{at: 1us, host_stall: host1}]}`

func TestPacketsBehindAStalledHostAreInFlight(t *testing.T) {
	t.Parallel()
	r, err := verifyText(t, record(t, parse(t, failedConnection)))
	require.NoError(t, err)
	assert.Equal(t, r.In-r.Out, r.InFlight)
	assert.Positive(t, r.InFlight)
}

func TestAStalledHostExcusesNoOtherLoss(t *testing.T) {
	t.Parallel()
	lines := strings.SplitAfter(record(t, parse(t, "{host: {buffer: 64KiB}, "+failedConnection[1:])), "\n")
	last := 0
	for i, line := range lines {
		if strings.Contains(line, " switch0 4 0 transmit ") {
			last = i
		}
	}
	lines[last] = strings.Replace(lines[last], "switch0 4", "host3 1", 1) // a host's lines are not judged
	_, err := verifyText(t, regexp.MustCompile(` fctbs=\d+`).ReplaceAllString(strings.Join(lines, ""), ""))
	assert.ErrorContains(t, err, "lost: packet")
	assert.ErrorContains(t, err, "never leaves by port 4")
}

func TestFiniteWorkBesideEndlessTrafficLeavesPacketsInFlight(t *testing.T) {
	t.Parallel()
	r, err := verifyText(t, record(t, parse(t, `{chip: {ports: 4}, traffic: [{load: 1}], collectives: [{op: barrier, algorithm: recursive-doubling}]}`)))
	require.NoError(t, err)
	assert.Positive(t, r.InFlight)
}

// The impairments that verify refuses by name are taken out, and hosts that stall are put in.
func TestOwnTracesOfStallsAndReliableConnectionsAreLegal(t *testing.T) {
	t.Parallel()
	hazards := regexp.MustCompile(`(?m), ber: [\w-]+|, retransmission: true|, adaptive: true, adaptive_sls: [\w-]+|` +
		`^(  lifetimes|congestion_control|subnet_manager|events):.*\n|^  - \{at: \d+ns, (link|host|switch)_.*\n`)
	entry, window := regexp.MustCompile(`(?m)^(  - \{name: t\d.*?)(, messages: \d+)?(, start.*|, period.*)?\}$`), regexp.MustCompile(`(?m)^run:.*`)
	var stuck int64
	chosen := []uint64{514} // half of a multicast packet is stuck, from a sender that ignores credit
	for seed := range *seeds {
		chosen = append(chosen, seed)
	}
	for _, seed := range chosen {
		text := hazards.ReplaceAllString(randscenario.Impaired(seed), "")
		if seed%3 != 0 { // until done
			text = window.ReplaceAllString(entry.ReplaceAllString(text, "$1, messages: 8$3}"), "")
		}
		s, err := bench.Parse("test", []byte(text), fmt.Sprintf("events=[{at: %dns, host_stall: %d}]", seed%7*100, seed/2%2))
		require.NoError(t, err, text)
		if len(s.Network().Hosts) > 16 && s.UntilDone() {
			continue // too slow
		}
		text = record(t, s)
		if strings.Contains(text, "\nend events=0 ") {
			continue // golden record refuses such a run
		}
		r, err := verifyText(t, text)
		require.NoError(t, err, "seed %d", seed)
		if s.Drains() {
			stuck += r.InFlight
		}
	}
	assert.Positive(t, stuck)
}
