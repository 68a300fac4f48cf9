package sizing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// DefaultKnob is the size that is searched unless another is named.
const DefaultKnob = "chip.buffer.per_vl"

// IsEngineMemory reports whether a knob is an aggregation engine's memory, whose step is a KiB for each port.
func IsEngineMemory(key string) bool { return strings.HasSuffix(key, ".sharp.memory") }

func isKnob(key string) bool {
	name := key[strings.LastIndex(key, ".")+1:]
	switch {
	case name == "buffer":
		return strings.HasSuffix(key, "host.buffer")
	case strings.HasSuffix(key, ".buffer."+name):
		return !strings.HasSuffix(name, "_alpha")
	}
	return name == "memory"
}

func checkKnob(s *bench.Scenario, key string) error {
	if isKnob(key) {
		return nil
	}
	knobs := slices.DeleteFunc(s.Keys(), func(key string) bool { return !isKnob(key) })
	return fmt.Errorf("--knob %s is not the size of a memory; use one of %s", quantity.Quote(key), strings.Join(knobs, ", "))
}

// A knob is the key of a memory's size, with the sizes to try. The search counts them in steps.
type knob struct {
	key         string
	step        units.Bytes // as a rule, the buffer that the longest packet takes
	least, most int
}

func (k *knob) size(steps int) units.Bytes { return units.Bytes(steps) * k.step }

func (k *knob) label(steps int) string { return text.Size(k.size(steps)) }

func (k *knob) setting(steps int) string { return k.key + "=" + quantity.FormatSize(k.size(steps)) }

// newKnob finds the sizes to try. packet is the buffer that the longest generated packet takes, or 0 if there is none.
func newKnob(s *bench.Scenario, net *sim.Network, q Question, packet units.Bytes) (*knob, error) {
	var block, fullPacket units.Bytes
	for _, l := range net.Links {
		block = max(block, l.CreditBlock)
		fullPacket = max(fullPacket, units.Bytes(units.BlocksOf(l.MTU+sim.MaxOverhead, l.CreditBlock))*l.CreditBlock)
	}
	k := &knob{key: q.Knob, step: cmp.Or(packet, fullPacket)} // listed packets and those of collectives may have any length

	// Credit stops at the credit limit, so memory far beyond it only holds backlog.
	const beyondLimit = 8
	most, ports := min(beyondLimit*units.Bytes(sim.CreditLimit)*block, sim.MaxBuffer), units.Bytes(len(net.Switches[0].Ports))
	switch {
	case strings.HasSuffix(k.key, ".chip_shared"):
		most = min(most*ports, sim.MaxPool)
	case strings.HasSuffix(k.key, ".shared"):
		most *= 4
	case IsEngineMemory(k.key):
		k.step, most = ports*units.KiB, 64*units.MiB
	}
	k.most = int(cmp.Or(q.Max, most) / k.step)
	if k.most == 0 {
		return nil, fmt.Errorf("--max %s holds no packet; use %s or more", quantity.FormatSize(q.Max), quantity.FormatSize(k.step))
	}
	if _, err := s.With(k.setting(k.most)); err != nil {
		return nil, fmt.Errorf("the knob cannot take the largest size of the search: %w", err)
	}
	// A scenario refuses sizes that are too small for its packets, and accepts all from there on.
	k.least = k.most
	for refused := -1; refused+1 < k.least; {
		middle := (refused + k.least) / 2
		if _, err := s.With(k.setting(middle)); err == nil {
			k.least = middle
		} else {
			refused = middle
		}
	}
	return k, nil
}

// doublings returns the sizes of the first scan: the least, then doubling up to the most.
func (k *knob) doublings() (sizes []int) {
	for steps := k.least; steps < k.most; steps = max(1, 2*steps) {
		sizes = append(sizes, steps)
	}
	return append(sizes, k.most)
}
