package coverage

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/golden/internal/trace"
)

// testChip has buffers of 16 blocks, and its hosts give credit for 8. A byte takes 40 ticks, but on port 4, which is slower.
// Port 2 has a high table, port 3 a smaller MTU and an SL that it drops, and port 5 no cable.
const testChip = `chip: {preset: hdr40, ports: 5, vls: 2, mtu: 512, buffer: {per_vl: 1KiB, egress: 1KiB, vl15: 512B}, sl2vl_by_input: [{in: 3, out: 4, sl2vl: 1}]}
host: {buffer: 512B}
links:
  - {hosts: 1, vlarb: {high: "1:8"}}
  - {hosts: 2, mtu: 256, sl2vl: [0, 1, 15]}
  - {hosts: 3, speed: EDR}
fabric: {hosts: 4, routes: {9: 5}, groups: {0xC000: 0-2}, partitions: [{pkey: 1, full: 0}]}
traffic: []`

var choice = regexp.MustCompile(`\{([^|]*)\|([^}]*)\}`)

// choose takes the first or the second of each {this|that}.
func choose(script string, which int) string {
	return choice.ReplaceAllString(script, fmt.Sprintf("${%d}", which))
}

// linesOf turns a script into the lines of a trace. Its steps are parted by semicolons:
//
//	CYCLE in|out|drop PORT.VL NAME [KEY=VALUE]... [timed]   by default 62 bytes for port 2; out repeats the keys of in
//	CYCLE credit-in|credit-out PORT.VL FCCL [KEY=VALUE]...
//	stream BLOCKS                                           from port 1 to port 2, with all credit returned
//	end drained                                             otherwise the run was stopped
func linesOf(script string) (lines []string, ending judge.Ending) {
	ending = judge.Stopped
	packets := map[string]map[string]string{}
	numbers := map[string]int{}
	for steps := strings.Split(script, ";"); len(steps) != 0; steps = steps[1:] {
		words := strings.Fields(steps[0])
		switch {
		case len(words) == 0:
			continue
		case words[0] == "end":
			ending = judge.Drained
			continue
		case words[0] == "stream":
			steps = slices.Insert(steps, 1, stream(words[1])...)
			continue
		}
		at := fmt.Sprintf("%s switch0 %s", words[0], strings.Replace(words[2], ".", " ", 1))
		kind, id := words[1], words[3]
		if strings.HasPrefix(kind, "credit") {
			lines = append(lines, fmt.Sprintf("%s %s - fccl=%s", at, kind, strings.Join(words[3:], " ")))
			continue
		}
		if kind == "in" {
			packets[id], numbers[id] = map[string]string{"len": "62", "dlid": "2", "sl": "0"}, len(numbers)
		}
		keys, times := packets[id], ""
		for _, word := range words[4:] {
			if key, value, ok := strings.Cut(word, "="); ok {
				keys[key] = value
			}
		}
		if slices.Contains(words, "timed") {
			cycle, _ := strconv.Atoi(words[0])
			length, _ := strconv.Atoi(keys["len"])
			times = fmt.Sprintf(" head=%d tail=%d", 1000*cycle, 1000*cycle+40*(length+2))
		}
		line := fmt.Sprintf("%s %s host0:%d%s", at, map[string]string{"in": "receive", "out": "transmit", "drop": "drop"}[kind], numbers[id], times)
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			line += fmt.Sprintf(" %s=%s", key, keys[key])
		}
		lines = append(lines, line)
	}
	return lines, ending
}

func stream(blocks string) (steps []string) {
	total, _ := strconv.Atoi(blocks)
	for sent := 4; sent <= total; sent += 4 {
		at := 100 * sent
		steps = append(steps, fmt.Sprintf("%d in 1.0 p%d len=254", at, sent), fmt.Sprintf("%d out 2.0 p%d", at+50, sent),
			fmt.Sprintf("%d credit-out 1.0 %d", at+70, (sent+16)%4096), fmt.Sprintf("%d credit-in 2.0 %d", at+70, (sent+8)%4096))
	}
	return steps
}

func traceOf(t *testing.T, scenario string, lines []string) *trace.Reader {
	t.Helper()
	path := filepath.Join(t.TempDir(), "script.trace")
	text := fmt.Sprintf("ibchip-trace 1\nscenario\n  %s\ncycle node port vl event packet\n%s\nend events=%d status=ok\n",
		strings.ReplaceAll(scenario, "\n", "\n  "), strings.Join(lines, "\n"), len(lines))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return open(t, path)
}

func open(t *testing.T, path string) *trace.Reader {
	t.Helper()
	r, err := trace.Open(path)
	require.NoError(t, err)
	t.Cleanup(r.Close)
	return r
}

// tallyOf returns the coverage of a script, which must be legal.
func tallyOf(t *testing.T, scenario, script string) *Tally {
	t.Helper()
	lines, ending := linesOf(script)
	r := traceOf(t, scenario, lines)
	s, err := r.Scenario()
	require.NoError(t, err)

	var tally Tally
	chip := fate.Chips(s.Network())[0]
	j := judge.NewSwitch(chip, tally.watch(chip, r.Header))
	for {
		var e trace.Event
		err := r.Next(&e)
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		require.NoError(t, j.Take(&e, r.Line()), script)
	}
	_, err = j.Finish(ending)
	require.NoError(t, err, script)
	return &tally
}

func pointOf(t *testing.T, tally *Tally, n name) Point {
	t.Helper()
	points := tally.Points()
	i := slices.IndexFunc(points, func(p Point) bool { return p.Name == string(n) })
	require.GreaterOrEqual(t, i, 0, "there is no point %s", n)
	return points[i]
}
