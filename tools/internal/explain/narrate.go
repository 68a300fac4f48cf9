package explain

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

// Report explains the packets of the run that gave this result. The tracker takes no events after it.
func (t *Tracker) Report(result *bench.Result) Report {
	t.close(result.Cycles)
	if !result.Window.InWarmup {
		t.worst.startWindow()
	}
	r := Report{OtherCores: slices.ContainsFunc(t.net.Switches, func(s sim.Switch) bool { return s.Organisation != sim.FlatCrossbar })}
	n := narrator{Tracker: t, result: result, congestionControl: slices.Contains(t.net.Hazards(), sim.CongestionMarking)}
	if t.options.Worst > 0 {
		r.Worst = []Journey{}
	}
	for _, v := range t.worst.visits {
		r.Worst = append(r.Worst, n.journey(ending{visit: v, drop: v.drop}))
	}
	for _, id := range t.options.Follow {
		if t.followed[id] == nil {
			r.Followed = append(r.Followed, n.named(id, NeverSent))
			continue
		}
		for _, e := range endings(t.followed[id]) {
			r.Followed = append(r.Followed, n.journey(e))
		}
	}
	r.Messages = n.messageReports()
	r.Unseen = len(t.messages) - len(r.Messages)
	return r
}

// ending is the last that is known of one copy of a packet.
type ending struct {
	visit *visit
	leg   *leg // if it is still on its way through the switch
	drop  packet.Drop
}

func endings(v *visit) (all []ending) {
	for _, l := range v.legs {
		if l.next != nil {
			all = append(all, endings(l.next)...)
		} else {
			all = append(all, ending{visit: v, leg: l})
		}
	}
	for _, reason := range v.refusals {
		all = append(all, ending{visit: v, drop: reason})
	}
	if all == nil {
		all = []ending{{visit: v, drop: v.drop}}
	}
	return all
}

// Opcodes below this one are those of reliable connections.
const firstUnreliable = 0x20

// narrator turns what the tracker kept into journeys, one at a time.
type narrator struct {
	*Tracker
	result            *bench.Result
	congestionControl bool // it may hold a sender back

	stages []Stage
	last   units.Tick
	over   bool    // a stage has reached the end of the run
	path   []*port // of switches
}

func (n *narrator) ns(t units.Tick) float64 {
	return float64(t) * float64(units.GHz) / float64(n.net.Clock) / float64(units.TicksPerCycle)
}

func (n *narrator) named(id ID, o Outcome) Journey {
	sender := n.net.SourceName(id.Host)
	return Journey{Packet: fmt.Sprintf("%s:%d", sender, id.Seq), Sender: sender, Seq: id.Seq, Outcome: o, SenderPackets: n.sent[id.Host]}
}

// flowName names a traffic entry, a collective or a workload, which are numbered in that order.
func (n *narrator) flowName(entry uint16) string {
	if i := int(entry) - len(n.result.Traffic); i >= len(n.result.Collectives) {
		return n.result.Workloads[i-len(n.result.Collectives)].Name
	} else if i >= 0 {
		return n.result.Collectives[i].Name
	}
	return n.result.Traffic[entry].Name
}

func (n *narrator) journey(e ending) Journey {
	p := &e.visit.packet
	n.start(p.Created)
	if first := e.visit.first(); !first.emitted {
		n.stage(StepCreated, first.in.peer, first.packet.VL, p.Created, nil)
		blocks := units.BlocksOf(p.Length, first.in.Link.CreditBlock)
		posted := n.options.Adapters.Posted(&first.packet)
		throttled := posted || n.congestionControl || p.Opcode < firstUnreliable && p.Flags&packet.NoBTH == 0
		waits := first.departure.waits(p.Created.Edge(), first.packet.VL, blocks, throttled, !isACKOrCNP(p))
		for i := range waits {
			if posted && waits[i].by.role == transport {
				waits[i].by.role = software
			}
		}
		n.depart(first, waits)
	}
	j := n.travel(e)
	j.NetworkNS, j.Stages, j.Capture = n.ns(n.last-p.Sent), n.stages, n.capture(&j, p.Sent)
	return j
}

func (n *narrator) start(at units.Tick) { n.stages, n.path, n.last, n.over = nil, nil, at, false }

// depart adds the stage in which a packet leaves its host.
func (n *narrator) depart(v *visit, waits delays) {
	step := StepSent
	if v.unsent {
		step = StepDiscarded
	}
	n.stage(step, v.in.peer, v.packet.VL, v.sent, waits)
}

// travel adds the stages of a packet that has left its host, and says what became of it.
func (n *narrator) travel(e ending) Journey {
	v, p := e.visit, &e.visit.packet
	n.reach(v)
	j := n.named(ID{p.Source, p.Seq}, InFlight)
	j.Trip = &Trip{
		Traffic: n.flowName(p.Flow), Length: p.Length, SL: p.SL, DLID: p.DLID, Multicast: p.DLID.Multicast(),
		SenderNS: n.ns(p.Sent - p.Created), Handshake: v.first().handshake,
	}
	switch {
	case e.leg != nil:
		n.cross(e.leg)
		if e.leg.discard != packet.NotDropped {
			j.Outcome, j.DropReason = Dropped, e.leg.discard.String()
		}
	case v.unsent:
		j.Outcome, j.DropReason = Dropped, v.drop.String()
	case e.drop != packet.NotDropped:
		j.Outcome, j.DropReason = Dropped, e.drop.String()
		at := v.endAt
		if !v.ended {
			n.stage(StepRouted, v.in, p.VL, v.routedAt.Tick(), nil)
			at = v.refusedAt.Tick()
		}
		n.stage(StepDropped, v.in, p.VL, at, v.forHead.total())
	case v.absorbed:
		j.Outcome, j.Receiver = Absorbed, n.net.Name(v.in.At.Node)
		n.stage(StepRouted, v.in, p.VL, v.routedAt.Tick(), nil)
		n.stage(StepAbsorbed, v.in, p.VL, v.endAt, v.forSlot(v.endAt.Cycle()))
	case v.ended:
		j.Outcome, j.Receiver = Delivered, n.net.Name(v.in.At.Node)
		waits := v.replayed()
		if v.endAt > v.tail {
			waits = n.paused(v, v.endAt)
		}
		n.stage(StepDelivered, v.in, p.VL, v.endAt, waits)
	case !v.arrived:
		n.stage(StepRunEnded, v.in.peer, p.VL, units.Never.Tick(), nil)
	case v.in.Chip != nil && v.forEngine():
		n.stage(StepRouted, v.in, p.VL, v.routedAt.Tick(), nil)
		n.stage(StepRunEnded, v.in, p.VL, units.Never.Tick(), v.forSlot(n.result.Cycles))
	default:
		if v.routable {
			n.stage(StepRouted, v.in, p.VL, v.routedAt.Tick(), nil)
		}
		n.stage(StepRunEnded, v.in, p.VL, units.Never.Tick(), v.forHead.total().plus(n.paused(v, n.result.Cycles.Tick())...))
	}
	return j
}

// reach adds the stages of a packet's way from its host or engine to its arrival at a node.
func (n *narrator) reach(v *visit) {
	p := &v.packet
	if v.emitted {
		n.stage(StepEmitted, v.in, p.VL, p.Created, nil)
		return
	}
	if v.via != nil {
		n.reach(v.via.from)
		n.cross(v.via)
	}
	if v.in.Chip != nil {
		n.path = append(n.path, v.in)
	}
	if !v.arrived {
		return
	}
	n.stage(StepArrived, v.in, p.VL, v.head, nil)
	if v.in.Chip == nil && (!v.ended || v.endAt > v.tail) {
		n.stage(StepReceived, v.in, p.VL, v.tail, v.replayed())
	}
}

func (n *narrator) cross(l *leg) {
	v, last, sent := l.from, StepSent, units.Never.Tick()
	if l.next != nil {
		sent = l.next.sent
	} else if l.discard != packet.NotDropped {
		last, sent = StepDiscarded, l.discardedAt.Tick()
	}
	n.path = append(n.path, l.out)
	if !v.emitted {
		n.stage(StepRouted, v.in, v.packet.VL, v.routedAt.Tick(), v.replayed())
		if v.in.Chip.FIFO {
			n.stage(StepRequested, v.in, v.packet.VL, l.requestedAt.Tick(), v.forHead.total())
		}
		for i := range l.stops {
			n.stage(l.stops[i].step, l.out, l.vl, l.stops[i].at.Tick(), l.stops[i].waits.total())
		}
		n.stage(StepGranted, l.out, l.vl, l.grantedAt.Tick(), l.inCore.total())
		if !n.overAge(l) {
			n.stage(StepQueued, l.out, l.vl, l.queuedAt.Tick(), delays{}.plus(delay{l.forBanks, obstacle{role: busyBanks}, slowWrite}))
		}
	}
	n.stage(last, l.out, l.vl, sent, l.forWire.total())
}

// stage adds a stage. The first that the run did not reach becomes the end of the run, and is the last.
func (n *narrator) stage(step Step, p *port, vl units.VL, at units.Tick, waits delays) {
	if n.over {
		return
	}
	if end := n.result.Cycles.Tick(); at > end {
		step, at, n.over = StepRunEnded, end, true
		waits = slices.DeleteFunc(waits, func(s delay) bool { return s.cause == replay || s.cause == slowWrite }) // they lie beyond the end
	}
	n.add(step, p, vl, at, waits)
}

func (n *narrator) add(step Step, p *port, vl units.VL, at units.Tick, waits delays) {
	s := Stage{Step: step, Node: n.net.Name(p.At.Node), VL: vl, AtNS: n.ns(at), TookNS: n.ns(at - n.last), Waits: n.waits(waits)}
	if p.Chip != nil {
		s.Port = p.At.Port
	}
	n.stages, n.last = append(n.stages, s), at
}

func (n *narrator) waits(t delays) []Wait {
	slices.SortStableFunc(t, func(a, b delay) int { return cmp.Compare(b.cycles, a.cycles) })
	waits := []Wait{}
	for cause, key := range causeKeys {
		var culprits []Culprit
		var cycles units.Cycle
		for _, s := range t {
			if int(s.cause) != cause {
				continue
			}
			c := Culprit{Role: roleKeys[s.by.role], NS: n.ns(s.cycles.Tick())}
			if s.by.role >= filledBuffer {
				c.Traffic, c.Sender = n.flowName(s.by.flow.entry), n.net.SourceName(s.by.flow.source)
			}
			culprits, cycles = append(culprits, c), cycles+s.cycles
		}
		if cycles > 0 {
			waits = append(waits, Wait{key, n.ns(cycles.Tick()), culprits})
		}
	}
	slices.SortStableFunc(waits, func(a, b Wait) int { return cmp.Compare(b.NS, a.NS) })
	return waits
}

// capture gives the options that record the switch ports on the path, from the packet's first bit to its last stage.
func (n *narrator) capture(j *Journey, sent units.Tick) string {
	var ports []string
	for _, p := range n.path {
		name := strconv.Itoa(int(p.At.Port))
		if len(n.net.Switches) > 1 {
			name = p.Chip.Name + "/" + name
		}
		ports = append(ports, name)
	}
	return fmt.Sprintf("--pcap %s --record-ports %s --record-from %.0fns --record-until %.0fns",
		fmt.Sprintf("%s-%d.pcapng", notInFileName.ReplaceAllString(j.Sender, "_"), j.Seq), escape.ShellWord(strings.Join(ports, ",")),
		math.Floor(n.ns(sent)), math.Floor(n.ns(n.last))+1)
}

var notInFileName = regexp.MustCompile(`^[.-]|[^\w.-]+`)

// replayed is the cycles that replays of the packet itself cost it on its way to a node.
func (v *visit) replayed() delays {
	return delays{}.plus(delay{v.late, obstacle{role: bitErrors}, replay})
}

// paused is the cycles, between a packet's last bit and a time, in which its receiver took nothing.
func (n *narrator) paused(v *visit, until units.Tick) (t delays) {
	if v.in.Chip != nil {
		return nil
	}
	for _, p := range n.net.Hosts[v.in.At.Node-n.net.HostNode(0)].Pauses {
		t = t.plus(delay{max(min(p.Until, until.Cycle())-max(p.From, v.tail.Edge()), 0), obstacle{role: pausedHost}, pause})
	}
	return t
}
