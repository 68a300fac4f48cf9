package golden_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/asic/sim/packet"
)

func TestCorpusCoversErrorsFailuresAndCongestion(t *testing.T) {
	var lines []string
	for _, s := range readSpecimens(t) {
		for _, e := range s.events {
			lines = append(lines, e.String())
		}
	}
	want := []string{
		`host\d+ 1 \d+ discard .* reason=inactive`, `(switch|leaf|spine)\d+ \d+ \d+ discard .* reason=inactive`,
		"credit-in - reason=bad-crc", "credit-in - level=", "receive .*flags=.*bad-header", "receive .*flags=.*cut",
		"flags=.*fecn", "flags=.*becn", "ackreq=1", "syndrome=0x1f", "syndrome=0x60", "count=",
	}
	for reason := packet.DropBadHeader; reason <= packet.DropVLStalled; reason++ {
		want = append(want, "reason="+reason.String())
	}
	for _, pattern := range want {
		assert.True(t, slices.ContainsFunc(lines, regexp.MustCompile(pattern).MatchString), "no trace has %s", pattern)
	}
}
