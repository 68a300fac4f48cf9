package rtl

import (
	"bytes"
	"flag"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden"
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/randscenario"
	"github.com/ibchip/ibchip/internal/testenv"
)

var seeds = flag.Uint64("seeds", testenv.Pick[uint64](16, 40), "random scenarios whose traces are verified")

func parse(t *testing.T, text string) *bench.Scenario {
	t.Helper()
	s, err := bench.Parse("test", []byte(text))
	require.NoError(t, err)
	return s
}

func record(t *testing.T, s *bench.Scenario) string {
	t.Helper()
	var text bytes.Buffer
	recorder, err := golden.NewRecorder(&text, "-", s, func() {})
	require.NoError(t, err)
	result, err := bench.Run(t.Context(), s, bench.Options{Probe: recorder, Check: true})
	require.NoError(t, err)
	_, err = recorder.Close(result)
	require.NoError(t, err)
	return text.String()
}

func verifyText(t *testing.T, text string) (Report, error) {
	t.Helper()
	r, err := trace.NewReader(strings.NewReader(text), "test")
	require.NoError(t, err)
	return judge.Trace(t.Context(), r, judge.Options{Observers: VerifyOptions{}.observers})
}

func TestTheModelsOwnTracesAreLegal(t *testing.T) {
	t.Parallel()
	var out, inFlight int64
	for seed := range *seeds {
		text := randscenario.YAML(seed)
		if seed%4 == 3 {
			text = randscenario.Fabric(seed)
		}
		text = record(t, parse(t, text))
		if strings.Contains(text, "\nend events=0 ") {
			continue // golden record refuses such a run
		}
		r, err := verifyText(t, text)
		require.NoError(t, err, "seed %d", seed)
		out, inFlight = out+r.Out, inFlight+r.InFlight
	}
	t.Log(out, "packets")
	assert.Positive(t, out)
	assert.Positive(t, inFlight)
}

func TestEveryDropOfTheModelIsLegal(t *testing.T) {
	for _, set := range []string{"chip.queueing=fifo", "chip.forwarding=store-and-forward", "chip.pipeline=0"} {
		s, err := bench.Load("testdata/drops.yaml", set)
		require.NoError(t, err)
		text := record(t, s)
		for _, reason := range strings.Fields("bad-end bad-crc bad-lver bad-length bad-dlid bad-vl bad-vl15 overrun " +
			"vl15-full management no-route loop inactive vl-mapping neighbor-mtu") {
			assert.Contains(t, text, "reason="+reason+" ", set)
		}
		r, err := verifyText(t, text)
		require.NoError(t, err, set)
		assert.Positive(t, r.Dropped)
	}
}

func TestADrainedRunExcusesNoLoss(t *testing.T) {
	whole := record(t, parse(t, "{chip: {ports: 2}, packets: [{from: 0, to: 1}]}"))
	head, _, _ := strings.Cut(whole, " grant ")
	head = head[:strings.LastIndex(head, "\n")+1]
	_, events, _ := strings.Cut(head, "event packet\n")
	_, err := verifyText(t, head+fmt.Sprintf("end events=%d status=ok\n", strings.Count(events, "\n")))
	assert.ErrorContains(t, err, judge.RuleLost, "a run until done leaves nothing inside")
}

// With no name, no sum and few fields, many packets look alike at an output.
func TestPacketsThatLookAlikeRaiseNoFalseAlarm(t *testing.T) {
	t.Parallel()
	transmit := regexp.MustCompile(`(?m)^(\d+ switch0 \d+ \d+ transmit) \S+ (head=\d+ tail=\d+) .*(len=\d+) .*(dlid=\d+ sl=\d+) .*(flags=\S+).*`)
	var out int64
	for seed := range *seeds / 2 {
		named := record(t, parse(t, randscenario.YAML(seed)))
		want, err := verifyText(t, named)
		if err != nil {
			continue // it has no events
		}
		unnamed := transmit.ReplaceAllString(named, "$1 - $2 $3 $4 $5")
		got, err := verifyText(t, unnamed)
		require.NoError(t, err, "seed %d", seed)
		assert.Equal(t, want.Out, got.Out)
		out += int64(strings.Count(unnamed, "transmit - "))
	}
	assert.Positive(t, out)
}

// The first release exported these scenarios, and its example.v wrote the traces.
func TestTracesOfTheFirstReleasePass(t *testing.T) {
	for name, in := range map[string]int64{"drops": 32, "partitions": 8, "host-sl-drop": 2, "uniform": 18} {
		r, err := Verify(t.Context(), "testdata/release/"+name+".trace", VerifyOptions{})
		require.NoError(t, err, name)
		assert.Equal(t, in, r.In, name)
		assert.Contains(t, r.NotJudged, Gap{What: "VCRCs", Why: "transmit lines have no vcrc="})
		assert.Equal(t, name != "uniform", strings.Contains(fmt.Sprint(r.NotJudged), "later corrections"), name)
	}
}
