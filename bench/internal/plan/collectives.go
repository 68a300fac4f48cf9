package plan

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/quantity"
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
		j := &job{Collective: c, spec: &collective.Spec{
			Call: collective.Call{Op: c.Op, Operator: c.Operator, Type: c.Type, Size: c.Size, Hosts: len(c.Hosts)},
			Team: collective.Team{
				Trees: map[collective.Algorithm]*aggregation.Tree{}, Overhead: clock.Ticks(c.Overhead), Unreliable: c.Unreliable,
				Payload: ports.pathMTU(c.Hosts, nil) - packet.SegmentHeader, QP: jobQP(i),
			},
			Channel: ports.channel(firstFlow, i, c.Hosts, c.SL, c.Partition),
			Repeat:  c.Repeat, Start: clock.Ticks(c.Start), Skew: clock.Ticks(c.Skew), Draws: jobDraws(s.Run.Seed, c.Name), NoData: c.NoData,
		}}
		j.rank(ports)
		j.chooseAlgorithm(s.Sharp, s.Chip.Preset)
		files.attach(j)
		jobs = append(jobs, j)
	}
	return jobs
}

// rank gives each host its rank.
func (j *job) rank(ports *portMap) {
	f, s, clock := ports.fabric, j.spec, ports.common.chip.Clock
	hosts := place(j.Placement, j.Hosts, len(j.Hosts), 1, s.Draws)
	s.Ranks = ports.ranks(hosts, j.Partition, j.Where)
	if !j.Where.Get("root").Given() {
		j.Root = hosts[0]
	}
	rankOf := func(key string, host int) int {
		rank := slices.Index(hosts, host)
		if rank < 0 {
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
		if engine != nil && engine.StreamingTrees > 0 {
			j.Algorithm = collective.TreeFor(j.Size)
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
		if collective.Ring.Does(j.Op) && !j.Op.Rooted() {
			j.spec.Fallback = collective.Ring
		}
	}
}

// algorithms returns those that the job may run: on trees, or else on the hosts.
func (j *job) algorithms(onTree bool) []collective.Algorithm {
	return slices.DeleteFunc([]collective.Algorithm{j.Algorithm, j.spec.Fallback}, func(a collective.Algorithm) bool { return a == "" || scenario.OnTree(a) != onTree })
}

// routes returns the ways that the job's packets may take.
func (j *job) routes() JobRoutes {
	ranks := j.spec.Ranks
	return newJobRoutes(j.SL, !j.Unreliable, []collective.Team{j.spec.Team}, func(yield func(from, to int) bool) {
		for _, a := range j.algorithms(false) {
			for from, to := range j.spec.Pairs(a) {
				if !yield(ranks[from].Host, ranks[to].Host) {
					return
				}
			}
		}
	})
}

// checkJobs refuses jobs that could never end. Their trees are checked when they are grown.
func checkJobs(jobs []*job, ports *portMap, lids *lidMap, run *scenario.Run) {
	for _, j := range jobs {
		for _, a := range j.algorithms(false) {
			length := scenario.RDMAWrite.PacketLength(min(max(j.Size, process.HandshakeSize), j.spec.MTU)) + reth
			if j.Unreliable {
				length = scenario.UCSend.PacketLength(min(j.Size, j.spec.Payload) + packet.SegmentHeader)
			}
			j.routes().check(j.Where, string(a), j.Hosts, length, ports, lids)
		}
		j.checkLength(ports, run)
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
