package bench

import (
	"fmt"
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// explains is the share of a job's work that a bound must account for to be named.
	explains = 0.4
	// muchMore is how far a wire's use must exceed a job's own for others to be blamed.
	muchMore = 1.25
)

// workBound returns what bounds the nanoseconds for which each repeat of a job is at work.
func (m *measurement) workBound(c *CollectiveResult, j *collective.Job, work float64) bound {
	own := m.linkBound(j)
	bounds := []bound{own}
	if t := j.Trees[j.Used]; t != nil {
		bounds = append(bounds, m.treeBounds(j, t)...)
	} else {
		bounds = append(bounds, m.stepBound(j))
	}
	b, idle := longest(bounds), own.ns+bounds[1].ns // latency and time on the wire add up

	// A wire's figures cover the window, of which the job may take only a part.
	span := max(work*float64(j.Repeat), m.windowNS()-(c.TimeNS-work)*float64(j.Repeat)-m.ticksNS(float64(j.Start)))
	scale := work * ratio(m.windowNS(), span)
	for _, e := range m.wiresOf(j) {
		way := fmt.Sprintf("the link from %s to %s", m.net.Name(e.Node), m.net.Name(m.cable(e).peer.Node))
		busy := min(m.busy(e)*scale, work)
		if busy > muchMore*own.ns && busy > b.ns {
			b = bound{CauseSharedLink, busy, "A shared or slower link", fmt.Sprintf("%s is %s full, and its own packets take %s of a host's link",
				way, text.RoughPercent(m.busy(e)), text.Duration(own.ns))}
		}
		for _, l := range m.lanes(e) {
			o := output{e, l.VL}
			held := min(m.stall(o)*scale+busy, work)
			if m.stall(o) < endlessStall*(m.stall(o)+m.busy(e)) || held <= muchMore*b.ns {
				continue
			}
			lacks := fmt.Sprintf("%s lacks credit on VL %d for %s of the time", way, l.VL, text.RoughPercent(m.stall(o)))
			peer := m.cable(e).peer
			switch {
			case !m.net.IsSwitch(peer.Node):
				b = bound{CauseReceiver, held, "A receiver", lacks}
			case !m.waitingExplainsStall(o):
				b = bound{CauseCreditLoop, held, "A credit loop", lacks + "; " + m.bindingCredit(peer, l.VL)}
			}
		}
	}
	if max(b.ns, idle) < explains*work {
		return bound{cause: CauseUnknown, with: fmt.Sprintf("its packets take %s of a host's link, and %s", text.Duration(own.ns), waits("packets", m.chipWait))}
	}
	return b
}

// linkBound is the time for which the job's own packets hold the busiest of its hosts' wires.
func (m *measurement) linkBound(j *collective.Job) bound {
	var most float64
	var host int
	for rank, member := range j.Members {
		h := j.Ranks[rank].Host
		if ns := wireTime(max(member.Sent, member.Received), m.cable(m.hostEnd(h)).link.Rate) / float64(j.Repeat); ns > most {
			most, host = ns, h
		}
	}
	return bound{CauseSenderLink, most, "The links' rate", fmt.Sprintf("its packets hold the link of %s for %s", m.net.Hosts[host].Name, text.Duration(most))}
}

// overhead returns the most that a host of the job spends on a step.
func (m *measurement) overhead(j *collective.Job) float64 {
	var most units.Tick
	for _, r := range j.Ranks {
		most = max(most, r.Latency)
	}
	return m.ticksNS(float64(j.Overhead + most))
}

// stepBound is what the steps of a host algorithm would take with no data.
func (m *measurement) stepBound(j *collective.Job) bound {
	n := float64(len(j.Ranks))
	steps := n - 1
	if j.Used == collective.RecursiveDoubling {
		steps = math.Floor(math.Log2(n))
		if math.Exp2(steps) != n {
			steps += 2 // the hosts left over hand in their vectors, and get the result
		}
	} else if j.Op == collective.Allreduce {
		steps *= 2
	}
	link := m.cable(m.hostEnd(j.Ranks[0].Host)).link
	step := m.overhead(j) + 2*link.Delay().Nanoseconds() + m.cyclesNS(m.net.Switches[m.cable(m.hostEnd(j.Ranks[0].Host)).peer.Node].Pipeline)
	return bound{CauseLatency, steps * step, "Latency", fmt.Sprintf("it has %s of at least %s each", counted(int64(steps), "step"), text.Duration(step))}
}

// treeBounds are what a tree would take if only its latency (the first), its slots or its arithmetic held it back.
func (m *measurement) treeBounds(j *collective.Job, t *aggregation.Tree) []bound {
	payload := min(t.Payload, j.VectorSize())
	segments := max(1, math.Ceil(float64(j.VectorSize())/float64(t.Payload)))
	trip, loop := m.roundTrip(t.Root, payload)
	if t.Windowed {
		loop = trip
	}
	bounds := []bound{{CauseLatency, trip + m.overhead(j), "Latency", fmt.Sprintf("a segment goes up its tree of depth %d and back in %s, and a host adds %s",
		t.Root.Depth(), text.Duration(trip), text.Duration(m.overhead(j)))}}
	if slots := float64(t.Slots); segments > slots {
		bounds = append(bounds, bound{CauseEngineSlots, segments / slots * loop, "The engines' room", fmt.Sprintf(
			"its %.0f segments have %s, and each holds one for a round trip of at least %s", segments, counted(int64(t.Slots), "slot"), text.Duration(loop))})
	}
	for v := range t.Root.Switches {
		a := m.net.Switches[v.Node].Aggregator
		ns := float64(j.VectorSize()) / float64(max(payload, 1)) * m.combining(v.Node, payload)
		bounds = append(bounds, bound{CauseEngineWidth, ns, "The engine's width", fmt.Sprintf("at %s a cycle, %s combines for %s",
			text.ExactSize(a.Width), m.net.Name(v.Node), text.Duration(ns))})
	}
	return bounds
}

func (m *measurement) combining(node sim.NodeID, payload units.Bytes) float64 {
	return m.cyclesNS(max(1, units.Cycle(units.BlocksOf(payload, m.net.Switches[node].Aggregator.Width))))
}

// roundTrip returns the longest idle time for a segment to come up to v and go back
// down: from a host, and from the lowest engine.
func (m *measurement) roundTrip(v *aggregation.Vertex, payload units.Bytes) (fromHost, fromEngine float64) {
	chip := &m.net.Switches[v.Node]
	for _, child := range v.Children {
		link := m.cable(sim.End{Node: v.Node, Port: child.Down}).link
		cable := 2*(link.Delay().Nanoseconds()+wireTime(payload+packet.SegmentHeader, link.Rate)) + m.cyclesNS(chip.Pipeline)
		if child.Children == nil {
			fromHost = max(fromHost, cable)
			continue
		}
		cable += m.cyclesNS(m.net.Switches[child.Node].Pipeline)
		host, engine := m.roundTrip(child, payload)
		fromHost, fromEngine = max(fromHost, cable+host), max(fromEngine, cable+engine)
	}
	own := m.combining(v.Node, payload) + m.cyclesNS(chip.Aggregator.Latency)
	return fromHost + own, fromEngine + own
}

// wiresOf returns the ports by which a job's packets may leave: those of its tree, or of the routes between its hosts.
func (m *measurement) wiresOf(j *collective.Job) (wires []sim.End) {
	if t := j.Trees[j.Used]; t != nil {
		for v := range t.Root.Switches {
			for _, child := range v.Children {
				wires = append(wires, sim.End{Node: v.Node, Port: child.Down}, sim.End{Node: child.Node, Port: child.Up})
			}
		}
		return wires
	}
	seen, n := map[sim.End]bool{}, len(j.Ranks)
	route := func(from, to int) {
		e := m.hostEnd(j.Ranks[from].Host)
		for range len(m.net.Switches) + 1 {
			if !seen[e] {
				seen[e], wires = true, append(wires, e)
			}
			node := m.cable(e).peer.Node
			if !m.net.IsSwitch(node) {
				return
			}
			exits := m.exits(node, j.Ranks[to].LID)
			if len(exits) == 0 || m.cable(sim.End{Node: node, Port: exits[0]}).link == nil {
				return
			}
			e = sim.End{Node: node, Port: exits[0]}
		}
	}
	for rank := range n {
		route(rank, (rank+1)%n)
		for bit := 1; j.Used == collective.RecursiveDoubling && bit < n; bit *= 2 {
			if rank^bit < n {
				route(rank, rank^bit)
			}
		}
	}
	return wires
}
