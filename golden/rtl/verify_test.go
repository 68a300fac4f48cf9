package rtl

import (
	"bytes"
	"flag"
	"fmt"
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

// The buffers hold 16 blocks, those of VL15 hold 5, and a byte takes 20 ticks.
const foreignHeader = `ibchip-trace 1
scenario
  chip: {ports: 5, vls: 2, mtu: 256, buffer: {per_vl: 1KiB, egress: 400B, vl15: 320B}}
  host: {buffer: 1KiB}
  fabric: {hosts: 4, groups: {0xC000: 0-2}}
  traffic: []
cycle node port vl event packet
`

// foreign makes a trace of lines that lack their cycle and node. P is a packet of 4 blocks for port 2.
func foreign(lines string) string {
	text, n := foreignHeader, 0
	for line := range strings.SplitSeq(lines, ";") {
		n++
		text += fmt.Sprintf("%d switch0 %s\n", 10*n, strings.ReplaceAll(line, "P", "len=250 dlid=2 sl=0"))
	}
	return text + fmt.Sprintf("end events=%d status=ok\n", n)
}

// repeat writes lines n times, with # counting from 0.
func repeat(n int, lines string) (text string) {
	for i := range n {
		text += strings.ReplaceAll(lines, "#", fmt.Sprint(i)) + ";"
	}
	return text
}

const (
	in0, in1   = "1 0 receive h:0 P", "1 0 receive h:1 P"
	out0, out1 = "2 0 transmit h:0 P", "2 0 transmit h:1 P"
	group      = " h:0 len=250 dlid=0xC000 sl=0"
)

func TestEachViolationIsCaught(t *testing.T) {
	four := repeat(4, "1 0 receive h:# P;2 0 transmit h:# P")
	for _, c := range []struct {
		rule, lines string
		event       int // at fault, from 1
	}{
		{judge.RuleOverdrawn, four + "1 0 receive h:4 P", 9},
		{judge.RuleOverdrawn, four + "3 0 receive h:4 P;2 0 transmit h:4 P", 10},
		{judge.RuleOverdrawn, four + "2 0 credit-in - fccl=19;3 0 receive h:4 P;2 0 transmit h:4 P", 11},
		{judge.RuleBeyondBuffer, in0 + ";" + out0 + ";1 0 credit-out - fccl=21", 3},
		{judge.RuleBeyondBuffer, repeat(4, "1 0 receive h:# P") + "1 0 credit-out - fccl=32", 5},
		{judge.RuleCreditBack, "1 0 credit-out - fccl=15", 1},
		{judge.RulePort, in0 + ";3 0 transmit h:0 P", 2},
		{judge.RulePort, "5 0 receive h:0 P", 1},
		{judge.RulePort, "0 0 receive h:0 P", 1},
		{judge.RulePort, "1 0 receive" + group + ";1 0 transmit" + group, 2},
		{judge.RuleVL, in0 + ";2 1 transmit h:0 P", 2},
		{judge.RuleVL, "1 15 credit-out - fccl=1", 1},
		{judge.RuleContent, in0 + " sum=1;" + out0 + " sum=2", 2},
		{judge.RuleContent, in0 + " sum=1;" + out0, 2},
		{judge.RuleContent, in0 + ";2 0 transmit h:0 len=254 dlid=2 sl=0", 2},
		{judge.RuleContent, in0 + " flags=bad-crc;" + out0, 2},
		{judge.RuleContent, in0 + ";" + out0 + " flags=bad-end", 2},
		{judge.RuleOrder, in0 + ";" + in1 + ";" + out1, 3},
		{judge.RuleOrder, in0 + " flags=bad-crc;" + in1 + ";" + out1 + ";" + out0 + " flags=bad-end", 4},
		{judge.RuleEarly, in0 + " head=9000 tail=19000;" + out0 + " head=10000 tail=16000", 2},
		{judge.RuleWire, in0 + ";" + in1 + ";" + out0 + " head=0 tail=6000;" + out1 + " head=5999 tail=12000", 4},
		{judge.RuleWire, in0 + ";" + out0 + " head=0 tail=6000;2 0 credit-out - fccl=16 head=5000 tail=7000", 3},
		{judge.RuleWire, in0 + " head=0 tail=100", 1},
		{judge.RuleLost, in0 + ";" + in1 + ";" + out0, 2},
		{judge.RuleLost, "1 0 receive" + group + ";2 0 transmit" + group, 1},
		{judge.RuleLost, "1 15 receive h:0 P", 1},
		{judge.RuleDuplicated, in0 + ";" + out0 + ";" + out0, 3},
		{judge.RuleDuplicated, in0 + ";" + in0, 2},
		{judge.RuleInvented, out0, 1},
		{judge.RuleMustDrop, "2 0 receive h:0 P;" + out0, 2},
		{judge.RuleMustDrop, in0 + " flags=bad-lver;" + out0, 2},
		{judge.RuleDropped, in0 + ";1 0 drop h:0 reason=overrun", 2},
	} {
		_, err := verifyText(t, foreign(c.lines))
		var v *Violation
		if !assert.ErrorAs(t, err, &v, c.lines) {
			continue
		}
		where := strings.Fields(strings.Split(c.lines, ";")[c.event-1])
		want := fmt.Sprintf("line %d, cycle %d, switch0 port %s, VL %s: %s: ", 7+c.event, 10*c.event, where[0], where[1], c.rule)
		assert.Contains(t, v.Error(), want, c.lines)
	}
}

func TestWhatAnotherPipelineMayDo(t *testing.T) {
	for name, lines := range map[string]string{
		"inputs overtake each other": in0 + ";3 0 receive h:1 P;" + out1 + ";" + out0,
		"credit for an egress queue": in0 + ";1 0 credit-out - fccl=20;" + out0,
		"damage dropped":             in0 + " flags=bad-crc;" + in1 + ";" + out1,
		"damage cut through":         in0 + " flags=bad-crc;" + out0 + " flags=bad-end",
		"a full VL15 buffer":         "1 15 receive h:0 P;1 15 receive h:1 P;2 15 transmit h:0 P",
		"multicast":                  "1 0 receive" + group + ";3 0 transmit" + group + ";2 0 transmit" + group,
	} {
		_, err := verifyText(t, foreign(lines))
		assert.NoError(t, err, name)
	}
}

func TestWhatCannotBeJudgedNeverPasses(t *testing.T) {
	for want, text := range map[string]string{
		"needs dlid=":      foreign("1 0 receive h:0 len=30"),
		"or neither":       foreign(in0 + " head=1"),
		"no node":          strings.Replace(foreign(in0), "switch0", "dut", 1),
		"nothing to judge": foreign("1 0 credit-out - fccl=16"),
		"cut short":        foreignHeader,
	} {
		_, err := verifyText(t, text)
		var unreadable *trace.Error
		assert.ErrorAs(t, err, &unreadable)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheModelsHeaderExcusesNoLoss(t *testing.T) {
	_, err := verifyText(t, strings.Replace(foreign(in0), "scenario", "timing 1\nscenario", 1))
	assert.ErrorContains(t, err, judge.RuleLost)

	whole := record(t, parse(t, "{chip: {ports: 2}, packets: [{from: 0, to: 1}]}"))
	head, _, _ := strings.Cut(whole, " grant ")
	head = head[:strings.LastIndex(head, "\n")+1]
	_, events, _ := strings.Cut(head, "event packet\n")
	_, err = verifyText(t, head+fmt.Sprintf("end events=%d status=ok\n", strings.Count(events, "\n")))
	assert.ErrorContains(t, err, judge.RuleLost, "a run until done leaves nothing inside")
}
