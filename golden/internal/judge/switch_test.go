package judge

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/golden/internal/trace"
)

func verifyText(t *testing.T, text string) (Report, error) { return verifyWith(t, text, Options{}) }

func verifyWith(t *testing.T, text string, o Options) (Report, error) {
	t.Helper()
	r, err := trace.NewReader(strings.NewReader(text), "test")
	require.NoError(t, err)
	return Trace(t.Context(), r, o)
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
// A line comes 10 cycles after the one before, unless it begins with its cycle, as in "@25 ".
func foreign(lines string) string {
	text, n, cycle := foreignHeader, 0, 0
	for line := range strings.SplitSeq(lines, ";") {
		n, cycle = n+1, cycle+10
		if _, err := fmt.Sscanf(line, "@%d", &cycle); err == nil {
			_, line, _ = strings.Cut(line, " ")
		}
		text += fmt.Sprintf("%d switch0 %s\n", cycle, strings.ReplaceAll(line, "P", "len=250 dlid=2 sl=0"))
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
		{RuleOverdrawn, four + "1 0 receive h:4 P", 9},
		{RuleOverdrawn, four + "3 0 receive h:4 P;2 0 transmit h:4 P", 10},
		{RuleOverdrawn, four + "2 0 credit-in - fccl=19;3 0 receive h:4 P;2 0 transmit h:4 P", 11},
		{RuleBeyondBuffer, in0 + ";" + out0 + ";1 0 credit-out - fccl=21", 3},
		{RuleBeyondBuffer, repeat(4, "1 0 receive h:# P") + "1 0 credit-out - fccl=32", 5},
		{RuleCreditBack, "1 0 credit-out - fccl=15", 1},
		{RulePort, in0 + ";3 0 transmit h:0 P", 2},
		{RulePort, "5 0 receive h:0 P", 1},
		{RulePort, "0 0 receive h:0 P", 1},
		{RulePort, "1 0 receive" + group + ";1 0 transmit" + group, 2},
		{RuleVL, in0 + ";2 1 transmit h:0 P", 2},
		{RuleVL, "1 15 credit-out - fccl=1", 1},
		{RuleContent, in0 + " sum=1;" + out0 + " sum=2", 2},
		{RuleContent, in0 + " sum=1;" + out0, 2},
		{RuleContent, in0 + ";2 0 transmit h:0 len=254 dlid=2 sl=0", 2},
		{RuleContent, in0 + " flags=bad-crc;" + out0, 2},
		{RuleContent, in0 + ";" + out0 + " flags=bad-end", 2},
		{RuleOrder, in0 + ";" + in1 + ";" + out1, 3},
		{RuleOrder, in0 + " flags=bad-crc;" + in1 + ";" + out1 + ";" + out0 + " flags=bad-end", 4},
		{RuleEarly, in0 + " head=9000 tail=19000;" + out0 + " head=10000 tail=16000", 2},
		{RuleWire, in0 + ";" + in1 + ";" + out0 + " head=0 tail=6000;" + out1 + " head=5999 tail=12000", 4},
		{RuleWire, in0 + ";" + out0 + " head=0 tail=6000;2 0 credit-out - fccl=16 head=5000 tail=7000", 3},
		{RuleWire, in0 + " head=0 tail=100", 1},
		{RuleLost, in0 + ";" + in1 + ";" + out0, 2},
		{RuleLost, "1 0 receive" + group + ";2 0 transmit" + group, 1},
		{RuleLost, "1 15 receive h:0 P", 1},
		{RuleDuplicated, in0 + ";" + out0 + ";" + out0, 3},
		{RuleDuplicated, in0 + ";" + in0, 2},
		{RuleInvented, out0, 1},
		{RuleMustDrop, "2 0 receive h:0 P;" + out0, 2},
		{RuleMustDrop, in0 + " flags=bad-lver;" + out0, 2},
		{RuleMustDrop, in0 + " flags=bad-length;" + out0, 2},
		{RuleMustDrop, in0 + " flags=bad-length,bad-lver;" + out0 + " flags=bad-end", 2},
		{RuleMustDrop, "1 0 receive h:0 len=386 dlid=2 sl=0;2 0 transmit h:0 len=386 dlid=2 sl=0 flags=bad-end", 2},
		{RuleContent, in0 + " flags=bad-crc;2 0 transmit h:0 len=190 dlid=2 sl=0 flags=bad-end", 2},
		{RuleContent, in0 + " flags=bad-length;2 0 transmit h:0 len=254 dlid=2 sl=0 flags=bad-end", 2},
		{RulePort, in0 + " flags=bad-length;3 0 transmit h:0 P flags=bad-end", 2},
		{RuleUnderrun, in0 + ";2 0 transmit - len=64 dlid=2 sl=0 underrun=1", 2},
		{RuleEarly, in0 + ";" + out0 + " start=9", 2},
		{RuleWire, in0 + ";" + in1 + ";" + out0 + " start=20;" + out1 + " start=29", 4},
		{RuleWire, in0 + ";" + in1 + ";" + out0 + " head=29000 tail=34040;" + out1 + " start=33", 4},
		{RuleFCTBS, in0 + ";" + out0 + ";2 0 credit-out - fccl=16 fctbs=3", 3},
		{RuleFCTBS, in0 + ";" + out0 + ";2 1 credit-out - fccl=16 fctbs=4", 3},
		{RuleFCTBS, in0 + " flags=bad-length;" + out0 + " flags=bad-end;2 0 credit-out - fccl=16 fctbs=6", 3},
		{RuleLost, in0 + " flags=ignore-credit", 1},
		{RuleLost, repeat(4, "1 0 receive h:# len=250 dlid=99 sl=0 flags=ignore-credit") + "1 0 credit-out - fccl=20;1 0 receive h:4 P", 6},
		{RuleDropped, in0 + ";1 0 drop h:0 reason=overrun", 2},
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
		"a wrong length dropped":     in0 + " flags=bad-length;" + in1 + ";" + out1,
		"a wrong length cut through": in0 + " flags=bad-length;" + out0 + " flags=bad-end;2 0 credit-out - fccl=16 fctbs=3;2 0 credit-out - fccl=16 fctbs=3",
		"cut off at its PktLen":      in0 + " sum=1 flags=bad-length;2 0 transmit - len=190 dlid=2 sl=0 sum=2 flags=bad-end;2 0 credit-out - fccl=16 fctbs=3",
		"no underrun":                in0 + ";" + out0 + " underrun=0",
		"a start as it comes in":     in0 + ";" + out0 + " start=10",
		"back to back":               in0 + ";" + in1 + ";" + out0 + " start=20;" + out1 + " start=30",
		"back to back in ticks":      in0 + ";" + in1 + ";" + out0 + " head=29000 tail=34040;" + out1 + " start=34",
		"the blocks sent":            in0 + ";" + out0 + ";2 0 credit-out - fccl=16 fctbs=4;2 1 credit-out - fccl=16 fctbs=0",
		"an overrun":                 repeat(5, "1 0 receive h:# P flags=ignore-credit") + strings.TrimSuffix(repeat(4, "2 0 transmit h:# P"), ";"),
		"a full VL15 buffer":         "1 15 receive h:0 P;1 15 receive h:1 P;2 15 transmit h:0 P",
		"multicast":                  "1 0 receive" + group + ";3 0 transmit" + group + ";2 0 transmit" + group,
	} {
		_, err := verifyText(t, foreign(lines))
		assert.NoError(t, err, name)
	}
}

func TestWhatCannotBeJudgedNeverPasses(t *testing.T) {
	for want, text := range map[string]string{
		"needs dlid=":                foreign("1 0 receive h:0 len=30"),
		"or neither":                 foreign(in0 + " head=1"),
		"no node":                    strings.Replace(foreign(in0), "switch0", "dut", 1),
		"nothing to judge":           foreign("1 0 credit-out - fccl=16"),
		"the scenario has none":      foreign("2 0 discard g:0 reason=inactive"),
		"after the line's own cycle": foreign(in0 + ";" + out0 + " start=21"),
		"needs a packet":             foreign("1 0 receive - P"),
		"cut short":                  foreignHeader,
	} {
		_, err := verifyText(t, text)
		var unreadable *trace.Error
		assert.ErrorAs(t, err, &unreadable)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheModelsHeaderExcusesNoLoss(t *testing.T) {
	_, err := verifyText(t, strings.Replace(foreign(in0), "scenario", "timing 1\nscenario", 1))
	assert.ErrorContains(t, err, RuleLost)
}
