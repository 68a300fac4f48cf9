package analysis_test

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
)

// dice draws the parts of a scenario.
type dice struct{ *rand.Rand }

func (d dice) oneOf(choices ...string) string { return choices[d.IntN(len(choices))] }

// sometimes returns a key and one of its values with a probability, and otherwise nothing.
func (d dice) sometimes(chance float64, key string, values ...string) string {
	if d.Float64() >= chance {
		return ""
	}
	return key + ": " + d.oneOf(values...) + ", "
}

// between returns a number with its unit.
func (d dice) between(least, most int, unit string) string {
	return fmt.Sprint(least+d.IntN(most-least+1), unit)
}

// strainedScenario draws a small chip or fabric in which several resources may be short at once.
func strainedScenario(seed uint64) string {
	d := dice{rand.New(rand.NewPCG(seed, 13))}
	hosts, fabric, adaptive := 4+d.IntN(7), "", false
	ports := hosts
	switch d.IntN(9) {
	case 0:
		hosts, ports, adaptive = 8, 4, d.IntN(3) == 0
		fabric = fmt.Sprintf("fabric: {topology: fat-tree, hosts: 8, levels: 2, adaptive: %t}\n", adaptive)
	case 1:
		hosts, ports, adaptive = 12, 6, d.IntN(3) == 0
		fabric = fmt.Sprintf("fabric: {topology: fat-tree, hosts: 12, levels: 2, oversubscription: 2, adaptive: %t}\n", adaptive)
	case 2:
		hosts, ports = 6, 6
		fabric = "fabric: {switches: [{name: a, hosts: 3}, {name: b, hosts: 3}], cables: [{from: a, to: b, " +
			d.sometimes(0.5, "count", "2", "3") + d.sometimes(0.4, "length", d.between(20, 400, "m")) + "}]}\n"
	}
	if strings.Contains(fabric, "fat-tree") {
		fabric += "tiers: {spine: {" + d.sometimes(0.15, "datapath", d.between(20, 56, "B")) +
			"link: {" + d.sometimes(0.25, "length", d.between(20, 400, "m")) + d.sometimes(0.15, "speed", "HDR") + "}}}\n"
	}

	text := fmt.Sprintf("run: {warmup: 150us, duration: 150us, seed: %d}\n%schip: {ports: %d, ", seed, fabric, ports) +
		d.sometimes(0.3, "queueing", "fifo") + d.sometimes(0.25, "datapath", d.between(20, 56, "B"), "32B", "128B") +
		d.sometimes(0.3, "allocator", "pim", "wavefront", "oldest-first") + d.sometimes(0.15, "iterations", "1", "4") +
		d.sometimes(0.1, "forwarding", "store-and-forward") + d.sometimes(0.1, "read_ports", "2") +
		d.sometimes(0.25, "vlarb", `{low: "0:192,1:32"}`, `{low: "0:16,1:255"}`, `{high: "0:255", low: "1:64", high_limit: 255}`, `{high: "1:64", low: "0:64", high_limit: 16}`) +
		"buffer: {" + d.sometimes(0.5, "per_vl", d.between(9, 32, "KiB"), d.between(32, 160, "KiB")) + "}}\n" +
		"link: {" + d.sometimes(0.35, "length", d.between(10, 100, "m"), d.between(100, 400, "m")) + d.sometimes(0.1, "speed", "HDR") + "}\n" +
		"host: {" + d.sometimes(0.25, "drain", d.between(100, 390, "Gb/s")) + "buffer: " + d.oneOf("128KiB", "128KiB", "128KiB", "128KiB", d.between(9, 48, "KiB")) + "}\n"
	if d.IntN(3) == 0 {
		text += fmt.Sprintf("links: [{hosts: %d, %s}]\n", d.IntN(hosts), d.oneOf(
			"length: "+d.between(100, 800, "m"), "speed: "+d.oneOf("HDR", "EDR"), "host: {drain: "+d.between(50, 350, "Gb/s")+"}"))
	}
	text += "traffic:\n"
	for i := range 1 + d.IntN(3) {
		text += fmt.Sprintf("- {name: t%d, %s}\n", i, d.entry(hosts, adaptive))
	}
	return text
}

// entry draws the keys of a traffic entry. Adaptive routing gets traffic that needs no order.
func (d dice) entry(hosts int, adaptive bool) string {
	a, b := d.IntN(hosts), 1+d.IntN(hosts-1)
	text := d.oneOf(
		"pattern: uniform", "pattern: uniform", "pattern: permutation", "pattern: all-to-all",
		fmt.Sprintf("pattern: shift, offset: %d", b),
		fmt.Sprintf("pattern: hotspot, hot: %d, hot_share: 0.%d", a, 1+d.IntN(5)),
		fmt.Sprintf("pattern: incast, from: 1-%d, to: 0", max(b, 2)),
		fmt.Sprintf("from: %d, to: %d", a, (a+b)%hosts),
	) + ", " + d.sometimes(0.7, "load", d.between(10, 98, "%")) + d.sometimes(0.35, "sl", "1") + d.sometimes(0.2, "arrivals", "constant", "bursty")
	if adaptive {
		return text + d.sometimes(0.3, "size", "1KiB", "2KiB")
	}
	return text + d.sometimes(0.45, "size", "512B", "1KiB", "2KiB", "16KiB", "32KiB", "{256B: 2, 4KiB: 1}") + d.sometimes(0.12, "op", "send", "rdma-write", "rdma-read")
}

// strainedCore returns the settings that turn such a scenario into one of another organisation. They may add
// multicast, or traffic that stays in one column of tiles. In half the fat trees, the spines remain crossbars.
func strainedCore(seed uint64, o sim.Organisation, net *sim.Network) (sets []string) {
	d := dice{rand.New(rand.NewPCG(seed, 14))}
	set := func(chance float64, key string, values ...string) {
		if d.Float64() < chance {
			sets = append(sets, key+"="+d.oneOf(values...))
		}
	}
	ports, size := len(net.Switches[0].Ports), 1
	for size == 1 || ports%size != 0 {
		size = 1 + d.IntN(ports)
	}
	small := func() []string { return []string{"4224B", d.between(9, 40, "KiB")} }
	switch o {
	case sim.FlatCrossbar:
	case sim.Tiled:
		set(1, "chip.tiles.size", fmt.Sprint(size))
		set(0.4, "chip.tiles.row_buffer", small()...)
		set(0.4, "chip.tiles.column_buffer", small()...)
	case sim.BufferedCrosspoints:
		set(0.4, "chip.buffer.crosspoint", small()...)
	case sim.SharedMemory:
		set(1, "chip.buffer.memory", d.between(8, 64, "KiB"), d.between(64, 512, "KiB"))
		set(0.4, "chip.buffer.memory_alpha", "0.125", "8")
		set(0.3, "chip.buffer.banks", d.between(1, ports/2, ""))
		set(0.3, "chip.buffer.cell", "64B", "256B", "1KiB")
	}
	sets = append(sets, "chip.organisation="+o.String(), "chip.allocator=null", "chip.iterations=null", "chip.read_ports=null")
	if net.Switches[len(net.Switches)-1].Tier == "spine" {
		set(0.5, "tiers.spine.organisation", "crossbar")
	}
	if o != sim.SharedMemory { // the least buffer holds a packet in cells of this size
		sets = append(sets, "chip.buffer.cell=32B")
	}
	if hosts := len(net.Hosts); len(net.Switches) == 1 {
		set(0.2, "traffic.t0", fmt.Sprintf("{name: t0, from: 0-%d, to: %d-%d}", size-1, hosts-size, hosts-1))
		set(0.15, "traffic.t0", fmt.Sprintf("{name: t0, pattern: multicast, from: %d, %s}", d.IntN(hosts), d.sometimes(0.5, "load", d.between(30, 90, "%"))))
	}
	return sets
}
