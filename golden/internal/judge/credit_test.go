package judge

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withStimulus gives a trace the header line of an export or of lock-step.
func withStimulus(text, stimulus string) string {
	return strings.Replace(text, "scenario\n", "stimulus "+stimulus+"\nscenario\n", 1)
}

func exported(lines string) string { return withStimulus(foreign(lines), "export timing=2") }

// outcome returns a trace's violation, or else "legal" and its gaps.
func outcome(t *testing.T, text string) string {
	t.Helper()
	r, err := verifyText(t, text)
	if err == nil {
		return fmt.Sprint("legal ", r.NotJudged)
	}
	require.ErrorAs(t, err, new(*Violation))
	return err.Error()
}

func TestCreditIsJudgedWhenAPacketStarts(t *testing.T) {
	spent := repeat(4, "1 0 receive h:# P;2 0 transmit h:# P") + "3 0 receive h:4 P;@100 2 0 credit-in - fccl=19;@102 2 0 credit-in - fccl=20;" +
		"@104 2 0 credit-in - fccl=24;@106 2 0 transmit h:4 P"
	for fields, want := range map[string]string{
		" start=99":                "cycle 99, switch0 port 2, VL 0: credit-overdrawn: packet h:4 takes 4 blocks, and the port has credit for 0 when it starts; more comes in cycle 100",
		" start=101":               "cycle 101, switch0 port 2, VL 0: credit-overdrawn: packet h:4 takes 4 blocks, and the port has credit for 3",
		" head=101999 tail=108000": "cycle 101, switch0 port 2, VL 0: credit-overdrawn",
		" start=102":               "legal",
		" head=102000 tail=108000": "legal",
		"":                         "{credit in the cycle in which a packet starts transmit lines have no start=}",
		" start=102;3 0 receive h:5 P;2 0 transmit h:5 P start=116": "legal",
	} {
		assert.Contains(t, outcome(t, foreign(spent+fields)), want, fields)
	}
}

func TestAWrongLengthMayCostOneBlockMore(t *testing.T) {
	const lines = "2 0 credit-in - fccl=%d;" + in0 + " flags=bad-length;" + out0 + " flags=bad-end"
	assert.Contains(t, outcome(t, foreign(fmt.Sprintf(lines, 3))), "legal")
	assert.Contains(t, outcome(t, foreign(fmt.Sprintf(lines, 2))), RuleOverdrawn)
}

func TestAllCreditMustComeBack(t *testing.T) {
	const (
		one     = in0 + ";" + out0 + ";"
		two     = one + "1 0 credit-out - fccl=20;" + in1 + ";" + out1 + ";"
		dropped = "1 0 receive h:9 len=250 dlid=99 sl=0;"
		other   = "3 0 credit-in - fccl=16"
	)
	overrun := repeat(5, "1 0 receive h:# P flags=ignore-credit") + repeat(4, "2 0 transmit h:# P") + "1 0 credit-out - fccl=32;"
	for _, c := range []struct{ text, want string }{
		{exported(two + "1 0 credit-out - fccl=24"), "legal"},
		{exported(two + "1 0 credit-out - fccl=23"), "line 12, cycle 40, switch0 port 1, VL 0: credit-leaked: the design is empty, and offers 15 of its 16 blocks; " +
			"it has not offered all since packet h:1 came in, and sent its last update in cycle 60"},
		{exported(two + other), "and has sent no update"},
		{exported(dropped + other), RuleLeaked},
		{exported("1 15 receive h:0 P;2 15 transmit h:0 P;1 7 receive h:1 P"), "legal"},
		{exported(in0), RuleLost},
		{exported("3 1 receive h:7 len=250 dlid=99 sl=0;" + one + other), "port 3, VL 1: credit-leaked"},

		{exported(overrun + other), "no credit-in with fctbs= followed"},
		{exported("1 0 credit-in - fccl=16 fctbs=0;" + overrun + "1 0 credit-in - fccl=32"), "no credit-in with fctbs= followed"},
		{exported(overrun + "1 0 credit-in - fccl=16 fctbs=20"), "check that the design takes the FCTBS of each update"},
		{exported(repeat(5, "1 0 receive h:# len=250 dlid=99 sl=0 flags=ignore-credit") + "1 0 credit-in - fccl=16 fctbs=20"),
			"credit-leaked: the design is empty, and offers 0 of its 16 blocks, with an FCCL that is 4 behind the blocks sent to it;"},
		{exported(overrun + "1 0 credit-in - fccl=16 fctbs=20;1 0 credit-out - fccl=36"), "legal"},

		// A bench that has no stimulus line may end as soon as the design is empty.
		{foreign(two + other), "need not have waited"},
		{foreign(two + "@2000 " + other), "need not have waited"},
		{foreign(two + "@2200 " + other), RuleLeaked},
		{foreign(one + "@200 1 0 credit-out - fccl=19"), RuleLeaked},
		{foreign(one + "@80 1 0 credit-out - fccl=19"), "need not have waited"},
		{foreign(dropped + "@200 1 0 credit-out - fccl=16"), "need not have waited"},
		{foreign(dropped + "@2200 " + other), RuleLeaked},
		{foreign(dropped + one + "@200 1 0 credit-out - fccl=20"), RuleLeaked},
	} {
		assert.Contains(t, outcome(t, c.text), c.want, c.text)
	}
}

func TestWithdrawnCreditSaysIfItWasTheFirst(t *testing.T) {
	assert.Regexp(t, "first credit of 16.*chip.buffer.per_vl", outcome(t, foreign("1 0 credit-out - fccl=15")))
	assert.Contains(t, outcome(t, foreign(in0+";"+out0+";1 0 credit-out - fccl=20;1 0 credit-out - fccl=19")), "behind the 20 already advertised")
}

func TestABenchThatStopsIsNotTakenForADamagedFile(t *testing.T) {
	text, _, _ := strings.Cut(exported(in0), "end events")
	_, err := verifyText(t, text)
	assert.ErrorContains(t, err, "see the simulator's last message")
}

func TestWhatAnUpdateLeavesOutIsNotJudged(t *testing.T) {
	const packet = in0 + " head=10000 tail=15040;" + out0 + " head=20000 tail=25040;1 0 credit-out - fccl=20"
	bare, whole := outcome(t, exported(packet)), outcome(t, exported(packet+" fctbs=0 head=30000 tail=31000"))
	assert.Contains(t, whole, "legal")
	for _, gap := range []string{"FCTBS", whatTiming} {
		assert.Contains(t, bare, gap)
		assert.NotContains(t, whole, gap)
	}
}
