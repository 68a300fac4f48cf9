package core_test

import (
	"math/bits"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/internal/core"
	"github.com/ibchip/ibchip/asic/internal/core/xbar"
	"github.com/ibchip/ibchip/asic/internal/egress"
	"github.com/ibchip/ibchip/asic/internal/engine"
	"github.com/ibchip/ibchip/asic/internal/forward"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// outputQueued is the smallest core: an ideal switch in which a packet
// waits only for its own tail, and for room in its egress queue.
type outputQueued struct {
	core.Switch
	waiting [][16]link.Queue // by output and VL
}

func newOutputQueued(s core.Switch) (core.Core, error) {
	return &outputQueued{Switch: s, waiting: make([][16]link.Queue, len(s.Ports))}, nil
}

func (c *outputQueued) Enqueue(now units.Cycle, packets *link.Queue) {
	c.Group.InPortOrder(packets, mask.Mask{}, func(_ int, packets *link.Queue) {
		for !packets.Empty() {
			switch d := packets.Pop(); {
			case forward.Diverted(&d.Value):
				c.Pipeline.Divert(now, d)
			case d.Value.DLID.Multicast():
				c.Pipeline.Copy(now, d, c.enqueue)
			default:
				c.enqueue(now, d)
			}
		}
	})
}

func (c *outputQueued) enqueue(now units.Cycle, d *link.Descriptor) {
	t := &d.Value
	c.waiting[t.Out][t.OutVL].Push(d)
	c.Ports[t.Out].Lane(t.OutVL).AddWaiting(now, 1, t.Length)
	c.Group.Calendar.WakePort(now+1, link.ReleaseStage, t.Out)
}

func (c *outputQueued) Opened(now units.Cycle, out *egress.Port, vl units.VL) {
	if !c.waiting[out.Index][vl].Empty() {
		c.Group.Calendar.WakePort(now+1, link.ReleaseStage, out.Index)
	}
}

// Release moves packets from the input buffers to the egress queues.
func (c *outputQueued) Release(now units.Cycle, first int, outputs uint64) {
	for ; outputs != 0; outputs &= outputs - 1 {
		out := &c.Ports[first+bits.TrailingZeros64(outputs)]
		out.Release(now)
		for vl := range out.VLs.All {
			for q := &c.waiting[out.Index][vl]; !q.Empty() && out.OpenToCore().Has(vl); {
				if tail := q.Front().Value.Tail.Edge(); tail > now {
					c.Group.Calendar.WakePort(tail, link.ReleaseStage, out.Index)
					break
				}
				c.move(now, out, q.Pop())
			}
		}
	}
}

func (c *outputQueued) move(now units.Cycle, out *egress.Port, d *link.Descriptor) {
	t := &d.Value
	out.Lane(t.OutVL).AddWaiting(now, -1, -t.Length)
	if !t.DLID.Multicast() || c.Pipeline.CopyDone(t.Original, false) {
		in := &c.Ports[t.In]
		in.Flow.Free(now, t.VL, t.Length)
		if c.Group.Probing {
			in.BufferEvent(now, sim.Release, t)
		}
	}
	t.Crossing = 0
	out.Push(now, d)
}

func (c *outputQueued) Visit(visit func(*link.Transit)) {
	for out := range c.waiting {
		for vl := range c.waiting[out] {
			c.waiting[out][vl].Visit(visit)
		}
	}
}

func (c *outputQueued) Waits(in uint8, vl units.VL) (waits []sim.Lane) {
	c.Visit(func(t *link.Transit) {
		if t.In == in && t.VL == vl {
			waits = append(waits, sim.Lane{End: c.Ports[t.Out].At, VL: t.OutVL})
		}
	})
	return slices.Compact(waits)
}

func (*outputQueued) Allocate(units.Cycle)                                   {}
func (*outputQueued) Restart(units.Cycle)                                    {}
func (*outputQueued) Report(meter.Window, []sim.PortStats) []sim.MemoryStats { return nil }
func (*outputQueued) Prefetch() byte                                         { return 0 }

func run(t *testing.T, newCore core.New, o bench.Options, scenario string) *bench.Result {
	t.Helper()
	s, err := bench.Parse("test", []byte(scenario))
	require.NoError(t, err)
	o.Engine = func(s sim.Setup) (sim.Engine, error) { return engine.New(s, newCore) }
	r, err := bench.Run(t.Context(), s, o)
	require.NoError(t, err)
	r.Perf = bench.Result{}.Perf
	return r
}

func TestASecondCoreHasNoHeadOfLineBlocking(t *testing.T) {
	const scenario = "{chip: {ports: 16, queueing: fifo}, traffic: [{load: 0.9, size: 1KiB}], run: {warmup: 20us, duration: 100us}}"
	assert.Less(t, run(t, xbar.New, bench.Options{}, scenario).Traffic[0].Throughput, 0.8)
	assert.InDelta(t, 0.9, run(t, newOutputQueued, bench.Options{}, scenario).Traffic[0].Throughput, 0.02)
}

func TestASecondCoreWorksWithEveryPartOfAPort(t *testing.T) {
	const scenario = `
fabric: {topology: fat-tree, hosts: 16, levels: 2, adaptive: true}
chip: {ports: 8, lifetimes: {head_of_queue: 2us}, buffer: {per_vl: 8KiB, shared: 32KiB}}
congestion_control: {enabled: true}
host: {withhold: [{from: 3us, until: 8us}]}
traffic:
  - {pattern: incast, from: 1-15, to: 0, load: 0.5, messages: 20}
  - {pattern: multicast, from: 0, to: 1-15, load: 0.1, size: 1KiB, messages: 20, sl: 1}`
	r := run(t, newOutputQueued, bench.Options{Workers: 1}, scenario)
	assert.Zero(t, r.Packets.InFlight)
	assert.Positive(t, r.Packets.Dropped)
	assert.Equal(t, r, run(t, newOutputQueued, bench.Options{Workers: 2, WakeAll: true}, scenario))
}
