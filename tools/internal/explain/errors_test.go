package explain

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/internal/randscenario"
)

func TestWaitsAddUpThroughErrorsAndOutages(t *testing.T) {
	t.Parallel()
	const chip = "chip: {preset: edr36, ports: 4, vls: 2, buffer: {per_vl: 9KiB}}\nhost: {buffer: 9KiB}\n"
	const incast = "traffic: [{from: 0-1, to: 2, size: 512}, {from: 0, to: 2-3, sl: 1, size: 200, load: 0.3}]\n"
	const tree = "chip: {ports: 4}\nfabric: {topology: fat-tree, hosts: 8, levels: 2, adaptive: true}\ntraffic: [{load: 0.9, size: 2KiB}]\n"
	const quick = "subnet_manager: {sweep_delay: 500ns}\n"
	for _, c := range []struct {
		text string
		sets []string
		want []string // causes, reasons and last stages
	}{
		{chip + incast + "link: {fec: none, ber: 2e-4, credit_update: {keep_alive: 200ns}}", nil, []string{"bad-header", "bad-crc"}},
		{chip + incast + "link: {fec: none, ber: 2e-5, retransmission: true}", []string{"chip.forwarding=store-and-forward"}, []string{"replay"}},
		{chip + incast + quick + "events: [{at: 1us, link_down: [host0, host2]}, {at: 2us, link_up: [host0, host2]}]", nil, []string{"inactive", "link-down", "discarded"}},
		{chip + incast + "events: [{at: 1us, host_stall: 2}, {at: 4us, host_resume: 2}]", []string{"chip.lifetimes={head_of_queue: 200ns, switch: 1us, stall_count: 3}"},
			[]string{"pause", "hoq-lifetime", "vl-stalled"}},
		{chip + incast, []string{"chip.lifetimes.switch=500ns"}, []string{"switch-lifetime"}},
		{chip + incast + "congestion_control: {enabled: true, threshold: 15, ccti_increase: 30}", nil, []string{"held_back"}},
		{chip + "traffic: [{from: 0-1, to: 2, size: 8KiB, op: send}]\nreliable: {window: 1}", nil, []string{"held_back"}},
		{tree + quick + "events: [{at: 1us, link_down: leaf0/3}]", []string{"run.duration=3us"}, []string{"inactive"}},
	} {
		for _, queueing := range []string{"voq", "fifo"} {
			s := parse(t, c.text, append([]string{"run.warmup=0", "run.duration=6us", "chip.queueing=" + queueing}, c.sets...)...)
			seen := map[string]float64{}
			t.Run(c.want[0]+" "+queueing, func(t *testing.T) {
				checkAgainstEngine(t, s, seen)
				for _, key := range c.want {
					assert.Positive(t, seen[key], key)
				}
			})
		}
	}
}

func TestAPacketGrantedOverAgeIsNeverQueued(t *testing.T) {
	t.Parallel()
	_, journeys := followAll(t, parse(t, `
chip: {ports: 8, lifetimes: {switch: 500ns}}
traffic: [{pattern: incast}]
run: {warmup: 0ns, duration: 3us}`))
	before := map[Step]int{}
	for _, j := range journeys {
		if j.DropReason != "switch-lifetime" {
			continue
		}
		last, previous := j.Stages[len(j.Stages)-1], j.Stages[len(j.Stages)-2]
		assert.Equal(t, StepDiscarded, last.Step)
		before[previous.Step]++
		if previous.Step == StepGranted {
			assert.InDelta(t, 1, last.TookNS, 1e-9, j.Packet)
			assert.Empty(t, last.Waits, j.Packet)
		}
	}
	assert.Positive(t, before[StepGranted])
	assert.Positive(t, before[StepQueued])
}

func TestWaitsAddUpInImpairedScenarios(t *testing.T) {
	t.Parallel()
	for seed := range *randomScenarios / 2 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			checkAgainstEngine(t, parse(t, randscenario.Impaired(seed), "run.warmup=0"), map[string]float64{})
		})
	}
}
