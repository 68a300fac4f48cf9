package explain

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/randscenario"
)

func TestMulticastThroughAnOutageIsExplained(t *testing.T) {
	t.Parallel()
	r, journeys := worst(t, parse(t, `{chip: {ports: 4}, fabric: {topology: fat-tree}, traffic: [{pattern: multicast}],
events: [{at: 30us, link_down: host2}], run: {warmup: 20us, duration: 40us}}`), 1)
	require.Len(t, journeys, 1)
	assert.InDelta(t, r.Traffic[0].NetworkLatency.Max, journeys[0].NetworkNS, 1e-6)
	checkStages(t, journeys[0], 1)
}

// twins counts the packets that come into an input which still holds a copy of them.
type twins struct {
	*Tracker
	count int
}

func (w *twins) Observe(e *sim.Event) {
	w.Tracker.Observe(e)
	if e.Kind == sim.Receive && len(w.ports[e.Node][e.Port].held[ID{e.Packet.Source, e.Packet.Seq}]) > 1 {
		w.count++
	}
}

func TestWaitsAddUpWhileMulticastTreesChange(t *testing.T) {
	t.Parallel()
	seen := 0
	for seed := range *randomScenarios {
		g := rand.New(rand.NewPCG(seed, 0))
		pick := func(choices ...string) string { return choices[g.IntN(len(choices))] }
		ber, drain := pick("0", "1e-5"), pick("link", "100Gb/s")
		text := fmt.Sprintf(`
chip: {ports: 4, queueing: %s, read_ports: %s, forwarding: %s, buffer: {per_vl: %s}}
link: {fec: none, ber: %s}
host: {drain: %s}
fabric: {topology: fat-tree, hosts: 8, levels: 2}
traffic: [{pattern: multicast, size: %s, load: %s}]
subnet_manager: {sweep_delay: 100ns}
events: [{at: %dns, link_down: %[10]s}, {at: %dns, link_up: %[10]s}]
run: {warmup: 0ns, duration: 3us, seed: %[12]d}`,
			pick("voq", "fifo"), pick("1", "3"), pick("cut-through", "store-and-forward"), pick("9KiB", "64KiB"), ber,
			drain, pick("1KiB", "4KiB"), pick("0.2", "1"), 300+g.IntN(700), pick("host0", "host2", "spine0/1", "spine1/2"),
			1200+g.IntN(800), seed)
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := parse(t, text)
			checkAgainstEngine(t, s, map[string]float64{})
			w := &twins{Tracker: track(t, s.Network(), Options{})}
			run(t, s, w)
			seen += w.count
		})
	}
	assert.Positive(t, seen)
}

func TestTheWorstOfImpairedScenariosIsTheResultsMaximum(t *testing.T) {
	t.Parallel()
	for seed := range *randomScenarios / 2 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, journeys := worst(t, parse(t, randscenario.Impaired(1000+seed)), 3)
			var most float64
			for _, entry := range r.Traffic {
				most = max(most, entry.NetworkLatency.Max)
			}
			for _, j := range journeys {
				checkStages(t, j, r.Window.LengthNS/float64(r.Window.Cycles))
			}
			if most > 0 {
				require.NotEmpty(t, journeys)
				assert.GreaterOrEqual(t, journeys[0].NetworkNS, most-1e-3) // packets that a receiver refuses compete too
			}
		})
	}
}
