package explain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const besideCollectives = `
chip: {ports: 4, vls: 2, buffer: {per_vl: 16KiB}, sharp: {memory: 64KiB}}
traffic: [{name: victim, load: 0.3, size: 1KiB, messages: 20}]
collectives:
  - {name: grad, op: allreduce, algorithm: sharp-sat, hosts: 0-3, size: 64KiB, skew: 2us}
  - {name: loss, op: allreduce, algorithm: sharp-llt, hosts: 1-3, size: 2KiB, results: multicast}
  - {name: ring, op: allreduce, algorithm: ring, hosts: 0-2, size: 16KiB}`

func TestCollectivesAddUpToTheEngines(t *testing.T) {
	const tree = "fabric={topology: fat-tree, hosts: 8, levels: 2}"
	for _, sets := range [][]string{nil, {"chip.queueing=fifo"}, {tree}, {tree, "run.duration=2us", "run.warmup=0ns"},
		{"chip.organisation=tiled"}, {"chip.organisation=crosspoint"}, {"chip.organisation=shared-memory", "chip.buffer.banks=2"}} {
		seen := map[string]float64{}
		checkAgainstEngine(t, parse(t, besideCollectives, sets...), seen)
		assert.Positive(t, seen[string(Absorbed)], sets)
	}
}

func TestCollectivesAreNamed(t *testing.T) {
	_, journeys := followAll(t, parse(t, besideCollectives, "host.adapter=ideal"))
	seen := map[string]bool{}
	for _, j := range journeys {
		require.Equal(t, j.Sender == "switch0", j.Stages[0].Step == StepEmitted, j.Packet)
		for _, s := range j.Stages {
			for _, w := range s.Waits {
				for _, c := range w.InTheWay {
					seen[j.Traffic+": "+c.Traffic+" "+c.Sender+" "+c.Role] = true
				}
			}
		}
	}
	for _, want := range []string{"victim: grad switch0 held-wire", "victim: grad host0 held-wire", "grad:   full-branch"} {
		assert.Contains(t, seen, want)
	}
}
