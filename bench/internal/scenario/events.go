package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// EventKind says what happens.
type EventKind string

// The kinds that a scenario lists, and then those of its subnet managers.
const (
	LinkDown   EventKind = "link_down"
	LinkUp     EventKind = "link_up"
	SwitchDown EventKind = "switch_down"
	SwitchUp   EventKind = "switch_up"
	HostStall  EventKind = "host_stall"
	HostResume EventKind = "host_resume"

	Takeover  EventKind = "takeover"
	Rerouted  EventKind = "reroute"
	Unmanaged EventKind = "unmanaged"
)

// Event is an entry of the events list.
type Event struct {
	Name    string
	Time    units.Duration
	Kind    EventKind
	Targets []int // cables, switches or hosts
	Where   schema.Value

	written any
}

func (e *Event) keys(n *Names) schema.Keys {
	return append(schema.Keys{
		schema.Name(&e.Name),
		schema.Of("at", &e.Time, anyTime, "From time zero. Events of one time apply in the list's order").Otherwise("Required"),
	}, e.kindKeys(n)...)
}

func (e *Event) kindKeys(n *Names) schema.Keys {
	key := func(kind EventKind, targets schema.Kind[[]int], help string) *schema.Key {
		return schema.Of(string(kind), &e.Targets, targets, help).Otherwise("None").Verbatim(&e.written).Shown(func() bool { return e.Kind == kind })
	}
	return schema.Keys{
		key(LinkDown, n.linkSet(), "Links, each by a switch's port (`leaf0/33`) or by its host"),
		key(LinkUp, n.linkSet(), "Ends a `link_down`. The link carries traffic from the next sweep on"),
		key(SwitchDown, n.switchSet(), "Switches, which take all their links down"),
		key(SwitchUp, n.switchSet(), "Ends a `switch_down`"),
		key(HostStall, n.hostSet(), "Hosts that stop emptying their receive buffers. They go on sending"),
		key(HostResume, n.hostSet(), "Ends a `host_stall`"),
	}
}

func readEvent(entry schema.Value, name string) Event {
	e := Event{Name: name, Where: entry}
	e.keys(nil).Read(entry)
	if !entry.Get("at").Given() {
		entry.Fail("it has no time", "add one, as in at: 50us")
	}
	kinds := e.kindKeys(nil).Names()
	for _, kind := range kinds {
		switch v := entry.Get(kind); {
		case !v.Given():
		case e.Kind != "":
			v.Fail("the event already has "+string(e.Kind), "give each its own entry; they may have the same time")
		default:
			e.Kind = EventKind(kind)
		}
	}
	if e.Kind == "" {
		entry.Fail("it does not say what happens", "add one of "+strings.Join(kinds, ", "))
	}
	return e
}

// Bind finds the event's targets.
func (e *Event) Bind(n *Names) { e.keys(n).ReadLate(e.Where) }

// Subject returns the key that names the targets.
func (e *Event) Subject() schema.Value { return e.Where.Get(string(e.Kind)) }

// Managers is the subnet_manager section.
type Managers struct {
	Master                    Node
	Standby                   []Node
	SweepDelay, TakeoverDelay units.Duration
}

func (m *Managers) keys(n *Names) schema.Keys {
	master := schema.Custom(n.readNode, func(node Node) any { return node.Name }, schema.Scalar)
	standby := schema.Custom(func(v schema.Value) []Node { return n.readStandbys(v, m.Master) }, func(nodes []Node) any {
		names := []string{}
		for _, node := range nodes {
			names = append(names, node.Name)
		}
		return names
	}, schema.Scalar, schema.ListOf(schema.Scalar))
	return schema.Keys{
		schema.Of("master", &m.Master, schema.Late(master), "The host or switch that runs it").Otherwise("The first host, or a lone switch"),
		schema.Of("standby", &m.Standby, schema.Late(standby), "A host or switch, up to 16 in order of priority, or `none`").
			Otherwise("The last host, if the first is the master by default"),
		schema.Of("sweep_delay", &m.SweepDelay, anyTime, "From a change to the new tables").Default("10us"),
		schema.Of("takeover_delay", &m.TakeoverDelay, anyTime, "From the master's failure until a standby takes over").Default("20us"),
	}
}

// Bind finds the managers' nodes. v is the subnet_manager section.
func (m *Managers) Bind(v schema.Value, n *Names) {
	t := n.layout
	m.Master = n.nodeOf(0) // a managed switch
	if len(t.Switches) > 1 && !v.Get("master").Given() {
		m.Master, m.Standby = n.nodeOf(t.HostNode(0)), []Node{n.nodeOf(t.HostNode(len(t.Hosts) - 1))}
	}
	m.keys(n).ReadLate(v)
}

func (n *Names) readStandbys(v schema.Value, master Node) (nodes []Node) {
	const most = 16
	if v.Is(none) || v.IsEmptyList() {
		return nil
	}
	if v.Has(document.List) && v.Len() > most {
		v.Fail(fmt.Sprintf("it lists %d, and the limit is %d", v.Len(), most), "list fewer")
	}
	for _, item := range v.Items() {
		node := n.readNode(item)
		if node == master || slices.Contains(nodes, node) {
			item.Fail(quantity.Quote(node.Name)+" already has a manager", "put the master and each standby in a place of its own")
		}
		nodes = append(nodes, node)
	}
	return nodes
}
