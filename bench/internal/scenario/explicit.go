package scenario

import (
	"strconv"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/topology"
)

// Switch is an item of fabric.switches.
type Switch struct {
	Name  string
	Ports int // 0 for chip.ports
	Tier  topology.Tier
	Hosts SwitchHosts
	Where schema.Value
}

// SwitchHosts is the hosts of an explicit switch.
type SwitchHosts struct {
	Count int
	Names []string // nil if they are only counted
}

func (s *Switch) keys() schema.Keys {
	count := schema.Count(0, sim.MaxPorts)
	hosts := schema.Custom(func(v schema.Value) (h SwitchHosts) {
		if !v.Has(document.List) {
			return SwitchHosts{Count: count.Read(v)}
		}
		for _, item := range v.Items() {
			h.Count, h.Names = h.Count+1, append(h.Names, item.Text())
		}
		return h
	}, nil, append(count.Syntax().Forms, schema.ListOf(schema.Scalar))...)
	return schema.Keys{
		schema.Of("name", &s.Name, schema.Text, "The switch's name").Otherwise("`switch0`, `switch1` and so on"),
		schema.Of("ports", &s.Ports, schema.Count(sim.MinPorts, sim.MaxPorts), "Its ports").Otherwise("`chip.ports`"),
		schema.Of("tier", &s.Tier, schema.Choice(Tiers[:]...), "Its tier").Otherwise("By its distance to a host"),
		schema.Of("hosts", &s.Hosts, hosts, "A number of hosts, or a list of their names").Otherwise("None"),
	}
}

// switchesKey declares fabric.switches, which is a count for a ring and a list for an explicit fabric.
func (f *Fabric) switchesKey(count schema.Kind[int]) *schema.Key {
	list := schema.ListOf(schema.Scalar, schema.Item(func() schema.Keys { return new(Switch).keys() }))
	kind := count.Accepting(list).ReadBy(func(v schema.Value) int {
		if f.Topology == Ring {
			return count.Read(v)
		}
		f.Switches, f.written.switches = readSwitches(v), schema.AsWritten(v.Node)
		return 0
	}).Printed(func(count int) any {
		if f.Topology == Ring {
			return count
		}
		return f.written.switches
	})
	return schema.Of("switches", &f.RingSize, kind, "How many a ring has; or a [list](scenario.md#explicit-fabrics), of names or of keys")
}

func readSwitches(v schema.Value) (switches []Switch) {
	if !v.Has(document.List) {
		v.Fail("an explicit fabric needs a list of switches", "write it like [{name: a, hosts: 2}, {name: b, hosts: 2}]")
	}
	for i, item := range v.Items() {
		s := Switch{Name: "switch" + strconv.Itoa(i), Where: item}
		if item.Has(document.Mapping) {
			s.keys().ReadItem(item)
		} else {
			s.Name = item.Text()
		}
		switches = append(switches, s)
	}
	return switches
}

// Cable is an item of fabric.cables.
type Cable struct {
	Ends    [2]schema.Value // SWITCH or SWITCH/PORT
	Count   int
	HasKeys bool // of link; a plan lays them over the cable with Link.Overlay
	Where   schema.Value
}

func (c *Cable) keys(link schema.Keys) schema.Keys {
	end := schema.Custom(func(v schema.Value) schema.Value { return v }, nil, schema.Scalar)
	return append(schema.Keys{
		schema.Of("from", &c.Ends[0], end, "One end: `SWITCH` or `SWITCH/PORT`").Otherwise("Required"),
		schema.Of("to", &c.Ends[1], end, "The other end").Otherwise("Required"),
		schema.Of("count", &c.Count, schema.Count(1, sim.MaxPorts), "Parallel cables. They also take any key of `link`").Default("1"),
	}, link.Repeated()...)
}

var cables = schema.Custom(readCables, nil, schema.ListOf(
	schema.ListOf(schema.Scalar), schema.Item(func() schema.Keys { return new(Cable).keys(new(Link).keys()) })))

func readCables(v schema.Value) (list []Cable) {
	if v.IsEmptyList() {
		return nil
	}
	for _, item := range v.Items() {
		c := Cable{Count: 1, Where: item}
		if item.Has(document.Mapping) {
			link := new(Link).keys()
			c.keys(link).ReadItem(item)
			c.HasKeys = link.AnyGiven(item)
		} else if ends := item.Items(); len(ends) == 2 {
			c.Ends = [2]schema.Value(ends)
		}
		if !c.Ends[0].Given() || !c.Ends[1].Given() {
			item.Fail("a cable needs two ends", "write each like [a, b], [a/3, b/1] or {from: a, to: b, length: 30m}")
		}
		list = append(list, c)
	}
	return list
}
