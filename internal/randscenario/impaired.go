package randscenario

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Impaired returns a scenario like that of YAML, or for every second seed of Fabric, with bit errors, events,
// lifetimes, adaptive routing, reliable connections and congestion control. It may lose and reorder any packet.
func Impaired(seed uint64) string {
	impairments := &generator{Rand: rand.New(rand.NewPCG(seed, 0xbad))}
	if seed%2 == 0 {
		return oneSwitch(seed/2, impairments)
	}
	return fabric(seed/2, impairments)
}

// impaired is true one time in n if the scenario is impaired. Impairments draw from a stream of their own, so they change nothing else in it.
func (g *generator) impaired(n int) bool { return g.impairments != nil && g.impairments.chance(n) }

// errors returns a link's keys for bit errors, and its keep-alive. Each follows a comma.
func (g *generator) errors(speed string) (keys, keepAlive string) {
	if !g.impaired(2) {
		return "", ""
	}
	t, rates := g.impairments, "1e-7 3e-6 3e-5"
	if speed != "QDR" && speed != "FDR" { // FEC hides lower rates
		rates = "1e-5 3e-4 1e-3 2e-3"
	}
	keys = ", ber: " + t.pick(rates)
	if speed != "QDR" && t.chance(3) {
		keys += ", retransmission: true"
	}
	return keys, ", keep_alive: " + t.pick("5ns 40ns 300ns")
}

func (g *generator) lifetimes() {
	if t := g.impairments; g.impaired(3) {
		g.line("  lifetimes: {switch: %s, head_of_queue: %s, stall_count: %s}", t.pick("never 300ns 1us"), t.pick("never 30ns 400ns"), t.pick("0 1 7"))
	}
}

// adaptive returns keys of a fabric, after a comma.
func (g *generator) adaptive() string {
	if !g.impaired(2) {
		return ""
	}
	g.adapts = true
	return ", adaptive: true, adaptive_sls: " + g.impairments.pick("all all 0-7")
}

// reliableOp may replace an entry's op by a reliable one.
func (g *generator) reliableOp(op, pattern string) string {
	if op != "uc-send" || !g.impaired(2) {
		return op
	}
	g.reliable = true
	if pattern == "ping-pong" {
		return g.impairments.pick("send rdma-write")
	}
	return g.impairments.pick("send rdma-write rdma-read")
}

// impairedSections writes the sections that only an impaired scenario has. It may take down any of trunks and switches.
func (g *generator) impairedSections(trunks, switches string) {
	t := g.impairments
	if g.reliable {
		g.line("reliable: {timeout: %s, retries: %s, ack_every: %s, window: %s, outstanding_reads: %s, first_psn: %s, out_of_order: %t}",
			t.pick("400ns 1500ns 4us"), t.pick("0 2 7"), t.pick("1 2 16"), t.pick("2 16 4096"), t.pick("1 16"), t.pick("0 0xFFFFFA"), g.adapts && g.vls%2 == 0)
	}
	if g.impaired(2) {
		g.line("congestion_control: {enabled: true, threshold: %s, least_step: 0, marking_rate: %s, victim_mask: %s, ccti_increase: %s, ccti_timer: %s, control: %s}",
			t.pick("12 15 15"), t.pick("0 1 5"), t.pick("hosts all none"), t.pick("1 8"), t.pick("1 3"), t.pick("qp sl"))
	}
	if !g.impaired(3) && t != nil {
		g.events(trunks, switches)
	}
}

func (g *generator) events(trunks, switches string) {
	t := g.impairments
	g.line("subnet_manager: {sweep_delay: %s, takeover_delay: %s}", t.pick("10ns 200ns 700ns"), t.pick("100ns 500ns"))
	g.line("events:")
	var used []string
	for range 1 + t.IntN(4) {
		start, end, subject := "link_down", "link_up", fmt.Sprint(t.IntN(g.hosts))
		switch kind := t.IntN(5); {
		case kind == 0:
			start, end = "host_stall", "host_resume"
		case kind == 1:
			start, end, subject = "switch_down", "switch_up", t.pick(switches)
		case kind < 4 && trunks != "":
			subject = t.pick(trunks)
		}
		if slices.Contains(used, start+subject) {
			continue
		}
		used = append(used, start+subject)
		at := t.IntN(1500)
		g.line("  - {at: %dns, %s: %s}", at, start, subject)
		if !t.chance(4) {
			g.line("  - {at: %dns, %s: %s}", at+5+t.IntN(800), end, subject)
		}
	}
}

// breakable returns some links between switches, and some switches, that a shape is sure to have.
func breakable(shape string) (trunks, switches string) {
	switch {
	case strings.Contains(shape, "levels: 3"):
		return "leaf0/3 leaf1/4", "leaf1 spine0 core0"
	case strings.Contains(shape, "levels: 2"):
		return "spine0/1 spine0/2", "leaf1 spine0"
	case strings.Contains(shape, "ring"):
		return "switch0/3 switch1/3", "switch0 switch2"
	}
	return "", "s0 s1"
}
