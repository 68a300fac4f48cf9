package plan

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"iter"
	"math/bits"
	"slices"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/opensm"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	streamingFrom = 16 * units.KiB        // the size from which algorithm sharp takes a streaming tree
	maxTrees      = 2 * schema.MaxEntries // each job's own, and the one that it falls back to
)

// A job is a collective with what the hosts need to carry it out.
type job struct {
	*scenario.Collective
	spec *collective.Spec
}

// planJobs plans the collectives, without their trees. Their packets are told apart by numbers from firstFlow on.
func planJobs(s *scenario.Scenario, firstFlow int, ports *portMap, cache *Cache) (jobs []*job) {
	files := &vectorFiles{cache: cache, writers: map[string]string{}}
	for i := range s.Collectives {
		c, clock := &s.Collectives[i], s.Chip.Clock
		// Draws are keyed by the job's name, so that other entries do not change them.
		name := fnv.New64a()
		_, _ = name.Write([]byte(c.Name)) // a hash never fails
		j := &job{Collective: c, spec: &collective.Spec{
			Op: c.Op, Operator: c.Operator, Type: c.Type, Size: c.Size, Repeat: c.Repeat, SL: c.SL,
			Start: clock.Ticks(c.Start), Skew: clock.Ticks(c.Skew), Overhead: clock.Ticks(c.Overhead),
			Trees:   map[collective.Algorithm]*aggregation.Tree{},
			Payload: ports.pathMTU(c.Hosts, nil) - packet.SegmentHeader,
			Flow:    uint16(firstFlow + i), QP: aggregation.QP(uint16(maxTrees + i)),
			Partition: ports.fabric.Key(c.Hosts[0], c.Partition),
			Draws:     draw.New(s.Run.Seed, 0, draw.Collective).Sub(name.Sum64()),
		}}
		j.rank(ports, clock)
		j.chooseAlgorithm(s.Sharp, s.Chip.Preset)
		files.attach(j)
		jobs = append(jobs, j)
	}
	return jobs
}

// rank gives each host its rank. All must be full members of the partition, since a job's packets carry one P_Key.
func (j *job) rank(ports *portMap, clock units.Frequency) {
	f, s := ports.fabric, j.spec
	for _, h := range j.Hosts {
		if f.Key(h, j.Partition).PKey()&opensm.FullMember == 0 {
			j.Where.Get("partition").Fail(fmt.Sprintf("%s is no full member of partition %#x", f.describeHost(h), cmp.Or(j.Partition, opensm.DefaultPKey)),
				"leave it out, make it one, or use another partition")
		}
		s.Ranks = append(s.Ranks, collective.Rank{Host: h, LID: f.LID(h), Latency: clock.Ticks(ports.byHost[h].Host.Latency)})
	}
	rankOf := func(key string, host int) int {
		rank, found := slices.BinarySearch(j.Hosts, host)
		if !found {
			j.Where.Get(key).Fail(f.describeHost(host)+" takes no part in the collective", "choose from "+quantity.FormatHosts(j.Hosts)+", or add it to the entry's hosts")
		}
		return rank
	}
	s.Root = rankOf("root", j.Root)
	if j.Corrupt != NoHost {
		s.Ranks[rankOf("corrupt", j.Corrupt)].Corrupt = true
		if j.Op == collective.Broadcast && j.Corrupt != j.Root {
			j.Where.Get("corrupt").Fail("only the root of a broadcast sends data", fmt.Sprintf("use host %d", j.Root))
		}
	}
	for _, h := range j.Stragglers {
		s.Ranks[rankOf("stragglers.hosts", h)].Delay = clock.Ticks(j.Delay)
	}
}

// chooseAlgorithm settles which tree algorithm sharp takes, and refuses a tree that the engine, which may be nil, cannot give.
func (j *job) chooseAlgorithm(engine *sharp.Config, chip string) {
	if j.Algorithm == scenario.EitherTree {
		j.Algorithm = collective.LowLatency
		if j.Size >= streamingFrom && engine != nil && engine.StreamingTrees > 0 {
			j.Algorithm = collective.Streaming
		}
	}
	j.spec.Algorithm = j.Algorithm
	onHosts := scenario.AlgorithmsFor(j.Op)
	if onHosts != "" {
		onHosts = ", or algorithm " + onHosts
	}
	switch algorithm := j.Where.Get("algorithm"); {
	case !scenario.OnTree(j.Algorithm):
	case engine == nil:
		algorithm.Fail(fmt.Sprintf("%s has no aggregation engine, which %s needs", chip, j.Algorithm), scenario.EngineRemedy+onHosts)
	case j.Algorithm == collective.Streaming && engine.StreamingTrees == 0:
		algorithm.Fail("this "+chip+" has no streaming trees, which sharp-sat needs", "use sharp-llt, or raise chip.sharp.streaming_trees")
	case j.Op.Reduces() && !slices.Contains(engine.Types, j.Type):
		j.Where.Get("dtype").Fail(fmt.Sprintf("the engine of %s cannot reduce %s", chip, j.Type), "use another dtype or the preset ndr64"+onHosts)
	case j.Multicast && j.Algorithm != collective.LowLatency:
		j.Where.Get("results").Fail("only a low-latency tree answers by multicast, and this job uses "+string(j.Algorithm), "use algorithm sharp-llt, or results: tree")
	case j.FallsBack && j.Algorithm == collective.Streaming:
		j.spec.Fallback = collective.LowLatency
		if collective.Ring.Does(j.Op) {
			j.spec.Fallback = collective.Ring
		}
	}
}

// algorithms returns those that the job may run: on trees, or else on the hosts.
func (j *job) algorithms(onTree bool) []collective.Algorithm {
	return slices.DeleteFunc([]collective.Algorithm{j.Algorithm, j.spec.Fallback}, func(a collective.Algorithm) bool { return a == "" || scenario.OnTree(a) != onTree })
}

// checkJobs refuses jobs that could never end. Their trees are checked when they are grown.
func checkJobs(jobs []*job, ports *portMap, lids *lidMap, run *scenario.Run) {
	f := ports.fabric
	for _, j := range jobs {
		for _, a := range j.algorithms(false) {
			j.checkLanes(ports)
			for from, to := range partners(j.Hosts, a) {
				if lid := f.LID(to); !slices.Equal(lids.receivers(lid), []int{to}) || f.Topology != scenario.Single && !f.leads(from, lid, to) {
					j.Where.Get("hosts").Fail(f.noWay(from, to)+", which "+string(a)+" needs", noWayRemedy)
				}
			}
		}
		j.checkLength(ports, run)
	}
}

func (j *job) checkLanes(ports *portMap) {
	c := cargo{owner: j.Where.Key, sl: j.SL, length: scenario.UCSend.PacketLength(min(j.Size, j.spec.Payload) + packet.SegmentHeader)}
	for _, p := range slices.Concat(ports.of(j.Hosts), ports.between(j.Hosts, nil)) {
		if p.Lanes.SL2VL[j.SL] == units.VL15 || p.peer == nil && p.Sending().SL2VL[j.SL] == units.VL15 {
			j.Where.Get("sl").Fail(fmt.Sprintf("SL %d maps to VL 15, so its packets would be dropped", j.SL), "use another SL, or map this one to a data VL")
		}
		p.check(c, true, true)
	}
}

// partners yields each sender and receiver of an algorithm on the hosts.
func partners(hosts []int, a collective.Algorithm) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		n := len(hosts)
		power := 1 << (bits.Len(uint(n)) - 1)
		for rank, from := range hosts {
			if a == collective.Ring {
				if !yield(from, hosts[(rank+1)%n]) {
					return
				}
				continue
			}
			for step := 1; step <= power; step *= 2 {
				if to := rank ^ step; to < n && (rank < power || step == power) && !yield(from, hosts[to]) {
					return
				}
			}
		}
	}
}

// checkLength holds a run until done to the limit on a timed one, and warns of a job that a timed run never starts.
func (j *job) checkLength(ports *portMap, run *scenario.Run) {
	start := ports.common.chip.Clock.Duration(j.spec.Start)
	if run.EndsBy(start) {
		j.Where.Get("start").Warn("the collective starts after the run ends at "+quantity.FormatDuration(run.End()), "start it earlier, or raise run.duration")
	}
	var wire float64
	for _, p := range ports.of(j.Hosts) {
		wire = max(wire, transferTime(j.spec.VectorSize(), p.gbps))
	}
	if end := float64(start) + float64(j.Repeat)*(wire+float64(j.Skew+j.Overhead+j.Delay)); run.UntilDone && end > float64(scenario.MaxTime) {
		j.Where.Fail(fmt.Sprintf("it would take about %s of simulated time or more, and %s", roughly(end), timeLimit()),
			"lower its repeat, size or delays, or give run.duration a time")
	}
}

// engineIfUsed returns nil unless chip.sharp, which is at v, is given, or a job has a tree.
func engineIfUsed(engine *sharp.Config, v schema.Value, jobs []*job) *sharp.Config {
	if v.Given() || slices.ContainsFunc(jobs, func(j *job) bool { return scenario.OnTree(j.Algorithm) }) {
		return engine
	}
	return nil
}

// settleWidth fills in an engine's width that is auto, unless the switches' datapaths differ.
func settleWidth(engine *sharp.Config, switches []*scenario.Chip) {
	datapath := switches[0].Core.Datapath
	if !slices.ContainsFunc(switches, func(c *scenario.Chip) bool { return c.Core.Datapath != datapath }) {
		engine.Width = cmp.Or(engine.Width, datapath)
	}
}

// growTrees gives each switch's engine its LID, lays the jobs' trees over the network, and gives each job its own. routes is fabric.routes.
func growTrees(net *sim.Network, engine *sharp.Config, routes schema.Value, jobs []*job, traffic []Traffic, lids *lidMap) *aggregation.Plan {
	f, free := lids.fabric, lids.finder(traffic)
	var engines []units.LID
	for _, s := range f.Layout.Switches {
		lid := s.LID
		if f.Topology == scenario.Single {
			lid = free(1, units.MaxUnicastLID)
		} else if s.Aggregation != nil {
			lid = s.Aggregation.LID
		}
		if lid == 0 {
			routes.Fail("the routes leave no LID for the aggregation engine", "use fewer")
		}
		engines = append(engines, lid)
	}
	var requests []aggregation.Request
	for _, j := range jobs {
		r := aggregation.Request{Hosts: j.Hosts, UpSL: j.SL, DownSL: j.DownSL, Partition: j.spec.Partition, Where: j.Where}
		if j.Multicast {
			r.Group = free(units.FirstMulticastLID, units.PermissiveLID-1)
			if r.Group == 0 {
				j.Where.Get("results").Fail("no multicast LID is left for it", "use fewer groups, or results: tree")
			}
		}
		for _, a := range j.algorithms(true) {
			r.Streaming = a == collective.Streaming
			requests = append(requests, r)
		}
	}
	plan := aggregation.NewPlan(net, f.peers, engine, engines, requests)
	trees := plan.Trees
	for _, j := range jobs {
		for _, a := range j.algorithms(true) {
			j.spec.Trees[a], trees = trees[0], trees[1:]
		}
	}
	return plan
}
