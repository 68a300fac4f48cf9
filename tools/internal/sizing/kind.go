package sizing

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// A role is what a kind of knob does in a chip.
type role int

const (
	queue   role = iota // a buffer that must hold a packet by itself
	reserve             // such a buffer that gives out credit
	pool                // memory that queues borrow from; it may be empty
	limit               // on what one queue borrows
	engine              // the aggregation engine's memory
	shape               // no memory, but how the chip is built
)

// A scope says which places have a setting of their own.
type scope int

const (
	eachSwitch scope = iota
	eachPort
	eachHost
)

// A kind is a key that can be a knob, in whichever section it stands.
type kind struct {
	suffix  string
	role    role
	scope   scope
	byVL    bool // it takes a list, with a size for each data VL
	inCells bool // its packets take whole cells, whose size may follow the datapath
	count   bool // its value is a number, not a size
	// ofPort or ofSwitch reads the setting from a network.
	ofPort   func(*sim.PortSettings, units.VL) units.Bytes
	ofSwitch func(*sim.Switch, units.VL) units.Bytes
}

// The kinds that some rule names.
var (
	inputBuffer = &kind{suffix: "buffer.per_vl", role: reserve, scope: eachPort, byVL: true, ofPort: func(p *sim.PortSettings, vl units.VL) units.Bytes { return p.Input[vl] }}
	egressQueue = &kind{suffix: "buffer.egress", scope: eachPort, byVL: true, ofPort: func(p *sim.PortSettings, vl units.VL) units.Bytes { return p.Egress[vl] }}
	vl15Buffer  = &kind{suffix: "buffer.vl15", scope: eachPort, ofPort: func(p *sim.PortSettings, _ units.VL) units.Bytes { return p.Input[units.VL15] }}
	portPool    = &kind{suffix: "buffer.shared", role: pool, scope: eachPort, ofPort: func(p *sim.PortSettings, _ units.VL) units.Bytes { return p.Shared.Size }}
	chipPool    = &kind{suffix: "buffer.chip_shared", role: pool, ofSwitch: func(s *sim.Switch, _ units.VL) units.Bytes { return s.Shared.Size }}

	rowBuffer     = &kind{suffix: "tiles.row_buffer", byVL: true, inCells: true, ofSwitch: func(s *sim.Switch, vl units.VL) units.Bytes { return s.Tiles.Row.Of(vl) }}
	columnBuffer  = &kind{suffix: "tiles.column_buffer", byVL: true, inCells: true, ofSwitch: func(s *sim.Switch, vl units.VL) units.Bytes { return s.Tiles.Column.Of(vl) }}
	crosspoint    = &kind{suffix: "buffer.crosspoint", byVL: true, inCells: true, ofSwitch: func(s *sim.Switch, vl units.VL) units.Bytes { return s.Crosspoint.Of(vl) }}
	centralMemory = &kind{suffix: "buffer.memory", role: pool, ofSwitch: func(s *sim.Switch, _ units.VL) units.Bytes { return s.Memory.Size }}

	engineMemory = &kind{suffix: "sharp.memory", role: engine, ofSwitch: func(s *sim.Switch, _ units.VL) units.Bytes {
		if s.Aggregator == nil {
			return 0
		}
		return s.Aggregator.Memory
	}}

	datapath  = &kind{suffix: "datapath", role: shape, ofSwitch: func(s *sim.Switch, _ units.VL) units.Bytes { return s.Datapath }}
	readPorts = &kind{suffix: "read_ports", role: shape, count: true, ofSwitch: func(s *sim.Switch, _ units.VL) units.Bytes { return units.Bytes(s.ReadPorts) }}
	tileSize  = &kind{suffix: "tiles.size", role: shape, count: true, ofSwitch: func(s *sim.Switch, _ units.VL) units.Bytes { return units.Bytes(s.Tiles.Size) }}
	banks     = &kind{suffix: "buffer.banks", role: shape, count: true, ofSwitch: func(s *sim.Switch, _ units.VL) units.Bytes { return units.Bytes(s.Banks) }}
)

// chipMemories is the kinds that a chip's SRAM is made of, in the order in which a packet meets them.
var chipMemories = []*kind{inputBuffer, portPool, chipPool, rowBuffer, columnBuffer, crosspoint, centralMemory, egressQueue, vl15Buffer, engineMemory}

var kinds = slices.Concat(chipMemories, []*kind{
	datapath, readPorts, tileSize, banks,
	{suffix: "host.buffer", role: reserve, scope: eachHost, ofPort: inputBuffer.ofPort},
	{suffix: "buffer.shared_cap", role: limit, scope: eachPort, ofPort: func(p *sim.PortSettings, _ units.VL) units.Bytes { return p.Shared.Cap }},
	{suffix: "buffer.chip_shared_cap", role: limit, ofSwitch: func(s *sim.Switch, _ units.VL) units.Bytes { return s.Shared.Cap }},
	{suffix: "buffer.memory_cap", role: limit, ofSwitch: func(s *sim.Switch, _ units.VL) units.Bytes { return s.Memory.Cap }},
})

// kindOf returns nil for a key that can be no knob.
func kindOf(key string) *kind {
	for _, k := range kinds {
		if strings.HasSuffix("."+key, "."+k.suffix) && !strings.HasPrefix(key, "probes.") {
			return k
		}
	}
	return nil
}

// IsEngineMemory reports whether a knob is an aggregation engine's memory, whose step is a KiB for each port.
func IsEngineMemory(key string) bool { return kindOf(key) == engineMemory }

func checkKnob(s *bench.Scenario, key string) error {
	if k := kindOf(key); k != nil {
		first, _ := k.samples()
		_, err := s.With(key + "=" + first)
		if refusal := (*bench.ScenarioError)(nil); errors.As(err, &refusal) && refusal.Key == key { // such as one of another organisation
			return fmt.Errorf("--knob %s: %s; %s", quantity.Quote(key), refusal.Problem, refusal.Remedy)
		}
		return nil
	}
	knobs := slices.DeleteFunc(s.Keys(), func(key string) bool {
		return kindOf(key) == nil || !strings.HasPrefix(key, "chip.") && key != "host.buffer"
	})
	if i := slices.IndexFunc(knobs, func(knob string) bool { return strings.HasSuffix(knob, "."+key) }); i >= 0 {
		return fmt.Errorf("--knob %s is only the end of a key; did you mean %s?", quantity.Quote(key), knobs[i])
	}
	return fmt.Errorf("--knob %s is not the size of a memory, nor another knob; use %s or one of %s, or the like of a tier or an entry of links or chips",
		quantity.Quote(key), AllMemories, strings.Join(knobs, ", "))
}

// places yields each place that has the setting. That of a whole switch has port 0.
func (k *kind) places(net *sim.Network) iter.Seq[sim.End] {
	return func(yield func(sim.End) bool) {
		nodes := len(net.Switches)
		if k.scope == eachHost {
			nodes = len(net.Hosts)
		}
		for n := range nodes {
			at, last := sim.End{Node: sim.NodeID(n)}, units.Port(0)
			switch k.scope {
			case eachHost:
				at, last = sim.End{Node: net.HostNode(n), Port: 1}, 1
			case eachPort:
				at.Port, last = 1, units.Port(len(net.Switches[n].Ports))
			case eachSwitch:
			}
			for ; at.Port <= last; at.Port++ {
				if !yield(at) {
					return
				}
			}
		}
	}
}

// read returns the setting at one of the kind's places.
func (k *kind) read(net *sim.Network, at sim.End, vl units.VL) int64 {
	if k.scope == eachSwitch {
		return int64(k.ofSwitch(&net.Switches[at.Node], vl))
	}
	return int64(k.ofPort(net.Settings(at), vl))
}

// format writes a value as a scenario does.
func (k *kind) format(value int64) string {
	if k.count {
		return fmt.Sprint(value)
	}
	return quantity.FormatSize(units.Bytes(value))
}

// samples returns two values that any scenario accepts. They differ in effect, which shows what a key sets.
func (k *kind) samples() (first, second string) {
	switch {
	case k == tileSize:
		return "auto", "1"
	case k.role == shape:
		return "1", "2"
	case k.role == engine:
		return k.format(int64(mostForEngine)), k.format(int64(mostForEngine / 2))
	}
	return k.format(int64(ample)), k.format(int64(ample / 2))
}

const (
	ample         = units.MiB // holds any packet, in any credit block or cell
	mostForEngine = 64 * units.MiB
)

// most returns the largest size of a memory that is tried unless --max says otherwise.
func (k *kind) most(net *sim.Network) units.Bytes {
	// Credit stops at the credit limit, so memory far beyond it only holds backlog.
	const beyondLimit = 8
	most := min(beyondLimit*units.Bytes(sim.CreditLimit)*creditBlock(net), sim.MaxBuffer)
	switch k {
	case chipPool, centralMemory:
		return min(most*units.Bytes(len(net.Switches[0].Ports)), sim.MaxPool)
	case portPool:
		return 4 * most
	case engineMemory:
		return mostForEngine
	}
	return most
}

// creditBlock returns the largest that any link has.
func creditBlock(net *sim.Network) (block units.Bytes) {
	for i := range net.Links {
		block = max(block, net.Links[i].CreditBlock)
	}
	return block
}
