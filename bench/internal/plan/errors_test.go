package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/document"
)

// aliasBomb grows eightfold with each line, and never nests deeper than the limit.
func aliasBomb() string {
	text := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 8))
	}
	return text
}

func assertRefused(t *testing.T, err error, place, hint string) {
	t.Helper()
	var e *document.Error
	if assert.ErrorAs(t, err, &e, place) {
		assert.True(t, strings.HasPrefix(e.Error(), place), "%q does not start with %q", e, place)
		assert.ErrorContains(t, e, hint)
		assert.NotEmpty(t, e.Remedy)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ text, place, hint string }{
		{"chip:\n\tports: 8", "2: ", "tab"},
		{"chip: {ports: 8\nrun: {}", "2: ", "starts on line 1"},
		{"```yaml\nchip: {}\n```", "1: ", "Markdown"},
		{"chip:\n  vls:\u00a02\n  ports: 8", "3: ", "no-break space after the colon on line 2"},
		{"// study\n{\"chip\": {}}", "2: ", "comments with #"},
		{"chip: {}\n---\nrun: {}", "2: ", "second YAML document"},
		{"chip:\n  vls: 2\n  vls: 3", "3: chip.vls: ", "first on line 2"},
		{"chip: !include chip.yaml", "1: chip: ", "tag"},
		{"run: {warmup: 5\xb5s}", "1: run.warmup: ", "UTF-8"},
		{"c\x00h\x00", " ", "not text"},
		{"a: &a [*a]", "1: ", "nested"},
		{strings.Repeat("[", 50_000), "1: ", "depth"},
		{aliasBomb(), "", "aliases"},
		{strings.Repeat("#", document.MaxSize+1), " ", "4 MiB"},
		{"traffic: [" + strings.Repeat("{},", 1025) + "]", "1: traffic: ", "1024"},
		{"hello", "1: ", "expected keys"},
		{"version: 3\nnovelty: 1", "1: version: ", "newer"},

		{"chip:\n  buffer:\n    per_lv: 8KiB", "3: chip.buffer.per_lv: ", "did you mean per_vl?"},
		{"chip: {Read-Ports: 2}", "1: chip.Read-Ports: ", "did you mean read_ports?"},
		{"chip: {per_vl: 8KiB}", "1: chip.per_vl: ", "chip.buffer.per_vl"},
		{"seed: 2", "1: seed: ", "run.seed"},
		{"chip.ports: 8", "1: chip.ports: ", "chip: {ports: ...}"},
		{"chip: {ports:8}", "1: chip.ports:8: ", "space after the colon"},
		{"run: {colour: null}", "1: run.colour: ", "duration, interval, max_packets, seed, warmup"},
		{"traffic:\n  - name: a\n    laod: 1", "3: traffic.a.laod: ", "did you mean load?"},
		{"traffic: [{size: [{size: 1, wieght: 2}]}]", "1: traffic.traffic0.size.wieght: ", "did you mean weight?"},
		{"traffic: {load: 1}", "1: traffic: ", "list of entries"},
		{"traffic:", "1: traffic: ", "traffic: []"},
		{"traffic:\n  -\n", "2: traffic.traffic0: ", "empty"},
		{"chip: {buffer: 64KiB}", "1: chip.buffer: ", "per_vl"},
		{"chip:\n  ports:", "2: chip.ports: ", "no value"},
		{"chip: {ports: [8]}", "1: chip.ports: ", "single value"},

		{"chip: {buffer: {shared: 1KiB, shared_cap: 1KiB, shared_alpha: 2}}", "1: chip.buffer.shared_cap: ", "remove one of them"},
		{"chip: {buffer: {chip_shared: 1KiB, chip_shared_alpha: 0}}", "1: chip.buffer.chip_shared_alpha: ", "out of range"},
		{"link: {ber: 2}", "1: link.ber: ", "use 0 to 1"},
		{"traffic: [{op: rdma-read, pattern: ping-pong}]", "1: traffic.traffic0.op: ", "round trip already"},
		{"reliable: {retries: 8}", "1: reliable.retries: ", "7"},

		{"chip: {ports: 4.7}", "1: chip.ports: ", "whole"},
		{"chip: {ports: 010}", "1: chip.ports: ", "octal"},
		{"chip: {ports: 255}", "1: chip.ports: ", "2 to 254"},
		{"chip: {preset: ndr46}", "1: chip.preset: ", "did you mean ndr64?"},
		{"chip: {mtu: 1500}", "1: chip.mtu: ", "1KiB or 2KiB"},
		{"link: {width: 3x}", "1: link.width: ", "12x"},
		{"link: {fec: rs544}\nlinks: [{hosts: 0, speed: QDR}]", "1: link.fec: ", "auto, none"},
		{"links: [{speed: HDR}]", "1: links.links0: ", "add hosts"},
		{"fabric: {hosts: 65}", "1: fabric.hosts: ", "chip.ports"},
		{"traffic: [{load: 0,8, sl: 1}]", "1: traffic.traffic0.load: ", `"0,8" has a comma`},
		{"traffic: [{size: {64B: 0,5, 1KiB: 1}}]", "1: traffic.traffic0.size: ", "comma"},
		{"chip: {vls: 2, buffer: {per_vl: [64,5KiB]}}", "1: chip.buffer.per_vl: ", "one size or two"},
		{"chip: {buffer: {egress: [8KiB, 8KiB]}}", "1: chip.buffer.egress: ", "2 sizes for 4 VLs"},
		{"chip: {sl2vl: [0, 16]}", "1: chip.sl2vl: ", "0 to 15"},
		{"chip: {vlarb: {low: '0:300'}}", "1: chip.vlarb.low: ", "0 to 255"},
		{"chip: {vlarb: {low: '0'}}", "1: chip.vlarb.low: ", "VL:weight"},

		{"chip:\n  buffer: {per_vl: 4KiB}", "2: chip.buffer.per_vl: ", "at least 4160B"},
		{"chip:\n  buffer: {egress: 4121}", "2: chip.buffer.egress: ", "at least 4122B"},
		{"\nlinks: [{hosts: 3, host: {buffer: 4KiB}}]", "2: links.links0.host.buffer: ", "at least 4160B"},
		{"chip: {buffer: {per_vl: 8KiB}}\nlink: {credit_block: 32KiB}", "1: chip.buffer.per_vl: ", "at least 32KiB"},
		{"chip: {buffer: {vl15: 256}}\ntraffic: [{op: smp}]", "1: chip.buffer.vl15: ", "at least 320B"},
		{"links: [{hosts: 1, buffer: {per_vl: 64}}]\ntraffic: [{pattern: ping-pong, from: 0, to: 1}]", "1: links.links0.buffer.per_vl: ", "cannot hold"},
		{"chip: {vlarb: {low: '0:64,1:0'}}\ntraffic: [{sl: 1}]", "1: chip.vlarb.low: ", "add 1:64"},
		{"chip: {sl2vl: [3]}\nlinks: [{hosts: 5, vls: 2}]", "1: chip.sl2vl: ", "host 5 has only 2 VLs"},

		{"fabric: {hosts: 4}\ntraffic: [{to: 4}]", "2: traffic.traffic0.to: ", "0 to 3"},
		{"traffic: [{to: []}]", "1: traffic.traffic0.to: ", "empty"},
		{"traffic: [{from: 1, to: 1}]", "1: traffic.traffic0.from: ", "only sender"},
		{"traffic: [{name: a},\n {name: a}]", "2: traffic.a.name: ", "also named"},
		{`traffic: [{name: "a\nb"}]`, `1: traffic."a\nb".name: `, "printable"},
		{"traffic: [{pattern: shift, offset: 64}]", "1: traffic.traffic0.offset: ", "itself"},
		{"traffic: [{offset: 2}]", "1: traffic.traffic0.offset: ", "only with pattern shift"},
		{"traffic: [{burst_messages: 2}]", "1: traffic.traffic0.burst_messages: ", "bursty"},
		{"traffic: [{pattern: hotspot, to: 0-3, hot: 4}]", "1: traffic.traffic0.hot: ", "not a destination"},
		{"traffic: [{pattern: multicast, op: uc-send}]", "1: traffic.traffic0.op: ", "ud-send"},
		{"traffic: [{op: smp, size: 64}]", "1: traffic.traffic0.size: ", "256"},
		{"traffic: [{size: {4KiB: 1, 4096: 2}}]", "1: traffic.traffic0.size: ", "twice"},
		{"traffic: [{size: [64, 128]}]", "1: traffic.traffic0.size: ", "weight"},
		{"traffic: [{load: 0}]", "1: traffic.traffic0.load: ", "out of range"},
		{"traffic: [{stop: 0}]", "1: traffic.traffic0.stop: ", "after its start"},
		{"traffic: [{period: 1us}]", "1: traffic.traffic0.period: ", "add burst"},
		{"traffic: [{period: 1us, burst: 2us}]", "1: traffic.traffic0.burst: ", "at most 1us"},
		{"traffic: [{messages: 1e12}]", "1: traffic.traffic0.messages: ", "60s"},
		{"run: {duration: until-done}", "1: run.duration: ", "never ends"},
		{"run: {duration: until-don}", "1: run.duration: ", "did you mean until-done?"},
		{"traffic: [{messages: 1}]\nrun: {duration: until-done, warmup: 1us}", "2: run.warmup: ", "no warm-up"},
	} {
		_, err := load(c.text)
		assertRefused(t, err, "s.yaml:"+c.place, c.hint)
	}
}

func TestRefusedOverridesNameThemselves(t *testing.T) {
	for set, hint := range map[string]string{
		"chip.ports":             "KEY=VALUE",
		"chip.ports=":            "no value",
		"chip.ports=1":           "2 to 254",
		"chip.ports={":           "not valid YAML",
		"chip.ports.x=1":         "set chip.ports as a whole",
		"chip.bufer.per_vl=8KiB": "did you mean buffer?",
		"chip.typo=null":         "unknown key",
		"traffic.blk.load=1":     "did you mean bulk?",
		"traffic.load=1":         "traffic.bulk.load",
		"traffic.bulk.load=0,8":  "comma",
		"links.far.length=1m":    "no entries",
	} {
		_, err := load("chip: {ports: 8}\ntraffic: [{name: bulk}, {}]", set)
		assertRefused(t, err, "--set "+set+": ", hint)
	}
}

func TestWarnings(t *testing.T) {
	for _, c := range []struct{ text, place, hint string }{
		{"chip: {buffer: {per_vl: 64KB}}", "1: chip.buffer.per_vl: ", "65536 bytes"},
		{"link: {length: 1km, medium: fibre}", "1: link.length: ", "credit_block to 512B"},
		{"# nothing\n", " ", "empty"},
		{"link: {speed: XDR}", "1: chip.datapath: ", "800 Gb/s"},
		{"traffic: [{start: 220us}]\nrun: {warmup: 20us, duration: 200us}", "1: traffic.traffic0.start: ", "after the run ends"},
		{"traffic: [{messages: 5}, {}]\nrun: {warmup: 20us, duration: 200us}", "1: traffic.traffic0: ", "before the warm-up ends"},
		{"traffic: [{messages: 5}]\nrun: {warmup: 1us}", "2: run.warmup: ", "no effect"},
		{"chip: {sl2vl: [15]}", "1: chip.sl2vl: ", "dropped"},
		{"chip: {sl2vl: '0,7,8'}", "1: chip.sl2vl: ", "no link has more than 4 VLs"},
		{"chip: {vlarb: {low: '0:4,7:4'}}", "1: chip.vlarb.low: ", "skipped"},
		{"chip: {vls: 1, buffer: {egress: [8KiB, 8KiB]}}", "1: chip.buffer.egress: ", "not used"},
	} {
		warnings := mustLoad(t, c.text).Warnings
		require.Len(t, warnings, 1, c.text)
		assert.Contains(t, warnings[0], "s.yaml:"+c.place)
		assert.Contains(t, warnings[0], c.hint)
	}
}

func TestNoWarningWithoutCause(t *testing.T) {
	for _, text := range []string{
		"link: {length: 200m, medium: fibre}",
		"link: {length: 1km, medium: fibre, credit_block: 512B}",
		"chip: {sl2vl: [0, 7], vlarb: {low: '0:4,7:4'}}\nlinks: [{hosts: 0, vls: 8}]",
		"traffic: [{start: 220us}]",
	} {
		assert.Empty(t, mustLoad(t, text).Warnings, text)
	}
}
