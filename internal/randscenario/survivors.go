package randscenario

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Survivors returns a scenario of jobs on aggregation trees that meet failures, bit errors or lifetimes, and must all
// finish: whatever cuts a host off ends again. For every third seed one of them is a workload.
func Survivors(seed uint64) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0x5afe)), recovers: true}
	shape, spines := "topology: fat-tree, hosts: 8, levels: 2", 2
	g.hosts = 8
	switch g.IntN(5) {
	case 0:
		shape, spines, g.hosts = "topology: single", 0, 4
	case 1:
		shape, g.hosts = "topology: fat-tree, hosts: 12, levels: 3", 12
	case 2: // where a new tree adds in another order
		shape, spines = "switches: [{name: a, hosts: 2}, {name: b, hosts: 2}, {name: c, hosts: 2}, {name: d, hosts: 2}], "+
			"cables: [{from: a, to: b}, {from: b, to: c}, {from: c, to: d}, {from: d, to: a}]", 0
	}
	hazards := 1 + g.IntN(7)
	lifetimes := "never"
	if hazards&4 != 0 {
		lifetimes = "400ns"
	}
	g.line("chip: {preset: %s, ports: 4, mtu: 1024, buffer: {per_vl: %s}, lifetimes: {head_of_queue: %s},", g.pick("hdr40 ndr64"), g.pick("4KiB 32KiB"), lifetimes)
	g.line("  sharp: {memory: %s, payload: 256B, retry_delay: %s}}", g.pick("64KiB 512KiB"), g.pick("100ns 700ns 2us"))
	g.line("fabric: {%s}\nhost: {buffer: 4KiB, adapter: %s}", shape, []string{"ideal", "{post: 20ns, latency: 100ns}"}[g.IntN(2)])
	if hazards&2 != 0 {
		g.line("link: {fec: none, ber: %s}", g.pick("1e-7 1e-6"))
	}
	var events []string
	spell := func(begin, end, target string, mayLast bool) {
		at := g.IntN(2500)
		events = append(events, fmt.Sprintf("{at: %dns, %s: %s}", at, begin, target))
		if !mayLast || g.chance(2) {
			events = append(events, fmt.Sprintf("{at: %dns, %s: %s}", at+1+g.IntN(3000), end, target))
		}
	}
	if hazards&1 != 0 && spines > 0 {
		for i, spine := range g.Perm(spines)[:1+g.IntN(spines)] {
			spell("switch_down", "switch_up", fmt.Sprint("spine", spine), i == 0)
		}
	}
	if hazards&1 != 0 && strings.Contains(shape, "cables") {
		spell("link_down", "link_up", g.pick("a/3 a/4 c/3 c/4"), true)
	}
	if hazards&1 != 0 && (spines == 0 || g.chance(2)) {
		spell("link_down", "link_up", fmt.Sprint("host", g.IntN(g.hosts)), false)
	}
	if hazards&4 != 0 {
		spell("host_stall", "host_resume", fmt.Sprint(g.IntN(g.hosts)), false)
	}
	if events != nil {
		g.line("events: [%s]\nsubnet_manager: {sweep_delay: %s, takeover_delay: 1us}", strings.Join(events, ", "), g.pick("0ns 300ns 3us"))
	}
	g.line("collectives:")
	for range 1 + g.IntN(3) {
		g.survivor()
	}
	if seed%3 == 0 {
		g.line("reliable: {timeout: 10us}")
		g.line("workloads: [{algorithm: sharp, llm: {layers: 2, hidden: %s, sequence: 8, tflops: 1, data: %d, tensor: 2, sharding: %s}, server: {ranks: %s}}]",
			g.pick("16 64"), g.hosts/2, g.pick("none full"), g.pick("1 2"))
	}
	g.line("run: {seed: %d}", seed)
	return g.String()
}

func (g *generator) survivor() {
	members := g.Perm(g.hosts)[:2+g.IntN(g.hosts-1)]
	op := g.pick("allreduce allreduce allreduce reduce reduce-scatter allgather broadcast barrier")
	keys := fmt.Sprintf("op: %s, hosts: %s, repeat: %d, skew: %s, algorithm: %s", op, strings.ReplaceAll(fmt.Sprint(members), " ", ", "),
		g.among(1, 3, 8), g.pick("0ns 300ns"), []string{"sharp-sat", "sharp-sat", "sharp-llt", "sharp-llt, results: multicast"}[g.IntN(4)])
	switch size := 4 * (1 + g.IntN(g.among(20, 800))); op {
	case "barrier":
	case "allgather":
		keys += fmt.Sprintf(", size: %dB", size)
	default:
		keys += fmt.Sprintf(", size: %dB", size*len(members))
	}
	g.line("  - {%s}", keys)
}
