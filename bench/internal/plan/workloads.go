package plan

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/execute"
	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/bench/internal/graph/chakra"
	"github.com/ibchip/ibchip/bench/internal/graph/goal"
	"github.com/ibchip/ibchip/bench/internal/graph/llm"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// Workload is an entry of the workloads list, with what its hosts need to run it.
type Workload struct {
	*execute.Spec
	Entry *scenario.Workload

	hosts     []int // ascending
	treeTeams []treeTeam
}

// readGraph is a graph with the warnings about its files.
type readGraph struct {
	*graph.Graph
	warnings []string
}

// planWorkloads plans the workloads, without their trees. Their packets are told apart by numbers from firstFlow on.
func planWorkloads(s *scenario.Scenario, firstFlow int, ports *portMap, names *scenario.Names, cache *Cache) (workloads []*Workload) {
	taken, clock := map[int]bool{}, s.Chip.Clock
	var memory units.Bytes
	for i := range s.Workloads {
		e := &s.Workloads[i]
		e.Bind(names)
		g, hosts := loadAndPlace(e, cache, func(ranks int) []int { return placeWorkload(e, ranks, ports.fabric, taken, s.Run.Seed) })
		onHosts := e.Algorithm
		if onHosts == scenario.EitherTree {
			onHosts = collective.Ring // for the calls that no tree takes
		}
		w := &Workload{Entry: e, hosts: slices.Sorted(slices.Values(hosts))}
		w.Spec = &execute.Spec{
			Channel: ports.channel(firstFlow-len(s.Collectives), len(s.Collectives)+i, w.hosts, e.SL, e.Partition),
			Graph:   g, Ranks: ports.ranks(hosts, e.Partition, e.Where), Algorithm: onHosts, Clock: clock, Start: clock.Ticks(e.Start),
			Server: process.ServerLink{Ranks: e.Server.Ranks, Latency: max(clock.Ticks(e.Server.Latency), units.Cycle(2).Tick()), ByteTime: process.ByteTimeAt(e.Server.Rate, clock)},
		}
		memory = w.addFootprint(memory)
		w.formTeams()
		if e.Algorithm == scenario.EitherTree {
			w.askForTrees(s.Sharp, s.Chip.Preset)
		}
		workloads = append(workloads, w)
	}
	return workloads
}

// loadAndPlace returns a workload's graph and its ranks' hosts. An LLM step is not built unless it has enough of those.
func loadAndPlace(e *scenario.Workload, cache *Cache, hostsFor func(ranks int) []int) (*graph.Graph, []int) {
	if e.IsLLM {
		failGraph(e.Where.Get("llm"), e.LLM.Check())
		hosts := hostsFor(e.LLM.Ranks())
		return loadGraph(e, cache), hosts
	}
	g := loadGraph(e, cache)
	return g, hostsFor(len(g.Ranks))
}

func loadGraph(e *scenario.Workload, cache *Cache) *graph.Graph {
	v, key := e.Where.Get("llm"), fmt.Sprintf("%#v", e.LLM)
	if e.GOAL != "" {
		v, key = e.Where.Get("goal"), "goal "+e.GOAL
	} else if e.Chakra != "" {
		v, key = e.Where.Get("chakra"), fmt.Sprintf("chakra %q %q", e.Chakra, e.Groups)
	}
	read := cache.graphs.get(key, latestFew, func() (r readGraph) {
		var err error
		switch {
		case e.GOAL != "":
			readFile(v, e.GOAL, "GOAL file", func(in io.Reader) error {
				r.Graph, r.warnings, err = goal.Read(e.GOAL, in)
				return nil
			})
		case e.Chakra != "":
			r.Graph, r.warnings, err = chakra.Read(e.Chakra, e.Groups)
		default:
			r.Graph, err = llm.Build(e.LLM)
		}
		if err == nil {
			err = r.Check()
		}
		failGraph(v, err)
		return r
	})
	v.Relay(read.warnings)
	return read.Graph
}

// files returns those that the workload is read from.
func (w *Workload) files() []string {
	paths := []string{w.Entry.GOAL, w.Entry.Groups}
	if w.Entry.Chakra != "" {
		paths = append(paths, chakra.Files(w.Entry.Chakra)...)
	}
	return paths
}

func failGraph(v schema.Value, err error) {
	if bad, is := errors.AsType[*graph.Error](err); is && bad.File != "" {
		v.Fail(fmt.Sprintf("%q: %s", bad.File, bad.Problem), bad.Remedy)
	} else if is {
		v.Fail(bad.Problem, bad.Remedy)
	}
	failIfUnreadable(v, "", "file", err)
	v.Check(err, "correct it")
}

// placeWorkload returns the host of each rank, and adds them to those that workloads have taken.
func placeWorkload(e *scenario.Workload, ranks int, f *Fabric, taken map[int]bool, seed uint64) []int {
	key, has, remedy := "hosts", "it has %d", "give it more"
	switch {
	case e.Placement.Hosts != nil && len(e.Placement.Hosts) != ranks:
		e.Where.Get("placement").Fail(fmt.Sprintf("it lists %d hosts, and the workload has %d ranks", len(e.Placement.Hosts), ranks), "list one for each rank")
	case e.Chakra != "" && len(e.Hosts) > ranks: // a trace does not say how many ranks it has
		e.Where.Get(key).Warn(fmt.Sprintf("it has %d hosts, and the trace has no file for rank %d, so %[2]d ranks run", len(e.Hosts), ranks),
			fmt.Sprintf("add the files that are missing, or give %d hosts", ranks))
	case e.Hosts == nil:
		has, remedy = "only %d are free", "use a larger fabric, or give hosts to share some with another workload"
		e.Hosts = slices.DeleteFunc(slices.Clone(f.members(e.Where.Get("partition"), e.Partition)), func(h int) bool { return taken[h] })
	}
	if len(e.Hosts) < ranks {
		e.Where.Get(key).Fail(fmt.Sprintf("the workload needs a host for each of its %d ranks, and "+has, ranks, len(e.Hosts)), remedy)
	}
	hosts := e.Hosts
	if e.Server.Ranks > 1 {
		hosts = f.byServer(hosts)
	}
	hosts = place(e.Placement, hosts, ranks, e.Server.Ranks, jobDraws(seed, e.Name))
	for _, h := range hosts {
		taken[h] = true
	}
	return hosts
}

// byServer puts the adapters of each server together, although they may be on different leaves.
// A host's description begins with the name of its server, as in "server3 mlx5_7".
func (f *Fabric) byServer(hosts []int) []int {
	var servers [][]int
	index := map[string]int{}
	for _, h := range hosts {
		name, _, named := strings.Cut(f.Layout.Hosts[h].Description, " ")
		i, known := index[name]
		if !named || !known {
			i, index[name], servers = len(servers), len(servers), append(servers, nil)
		}
		servers[i] = append(servers[i], h)
	}
	return slices.Concat(servers...)
}

func (w *Workload) formTeams() {
	w.Teams = make([]collective.Team, len(w.Graph.Groups))
	for i, group := range w.Graph.Groups {
		w.Teams[i].Trees = map[collective.Algorithm]*aggregation.Tree{}
		for _, rank := range group.Ranks {
			w.Teams[i].Ranks = append(w.Teams[i].Ranks, w.Ranks[rank])
		}
	}
}

// ops yields every operation with its rank.
func (w *Workload) ops(yield func(int32, *graph.Op) bool) {
	for rank := range w.Graph.Ranks {
		for i := range w.Graph.Ranks[rank].Ops {
			if !yield(int32(rank), &w.Graph.Ranks[rank].Ops[i]) {
				return
			}
		}
	}
}

// askForTrees gives each group that spans servers the kinds of tree that its calls can use. The engine may be nil.
// The trees are windowed, since a rank that clogged its link could hold up a message that the others wait for.
func (w *Workload) askForTrees(engine *sharp.Config, chip string) {
	e := w.Entry
	if engine == nil {
		e.Where.Get("algorithm").Fail(chip+" has no aggregation engine, which sharp needs", scenario.EngineRemedy+", or algorithm ring")
	}
	wanted := make([][]collective.Algorithm, len(w.Teams))
	for _, op := range w.ops {
		if op.Kind != graph.Collective {
			continue
		}
		c, a := w.Graph.Calls[op.Peer], collective.TreeFor(op.Size)
		if a.Does(c.Op) && (a != collective.Streaming || engine.StreamingTrees > 0) && !slices.Contains(wanted[c.Group], a) {
			wanted[c.Group] = append(wanted[c.Group], a)
		}
	}
	for i := range w.Graph.Groups {
		if wanted[i] == nil || !w.Spans(int32(i)) {
			continue
		}
		r := aggregation.Request{Windowed: true, UpSL: e.SL, DownSL: e.DownSL, Partition: w.Partition, Where: e.Where}
		for _, rank := range w.Teams[i].Ranks {
			r.Hosts = append(r.Hosts, rank.Host)
		}
		slices.Sort(r.Hosts)
		w.treeTeams = append(w.treeTeams, treeTeam{Team: &w.Teams[i], request: r, algorithms: wanted[i]})
	}
}

// routes returns the ways that the workload's packets may take.
func (w *Workload) routes() JobRoutes {
	sends := make([]map[int32]bool, len(w.Ranks)) // by rank: its peers
	for rank, op := range w.ops {
		if op.Kind == graph.Send {
			if sends[rank] == nil {
				sends[rank] = map[int32]bool{}
			}
			sends[rank][op.Peer] = true
		}
	}
	return newJobRoutes(w.SL, true, w.Teams, func(yield func(from, to int) bool) {
		goesOn := func(from, to int32) bool { return !w.Apart(from, to) || yield(w.Ranks[from].Host, w.Ranks[to].Host) }
		for from, peers := range sends {
			for _, to := range slices.Sorted(maps.Keys(peers)) {
				if !goesOn(int32(from), to) {
					return
				}
			}
		}
		for _, c := range w.Graph.Calls {
			ranks := w.Graph.Groups[c.Group].Ranks
			for from, to := range w.Pairs(c, w.OnHosts(c.Op)) {
				if !goesOn(ranks[from], ranks[to]) {
					return
				}
			}
		}
	})
}

// checkWorkloads refuses workloads that could never end, or not within the limit on a run.
func checkWorkloads(workloads []*Workload, ports *portMap, lids *lidMap, run *scenario.Run) {
	for _, w := range workloads {
		type resource struct {
			rank   int32
			stream graph.Stream // or NoStream for its link
		}
		e, largest, busy, longest := w.Entry, process.HandshakeSize, map[resource]float64{}, 0.0
		for rank, op := range w.ops {
			used, time := resource{rank, op.Stream}, float64(op.Time)
			if op.Kind == graph.Send && w.Apart(rank, op.Peer) {
				used.stream, time = graph.NoStream, transferTime(op.Size, ports.byHost[w.Ranks[rank].Host].gbps)
			} else if op.Kind == graph.Collective {
				used.stream, time = graph.NoStream, transferTime(op.Size/2, max(e.Server.Rate.Gbps(), ports.byHost[w.Ranks[rank].Host].gbps))
			}
			if op.Kind != graph.Compute || op.Stream != graph.NoStream {
				busy[used] += time
				time = busy[used]
			}
			largest, longest = max(largest, op.Size), max(longest, time)
		}
		w.routes().check(e.Where, "the workload", w.hosts, scenario.RDMAWrite.PacketLength(min(largest, w.MTU))+reth, ports, lids)
		if run.EndsBy(e.Start) {
			e.Where.Get("start").Warn("the workload starts after the run ends at "+quantity.FormatDuration(run.End()), "start it earlier, or raise run.duration")
		}
		if end := float64(e.Start) + longest; run.UntilDone && end > float64(scenario.MaxTime) {
			e.Where.Fail(fmt.Sprintf("it would take about %s of simulated time or more, and %s", roughly(end), timeLimit()), "check the units of its times and sizes, or give run.duration a time")
		}
	}
}
