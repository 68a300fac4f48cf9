package randscenario

import (
	"fmt"
	"strings"
)

// Directed reports whether a seed's scenario has a packets list, which may cause
// any drop, and hosts that withhold credit for a while.
func Directed(seed uint64) bool { return seed%3 == 2 }

// withhold returns a host key with its comma, or nothing.
func (g *generator) withhold() string {
	if !g.directed || g.chance(2) {
		return ""
	}
	var times []string
	for range 1 + g.IntN(2) {
		from, vls := g.IntN(1500), fmt.Sprint(g.IntN(g.vls))
		if g.chance(2) {
			vls = "all"
		}
		times = append(times, fmt.Sprintf("{vls: %s, from: %dns, until: %dns}", vls, from, from+1+g.IntN(2000)))
	}
	return "withhold: [" + strings.Join(times, ", ") + "], "
}

// packets writes a packets list, and the routes and groups that it uses.
func (g *generator) packets() {
	g.line("fabric: {hosts: %d, routes: {200: 0, 201: none, 202: %d, 203: %d}, groups: {0xC100: all, 0xC101: [%d, %d]}}",
		g.hosts, g.hosts+g.spare, 1+g.IntN(g.hosts), g.IntN(g.hosts), g.IntN(g.hosts))
	g.line("packets:")
	for range 3 + g.IntN(10) {
		g.train()
	}
	if g.spare != 0 { // to a port without a cable
		g.line("  - {at: %dns, from: %d, dlid: 202, size: 36}", g.IntN(500), g.IntN(g.hosts))
	}
	if from := g.flooder; from >= 0 {
		g.line("  - {at: %dns, from: %d, to: %d, size: %s, count: %d, ignore_credit: true}",
			g.IntN(300), from, (from+1)%g.hosts, g.pick("100 256 256"), 30+g.IntN(40))
	}
}

func (g *generator) train() {
	from := g.IntN(g.hosts)
	keys := []string{fmt.Sprintf("at: %dps, from: %d, sl: %d", g.IntN(1_500_000), from, g.IntN(16))}
	add := func(format string, args ...any) { keys = append(keys, fmt.Sprintf(format, args...)) }
	if g.chance(3) {
		add("dlid: %s", g.pick(fmt.Sprint(from+1, from+1, " 0 0xFFFF 200 201 202 202 203 999 0xC100 0xC100 0xC100 0xC101 0xC102")))
	} else {
		add("to: %d", (from+1+g.IntN(g.hosts-1))%g.hosts)
	}
	size := g.pick("0 1 36 200 200 256 356 357 1000 2048 4096")
	switch g.IntN(6) {
	case 0:
		add("vl: 15, grh: %t", g.chance(3))
		size = g.pick("0 256 256 400")
	case 1:
		add("vl: %d", g.IntN(min(g.vls+2, 15)))
	}
	add("size: %s", size)
	if g.chance(4) {
		add("damage: %s", g.pick("bad-crc bad-crc bad-end bad-end bad-lver bad-length [bad-crc,bad-lver] [bad-end,bad-crc]"))
	}
	switch g.IntN(4) {
	case 0:
		add("count: %d, ignore_credit: true", 2+g.IntN(30))
	case 1, 2:
		add("count: %d, spacing: %s", 2+g.IntN(6), g.pick("0ns 0ns 7.5ns 100ns"))
	}
	g.line("  - {%s}", strings.Join(keys, ", "))
}
