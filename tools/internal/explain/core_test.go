package explain

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
)

// The random scenarios have these cores too. This one makes sure of each wait that they can have.
func TestWaitsInEachCoreAddUpToTheEngines(t *testing.T) {
	t.Parallel()
	const scenario = `
chip: {ports: 6, vls: 2, datapath: 64B}
host: {buffer: 9KiB, drain: 350Gb/s}
traffic:
  - {name: a, load: 0.7, size: {200B: 2, 4KiB: 1}}
  - {name: b, pattern: incast, to: 0, load: 0.2, size: 1KiB, sl: 1}
  - {name: c, pattern: multicast, from: 1, to: 2-5, load: 0.15, size: 2KiB}
run: {warmup: 0, duration: 4us}`
	for core, c := range map[string]struct{ sets, want []string }{
		"crossbar":   {[]string{"chip.multicast=fan-out"}, []string{"held-input", "held-output"}},
		"crosspoint": {[]string{"chip.buffer.crosspoint=4224B"}, []string{"in-crosspoint", "filled-crosspoint", "held-input", "held-output"}},
		"tiled": {[]string{"chip.tiles={size: 3, row_buffer: 6KiB, column_buffer: 4224B}"},
			[]string{"in-row-buffer", "in-column-buffer", "row_blocking", "filled-row-buffer", "filled-column-buffer", "held-tile", "held-row-buffer"}},
		"shared-memory": {[]string{"chip.buffer={memory: 24KiB, banks: 2}"}, []string{"admitted", "slow_write", "banks", "held-input"}},
	} {
		seen := map[string]float64{}
		for _, queueing := range []string{"voq", "fifo"} {
			t.Run(core+" "+queueing, func(t *testing.T) {
				checkAgainstEngine(t, parse(t, scenario, append(c.sets, "chip.organisation="+core, "chip.queueing="+queueing)...), seen)
			})
		}
		for _, key := range c.want {
			assert.Positive(t, seen[key], "%s has no %s", core, key)
		}
	}
}

func TestPacketsBehindAFIFOsHeadShareItsRowBlocking(t *testing.T) {
	checkAgainstEngine(t, parse(t, `
chip: {ports: 4, queueing: fifo, organisation: tiled, tiles: {size: 4, row_buffer: 9KiB}}
traffic: [{load: 1, size: 8KiB}]
run: {warmup: 0, duration: 8us}`), map[string]float64{})
}

func TestAPacketHasTheStagesOfEachTiersCore(t *testing.T) {
	s := parse(t, `
chip: {ports: 4}
fabric: {topology: fat-tree, hosts: 8, levels: 2}
tiers: {leaf: {organisation: shared-memory}, spine: {organisation: tiled}}
traffic: [{name: it, load: 0.9, size: 8KiB}]
run: {warmup: 0, duration: 3us}`)
	checkAgainstEngine(t, s, map[string]float64{})
	_, messages := slowestOf(t, s, 20, "it")
	var ways []string
	for _, m := range messages {
		var way []Step
		for _, stage := range m.Stages {
			if slices.Contains([]Step{StepAdmitted, StepInRow, StepInColumn, StepDelivered}, stage.Step) {
				way = append(way, stage.Step)
			}
		}
		ways = append(ways, fmt.Sprint(way))
	}
	assert.Contains(t, ways, "[admitted in-row-buffer in-column-buffer admitted delivered]")
}

// waitsOf lists the waits in switches of one host's last packet, as "stage cause role sender" with nanoseconds.
func waitsOf(t *testing.T, sender, scenario string, sets ...string) map[string]float64 {
	t.Helper()
	_, journeys := followAll(t, parse(t, scenario, sets...))
	journeys = slices.DeleteFunc(journeys, func(j Journey) bool { return j.Sender != sender })
	require.NotEmpty(t, journeys)
	all := map[string]float64{}
	for _, s := range journeys[len(journeys)-1].Stages[2:] {
		for _, w := range s.Waits {
			for _, c := range w.InTheWay {
				all[fmt.Sprintf("%s %s %s %s", s.Step, w.Cause, c.Role, c.Sender)] = c.NS
			}
		}
	}
	return all
}

// Two packets of 4,122 bytes are seen in cycle H. Their tails are in 83 cycles later, and a transfer takes at least 65.
// They request in cycle R = H + L, where the default L is 72, so the first transfer of each ends in cycle R + 65.
func TestWhatTwoPacketsWaitForInEachCore(t *testing.T) {
	const two = "{chip: {ports: 4, datapath: 64B}, traffic: [{from: 0-1, to: 2, messages: 1, size: 4KiB}]}"
	// The first takes the output's bus from R + 1 to R + 66, and the wire from R + 2 for 82 cycles. The second joins the queue in R + 67.
	assert.Equal(t, map[string]float64{"granted crossbar held-output host0": 65, "sent busy_wire held-wire host0": 17},
		waitsOf(t, "host1", two, "chip.organisation=crosspoint"))
	// In one tile they meet a stage earlier.
	assert.Equal(t, map[string]float64{"in-column-buffer crossbar held-tile host0": 65, "sent busy_wire held-wire host0": 17},
		waitsOf(t, "host1", two, "chip.organisation=tiled", "chip.tiles={size: 2, column_buffer: 16KiB}"))
	// One bank writes 2 x 65 cells by R + 130, so the second joins in R + 131 - 83, not R + 1. The first has the wire until R + 83.
	assert.Equal(t, map[string]float64{"queued slow_write banks ": 47, "sent busy_wire held-wire host0": 35},
		waitsOf(t, "host1", two, "chip.organisation=shared-memory", "chip.buffer={banks: 1, cell: 64B}"))
}

func TestRowBlockingNamesThePacketAhead(t *testing.T) {
	_, journeys := followAll(t, parse(t, `
chip: {ports: 4, organisation: tiled, tiles: {size: 2}}
links: [{hosts: 2, host: {drain: 50Gb/s, buffer: 9KiB}}]
traffic: [{name: hog, from: 0, to: 2, load: 0.5}, {name: victim, from: 0, to: 3, load: 0.1}]
run: {warmup: 0, duration: 20us}`))
	most, all := blame(journeys, "victim", false)
	assert.Equal(t, "row_blocking at-head hog", most, all)
}

func TestTheCopiesOfOneReadTakeOneReadPort(t *testing.T) {
	const scenario = `
chip: {ports: 8, read_ports: 2, iterations: 1, multicast: fan-out}
traffic: [{name: group, pattern: multicast, from: 0, to: 1-3, load: 0.3, size: 4KiB}, {name: rest, from: 0-7, to: 4-7, load: 0.45, size: 256}]
run: {warmup: 0, duration: 3us}`
	s := parse(t, scenario)
	tracker := track(t, s.Network(), Options{})
	reads := mostReads{Tracker: tracker}
	run(t, s, &reads)
	assert.Equal(t, 2, reads.most)
}

// mostReads finds the most transfers that a tracker takes an input of a crossbar to have at once.
type mostReads struct {
	*Tracker
	most int
}

func (m *mostReads) Observe(e *sim.Event) {
	m.Tracker.Observe(e)
	if e.Kind == sim.Grant {
		m.most = max(m.most, len(m.cores[0].(*crossbar).inputs[e.Port].reading))
	}
}
