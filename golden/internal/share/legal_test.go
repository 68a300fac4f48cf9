package share

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden"
	"github.com/ibchip/ibchip/internal/testenv"
)

var seeds = flag.Uint64("seeds", testenv.Pick[uint64](28, 400), "random scenarios of the model, and a fifth of the other legal designs")

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomTables gives each of four VLs an entry, and adds some that repeat a VL or are skipped.
func randomTables(r *rand.Rand) settings {
	s := settings{limit: oneOf(r, 0, 0, 1, 2, 255)}
	weights, high := oneOf(r, []int{1, 2, 3, 5}, []int{4, 8, 16, 32}, []int{1, 16, 64, 255}), oneOf(r, 0, 0, 0.3)
	for i, vl := range append(r.Perm(4), r.Perm(6)[:oneOf(r, 0, 0, 2, 6)]...) {
		e := entry{vl, oneOf(r, weights...)}
		if i >= 4 && r.IntN(4) == 0 {
			e.weight = 0
		}
		if i > 0 && r.Float64() < high {
			s.high = append(s.high, e)
		} else {
			s.low = append(s.low, e)
		}
	}
	return s
}

// randomLengths returns the lengths of a sender's packets.
func randomLengths(r *rand.Rand) []int {
	return oneOf(r, []int{282}, []int{282}, []int{258}, []int{66}, []int{30}, []int{1050}, []int{4122}, []int{90, 282, 538}, []int{4122, 66, 66, 66}, []int{26 + 4*r.IntN(200)})
}

// survey sums up how hard some legal traces tested the rule.
type survey struct {
	Findings
	traces, packets int64
	closestSeed     uint64
}

func (s *survey) add(seed uint64, v verdict) {
	if v.Closest > s.Closest {
		s.Closest, s.closestSeed = v.Closest, seed
	}
	s.Evidence |= v.Evidence
	s.traces, s.packets, s.Contests = s.traces+1, s.packets+v.Out, s.Contests+v.Contests
}

func (s *survey) String() string {
	return fmt.Sprintf("%d traces, %d packets, %d contests; seed %d used %.0f%% of the tolerance", s.traces, s.packets, s.Contests, s.closestSeed, 100*s.Closest)
}

func TestNoLegalArbiterIsAccused(t *testing.T) {
	t.Parallel()
	var all survey
	for seed := range 5 * *seeds {
		r := rand.New(rand.NewPCG(seed, 1))
		d := design{tables: randomTables(r), form: form(r.IntN(int(forms))), depth: oneOf(r, 0, 5, 60, 400), ahead: r.IntN(2) == 0, buffer: oneOf(r, 70, 200, 2048, 2048), egress: oneOf(r, 16, 1024)}
		d.arbiter = legal(d.tables, style{accounting(r.IntN(int(accountings))), r.IntN(2) == 0, r.IntN(2) == 0}, r)
		d.returnsIn = func() int { return 1 + r.IntN(20) + 2000*(r.IntN(100)/99) }
		if d.form != timed {
			d.slow = oneOf(r, 1, 1, 6)
		}
		common := randomLengths(r)
		for port := range 2 + r.IntN(3) {
			for _, vl := range r.Perm(4)[:oneOf(r, 1, 1, 3)] {
				b := burst{port: 2 + port, vl: vl, at: oneOf(r, 0, 0, r.IntN(2000)), count: 1 + r.IntN(150), lengths: oneOf(r, common, common, randomLengths(r))}
				d.bursts = append(d.bursts, b)
			}
		}
		if r.IntN(4) == 0 {
			d.bursts = append(d.bursts, burst{6, 15, r.IntN(1000), 1 + r.IntN(40), []int{290}})
		}
		v := verify(t, d.trace(), nil)
		require.NoError(t, v.err, "seed %d", seed)
		all.add(seed, v)
	}
	t.Log(&all)
	assert.Equal(t, Turns|Weights|HighTable|HighLimit, all.Evidence)
	assert.Greater(t, all.Closest, 0.3, "the tolerance is far wider than any design needs")
}

// contention returns a scenario in which the hosts from 1 on send to host 0 on several VLs, and at times to others too.
func contention(seed uint64) string {
	r := rand.New(rand.NewPCG(seed, 2))
	mtu := oneOf(r, 256, 1024, 4096)
	one := func() string { return fmt.Sprint(oneOf(r, 1, 1, 2, 3, 8, 32)*(mtu+256)+r.IntN(2)*r.IntN(mtu), "B") }
	size := func() string { return oneOf(r, one(), fmt.Sprintf("[%s, %s, %s, %s]", one(), one(), one(), one())) }
	chip, buffers := fmt.Sprintf("pipeline: %d, queueing: %s, forwarding: %s, datapath: %dB", oneOf(r, 1, 10, 100), oneOf(r, "voq", "voq", "fifo"),
		oneOf(r, "cut-through", "store-and-forward"), oneOf(r, 24, 51, 64, 64, 128, 256)), "egress: "+size()
	switch seed % 4 {
	case 0:
		chip += fmt.Sprintf(", allocator: %s, read_ports: %d", oneOf(r, "islip", "pim", "oldest-first", "wavefront"), oneOf(r, 1, 1, 2))
	case 1:
		chip += fmt.Sprintf(", organisation: tiled, tiles: {size: %d, row_buffer: %s, column_buffer: %s}", oneOf(r, 2, 3), size(), size())
		buffers += ", cell: " + oneOf(r, "auto", "32B", "48B", "128B")
	case 2:
		chip += ", organisation: crosspoint"
		buffers += ", crosspoint: " + size() + ", cell: " + oneOf(r, "auto", "32B", "48B", "128B")
	case 3:
		chip += ", organisation: shared-memory"
		buffers += ", memory: " + oneOf(r, "0B", "16KiB", "256KiB", "16MiB") + ", banks: " + oneOf(r, "auto", "auto", "1", "2")
	}
	var text strings.Builder
	fmt.Fprintf(&text, "chip: {ports: 6, vls: 4, mtu: %d, %s, buffer: {per_vl: %s, %s}, vlarb: %s}\n", mtu, chip, oneOf(r, "16KiB", "64KiB"), buffers, randomTables(r).yaml())
	fmt.Fprintf(&text, "link: {credit_block: %dB}\nlinks:\n", oneOf(r, 64, 64, 256))
	fmt.Fprintf(&text, "  - {hosts: 0, width: %s, host: {buffer: %s%s}}\n", oneOf(r, "4x", "4x", "1x"), oneOf(r, "8KiB", "128KiB", "128KiB"),
		oneOf(r, "", "", fmt.Sprintf(", withhold: [{vls: %s, from: 200ns, until: 2us}]", oneOf(r, "all", "0", "1-2"))))
	fmt.Fprintf(&text, "  - {hosts: 1, width: %s}\ntraffic:\n", oneOf(r, "4x", "4x", "1x"))
	payload := func() string {
		return oneOf(r, "256B", "256B", "40B", "4B", fmt.Sprint(mtu, "B"), fmt.Sprint(r.IntN(mtu), "B"), fmt.Sprintf("{%dB: 1, 40B: 3}", mtu))
	}
	common, each := payload(), oneOf(r, 1, 1, 1, 2)
	for host := range 2 + r.IntN(4) {
		for sl := host; sl < host+each; sl++ {
			fmt.Fprintf(&text, "  - {pattern: incast, from: %d, to: 0, sl: %d, load: %g, size: %s, start: %dns}\n",
				1+host, sl%(2+int(seed%3)), oneOf(r, 1, 1, 1, 0.3), oneOf(r, common, common, payload()), oneOf(r, 0, 0, r.IntN(2000)))
		}
	}
	if other := oneOf(r, "", "", "", "", "", "", "pattern: uniform", "pattern: multicast, op: ud-send", "pattern: incast, from: 1-5, to: 0, op: smp"); other != "" {
		fmt.Fprintf(&text, "  - {%s, size: 256B, load: %g}\n", other, oneOf(r, 0.002, 0.02, 0.2))
	}
	fmt.Fprintf(&text, "run: {seed: %d, warmup: 0, duration: %dus}\n", seed, 3+mtu/512)
	return text.String()
}

func parse(t *testing.T, scenario string) *bench.Scenario {
	t.Helper()
	s, err := bench.Parse("test", []byte(scenario))
	require.NoError(t, err, scenario)
	return s
}

func record(t *testing.T, scenario string) string {
	t.Helper()
	var text bytes.Buffer
	s := parse(t, scenario)
	recorder, err := golden.NewRecorder(&text, "-", s, func() {})
	require.NoError(t, err)
	result, err := bench.Run(t.Context(), s, bench.Options{Probe: recorder})
	require.NoError(t, err)
	_, err = recorder.Close(result)
	require.NoError(t, err)
	return text.String()
}

func TestTheModelIsNotAccused(t *testing.T) {
	t.Parallel()
	var byOrganisation [4]survey
	for seed := range *seeds {
		v := verify(t, record(t, contention(seed)), nil)
		require.NoError(t, v.err, "seed %d\n%s", seed, contention(seed))
		byOrganisation[seed%4].add(seed, v)
	}
	for _, s := range byOrganisation {
		t.Log(&s)
		assert.Positive(t, s.Contests)
	}
}
