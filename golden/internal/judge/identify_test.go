package judge

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPacketWithoutANameIsFoundByItsSum(t *testing.T) {
	const (
		a, b     = "1 0 receive h:0 P slid=1 sum=1;", "1 0 receive h:1 P slid=1 sum=2;"
		outA     = "2 0 transmit - P sum=1;"
		outB     = "2 0 transmit - P sum=2;"
		twin     = "3 0 receive g:0 P sum=1;"
		behind   = "3 0 receive g:1 P sum=2;"
		spoiltA  = "1 0 receive h:7 P sum=1 flags=bad-crc;"
		spoiltB  = "1 0 receive h:8 P sum=2 flags=bad-crc;"
		fullVL15 = "1 15 receive h:0 P sum=1;1 15 receive h:1 P sum=2;1 15 receive h:2 P sum=2;2 15 transmit - P sum=1;"
	)
	for _, c := range [][2]string{
		{a + b + outA + outB, "legal"},
		{a + behind + outB + outA, "legal"},
		{a + twin + behind + outA + outB + outA, "legal"},
		{twin + behind + a + outA + outA + outB, "legal"},
		{a + twin + strings.Replace(twin, "g:0", "g:2", 1) + behind + outA + outA + outB + outA, "legal"},
		{spoiltA + a + outA, "legal"},
		{spoiltA + a + "2 0 transmit - P sum=1 flags=bad-end;" + outA, "legal"},
		{spoiltB + a + twin + outA + "2 0 transmit - P sum=2 flags=bad-end;" + outA, "legal"},
		{fullVL15 + "2 15 transmit - P sum=2;", "legal"},
		{fullVL15 + "2 15 transmit - P sum=2;1 15 drop h:1;", "legal"},
		{fullVL15 + "2 15 transmit - P sum=2;2 15 transmit - P sum=2;", "legal"},
		{"1 0 receive h:0 P sum=1 head=0 tail=90000;3 0 receive g:0 P sum=1 head=0 tail=6000;2 0 transmit - P sum=1 head=20000 tail=26000;" + outA, "legal"},
		{"1 0 receive h:0 P;3 0 receive g:0 len=30 dlid=2 sl=0;2 0 transmit - len=30 dlid=2 sl=0;2 0 transmit - P;", "legal"},

		{a + twin + outA, "lost: packet g:0"},
		{a + twin + outA + outA + outA, "duplicated"},
		{a + twin + behind + outB, "out-of-order: packet g:0 of line 9 is missing"},
		{a + b + outB, "out-of-order: packet h:0 of line 8 is missing"},
		{a + b + outA + outA, "duplicated: packet h:0"},
		{a + b + "3 0 transmit - P sum=2;", "wrong-port: packet h:1"},
		{a + b + "2 1 transmit - P sum=1;", "wrong-vl: packet h:0"},
		{a + "2 0 receive h:5 P sum=5;2 0 transmit - P sum=5;", "not-dropped: packet h:5"},
		{a + b + outA + "2 0 transmit - P sum=9;", "content-changed: packet h:1 differs from line 9: sum was 2 and is 9"},
		{a + "3 0 receive g:0 P slid=3 sum=3;2 0 transmit - P slid=3 sum=9;", "content-changed: packet g:0"},
		{a + "2 0 transmit - len=186 dlid=2 sl=0 slid=1 sum=9;", "content-changed: packet h:0"},
		{a + "2 0 transmit - len=186 dlid=7 sl=3 slid=9 sum=9;", "invented"},
		{a + outA + outB, "invented"},
	} {
		assert.Contains(t, outcome(t, foreign(strings.TrimSuffix(c[0], ";"))), c[1], c[0])
	}
}

// Whichever of two inputs the packets came from, that input may give their credit back.
func TestAGuessIsNotHeldAgainstAnInputsCredit(t *testing.T) {
	lines := repeat(4, "1 0 receive h:# P sum=1") + repeat(4, "3 0 receive g:# P sum=1") + repeat(4, "2 0 transmit - P sum=1") +
		"3 0 credit-out - fccl=32;2 0 credit-in - fccl=32;" + repeat(4, "2 0 transmit - P sum=1") + "1 0 credit-out - fccl=32"
	assert.Contains(t, outcome(t, exported(lines)), "legal")
}
