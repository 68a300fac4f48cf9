package randscenario

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Fabric returns a scenario of several switches for a seed. Each runs in
// milliseconds. Those on rings with minhop routing may deadlock.
func Fabric(seed uint64) string { return fabric(seed, nil) }

func fabric(seed uint64, impairments *generator) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0xfab)), pools: &generator{Rand: rand.New(rand.NewPCG(seed, 0x9002))}, flooder: -1, impairments: impairments}
	g.later = &generator{Rand: rand.New(rand.NewPCG(seed, 0x5ace))}
	g.choosePools()
	g.cores = &generator{Rand: rand.New(rand.NewPCG(seed, 0xc02e))}
	g.vls = 1 + g.IntN(4)
	shape, ports, tiers, split := g.shape()
	g.spare = ports - g.hosts // chip adds them up
	g.split = split
	g.chip()
	link := g.link()
	for split && (strings.Contains(link, "width: 1x") || strings.Contains(link, "width: 12x")) {
		link = g.link()
	}
	g.line("link: {%s}", link)
	g.line("host: {%s}", g.host())
	if g.chance(4) {
		shape += fmt.Sprintf(", lmc: %d", 1+g.IntN(2))
	}
	partitioned := g.chance(3)
	if partitioned {
		shape += fmt.Sprintf(", partitions: [{name: blue, pkey: 0x10, full: 0-%d, limited: 0-%d}]", g.IntN(g.hosts-1), g.hosts-1-g.IntN(min(2, g.hosts-1)))
	}
	g.line("fabric: {%s}", shape+g.adaptive())
	g.line("tiers:")
	for i, tier := range tiers {
		switch {
		case split && i == 0: // half a port must still hold a packet
			g.line("  leaf: {buffer: {per_vl: %s, egress: 9KiB, vl15: 1KiB}}", g.pick("9KiB 64KiB"))
		case g.chance(2):
			core := g.core()
			g.line("  %s: {%s, pipeline: %s, buffer: {%s}, link: {%s}}", tier, strings.Join(core.keys, ", "), g.pick("0 3 40"), g.buffer()+core.buffer, g.link())
		}
	}
	finite := g.chance(3)
	g.line("traffic:")
	for i := range 1 + g.IntN(3) {
		g.entry(i, finite)
	}
	if partitioned {
		g.line("  - {name: blue, partition: blue, load: 0.3, size: 300B, messages: 20}")
		g.line("packets: [{from: 0, to: 1, pkey: %s, size: 100B, at: 300ns}]", g.pick("0x10 0x8010 0x8020 0x7fff"))
	}
	g.impairedSections(breakable(shape))
	if finite && g.chance(2) {
		g.line("run: {seed: %d}", seed)
	} else {
		g.line("run: {warmup: %dns, duration: %dns, seed: %d}", g.IntN(800), 1000+g.IntN(2500), seed)
	}
	return g.String()
}

// shape returns the keys of a topology, the ports of its chips and its tiers, and sets the hosts.
func (g *generator) shape() (keys string, ports int, tiers []string, split bool) {
	routing := g.pick("ftree ftree updn minhop")
	switch g.IntN(5) {
	case 0:
		g.hosts = 5 + g.IntN(8)
		return fmt.Sprintf("topology: fat-tree, levels: 3, hosts: %d, routing: %s", g.hosts, routing), 4, []string{"leaf", "spine", "core"}, false
	case 1, 2:
		option := g.pick("parallel:1 parallel:2 oversubscription:3 split:true")
		g.hosts = 9 + g.IntN(4)
		keys = fmt.Sprintf("topology: fat-tree, levels: 2, hosts: %d, routing: %s, %s", g.hosts, routing, strings.Replace(option, ":", ": ", 1))
		return keys, 8, []string{"leaf", "spine"}, option == "split:true"
	case 3:
		switches := 3 + g.IntN(4)
		g.hosts = switches + g.IntN(switches)
		return fmt.Sprintf("topology: ring, switches: %d, hosts: %d, routing: %s", switches, g.hosts, g.pick("updn updn minhop")), 4, []string{"leaf"}, false
	}
	var switches, cables []string
	count := 2 + g.IntN(3)
	for s := range count {
		hosts := 1 + g.IntN(3)
		g.hosts, switches = g.hosts+hosts, append(switches, fmt.Sprintf("{name: s%d, hosts: %d}", s, hosts))
		if s > 0 {
			cables = append(cables, fmt.Sprintf("{from: s%d, to: s%d, count: %d, %s}", g.IntN(s), s, 1+g.IntN(2), g.link()))
		}
	}
	if g.chance(2) {
		cables = append(cables, fmt.Sprintf("[s0, s%d]", count-1))
	}
	return fmt.Sprintf("switches: [%s], cables: [%s]", strings.Join(switches, ", "), strings.Join(cables, ", ")), 10, []string{"leaf"}, false
}
