package bench_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

// poolStudy is a random chip under heavy traffic, whose buffers are left open.
type poolStudy struct {
	ports          int
	reserve, limit string
	format         string // takes the keys of chip.buffer
}

func newPoolStudy(seed uint64) poolStudy {
	g := rand.New(rand.NewPCG(seed, 0x9001))
	pick := func(choices ...string) string { return choices[g.IntN(len(choices))] }
	s := poolStudy{
		ports: 4 + g.IntN(9), reserve: pick("4160B", "8320B", "10000B", "16KiB"),
		limit: pick("alpha: 1", "alpha: 4", "alpha: 4", "alpha: 64", "cap: 200KiB", "cap: 1GiB"),
	}
	vls, entries := 1+g.IntN(4), make([]string, 1+g.IntN(2))
	for i := range entries {
		entries[i] = fmt.Sprintf("{pattern: %s, size: %s, sl: %d, start: %dns, load: %s}", pick("shift", "permutation", "uniform", "uniform"),
			pick("1KiB", "4KiB", "4KiB", "16KiB", "{256B: 1, 4KiB: 1}"), g.IntN(vls), i*g.IntN(3000),
			pick("1", "0.99", "0.9, arrivals: bursty", "0.99, period: 10us, burst: 6us"))
	}
	// With no warm-up, a slow start cannot leave a backlog that would count as throughput.
	s.format = fmt.Sprintf(`
chip: {ports: %d, vls: %d, buffer: {%%s}}
link: {length: %s, medium: fibre}
traffic: [%s]
run: {warmup: 0ns, duration: 100us, seed: %d}`, s.ports, vls, pick("3m", "10m", "30m", "100m"), strings.Join(entries, ", "), seed)
	return s
}

func (s poolStudy) throughput(t *testing.T, buffer string) (sum float64) {
	t.Helper()
	for _, e := range simulateLong(t, s.format, buffer).Traffic {
		sum += e.Throughput
	}
	return sum
}

func (s poolStudy) pool(key string, perPort units.Bytes) string {
	if key == "chip_shared" {
		perPort *= units.Bytes(s.ports)
	}
	return fmt.Sprintf("per_vl: %s, %s: %dB, %[2]s_%[4]s", s.reserve, key, perPort, s.limit)
}

func TestMorePoolNeverCostsThroughput(t *testing.T) {
	// Any change of buffer shifts packets against each other, which moves the throughput
	// of 100 µs by under a percent either way, with static buffers too.
	const noise = 0.01
	var worst, gained float64
	seeds := testenv.Pick[uint64](5, 60)
	for seed := range seeds {
		s := newPoolStudy(seed)
		alone, static := s.throughput(t, "per_vl: "+s.reserve), s.throughput(t, "per_vl: 128KiB")
		for _, key := range []string{"shared", "chip_shared"} {
			best := alone
			for _, size := range []units.Bytes{2, 4, 8, 32, 128, 4096} {
				got := s.throughput(t, s.pool(key, size*units.KiB))
				assert.GreaterOrEqual(t, got, (1-noise)*best, s.format, s.pool(key, size*units.KiB))
				best, worst = max(best, got), max(worst, 1-got/best)
			}
			assert.GreaterOrEqual(t, best, (1-noise)*static, "an ample pool does what static buffers do: %s%s", key, s.format)
			gained += best/alone - 1
		}
	}
	t.Logf("the worst loss is %.1f%%", 100*worst)
	assert.Greater(t, gained/float64(2*seeds), 0.5, "the scenarios are short of buffer")
}
