package randscenario

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// hostsGenerator writes scenarios in which the hosts' adapters and software matter.
type hostsGenerator struct {
	generator
	tb    testing.TB
	dir   string
	lossy bool // so all its work is reliable
}

// Hosts returns a scenario of real adapters, with traffic, collectives and workloads. Odd seeds lose packets.
// All its finite work can finish, unless it has a duration or "retries: 0". The files that it names last as long as the test.
// registered is the name of a workload.Workload that some entries run, or "".
func Hosts(tb testing.TB, seed uint64, registered string) string {
	tb.Helper()
	g := &hostsGenerator{generator: generator{Rand: rand.New(rand.NewPCG(seed, 0x4057))}, tb: tb, dir: tb.TempDir(), lossy: seed%2 == 1}
	g.network()
	kinds := 1 + g.IntN(7)
	if kinds&1 != 0 {
		g.line("traffic:")
		for i := range 1 + g.IntN(3) {
			g.postedEntry(i, registered)
		}
		if kinds != 1 && g.chance(3) {
			g.line("  - {name: endless, op: send, from: 0-2, load: 0.05, size: 300B}")
		}
	}
	if kinds&2 != 0 {
		g.line("collectives:")
		for range 1 + g.IntN(2) {
			g.collective()
		}
	}
	if kinds&4 != 0 {
		g.line("workloads:")
		for i := range 1 + g.IntN(2) {
			g.workload(i)
		}
	}
	if !g.lossy && g.chance(5) {
		g.line("packets: [{from: 0, to: 1, size: 200B, at: 300ns}, {from: 0, to: 2, size: 200B, at: 300ns}]")
	}
	if g.chance(4) {
		g.line("run: {warmup: %dns, duration: %dns, seed: %d}", g.IntN(800), 1500+g.IntN(3000), seed)
	} else {
		g.line("run: {duration: until-done, seed: %d}", seed)
	}
	return g.String()
}

func (g *hostsGenerator) file(name, text string) string {
	path := filepath.Join(g.dir, name)
	require.NoError(g.tb, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (g *hostsGenerator) network() {
	g.hosts = 5 + g.IntN(4)
	ports, topology, adapts := g.hosts, "single", false
	if !g.chance(4) {
		ports, topology, adapts = 4, "fat-tree, levels: 2, lmc: "+g.pick("0 0 1"), g.chance(2)
	}
	g.line("chip: {ports: %d, clock: %s, vls: 2, mtu: %s, pipeline: %s, buffer: {per_vl: %s}, sharp: {streaming_trees: %s, latency: 7}}",
		ports, g.pick("1GHz 625MHz 250MHz"), g.pick("256 1024"), g.pick("0 7"), g.pick("3KiB 32KiB"), g.pick("1 64"))
	g.line("fabric: {topology: %s, hosts: %d, adaptive: %t}", topology, g.hosts, adapts)
	errors := ""
	if g.lossy && g.chance(2) {
		errors = ", ber: 1e-6, fec: none, credit_update: {keep_alive: 100ns}"
	}
	g.line("link: {speed: %s, length: %s, phy_latency: 5.5ns%s}", g.pick("FDR EDR EDR"), g.pick("0m 7.3m"), errors)
	g.line("host: {%s}", g.realHost())
	if g.chance(2) {
		g.line("links: [{hosts: %d, host: {%s}}]", g.IntN(g.hosts), g.realHost())
	}
	if g.chance(3) {
		g.line("congestion_control: {enabled: true, threshold: 15, least_step: 0, marking_rate: 0, ccti_timer: 1, control: %s}", g.pick("qp sl"))
	}
	if !g.lossy { // the reference model would go through every cycle of the default
		g.line("reliable: {timeout: 60us}")
	} else {
		g.line("reliable: {timeout: 4us, retries: %s, ack_every: %s, window: %s}", g.pick("0 7 7"), g.pick("1 16"), g.pick("4 4096"))
		at, host := g.IntN(1500), g.IntN(g.hosts)
		g.line("subnet_manager: {sweep_delay: 100ns}")
		g.line("events: [{at: %dns, link_down: %d}, {at: %dns, link_up: %[2]d}]", at, host, at+50+g.IntN(800))
	}
}

// realHost has round times half of the time, so that events coincide.
func (g *hostsGenerator) realHost() string {
	time := func() string { return g.pick("0ns 0ns 8ns 40ns 13.37ns 101.1ns") }
	rate := func() string { return g.pick("unlimited unlimited 32Gb/s 77Gb/s") }
	return fmt.Sprintf("latency: %s, software: %s, adapter: {preset: ideal, post: %s, latency: %s, fetch: %s, inline: %s, fragment: 512B, fragment_rate: %s, "+
		"pcie: %s, message_rate: %s, eager: %s, copy: %s, reduce: {mpi: %s, verbs: %s}, collective_start: %s, mpi_post: %s, complete: %s}",
		time(), g.pick("verbs mpi"), time(), time(), time(), g.pick("0B 220B"), rate(),
		rate(), g.pick("unlimited 3e7"), g.pick("0B 100B 1KiB"), rate(), rate(), rate(), time(), time(), time())
}

func (g *hostsGenerator) postedEntry(i int, registered string) {
	op := g.pick("send rdma-write rdma-read uc-send ud-send")
	if g.lossy {
		op = g.pick("send send rdma-write rdma-read")
	}
	var keys string
	switch pattern := g.pick("uniform shift permutation incast hotspot all-to-all multicast ping-pong flows flows registered registered"); {
	case pattern == "flows":
		keys, op = fmt.Sprintf("flows: %q, qps: %s", g.file(fmt.Sprint(i, ".csv"), g.flows()), g.pick("unlimited 1")), strings.NewReplacer("ud-", "uc-", "read", "write").Replace(op)
	case pattern == "registered" && registered != "":
		keys = "workload: " + registered
	default:
		switch {
		case pattern == "registered", pattern == "multicast" && g.lossy:
			pattern = "uniform"
		case pattern == "multicast":
			op = "ud-send"
		case pattern == "ping-pong":
			op = strings.Replace(op, "read", "write", 1)
		}
		keys = fmt.Sprintf("pattern: %s, size: %s, load: %s, messages: %d", pattern, g.pick("0B 36B 228B 1500B 5000B"), g.pick("0.2 1 1"), g.among(1, 3, 9))
		if pattern != "ping-pong" && g.chance(3) {
			keys += ", qps: 2"
		}
		if pattern == "shift" && g.chance(2) { // more than may be unsent at once
			keys = "pattern: shift, from: 1, size: 120B, load: 1, messages: 200"
		}
	}
	g.line("  - {name: t%d, op: %s, sl: %d, start: %s, %s}", i, op, g.IntN(2), g.pick("0ns 0ns 333ns"), keys)
}

func (g *hostsGenerator) flows() string {
	text := "id,start_ns,source,destination,size,depends_on\n"
	for i := range 3 + g.IntN(12) {
		from, after := g.IntN(g.hosts), ""
		if i > 0 && !g.chance(3) {
			after = fmt.Sprint(g.IntN(i))
		}
		text += fmt.Sprintf("%d,%d,%d,%d,%d,%s\n", i, g.among(0, 0, 500), from, (from+1+g.IntN(g.hosts-1))%g.hosts, g.IntN(3000), after)
	}
	return text
}

// placement returns the keys that put so many ranks on hosts.
func (g *hostsGenerator) placement(ranks int) string {
	hosts := strings.ReplaceAll(fmt.Sprint(g.Perm(g.hosts)[:ranks]), " ", ", ")
	return fmt.Sprintf(g.pick("placement:%s hosts:%s hosts:%s,placement:random"), hosts)
}

func spaced(keys string) string { return strings.ReplaceAll(keys, ":", ": ") }

func (g *hostsGenerator) collective() {
	ranks, op := 2+g.IntN(g.hosts-1), g.pick("allreduce allreduce reduce reduce-scatter allgather broadcast barrier alltoall")
	algorithms := "ring recursive-doubling"
	switch op {
	case "reduce-scatter", "allgather":
		algorithms = "ring"
	case "barrier":
		algorithms = "recursive-doubling"
	}
	if op == "alltoall" {
		algorithms = "pairwise"
	} else if !g.lossy && g.chance(3) {
		algorithms = "sharp-llt sharp-sat,when_locked:fall-back sharp-sat,when_locked:wait"
	}
	keys := spaced(g.placement(ranks) + ", algorithm:" + g.pick(algorithms))
	if !g.lossy && g.chance(4) {
		keys += ", transport: unreliable"
	}
	switch {
	case op == "barrier":
	case ranks <= 3 && g.chance(2): // it has several slices
		keys += fmt.Sprintf(", size: %dKiB", 66*ranks)
	case op == "alltoall":
		keys += ", " + fmt.Sprintf("size: %dB", 4*ranks*(1+g.IntN(200)))
	default:
		keys += ", " + g.vector(op, ranks)
	}
	g.line("  - {op: %s, %s, start: %s, skew: %s, overhead: %s, repeat: %d, data: real}",
		op, keys, g.pick("0ns 0ns 300.5ns"), g.pick("0ns 0ns 200ns"), g.pick("0ns 0ns 21ns"), g.among(1, 1, 2))
}

func (g *hostsGenerator) workload(i int) {
	var keys string
	ranks := 1 + g.IntN(g.hosts)
	if g.chance(2) {
		keys = fmt.Sprintf("goal: %q", g.file(fmt.Sprint(i, ".goal"), GOAL(g.Uint64(), ranks)))
	} else {
		tensor, pipeline := g.among(1, 2), g.among(1, 2)
		data := 1 + g.IntN(g.hosts/(tensor*pipeline))
		ranks = data * tensor * pipeline
		keys = fmt.Sprintf("llm: {layers: 2, hidden: %d, sequence: 8, microbatches: %d, data: %d, tensor: %d, pipeline: %d, experts: %d, sharding: %s, overlap: %t, tflops: %s}",
			g.among(4, 8, 32), 1+g.IntN(2), data, tensor, pipeline, g.among(1, data), g.pick("none full"), g.chance(2), g.pick("off 1"))
	}
	algorithm := g.pick("ring recursive-doubling")
	if !g.lossy && g.chance(2) {
		algorithm = "sharp"
	}
	g.line("  - {name: w%d, %s, %s, algorithm: %s, start: %s, server: {ranks: %d, rate: 400Gb/s, latency: %s}}",
		i, keys, spaced(g.placement(ranks)), algorithm, g.pick("0ns 0ns 777.7ns"), g.among(1, 1, 2, 3), g.pick("100ns 133.3ns"))
}
