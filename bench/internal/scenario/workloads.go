package scenario

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/graph/llm"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// Workload is an entry of the workloads list. Its table of keys says what the fields mean.
type Workload struct {
	Name string

	// It has one of these.
	GOAL, Chakra string // absolute
	IsLLM        bool
	LLM          llm.Config
	Groups       string // of a Chakra trace

	Hosts     []int
	Placement RankPlacement
	Server    Server
	Partition uint16 // 0 if none was given

	Algorithm  collective.Algorithm
	SL, DownSL units.SL
	Start      units.Duration

	Where schema.Value
}

// Server is the ranks that share a link outside the fabric.
type Server struct {
	Ranks   int
	Rate    units.Rate
	Latency units.Duration
}

func (w *Workload) keys(n *Names) schema.Keys {
	return schema.Keys{
		schema.Name(&w.Name),
		schema.Of("goal", &w.GOAL, schema.File("give the path of a GOAL file"), "A file of [GOAL text](workload-files.md#goal)").Otherwise("None").Optional(),
		schema.Of("chakra", &w.Chakra, schema.File("give what the files' names begin with"),
			"A [Chakra trace](workload-files.md#chakra): `step` stands for `step.0.et`, `step.1.et` and so on").Otherwise("None").Optional(),
		schema.Of("groups", &w.Groups, schema.File("give the path of a JSON file"), "A JSON file of the trace's process groups").
			Otherwise("Those in the trace").Only("chakra", func() bool { return w.Chakra != "" }).Optional(),
		schema.Section("llm", "One training step of a large language model", llmKeys(&w.LLM)).Shown(func() bool { return w.IsLLM }),
		schema.Of("hosts", &w.Hosts, n.hostSet(), "The hosts that it may take, one for each rank").Otherwise("All that no earlier workload has taken, or the partition's"),
		w.Placement.key(n),
		schema.Section("server", "The link inside each server", schema.Keys{
			schema.Of("ranks", &w.Server.Ranks, schema.Count(1, 1024), "So many ranks in a row share a server, and send to each other on its link").Otherwise("1, or `llm.tensor`"),
			schema.Of("rate", &w.Server.Rate, drainRate(), "At which each rank sends on that link").Default("3600Gb/s"),
			schema.Of("latency", &w.Server.Latency, schema.Time(100*units.Nanosecond, units.Millisecond), "Of a message on it").Default("1us"),
		}),
		schema.Of("partition", &w.Partition, n.partition(), "A name or a P_Key. Every host must be a full member").Otherwise("The default partition").Optional(),
		schema.Of("algorithm", &w.Algorithm, schema.Choice(collective.Ring, collective.RecursiveDoubling, EitherTree),
			"For [its collectives](workloads.md#collectives), where it can do them").Default("ring"),
		schema.Of("sl", &w.SL, serviceLevel, "The SL of the packets that hosts send"),
		schema.Of("down_sl", &w.DownSL, serviceLevel, "The SL of a tree's results").
			Otherwise("`sl` + 1, or 0 after 15").Only("algorithm sharp", func() bool { return w.Algorithm == EitherTree }),
		schema.Of("start", &w.Start, anyTime, "From time zero"),
	}
}

func readWorkloads(list schema.Value, s *Scenario) []Workload {
	refuseBlank(list, "add one, or remove the key")
	return schema.Entries(list, func(v schema.Value, name string) Workload {
		if len(s.Packets) > 0 && name == PacketsName || slices.ContainsFunc(s.Traffic, func(t Traffic) bool { return t.Name == name }) ||
			slices.ContainsFunc(s.Collectives, func(c Collective) bool { return c.Name == name }) {
			v.Get("name").Fail("a traffic entry or a collective is also named "+quantity.Quote(name), "give each a name of its own")
		}
		if kinds := slices.DeleteFunc([]string{"goal", "chakra", "llm"}, func(key string) bool { return !v.Get(key).Given() }); len(kinds) != 1 {
			v.Fail(fmt.Sprintf("it has %d of the keys goal, chakra and llm", len(kinds)), "give exactly one, as in goal: app.goal or llm: {data: 8}")
		}
		w := Workload{Name: name, IsLLM: v.Get("llm").Given(), Server: Server{Ranks: 1}, Where: v}
		w.keys(nil).Read(v)
		unlessGiven(v.Get("down_sl"), &w.DownSL, (w.SL+1)%ServiceLevels)
		if w.IsLLM {
			unlessGiven(v.Get("server.ranks"), &w.Server.Ranks, w.LLM.Tensor)
		}
		return w
	})
}

// Bind reads the keys that name hosts and partitions. It leaves Hosts nil unless they are given or listed.
func (w *Workload) Bind(n *Names) {
	w.keys(n).ReadLate(w.Where)
	w.Placement.bind(w.Where, &w.Hosts)
}
