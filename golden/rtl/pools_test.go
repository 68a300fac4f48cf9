package rtl

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/golden/internal/judge"
)

func TestCreditIsHeldToThePools(t *testing.T) {
	// Each VL has a reserve of 16 blocks, and each pool has 16 more.
	const port, chip = "shared: 1KiB, shared_cap: 1KiB", "chip_shared: 1KiB, chip_shared_cap: 1KiB"
	for _, c := range []struct {
		pool, lines string
		legal       bool
	}{
		{port, "1 0 credit-out - fccl=32;2 0 credit-out - fccl=32", true},
		{port, "1 0 credit-out - fccl=33", false},
		{port, "1 0 credit-out - fccl=24;1 1 credit-out - fccl=25", false},
		{chip, "1 0 credit-out - fccl=24;2 1 credit-out - fccl=24", true},
		{chip, "1 0 credit-out - fccl=24;2 1 credit-out - fccl=25", false},
		{chip, "1 0 credit-out - fccl=24;" + in0 + ";" + out0 + ";2 1 credit-out - fccl=28", true},
		{port + ", " + chip, "1 0 credit-out - fccl=48;2 0 credit-out - fccl=32", true},
		{"shared: 1KiB, shared_alpha: 1", "1 0 credit-out - fccl=25", false},
	} {
		_, err := verifyText(t, strings.Replace(foreign("3 0 receive g:0 P;2 0 transmit g:0 P;"+c.lines), "vl15: 320B", "vl15: 320B, "+c.pool, 1))
		if c.legal {
			require.NoError(t, err, c)
		} else {
			require.ErrorContains(t, err, judge.RuleBeyondBuffer, c)
		}
	}
}
