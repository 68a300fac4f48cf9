package plan

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

func load(text string, sets ...string) (*Plan, error) {
	source, err := scenario.Parse("s.yaml", []byte(text))
	if err == nil {
		source, err = source.With(sets...)
	}
	if err != nil {
		return nil, err
	}
	return New(source, &Cache{})
}

func mustLoad(t require.TestingT, text string, sets ...string) *Plan {
	s, err := load(text, sets...)
	require.NoError(t, err, text)
	return s
}

// withoutPlaces returns a plan without its warnings and its places in the text, so that plans of two texts can be compared.
func withoutPlaces(p *Plan) Plan {
	bare := *p
	bare.Warnings, bare.filled, bare.Traffic = nil, nil, slices.Clone(p.Traffic)
	for i := range bare.Traffic {
		bare.Traffic[i].Where = schema.Value{}
	}
	return bare
}

func filledIn(t require.TestingT, s *Plan) string {
	text, err := s.MarshalJSON()
	require.NoError(t, err)
	return string(text)
}

func TestDefaults(t *testing.T) {
	s := mustLoad(t, "{}")
	assert.Empty(t, s.Warnings)
	assert.Len(t, s.Ports, 64)
	assert.Equal(t, scenario.Run{AutoWarmup: true, AutoDuration: true, MaxPackets: 8_000_000, Seed: 1}, s.Run)
	require.Len(t, s.Traffic, 1)
	assert.Equal(t, 0.5, s.Traffic[0].Load)
	assert.Empty(t, mustLoad(t, "traffic: []").Traffic)
}

func TestKeysOverrideThePreset(t *testing.T) {
	s := mustLoad(t, "chip: {ports: 8, preset: edr36}")
	assert.Equal(t, 8, s.Fabric.Hosts)
	assert.Equal(t, units.Bytes(16), s.Chip.Core.Datapath)
	assert.Equal(t, serdes.EDR, s.Link.Speed)
}

func TestTables(t *testing.T) {
	pairs := func(table []sim.VLWeight) string {
		var texts []string
		for _, e := range table {
			texts = append(texts, fmt.Sprintf("%d:%d", e.VL, e.Weight))
		}
		return strings.Join(texts, ",")
	}
	for _, c := range []struct{ chip, sl2vl, high, low string }{
		{"vls: 3", "0120120120120120", "", "0:64,1:64,2:64"},
		{"sl2vl: [1, 0, 15]", "10f10f10f10f10f1", "", "0:64,1:64,2:64,3:64"},
		{`sl2vl: "0,5"`, "0f0f0f0f0f0f0f0f", "", "0:64,1:64,2:64,3:64"},
		{`vls: 2, vlarb: {high: "0:0,1:8"}`, "0101010101010101", "0:0,1:8", "0:64"},
		{"vls: 2, vlarb: {low: 0:64,1:192}", "0101010101010101", "", "0:64,1:192"},
		{`vls: 1, sl2vl: (null), vlarb: {high: "0:4,1:0,2:0,", low: "0:0,1:4", high_limit: -1}`, "0000000000000000", "0:4", "0:0"},
	} {
		l := mustLoad(t, "chip: {"+c.chip+"}").Chip.Lanes
		var sl2vl []byte
		for _, vl := range l.SL2VL {
			sl2vl = append(sl2vl, "0123456789abcdef"[vl])
		}
		assert.Equal(t, []string{c.sl2vl, c.high, c.low}, []string{string(sl2vl), pairs(l.VLArb.High), pairs(l.VLArb.Low)}, c.chip)
	}
}

const overlapping = `
chip: {ports: 6}
links:
  - {name: far, hosts: 0-2, length: 30m, vls: 2, credit_block: 128B}
  - {name: slow, hosts: 2-3, length: 5m, speed: EDR, mtu: 1024, host: {drain: 50Gb/s}}
traffic:
  - {from: 0, to: 1}
  - {from: 0, to: 3}
`

func TestLaterExceptionsWinKeyByKey(t *testing.T) {
	s := mustLoad(t, overlapping)
	both := s.Ports[2]
	assert.Equal(t, 5*units.Metre, both.Link.Length)
	assert.Equal(t, serdes.EDR, both.Link.Speed)
	assert.Equal(t, scenario.Host{Adapter: s.Host.Adapter, Buffer: 256 * units.KiB, Drain: units.Rate{Bits: 50e9, Seconds: 1}}, both.Host)
	assert.Equal(t, units.VL(0), both.Lanes.SL2VL[2], "the default follows the link's own VLs")
	assert.Equal(t, units.VL(2), s.Ports[3].Lanes.SL2VL[2])
	assert.Equal(t, []scenario.Exception{
		{Name: "far", Hosts: []int{0, 1}, Port: *s.Ports[0]}, {Name: "slow", Hosts: []int{2}, Port: *both}, {Name: "slow-2", Hosts: []int{3}, Port: *s.Ports[3]},
	}, s.filled.Links)
	assert.Equal(t, []units.Bytes{4096, 1024}, []units.Bytes{s.Traffic[0].MTU, s.Traffic[1].MTU})
}

func TestTrafficDefaults(t *testing.T) {
	entries := mustLoad(t, `
chip: {ports: 4}
traffic:
  - {pattern: incast}
  - {pattern: hotspot, to: 2-3, arrivals: bursty}
  - {pattern: multicast, size: {64B: 3, 4KiB: 1}}
  - {pattern: multicast, size: [{size: 64, weight: 75%}, {size: 0}]}
  - {op: smp}
  - {pattern: shift, from: 0-2, to: 2-3, offset: -1}
`).Traffic
	assert.Equal(t, Traffic{MTU: 4096, Traffic: scenario.Traffic{
		Name: "traffic0", Pattern: scenario.Incast, From: []int{1, 2, 3}, To: []int{0}, Load: 1,
		Sizes: []scenario.WeightedSize{{Size: 4096, Weight: 1}}, QPs: 1, Op: scenario.UCSend, Arrivals: scenario.Poisson, Where: entries[0].Where,
	}}, entries[0])
	assert.Equal(t, []int{2}, entries[1].Hot)
	assert.Equal(t, []float64{0.2, 8}, []float64{entries[1].HotShare, entries[1].BurstMessages})
	assert.Equal(t, []scenario.WeightedSize{{Size: 64, Weight: 3}, {Size: 4096, Weight: 1}}, entries[2].Sizes)
	assert.Equal(t, []scenario.WeightedSize{{Size: 64, Weight: 0.75}, {Size: 0, Weight: 1}}, entries[3].Sizes)
	assert.Equal(t, []units.LID{0xC000, 0xC001}, []units.LID{entries[2].LID, entries[3].LID})
	largest := func(t Traffic) units.Bytes { return t.cargo(0, t.largestMessage()).length }
	assert.Equal(t, []units.Bytes{4122, 4170, 290, 34},
		[]units.Bytes{largest(entries[0]), largest(entries[2]), largest(entries[4]), entries[0].PacketLength(5)})
	assert.Equal(t, []int{3, 2, 3}, []int{entries[5].Partner(0), entries[5].Partner(1), entries[5].Partner(2)})
}

func TestUntilDone(t *testing.T) {
	for text, want := range map[string]bool{
		"traffic: [{messages: 5}]":                                      true,
		"traffic: [{stop: 5us}]\nrun: {duration: until-done}":           true,
		"traffic: [{stop: 50us}]":                                       false,
		"traffic: [{messages: 5}, {}]":                                  true,
		"traffic: [{messages: 5}]\nrun: {duration: 1ms}":                false,
		"collectives: [{}]\ntraffic: [{}]":                              true,
		"traffic: [{stop: 5us}, {}]\nrun: {duration: until-done}":       true,
		"traffic: [{messages: 5}]\nrun: {warmup: auto, duration: auto}": true,
		"traffic: []": false,
	} {
		run := mustLoad(t, text).Run
		assert.Equal(t, []bool{want, !want}, []bool{run.UntilDone, run.AutoWarmup}, text)
	}
}

func TestBuffersNeedHoldOnlyWhatTheyCarry(t *testing.T) {
	for _, text := range []string{
		"chip: {buffer: {per_vl: 4160, egress: 4160}}\nhost: {buffer: 4160}",
		"chip: {buffer: {per_vl: [128, 64, 64, 64]}}\ntraffic: [{size: 100}]",
		"links: [{hosts: 0, buffer: {per_vl: 64}}]\ntraffic: [{pattern: incast}]",
		"link: {credit_block: 4KiB}\ntraffic: [{op: smp}]",
	} {
		_, err := load(text)
		assert.NoError(t, err, text)
	}
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, u := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, u)
	}
	return string(data)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "chip:\n  buffer: {per_vl: 32KiB}\nlink: {speed: HDR, medium: fibre, width: 2x}\ntraffic:\n  - {to: \"0-3,8\", load: 0.8, start: 5us}\n"
	want := filledIn(t, mustLoad(t, clean))
	for name, text := range map[string]string{
		"BOM":             "\ufeff" + clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16LE":        inUTF16(clean, binary.LittleEndian),
		"UTF-16BE":        inUTF16(clean, binary.BigEndian),
		"Latin-1 comment": "# 5 \xb5s\n" + clean,
		"markers":         "---\n" + clean + "---\n",
		"empty sections":  clean + "run:\nlinks:\nhost: {latency: null}\n",
		"spellings":       strings.NewReplacer("32KiB", "32 kib", "HDR", "hdr", "fibre", "Fiber", "2x", "2X", "0.8", "80%", "5us", "5µs").Replace(clean),
		"bare host set":   strings.ReplaceAll(clean, `"`, ""),
		"host list":       strings.ReplaceAll(clean, `"0-3,8"`, "[8, 0-3]"),
		"merge":           strings.ReplaceAll(clean, "load: 0.8, start: 5us", "load: 0.8, <<: {load: 0.1, start: 5us}"),
		"JSON with tabs":  strings.ReplaceAll(want, `,"`, ",\n\t\""),
	} {
		s := mustLoad(t, text)
		assert.Equal(t, want, filledIn(t, s), name)
		assert.Empty(t, s.Warnings, name)
	}
}

func TestOverridesEqualEdits(t *testing.T) {
	for _, c := range []struct{ text, set, want string }{
		{"", "chip.vls=2", "chip: {vls: 2}"},
		{"chip:", " chip.buffer.per_vl = 8KiB", "chip: {buffer: {per_vl: 8KiB}}"},
		{"chip: {ports: 1}", "chip.ports=null", ""},
		{"chip: {vls: 2}", "chip={ports: 8}", "chip: {ports: 8}"},
		{"", "chip.vlarb.low=0:64,1:192", `chip: {vlarb: {low: "0:64,1:192"}}`},
		{"", "traffic.traffic0.size=64", "traffic: [{load: 0.5, size: 64}]"},
		{"", "traffic.load=0.9", "traffic: [{load: 0.9}]"},
		{"traffic: [{name: a}, {}]", "traffic.1.sl=1", "traffic: [{name: a}, {sl: 1}]"},
		{"traffic: [{name: a}, {name: a.b}]", "traffic.a.b.sl=1", "traffic: [{name: a}, {name: a.b, sl: 1}]"},
		{"traffic: [{name: a, sl: 1}]", "traffic.a={qps: 2}", "traffic: [{name: a, qps: 2}]"},
		{"traffic: [&e {sl: 1}, *e]", "traffic.traffic0.sl=2", "traffic: [{sl: 2}, {sl: 1}]"},
		{"links: [{name: far, hosts: 0}]", "links.far.host.latency=1us", "links: [{name: far, hosts: 0, host: {latency: 1us}}]"},
	} {
		assert.Equal(t, filledIn(t, mustLoad(t, c.want)), filledIn(t, mustLoad(t, c.text, c.set)), c.set)
	}
}
