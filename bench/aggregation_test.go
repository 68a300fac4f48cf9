package bench_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

// The tests in this file hold collectives to arithmetic and to formulae. Run them with -v to see what was measured.

const (
	oneChip     = "chip: {ports: 7, mtu: 256}\n"
	threeLevels = "chip: {ports: 4, mtu: 256}\nfabric: {topology: fat-tree, levels: 3, hosts: 13}\n"
)

var hostsOf = map[string]int{oneChip: 7, threeLevels: 13}

// awkwardVectors returns random bytes, so that integers wrap, with NaNs, infinities and zeros among them.
func awkwardVectors(random *rand.Rand, hosts, elements int, o sharp.Operator, dtype sharp.Type) (vectors [][]byte) {
	tops := map[sharp.Type]uint16{sharp.Float16: 0x7C00, sharp.BFloat16: 0x7F80, sharp.Float32: 0x7F80, sharp.Float64: 0x7FF0}
	step, size := sharp.ElementSize(o, dtype), dtype.Size()
	for range hosts {
		v := make([]byte, elements*step)
		for i := range v {
			v[i] = byte(random.Uint32())
		}
		for i := 0; dtype.Float() && i < len(v); i += step {
			top := 0x3C00 | uint16(random.Uint32())&0x83FF // of like size, so that the order shows
			if special := random.IntN(40); special < 5 {
				clear(v[i : i+size])
				top = []uint16{0, 0x8000, tops[dtype], tops[dtype] | 0x8000, 0x7FFF}[special]
			}
			v[i+size-2], v[i+size-1] = byte(top), byte(top>>8)
		}
		vectors = append(vectors, v)
	}
	return vectors
}

// collect runs one collective on the given vectors.
func collect(t *testing.T, network string, vectors [][]byte, keys string) bench.CollectiveResult {
	t.Helper()
	input := filepath.Join(t.TempDir(), "in.bin")
	require.NoError(t, os.WriteFile(input, bytes.Join(vectors, nil), 0o600))
	return simulateLong(t, "%scollectives: [{size: %d, input: %q, output: %q, %s}]",
		network, len(vectors[0]), input, input+".out", keys).Collectives[0]
}

// reduceOver combines whole vectors in the order that the result's tree states.
func reduceOver(tree *bench.Tree, node string, vectors [][]byte, o sharp.Operator, dtype sharp.Type) (sum []byte) {
	i := slices.IndexFunc(tree.Switches, func(s bench.TreeSwitch) bool { return s.Name == node })
	if i < 0 {
		var host int
		_, _ = fmt.Sscanf(node, "host%d", &host)
		return bytes.Clone(vectors[host])
	}
	for _, child := range tree.Switches[i].Children {
		if part := reduceOver(tree, child, vectors, o, dtype); sum == nil {
			sum = part
		} else {
			sharp.Combine(o, dtype, sum, part)
		}
	}
	return sum
}

func TestEveryOperatorAndTypeEqualsAPlainComputation(t *testing.T) {
	t.Parallel()
	random, runs := rand.New(rand.NewPCG(7, 7)), 0
	for _, dtype := range sharp.Types() {
		for _, o := range sharp.Operators() {
			for _, network := range []string{oneChip, threeLevels} {
				if !o.Defined(dtype) {
					continue
				}
				vectors := awkwardVectors(random, hostsOf[network], 251, o, dtype)
				algorithm := []string{"sharp-llt", "sharp-sat"}[random.IntN(2)]
				r := collect(t, network, vectors, fmt.Sprintf("algorithm: %s, reduce: %s, dtype: %s, skew: 1us", algorithm, o, dtype))
				want := reduceOver(r.Tree, r.Tree.Switches[0].Name, vectors, o, dtype)
				require.True(t, bytes.Equal(bytes.Repeat(want, len(vectors)), r.Output), "%s of %s, %s\n%s", o, dtype, algorithm, network)
				require.True(t, r.Correct)
				runs++
			}
		}
	}
	t.Logf("%d runs", runs)
}

// With integers every order gives the same sum, so all algorithms must agree.
func TestEveryOperationGivesEachHostItsPart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for network, hosts := range hostsOf {
		for _, elements := range []int{3, 500} {
			vectors, sum := awkwardVectors(random, hosts, elements, sharp.Sum, sharp.Uint8), make([]byte, elements)
			for _, v := range vectors {
				for i, b := range v {
					sum[i] += b
				}
			}
			const trees, reducing = "sharp-sat,sharp-llt", ", dtype: uint8"
			for _, c := range []struct {
				keys, algorithms string
				want             []byte
			}{
				{"op: allreduce" + reducing, trees + ",ring,recursive-doubling", bytes.Repeat(sum, hosts)},
				{"op: allreduce, results: multicast" + reducing, "sharp-llt", bytes.Repeat(sum, hosts)},
				{"op: reduce, root: 4" + reducing, trees, sum},
				{"op: reduce-scatter" + reducing, trees + ",ring", sum},
				{"op: allgather" + reducing, trees + ",ring", bytes.Repeat(bytes.Join(vectors, nil), hosts)},
				{"op: broadcast, root: 4" + reducing, trees, bytes.Repeat(vectors[4], hosts)},
			} {
				for algorithm := range strings.SplitSeq(c.algorithms, ",") {
					r := collect(t, network, vectors, c.keys+", repeat: 2, skew: 700ns, algorithm: "+algorithm)
					require.True(t, bytes.Equal(c.want, r.Output), "%s by %s, %d elements\n%s", c.keys, algorithm, elements, network)
					require.True(t, r.Correct)
				}
			}
		}
	}
}

func TestFloatsDoNotDependOnArrivalOrder(t *testing.T) {
	vectors := awkwardVectors(rand.New(rand.NewPCG(2, 2)), 13, 300, sharp.Sum, sharp.Float32)
	first := collect(t, threeLevels, vectors, "algorithm: sharp-sat")
	for _, late := range []int{0, 5, 12} {
		r := collect(t, threeLevels, vectors, fmt.Sprintf("algorithm: sharp-sat, skew: 3us, stragglers: {hosts: %d, delay: 5us}", late))
		assert.True(t, bytes.Equal(first.Output, r.Output))
		assert.Greater(t, r.TimeNS, first.TimeNS+4000)
	}
	ring := collect(t, threeLevels, vectors, "algorithm: ring")
	assert.True(t, ring.Correct)
	assert.False(t, bytes.Equal(first.Output, ring.Output), "another order should round differently")
}

func TestABarrierWaitsForTheLastHost(t *testing.T) {
	for _, algorithm := range []string{"sharp", "recursive-doubling"} {
		r := simulate(t, "%shost: {adapter: ideal}\ncollectives: [{op: barrier, algorithm: %s, stragglers: {hosts: 11, delay: 9us}}]", threeLevels, algorithm)
		assert.True(t, r.Collectives[0].Correct)
		assert.InDelta(t, 11_000, r.Collectives[0].TimeNS, 2000)
	}
}

func TestACorruptContributionIsNotCorrect(t *testing.T) {
	for _, algorithm := range []string{"sharp-llt", "sharp-sat", "ring", "recursive-doubling"} {
		for network := range hostsOf {
			r := simulate(t, "%scollectives: [{algorithm: %s, size: 2KiB, corrupt: 5}]", network, algorithm).Collectives[0]
			assert.True(t, r.Finished, algorithm)
			assert.False(t, r.Correct, algorithm)
		}
	}
}

func TestStreamingNearsLineRateAndBeatsTheRing(t *testing.T) {
	t.Parallel()
	const hosts, size, gbps = 32, 4 << 20, 200.0
	run := func(algorithm string, size int) bench.CollectiveResult {
		r := simulateLong(t, "{chip: {preset: hdr40}, collectives: [{hosts: 0-31, algorithm: %s, size: %d}]}", algorithm, size).Collectives[0]
		require.True(t, r.Correct)
		return r
	}
	tree, ring := run("sharp", size), run("ring", size)
	// A step's own cost is two cables, the hosts' PHY and FEC, and a hop.
	const step = 2*9.52 + 30 + 51.2 + 130
	formula := 2 * (hosts - 1) * (step + 8*size/hosts/gbps)
	t.Logf("streaming: %.3f of the link, %.2f times the ring; ring: %.3f of its formula's time",
		tree.AlgbwGbps/gbps, ring.TimeNS/tree.TimeNS, ring.TimeNS/formula)
	assert.Equal(t, "sharp-sat", tree.Algorithm)
	assert.GreaterOrEqual(t, tree.AlgbwGbps, 0.9*gbps)
	assert.GreaterOrEqual(t, ring.TimeNS/tree.TimeNS, 1.7)
	assert.InEpsilon(t, formula, ring.TimeNS, 0.1)
	assert.InEpsilon(t, 2*31.0/32*ring.AlgbwGbps, ring.BusbwGbps, 1e-9)
}

func TestSmallMessageTimeGrowsWithDepthNotHosts(t *testing.T) {
	time := func(ports, levels, hosts int) float64 {
		fabric := fmt.Sprintf("topology: fat-tree, levels: %d, hosts: %d", levels, hosts)
		if levels == 1 {
			fabric = fmt.Sprint("hosts: ", hosts)
		}
		r := simulate(t, "{chip: {preset: edr36, ports: %d}, fabric: {%s}, host: {adapter: ideal}, collectives: [{size: 8}]}", ports, fabric).Collectives[0]
		require.Equal(t, levels, r.Tree.Depth)
		t.Logf("depth %d, %d hosts: %.0f ns", levels, hosts, r.TimeNS)
		return r.TimeNS
	}
	one, two, three := time(36, 1, 2), time(36, 2, 36), time(8, 3, 32)
	assert.InEpsilon(t, one, time(36, 1, 36), 0.01)
	assert.InEpsilon(t, two, time(36, 2, 648), 0.01)
	assert.InEpsilon(t, three, time(8, 3, 128), 0.01)
	assert.Greater(t, two, 1.5*one)
	assert.InEpsilon(t, two-one, three-two, 0.02)
}

// pairs returns streaming jobs on hosts 0-1, 2-3 and so on.
func pairs(jobs int, keys string) string {
	text := "collectives:\n"
	for i := range jobs {
		text += fmt.Sprintf("  - {hosts: %d-%d, algorithm: sharp-sat, size: 256KiB, %s}\n", 2*i, 2*i+1, keys)
	}
	return text
}

func TestStreamingTreesAreScarce(t *testing.T) {
	jobs := simulate(t, "chip: {preset: hdr40}\n%s", pairs(3, "when_locked: wait")).Collectives
	assert.False(t, jobs[0].Waited || jobs[1].Waited)
	assert.True(t, jobs[2].Waited && jobs[2].Correct)
	assert.InDelta(t, jobs[0].TimeNS+128, jobs[2].WaitedNS, 129)

	jobs = simulate(t, "chip: {preset: hdr40}\n%s", pairs(3, "when_locked: fall-back")).Collectives
	assert.Equal(t, []string{"sharp-sat", "sharp-sat", "ring"}, []string{jobs[0].Algorithm, jobs[1].Algorithm, jobs[2].Algorithm})
	assert.True(t, jobs[2].FellBack && jobs[2].Correct && !jobs[2].Waited)

	jobs = simulate(t, "%s", pairs(32, "when_locked: wait")).Collectives
	for _, j := range jobs {
		assert.True(t, j.Correct && !j.Waited)
		assert.InDelta(t, jobs[0].TimeNS, j.TimeNS, 1)
	}

	jobs = simulate(t, "collectives: [{hosts: 0-3, size: 256KiB}, {hosts: 3-6, size: 256KiB}]").Collectives
	assert.True(t, jobs[1].Waited, "a port has one streaming tree")
}

// At one byte a cycle, the arithmetic takes far longer than anything else.
const narrowEngine = "chip: {ports: 4, sharp: {width: 1B}}\nhost: {adapter: ideal}\n"

func TestLowLatencyTreesShareOneArithmeticUnit(t *testing.T) {
	const size = 16 * 1024
	for algorithm, turns := range map[string]float64{"sharp-llt": 2, "sharp-sat": 1} {
		jobs := simulate(t, narrowEngine+"collectives: [{hosts: 0-1, algorithm: %s, size: %d}, {hosts: 2-3, algorithm: %[1]s, size: %[2]d}]",
			algorithm, size).Collectives
		assert.True(t, jobs[0].Correct && jobs[1].Correct, algorithm)
		assert.InEpsilon(t, turns*size, max(jobs[0].TimeNS, jobs[1].TimeNS), 0.05, algorithm)
	}
}

func TestEngineFiguresLeaveOutTheWarmUp(t *testing.T) {
	const segmentCycles, windowCycles = 1024, 20 * 1024
	engines := simulate(t, narrowEngine+`
collectives: [{algorithm: sharp-llt, size: 256KiB}]
run: {warmup: 50us, duration: %dns}`, windowCycles).Engines
	require.Len(t, engines, 1)
	assert.EqualValues(t, windowCycles/segmentCycles, engines[0].Segments)
	assert.InDelta(t, 1, engines[0].Busy, 1e-9)
}

func TestEngineTakesTurnsWithTheCrossbar(t *testing.T) {
	// Either the results or the bulk traffic could fill host 0's link, with packets of one length on one VL.
	r := simulate(t, `
chip: {ports: 4, sharp: {memory: 128KiB}}
traffic: [{from: 3, to: 0, load: 1, sl: 1}]
collectives: [{hosts: 0-2, algorithm: sharp-sat, size: 4MiB, down_sl: 1}]
run: {warmup: 20us, duration: 40us}`)
	assert.InDelta(t, 0.5, r.Traffic[0].Throughput, 0.01)
	assert.InEpsilon(t, r.Traffic[0].MessagesCompleted, r.Engines[0].Segments, 0.02)
}

// overlappingJobs returns jobs that share hosts, on small buffers, under traffic that fills every VL.
func overlappingJobs(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 3))
	pick := func(words string) string {
		choices := strings.Fields(words)
		return choices[random.IntN(len(choices))]
	}
	fabric := []string{
		"ports: 12}", "ports: 6}\nfabric: {topology: fat-tree, levels: 2, hosts: 12}", "ports: 4}\nfabric: {topology: fat-tree, levels: 3, hosts: 12}",
	}[random.IntN(3)]
	text := fmt.Sprintf("chip: {preset: %s, vls: 2, queueing: %s, allocator: %s, buffer: {per_vl: %s, egress: %s}, sharp: {memory: %s}, %s\n",
		pick("hdr40 ndr64"), pick("voq fifo"), pick("islip pim wavefront oldest-first"), pick("5KiB 16KiB"), pick("5KiB 16KiB"), pick("200KiB 1MiB"), fabric)
	text += "traffic: [{load: 1, sl: 0}, {pattern: hotspot, load: 0.7, sl: 1}]\ncollectives:\n"
	for range 2 + random.IntN(3) {
		members := random.Perm(12)[:3+random.IntN(10)]
		kind := strings.ReplaceAll(pick("sharp-sat sharp-sat sharp-sat,op:reduce-scatter sharp-llt sharp-llt,results:multicast ring recursive-doubling"), ":", ": ")
		text += fmt.Sprintf("  - {hosts: %s, algorithm: %s, size: %dKiB, sl: %d, skew: 2us, stragglers: {hosts: %d, delay: 4us}}\n",
			strings.ReplaceAll(fmt.Sprint(members), " ", ", "), kind, 1+random.IntN(48), random.IntN(2), members[0])
	}
	return text
}

func TestOverlappingJobsNeverDeadlock(t *testing.T) {
	for seed := range *randomScenarios / 3 {
		text := overlappingJobs(seed)
		r := benchtest.BothWays(t, parsed(t, text), bench.Options{})
		require.NotEqual(t, bench.StatusDeadlock, r.Status, text)
		for _, j := range r.Collectives {
			require.True(t, j.Correct, "seed %d\n%s", seed, text)
		}
		if p := r.Packets; !strings.Contains(text, "multicast") {
			require.Equal(t, p.Injected+p.Emitted, p.Delivered+p.Absorbed+p.InFlight, text)
		}
	}
}

func TestWakingEveryBlockChangesNoCollective(t *testing.T) {
	for seed := range *randomScenarios / 10 {
		text := overlappingJobs(seed) + "run: {warmup: 2us, duration: 12us}"
		want := simulateWith(t, bench.Options{}, text)
		for _, options := range []bench.Options{{Check: true}, {WakeAll: true}} {
			got := simulateWith(t, options, text)
			got.Perf = want.Perf
			require.Equal(t, want, got, "seed %d\n%s", seed, text)
		}
	}
}

// BenchmarkAllreduce simulates and verifies 64 MiB of float32 on each of 64 hosts.
func BenchmarkAllreduce(b *testing.B) {
	s, err := bench.Parse("allreduce.yaml", []byte("collectives: [{size: 64MiB, dtype: float32}]"))
	require.NoError(b, err)
	for b.Loop() {
		r, err := bench.Run(context.Background(), s, bench.Options{})
		require.NoError(b, err)
		require.True(b, r.Collectives[0].Correct)
	}
}
