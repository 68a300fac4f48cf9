package scenario

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
)

const maxPatterns = 256 // in one set, since each is tried on every name

// Directory finds hosts, or switches, by what they are called.
type Directory struct {
	Nodes   map[string][]int
	Example string // a name to show in messages
	noun    string
}

// newDirectory files each node under its name, its description and that description's
// first word, which by custom is the server. Names go first and are not shared.
func newDirectory(noun string, count int, node func(int) (name, description string)) *Directory {
	d := &Directory{noun: noun, Nodes: make(map[string][]int, count)}
	own := make(map[string]bool, count)
	for i := range count {
		name, _ := node(i)
		d.Nodes[name], own[name] = []int{i}, true
	}
	for i := range count {
		_, description := node(i)
		server, _, _ := strings.Cut(description, " ")
		for _, alias := range slices.Compact([]string{description, server}) {
			if alias != "" && !own[alias] {
				d.Nodes[alias] = append(d.Nodes[alias], i)
			}
		}
	}
	if count > 0 {
		d.Example, _ = node(0)
	}
	return d
}

func (d *Directory) isPattern(text string) bool {
	return d.Nodes[text] == nil && strings.ContainsAny(text, "*?")
}

// isName reports whether a part of a host set is a name or a pattern. Where a name looks like a number, the number wins.
func (d *Directory) isName(part string) bool {
	if strings.Trim(part, "0123456789- ") == "" || strings.EqualFold(part, "all") {
		return false
	}
	return d.Nodes[part] != nil || d.isPattern(part) || part[0] > '9'
}

// find returns the nodes of a name, or of a pattern with * and ?. It fails if there are none.
func (d *Directory) find(v schema.Value, text string) []int {
	found := d.Nodes[text]
	if d.isPattern(text) {
		pattern, err := regexp.Compile("^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(text)) + "$")
		for name, nodes := range d.Nodes {
			if err == nil && pattern.MatchString(name) {
				found = append(found, nodes...)
			}
		}
	}
	if found == nil {
		remedy := "use a name such as " + quantity.Quote(d.Example) + ", or a pattern with * and ?"
		if near := schema.Nearest(text, slices.Sorted(maps.Keys(d.Nodes))); near != "" {
			remedy = "did you mean " + quantity.Quote(near) + "?"
		}
		v.Fail(fmt.Sprintf("no %s is named %s", d.noun, quantity.Quote(text)), remedy)
	}
	return found
}

// parts cuts a set at its commas, except inside a known name.
func (d *Directory) parts(v schema.Value) (parts []string) {
	for _, item := range v.Items() {
		if d.Nodes[item.Text()] != nil {
			parts = append(parts, item.Text())
			continue
		}
		for part := range strings.SplitSeq(item.Text(), ",") {
			parts = append(parts, strings.TrimSpace(part))
		}
	}
	if n := len(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return !d.isPattern(part) })); n > maxPatterns {
		v.Fail(fmt.Sprintf("it has %d patterns, and the limit is %d", n, maxPatterns), "use fewer and wider ones")
	}
	return parts
}
