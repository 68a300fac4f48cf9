package coverage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/golden/internal/share"
)

// A pointCase is a little trace with a choice in it: {this|that}. With the first the point
// must be hit, and with the second, which only just misses it, the point must not be.
type pointCase struct {
	point  name
	script string
}

// through is a packet that comes in at port 1 and leaves by port 2.
func through(keys string) string { return fmt.Sprintf("0 in 1.0 a %s; 100 out 2.0 a", keys) }

const (
	// dry uses up the 8 blocks of credit at port 2, VL 0, but for so many bytes less than 510.
	dry    = "0 in 1.0 a len=254; 20 out 2.0 a; 40 in 1.0 b len=%s; 60 out 2.0 b; "
	maybe  = "0 in 1.0 a {|dlid=0}; {100 out 2.0 a|}"
	repaid = "200 credit-out 1.0 17; end drained"
)

var pointCases = []pointCase{
	{judge.RuleOverdrawn, fmt.Sprintf(dry, "254") + "80 in 1.0 c; {200|90} credit-in 2.0 16; 210 out 2.0 c"},
	{judge.RuleBeyondBuffer, through("") + "; {110 in 1.0 b|}; 120 credit-out 1.0 17"},
	{judge.RuleCreditBack, through("") + "; 120 {credit-out 1.0 17|credit-in 2.0 9}"},
	{judge.RuleLeaked, through("") + "; 200 credit-out 1.0 17; {end drained|}"},
	{judge.RuleLeaked, "{0 in 1.0 a; 100 out 2.0 a; 200 credit-out 1.0 17|0 in 1.15 a; 100 out 2.15 a}; end drained"},
	{judge.RuleFCTBS, through("") + "; 200 credit-out 2.0 16 {fctbs=1|}"},
	{judge.RuleFCTBS, through("") + "; 200 credit-out {2.0 16 fctbs=1|3.0 16 fctbs=0}"},
	{judge.RulePort, maybe},
	{judge.RuleVL, "0 in 1.{0|15} a; 100 out 2.{0|15} a"},
	{judge.RuleContent, through("{sum=7|}")},
	{judge.RuleVCRC, through("{vcrc=7|}")},
	{judge.RuleOrder, "0 in 1.0 a; 10 in 1.{0|1} b; 100 out 2.0 a"},
	{judge.RuleEarly, "0 in 1.0 a timed; 100 out 2.0 a {timed|}"},
	{judge.RuleWire, "0 in 1.0 a; 10 in 1.0 b; 100 out 2.0 a {timed|}; 200 out 2.0 b timed"},
	{judge.RuleUnderrun, "0 in {4|3}.0 a; 100 out 2.0 a"},
	{judge.RuleUnderrun, "0 in 4.0 a len={34|30}; 100 out 2.0 a"},
	{judge.RuleLost, through("") + "; {" + repaid + "|}"},
	{judge.RuleDuplicated, maybe},
	{judge.RuleInvented, maybe},
	{judge.RuleMustDrop, "0 in 1.0 a {dlid=0|flags=bad-crc}; " + repaid},
	{judge.RuleDropped, "0 in 1.0 a dlid=0; {5 drop 1.0 a|}"},

	{"last-credit-in", "0 in 1.0 a len=510; 30 in 1.0 b len={510|446}"},
	{"last-credit-in", "0 in 1.0 a len=510; 30 in 1.0 b len={510|514} flags=ignore-credit"},
	{"last-credit-out", fmt.Sprintf(dry, "{254|190}")},
	{"zero-credit-in", "0 in 1.0 a len=510; 30 in 1.0 b len={510|446}; 60 out 2.0 a; 90 credit-out 1.0 24"},
	{"zero-credit-in", "0 in 1.0 a len=510; 30 in 1.0 b len=510; 60 out 2.0 a; 90 credit-out 1.0 {24|16}"},
	{"zero-credit-out", fmt.Sprintf(dry, "{254|190}") + "80 in 1.0 c len=126; 200 credit-in 2.0 16; 210 out 2.0 c"},
	{"zero-credit-out", fmt.Sprintf(dry, "254") + "{80 in 1.0 c; 200 credit-in 2.0 16|80 credit-in 2.0 16; 200 in 1.0 c}; 230 out 2.0 c"},
	{"one-block-short", fmt.Sprintf(dry, "190") + "80 in 1.0 c len={126|130}; 200 credit-in 2.0 16; 210 out 2.0 c"},
	{"wrap-in", "{stream 4096|stream 4092}"},
	{"wrap-out", "stream 4092; 900000 in 1.0 z len=254; {900100 out 2.0 z|}"},
	{"buffer-full", "0 in 1.0 a len=510; {|25 out 2.0 a}; 30 in 1.0 b len=510"},
	{"buffer-full", "0 in 1.0 a len=510 {|dlid=0}; 30 in 1.0 b len=510"},
	{"after-overdraft", "0 in 1.0 a len=510; 30 in 1.0 b len={514|446} dlid=0 flags=ignore-credit; 60 out 2.0 a; 90 credit-out 1.0 24; 99 in 1.0 c"},
	{judge.DamagedCredit, "{0 credit-in 1.0 8|}; 10 in 1.0 a flags=bad-crc; {|50 credit-in 1.0 8}; " + repaid},
	{judge.DamagedCredit, "0 in 1.0 a flags=bad-end; {|100 out 2.0 a}; " + repaid},
	{judge.DamagedCredit, "0 in 1.0 a {flags=bad-crc|dlid=0}; " + repaid},
	{judge.DamagedCredit, "0 in 1.0 a flags=bad-crc; 200 credit-out 1.0 17; {end drained|}"},

	{"bad-crc", "0 in 1.0 a flags=bad-crc {|dlid=0}; " + repaid},
	{"bad-crc", "0 in 1.0 a flags={bad-crc|bad-end}; 100 out 2.0 a flags=bad-end"},
	{"bad-end", "0 in 1.0 a flags=bad-end{|,bad-crc}; " + repaid},
	{"bad-lver", "0 in 1.0 a flags=bad-lver{|,bad-crc}; " + repaid},
	{"bad-length", "0 in 3.0 a {flags=bad-length len=382|len=386}; 200 credit-out 3.0 {22|23}; end drained"},
	{"over-mtu", "0 in 3.0 a {len=386|flags=bad-length len=382}; 200 credit-out 3.0 {23|22}; end drained"},
	{"bad-dlid", "0 in 1.0 a dlid={0|99}; " + repaid},
	{"bad-dlid", "0 in 1.0 a dlid=0; 10 in 1.0 b; {100 out 2.0 b|}"}, // in a run that is stopped, it may be on its way out
	{"bad-vl", "0 in 1.{2|15} a dlid=99; end drained"},
	{"bad-vl15", "0 in 1.15 a dlid=99 {flags=grh|}; end drained"},
	{"overrun", "0 in 1.0 a len=510; 30 in 1.0 b len=510; 60 in 1.0 c flags=ignore-credit; 100 out 2.0 a; 130 credit-in 2.0 32; 140 out 2.0 b; {|170 out 2.0 c}; " + repaid},
	{"vl15-full", "0 in 1.15 a len=290; 20 in 1.15 b len=290; 100 out 2.15 a; {|150 out 2.15 b}; end drained"},
	{"vl15-full", "0 in 1.15 a len=290; 20 in 1.15 b len=290; 100 out 2.15 a; {end drained|}"},
	{"management", "0 in 1.0 a dlid={65535|99}; " + repaid},
	{"no-route", "0 in 1.0 a dlid={99|0}; " + repaid},
	{"loop", "0 in 1.0 a dlid={1|99}; " + repaid},
	{"vl-mapping", "0 in 1.0 a sl=2 dlid={3|99}; " + repaid},
	{"inactive", "0 in 1.0 a dlid={9|99}; " + repaid},
	{"neighbor-mtu", "0 in 1.0 a len=386 dlid={3|99}; 200 credit-out 1.0 23; end drained"},
	{"partition-in", "0 in 1.0 a pkey={0x8002|0x8001}; " + repaid},
	{"partition-out", "0 in 1.0 a pkey={0x8001|0x8002}; " + repaid},
	{"forwarded-bad", "0 in 1.0 a flags=bad-crc; {100 out 2.0 a flags=bad-end|}; " + repaid},

	{"lanes-in", maybe},
	{"lanes-out", maybe},
	{"port-pairs", through("{|flags=bad-end}")},
	{"service-levels", "0 in 1.{0|15} a; 100 out 2.{0|15} a"},
	{"vl-remap", "0 in 1.{1|0} a; 100 out 2.0 a"},
	{"vl-by-input", "0 in {3|1}.0 a dlid=4; 100 out 4.{1|0} a"},
	{"multicast", "0 in 1.0 a dlid=0xC000; 100 out 2.0 a; {100 out 3.0 a|}"},
	{"multicast-refused", "0 in 1.0 a dlid=0xC000 sl={2|0}; 100 out 2.0 a"},

	{"shortest", through("len={26|30}")},
	{"longest", "0 in 1.0 a len={638|634}; 50 credit-in 2.0 16; 100 out 2.0 a"},
	{"last-beat", maybe},
	{"block-filled", through("len={126|122}")},
	{"block-begun", through("len={130|134}")},
	{"vl15", "0 in 1.{15|0} a; 100 out 2.{15|0} a"},
	{"grh", through("len=66 {flags=grh|}")},
	{"raw", through("{flags=no-bth|}")},

	{"back-to-back-in", "0 in 1.0 a len=98 timed; {4|5} in 1.0 b timed"},
	{"back-to-back-in", "0 in 1.0 a len=98 {timed|}; 4 in 1.0 b {timed|}"},
	{"back-to-back-out", "0 in 1.0 a len=98; 10 in 1.0 b; 100 out 2.0 a timed; {104|105} out 2.0 b timed"},
	{"cut-through", "0 in 1.0 a len=98 timed; {3|4} out 2.0 a timed"},
	{"same-cycle", "0 in 1.0 a; {0|1} in 3.0 b"},
	{"same-cycle", "0 in 1.0 a; 0 in 3.0 b dlid={2|4}"},
	{"input-contention", "0 in 1.0 a; 10 in {3|1}.0 b; 100 out 2.0 a"},
	{"input-contention", "0 in 1.0 a; 98 in 3.0 b; 100 out 2.0 a start={99|98}"},
	{"input-contention", "0 in 1.0 a; 99 in 3.0 b; 100 out 2.0 a {start=100|}"}, // the line may be of its end
	{"vl-contention", "0 in 1.0 a; 10 in 3.0 b sl={1|0}; 100 out 2.0 a"},
	{"vl-contention", "0 in 1.0 a; 10 in 1.1 b sl=1 len={510|514}; 100 out 2.0 a"},
	{"high-and-low", "0 in 1.0 a dlid={2|3}; 10 in 1.1 b sl=1 dlid={2|3}; 100 out {2|3}.0 a"},
	{"vl15-and-data", "0 in 1.15 a; 10 in 3.{0|15} b; 100 out 2.15 a"},
	{"vl-bypass", "0 in 1.1 b sl=1 len={514|510}; 30 in 1.0 a; 100 out 2.0 a"},
}

func TestAPointIsCountedOnlyWhenItHappens(t *testing.T) {
	tested := map[name]bool{}
	for _, c := range pointCases {
		tested[c.point] = true
		t.Run(string(c.point), func(t *testing.T) {
			assert.Positive(t, pointOf(t, tallyOf(t, testChip, choose(c.script, 1)), c.point).Hits, "when it happens")
			assert.Zero(t, pointOf(t, tallyOf(t, testChip, choose(c.script, 2)), c.point).Hits, "when it does not")
		})
	}
	for _, p := range new(Tally).Points() {
		assert.True(t, tested[name(p.Name)] || testedOnRuns[name(p.Name)], "%s has no case", p.Name)
	}
}

// testedOnRuns is the points that need a whole run, and have tests of their own.
var testedOnRuns = map[name]bool{
	judge.RuleStimulus: true, judge.RuleMissing: true,
	share.Rule: true, "share-turns": true, "share-weights": true, "share-high-table": true, "share-high-limit": true,
}

func TestBinsAreHitOneByOne(t *testing.T) {
	tally := tallyOf(t, testChip, "0 in 1.1 a sl=4 len=70; 100 out 2.0 a")
	for n, want := range map[name]struct {
		bins       int
		hit, other string
	}{
		"lanes-in":       {4*3 + 1, "port 1 VL 1", "port 2 VL 0"},
		"lanes-out":      {4*3 + 1, "port 2 VL 0", "port 1 VL 1"},
		"port-pairs":     {5 * 4, "port 1 to 2", "port 2 to 1"},
		"service-levels": {16, "SL 4", "SL 0"},
		"vl-remap":       {2, "VL 1 to 0", "VL 0 to 1"},
		"last-beat":      {8, "6 bytes", "30 bytes"},
	} {
		p := pointOf(t, tally, n)
		assert.Equal(t, Hole, p.Status, n)
		assert.Equal(t, want.bins, p.Bins, n)
		assert.Len(t, p.Missing, want.bins-1, n)
		assert.NotContains(t, p.Missing, want.hit, n)
		assert.Contains(t, p.Missing, want.other, n)
	}
}

func TestTalliesMerge(t *testing.T) {
	var all Tally
	all.add(tallyOf(t, testChip, "0 in 1.1 a; 100 out 2.0 a"))
	assert.Equal(t, Hole, pointOf(t, &all, "vl-remap").Status)
	all.add(tallyOf(t, testChip, "0 in 1.0 a sl=1; 100 out 2.1 a"))
	assert.Equal(t, Covered, pointOf(t, &all, "vl-remap").Status)
	assert.EqualValues(t, 2, pointOf(t, &all, "vl-remap").Hits)
	assert.Equal(t, 2, all.Traces)
	assert.Equal(t, 1, all.Chips())
	all.add(tallyOf(t, strings.Replace(testChip, "per_vl: 1KiB", "per_vl: 2KiB", 1), through("")))
	assert.Equal(t, 2, all.Chips())
}

func TestTheLongestPacketIsThatOfTheLargestMTU(t *testing.T) {
	lowered := func() *Tally {
		return tallyOf(t, strings.Replace(testChip, "mtu: 512", "mtu: 256", 1), through("len=382"))
	}
	require.Equal(t, Covered, pointOf(t, lowered(), "longest").Status)
	for _, order := range [][]*Tally{{lowered(), tallyOf(t, testChip, through(""))}, {tallyOf(t, testChip, through("")), lowered()}} {
		var all Tally
		all.add(order[0])
		all.add(order[1])
		assert.Equal(t, Hole, pointOf(t, &all, "longest").Status)
	}
}

func TestWhatCannotHappenIsNoHole(t *testing.T) {
	with := func(status Status, tally *Tally) (names []string) {
		for _, p := range tally.Points() {
			if p.Status == status {
				names = append(names, p.Name)
			}
		}
		return names
	}
	const least = "chip: {ports: 2, vls: 1, mtu: 256, buffer: {per_vl: 64B}}\ntraffic: []"
	assert.Equal(t, []string{
		judge.RuleUnderrun, "one-block-short", "over-mtu", "inactive", "neighbor-mtu", "vl-remap", "vl-by-input", "multicast", "multicast-refused",
		"block-begun", "grh", "same-cycle", "input-contention", "vl-contention", "high-and-low", "vl-bypass",
		share.Rule, "share-turns", "share-weights", "share-high-table", "share-high-limit",
	}, with(NotApplicable, tallyOf(t, least, through(""))))

	tally := tallyOf(t, testChip, through(""))
	assert.Empty(t, with(NotApplicable, tally))
	assert.Equal(t, []string{judge.RuleDropped, "forwarded-bad", "back-to-back-out", "cut-through", "vl-bypass"}, with(Unseen, tally))
}
