package scenario

import (
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	collectivesName = "collectives"

	defaultVector = units.MiB
	streamingFrom = 16 * units.KiB
	maxRepeat     = 1_000_000
	maxTrees      = 2 * maxEntries // each job's own, and the one that it falls back to

	eitherTree collective.Algorithm = "sharp"

	waitForTree, fallBack = "wait", "fall-back"
	byTree, byMulticast   = "tree", "multicast"
)

var collectiveKeys = []string{
	"name", "op", "algorithm", "hosts", "size", "dtype", "reduce", "root", "sl", "down_sl", "partition", "start", "skew",
	"stragglers.hosts", "stragglers.delay", "repeat", "overhead", "when_locked", "results", "corrupt", "input", "output",
}

// Collective is an entry of the collectives list. Its Spec has no trees yet; see Scenario.Plan.
type Collective struct {
	collective.Spec
	Name       string
	OutputFile string // absolute; "" for none

	entry     value
	keys      object // filled in
	hosts     []int
	downSL    units.SL
	multicast bool
	group     units.LID
	pause     units.Duration // the most that skew, stragglers and overhead add to a repeat of one step
}

func (c *Collective) note(key string, v any) { c.keys = append(c.keys, member{key, v}) }

func onTree(a collective.Algorithm) bool {
	return a == collective.LowLatency || a == collective.Streaming
}

func (r *resolver) readCollectives() {
	list := r.root.get(collectivesName)
	if list.given() && list.node.Kind == document.Blank {
		list.fail("it has no entries", "add one, or remove the key")
	}
	names := list.names()
	for i, v := range list.entries() {
		c := Collective{Name: names[i], entry: v, keys: object{{"name", names[i]}}}
		if slices.ContainsFunc(r.Traffic, func(t Traffic) bool { return t.Name == c.Name }) {
			v.get("name").fail("a traffic entry is also named "+quantity.Quote(c.Name), "give each a name of its own")
		}
		c.Flow, c.QP = uint16(len(r.Traffic)+i), aggregation.QP(uint16(maxTrees+i))
		for _, read := range []func(*Collective, value){r.readRanks, r.readVector, r.readAlgorithm, r.readPace, r.readVectorFiles} {
			read(&c, v)
			if v.report.err != nil {
				return
			}
		}
		r.Collectives = append(r.Collectives, c)
	}
}

// readRanks reads the operation and who takes part in it.
func (r *resolver) readRanks(c *Collective, v value) {
	c.Op = choose(v.get("op"), collective.Allreduce,
		collective.Allreduce, collective.Reduce, collective.ReduceScatter, collective.Allgather, collective.Broadcast, collective.Barrier)
	partition := r.readPartition(v.get("partition"))
	c.hosts = v.get("hosts").hosts(r.members(v.get("partition"), partition), r.Fabric.Hosts)
	if len(c.hosts) < 2 {
		v.get("hosts").fail("a collective needs two hosts or more", "add hosts")
	}
	c.note("op", c.Op)
	c.note("hosts", quantity.FormatHosts(c.hosts))
	if partition != 0 {
		c.note("partition", fmt.Sprintf("%#x", partition))
	}
	r.checkMembers(c, partition)
	c.Partition = r.Fabric.Key(c.hosts[0], partition)
	for _, h := range c.hosts {
		c.Ranks = append(c.Ranks, collective.Rank{Host: h, LID: r.Fabric.LID(h), Latency: r.Chip.Clock.Ticks(r.byHost[h].Host.Latency)})
	}
	rooted := c.Op == collective.Reduce || c.Op == collective.Broadcast
	if root := v.only("root", rooted, "op reduce or broadcast"); rooted {
		if root.given() {
			c.Root = r.rankOf(c, root, root.host(r.Fabric.Hosts))
		}
		c.note("root", c.hosts[c.Root])
	}
	if corrupt := v.only("corrupt", c.Op != collective.Barrier, "an op that carries data"); corrupt.given() {
		rank := r.rankOf(c, corrupt, corrupt.host(r.Fabric.Hosts))
		if c.Op == collective.Broadcast && rank != c.Root {
			corrupt.fail("only the root of a broadcast sends data", fmt.Sprintf("use host %d", c.hosts[c.Root]))
		}
		c.Ranks[rank].Corrupt = true
		c.note("corrupt", c.hosts[rank])
	}
}

func (r *resolver) rankOf(c *Collective, v value, host int) int {
	rank, found := slices.BinarySearch(c.hosts, host)
	if !found {
		v.fail(r.describeHost(host)+" takes no part in the collective", "choose from "+quantity.FormatHosts(c.hosts)+", or add it to the entry's hosts")
		return 0
	}
	return rank
}

// chooseNamed is choose for values that print as their names.
func chooseNamed[T fmt.Stringer](v value, def T, choices []T) T {
	names := make([]string, len(choices))
	for i, c := range choices {
		names[i] = c.String()
	}
	return choices[slices.Index(names, choose(v, def.String(), names...))]
}

func (r *resolver) readVector(c *Collective, v value) {
	data := c.Op != collective.Barrier
	size, dtype, reduce := v.get("size"), v.get("dtype"), v.get("reduce")
	c.Type, c.Operator = chooseNamed(dtype, sharp.Float32, sharp.Types()), chooseNamed(reduce, sharp.Sum, sharp.Operators())
	// These are warnings, so that one entry can be swept over its op.
	unused := func(key value) {
		if key.given() {
			key.warn("it has no effect on op "+string(c.Op), "remove it")
		}
	}
	if !c.Op.Reduces() {
		unused(reduce)
		c.Operator = sharp.Sum
	}
	if !c.Operator.Defined(c.Type) {
		reduce.fail(fmt.Sprintf("the bitwise operator %s has no meaning for %s", c.Operator, c.Type), "use an integer dtype, or another operator")
	}
	if !data {
		size.size(0, 0, maxMessage)
		unused(size)
		unused(dtype)
		c.Type = sharp.Float32
		return
	}
	c.Size = size.size(defaultVector, 1, maxMessage)
	if element := units.Bytes(sharp.ElementSize(c.Operator, c.Type)); c.Size%element != 0 {
		kind := c.Type.String()
		if c.Operator.Located() {
			kind += " with a location"
		}
		size.fail(fmt.Sprintf("%d bytes is not a whole number of elements: %s takes %d", c.Size, kind, element), nearestMultiples(c.Size, element))
	}
	c.note("size", quantity.FormatSize(c.Size))
	c.note("dtype", c.Type.String())
	if c.Op.Reduces() {
		c.note("reduce", c.Operator.String())
	}
}

func (r *resolver) readAlgorithm(c *Collective, v value) {
	algorithm := v.get("algorithm")
	asked := choose(algorithm, eitherTree, eitherTree, collective.LowLatency, collective.Streaming, collective.Ring, collective.RecursiveDoubling)
	c.Algorithm = asked
	if asked == eitherTree {
		c.Algorithm = collective.LowLatency
		if c.Size >= streamingFrom && r.engine != nil && r.engine.StreamingTrees > 0 {
			c.Algorithm = collective.Streaming
		}
	}
	c.SL, c.Payload = units.SL(v.get("sl").count(0, 0, serviceLevels-1)), r.pathMTU(c.hosts, nil)-packet.SegmentHeader
	c.note("algorithm", c.Algorithm)
	c.note("sl", c.SL)
	if !c.Algorithm.Does(c.Op) {
		algorithm.fail(fmt.Sprintf("%s cannot do op %s", c.Algorithm, c.Op), "use "+algorithmsFor(c.Op, eitherTree))
	}
	if down := v.only("down_sl", onTree(c.Algorithm), "algorithm sharp, sharp-llt or sharp-sat"); onTree(c.Algorithm) {
		r.checkEngine(c, v)
		r.Sharp, c.downSL = r.engine, units.SL(down.count((int(c.SL)+1)%serviceLevels, 0, serviceLevels-1))
		c.note("down_sl", c.downSL)
	}

	// With algorithm sharp the size decides whether there is a lock, and a sweep may vary the size.
	locked := choose(v.only("when_locked", asked == eitherTree || asked == collective.Streaming, "algorithm sharp or sharp-sat"), waitForTree, waitForTree, fallBack)
	if c.Algorithm == collective.Streaming {
		c.note("when_locked", locked)
		if locked == fallBack {
			c.Fallback = collective.LowLatency
			if collective.Ring.Does(c.Op) {
				c.Fallback = collective.Ring
			}
		}
	}
	results := v.only("results", onTree(c.Algorithm), "algorithm sharp, sharp-llt or sharp-sat")
	way := choose(results, byTree, byTree, byMulticast)
	c.multicast = way == byMulticast
	if c.multicast && c.Algorithm != collective.LowLatency {
		results.fail("only a low-latency tree answers by multicast, and this job uses "+string(c.Algorithm), "use algorithm sharp-llt, or results: tree")
	}
	if onTree(c.Algorithm) {
		c.note("results", way)
	}
}

// readPace reads when the hosts begin, and what slows them.
func (r *resolver) readPace(c *Collective, v value) {
	read := func(key string) (units.Duration, units.Tick) {
		time := v.get(key).time(0, 0, maxTime)
		c.note(key, quantity.FormatDuration(time))
		return time, r.Chip.Clock.Ticks(time)
	}
	var skew, overhead, delay units.Duration
	_, c.Start = read("start")
	skew, c.Skew = read("skew")
	overhead, c.Overhead = read("overhead")
	c.Repeat = v.get("repeat").count(1, 1, maxRepeat)
	c.note("repeat", c.Repeat)
	if late := v.get("stragglers"); late.given() {
		hosts := late.get("hosts").hosts(nil, r.Fabric.Hosts)
		delay = late.get("delay").time(0, 0, maxTime)
		if hosts == nil || !late.get("delay").given() {
			late.fail("it needs both hosts and delay", "write it like {hosts: 3, delay: 20us}")
		}
		for _, h := range hosts {
			c.Ranks[r.rankOf(c, late.get("hosts"), h)].Delay = r.Chip.Clock.Ticks(delay)
		}
		c.note("stragglers", object{{"hosts", quantity.FormatHosts(hosts)}, {"delay", quantity.FormatDuration(delay)}})
	}
	c.pause = skew + overhead + delay
}

// seedCollectives keys each job's draws by its name, so that other entries do not change them.
func (r *resolver) seedCollectives() {
	for i := range r.Collectives {
		c, name := &r.Collectives[i], fnv.New64a()
		_, _ = name.Write([]byte(c.Name)) // a hash never fails
		c.Draws = draw.New(r.Run.Seed, 0, draw.Collective).Sub(name.Sum64())
	}
}
