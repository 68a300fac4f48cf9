package bench_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

// Agreement with the reference model does not show that the rules let a job finish. So these tests hold the
// engine, beside the cores that have memories of their own, to the checker, to arithmetic and to fair turns.

// tightCore returns the settings of a core, with memories that hold one packet or a few. It also gives the keys of its buffer section.
func tightCore(pick func(words string) string) (keys, buffer string) {
	const sizes = "1280B 1280B 2600B 8KiB"
	buffer = "cell: " + pick("auto 48 256")
	switch pick("tiled crosspoint shared-memory") {
	case "tiled":
		return fmt.Sprintf("organisation: tiled, tiles: {size: %s, row_buffer: %s, column_buffer: %s}", pick("1 2 auto"), pick(sizes), pick(sizes)), buffer
	case "crosspoint":
		return "organisation: crosspoint", buffer + ", crosspoint: " + pick(sizes)
	}
	limit := strings.Replace(pick("alpha:0.125 alpha:1 alpha:1024 cap:3000B"), ":", ": ", 1)
	return "organisation: shared-memory", fmt.Sprintf("%s, memory: %s, memory_%s, banks: %s", buffer, pick("0B 4KiB 32KiB"), limit, pick("auto auto 5"))
}

// jobsInATightCore returns overlapping jobs beside unicast and multicast traffic, and whether lifetimes may discard their packets.
func jobsInATightCore(seed uint64) (text string, lossy bool) {
	random := rand.New(rand.NewPCG(seed, 4))
	pick := func(words string) string {
		choices := strings.Fields(words)
		return choices[random.IntN(len(choices))]
	}
	fabric := []string{
		"ports: 8}", "ports: 4}\nfabric: {topology: fat-tree, levels: 2, hosts: 8}", "ports: 4}\nfabric: {topology: fat-tree, levels: 3, hosts: 8}",
	}[random.IntN(3)]
	keys, buffer := tightCore(pick)
	if lossy = random.IntN(4) == 0; lossy {
		keys += fmt.Sprintf(", lifetimes: {switch: %s, head_of_queue: %s}", pick("300ns 1us never"), pick("100ns 400ns"))
	}
	text = fmt.Sprintf("chip: {%s, vls: 2, mtu: 1024, queueing: %s, datapath: %s, buffer: {%s, per_vl: %s, egress: %s}, sharp: {memory: %s}, %s\n",
		keys, pick("voq fifo"), pick("40B 64B 128B"), buffer, pick("2KiB 16KiB"), pick("1200B 4KiB"), pick("64KiB 1MiB"), fabric)
	text += fmt.Sprintf("traffic: [{load: %s, size: %s, sl: 0}, {pattern: hotspot, load: 0.7, sl: 1}, {from: 1, pattern: multicast, to: 2-6, size: 512B, load: 0.2, sl: %s}]\ncollectives:\n",
		pick("0.2 1"), pick("200B 1KiB"), pick("0 1"))
	for range 1 + random.IntN(3) {
		members := random.Perm(8)[:2+random.IntN(7)]
		kind := strings.ReplaceAll(pick("sharp-sat sharp-sat,op:reduce-scatter sharp-sat,op:broadcast sharp-llt sharp-llt,results:multicast"), ":", ": ")
		text += fmt.Sprintf("  - {hosts: %s, algorithm: %s, size: %dKiB, sl: %d, start: 1us, skew: 1us}\n",
			strings.ReplaceAll(fmt.Sprint(members), " ", ", "), kind, 1+random.IntN(16), random.IntN(2))
	}
	return text, lossy
}

func TestCollectivesFinishInEveryCore(t *testing.T) {
	for seed := range *randomScenarios / 5 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			text, lossy := jobsInATightCore(seed)
			t.Log("\n" + text)
			if !lossy {
				r := benchtest.Run(t.Context(), t, parsed(t, text), bench.Options{})
				require.NotEqual(t, bench.StatusDeadlock, r.Status)
				for _, j := range r.Collectives {
					require.True(t, j.Correct, j.Name)
				}
			}
			text += "run: {warmup: 1us, duration: 7us}"
			want := benchtest.Written(t, text, bench.Options{Workers: 1})
			for _, o := range []bench.Options{{Check: true}, {WakeAll: true}, {Workers: 3}} {
				require.Equal(t, want, benchtest.Written(t, text, o), "%+v", o)
			}
		})
	}
}

func TestEngineTakesTurnsWithEveryCore(t *testing.T) {
	// Either the results or host 3's traffic could fill host 0's buffer, with packets of one length on one VL.
	// With a datapath of 50B, an egress queue has room again in the cycle in which it sends.
	const text = `
chip: {ports: 4, sharp: {memory: 128KiB}, organisation: %s, datapath: %s}
links: [{hosts: 0, host: {drain: 200Gb/s, buffer: 16KiB}}]
traffic: [{from: 3, to: 0, load: 1, sl: 1}]
collectives: [{hosts: 0-2, algorithm: sharp-sat, size: 4MiB, down_sl: 1}]
run: {warmup: 20us, duration: 40us}`
	for _, core := range []string{"crossbar", "tiled", "crosspoint", "shared-memory, buffer: {memory: 0B}", "shared-memory, buffer: {memory: 32KiB}"} {
		for _, datapath := range []string{"50B", "64B"} {
			r := simulate(t, text, core, datapath)
			assert.InDelta(t, 0.25, r.Traffic[0].Throughput, 0.01, "%s, %s", core, datapath)
			assert.InEpsilon(t, r.Traffic[0].MessagesCompleted, r.Engines[0].Segments, 0.03, "%s, %s", core, datapath)
		}
	}
}

func TestPacketsOfOneCycleLeaveTheEngineItsTurn(t *testing.T) {
	// In every cycle, one of them has yet to join the queue.
	r := simulate(t, `
chip: {ports: 5}
traffic: [{from: 3-4, to: 0, load: 1, size: 16B, sl: 1}]
collectives: [{hosts: 0-2, algorithm: sharp-llt, size: 4KiB, down_sl: 1, start: 1us}]
run: {warmup: 0us, duration: 5us}`)
	assert.True(t, r.Collectives[0].Correct)
}
