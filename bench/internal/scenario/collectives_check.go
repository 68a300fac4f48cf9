package scenario

import (
	"cmp"
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/opensm"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// algorithmsFor lists those on the hosts that can do an op, after some others.
func algorithmsFor(op collective.Op, others ...collective.Algorithm) string {
	var names []string
	for _, a := range append(others, collective.Ring, collective.RecursiveDoubling) {
		if a.Does(op) {
			names = append(names, string(a))
		}
	}
	return strings.Join(names, " or ")
}

// checkEngine refuses a tree that the chip cannot give.
func (r *resolver) checkEngine(c *Collective, v value) {
	chip, onHosts := r.Chip.Preset, algorithmsFor(c.Op)
	if onHosts != "" {
		onHosts = ", or algorithm " + onHosts
	}
	switch e := r.engine; {
	case e == nil:
		v.get("algorithm").fail(fmt.Sprintf("%s has no aggregation engine, which %s needs", chip, c.Algorithm), engineRemedy+onHosts)
	case c.Algorithm == collective.Streaming && e.StreamingTrees == 0:
		v.get("algorithm").fail("this "+chip+" has no streaming trees, which sharp-sat needs", "use sharp-llt, or raise chip.sharp.streaming_trees")
	case c.Op.Reduces() && !slices.Contains(e.Types, c.Type):
		v.get("dtype").fail(fmt.Sprintf("the engine of %s cannot reduce %s", chip, c.Type), "use another dtype or the preset ndr64"+onHosts)
	}
}

// checkMembers asks for full members, since all packets of a job carry one P_Key.
func (r *resolver) checkMembers(c *Collective, partition uint16) {
	for _, h := range c.hosts {
		if r.Fabric.Key(h, partition).PKey()&opensm.FullMember == 0 {
			c.entry.get("partition").fail(fmt.Sprintf("%s is no full member of partition %#x", r.describeHost(h), cmp.Or(partition, opensm.DefaultPKey)),
				"leave it out, make it one, or use another partition")
			return
		}
	}
}

// partners yields each sender and receiver of an algorithm on the hosts.
func (c *Collective) partners(a collective.Algorithm) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		n := len(c.hosts)
		power := 1 << (bits.Len(uint(n)) - 1)
		for rank, from := range c.hosts {
			if a == collective.Ring {
				if !yield(from, c.hosts[(rank+1)%n]) {
					return
				}
				continue
			}
			for step := 1; step <= power; step *= 2 {
				if to := rank ^ step; to < n && (rank < power || step == power) && !yield(from, c.hosts[to]) {
					return
				}
			}
		}
	}
}

// checkCollectives refuses jobs that could never end. Their trees are checked when they are planned.
func (r *resolver) checkCollectives() {
	for i := range r.Collectives {
		c := &r.Collectives[i]
		for _, a := range []collective.Algorithm{c.Algorithm, c.Fallback} {
			if a != "" && !onTree(a) {
				r.checkHostLanes(c)
				r.checkHostRoutes(c, a)
			}
		}
		r.checkCollectiveLength(c)
	}
}

func (r *resolver) checkHostLanes(c *Collective) {
	mtu := c.Payload + packet.SegmentHeader
	t := &Traffic{Op: UCSend, SL: c.SL, MTU: mtu, Sizes: []WeightedSize{{c.Size + packet.SegmentHeader, 1}}}
	for _, d := range slices.Concat(r.draftsOf(c.hosts), r.trunksOf(c.hosts)) {
		if d.Lanes.SL2VL[c.SL] == units.VL15 || d.peer == nil && d.Sending().SL2VL[c.SL] == units.VL15 {
			c.entry.get("sl").fail(fmt.Sprintf("SL %d maps to VL 15, so its packets would be dropped", c.SL), "use another SL, or map this one to a data VL")
			return
		}
		d.checkLane(t, c.entry, true, true)
	}
}

func (r *resolver) checkHostRoutes(c *Collective, a collective.Algorithm) {
	f := &r.Fabric
	for from, to := range c.partners(a) {
		if lid := f.LID(to); !slices.Equal(r.receivers(lid), []int{to}) || f.Topology != Single && !f.leads(f.Attachment(from).Node, lid, to) {
			c.entry.get("hosts").fail(r.noWay(from, to)+", which "+string(a)+" needs", noWayRemedy)
			return
		}
	}
}

// checkCollectiveLength holds a run until done to the limit on a timed one, and warns of a job that a timed run never starts.
func (r *resolver) checkCollectiveLength(c *Collective) {
	start := r.Chip.Clock.Duration(c.Start)
	if finish := r.Run.Warmup + r.Run.Duration; !r.Run.UntilDone {
		if r.Run.endsBy(start) {
			c.entry.get("start").warn("the collective starts after the run ends at "+quantity.FormatDuration(finish), "start it earlier, or raise run.duration")
		}
		return
	}
	var wire float64
	for _, d := range r.draftsOf(c.hosts) {
		wire = max(wire, transferTime(c.VectorSize(), d.gbps))
	}
	if end := float64(start) + float64(c.Repeat)*(wire+float64(c.pause)); end > float64(maxTime) {
		c.entry.fail(fmt.Sprintf("it would take about %s of simulated time or more, and the limit is %s", roughly(end), quantity.FormatDuration(maxTime)),
			"lower its repeat, size or delays, or give run.duration a time")
	}
}
