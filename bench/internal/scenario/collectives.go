package scenario

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// EitherTree is the algorithm that leaves the choice of tree to a plan.
const EitherTree collective.Algorithm = "sharp"

// maxVector is the largest input of a host.
const maxVector = 1024 * units.GiB

// Collective is an entry of the collectives list. Its table of keys says what the fields mean.
type Collective struct {
	Name      string
	Op        collective.Op
	Hosts     []int
	Placement RankPlacement
	Partition uint16 // 0 if none was given
	Root      int    // a host
	Corrupt   int    // a host, or NoHost

	Size     units.Bytes
	Type     sharp.Type
	Operator sharp.Operator
	NoData   bool

	Algorithm  collective.Algorithm
	SL, DownSL units.SL
	FallsBack  bool
	Unreliable bool
	Multicast  bool

	Start, Skew, Overhead units.Duration
	Repeat                int
	Stragglers            []int
	Delay                 units.Duration // of the stragglers

	InputFile, OutputFile string // absolute, or ""

	Where schema.Value
}

// OnTree reports whether an algorithm uses the switches' aggregation engines.
func OnTree(a collective.Algorithm) bool {
	return a == EitherTree || a == collective.LowLatency || a == collective.Streaming
}

func (c *Collective) hasData() bool { return c.Op != collective.Barrier }

func (c *Collective) hasVectors() bool { return c.hasData() && !c.NoData }

// Rooted reports whether the operation has a root.
func (c *Collective) Rooted() bool { return c.Op.Rooted() }

func (c *Collective) keys(n *Names) schema.Keys {
	const withData, withTree = "an op that carries data, and data: real", "algorithm sharp, sharp-llt or sharp-sat"
	onTree := func() bool { return OnTree(c.Algorithm) }
	size := schema.Size(1, maxVector).ReadBy(func(v schema.Value) units.Bytes {
		if !c.hasData() {
			return messageSize.Read(v)
		}
		return schema.Size(1, maxVector).Read(v)
	})
	return schema.Keys{
		schema.Name(&c.Name),
		schema.Of("op", &c.Op, schema.Choice(collective.Allreduce, collective.Reduce, collective.ReduceScatter, collective.Allgather, collective.Broadcast, collective.AllToAll, collective.Barrier),
			"The operation").Default("allreduce"),
		schema.Of("hosts", &c.Hosts, n.hostSet(), "Two or more").Otherwise("All, or the partition's"),
		c.Placement.key(n),
		schema.Of("data", &c.NoData, schema.Either("real", "none"), "Real vectors are reduced and checked. With `none` the timing is the same, and the run faster").Default("real").Optional(),
		schema.Of("partition", &c.Partition, n.partition(), "A name or a P_Key. Every host must be a full member").Otherwise("The default partition").Optional(),
		schema.Of("root", &c.Root, n.host(), "The host that gets or gives the data").Otherwise("That of rank 0").Only("op reduce or broadcast", c.Rooted),
		schema.Of("corrupt", &c.Corrupt, n.host(), "A host that flips a bit of its first value. `correct` is false if the result changes").
			Otherwise("None").Only(withData, c.hasVectors).Shown(func() bool { return c.Corrupt != NoHost }),
		schema.Of("size", &c.Size, size, "Each host's input, in whole elements").Default("1MiB").Shown(c.hasData),
		schema.Of("dtype", &c.Type, schema.Labelled(sharp.Types, sharp.Type.String), "The elements. Only the engines of `ndr64` and `xdr144` reduce `bfloat16` and 8-bit integers").
			Default("float32").Shown(c.hasData),
		schema.Of("reduce", &c.Operator, schema.Labelled(sharp.Operators, sharp.Operator.String),
			"Bitwise operators need integers. An element of `minloc` or `maxloc` is C's `struct { T value; int32_t location; }`, of 8 or 16 bytes").
			Default("sum").Shown(func() bool { return c.Op.Reduces() }),
		schema.Of("algorithm", &c.Algorithm, schema.Choice(EitherTree, collective.LowLatency, collective.Streaming, collective.Ring, collective.RecursiveDoubling, collective.Pairwise),
			"[How it is done](scenario.md#collectives)").Otherwise("`sharp`, or for an alltoall `pairwise`"),
		schema.Of("transport", &c.Unreliable, schema.Either("reliable", "unreliable"),
			"`unreliable` sends segments once, unpaced and by the tables, and never resumes or rebuilds a tree").Default("reliable").Version1("unreliable").Optional(),
		schema.Of("sl", &c.SL, serviceLevel, "The SL of the packets that hosts send"),
		schema.Of("down_sl", &c.DownSL, serviceLevel, "The SL of a tree's results. Between switches it needs another VL than `sl`").
			Otherwise("`sl` + 1, or 0 after 15").Only(withTree, onTree),
		// With algorithm sharp the size decides whether there is a lock, and a sweep may vary the size.
		schema.Of("when_locked", &c.FallsBack, schema.Either("wait", "fall-back"), "If no streaming tree is free. It falls back to `ring`, or for a reduce, a broadcast or a barrier to `sharp-llt`").
			Only("algorithm sharp or sharp-sat", func() bool { return c.Algorithm == EitherTree || c.Algorithm == collective.Streaming }),
		schema.Of("results", &c.Multicast, schema.Either("tree", "multicast"), "How results come down; `multicast` needs `sharp-llt` and takes a free LID").Only(withTree, onTree),
		schema.Of("start", &c.Start, anyTime, "From time zero"),
		schema.Of("skew", &c.Skew, anyTime, "Each host begins each repeat up to this much late, at random"),
		schema.Of("overhead", &c.Overhead, anyTime, "A host's time for each step, or for each operation of a tree. `host.latency` adds to it"),
		schema.Of("repeat", &c.Repeat, schema.Count(1, 1_000_000), "Operations, one after another").Default("1"),
		schema.Section("stragglers", "Hosts that are late; give both keys", schema.Keys{
			schema.Of("hosts", &c.Stragglers, n.hostSet(), "Hosts that begin each repeat late").Otherwise("None"),
			schema.Of("delay", &c.Delay, anyTime, "By how much; give both keys or neither").Otherwise("None"),
		}).Shown(func() bool { return c.Stragglers != nil }),
		schema.Of("output", &c.OutputFile, schema.OutputFile("give a path, relative to the scenario"),
			"A file for what each host gets, like `input`. Only `ibchip run` writes it, and only if the job finishes").Otherwise("None").Only(withData, c.hasVectors).Optional(),
		schema.Of("input", &c.InputFile, fabricFile, "A file of raw little-endian vectors, one rank after another. A broadcast uses only the root's").
			Otherwise("Made from the seed and the name").Only(withData, c.hasVectors).Optional(),
	}
}

func readCollectives(list schema.Value, traffic []Traffic, hasPackets bool) []Collective {
	refuseBlank(list, "add one, or remove the key")
	return schema.Entries(list, func(v schema.Value, name string) Collective {
		if hasPackets && name == PacketsName || slices.ContainsFunc(traffic, func(t Traffic) bool { return t.Name == name }) {
			v.Get("name").Fail("a traffic entry is also named "+quantity.Quote(name), "give each a name of its own")
		}
		c := Collective{Name: name, Corrupt: NoHost, Where: v}
		c.Algorithm = EitherTree
		if v.Get("op").Is(string(collective.AllToAll)) {
			c.Algorithm = collective.Pairwise
		}
		c.keys(nil).Read(v)
		unlessGiven(v.Get("down_sl"), &c.DownSL, (c.SL+1)%ServiceLevels)
		c.checkVector()
		if !c.Algorithm.Does(c.Op) {
			v.Get("algorithm").Fail(fmt.Sprintf("%s cannot do op %s", c.Algorithm, c.Op), "use "+AlgorithmsFor(c.Op, EitherTree))
		}
		if late := v.Get("stragglers"); late.Given() && (!late.Get("hosts").Given() || !late.Get("delay").Given()) {
			late.Fail("it needs both hosts and delay", "write it like {hosts: 3, delay: 20us}")
		}
		return c
	})
}

// checkVector only warns of keys that the op does not use, so that one entry can be swept over its op.
func (c *Collective) checkVector() {
	size, reduce := c.Where.Get("size"), c.Where.Get("reduce")
	unused := func(key schema.Value) {
		if key.Given() {
			key.Warn("it has no effect on op "+string(c.Op), "remove it")
		}
	}
	if !c.Op.Reduces() {
		unused(reduce)
		c.Operator = sharp.Sum
	}
	if !c.hasData() {
		unused(size)
		unused(c.Where.Get("dtype"))
		c.Size, c.Type = 0, sharp.Float32
	}
	if !c.Operator.Defined(c.Type) {
		reduce.Fail(fmt.Sprintf("the bitwise operator %s has no meaning for %s", c.Operator, c.Type), "use an integer dtype, or another operator")
	}
	if element := units.Bytes(sharp.ElementSize(c.Operator, c.Type)); c.Size%element != 0 {
		kind := c.Type.String()
		if c.Operator.Located() {
			kind += " with a location"
		}
		size.Fail(fmt.Sprintf("%d bytes is not a whole number of elements: %s takes %d", c.Size, kind, element), nearestMultiples(c.Size, element))
	}
}

// AlgorithmsFor lists the algorithms on the hosts that can do an op, after some others.
func AlgorithmsFor(op collective.Op, others ...collective.Algorithm) string {
	return alternatives(slices.DeleteFunc(append(others, collective.OnHosts...), func(a collective.Algorithm) bool { return !a.Does(op) }))
}

// Bind reads the keys that name hosts and partitions, and gives the hosts their default.
func (c *Collective) Bind(n *Names, members Members) {
	c.keys(n).ReadLate(c.Where)
	c.Placement.bind(c.Where, &c.Hosts)
	if all := members(c.Where.Get("partition"), c.Partition); c.Hosts == nil {
		c.Hosts = all
	}
	if listed := c.Placement.Hosts; listed != nil && len(listed) != len(c.Hosts) {
		c.Where.Get("placement").Fail(fmt.Sprintf("it lists %d of the entry's %d hosts", len(listed), len(c.Hosts)), "list them all, or remove hosts")
	}
	if len(c.Hosts) < 2 {
		c.Where.Get("hosts").Fail("a collective needs two hosts or more", "add hosts")
	}
}
