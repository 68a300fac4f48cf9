package plan

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/opensm"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

// This file has what collectives and workloads share. Both are jobs.

// jobQP returns the queue pair of a job's packets between hosts. Those of the collectives' trees lie above.
func jobQP(index int) uint32 { return aggregation.QP(uint16(2*schema.MaxEntries + index)) }

// jobDraws is keyed by the job's name, so that other entries do not change its draws.
func jobDraws(seed uint64, name string) draw.Stream {
	key := fnv.New64a()
	_, _ = key.Write([]byte(name)) // a hash never fails
	return draw.New(seed, 0, draw.Collective).Sub(key.Sum64())
}

// channel returns that of a job. Its packets are told apart from the traffic's by numbers from firstFlow on.
func (m *portMap) channel(firstFlow, index int, hosts []int, sl units.SL, partition uint16) process.Channel {
	return process.Channel{
		Flow: uint16(firstFlow + index), MessageQP: jobQP(index), MTU: m.pathMTU(hosts, nil), SL: sl, Partition: m.fabric.Key(hosts[0], partition),
	}
}

// place returns the hosts of so many ranks, out of at least as many. At random it keeps the hosts of a server together.
func place(p scenario.RankPlacement, hosts []int, ranks, server int, draws draw.Stream) []int {
	if p.Hosts != nil {
		return p.Hosts[:ranks]
	}
	if p.Random {
		whole := len(hosts) / server * server
		servers := slices.Collect(slices.Chunk(hosts[:whole], server))
		rand.New(rand.NewPCG(draws.At(0), draws.At(1))).Shuffle(len(servers), func(i, j int) { servers[i], servers[j] = servers[j], servers[i] })
		hosts = append(slices.Concat(servers...), hosts[whole:]...)
	}
	return hosts[:ranks]
}

// ranks describes a job's hosts. All must be full members of the partition, since its packets carry one P_Key.
func (m *portMap) ranks(hosts []int, partition uint16, entry schema.Value) (ranks []collective.Rank) {
	f := m.fabric
	for _, h := range hosts {
		if f.Key(h, partition).PKey()&opensm.FullMember == 0 {
			entry.Get("partition").Fail(fmt.Sprintf("%s is no full member of partition %#x", f.describeHost(h), cmp.Or(partition, opensm.DefaultPKey)),
				"leave it out, make it one, or use another partition")
		}
		ranks = append(ranks, collective.Rank{Host: h, LID: f.LID(h), Costs: m.byHost[h].Costs(m.common.chip.Clock, true)})
	}
	return ranks
}

// JobRoutes is the ways that the packets of a collective or a workload may take.
type JobRoutes struct {
	SL       units.SL
	Reliable bool // its packets between hosts may be routed adaptively
	Trees    []*aggregation.Tree
	Pairs    iter.Seq2[int, int] // of a sending and a receiving host, ACKs included. It may repeat some
}

// jobRoutes yields those of the collectives, and then of the workloads.
func jobRoutes(jobs []*job, workloads []*Workload) iter.Seq[JobRoutes] {
	return func(yield func(JobRoutes) bool) {
		for _, j := range jobs {
			if !yield(j.routes()) {
				return
			}
		}
		for _, w := range workloads {
			if !yield(w.routes()) {
				return
			}
		}
	}
}

func newJobRoutes(sl units.SL, reliable bool, teams []collective.Team, pairs iter.Seq2[int, int]) JobRoutes {
	r := JobRoutes{SL: sl, Reliable: reliable, Pairs: func(yield func(int, int) bool) {
		for from, to := range pairs {
			if !yield(from, to) || reliable && !yield(to, from) {
				return
			}
		}
	}}
	for _, team := range teams {
		for _, a := range slices.Sorted(maps.Keys(team.Trees)) {
			r.Trees = append(r.Trees, team.Trees[a])
		}
	}
	return r
}

// check refuses a job whose packets between hosts, of up to some length, could not get through. what needs them.
func (r JobRoutes) check(entry schema.Value, what string, hosts []int, length units.Bytes, ports *portMap, lids *lidMap) {
	f := ports.fabric
	for _, p := range slices.Concat(ports.of(hosts), ports.between(hosts, nil)) {
		if p.Lanes.SL2VL[r.SL] == units.VL15 || p.peer == nil && p.Sending().SL2VL[r.SL] == units.VL15 {
			entry.Get("sl").Fail(fmt.Sprintf("SL %d maps to VL 15, so its packets would be dropped", r.SL), "use another SL, or map this one to a data VL")
		}
		p.check(cargo{owner: entry.Key, sl: r.SL, length: length}, true, true)
	}
	for from, to := range r.Pairs {
		if lid := f.LID(to); !slices.Equal(lids.receivers(lid), []int{to}) || f.Topology != scenario.Single && !f.leads(from, lid, to) {
			entry.Get("hosts").Fail(f.noWay(from, to)+", which "+what+" needs", noWayRemedy)
		}
	}
}
