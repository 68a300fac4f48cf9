// Package custom runs a user's sim.Node as a switch. It gives the node a link.Port on each
// cable, so that wires, counters and events are those of the built-in chip, and holds it to the rules of a link.
package custom

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Switch is a sim.Node with its ports.
type Switch struct {
	node   sim.Node
	id     sim.NodeID
	net    *sim.Network
	links  []*sim.Link
	config *sim.Switch
	group  *link.Group
	ports  []port

	updates []sim.Arrival // on their way, in no order
	window  sim.Window
	seen    int         // the arrivals of the window that have been counted
	now     units.Cycle // of the node's latest call
	frames  map[*sim.Frame]frameState
	err     error
}

type port struct {
	link.Port
	lengths [16]units.Bytes // by VL: the packet that last asked for credit
	waited  [16]units.Cycle // by VL: the packets sent in the window
}

// frameState says what has still to happen to a frame.
type frameState struct{ stored, unsent bool }

// follower is a port's flow control. The node grants the credit, so this only keeps count, and shows the node each update.
type follower struct {
	*link.Credits
	s    *Switch
	port units.Port
}

func (f follower) Expect(due units.Cycle, m link.Message) {
	f.Credits.Expect(due, m)
	f.s.updates = append(f.s.updates, sim.Arrival{Cycle: due, Port: f.port, Update: sim.Update{VL: m.VL, FCCL: m.FCCL}})
	f.s.group.Calendar.Wake(due, link.ControlStage)
}

// New returns the switch that a network's Model names. ends has an entry for each port.
func New(g *link.Group, net *sim.Network, id sim.NodeID, ends []link.Config) (*Switch, error) {
	node, err := net.NewNode(id)
	if err != nil {
		return nil, err
	}
	s := &Switch{node: node, id: id, net: net, links: net.LinksOf(id), config: &net.Switches[id], group: g, ports: make([]port, len(ends)), frames: map[*sim.Frame]frameState{}}
	var endless [16]units.Bytes // whether a packet fits is for the node to say
	for vl := range endless {
		endless[vl] = 8 * sim.MaxBuffer
	}
	for i, end := range ends {
		p := &s.ports[i].Port
		p.Init(g, end)
		if end.Timing != nil {
			p.Flow = follower{link.NewCredits(p, &endless, &net.Settings(end.Far).Input), s, end.At.Port}
		}
	}
	s.WakeAll(0)
	return s, nil
}

// Err returns why the node has stopped, or nil.
func (s *Switch) Err() error {
	if s.err == nil {
		return nil
	}
	return fmt.Errorf("%s, the model %q: %w", s.config.Name, s.config.Model, s.err)
}

// Port returns the link layer of a port, by index.
func (s *Switch) Port(index uint8) *link.Port { return &s.ports[index].Port }

// Run gives the node the window from its first wake-up to before stop, and returns the next wake-up.
func (s *Switch) Run(next, stop units.Cycle, _ int) (_ units.Cycle, received int) {
	s.window, s.seen, s.now = sim.Window{From: next, Until: stop, Arrivals: s.gather(next, stop)}, 0, next
	calendar := &s.group.Calendar
	calendar.SkipTo(stop)
	s.group.Levels.Rebase(next)
	if s.err == nil {
		next, err := s.node.RunUntil(s.window, ports{s})
		s.err = cmp.Or(s.err, err)
		s.catchUp(stop - 1)
		if next < units.Never {
			calendar.Wake(max(next, stop), link.AllocateStage)
		}
	}
	return calendar.Next(), len(s.window.Arrivals)
}

// gather empties the calendar before stop, and returns the arrivals.
func (s *Switch) gather(next, stop units.Cycle) []sim.Arrival {
	arrivals, calendar := s.window.Arrivals[:0], &s.group.Calendar
	s.updates = slices.DeleteFunc(s.updates, func(u sim.Arrival) bool {
		if u.Cycle < stop {
			arrivals = append(arrivals, u)
		}
		return u.Cycle < stop
	})
	for ; next < stop; next = calendar.Next() {
		calendar.Open(next)
		for packets := calendar.Packets(link.ReceiveStage); !packets.Empty(); {
			d := packets.Pop()
			t := &d.Value
			f := &sim.Frame{Packet: t.Packet, In: units.Port(t.In + 1), Head: t.Head, Tail: t.Tail}
			arrivals = append(arrivals, sim.Arrival{Cycle: next, Port: f.In, Frame: f})
			s.group.Descriptors.Put(d)
		}
		calendar.Close()
	}
	slices.SortStableFunc(arrivals, func(a, b sim.Arrival) int { return cmp.Or(cmp.Compare(a.Cycle, b.Cycle), cmp.Compare(a.Port, b.Port)) })
	return arrivals
}

// catchUp counts the arrivals up to a cycle, so that they and the node's own acts are counted in order of time.
func (s *Switch) catchUp(now units.Cycle) {
	for ; s.seen < len(s.window.Arrivals) && s.window.Arrivals[s.seen].Cycle <= now; s.seen++ {
		a := &s.window.Arrivals[s.seen]
		p := &s.ports[a.Port-1]
		if a.Frame == nil {
			p.Flow.Read(a.Cycle)
			continue
		}
		t := transit(a.Frame)
		p.Count(t)
		if p.VLs.Has(t.VL) {
			p.Flow.Store(a.Cycle, t.VL, t.Length)
		}
		s.frames[a.Frame] = frameState{stored: true, unsent: true}
		if s.group.Probing {
			p.ReceiveEvent(a.Cycle, t)
		}
	}
}

func transit(f *sim.Frame) *link.Transit {
	return &link.Transit{Packet: f.Packet, Head: f.Head, Tail: f.Tail}
}

// WakeAll makes the node run a cycle.
func (s *Switch) WakeAll(now units.Cycle) { s.group.Calendar.Wake(now, link.AllocateStage) }

// Visit calls visit for each packet that has been neither sent nor dropped.
func (s *Switch) Visit(visit func(*link.Transit)) {
	for f, state := range s.frames {
		if state.unsent {
			visit(transit(f))
		}
	}
}

// Restart starts the measured window.
func (s *Switch) Restart(now units.Cycle) {
	for i := range s.ports {
		s.ports[i].Restart(now)
		clear(s.ports[i].waited[:])
	}
}

// Report fills in what can be seen from outside: the counters, the wires and the input buffers.
func (s *Switch) Report(w meter.Window, stats *sim.Stats) {
	for i := range s.ports {
		port := s.ports[i].Report(w)
		for j, lane := range port.Lanes {
			port.Lanes[j].Wait[sim.InModel] = s.ports[i].waited[lane.VL]
			if s.config.StandIn != nil { // it may say late that a packet found no room
				most, in := s.net.MostInput(s.links[i], sim.End{Node: s.id, Port: units.Port(i + 1)}, lane.VL), &port.Lanes[j].Input
				in.Mean, in.P99, in.Peak = min(in.Mean, float64(most)), min(in.P99, most), min(in.Peak, most)
			}
		}
		stats.Switches[s.id] = append(stats.Switches[s.id], port)
	}
}

// Prefetch does nothing, since the node's memory is unknown.
func (s *Switch) Prefetch() byte { return 0 }
