package sizing

import (
	"cmp"
	"fmt"
	"sort"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// DefaultKnob is the size that is searched unless another is named.
const DefaultKnob = "chip.buffer.per_vl"

// A knob is the key of a memory's size, with the sizes to try. The search counts them in steps.
type knob struct {
	key         string
	step        units.Bytes // as a rule, the buffer that the longest packet takes
	least, most int
}

func (k *knob) size(steps int) units.Bytes { return units.Bytes(steps) * k.step }

func (k *knob) label(steps int) string { return text.Size(k.size(steps)) }

func (k *knob) setting(steps int) string { return k.key + "=" + quantity.FormatSize(k.size(steps)) }

func (k *knob) reach() reach {
	return reach{knobs: k.key, smallest: []string{k.setting(k.least)}, largest: []string{k.setting(k.most)}}
}

// stepOf returns the step of a memory. packet is the buffer that the longest generated packet takes, or 0 if there is none.
func stepOf(k *kind, net *sim.Network, packet units.Bytes) units.Bytes {
	if k == engineMemory {
		return units.Bytes(len(net.Switches[0].Ports)) * units.KiB
	}
	var full units.Bytes // listed packets and those of collectives may have any length
	for i := range net.Links {
		l := &net.Links[i]
		full = max(full, units.Bytes(units.BlocksOf(l.MTU+sim.MaxOverhead, l.CreditBlock))*l.CreditBlock)
	}
	step := cmp.Or(packet, full)
	for i := range net.Switches {
		if s := &net.Switches[i]; s.Cell != 0 && (k.inCells || k == centralMemory) {
			step = s.InCells(step)
		}
	}
	return step
}

// newKnob finds the sizes to try, up to most unless that is 0.
func newKnob(s *bench.Scenario, net *sim.Network, key string, most, packet units.Bytes) (*knob, error) {
	kind := kindOf(key)
	k := &knob{key: key, step: stepOf(kind, net, packet)}
	k.most = int(cmp.Or(most, kind.most(net)) / k.step)
	if k.most == 0 {
		return nil, fmt.Errorf("--max %s holds no packet; use %s or more", quantity.FormatSize(most), quantity.FormatSize(k.step))
	}
	if _, err := s.With(k.setting(k.most)); err != nil {
		return nil, fmt.Errorf("the knob cannot take the largest size of the search: %w", err)
	}
	// A scenario refuses sizes that are too small for its packets, and accepts all from there on.
	k.least = sort.Search(k.most, func(steps int) bool { return accepts(s, k.setting(steps)) })
	return k, nil
}

func accepts(s *bench.Scenario, sets ...string) bool {
	_, err := s.With(sets...)
	return err == nil
}

// doublings returns the sizes of the first scan: the least, then doubling up to the most.
func (k *knob) doublings() (sizes []int) {
	for steps := k.least; steps < k.most; steps = max(1, 2*steps) {
		sizes = append(sizes, steps)
	}
	return append(sizes, k.most)
}
