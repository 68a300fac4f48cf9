package dump

import (
	"cmp"
	"strconv"

	"github.com/ibchip/ibchip/internal/quantity"
)

// maxSlurmCables bounds what a short file can ask for. No subnet needs as many.
const maxSlurmCables = 1 << 18

// slurmCabler makes a tree with no oversubscription from the lines of a topology.conf.
type slurmCabler struct {
	*slurmTree
	cables int
}

func (c *slurmCabler) cableAll() error {
	for _, s := range c.switches {
		if err := c.cableBelow(s); err != nil {
			return err
		}
	}
	for _, n := range c.nodes {
		n.size = max(1, len(n.ports))
	}
	return nil
}

// cableBelow makes the chips of a switch, and all that hangs from them.
func (c *slurmCabler) cableBelow(s *slurmSwitch) error {
	switch {
	case s.chips != nil:
		return nil
	case s.visiting:
		return c.ErrorAt(s.line, "the switch %s is below itself; list in Switches only those that are nearer to the nodes", quantity.Quote(s.name))
	}
	s.visiting = true
	for _, name := range s.children {
		if err := c.cableBelow(c.byName[name]); err != nil {
			return err
		}
	}
	c.Line = s.line
	chips := c.chipsFor(s)
	if chips == 0 {
		return c.tooLarge(s)
	}
	if chips > 1 {
		c.Warnf("%s would need more than %d ports, so it is modelled as %d switches side by side", quantity.Quote(s.name), maxPort, chips)
	}
	for i := range chips {
		name := s.name
		if chips > 1 {
			name += "-" + strconv.Itoa(i)
		}
		chip := c.invented(switchNode, "switch "+s.name+" "+strconv.Itoa(i), name)
		s.chips = append(s.chips, chip)
		if err := c.cableChip(s, chip, chips); err != nil {
			return err
		}
	}
	s.uplinks = max(1, divideUp(len(s.chips[0].ports), max(1, s.parents)))
	return nil
}

// chipsFor returns the fewest chips that have the ports for a switch, or 0. Sites often write one top switch for all their spines.
func (c *slurmCabler) chipsFor(s *slurmSwitch) int {
	for chips := 1; chips <= maxPort && (chips == 1 || len(s.hosts) == 0); chips++ {
		ports := len(s.hosts)
		for _, name := range s.children {
			child := c.byName[name]
			ports += len(child.chips) * divideUp(child.uplinks, chips)
		}
		if s.parents > 0 {
			ports += s.parents * divideUp(ports, s.parents)
		}
		if ports <= maxPort {
			return chips
		}
	}
	return 0
}

// cableChip gives one of a switch's chips its share of the cables from below.
func (c *slurmCabler) cableChip(s *slurmSwitch, chip *node, chips int) error {
	for _, name := range s.hosts {
		if err := c.join(chip, c.invented(adapter, "node "+name, name)); err != nil {
			return err
		}
	}
	for _, name := range s.children {
		child := c.byName[name]
		for _, below := range child.chips {
			for range divideUp(child.uplinks, chips) {
				if len(below.ports) == maxPort {
					return c.tooLarge(child)
				}
				if err := c.join(chip, below); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (c *slurmCabler) invented(k kind, id, name string) *node {
	n := c.node(id)
	n.kind, n.description, n.guid, n.defined = k, description(name), cmp.Or(n.guid, inventGUID(len(c.nodes))), true
	return n
}

// join cables the next free ports of two nodes.
func (c *slurmCabler) join(a, b *node) error {
	c.cables++
	if c.cables > maxSlurmCables {
		return c.tooManyCables()
	}
	p, q := a.port(len(a.ports)+1), b.port(len(b.ports)+1)
	return cmp.Or(c.checkSize(), c.cable(p, q, rate{}), c.cable(q, p, rate{}))
}

func divideUp(n, by int) int { return (n + by - 1) / by }

func (d *slurmTree) tooLarge(s *slurmSwitch) error {
	return d.ErrorAt(s.line, "%s would need more than %d ports, so it stands for several switches, and the file does not say how they are cabled; give the output of ibnetdiscover",
		quantity.Quote(s.name), maxPort)
}

func (d *slurmTree) tooManyCables() error {
	return d.Errorf("the tree needs more than %d cables, which is the limit; check that this is the right file", maxSlurmCables)
}
