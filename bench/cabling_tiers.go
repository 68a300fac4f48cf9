package bench

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ibchip/ibchip/asic/sim"
)

// tier is the switches of one kind, or the hosts.
type tier struct {
	name     string
	index    int // in cabling.tiers
	switches int
	height   float64 // the mean number of cables to the nearest host
}

func (t *tier) towards(other *tier) Direction {
	return [...]Direction{Up, Across, Down}[1+cmp.Compare(t.height, other.height)]
}

// isFabric reports whether there is more than one chip.
func (c *cabling) isFabric() bool { return len(c.net.Switches) > 1 }

func (c *cabling) tierOf(node sim.NodeID) *tier {
	if c.net.IsSwitch(node) {
		return c.switchTiers[node]
	}
	return &c.hostTier
}

// findTiers groups the switches. Those with no named tier go by their height.
func (c *cabling) findTiers() {
	heights := make([]int, len(c.net.Switches))
	var queue []sim.NodeID
	reach := func(from sim.NodeID, height int) {
		for _, cable := range c.cables[from] {
			if node := cable.peer.Node; cable.link != nil && c.net.IsSwitch(node) && heights[node] == 0 {
				heights[node], queue = height, append(queue, node)
			}
		}
	}
	for h := range c.net.Hosts {
		reach(c.net.HostNode(h), 1)
	}
	for i := 0; i < len(queue); i++ {
		reach(queue[i], heights[queue[i]]+1)
	}

	c.hostTier.name = "host"
	byName := map[string]*tier{}
	for i, height := range heights {
		name := cmp.Or(c.net.Switches[i].Tier, "level"+strconv.Itoa(height))
		if byName[name] == nil {
			byName[name] = &tier{name: name}
			c.tiers = append(c.tiers, byName[name])
		}
		t := byName[name]
		t.switches++
		t.height += float64(height)
		c.switchTiers = append(c.switchTiers, t)
	}
	for _, t := range c.tiers {
		t.height /= float64(t.switches)
	}
	slices.SortStableFunc(c.tiers, func(a, b *tier) int { return cmp.Compare(a.height, b.height) })
	for i, t := range c.tiers {
		t.index = i
	}
}
