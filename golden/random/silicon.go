package random

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// usualCapacity is the entries of an arbitration table, unless the chip says otherwise or has more VLs.
const usualCapacity = 8

// silicon is what every scenario keeps of the given one. Keys are written as "key: value".
type silicon struct {
	chip, link []string
	ports      int
	classes    []portClass
}

// A portClass is ports that are built alike.
type portClass struct {
	hosts []int    // that they have if they are cabled
	keys  []string // of their entry in links, if they have one

	vls        int
	mtu, block units.Bytes
	speed      serdes.Speed
	width      serdes.Width
	capacity   int
}

// limits is the keys of chip, link or an entry of links that bound what may be drawn.
type limits struct {
	Hosts, Speed, Width string
	Ports, VLs          int
	MTU                 units.Bytes
	CreditBlock         string `yaml:"credit_block"`
	VLArb               struct{ Capacity int }
}

func siliconOf(given *bench.Scenario) (*silicon, error) {
	filled, err := given.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var sections struct {
		Chip, Link yaml.Node
		Links      []yaml.Node
		Fabric     struct{ Topology string }
	}
	if err := yaml.Unmarshal(filled, &sections); err != nil {
		return nil, err
	}
	if topology := sections.Fabric.Topology; topology != "single" {
		return nil, fmt.Errorf("random scenarios are for one chip, and this scenario has a fabric of topology %s; leave out its fabric", topology)
	}
	if what := fate.WithoutRules(given.Network()); what != "" {
		return nil, fmt.Errorf("verify has no rules for %s; leave that out of the scenario", what)
	}

	var usual limits
	if err := cmp.Or(sections.Chip.Decode(&usual), sections.Link.Decode(&usual)); err != nil {
		return nil, err
	}
	s := &silicon{ports: usual.Ports, chip: keysOf(&sections.Chip, "sl2vl", "sl2vl_by_input", "vlarb"), link: keysOf(&sections.Link)}
	return s, s.classify(usual, sections.Links)
}

// classify makes a class of each entry of links, which do not overlap once they are filled in, and one of the other ports.
func (s *silicon) classify(usual limits, links []yaml.Node) error {
	rest := upTo(s.ports)
	for i := range links {
		own := usual
		if err := links[i].Decode(&own); err != nil {
			return err
		}
		hosts, err := quantity.ParseHosts(own.Hosts, s.ports)
		if err != nil {
			return err
		}
		rest = slices.DeleteFunc(rest, func(h int) bool { return slices.Contains(hosts, h) })
		keys := slices.DeleteFunc(keysOf(&links[i], "name", "hosts", "sl2vl", "vlarb", "host"), func(key string) bool {
			return slices.Contains(s.chip, key) || slices.Contains(s.link, key)
		})
		if err := s.addClass(hosts, keys, own); err != nil {
			return err
		}
	}
	return s.addClass(rest, nil, usual)
}

func (s *silicon) addClass(hosts []int, keys []string, l limits) error {
	block, _, blockErr := quantity.ParseSize(l.CreditBlock)
	width, widthErr := strconv.Atoi(strings.TrimSuffix(l.Width, "x"))
	s.classes = append(s.classes, portClass{hosts, keys, l.VLs, l.MTU, block, serdes.Speed(l.Speed), serdes.Width(width), l.VLArb.Capacity})
	return cmp.Or(blockErr, widthErr)
}

// keysOf returns the keys of a mapping, each with its value, apart from some.
func keysOf(mapping *yaml.Node, except ...string) (keys []string) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if !slices.Contains(except, pair[0].Value) {
			keys = append(keys, pair[0].Value+": "+valueOf(pair[1]))
		}
	}
	return keys
}

// valueOf writes a value of the silicon on one line. Those are words, numbers and quantities, so none needs quotes.
func valueOf(n *yaml.Node) string {
	switch n.Kind {
	case yaml.MappingNode:
		return flow(keysOf(n)...)
	case yaml.SequenceNode:
		var items []string
		for _, item := range n.Content {
			items = append(items, valueOf(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return n.Value
}
