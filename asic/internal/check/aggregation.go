package check

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// aggregator is the rules of a switch's aggregation engine.
type aggregator struct {
	*run
	config *sim.Aggregator
	trees  map[uint16]*tree
	lossy  map[uint16]bool // trees that have lost a segment, anywhere in the network
}

// tree counts the segments that one switch's part of a tree took in and gave out, by port.
type tree struct {
	*sim.TreeNode
	first             int64 // the segment number that its latest reset gave. The counts start there
	absorbed, emitted [256]int64
	nextIn, nextOut   [256]int64 // segment numbers, which run ahead of the counts after a loss

	answers int64      // that any child has had
	passed  [256]turns // by child: the core's turns at its port, while an answer has waited for it
}

// turns counts the cycles in which a core took room in an egress queue.
type turns struct {
	count int
	last  units.Cycle
}

// inTurn reports whether a segment may come where next is due. Only a tree that has lost one, and is not InOrder, may skip any.
func (a *aggregator) inTurn(t *tree, s *packet.Segment, next int64) bool {
	return s.Number == next || s.Number > next && a.lossy[s.Tree] && !t.InOrder
}

// segment returns the tree and the segment of the event's packet, or fails.
func (a *aggregator) segment() (*tree, *packet.Segment) {
	s := a.event.Packet.Segment()
	if s == nil || a.config == nil {
		a.fail("it has no aggregation header, or the switch has no engine")
		return nil, nil
	}
	if a.trees[s.Tree] == nil {
		i := slices.IndexFunc(a.config.Trees, func(t sim.TreeNode) bool { return t.Tree == s.Tree })
		if i < 0 {
			a.fail("tree %d does not pass this switch", s.Tree)
			return nil, nil
		}
		a.trees[s.Tree] = &tree{TreeNode: &a.config.Trees[i]}
	}
	return a.trees[s.Tree], s
}

// least returns the smallest count among the children.
func (t *tree) least(counts *[256]int64) int64 {
	least := counts[t.Children[0].Port]
	for _, child := range t.Children {
		least = min(least, counts[child.Port])
	}
	return least
}

func (t *tree) hasChild(port units.Port) bool {
	return slices.ContainsFunc(t.Children, func(b sim.Branch) bool { return b.Port == port })
}

// reset judges that a tree never takes a segment number twice.
func (a *aggregator) reset() {
	t, s := a.segment()
	if t == nil {
		return
	}
	if used := slices.Max(t.nextIn[:]); !t.InOrder || s.Number < used {
		a.fail("tree %d is reset to segment %d, but it takes any number, or has had those below %d", s.Tree, s.Number, used)
	}
	*t = tree{TreeNode: t.TreeNode, first: s.Number}
	for port := range t.nextIn {
		t.nextIn[port], t.nextOut[port] = s.Number, s.Number
	}
}

func (a *aggregator) absorb() {
	e := a.event
	t, s := a.segment()
	if t == nil {
		return
	}
	passedOn := t.emitted[t.Parent.Port]
	if t.Parent.Port == 0 || e.Port == t.Parent.Port {
		passedOn = t.least(&t.emitted)
	}
	switch {
	case e.Port != t.Parent.Port && !t.hasChild(e.Port):
		a.fail("the port is no branch of tree %d", s.Tree)
	case t.InOrder && (s.Number < t.first || s.Number > t.nextIn[e.Port] && a.lossy[s.Tree]):
		return // it is from before a reset or after a gap, and takes no slot
	case !a.inTurn(t, s, t.nextIn[e.Port]):
		a.fail("it is segment %d of tree %d, and %d is next", s.Number, s.Tree, t.nextIn[e.Port])
	case t.absorbed[e.Port]-passedOn >= int64(t.Slots):
		a.fail("the engine's memory overruns: the branch holds all its %d slots", t.Slots)
	}
	t.absorbed[e.Port]++
	t.nextIn[e.Port] = s.Number + 1
}

func (a *aggregator) emit(out *port) {
	e := a.event
	t, s := a.segment()
	if t == nil {
		return
	}
	up, have := e.Port == t.Parent.Port, t.absorbed[t.Parent.Port]
	if up || t.Parent.Port == 0 {
		have = t.least(&t.absorbed)
	}
	switch {
	case !up && !t.hasChild(e.Port), up != (s.Way == packet.Up):
		a.fail("it goes the wrong way in tree %d", s.Tree)
	case !a.inTurn(t, s, t.nextOut[e.Port]):
		a.fail("it is segment %d of tree %d, and %d is next", s.Number, s.Tree, t.nextOut[e.Port])
	case t.emitted[e.Port] >= have:
		a.fail("segment %d leaves before all of it has come in", s.Number)
	case e.VL != out.Settings.VL(units.ManagementPort, e.Packet.SL):
		a.fail("the table gives VL %d", out.Settings.VL(units.ManagementPort, e.Packet.SL))
	}
	t.emitted[e.Port]++
	t.nextOut[e.Port] = s.Number + 1
	if !up {
		t.answers = max(t.answers, t.emitted[e.Port])
	}
	for _, other := range a.trees {
		if e.VL == out.Settings.VL(units.ManagementPort, other.DownSL) {
			other.passed[e.Port] = turns{}
		}
	}
}

// coreTookRoom judges that an answer which another child has had is not kept out of this one's
// egress queue. The core may have its own turn there, and one for a reservation.
func (a *aggregator) coreTookRoom(out *port, vl units.VL) {
	const mostTurns = 2
	for _, t := range a.trees {
		port := out.At.Port
		passed := &t.passed[port]
		if t.emitted[port] == t.answers || passed.last == a.event.Cycle || !t.hasChild(port) || vl != out.Settings.VL(units.ManagementPort, t.DownSL) {
			continue
		}
		passed.count, passed.last = passed.count+1, a.event.Cycle
		if passed.count > mostTurns {
			a.fail("it takes the turn of the aggregation engine, which has an answer for port %d", port)
		}
	}
}
