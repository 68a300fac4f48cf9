// Package randscenario writes small, valid, random scenarios for property tests.
package randscenario

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

type generator struct {
	*rand.Rand
	strings.Builder
	hosts, vls int
	spare      int // ports without a cable
	flooder    int // the host that overruns its port, or -1
	directed   bool
	split      bool // so a leaf has more ports than the chip section says

	partitioned bool // the fabric has a partition, blue, that jobs may use

	later *generator // draws of their own, so that a seed keeps its other choices

	cores         *generator // likewise, for the organisations
	datapath, mtu int

	pools                *generator
	portPools, chipPools bool

	impairments *generator // nil for none
	reliable    bool       // some entry is
	adapts      bool       // the fabric routes adaptively

	recovers bool // its aggregation trees survive losses
}

// YAML returns the scenario for a seed. Each runs in a few milliseconds.
func YAML(seed uint64) string { return oneSwitch(seed, nil) }

func oneSwitch(seed uint64, impairments *generator) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0x1bc)), pools: &generator{Rand: rand.New(rand.NewPCG(seed, 0x9001))}, impairments: impairments}
	g.later = &generator{Rand: rand.New(rand.NewPCG(seed, 0x5ace))}
	g.choosePools()
	g.cores = &generator{Rand: rand.New(rand.NewPCG(seed, 0xc02e))}
	g.hosts, g.vls = 2+g.IntN(7), 1+g.IntN(4)
	if g.chance(12) {
		g.vls = 5 + g.IntN(11)
	}
	wide := g.chance(25)
	if wide {
		g.hosts = 65 + g.IntN(8)
	}
	g.directed = Directed(seed)
	if g.directed {
		g.spare = g.IntN(3)
	}
	g.chip()
	g.line("link: {%s}", g.link())
	g.line("host: {%s}", g.host())
	g.exceptions()
	g.flooder = -1
	if g.directed && g.chance(2) {
		g.flooder = g.IntN(g.hosts)
		g.line("  - {hosts: %d, speed: NDR, width: 12x, buffer: {per_vl: 4352B}, credit_update: {keep_alive: %s}}",
			g.flooder, g.later.pick("1ns 150ns 2us"))
	}
	finite := g.chance(3)
	g.line("traffic:")
	for i := range 1 + g.IntN(4) {
		g.entry(i, finite)
	}
	if g.directed {
		g.packets()
	}
	g.impairedSections("", "switch0")
	switch {
	case finite && !wide && g.chance(2):
		g.line("run: {seed: %d}", seed)
	case wide:
		g.line("run: {warmup: 200ns, duration: 600ns, seed: %d}", seed)
	default:
		g.line("run: {warmup: %dns, duration: %dns, seed: %d}", g.IntN(1500), 1000+g.IntN(4000), seed)
	}
	return g.String()
}

func (g *generator) line(format string, args ...any) { fmt.Fprintf(g, format+"\n", args...) }

// chance is true one time in n.
func (g *generator) chance(n int) bool { return g.IntN(n) == 0 }

// pick returns one of the words.
func (g *generator) pick(words string) string {
	choices := strings.Fields(words)
	return choices[g.IntN(len(choices))]
}

func (g *generator) among(choices ...int) int { return choices[g.IntN(len(choices))] }

func (g *generator) chip() {
	g.line("chip:")
	g.line("  preset: %s", g.pick("edr36 hdr40 ndr64 ndr64"))
	g.line("  ports: %d", g.hosts+g.spare)
	g.line("  clock: %s", g.pick("1GHz 1GHz 1GHz 250MHz 625MHz 1333MHz"))
	g.datapath, g.mtu = g.among(13, 16, 25, 32, 50, 64, 64, 200), g.among(256, 1024, 2048, 4096)
	g.line("  datapath: %dB", g.datapath)
	g.line("  vls: %d", g.vls)
	g.line("  mtu: %d", g.mtu)
	g.line("  forwarding: %s", g.pick("cut-through cut-through store-and-forward"))
	g.line("  queueing: %s", g.pick("voq voq fifo"))
	core := g.core()
	allocation := []string{"allocator: " + g.pick("islip pim wavefront oldest-first"), fmt.Sprint("iterations: ", 1+g.IntN(4)), "read_ports: " + g.pick("1 1 1 2 3")}
	if core.crossbar {
		core.keys = append(core.keys, allocation...)
	}
	g.line("  %s", strings.Join(core.keys, "\n  "))
	g.line("  pipeline: %s", g.pick("0 1 7 40"))
	g.line("  buffer: {%s}", g.buffer()+g.chipPool()+core.buffer)
	g.line("  vlarb: {%s}", g.vlarb())
	g.lifetimes()
	g.pairTables()
}

// pairTables gives some inputs SL-to-VL tables of their own.
func (g *generator) pairTables() {
	r := g.later
	if !r.chance(3) {
		return
	}
	g.line("  sl2vl_by_input:")
	for range 1 + r.IntN(3) {
		g.line("    - {in: %q, out: %q, sl2vl: [%s]}", r.pick("1 2 0,2 1,3 2-4"), r.pick("all all 1-2 3-8"), r.vlTable(g.vls))
	}
}

// vlTable returns 16 VLs, of which a few may drop their SL.
func (g *generator) vlTable(vls int) string {
	var table []string
	for range 16 {
		vl := g.IntN(vls)
		if g.chance(30) {
			vl = 15
		}
		table = append(table, fmt.Sprint(vl))
	}
	return strings.Join(table, ", ")
}

func (g *generator) buffer() string {
	return fmt.Sprintf("per_vl: %s, egress: %s, vl15: %s",
		g.pick("4352B 9000B 16KiB 64KiB 200KiB"), g.pick("4200B 4352B 9KiB 16KiB"), g.pick("320B 1KiB")) + g.portPool()
}

func (g *generator) vlarb() string {
	var high, low []string
	add := func(table *[]string, vl int) {
		*table = append(*table, fmt.Sprintf("%d:%s", vl, g.pick("1 3 16 64 192 255")))
	}
	for _, vl := range g.Perm(g.vls) {
		if g.chance(3) {
			add(&high, vl)
		} else {
			add(&low, vl)
		}
	}
	for range 1 + g.IntN(2) {
		add(&low, g.IntN(g.vls))
	}
	return fmt.Sprintf("high: %q, low: %q, high_limit: %s", strings.Join(high, ","), strings.Join(low, ","), g.pick("0 0 1 3 255"))
}

func (g *generator) link() string {
	speed := g.pick("QDR FDR EDR HDR NDR NDR NDR XDR")
	errors, keepAlive := g.errors(speed)
	return fmt.Sprintf(
		"speed: %s, width: %s, length: %s, medium: %s, phy_latency: %s, framing: %s, packet_spacing: %s, credit_block: %s, "+
			"credit_update: {blocks: %s, timeout: %s%s}%s",
		speed, g.pick("1x 2x 4x 4x 4x 4x 12x"), g.pick("0m 1m 2m 7.3m 30m 120m"),
		g.pick("copper fibre"), g.pick("0ns 5.5ns 30ns"), g.pick("2B 2B 0B 11B"), g.later.pick("auto auto auto none 70B 256B"), g.pick("64B 64B 64B 256B"),
		g.pick("4 16 16 100"), g.pick("0ns 10ns 50ns 400ns"), keepAlive, errors)
}

func (g *generator) host() string {
	return g.withhold() + fmt.Sprintf("latency: %s, buffer: %s, drain: %s",
		g.pick("0ns 0ns 33.3ns"), g.pick("4352B 16KiB 128KiB 128KiB 256KiB"), g.pick("link link link 40Gb/s 130Gb/s"))
}

func (g *generator) exceptions() {
	if !g.directed && g.chance(2) {
		return
	}
	g.line("links:")
	if g.directed {
		g.line("  - {hosts: %d, mtu: %s, sl2vl: %s}", g.IntN(g.hosts), g.pick("256 256 512 4096"), g.pick("null [0,0,15]"))
	}
	for range 1 + g.IntN(3) {
		sl2vl := g.vlTable(g.vls)
		g.line("  - {hosts: %d, %s, buffer: {%s}, vlarb: {%s}, sl2vl: [%s], host: {%s}}",
			g.IntN(g.hosts), g.link(), g.buffer(), g.vlarb(), sl2vl, g.host())
	}
}

func (g *generator) entry(i int, finite bool) {
	pattern := g.pick("uniform uniform uniform shift permutation incast incast hotspot all-to-all multicast ping-pong")
	keys := []string{fmt.Sprintf("name: t%d, pattern: %s, sl: %d", i, pattern, g.IntN(16))}
	add := func(format string, args ...any) { keys = append(keys, fmt.Sprintf(format, args...)) }
	op := "ud-send"
	if pattern != "multicast" {
		op = g.pick("uc-send uc-send uc-send uc-send uc-send ud-send ud-send smp")
	}
	add("op: %s", g.reliableOp(op, pattern))
	if op != "smp" {
		add("size: %s", g.pick("0B 1B 36B 228B 1000B 4096B 4096B 10000B {36B:3,4096B:1}"))
	}
	if g.adapts && g.impairments.chance(2) {
		add("adaptive: true")
	}
	load := g.pick("0.05 0.3 0.6 0.9 1 1 1")
	add("load: %s", load)
	if load != "1" {
		add("arrivals: %s", g.pick("poisson poisson constant bursty"))
	}
	if pattern == "all-to-all" && i%2 == 1 {
		add("in_step: true")
	}
	if pattern != "ping-pong" && g.chance(4) {
		add("qps: %d", 2+g.IntN(3))
	}
	if pattern != "permutation" && g.chance(3) {
		add("from: %d", 1+g.IntN(g.hosts-1))
	}
	if finite {
		add("messages: %d", 1+g.IntN(6))
	}
	if g.chance(4) {
		add("start: %dns", g.IntN(700))
	}
	if g.chance(6) {
		add("period: 900ns, burst: 400ns")
	}
	g.line("  - {%s}", strings.NewReplacer(":3,", ": 3, ", ":1}", ": 1}").Replace(strings.Join(keys, ", ")))
}
