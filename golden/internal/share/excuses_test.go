package share

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// starvation is a trace in which port 1 sends 60 packets of VL 0, from cycle 1000 to 1360, while one of VL 1 waits at port 3.
// The lines in before come first, those in during after each of the 60, and those in after at the end.
// P stands for a packet's length, and # for its number.
func starvation(chip, before, during, after string) string {
	var lines []string
	add := func(cycle int, text string) {
		for line := range strings.SplitSeq(text, ";") {
			if line != "" {
				lines = append(lines, fmt.Sprintf("%d switch0 %s\n", cycle, strings.ReplaceAll(line, "P", "len=282")))
			}
		}
	}
	add(10, before)
	add(20, "3 1 receive late:0 P dlid=1 sl=1")
	for i := range 60 {
		add(1000+6*i, fmt.Sprintf("2 0 receive h:%d P dlid=1 sl=0;1 0 transmit h:%d P dlid=1 sl=0", i, i))
		add(1000+6*i, strings.ReplaceAll(during, "#", fmt.Sprint(i)))
	}
	add(2000, after+";1 1 transmit late:0 P dlid=1 sl=1")
	return fmt.Sprintf("ibchip-trace 1\nscenario\n  chip: {ports: 4, vlarb: %s, %s}\n  traffic: []\ncycle node port vl event packet\n%send events=%d status=ok\n",
		weighted.yaml(), chip, strings.Join(lines, ""), len(lines))
}

func TestOnlyWhatCouldHoldAPacketUpExcusesIt(t *testing.T) {
	t.Parallel()
	const (
		otherVL    = "3 0 receive x:0 P dlid=1 sl=0|1 0 transmit x:0 P dlid=1 sl=0"
		elsewhere  = "3 0 receive x:0 P dlid=4 sl=0|4 0 transmit x:0 P dlid=4 sl=0"
		someCredit = "|1 1 credit-in - fccl=100"
	)
	for _, c := range []struct {
		name, chip string
		lines      string // before|after, or before|during|after
		excused    bool
	}{
		{"nothing", "", "|", false},
		{"its input has a packet for another output", "", elsewhere, true},
		{"its input had one, long ago", "", strings.Replace(elsewhere, "|", ";", 1) + "|", false},
		{"its input passes such packets on all the time", "", "|3 0 receive x:# P dlid=4 sl=0;4 0 transmit x:# P dlid=4 sl=0|", true},
		{"a rival's input has one", "", strings.Replace(elsewhere, "3 0", "2 1", 1), true},
		{"an unrelated input has one", "", "4 0 receive x:0 P dlid=2 sl=0|2 0 transmit x:0 P dlid=2 sl=0", false},
		{"its input has a packet for another VL", "", otherVL, false},
		{"the same, and an input bus", "organisation: crosspoint", otherVL, true},
		{"the same, in its FIFO", "", strings.Replace(otherVL, "3 0", "3 1", 1), true},
		{"its input had a packet to drop, long ago", "", "3 1 receive x:0 P dlid=3 sl=1|", false},
		{"a packet to drop may be queued", "", "3 1 receive x:0 P dlid=1 sl=1;3 1 receive x:1 P dlid=3 sl=1|1 1 transmit x:0 P dlid=1 sl=1", true},
		{"a damaged packet may be queued", "", "3 1 receive x:0 P dlid=1 sl=1 flags=bad-crc|", true},
		{"credit is a block short", "", "1 1 credit-in - fccl=4" + someCredit, true},
		{"credit is taken back", "", "|1 1 credit-in - fccl=4" + someCredit, true},
		{"credit just suffices", "", "1 1 credit-in - fccl=5" + someCredit, false},
		{"credit is short for the packet ahead", "", "1 1 credit-in - fccl=5;3 1 receive x:0 len=538 dlid=1 sl=1" + someCredit + ";1 1 transmit x:0 len=538 dlid=1 sl=1", true},
		{"the scenario's pipeline is deep", "pipeline: 1300", "|", true},
	} {
		before, after, _ := strings.Cut(c.lines, "|")
		during, last, split := strings.Cut(after, "|")
		if !split {
			during, last = "", after
		}
		err := verify(t, starvation(c.chip, before, during, last), nil).err
		if c.excused {
			assert.NoError(t, err, c.name)
		} else {
			assert.ErrorContains(t, err, "port 1, VL 1: wrong-share", c.name)
		}
	}
}

// In these chips the model gives VL 1 far less than its weight, since the core cannot keep its egress queue filled.
func TestACoreThatBluntsTheWeightsIsNotAccused(t *testing.T) {
	t.Parallel()
	tables := settings{low: []entry{{0, 4}, {1, 255}}}
	for _, chip := range []string{
		"buffer: {egress: [64KiB, 382B]}",
		"datapath: 16B, organisation: shared-memory",
		"organisation: shared-memory, buffer: {banks: 1, cell: 32B}",
		"organisation: shared-memory, buffer: {memory: 16KiB, memory_alpha: 1024}, datapath: 48B",
	} {
		scenario := strings.Replace(twoStreams(chip, tables), "600ns", "3us", 1)
		text := record(t, scenario)
		assert.NoError(t, verify(t, text, nil).err, chip)
		light, heavy := strings.Count(text, " switch0 1 0 transmit "), strings.Count(text, " switch0 1 1 transmit ")
		assert.Less(t, heavy, 20*light, "%s: the weights ask for 58 times as many", chip)
	}
}
