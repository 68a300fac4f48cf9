package analysis

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// Of more streams than sampledStreams a sample is traced, and all that cross the tracedWhole longest queues.
	sampledStreams   = 250_000
	sampledPerSender = 4 // at least
	tracedWhole      = 4
	// tracedChoices is the most ways over which a stream is spread under adaptive routing.
	tracedChoices = 12
	// starvedRate is the share of its offer that a sender is taken to get at least, so that its way shows.
	starvedRate = 0.001
)

// rate is the packets and the bits in a nanosecond of the window.
type rate struct {
	packets, gbps float64
	intermittent  float64 // the part of gbps whose senders are not on throughout
	multicast     float64 // the part of gbps that goes to groups
}

func (r rate) plus(other rate) rate {
	return rate{r.packets + other.packets, r.gbps + other.gbps, r.intermittent + other.intermittent, r.multicast + other.multicast}
}

// widened returns the rate on a link where its packets have more wire bytes, by a factor.
func (r rate) widened(factor float64) rate {
	return rate{r.packets, r.gbps * factor, r.intermittent * factor, r.multicast * factor}
}

func (r rate) intermittentShare() float64 { return ratio(r.intermittent, r.gbps) }

// laneUse is who sends on a lane, and where the packets go next.
type laneUse struct {
	rate
	// feeders take turns packet by packet. They are a switch's input ports, or a host's entries, by number.
	feeders map[int]rate
	next    map[measure.Lane]rate
}

func (l *laneUse) feed(feeder int, r rate) {
	l.rate, l.feeders[feeder] = l.plus(r), l.feeders[feeder].plus(r)
}

// felt returns the part of a lane's use that stands in one feeder's way. Feeders take turns,
// so one that sends more packets than this one would give up the difference.
func (l *laneUse) felt(feeder int) float64 {
	var gbps float64
	for _, other := range slices.Sorted(maps.Keys(l.feeders)) {
		r := l.feeders[other]
		gbps += r.gbps * min(1, ratio(l.feeders[feeder].packets, r.packets))
	}
	return ratio(gbps, l.gbps)
}

// outputs returns where the packets go next, in a fixed order.
func (l *laneUse) outputs() []measure.Lane {
	return slices.SortedFunc(maps.Keys(l.next), func(a, b measure.Lane) int { return cmp.Or(a.Compare(b.Port), cmp.Compare(a.VL, b.VL)) })
}

// mostWaitedFor returns the output that keeps the lane's packets in their buffer longest. There must be one.
func (l *laneUse) mostWaitedFor() measure.Lane {
	outputs := l.outputs()
	return cmp.Or(highest(slices.Values(outputs), func(out measure.Lane) float64 { return l.next[out].gbps * waitAt(out) }), outputs[0])
}

// usage is the measured throughput of every sender, spread over the lanes of its routes.
type usage map[measure.Lane]*laneUse

func (u usage) of(l measure.Lane) *laneUse {
	if u[l] == nil {
		u[l] = &laneUse{feeders: map[int]rate{}, next: map[measure.Lane]rate{}}
	}
	return u[l]
}

func traceUsage(f *measure.Figures) usage {
	u, senders, streams := usage{}, 0, 0
	for s := range f.Senders {
		senders, streams = senders+1, streams+len(s.Destinations())
	}
	type streamKey struct {
		sender *measure.Sender
		peer   int
		path   units.LID
	}
	traced := map[streamKey]bool{}
	if streams > sampledStreams {
		for _, p := range longestQueues(f.Net, tracedWhole) {
			for st := range f.Streams.Over(p) {
				if key := (streamKey{st.Sender, st.Peer, st.Path}); !traced[key] {
					traced[key] = true
					u.trace(f.Streams, st, 1)
				}
			}
		}
	}
	ways := max(1, min(tracedChoices, sampledStreams/max(streams, 1)))
	for s := range f.Senders {
		for st := range f.Streams.Of(s, max(sampledPerSender, sampledStreams/senders)) {
			if !traced[streamKey{s, st.Peer, st.Path}] {
				u.trace(f.Streams, st, ways)
			}
		}
	}
	return u
}

// trace adds a stream and what goes the other way for it, spread over some of the ways that adaptive routing has.
func (u usage) trace(streams *measure.Streams, st measure.Stream, ways int) {
	s, e := st.Sender, st.Sender.Entry
	if !e.Adaptive {
		ways = 1
	}
	gbps := deliveredGbps(streams, st) / float64(ways)
	data := rate{packets: gbps / (8 * s.PacketBytes()), gbps: gbps}
	if !steady(e) {
		data.intermittent = gbps
	}
	if st.Multicast() {
		data.multicast = gbps
	}
	for way := range ways {
		if e.Adaptive {
			st.Choice = 1 + way + st.From.Node.Number + st.To
		}
		u.add(streams, st, data)
		if st.Multicast() || e.Reliable == nil {
			continue
		}
		// Requests for reads, or ACKs. They are short, but each takes a turn at every output.
		bytes := float64(max(32, st.From.Net.HostPort(st.To).Link.PacketSpacing))
		packets := data.packets * ratio(float64(e.Reliable.ACKs), float64(e.Packets))
		if e.Reads() {
			packets = gbps / (8 * max(s.Pace.Mean, bytes))
		}
		u.add(streams, st.Reversed(), rate{packets: packets, gbps: 8 * bytes * packets})
	}
}

// add adds a rate to every lane that a stream takes.
func (u usage) add(streams *measure.Streams, st measure.Stream, r rate) {
	u.of(st.From).feed(st.Sender.Entry.Index, r)
	streams.Walk(st, func(from, to measure.Lane) {
		next := u.of(from).next
		next[to] = next[to].plus(r)
		u.of(to).feed(int(from.Peer.Number), r.widened(st.SpacingFactor(to.Port)))
	})
}

// deliveredGbps returns a stream's part of what its sender got through.
func deliveredGbps(streams *measure.Streams, st measure.Stream) float64 {
	offered := streams.Load(st.Sender)
	return st.Gbps * ratio(max(st.Sender.Throughput, starvedRate*offered), offered)
}

// steady reports whether an entry is on throughout.
func steady(e *measure.Entry) bool {
	return !e.Plan.Finite() && e.Plan.Timeline.Period == 0 && e.Offered >= e.Plan.Load/2
}

// longestQueues returns the ports for which most packets wait, leaving out those that only pass on another's queue.
func longestQueues(net *measure.Network, n int) []*measure.Port {
	waited := map[*measure.Port]units.Cycle{}
	for p := range net.SwitchPorts {
		for l := range p.Lanes {
			s := l.Stats()
			if s.SentPackets+int64(s.CreditStall) > 0 && (l.Stall() < endlessStall || p.Peer.Node.Host != nil || !waitingExplainsStall(l)) {
				_, cycles := waitedAt(l)
				waited[p] += cycles
			}
		}
	}
	ports := slices.SortedFunc(maps.Keys(waited), func(a, b *measure.Port) int { return cmp.Or(cmp.Compare(waited[b], waited[a]), a.Compare(b)) })
	return ports[:min(n, len(ports))]
}
