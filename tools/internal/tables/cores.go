package tables

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// coreText names an organisation with the settings that shape it.
func coreText(c *bench.Core) string {
	words := c.Organisation
	if c.TileSize != 0 {
		words += fmt.Sprintf(" %d × %d", c.TileSize, c.TileSize)
	}
	if c.Banks != nil {
		words += ", " + layout.Counted(c.Banks.Count, "bank")
	}
	return words + ", " + text.Size(c.Cell) + " cells"
}

// commonCore describes what is inside all of a run's switches. It returns "" if they differ.
func (s *scenario) commonCore(r *bench.Result) string {
	if len(r.Cores) == 0 {
		return s.crossbar()
	}
	first := coreText(&r.Cores[0])
	if r.Fabric != nil && len(r.Cores) < r.Fabric.Switches || slices.ContainsFunc(r.Cores, func(c bench.Core) bool { return coreText(&c) != first }) {
		return ""
	}
	return first
}

// coresByTier gives a line to each tier of a fabric, and counts its switches by kind if they differ.
func coresByTier(r *bench.Result) (lines []layout.Field) {
	for _, tier := range r.Fabric.Tiers {
		var kinds []string
		counts, rest := map[string]int{}, tier.Switches
		add := func(kind string, switches int) {
			if counts[kind] == 0 && switches > 0 {
				kinds = append(kinds, kind)
			}
			counts[kind], rest = counts[kind]+switches, rest-switches
		}
		for i := range r.Cores {
			if c := &r.Cores[i]; c.Tier == tier.Name {
				add(coreText(c), 1)
			}
		}
		others := sim.FlatCrossbar.String()
		if r.Cost == nil { // only a run with a user's own switch lacks it
			others += " or a model"
		}
		add(others, rest)
		for i := 0; len(kinds) > 1 && i < len(kinds); i++ {
			kinds[i] = text.Count(counts[kinds[i]]) + " of " + kinds[i]
		}
		lines = append(lines, layout.Field{Label: "Inside", Text: name(tier.Name) + ": " + strings.Join(kinds, "; ")})
	}
	return lines
}

// memory is the memories of one kind and VL in a switch.
type memory struct {
	core *bench.Core
	*bench.Memory
}

// usedMemories lists the memories that held or passed a packet.
func usedMemories(r *bench.Result) (used []memory) {
	for i := range r.Cores {
		for j := range r.Cores[i].Memories {
			if m := (memory{&r.Cores[i], &r.Cores[i].Memories[j]}); m.Written > 0 || m.Occupancy.Peak > 0 {
				used = append(used, m)
			}
		}
	}
	return used
}

// fuller orders memories by their peak and then their mean, each as a share of their size.
func (m memory) fuller(other memory) bool {
	a, b := m.Occupancy, other.Occupancy
	return cmp.Or(cmp.Compare(a.Peak*b.Capacity, b.Peak*a.Capacity), cmp.Compare(a.Mean*float64(b.Capacity), b.Mean*float64(a.Capacity))) > 0
}

// fullestMemories keeps the fullest memory of each kind in each tier.
func fullestMemories(r *bench.Result) (fullest []memory) {
	for _, m := range usedMemories(r) {
		switch i := slices.IndexFunc(fullest, func(o memory) bool { return o.Kind == m.Kind && o.core.Tier == m.core.Tier }); {
		case i < 0:
			fullest = append(fullest, m)
		case m.fuller(fullest[i]):
			fullest[i] = m
		}
	}
	return fullest
}

// serves says which ports the fullest of the memories lies between, or for a shared memory how busy its banks are.
func (m memory) serves() string {
	tile := func(first sim.Port) string { return fmt.Sprintf("%d-%d", first, int(first)+m.core.TileSize-1) }
	in, out := number(m.In), number(m.Out)
	switch {
	case m.core.Banks != nil:
		return fmt.Sprintf("all ports; banks %s writing, %s reading", text.Percent(m.core.Banks.WriteUtilization), text.Percent(m.core.Banks.ReadUtilization))
	case m.In == 0:
		return none
	case m.core.TileSize > 1 && m.Kind == sim.RowBuffer.String():
		out = tile(m.Out)
	case m.core.TileSize > 1:
		in = tile(m.In)
	}
	return fmt.Sprintf("VL %d, port %s → %s", *m.VL, in, out)
}

func memoryTable(title string, r *bench.Result, memories []memory) layout.Section {
	var rows [][]string
	for _, m := range memories {
		label := m.Kind
		if m.core.Banks != nil {
			label = "shared"
		}
		if r.Fabric != nil {
			label = layout.Elide(m.core.Switch, 14) + " " + label
		}
		rows = append(rows, append([]string{label, m.serves()}, fillCells(bench.EgressOccupancy(m.Occupancy))...))
	}
	return layout.Titled(title, 2, []string{"Memory", "Serves", "size", "mean", "peak"}, rows)
}

// coreMemories shows the fullest memories between the input buffers and the egress queues.
func coreMemories(r *bench.Result) layout.Section {
	fullest, title := fullestMemories(r), "Inside the chip: the fullest buffer of each kind"
	if r.Fabric != nil {
		title = "Inside the chips: the fullest memory of each kind and tier"
	} else if len(fullest) > 0 && fullest[0].core.Banks != nil {
		title = "Shared memory: what egress queues borrow beyond their reserves. Their sizes above include it"
	}
	return memoryTable(title, r, fullest)
}

func allCoreMemories(r *bench.Result) layout.Section {
	if len(usedMemories(r)) == len(fullestMemories(r)) { // the summary has them all
		return layout.Section{}
	}
	return memoryTable("Memories inside each chip: the fullest of each kind and VL", r, usedMemories(r))
}
