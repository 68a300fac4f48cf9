package scenario

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// MaxMTU is the largest MTU.
const MaxMTU = 4 * units.KiB

// bufferSize is the kind of one VL's buffer.
var bufferSize = schema.Size(sim.MinCreditBlock, sim.MaxBuffer)

// Lanes is the memory and the VL tables of a switch port.
type Lanes struct {
	sim.PortSettings // goes to the engine as it is, once a plan has added the buffers by VL

	VLs         int
	MTU         units.Bytes
	InputSizes  []units.Bytes // as listed; in a plan, by data VL
	EgressSizes []units.Bytes // likewise
	VL15        units.Bytes
	ArbCapacity int  // the entries that each arbitration table holds; 0 unless the scenario says
	HasSL2VL    bool // otherwise a plan makes the table
}

// keys is the keys of chip that an entry of links can set for single ports.
func (l *Lanes) keys() schema.Keys {
	const lifetimes = "lifetimes"
	return slices.Concat(schema.Keys{
		schema.Of("vls", &l.VLs, schema.Count(1, sim.MaxDataVLs), "Data VLs"),
		schema.Of("mtu", &l.MTU, schema.PowerOfTwo(256, MaxMTU).Printed(func(mtu units.Bytes) any { return mtu }), "The largest payload, a power of two"),
		schema.Of("buffer.per_vl", &l.InputSizes, sizesByVL, "The [input buffer](scenario.md#buffers) per port and VL, or a list with a size for each VL"),
		schema.Of("buffer.egress", &l.EgressSizes, sizesByVL, "The egress queue per port and VL, or a list. In a shared memory it is the queue's reserve, and holds one packet by default"),
		schema.Of("buffer.vl15", &l.VL15, bufferSize, "The input buffer of VL15, and also its egress queue"),
	}, poolKeys(PortPool, &l.Shared, "A [pool](../timing.md#shared-pools) at each input port for its data VLs"), schema.Keys{
		schema.Of("sl2vl", &l.SL2VL, sl2vl(&l.HasSL2VL), "1 to 16 VLs, as a list or `\"0,1,2,3\"`. A short list repeats, and 15 drops the SL").Otherwise("SL modulo `vls`"),
		schema.Of("vlarb.high", &l.VLArb.High, arbitrationTable,
			"The high-priority table: up to 64 `VL:weight` pairs, as in `\"0:64,1:192\"`. Weights are 0 to 255, in units of 64 bytes").Otherwise("Empty"),
		schema.Of("vlarb.low", &l.VLArb.Low, arbitrationTable, "The low-priority table").Otherwise("Weight 64 for each VL with none in `high`"),
		schema.Of("vlarb.high_limit", &l.VLArb.HighLimit, highLimit(), "In units of 4096 bytes; 0 is one packet, and 255 is no limit"),
		schema.Of("vlarb.capacity", &l.ArbCapacity, schema.Count(1, sim.MaxVLArbEntries), "The entries that each table holds. Those of an `opensm.conf` are cut to it").
			Otherwise("8, or 15 with 15 VLs; the scenario's own tables always fit").Version1("64").Shown(func() bool { return l.ArbCapacity != 0 }),
		schema.Of("lifetimes.switch", &l.Lifetimes.Switch, schema.TimeOr(never, sim.MaxLifetime),
			"A packet is [discarded](errors.md) after this long in the switch").Optional().Feature(lifetimes),
		schema.Of("lifetimes.head_of_queue", &l.Lifetimes.HeadOfQueue, schema.TimeOr(never, sim.MaxLifetime),
			"A packet is discarded after this long at the head of an output's VL").Optional().Feature(lifetimes),
		schema.Of("lifetimes.stall_count", &l.Lifetimes.StallCount, schema.Count(0, sim.MaxStallCount),
			"After so many head-of-queue discards in a row, the VL discards everything for 8 such lifetimes; 0 is never").Default("7").Optional().Feature(lifetimes),
	})
}

// Serves reports whether the port has a VL, and some arbitration weight for it.
func (l *Lanes) Serves(vl units.VL) bool {
	weighs := func(e sim.VLWeight) bool { return e.VL == vl && e.Weight > 0 }
	return int(vl) < l.VLs && (slices.ContainsFunc(l.VLArb.High, weighs) || slices.ContainsFunc(l.VLArb.Low, weighs))
}

// sizesByVL is one size for every VL, or a list of them.
var sizesByVL = schema.Kind[[]units.Bytes]{
	Read: readSizesByVL,
	Print: func(sizes []units.Bytes) any {
		var texts []string
		for _, size := range sizes {
			texts = append(texts, quantity.FormatSize(size))
		}
		if len(slices.Compact(slices.Clone(sizes))) == 1 {
			return texts[0]
		}
		return texts
	},
	Syntax: func() schema.Syntax {
		one := bufferSize.Syntax()
		return schema.Syntax{Values: one.Values, Forms: append(one.Forms, schema.ListOf(one.Forms...))}
	},
}

func readSizesByVL(v schema.Value) (sizes []units.Bytes) {
	items := v.Items()
	if len(items) > sim.MaxDataVLs {
		v.Fail(fmt.Sprintf("it lists %d sizes, and there are at most %d data VLs", len(items), sim.MaxDataVLs), "give one size for each VL")
	}
	bare := func(n *document.Node) bool { return strings.Trim(n.Text, "0123456789") == "" }
	for i := 1; i < len(items); i++ {
		if before, n := items[i-1].Node, items[i].Node; n.Glued && bare(before) && !bare(n) {
			v.Fail(quantity.Quote(before.Text+","+n.Text)+" could be one size or two", "use a point for decimals, or a space after the comma")
		}
	}
	for _, item := range items {
		sizes = append(sizes, bufferSize.Read(item))
	}
	return sizes
}

// The keys of the pools. With a suffix, a key gives the limit on what one VL borrows.
const (
	PortPool     = "buffer.shared"
	ChipPool     = "buffer.chip_shared"
	CapSuffix    = "_cap"
	AlphaSuffix  = "_alpha"
	PolicySuffix = "_policy"
)

// poolKeys returns the keys of a pool. A limit of one kind replaces a limit of the other in the layers below.
func poolKeys(name string, p *sim.Pool, help string) schema.Keys {
	limit := schema.Size(sim.MinCreditBlock, sim.MaxPool).Checked(func(schema.Value, units.Bytes) { p.Alpha = 0 })
	factor := schema.Number(1.0/sim.AlphaOne, sim.MaxAlpha/sim.AlphaOne)
	alpha := schema.Kind[int64]{
		Read: func(v schema.Value) int64 {
			p.Cap = 0
			return int64(math.Round(sim.AlphaOne * factor.Read(v)))
		},
		Print:  func(alpha int64) any { return float64(alpha) / sim.AlphaOne },
		Syntax: factor.Syntax,
	}
	return schema.Keys{
		schema.Of(name, &p.Size, schema.Size(0, sim.MaxPool), help),
		schema.Of(name+CapSuffix, &p.Cap, limit, "A static cap: the most that one VL borrows").Otherwise("None").Shown(func() bool { return p.Cap != 0 }).
			Conflicts(name+AlphaSuffix, "a pool has a static cap or a dynamic threshold, but "+strings.TrimPrefix(name, "buffer.")+AlphaSuffix+" is given too",
				"remove one of them, or set it to null"),
		schema.Of(name+AlphaSuffix, &p.Alpha, alpha, "A dynamic threshold: a VL borrows up to this many times what stays free. Rounded to 1024ths").
			Otherwise("4, unless there is a cap").Shown(func() bool { return p.Alpha != 0 }),
		schema.Of(name+PolicySuffix, &p.Policy, registered("threshold", buffers.Policies),
			"A [registered policy](../guide/extending.md#a-buffer-admission-policy) to admit to the pool, in place of the cap or the threshold").
			Otherwise("`threshold`").Shown(func() bool { return p.Policy != "" }),
	}
}
