package judge

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/stimulus"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// Host 0 sends three packets of 8 blocks on VL 0, which leave port 2 on VL 1.
const threePackets = `{chip: {ports: 3, vls: 2, mtu: 512, buffer: {per_vl: 1KiB}, sl2vl_by_input: [{in: 1, sl2vl: 1}]}, packets: [{from: 0, to: 1, size: 480B, count: 3}]}`

// sent returns a trace of threePackets. Its lines are "in N" and "out N" for packet N, and "free N" for the credit up to it.
func sent(lines string) string {
	lines = regexp.MustCompile(`\bin (\d)`).ReplaceAllString(lines, "1 0 receive host0:$1 len=506 dlid=2 sl=0")
	lines = regexp.MustCompile(`\bout (\d)`).ReplaceAllString(lines, "2 1 transmit host0:$1 len=506 dlid=2 sl=0")
	for n := range 3 {
		lines = strings.ReplaceAll(lines, fmt.Sprint("free ", n), fmt.Sprint("1 0 credit-out - fccl=", 24+8*n))
	}
	header := "ibchip-trace 1\nstimulus export timing=2\nscenario\n  " + threePackets + "\ncycle node port vl event packet\n"
	return strings.Replace(foreign(lines), foreignHeader, header, 1)
}

const firstTwo = "in 0;out 0;free 0;in 1;out 1;free 1"

func withoutStimulus(text string) string {
	return strings.Replace(text, "stimulus export timing=2\n", "", 1)
}

func TestAllOfTheStimulusMustComeInAndNothingElse(t *testing.T) {
	whole := sent(firstTwo + ";in 2;out 2;free 2")
	assert.NotContains(t, outcome(t, whole), "stimulus")
	for _, c := range []struct{ text, want string }{
		{sent(firstTwo), "line 9, cycle 40, switch0 port 1, VL 0: missing-stimulus: packet host0:2, due in cycle"},
		{sent(firstTwo), "only 2 of the export's 3 do: the bench stopped early"},
		{sent("in 0;out 0;free 0;in 2;out 2;free 1"), "missing-stimulus: packet host0:1"},
		{withoutStimulus(sent("in 0;in 1;out 0;out 1")), "it needs 8 blocks, and the design gave credit for 0"},
		{sent(firstTwo + ";in 3;out 3;free 2"), "wrong-stimulus: the export has no packet host0:3"},
		{sent(firstTwo + ";in 1;out 1;free 2"), "duplicated: packet host0:1 came in before, on line 9"},
		{strings.ReplaceAll(whole, "switch0 1 0 ", "switch0 1 1 "), "it belongs at port 1 on VL 0"},
		{strings.ReplaceAll(whole, "len=506", "len=510"), "len is 510, not 506"},
		{strings.ReplaceAll(whole, "sl=0", "sl=1"), "sl is 1, not 0"},
		{sent("in 0 slid=7;out 0;free 0"), "slid is 7, not 1"},
		{sent("in 0 vcrc=0;out 0;free 0"), "vcrc is 0x0, not"},
		{sent("in 0 flags=bad-crc;free 0"), "flags are bad-crc, not none"},
		{sent("in 0 flags=ignore-credit;out 0;free 0"), "flags are ignore-credit, not none"},
		{sent("in 0 flags=bad-lver;free 0"), "its fate needs pkey=0xffff and flags=none"},
	} {
		assert.Contains(t, outcome(t, c.text), c.want)
		r, err := verifyWith(t, c.text, Options{Partial: true})
		assert.NoError(t, err, c.want)
		assert.Contains(t, r.NotJudged, Gap{whatStimulus, "--partial was given"})
	}
	assert.Contains(t, outcome(t, sent("in 0;in 1;out 0")), RuleLost)
	assert.Contains(t, outcome(t, sent("in 0;in 1;out 0;out 1")), RuleLeaked)
}

func TestAStimulusThatCannotBeMadeAgainIsNotJudged(t *testing.T) {
	part := sent(firstTwo)
	ignoring := strings.Replace(part, "count: 3", "count: 3, ignore_credit: true", 1)
	for want, text := range map[string]string{
		"only a newer ibchip": strings.Replace(part, "timing=2", "timing=99", 1),
		"(overrun-credit)":    withoutStimulus(ignoring),
		"sends nothing":       foreign(in0 + ";" + out0),
		"in lock-step":        strings.Replace(part, "export timing=2", "lockstep switch0", 1),
		"cannot be exported: an export is for one chip named switch0": strings.ReplaceAll(strings.Replace(foreign(in0+";"+out0), "hosts: 4, groups: {0xC000: 0-2}", "switches: [{name: switch0, hosts: 4}]", 1), "switch0", "a"),
		RuleMissing:            ignoring,
		RuleMissing + ": pack": withoutStimulus(part),
	} {
		assert.Contains(t, outcome(t, text), want)
	}
}

func TestTheVCRCMustSuitTheNewVL(t *testing.T) {
	s, err := bench.Parse("test", []byte(threePackets))
	require.NoError(t, err)
	all, err := stimulus.Collect(t.Context(), s)
	require.NoError(t, err)
	on := func(payloads stimulus.Payloads, vl units.VL) string {
		b := payloads.Append(nil, &all.Inputs[1][0].Packet)
		packetfmt.SetVL(b, vl)
		return fmt.Sprintf(" vcrc=0x%x", b[len(b)-2:])
	}
	random, constant := stimulus.PayloadsOf(s), stimulus.Payloads{}
	trace := func(in, out string) string {
		return sent("in 0" + in + ";out 0" + out + ";free 0;in 1;out 1;free 1;in 2;out 2;free 2")
	}
	for _, c := range []struct{ text, want string }{
		{trace(on(random, 0), on(random, 1)), "legal"},
		{trace("", on(random, 1)), "legal"},
		{trace(on(random, 0), on(random, 0)), "cycle 20, switch0 port 2, VL 1: wrong-vcrc: packet host0:0 keeps the VCRC"},
		{trace("", on(random, 0)), "keeps the VCRC"},
		{trace("", on(constant, 1)), "wrong-vcrc: packet host0:0 leaves with the VCRC"},
		{withoutStimulus(trace("", on(constant, 1))), "legal"},
		{withoutStimulus(trace("", on(constant, 0))), RuleVCRC},
		{foreign(in0 + " vcrc=7;" + out0 + " vcrc=7"), "legal"},
		{foreign(in0 + " vcrc=7;" + out0 + " vcrc=0x700"), RuleVCRC},
		{foreign(in0 + " vcrc=7 flags=bad-crc;" + out0 + " vcrc=9 flags=bad-end"), "legal"},
		{foreign(in0 + ";" + out0 + " vcrc=7"), "receive lines have no vcrc="},
	} {
		assert.Contains(t, outcome(t, c.text), c.want, c.text)
	}
	_, err = verifyWith(t, trace("", on(random, 0)), Options{Partial: true})
	assert.ErrorContains(t, err, RuleVCRC)
}

func TestAVCRCChangesAlikeForAnyBytes(t *testing.T) {
	changes := vcrcChanges{}
	for n := range 256 {
		from, to := units.VL(n>>4), units.VL(n&15)
		b := stimulus.Payloads{}.Append(nil, &packet.Packet{Length: 26 + 4*units.Bytes(n%5), VL: from, PSN: uint32(n)})
		was := stimulus.VCRC(b)
		packetfmt.SetVL(b, to)
		assert.Equal(t, stimulus.VCRC(b), was^changes.of(units.Bytes(len(b)), from, to))
	}
}
