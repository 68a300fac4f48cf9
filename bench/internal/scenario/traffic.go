package scenario

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/flowfile"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/workload"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// Pattern says who sends to whom.
type Pattern string

// The patterns.
const (
	Uniform     Pattern = "uniform"
	Shift       Pattern = "shift"
	Permutation Pattern = "permutation"
	Incast      Pattern = "incast"
	Hotspot     Pattern = "hotspot"
	AllToAll    Pattern = "all-to-all"
	Multicast   Pattern = "multicast"
	PingPong    Pattern = "ping-pong"
	Replayed    Pattern = "replay"   // set by the key replay, not by pattern
	FromFile    Pattern = "flows"    // set by the key flows
	Registered  Pattern = "workload" // set by the key workload
	Directed    Pattern = "directed" // the entry that a plan makes of the packets list
)

// Arrivals says how messages are spread over time.
type Arrivals string

// The arrival processes.
const (
	Poisson  Arrivals = "poisson"
	Constant Arrivals = "constant"
	Bursty   Arrivals = "bursty"
)

// MinLoad is the least load of an entry.
const MinLoad = 1e-6

// Traffic is an entry of the traffic list. Its table of keys says what the fields mean. In a plan, host sets
// are ascending, without repeats and never empty, and every sender has a destination other than itself.
type Traffic struct {
	Name          string
	Pattern       Pattern
	From, To      []int
	Offset        int // see Partner
	Hot           []int
	HotShare      float64
	Load          float64
	Sizes         []WeightedSize
	SizeFile      string // a distribution, from which a plan makes Sizes
	QPs           int
	SL            units.SL
	Op            Op
	Arrivals      Arrivals
	BurstMessages float64
	InStep        bool
	Messages      int64 // 0 is unlimited
	Start         units.Duration
	Stop          units.Duration // 0 is never
	Period, Burst units.Duration // both 0, or 0 < Burst <= Period
	Partition     uint16         // without the membership bit; 0 if none was given
	ByTable       bool           // its SL is routed adaptively, but its packets keep to the forwarding tables

	File      string // of flows, or of a replay
	OpenFlows int    // of flows: the most that a sender has open on a VL; 0 is unlimited
	Replay    Replay

	Workload string // the name of a workload
	Params   json.RawMessage

	Where schema.Value

	adaptable bool // the fabric would let its packets choose their ports
}

func (t *Traffic) keys(n *Names) schema.Keys {
	keys := t.patternKeys(n)
	switch t.Pattern {
	case FromFile:
		return t.flowKeys(keys)
	case Registered:
		return t.workloadKeys(keys)
	case Replayed:
		return t.replayKeys(keys, n)
	}
	return keys
}

// patternKeys is the keys of generated traffic.
func (t *Traffic) patternKeys(n *Names) schema.Keys {
	const maxOffset = int(units.MaxUnicastLID)
	hotspot := func() (string, func() bool) { return "pattern hotspot", func() bool { return t.Pattern == Hotspot } }
	stop := anyTime.Checked(func(v schema.Value, stop units.Duration) {
		if stop <= t.Start {
			v.Fail("the entry would stop before it sends anything", "give a time after its start, "+quantity.FormatDuration(t.Start)+"; both count from time zero")
		}
	})
	byTable := schema.Custom(func(v schema.Value) bool { return !schema.Flag.Read(v) }, func(byTable bool) any { return !byTable }, schema.Flag.Syntax().Forms...)
	return schema.Keys{
		schema.Name(&t.Name),
		schema.Of("pattern", &t.Pattern, schema.Choice(Uniform, Shift, Permutation, Incast, Hotspot, AllToAll, Multicast, PingPong),
			"[Who sends to whom](scenario.md#patterns)").Default("uniform"),
		schema.Of("from", &t.From, n.hostSet(), "The senders. If `to` is one host, that host does not send").Otherwise("All hosts"),
		schema.Of("to", &t.To, n.hostSet(), "The destinations").Otherwise("All hosts; for `incast`, the first"),
		schema.Of("offset", &t.Offset, schema.Count(-maxOffset, maxOffset), "From a sender to its partner").Default("1").Only("pattern shift or ping-pong", t.Partnered),
		schema.Of("hot", &t.Hot, n.hostSet(), "The hot hosts, among `to`").Otherwise("The first of `to`").Only(hotspot()),
		schema.Of("hot_share", &t.HotShare, schema.Share(0), "The share of messages aimed at them").Default("0.2").Only(hotspot()),
		schema.Of("load", &t.Load, schema.Share(MinLoad), "The share of each sender's data rate, in wire bytes. At 1, a message is created when its predecessor starts").Default("1"),
		schema.Of("size", &t.Sizes, t.sizeKind(), "A message's payload. Or a mix of up to 64 sizes, weighted by number of messages: `{64B: 3, 4KiB: 1}` or a list. Or a [distribution](flows.md#distributions-of-sizes): `{cdf: FILE}`").Default("4KiB"),
		schema.Of("qps", &t.QPs, schema.Count(1, 1024), "Messages that a sender interleaves, packet by packet. Others may pass those that congestion control pauses").Default("1"),
		schema.Of("sl", &t.SL, serviceLevel, "The service level"),
		schema.Of("op", &t.Op, schema.Choice(UCSend, UDSend, SMP, Send, RDMAWrite, RDMARead), "The [operation](scenario.md#operations)").
			Default("uc-send").Version1("uc-send"),
		schema.Of("arrivals", &t.Arrivals, schema.Choice(Poisson, Constant, Bursty), "How messages are spread over time").Default("poisson"),
		schema.Of("burst_messages", &t.BurstMessages, schema.Number(1, 1e6), "The mean number of messages created at once").
			Default("8").Only("arrivals bursty", func() bool { return t.Arrivals == Bursty }),
		schema.Of("in_step", &t.InStep, schema.Flag, "The senders keep [in step](scenario.md#senders-in-step)").
			Version1("true").Only("pattern all-to-all or arrivals constant", func() bool { return t.Pattern == AllToAll || t.Arrivals == Constant }),
		schema.Of("messages", &t.Messages, schema.Or(schema.Count[int64](1, 1e12), unlimited), "Messages per sender"),
		schema.Of("start", &t.Start, anyTime, "From time zero, so the warm-up counts"),
		schema.Of("stop", &t.Stop, schema.Or(stop, never), "From time zero"),
		schema.Of("period", &t.Period, schema.Time(units.Nanosecond, MaxTime), "From one synchronised burst to the next; needs `burst`").Otherwise("None").Optional(),
		schema.Of("burst", &t.Burst, schema.Time(units.Nanosecond, MaxTime), "How long senders are on in each `period`").Otherwise("None").Optional(),
		schema.Of("partition", &t.Partition, n.partition(), "A name or a P_Key. Its members become the default `from` and `to`").Otherwise("The default partition").Optional(),
		schema.Of("adaptive", &t.ByTable, byTable, "With `false`, its packets keep to the tables under [adaptive routing](adaptive-routing.md)").
			Otherwise("`true`, unless its messages are unreliable and span packets").Version1("true").Shown(func() bool { return t.adaptable }),
	}
}

// flowKeys is the keys of an entry with a flows file.
func (t *Traffic) flowKeys(common schema.Keys) schema.Keys {
	return slices.Concat(common.Pick("name"), schema.Keys{
		schema.Of("flows", &t.File, schema.File("give the path of a CSV file"), "A [file of flows](flows.md) to send in place of a pattern").Otherwise("None"),
		schema.Of("qps", &t.OpenFlows, schema.Or(schema.Count(1, flowfile.MaxFlows), unlimited), "With `flows`: how many a sender has open at once on each VL"),
	}, common.Pick("sl", "start"), schema.Keys{
		schema.Of("op", &t.Op, schema.Choice(UCSend, Send, RDMAWrite), "With `flows`: the operation").Default("uc-send").Version1("uc-send"),
	}, common.Pick("partition", "adaptive"))
}

// workloadKeys is the keys of an entry with a registered workload.
func (t *Traffic) workloadKeys(common schema.Keys) schema.Keys {
	return slices.Concat(common.Pick("name"), schema.Keys{
		schema.Of("workload", &t.Workload, required("workloads", workload.Names), "A [registered workload](../guide/extending-workloads.md) to run in place of a pattern").Otherwise("None"),
		schema.Of("params", &t.Params, schema.Params, "With `workload`: any keys, which its constructor gets as JSON").Otherwise("None").Optional(),
	}, common.Pick("from", "to", "sl", "start"), schema.Keys{
		schema.Of("op", &t.Op, schema.Choice(UCSend, UDSend, Send, RDMAWrite, RDMARead), "With `workload`: the operation").Default("uc-send").Version1("uc-send"),
	}, common.Pick("partition", "adaptive"))
}

// assumeWorkload describes a registered workload, whose messages are not known in advance, to the checks and the
// defaults: any sender may send messages of several packets to any destination. If it is finite, Messages is not 0.
func (t *Traffic) assumeWorkload() {
	t.QPs, t.Load, t.Arrivals, t.Sizes = 1, 0.5, Poisson, []WeightedSize{{2 * MaxMTU, 1}}
	if kind, _ := workload.Lookup(t.Workload); kind.Finite {
		t.Messages = 1
	}
}

// impliedEntries gives a scenario that sends nothing else one traffic entry at half load.
func impliedEntries(root *document.Node, list string) []*document.Node {
	given := func(key string) bool { return schema.Value{Node: root}.Get(key).Given() }
	if list != "traffic" || given(PacketsName) || given("collectives") || given("workloads") {
		return nil
	}
	return []*document.Node{(&document.Node{At: root.At}).With(&document.Node{Kind: document.Scalar, Key: "load", Text: "0.5", At: root.At})}
}

func readTraffic(root schema.Value) []Traffic {
	list := root.Get("traffic")
	list.Node = Format().List(root.Node, "traffic")
	refuseBlank(list, "add one, or write traffic: [] for an idle chip")
	return schema.Entries(list, func(entry schema.Value, name string) Traffic {
		t := Traffic{Name: name, Where: entry}
		problem, remedy := "it applies only with replay", "remove it, or use replay"
		switch {
		case entry.Get("replay").Given():
			t.Pattern = Replayed
			problem, remedy = "it does not apply to a replay, whose packets come from the capture", "remove it; a replay takes timing, lids, to and start"
		case entry.Get("flows").Given():
			t.Pattern, t.QPs = FromFile, 1
			problem, remedy = "it does not apply to flows, which come from their file", "remove it; flows take qps, sl, op, start, partition and adaptive"
		case entry.Get("workload").Given():
			t.Pattern = Registered
			problem, remedy = "it does not apply to a workload, which makes its own messages", "remove it; a workload takes params, from, to, sl, op, start, partition and adaptive"
		case entry.Get("params").Given():
			entry.Get("params").Fail("it applies only with workload", "remove it, or name a workload")
		}
		keys := t.keys(nil)
		if t.Pattern != "" {
			keys.Pick(string(t.Pattern)).Read(entry) // the file or the workload, which is why other keys may not apply
		}
		for _, other := range keys.Others(entry) {
			if other.Given() {
				other.Fail(problem, remedy)
			}
		}
		keys.Read(entry)
		if t.Pattern == Registered {
			t.assumeWorkload()
		}
		t.checkOp()
		t.checkPeriod()
		return t
	})
}

// checkOp gives multicast and SMPs their own defaults, and refuses an op that does not suit the other keys.
func (t *Traffic) checkOp() {
	op, size := t.Where.Get("op"), t.Where.Get("size")
	if t.Pattern == Multicast && !op.Given() {
		t.Op = UDSend
	}
	if t.Op == SMP && !size.Given() {
		t.Sizes = []WeightedSize{{SMPSize, 1}}
	}
	switch {
	case t.Pattern == PingPong && t.Op == RDMARead:
		op.Fail("a read is a round trip already, and gets no answer of its own", "use send or rdma-write, or pattern shift")
	case t.Pattern == Multicast && t.Op != UDSend:
		op.Fail("multicast carries only ud-send", "remove op, or use another pattern")
	case t.Op == SMP && (len(t.Sizes) != 1 || t.Sizes[0].Size != SMPSize):
		size.Fail(fmt.Sprintf("an smp is always %d bytes", SMPSize), "remove size")
	}
}

func (t *Traffic) checkPeriod() {
	switch period, burst := t.Where.Get("period"), t.Where.Get("burst"); {
	case period.Given() && !burst.Given():
		period.Fail("it needs burst, the time for which senders are on in each period", "add burst, or remove period")
	case burst.Given() && !period.Given():
		burst.Fail("it needs period, the time from one burst to the next", "add period, or remove burst")
	case t.Burst > t.Period:
		burst.Fail("the burst is longer than its period", "use at most "+quantity.FormatDuration(t.Period))
	}
}

// Members returns the hosts of a partition, or all for partition 0. It fails at v if there are none.
type Members func(v schema.Value, partition uint16) []int

// Bind reads the keys that name hosts and partitions, and gives a pattern's hosts their defaults.
func (t *Traffic) Bind(n *Names, members Members) {
	t.keys(n).ReadLate(t.Where)
	if t.File != "" {
		return
	}
	all := members(t.Where.Get("partition"), t.Partition)
	if t.From == nil {
		t.From = all
	}
	if t.To == nil {
		t.To = all
		if t.Pattern == Incast {
			t.To = all[:1]
		}
	}
	if t.Pattern == Hotspot && t.Hot == nil {
		t.Hot = t.To[:1]
	}
	if len(t.To) == 1 {
		t.From = slices.DeleteFunc(slices.Clone(t.From), func(h int) bool { return h == t.To[0] })
	}
	t.checkHosts()
}

func (t *Traffic) checkHosts() {
	if len(t.From) == 0 {
		t.Where.Get("from").Fail(fmt.Sprintf("host %d is the only sender and the only destination", t.To[0]), "change from or to")
	}
	for _, h := range t.From {
		if t.Partnered() && t.Partner(h) == h {
			t.Where.Get("offset").Fail(fmt.Sprintf("with an offset of %d, host %d would send to itself", t.Offset, h),
				fmt.Sprintf("use an offset that is not a multiple of %d, the number of hosts in to", len(t.To)))
		}
	}
	for _, h := range t.Hot {
		if !Has(t.To, h) {
			t.Where.Get("hot").Fail(fmt.Sprintf("host %d is not a destination", h), "choose from "+quantity.FormatHosts(t.To)+", or add it to the entry's to")
		}
	}
}

// UseMPI gives an entry of hosts that run MPI the op that it would use, unless one is chosen.
func (t *Traffic) UseMPI() {
	if t.Pattern != Multicast && !t.Where.Get("op").Chosen() {
		t.Op = Send
	}
}

// Adapt gives the entry the defaults under which adaptive routing loses none of its messages. adaptable says
// that the fabric would let its packets choose their ports, and spans that some message has several packets.
func (t *Traffic) Adapt(adaptable, spans bool) {
	key := t.Where.Get("adaptive")
	t.adaptable = adaptable
	if !adaptable {
		if key.Given() && !t.ByTable {
			key.Warn("it has no effect: the fabric does not route this entry adaptively", "see fabric.adaptive and fabric.adaptive_sls, or remove this key")
		}
		t.ByTable = false
		return
	}
	if spans && !t.ByTable && !t.Where.Get("op").Chosen() {
		t.Op = RDMAWrite
	}
	if !key.Chosen() {
		t.ByTable = spans && !t.Op.Reliable()
	}
}

// Has reports whether an ascending set has a host.
func Has(hosts []int, h int) bool {
	_, found := slices.BinarySearch(hosts, h)
	return found
}

// Partnered reports whether each sender has one fixed partner.
func (t *Traffic) Partnered() bool { return t.Pattern == Shift || t.Pattern == PingPong }

// Partner returns the destination of a sender under shift or ping-pong.
func (t *Traffic) Partner(sender int) int {
	index, member := slices.BinarySearch(t.To, sender)
	if !member {
		index, _ = slices.BinarySearch(t.From, sender)
	}
	n := len(t.To)
	return t.To[((index+t.Offset)%n+n)%n]
}

// Finite reports whether the entry comes to an end by itself.
func (t *Traffic) Finite() bool { return t.Messages != 0 || t.Stop != 0 || t.File != "" }
