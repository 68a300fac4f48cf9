package bench_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

// keptBytes returns the payload behind the goodput of the first entry of a run until done, at 1 GHz.
func keptBytes(r *bench.Result) float64 { return r.Traffic[0].GoodputGbps * float64(r.Cycles) / 8 }

func TestGoodputIsThePayloadOfWholeMessages(t *testing.T) {
	const text = `
chip: {preset: edr36, clock: 1GHz, ports: 4, mtu: 256}
link: {fec: none, credit_update: {keep_alive: 1us}}
fabric: {topology: fat-tree, levels: 2, hosts: 8}
reliable: {timeout: 5us, out_of_order: false}
traffic: [{messages: 40, qps: 2, size: 1001, adaptive: true}]`
	for _, op := range []string{"uc-send", "ud-send", "send", "rdma-write", "rdma-read"} {
		for _, hazard := range []string{"link.ber=1e-5", "fabric.adaptive=true", "events=[{at: 1us, link_down: 3}]"} {
			r := benchtest.Run(t.Context(), t, parsed(t, text, "traffic.op="+op, hazard), bench.Options{})
			e := r.Traffic[0]
			if e.Reliable == nil {
				assert.Positive(t, e.Delivery.LostMessages, "%s, %s", op, hazard)
			} else if e.Reliable.FailedConnections != 0 {
				continue // it keeps the part of a message that it has placed
			} else {
				assert.Positive(t, e.Reliable.DuplicatePackets+e.Reliable.OutOfSequencePackets, "%s, %s", op, hazard)
			}
			assert.InDelta(t, 1001*float64(e.MessagesCompleted), keptBytes(r), 0.01, "%s, %s", op, hazard)
		}
	}
}

func TestAFlowThatIsCutOffHasNoGoodput(t *testing.T) {
	const flows = "0,0,1,4MiB\n0,2,3,100KiB"
	r := benchtest.Run(t.Context(), t, loadFlows(t, flows, "events=[{at: 5us, link_down: 1}]"), bench.Options{})
	assert.InDelta(t, 100<<10, keptBytes(r), 0.01)
}

func TestAMessageLongerThanTheWindowHasGoodputWhileItIsWhole(t *testing.T) {
	const run, elsewhere = "run={warmup: 5us, duration: 5us}", "events=[{at: 1us, link_down: 3}]"
	const text = "traffic: [{from: 0, to: 1, size: 4MiB}]"
	// Over a long cable the next packet is in flight. After a long pause, its sender still has it.
	for _, link := range []string{"link.length=100m", "congestion_control={enabled: true, table: \"0:9\"}"} {
		for _, with := range []func(...string) *bench.Scenario{
			func(sets ...string) *bench.Scenario { return benchtest.SmallChip(t, text, sets...) },
			func(sets ...string) *bench.Scenario { return loadFlows(t, "0,0,1,4MiB", sets...) },
		} {
			goodput := func(sets ...string) float64 {
				return benchtest.Run(t.Context(), t, with(append(sets, run, link)...), bench.Options{}).Traffic[0].GoodputGbps
			}
			assert.Greater(t, goodput(), 30.0)
			assert.Equal(t, goodput(), goodput(elsewhere))
			assert.Zero(t, goodput("events=[{at: 7us, link_down: 1}]"), "what came in the warm-up is not taken back")
		}
	}
}
