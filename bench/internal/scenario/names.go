package scenario

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/quantity"
)

const maxPatterns = 256 // in one set, since each is tried on every name

// A directory finds hosts, or switches, by what they are called.
type directory struct {
	noun    string
	example string
	names   map[string][]int
}

// add files a node under its name, its description and that description's
// first word, which by custom is the server. Names go first and are not shared.
func (d *directory) add(count int, node func(int) (name, description string)) *directory {
	d.names = make(map[string][]int, count)
	own := make(map[string]bool, count)
	for i := range count {
		name, _ := node(i)
		d.names[name], own[name] = []int{i}, true
	}
	for i := range count {
		_, description := node(i)
		server, _, _ := strings.Cut(description, " ")
		for _, alias := range slices.Compact([]string{description, server}) {
			if alias != "" && !own[alias] {
				d.names[alias] = append(d.names[alias], i)
			}
		}
	}
	if count > 0 {
		d.example, _ = node(0)
	}
	return d
}

func hostDirectory(t *topology.Topology) *directory {
	return (&directory{noun: "host"}).add(len(t.Hosts), func(h int) (string, string) { return t.Hosts[h].Name, t.Hosts[h].Description })
}

func switchDirectory(t *topology.Topology) *directory {
	return (&directory{noun: "switch"}).add(len(t.Switches), func(s int) (string, string) { return t.Switches[s].Name, t.Switches[s].Description })
}

func (d *directory) isPattern(text string) bool {
	return d.names[text] == nil && strings.ContainsAny(text, "*?")
}

// find returns the nodes of a name, or of a pattern with * and ?. It refuses one that has none.
func (d *directory) find(v value, text string) []int {
	found := d.names[text]
	if d.isPattern(text) {
		pattern, err := regexp.Compile("^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(text)) + "$")
		for name, nodes := range d.names {
			if err == nil && pattern.MatchString(name) {
				found = append(found, nodes...)
			}
		}
	}
	if found == nil && v.report.err == nil {
		remedy := "use a name such as " + quantity.Quote(d.example) + ", or a pattern with * and ?"
		if near := nearest(text, slices.Sorted(maps.Keys(d.names))); near != "" {
			remedy = "did you mean " + quantity.Quote(near) + "?"
		}
		v.fail(fmt.Sprintf("no %s is named %s", d.noun, quantity.Quote(text)), remedy)
	}
	return found
}

// parts cuts a set at its commas, except inside a known name.
func (d *directory) parts(v value) (parts []string) {
	for _, item := range v.items() {
		if text, _ := item.text(); d.names[text] != nil {
			parts = append(parts, text)
		} else {
			for part := range strings.SplitSeq(text, ",") {
				parts = append(parts, strings.TrimSpace(part))
			}
		}
	}
	if n := len(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return !d.isPattern(part) })); n > maxPatterns {
		v.fail(fmt.Sprintf("it has %d patterns, and the limit is %d", n, maxPatterns), "use fewer and wider ones")
		return nil
	}
	return parts
}

// named reports whether a part of a host set is no number or range. Where a
// name looks like a number, the number wins.
func (d *directory) named(part string) bool {
	if strings.Trim(part, "0123456789- ") == "" || strings.EqualFold(part, "all") {
		return false
	}
	return d.names[part] != nil || d.isPattern(part) || part[0] > '9'
}

// hosts reads a set of hosts: numbers, ranges, names and patterns.
func (v value) hosts(def []int, count int) []int {
	if !v.given() {
		return def
	}
	d := v.report.hosts
	var hosts []int
	var numbers []string
	for _, part := range d.parts(v) {
		if d.named(part) {
			hosts = append(hosts, d.find(v, part)...)
		} else {
			numbers = append(numbers, part)
		}
	}
	if numbers != nil {
		numbered, err := quantity.ParseHosts(strings.Join(numbers, ","), count)
		if !v.check(err) {
			return def
		}
		hosts = append(hosts, numbered...)
	}
	if len(hosts) == 0 {
		return def
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// host reads one host, by number or by name.
func (v value) host(count int) int {
	if !v.given() || v.node.Kind != document.Scalar || !v.report.hosts.named(v.node.Text) {
		return v.count(0, 0, count-1)
	}
	hosts := v.hosts([]int{0}, count)
	if len(hosts) > 1 {
		v.fail(fmt.Sprintf("%s stands for hosts %s", quantity.Quote(v.node.Text), quantity.FormatHosts(hosts)), "name one of them")
	}
	return hosts[0]
}

// describeHost gives a host's number, and its name if that says more.
func (s *Scenario) describeHost(h int) string {
	number := strconv.Itoa(h)
	if name := s.Fabric.Layout.Hosts[h].Name; name != "host"+number {
		number += " (" + quantity.Quote(name) + ")"
	}
	return "host " + number
}

// set reads names and patterns, and returns their nodes in ascending order.
func (d *directory) set(v value) (nodes []int) {
	for _, part := range d.parts(v) {
		nodes = append(nodes, d.find(v, part)...)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
