package check

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

type treeNode struct {
	node sim.NodeID
	tree uint16
}

// treeBooks counts the segments that one switch's part of a tree took in and gave out, by port.
type treeBooks struct {
	*sim.TreeNode
	absorbed, emitted [256]int64
	nextIn, nextOut   [256]int64 // segment numbers, which run ahead of the counts after a loss
}

// noteLostSegment marks the tree of a packet that is dropped or discarded.
func (c *Checker) noteLostSegment() {
	if e := c.event; e.Kind == sim.Drop || e.Kind == sim.Discard {
		if s := e.Packet.Segment(); s != nil && s.Way != packet.Across {
			c.bereft[s.Tree] = true
		}
	}
}

// inTurn reports whether a segment may come where next is due. Only a tree that has lost one may skip any.
func (c *Checker) inTurn(s *packet.Segment, next int64) bool {
	return s.Number == next || s.Number > next && c.bereft[s.Tree]
}

// books returns those of the tree of the event's packet, or fails.
func (c *Checker) books() (*treeBooks, *packet.Segment) {
	e := c.event
	s, a := e.Packet.Segment(), c.network.Switches[e.Node].Aggregator
	if s == nil || a == nil {
		c.fail("it has no aggregation header, or the switch has no engine")
		return nil, nil
	}
	key := treeNode{e.Node, s.Tree}
	if c.trees[key] == nil {
		i := slices.IndexFunc(a.Trees, func(t sim.TreeNode) bool { return t.Tree == s.Tree })
		if i < 0 {
			c.fail("tree %d does not pass this switch", s.Tree)
			return nil, nil
		}
		c.trees[key] = &treeBooks{TreeNode: &a.Trees[i]}
	}
	return c.trees[key], s
}

// least returns the smallest count among the children.
func (t *treeBooks) least(counts *[256]int64) int64 {
	least := counts[t.Children[0].Port]
	for _, child := range t.Children {
		least = min(least, counts[child.Port])
	}
	return least
}

func (t *treeBooks) hasChild(port units.Port) bool {
	return slices.ContainsFunc(t.Children, func(b sim.Branch) bool { return b.Port == port })
}

func (c *Checker) absorb(stay *stay) {
	e := c.event
	t, s := c.books()
	if t == nil {
		return
	}
	passedOn := t.emitted[t.Parent.Port]
	if t.Parent.Port == 0 || e.Port == t.Parent.Port {
		passedOn = t.least(&t.emitted)
	}
	switch {
	case stay.requests > 0:
		c.fail("it also asked for the crossbar")
	case e.Port != t.Parent.Port && !t.hasChild(e.Port):
		c.fail("the port is no branch of tree %d", s.Tree)
	case !c.inTurn(s, t.nextIn[e.Port]):
		c.fail("it is segment %d of tree %d, and %d is next", s.Number, s.Tree, t.nextIn[e.Port])
	case t.absorbed[e.Port]-passedOn >= int64(t.Slots):
		c.fail("the engine's memory overruns: the branch holds all its %d slots", t.Slots)
	}
	t.absorbed[e.Port]++
	t.nextIn[e.Port] = s.Number + 1
}

func (c *Checker) emit(out *port) {
	e := c.event
	t, s := c.books()
	if t == nil {
		return
	}
	up, have := e.Port == t.Parent.Port, t.absorbed[t.Parent.Port]
	if up || t.Parent.Port == 0 {
		have = t.least(&t.absorbed)
	}
	out.taken[e.VL] += e.Packet.Length
	switch {
	case !up && !t.hasChild(e.Port), up != (s.Way == packet.Up):
		c.fail("it goes the wrong way in tree %d", s.Tree)
	case !c.inTurn(s, t.nextOut[e.Port]):
		c.fail("it is segment %d of tree %d, and %d is next", s.Number, s.Tree, t.nextOut[e.Port])
	case t.emitted[e.Port] >= have:
		c.fail("segment %d leaves before all of it has come in", s.Number)
	case e.VL != out.settings.SL2VL[e.Packet.SL]:
		c.fail("the table gives VL %d", out.settings.SL2VL[e.Packet.SL])
	case out.taken[e.VL] != e.Level || e.Level > out.settings.Egress[e.VL]:
		c.fail("the egress queue holds %d of %d bytes, and is said to hold %d", out.taken[e.VL], out.settings.Egress[e.VL], e.Level)
	}
	t.emitted[e.Port]++
	t.nextOut[e.Port] = s.Number + 1
	out.egress[e.VL].push(crossed{identify(&e.Packet), e.Cycle - 1, e.Cycle - 1, units.Never, false})
}
