package plan

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ibchip/ibchip/bench/internal/document"
)

// refusedOrSound requires a one-line error with a remedy, or else a scenario that
// an engine accepts and whose JSON resolves to the same again. It reports which.
func refusedOrSound(t require.TestingT, data []byte, sets ...string) (sound bool) {
	s, err := load(string(data), sets...)
	if err != nil {
		var e *document.Error
		require.ErrorAs(t, err, &e)
		require.NotEmpty(t, e.Remedy)
		require.NotContains(t, e.Error(), "\n")
		return false
	}
	require.NoError(t, s.Network().Validate())
	text, err := s.MarshalJSON()
	require.NoError(t, err)
	again, err := load(string(text))
	require.NoError(t, err, string(text))
	require.Equal(t, withoutPlaces(s), withoutPlaces(again))
	return true
}

func FuzzScenario(f *testing.F) {
	f.Add([]byte(""), "chip.ports=8")
	f.Add([]byte("chip: {ports: 4, vls: 2, sl2vl: [1, 0], buffer: {per_vl: [8K, 16KB]}, vlarb: {high: 1:8,0:0}}"), "link.fec=none")
	f.Add([]byte("chip: {ports: 6}\nlinks:\n- &l {hosts: 0-3,5, speed: fdr, length: 1.5km}\n- {<<: *l, hosts: [2], host: {drain: 1Gb/s}}"), "links.1.mtu=256")
	f.Add([]byte("fabric: {hosts: 3}\ntraffic:\n- {name: a.b, pattern: hotspot, hot_share: 5%, size: {0: 1, 1MiB: 0.1}, arrivals: bursty}"), "traffic.a.b.messages=1e3")
	f.Add([]byte(`{"chip": {"ports": 2}, "traffic": [{"pattern": "ping-pong", "op": "smp", "period": "2us", "burst": "1µs", "stop": "1ms"}]}`), "run={duration: until-done}")
	f.Fuzz(func(t *testing.T, data []byte, set string) {
		refusedOrSound(t, data)
		refusedOrSound(t, data, set)
	})
}

var (
	portSettings = []string{
		"speed: FDR", "width: 12x", "length: 0.25m", "medium: fibre", "fec: none", "credit_block: 1KiB", "framing: 0",
		"credit_update: {timeout: 1ps}", "phy_latency: 1.001us", "vls: 1", "mtu: 512", "sl2vl: [0, 15, 3]",
		"buffer: {per_vl: [9000, 8KiB, 1MiB, 8KiB]}", "vlarb: {high: '0:1,9:1', high_limit: 7}", "host: {drain: 12.5Gb/s, latency: 3ns}",
	}
	entrySettings = []string{
		"from: 1,3", "to: 2-4", "load: 33.3%", "size: {5: 0.1, 1MiB: 7}", "qps: 3", "sl: 1", "op: ud-send", "arrivals: bursty",
		"messages: 9", "start: 1.5us", "stop: 1ms", "period: 3us, burst: 1us",
	}
	patterns = []string{"uniform", "shift", "permutation", "incast", "hotspot", "all-to-all", "multicast", "ping-pong"}
)

func someOf(t *rapid.T, settings []string) (text string) {
	for _, s := range rapid.SliceOfNDistinct(rapid.SampledFrom(settings), 0, 6, rapid.ID).Draw(t, "settings") {
		text += ", " + s
	}
	return text
}

func TestFilledInScenarioResolvesToItself(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
	}
	sound := 0
	rapid.Check(t, func(t *rapid.T) {
		text := fmt.Sprintf("chip: {ports: 7}\nfabric: {hosts: 6}\nrun: {seed: %d}\nlinks:\n", rapid.Int64Min(0).Draw(t, "seed"))
		for range rapid.IntRange(0, 3).Draw(t, "links") {
			first := rapid.IntRange(0, 3).Draw(t, "first")
			text += fmt.Sprintf("- {hosts: %d-%d%s}\n", first, first+2, someOf(t, portSettings))
		}
		text += "traffic:\n"
		for range rapid.IntRange(1, 3).Draw(t, "entries") {
			text += fmt.Sprintf("- {pattern: %s%s}\n", rapid.SampledFrom(patterns).Draw(t, "pattern"), someOf(t, entrySettings))
		}
		if refusedOrSound(t, []byte(text)) {
			sound++
		}
	})
	require.Greater(t, sound, 50, "too many of the scenarios were refused for the test to mean much")
}
