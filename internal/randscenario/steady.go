package randscenario

import (
	"fmt"
	"math/rand/v2"
)

// Steady returns a small scenario of the kind that an architect writes, with endless
// traffic and no run window. Some are lightly loaded, some saturated, and some near the edge.
func Steady(seed uint64) string {
	r := &generator{Rand: rand.New(rand.NewPCG(seed, 0x57ead1))}
	one := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	ports := 4 + r.IntN(9)
	if r.IntN(5) == 0 {
		ports = 4
		r.line("fabric: {topology: fat-tree, hosts: 8}")
	}
	r.line("chip: {preset: %s, ports: %d, queueing: %s, buffer: {per_vl: %s}}",
		one("edr36", "hdr40", "ndr64", "ndr64"), ports, one("voq", "voq", "voq", "fifo"), one("16KiB", "32KiB", "64KiB", "64KiB", "256KiB"))
	r.line("link: {medium: fibre, length: %s}", one("2m", "2m", "10m", "30m", "100m"))
	if r.IntN(4) == 0 {
		r.line("links: [{hosts: 1, length: %dm}]", 50+r.IntN(150))
	}
	if r.IntN(10) == 0 {
		r.line("congestion_control: {enabled: true}")
	}
	r.line("traffic:")
	entries := 1 + r.IntN(3)
	for i := range entries {
		load := (0.05 + 0.9*r.Float64()) / float64(entries)
		keys := "pattern: " + one("uniform", "uniform", "shift", "permutation", "all-to-all")
		switch r.IntN(6) {
		case 0:
			keys, load = "pattern: incast, from: 1-3, to: 0", load/2
		case 1:
			keys = fmt.Sprintf("pattern: hotspot, hot_share: %.2f", 0.02+0.15*r.Float64())
		}
		switch r.IntN(10) {
		case 0, 1:
			load = 1
		case 2:
			keys += ", arrivals: " + one("constant", "bursty")
		case 3:
			keys += one(", period: 20us, burst: 5us", ", period: 50us, burst: 25us")
		}
		r.line("  - {name: t%d, %s, load: %.3f, size: %s, sl: %d, op: %s}",
			i, keys, load, one("1KiB", "4KiB", "4KiB", "16KiB"), r.IntN(2), one("uc-send", "uc-send", "uc-send", "rdma-write"))
	}
	r.line("run: {seed: %d}", seed)
	return r.String()
}
