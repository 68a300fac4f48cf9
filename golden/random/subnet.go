package random

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

const (
	leastMTU = units.Bytes(256)
	// maxSlowdown bounds how much slower than given a link is drawn, which bounds the cycles of a run.
	maxSlowdown = 4
	// drawnPartition is the P_Key of the partition beside the default one.
	drawnPartition = 0x1234
)

// subnet is what a subnet manager and the hosts set, as far as the traffic cannot read it from the network.
type subnet struct {
	*dice
	chip  *silicon
	hosts []int

	oddSL       units.SL    // the only SL that a table may drop
	aliases     []units.LID // further LIDs of hosts
	strays      []units.LID // LIDs that lead to no host
	groups      []units.LID
	partitioned bool
}

// drawSubnet adds the ports' settings and the switch's tables to a document.
func drawSubnet(d *dice, chip *silicon, calm bool, text *document) *subnet {
	s := &subnet{dice: d, chip: chip, hosts: upTo(chip.ports), oddSL: units.SL(d.below(16))}
	if chip.ports > sim.MinPorts && !calm && d.oneIn(3) {
		s.hosts = s.hosts[:max(sim.MinPorts, chip.ports-d.between(1, 1+chip.ports/8))]
	}
	groups := s.portGroups()
	for i, g := range groups {
		// The first keeps its VLs, so that every export has the same sizes.
		if i > 0 && !calm && d.oneIn(4) {
			g.vls = d.between(1, g.vls)
			g.set("vls", g.vls)
		}
		text.links = append(text.links, s.port(g, calm))
		if !calm && d.oneIn(8) {
			text.byInput = append(text.byInput, s.byInput(g))
		}
	}
	text.fabric = slices.Concat([]string{fmt.Sprint("hosts: ", len(s.hosts)), s.routes(), s.multicastGroups()}, s.partitions())
	return s
}

// portGroups deals the cabled ports of each class into a few groups that will be set alike. The first has the most VLs.
func (s *subnet) portGroups() (groups []portClass) {
	const perClass = 5
	for _, class := range s.chip.classes {
		cabled := shuffled(s.dice, slices.DeleteFunc(slices.Clone(class.hosts), func(h int) bool { return h >= len(s.hosts) }))
		for hosts := range slices.Chunk(cabled, max(1, (len(cabled)+perClass-1)/perClass)) {
			g := class
			g.hosts, g.keys = slices.Sorted(slices.Values(hosts)), slices.Clone(class.keys)
			groups = append(groups, g)
		}
	}
	slices.SortStableFunc(groups, func(a, b portClass) int { return b.vls - a.vls })
	return groups
}

// set gives a key of the class's entry a value, in place of any that it has.
func (c *portClass) set(key string, value any) {
	c.keys = slices.DeleteFunc(c.keys, func(k string) bool { return strings.HasPrefix(k, key+":") })
	c.keys = append(c.keys, fmt.Sprint(key, ": ", value))
}

// port returns a group's entry of links.
func (s *subnet) port(g portClass, calm bool) string {
	if !calm && g.mtu > leastMTU && s.oneIn(4) {
		g.mtu = max(leastMTU, g.mtu>>s.between(1, 4))
		g.set("mtu", g.mtu)
	}
	if !calm && s.oneIn(5) {
		s.slow(&g)
	}
	g.set("sl2vl", s.sl2vl(g.vls))
	g.set("vlarb", s.vlarb(&g, 1, 2, 5, 16, 64, 255))
	if !calm && s.oneIn(2) {
		g.set("host", s.host(&g))
	}
	return flow(slices.Insert(g.keys, 0, "hosts: "+hostSet(g.hosts))...)
}

// slow lets the group's links come up at a lower speed or width, if there is one.
func (s *subnet) slow(g *portClass) {
	given := g.gbps()
	var slower []portClass
	for _, speed := range serdes.Speeds()[:1+slices.Index(serdes.Speeds(), g.speed)] {
		for _, width := range serdes.Widths() {
			c := portClass{speed: speed, width: width}
			if width <= g.width && c.gbps() < given && c.gbps()*maxSlowdown >= given {
				slower = append(slower, c)
			}
		}
	}
	if slower == nil {
		return
	}
	c := pick(s.dice, slower...)
	if c.speed != g.speed {
		g.set("fec", serdes.AutoFEC)
	}
	g.speed, g.width = c.speed, c.width
	g.set("speed", g.speed)
	g.set("width", g.width)
}

func (c *portClass) gbps() float64 {
	return serdes.Link{Speed: c.speed, Width: c.width, FEC: serdes.AutoFEC}.DataRate().Gbps()
}

// sl2vl returns a table in which every VL has an SL other than the odd one.
func (s *subnet) sl2vl(vls int) string {
	var table []string
	for sl := range 15 {
		table = append(table, strconv.Itoa(sl%vls))
	}
	table = slices.Insert(shuffled(s.dice, table), int(s.oddSL), strconv.Itoa(pick(s.dice, int(units.VL15), s.below(vls))))
	return strconv.Quote(strings.Join(table, ","))
}

// vlarb returns tables that serve every VL. Some VLs have several entries, and some entries have no weight.
func (s *subnet) vlarb(g *portClass, weights ...int) string {
	capacity := g.tableSize()
	var tables [2][]string // high and low
	highToo := !s.oneIn(3)
	add := func(vl, weight int) {
		table := 1
		if len(tables[1]) == capacity || highToo && len(tables[0]) < capacity && s.oneIn(3) {
			table = 0
		}
		if len(tables[table]) < capacity {
			tables[table] = append(tables[table], fmt.Sprintf("%d:%d", vl, weight))
		}
	}
	for vl := range g.vls {
		add(vl, pick(s.dice, weights...))
	}
	for range s.below(4) {
		add(s.below(g.vls), pick(s.dice, 0, pick(s.dice, weights...)))
	}
	return g.vlarb(strings.Join(shuffled(s.dice, tables[0]), ","), strings.Join(shuffled(s.dice, tables[1]), ","), pick(s.dice, 0, 0, 1, 2, 255))
}

// tableSize returns the entries that an arbitration table holds.
func (c *portClass) tableSize() int { return cmp.Or(c.capacity, max(usualCapacity, c.vls)) }

func (c *portClass) vlarb(high, low string, highLimit int) string {
	keys := fmt.Sprintf("high: %q, low: %q, high_limit: %d", high, low, highLimit)
	if c.capacity != 0 {
		keys += fmt.Sprint(", capacity: ", c.capacity)
	}
	return flow(keys)
}

// host returns a receiver that gives little credit, and may be slow or stop for a while.
func (s *subnet) host(g *portClass) string {
	packet := units.Bytes(units.BlocksOf(g.mtu+sim.MaxOverhead, g.block))
	keys := []string{"buffer: " + quantity.FormatSize((packet+units.Bytes(s.below(3*int(packet))))*g.block)}
	if s.oneIn(3) {
		keys = append(keys, fmt.Sprintf("drain: %.0fMb/s", g.gbps()*float64(s.between(300, 900))))
	}
	if s.oneIn(2) {
		nanoseconds := func(packets int) int { return 1 + int(float64(8*packets*int(g.mtu))/g.gbps()) }
		from := s.below(nanoseconds(10))
		keys = append(keys, fmt.Sprintf("withhold: [{vls: %s, from: %dns, until: %dns}]",
			pick(s.dice, "all", strconv.Itoa(s.below(g.vls))), from, from+nanoseconds(s.between(2, 30))))
	}
	return flow(keys...)
}

// byInput returns a table of their own for some inputs of a group's outputs.
func (s *subnet) byInput(g portClass) string {
	ports := func(hosts []int) string {
		var numbers []int
		for _, h := range hosts {
			numbers = append(numbers, h+1)
		}
		return hostSet(numbers)
	}
	inputs := s.some(without(s.hosts, g.hosts[0]), 1, len(s.hosts)/2)
	return fmt.Sprintf("{in: %s, out: %s, sl2vl: %s}", ports(inputs), ports(g.hosts), s.sl2vl(g.vls))
}

// routes keeps to the LIDs just above those of the hosts, so that the table stays small.
func (s *subnet) routes() string {
	var routes []string
	lid := units.LID(s.chip.ports)
	add := func(list *[]units.LID, port string) {
		lid += units.LID(s.between(1, 3))
		*list, routes = append(*list, lid), append(routes, fmt.Sprintf("%d: %s", lid, port))
	}
	add(&s.strays, "none")
	add(&s.strays, "0")
	if len(s.hosts) < s.chip.ports {
		add(&s.strays, strconv.Itoa(s.between(len(s.hosts)+1, s.chip.ports)))
	}
	for range 2 {
		add(&s.aliases, strconv.Itoa(1+pick(s.dice, s.hosts...)))
	}
	return "routes: " + flow(routes...)
}

func (s *subnet) multicastGroups() string {
	var groups []string
	lid := units.FirstMulticastLID + units.LID(s.below(2))
	for _, members := range [][]int{s.some(s.hosts, 8, 8), s.some(s.hosts, 2, 4), s.some(s.hosts, 1, 2)} {
		s.groups, groups = append(s.groups, lid), append(groups, fmt.Sprintf("%#X: %s", uint16(lid), hostSet(members)))
		lid += units.LID(s.between(1, 2))
	}
	return strings.ReplaceAll("groups: "+flow(groups...), "0X", "0x")
}

// partitions leaves all hosts in the default partition, so that it bars only packets that ask for another.
func (s *subnet) partitions() []string {
	if s.partitioned = s.oneIn(2); !s.partitioned {
		return nil
	}
	members := shuffled(s.dice, s.some(s.hosts, max(2, len(s.hosts)/2), len(s.hosts)-1))
	full := s.between(1, len(members)-1)
	return []string{
		fmt.Sprintf("partitions: [{pkey: %#x, full: %s, limited: %s}]", drawnPartition, hostSet(members[:full]), hostSet(members[full:])),
		"part_enforce: " + pick(s.dice, "both", "both", "both", "in", "out", "off"),
	}
}

// hostSet writes hosts as a value in a mapping.
func hostSet(hosts []int) string {
	set := quantity.FormatHosts(slices.Sorted(slices.Values(hosts)))
	if strings.Contains(set, ",") {
		return "[" + set + "]"
	}
	return set
}
