package random

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/internal/units"
)

// A contest is arbitration tables, and how many packets each VL needs to stay backlogged for as long as the others.
type contest struct {
	vlarb   string
	packets []int
	weight  int // of each packet
}

const (
	weightUnit  = units.Bytes(64)
	usualWeight = 4 // of a packet; the least MTU allows it
)

// shares backlogs up to four VLs of one output. Each input sends on one of them, if there are inputs enough.
func (t *traffic) shares() bool {
	outputs := slices.DeleteFunc(slices.Clone(t.hosts), func(h int) bool { return t.ports[h].Link.VLs < 2 })
	if len(outputs) == 0 {
		return false
	}
	to := pick(t.dice, outputs...)
	inputs := shuffled(t.dice, without(t.hosts, to))
	output := t.chip.classes[slices.IndexFunc(t.chip.classes, func(c portClass) bool { return slices.Contains(c.hosts, to) })]
	vls := shuffled(t.dice, t.some(upTo(output.vls), 2, min(4, len(inputs), output.tableSize())))

	c := pick(t.dice, t.weights, t.weights, t.twoTables, t.twoTables, t.anyTables)(&output, vls)
	output.keys = []string{fmt.Sprint("hosts: ", to), "vlarb: " + c.vlarb}
	// The rule is sharper if an egress queue holds many packets beyond its MTU, and is refilled much faster than it drains.
	if !t.oneIn(3) {
		output.set("mtu", leastMTU)
	}
	if len(inputs) < len(vls) || !t.oneIn(3) {
		t.slow(&output)
	}
	t.text.links = append(t.text.links, flow(output.keys...)+" # the output")

	for i, vl := range vls {
		w := t.wayTo(inputs[i%len(inputs)], to, units.VL(vl))
		w.in = units.VL(i % t.ports[w.from].Link.VLs)
		length := min(wholeWords(units.Bytes(c.weight)*weightUnit), t.longest(w))
		t.send(train{way: w, comment: fmt.Sprint("leaves on VL ", vl), size: length - sendOverhead, count: c.packets[i]})
	}
	return true
}

// weights puts all VLs in one table. The first gets several packets in a round, and the others one.
func (t *traffic) weights(output *portClass, vls []int) contest {
	if output.tableSize() < len(vls) {
		return t.anyTables(output, vls)
	}
	heavy, weight := t.between(3, 8), pick(t.dice, 1, 2, usualWeight)
	tables := [2]string{1: entries(vls, heavy*weight, weight)}
	if t.oneIn(4) {
		tables[0], tables[1] = tables[1], tables[0]
	}
	return contest{output.vlarb(tables[0], tables[1], 255), rounds(vls, 240/heavy, heavy), weight}
}

// twoTables puts the first VL in the high table.
func (t *traffic) twoTables(output *portClass, vls []int) contest {
	high, low := entries(vls[:1], usualWeight, 0), entries(vls[1:], pick(t.dice, 1, 2)*usualWeight, usualWeight)
	limit := pick(t.dice, 0, 0, 1, 1, 255)
	c := contest{output.vlarb(high, low, limit), rounds(vls, 40, 7), usualWeight}
	if limit == 0 {
		c.packets = rounds(vls, 100, len(vls)-1)
	}
	return c
}

func (t *traffic) anyTables(output *portClass, vls []int) contest {
	return contest{t.vlarb(output, 2, 4, 8, 16, 32), rounds(vls, 150, 1), usualWeight}
}

// entries returns a table in which the first VL has a weight, and the others another.
func entries(vls []int, first, others int) string {
	table := []string{fmt.Sprintf("%d:%d", vls[0], first)}
	for _, vl := range vls[1:] {
		table = append(table, fmt.Sprintf("%d:%d", vl, others))
	}
	return strings.Join(table, ",")
}

// rounds returns the packets of so many rounds, in which the first VL sends several and the others one.
func rounds(vls []int, n, first int) []int {
	packets := slices.Repeat([]int{n}, len(vls))
	packets[0] *= first
	return packets
}
