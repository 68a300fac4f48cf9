package golden_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/golden/internal/trace"
)

// These tests read the corpus and run nothing. They keep -update from turning a
// trace into one that no longer shows what its comment says.

type specimen struct {
	text   string
	chip   struct{ Preset, Organisation, Allocator, Queueing, Forwarding string }
	events []trace.Event
	end    trace.End
}

func readSpecimen(t *testing.T, name string) *specimen {
	t.Helper()
	path := filepath.Join("corpus", name+".trace")
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	r, err := trace.Open(path)
	require.NoError(t, err)
	defer r.Close()
	scenario, err := r.Scenario()
	require.NoError(t, err)
	document, err := scenario.MarshalJSON()
	require.NoError(t, err)
	var sections map[string]json.RawMessage
	s := &specimen{text: string(text)}
	require.NoError(t, json.Unmarshal(document, &sections))
	require.NoError(t, json.Unmarshal(sections["chip"], &s.chip))
	for {
		var e trace.Event
		err := r.Next(&e)
		if errors.Is(err, io.EOF) {
			s.end = r.End
			return s
		}
		require.NoError(t, err)
		s.events = append(s.events, e)
	}
}

func readSpecimens(t *testing.T) map[string]*specimen {
	t.Helper()
	paths, err := filepath.Glob("corpus/*.trace")
	require.NoError(t, err)
	all := map[string]*specimen{}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".trace")
		all[name] = readSpecimen(t, name)
	}
	return all
}

// column returns the cycle, port, vl or a field of each event that matches "node event".
func (s *specimen) column(match, name string) (values []string) {
	for _, e := range s.events {
		if e.Node+" "+e.Kind.String() != match {
			continue
		}
		value := map[string]string{"cycle": fmt.Sprint(int64(e.Cycle)), "port": strconv.Itoa(int(e.Port)), "vl": strconv.Itoa(int(e.VL))}[name]
		for f := range trace.Fields {
			if n, has := e.Get(f); has && f.String() == name {
				value = f.Format(n)
			}
		}
		values = append(values, value)
	}
	return values
}

func TestCorpusCoversTheModel(t *testing.T) {
	all, seen := readSpecimens(t), map[string]bool{}
	assert.GreaterOrEqual(t, len(all), 30)
	for name, s := range all {
		assert.True(t, strings.HasPrefix(s.text, "# "), "%s must open with what to see in it", name)
		if name != "credit-wrap" { // 4096 blocks take 64 full packets
			assert.Less(t, len(s.events), 400, name)
		}
		assert.Equal(t, name == "credit-withheld-for-ever" || name == "fabric-ring-deadlock", s.end.Status == trace.Deadlock, name)
		seen[s.chip.Allocator], seen[s.chip.Queueing], seen[s.chip.Forwarding] = true, true, true
		seen[cmp.Or(s.chip.Organisation, asic.Crossbar.String())] = true
		for _, e := range s.events {
			seen[e.Kind.String()] = true
		}
	}
	want := []string{string(asic.VOQ), string(asic.FIFO), string(asic.CutThrough), string(asic.StoreAndForward)}
	for _, a := range crossbar.Algorithms() {
		want = append(want, string(a))
	}
	for _, o := range sim.Organisations() {
		want = append(want, o.String())
	}
	for kind := sim.Receive; kind <= sim.Reset; kind++ {
		want = append(want, kind.String())
	}
	for _, word := range want {
		assert.True(t, seen[word], "no trace has %s", word)
	}
	for _, preset := range asic.Presets() {
		assert.Equal(t, preset, readSpecimen(t, "preset-"+preset).chip.Preset)
	}
	for reason := packet.NotDropped + 1; reason <= packet.DropPartitionOut; reason++ {
		got := readSpecimen(t, "drop-"+reason.String()).column("switch0 drop", "reason")
		assert.NotEmpty(t, got, reason)
		assert.Subset(t, []string{reason.String()}, got)
	}
}

var derivedLine = regexp.MustCompile(`(?m)^# +(\d+) (\w+) +([a-z-]+) `)

func TestCorpusAgreesWithItsDerivations(t *testing.T) {
	derived := 0
	for name, s := range readSpecimens(t) {
		if !strings.Contains(s.text, "# Every event, derived from docs/timing.md:") {
			continue
		}
		derived++
		var byHand, recorded []string
		for _, m := range derivedLine.FindAllStringSubmatch(s.text, -1) {
			byHand = append(byHand, strings.Join(m[1:], " "))
		}
		for _, e := range s.events {
			recorded = append(recorded, fmt.Sprint(int64(e.Cycle), " ", e.Node, " ", e.Kind))
		}
		assert.ElementsMatch(t, byHand, recorded, name)
	}
	assert.GreaterOrEqual(t, derived, 5)
}

func TestCorpusShowsWhatItsCommentsSay(t *testing.T) {
	const grants, sends = "switch0 grant", "switch0 transmit"
	for _, c := range []struct{ trace, events, column, pattern string }{
		{"allocator-islip", grants, "port", "1 2 3 1 2 3 1 2 3"},
		{"allocator-oldest-first", grants, "port", "3 2 1"},
		// A multicast packet has a GRH and a DETH: 110 bytes, so T = 38 and cross = 14.
		{"allocator-wavefront", grants, "cycle", "16 16 39 39"},
		{"allocator-islip-one-iteration", grants, "cycle", "16 17 39 39"},
		{"allocator-islip-two-iterations", grants, "cycle", "17 17 39 39"},
		{"queueing-fifo", grants, "out", "2 2 2 3"},
		{"queueing-voq", grants, "out", "2 2 3 2"},
		{"lifetime-over-age", grants, "done", "27 35 118 127"},
		{"multicast", grants, "out", "2 3 4"},
		{"multicast", "switch0 release", "cycle", "67"},
		{"multicast-member-refuses", grants, "out", "2 4"},
		{"read-ports", grants, "cycle", "16 16 39"},
		{"rate-fast-to-slow", sends, "cycle", "17 81 145"},
		{"credit-wrap", sends, "fctbs", ".* 4095 64 129"},
		{"credit-wrap", "host0 transmit", "fctbs", ".* 4095 64 129"},
		{"credit-wrap", "switch0 credit-in", "fccl", ".* 4095 64 129 194"},
		{"credit-wrap", "host0 credit-in", "fccl", ".* 4095 64 129 194"},
		{"credit-limit-2048", sends, "fccl", `(2048 ){31}4063`},
		{"credit-limit-2048", sends, "cycle", `.* 36012`},
		{"credit-block-256", "host0 transmit", "cycle", "0 16 59"},
		{"credit-update-threshold", "switch0 credit-out", "cycle", "75"},
		{"credit-withheld", sends, "vl", "0 1 1 0"},
		{"credit-withheld", sends, "cycle", ".* 212"},
		{"credit-withheld-for-ever", sends, "cycle", "17"},
		{"vl-weights", sends, "vl", "0 0 0 1 0 0 0 1 0 0 0 1"},
		{"vl-high-limit", sends, "vl", "1 1 0 1 1 0 1 1 0"},
		{"vl-high-limit-0", sends, "vl", "1 0 1 0 1 0 1 1 1"},
		{"vl-high-limit-255", sends, "vl", "1 1 1 1 1 1 0 0 0"},
		{"vl15-priority", sends, "vl", "0 15 0 0 0"},
		{"sl2vl-remap", "switch0 receive", "vl", "1"},
		{"sl2vl-remap", sends, "vl", "0"},
		{"sl2vl-by-input", sends, "port", "3 3 1"},
		{"sl2vl-by-input", sends, "vl", "0 1 0"},
		{"sl2vl-by-input", "switch0 drop", "reason", "vl-mapping"},
		{"starvation-guard", grants, "cycle", "16 16 47 78 109 140 157 171 298 .*"},
		{"starvation-guard", grants, "out", "3 4 4 4 4 4 3 4 4 .*"},
		{"starvation-guard", grants, "port", "1 2 2 2 2 2 1 2 1 .*"},
		{"allocator-pim", grants, "port", "2 1 2 1 3 3 2 3 1"},
		{"host-slow-drain", "host1 deliver", "cycle", "91 155 219 283"},
		{"wire-fractional-time", "host0 transmit", "head", "0 1280 2560 3840 5120"},
		{"packet-spacing", "host0 transmit", "head", "0 5120 10240 15360"},
		{"packet-spacing", sends, "head", "10000 10000 15120 20240 25360"},
		{"packet-spacing", "switch0 credit-out", "head", "12240 12240 .*"},
		{"message-segmentation", sends, "len", "282 282 114"},
		{"bad-end-forwarded", "host1 drop", "reason", "bad-end"},
		{"drop-bad-length-over-mtu", sends, "len", "382"},
		{"drop-neighbor-mtu", sends, "len", "382"},
		{"drop-overrun", "switch0 credit-out", "fccl", "2 3 4"},
		{"drop-overrun", "host0 credit-out", "cycle", "65536 131072"},
		{"drop-overrun", "host0 transmit", "cycle", "0 16 65580"},
		{"drop-partition-in", sends, "pkey", "0x8010"},
		{"drop-partition-out", sends, "port", "1"},
		{"partition-in-only", "host2 drop", "reason", "partition-in"},
		{"partition-in-only", "switch0 transmit", "port", "3"},
		{"partition-out-only", "host2 deliver", "level", "0"},
		{"partition-out-only", "switch0 drop", "reason", "partition-out"},
		{"fabric-three-hops", "leaf0 transmit", "cycle", "17"},
		{"fabric-three-hops", "spine1 transmit", "cycle", "34"},
		{"fabric-three-hops", "leaf3 transmit", "cycle", "51"},
		{"fabric-multicast", "leaf0 transmit", "port", "2 4"},
		{"fabric-multicast", "spine1 transmit", "port", "2 4"},
		{"fabric-multicast", "leaf1 transmit", "port", "1 2"},
		{"fabric-multicast", "leaf3 transmit", "port", "2"},
		{"fabric-ring-deadlock", sends, "slid", "1"},
		{"fabric-ring-deadlock", grants, "port", "1 2"},
		{"sharp-straggler", "host0 transmit", "cycle", "0 71 142 213 1127 1200"},
		{"sharp-straggler", "switch0 absorb", "cycle", "82 153 1082 1115 .*"},
		{"sharp-turn", "switch0 emit", "cycle", "96 232"},
		{"sharp-turn", grants, "cycle", "16 87 445"},
		{"sharp-two-levels", "a transmit", "way", "up down down"},
		{"sharp-two-levels", "a absorb", "port", "1 2 3"},
		{"sharp-multicast", "a transmit", "dlid", "7 49152 49152"},
		{"sharp-multicast", "a absorb", "port", "1 2"},
		{"sharp-reduce", sends, "len", "58 78 58"},
		{"sharp-resume", "switch0 reset", "cycle", "187"},
		{"sharp-resume", "host0 transmit", "offset", "0 16 16"},
		{"sharp-resume", "host1 transmit", "len", "74 74 58"},
		{"sharp-rebuild", "b reset", "cycle", "137 220 220"},
		{"sharp-rebuild", "host1 transmit", "tree", "0 1"},
		{"sharp-rebuild", "b emit", "port", "2 3 1"},
		{"sharp-locked", "host0 deliver", "cycle", "69"},
		{"sharp-locked", "host2 transmit", "cycle", "256"},
		{"pool-head-start", "switch0 credit-out", "fccl", "11 11 19 24 28 32"},
		{"pool-whole-packets", "switch0 credit-out", "fccl", "11 11 13 16 16 20 24 20 24"},
		{"bit-errors", "switch0 drop", "reason", "bad-header"},
		{"bit-errors", "host0 credit-in", "fccl", "65 66"},
		{"link-retransmission", "host0 transmit", "tail", "68000"},
		{"lifetime-head-of-queue", "switch0 discard", "cycle", "63 93 93 93"},
		{"lifetime-head-of-queue", "switch0 discard", "reason", "hoq-lifetime hoq-lifetime vl-stalled vl-stalled"},
		{"lifetime-switch", "switch0 discard", "cycle", "126 142"},
		{"congestion-control", "host0 transmit", "cycle", "0 64 128 192 256 416 576"},
		{"congestion-control", "host2 transmit", "cycle", "155 219 283 347"},
		{"reliable-write-nak", "host0 transmit", "cycle", "0 75 146 213 290 361"},
		{"reliable-write-nak", "host1 transmit", "syndrome", "0x60 0x1f 0x1f"},
		{"reliable-read-gap", "host0 transmit", "count", "548 292"},
		{"reliable-retry-limit", "host0 transmit", "cycle", "0 400"},
		{"collective-ring", "host0 transmit", "offset", "40 20 0 40"},
		{"collective-ring", "switch0 absorb", "port", ""},
	} {
		got := strings.Join(readSpecimen(t, c.trace).column(c.events, c.column), " ")
		assert.Regexp(t, "^"+c.pattern+"$", got, "%s: %s of %s", c.trace, c.column, c.events)
	}
}
