package explain

import (
	"cmp"
	"slices"
	"sort"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// visit is a packet's trip over one link, and its stay at the node at the far end.
type visit struct {
	packet    packet.Packet
	via       *leg       // through the switch before; nil on the first link
	departure *departure // how it left its host, on the first link
	in        *port
	sent      units.Tick
	emitted   bool        // it crossed no link: an engine made it, for the output in
	handshake bool        // of MPI, or its ACK
	unsent    bool        // its host discarded it
	replays   units.Tick  // by which its tail is late
	late      units.Cycle // the delay that they cause it

	arrived       bool
	lost          bool // its header was destroyed on the wire, so it takes no buffer
	counted       bool // in out.depth, for adaptive routing
	head, tail    units.Tick
	routedAt      units.Cycle // when it leaves the pipeline
	routable      bool
	dropping      bool  // it will be dropped whole when it leaves the pipeline
	out           *port // nil unless it is unicast and routable
	forHead       waitRecord
	subscriptions [2]subscription
	legs          []*leg
	refusals      []packet.Drop // of multicast copies
	refusedAt     units.Cycle

	ended    bool // delivered, absorbed, or dropped for the reason below
	absorbed bool
	endAt    units.Tick
	drop     packet.Drop
}

// leg is the way of a packet, or of one multicast copy, through a switch to an output.
type leg struct {
	from                             *visit
	out                              *port
	vl                               units.VL
	requestedAt, grantedAt, queuedAt units.Cycle
	crossedAt                        units.Cycle // when it has left the input buffer
	stops                            []stop
	inCore, forWire                  waitRecord  // since its last stop or its request, and in the egress queue
	forBanks                         units.Cycle // by which a shared memory's writes put queuedAt off
	subscriptions                    [2]subscription
	next                             *visit
	discard                          packet.Drop
	discardedAt                      units.Cycle
}

// stop is a memory inside a core, with the waits to get there.
type stop struct {
	step  Step
	at    units.Cycle
	waits waitRecord
}

func (l *leg) flow() flow { return flowOf(&l.from.packet) }

func (l *leg) waitIn(p place) { p.subscribe(&l.subscriptions, &l.inCore) }

// reach ends a leg's waits, which must be logged, at a stop.
func (l *leg) reach(step Step, at units.Cycle) {
	leave(&l.subscriptions)
	l.stops, l.inCore = append(l.stops, stop{step, at, l.inCore}), waitRecord{}
}

// egressTime returns when a leg joins its egress queue, if its last transfer takes these cycles.
func (l *leg) egressTime(granted, done units.Cycle) units.Cycle {
	return max(granted+1, done+1-l.out.WireTime(l.from.packet.Length).Edge())
}

// first returns the visit with which the packet's way began.
func (v *visit) first() *visit {
	for v.via != nil {
		v = v.via.from
	}
	return v
}

func (v *visit) latency() units.Tick { return v.endAt - v.packet.Sent }

// crossedAt returns when the last copy of a packet has crossed, or Never if that is not yet known.
func (v *visit) crossedAt() units.Cycle {
	if len(v.legs) == 0 {
		return units.Never
	}
	return slices.MaxFunc(v.legs, func(a, b *leg) int { return cmp.Compare(a.crossedAt, b.crossedAt) }).crossedAt
}

// uncount takes a packet out of the queue depth that adaptive routing sees.
func (v *visit) uncount() {
	if v.counted {
		v.counted = false
		v.out.depth.routed -= v.packet.Length
	}
}

// slowest keeps the delivered packets with the longest latencies.
type slowest struct {
	limit    int
	inWindow bool
	visits   []*visit // the slowest first; of equals, the earlier
}

// startWindow forgets the warm-up, whose packets count only if the run ends within it.
func (s *slowest) startWindow() {
	if !s.inWindow {
		s.inWindow, s.visits = true, nil
	}
}

func (s *slowest) add(v *visit) {
	i := sort.Search(len(s.visits), func(i int) bool { return s.visits[i].latency() < v.latency() })
	if i < s.limit {
		s.visits = slices.Insert(s.visits[:min(len(s.visits), s.limit-1)], i, v)
	}
}
