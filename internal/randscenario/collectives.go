package randscenario

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Collectives returns a scenario of one to four jobs on aggregation trees, on one chip or a fabric, mostly with
// few slots and beside other traffic on their VLs. For every third seed it is impaired, and its jobs may never finish.
func Collectives(seed uint64) string { return collectives(seed, false) }

// RecoveringCollectives is like Collectives, but always impaired, and its trees soon resume after a loss.
func RecoveringCollectives(seed uint64) string { return collectives(3*seed+2, true) }

func collectives(seed uint64, recovers bool) string {
	stream := func(n uint64) *generator { return &generator{Rand: rand.New(rand.NewPCG(seed, 0xa66+n))} }
	g := stream(0)
	g.later, g.cores, g.pools = stream(1), stream(2), stream(3)
	if seed%3 == 2 {
		g.impairments = stream(4)
	}
	g.recovers = recovers
	g.choosePools()
	g.vls, g.datapath, g.mtu = 2+g.IntN(2), g.among(13, 32, 50, 64, 200), g.among(256, 256, 1024)
	jobs := 1 + g.IntN(4)
	trunks, switches := g.aggregatingFabric(jobs)
	if !g.chance(5) {
		g.line("traffic:")
		for i := range 1 + g.IntN(3) {
			g.background(i)
		}
	}
	g.line("collectives:")
	for range jobs {
		g.job()
	}
	g.impairedSections(trunks, switches)
	slowCables := strings.Contains(g.String(), "cables:") // they may take a millisecond to finish
	if g.impairments == nil && !slowCables && g.chance(3) {
		g.line("run: {seed: %d}", seed)
	} else {
		g.line("run: {warmup: %dns, duration: %dns, seed: %d}", g.IntN(800), 1500+g.IntN(2000), seed)
	}
	return g.String()
}

// aggregatingFabric writes the chips, links and hosts, and returns what breakable does.
func (g *generator) aggregatingFabric(jobs int) (trunks, switches string) {
	if g.chance(2) {
		g.hosts = 3 + g.IntN(6)
		g.aggregatingChip(jobs)
		g.line("link: {%s}\nhost: {%s}", g.shortLink(), g.smallHost())
		g.line("links: [{hosts: %d, %s, host: {%s}}]", g.IntN(g.hosts), g.shortLink(), g.smallHost())
		return "", "switch0"
	}
	shape, ports, tiers, split := g.shape()
	for split {
		g.hosts = 0
		shape, ports, tiers, split = g.shape()
	}
	g.spare = ports - g.hosts
	g.aggregatingChip(jobs)
	g.line("link: {%s}\nhost: {%s}", g.shortLink(), g.smallHost())
	if !strings.Contains(shape, "minhop") { // a choice among its paths could add a credit loop
		shape += g.adaptive()
	}
	g.line("fabric: {%s, partitions: [{name: blue, pkey: 0x10, full: 0-%d}]}", shape, g.hosts-1)
	if g.chance(2) {
		core := g.core()
		g.line("tiers: {%s: {%s, buffer: {%s}, link: {%s}}}", tiers[g.IntN(len(tiers))], strings.Join(core.keys, ", "), g.smallBuffer()+core.buffer, g.shortLink())
	}
	g.partitioned = true
	return breakable(shape)
}

func (g *generator) aggregatingChip(jobs int) {
	ports, core := g.hosts+g.spare, g.core()
	if core.crossbar {
		core.keys = append(core.keys, "allocator: "+g.pick("islip pim wavefront oldest-first"), "read_ports: "+g.pick("1 1 2"))
	}
	g.line("chip:\n  ports: %d\n  datapath: %dB\n  vls: %d\n  mtu: %d", ports, g.datapath, g.vls, g.mtu)
	g.line("  clock: %s\n  pipeline: %s", g.pick("1GHz 1GHz 625MHz"), g.pick("0 1 7 40"))
	g.line("  forwarding: %s\n  queueing: %s", g.pick("cut-through cut-through store-and-forward"), g.pick("voq voq fifo"))
	g.line("  %s", strings.Join(core.keys, "\n  "))
	g.line("  buffer: {%s}\n  vlarb: {%s}", g.smallBuffer()+g.chipPool()+core.buffer, g.vlarb())
	if g.chance(4) {
		g.line("  sl2vl_by_input: [{in: 0, sl2vl: [1, 0, %d]}]", g.vls-1)
	}
	if t := g.impairments; g.impaired(2) {
		g.line("  lifetimes: {switch: %s, head_of_queue: %s, stall_count: %s}", t.pick("never 25ns 60ns 150ns"), t.pick("never 30ns 400ns"), t.pick("0 1 7"))
	}
	segments := g.among(1, 1, 1, 2, 10) * 2 * jobs // for each port; its part may be halved, and then divided among the jobs
	g.line("  sharp: {memory: %dB, outstanding: %d, streaming_trees: %s, width: %s, latency: %s, payload: %dB, retry_delay: %dns}",
		ports*segments*g.mtu, jobs*g.among(1, 2, 3, 32), g.pick("1 2 2 64"), g.pick("auto auto 1B 3B 16B 4KiB"), g.pick("0 1 5 50 50 1100"), g.among(16, 64, 128), 10+30*g.hosts*(jobs-1))
}

// smallBuffer returns sizes that hold one of the longest packets, or a few.
func (g *generator) smallBuffer() string {
	longest := g.mtu + 256
	return fmt.Sprintf("per_vl: %dB, egress: %dB", longest*g.among(1, 2, 8), longest*g.among(1, 1, 2, 8)) + g.portPool()
}

func (g *generator) smallHost() string {
	return fmt.Sprintf("adapter: ideal, latency: %s, buffer: %s, drain: %s", g.pick("0ns 0ns 33.3ns"), g.pick("1280B 4KiB 128KiB"), g.pick("link link 40Gb/s"))
}

// shortLink is quick enough for a job to finish within microseconds.
func (g *generator) shortLink() string {
	speed := g.pick("FDR EDR EDR NDR NDR XDR")
	errors, keepAlive := g.errors(speed)
	return fmt.Sprintf("speed: %s, length: %s, phy_latency: %s, packet_spacing: %s, credit_update: {timeout: %s%s}%s",
		speed, g.pick("0m 2m 7.3m"), g.pick("0ns 5.5ns"), g.pick("auto auto none 256B"), g.pick("0ns 10ns 50ns"), keepAlive, errors)
}

func (g *generator) background(i int) {
	g.line("  - {name: t%d, pattern: %s, op: ud-send, sl: %d, size: %s, load: %s, messages: %d}",
		i, g.pick("uniform uniform incast hotspot multicast"), g.IntN(2), g.pick("0B 36B 228B 256B"), g.pick("0.3 1 1"), g.among(5, 40, 150))
}

func (g *generator) job() {
	members := g.Perm(g.hosts)[:2+g.IntN(g.hosts-1)]
	op, sl := g.pick("allreduce allreduce reduce reduce-scatter allgather broadcast barrier"), g.IntN(2)
	keys := []string{fmt.Sprintf("op: %s, hosts: %s, sl: %d, down_sl: %d", op, strings.ReplaceAll(fmt.Sprint(members), " ", ", "), sl, 1-sl)}
	add := func(format string, args ...any) { keys = append(keys, fmt.Sprintf(format, args...)) }
	switch streams := g.chance(2); {
	case streams && g.recovers:
		add("algorithm: sharp-sat")
	case streams:
		add("algorithm: sharp-sat, when_locked: %s", g.pick("wait wait fall-back"))
	default:
		add("algorithm: sharp-llt, results: %s", g.pick("tree tree multicast"))
	}
	if !g.recovers {
		add("transport: unreliable")
	}
	if op == "reduce" || op == "broadcast" {
		add("root: %d", members[0])
	}
	if op != "barrier" {
		add("%s", g.vector(op, len(members)))
	}
	add("start: %dns, skew: %s, repeat: %d", g.among(0, 0, 300, 700), g.pick("0ns 0ns 200ns"), g.among(1, 1, 2, 4))
	if g.chance(4) {
		add("stragglers: {hosts: %d, delay: 400ns}", members[1])
	}
	if g.partitioned && g.chance(3) {
		add("partition: blue")
	}
	g.line("  - {%s}", strings.Join(keys, ", "))
}

// vector returns the keys of a job's data.
func (g *generator) vector(op string, hosts int) string {
	types := strings.Fields("int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 float64")
	sizes := []int{1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8}
	t, operators := g.IntN(len(types)), "sum sum min max minloc maxloc"
	if !strings.Contains(types[t], "float") {
		operators += " and or xor"
	}
	keys, element := "dtype: "+types[t], sizes[t]
	if !slices.Contains([]string{"allgather", "broadcast"}, op) {
		operator := g.pick(operators)
		keys += ", reduce: " + operator
		if strings.HasSuffix(operator, "loc") {
			element = 2 * max(element, 4)
		}
	}
	elements := 1 + g.IntN(g.among(16, 600, 3000))/element
	switch op {
	case "allgather":
		elements = 1 + elements/hosts
	case "reduce-scatter":
		elements += hosts - elements%hosts
	}
	return fmt.Sprintf("%s, size: %dB", keys, elements*element)
}
