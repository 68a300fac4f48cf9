package share

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/golden/internal/trace"
)

// BenchmarkRule reports the time of the streaming judge with the rule over its time without, while two VLs compete.
func BenchmarkRule(b *testing.B) {
	r, err := trace.NewReader(strings.NewReader(duel(weighted, following(weighted)(), timed, 1, 282, 5000).trace()), "test")
	require.NoError(b, err)
	scenario, err := r.Scenario()
	require.NoError(b, err)
	chip := fate.Chips(scenario.Network())[0]
	var events []trace.Event
	for e := (trace.Event{}); r.Next(&e) == nil; {
		events = append(events, e)
	}
	run := func(observers ...judge.Observer) time.Duration {
		s, start := judge.NewSwitch(chip, observers...), time.Now()
		for i := range events {
			if err := s.Take(&events[i], i+1); err != nil {
				b.Fatal(err)
			}
		}
		return time.Since(start)
	}
	with, without := time.Hour, time.Hour
	for b.Loop() {
		with, without = min(with, run(New(chip))), min(without, run())
	}
	b.ReportMetric(float64(with)/float64(without), "with/without")
}
