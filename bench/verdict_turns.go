package bench

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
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
	passing       float64 // the part of gbps whose senders are not on throughout
}

func (r rate) plus(other rate) rate {
	return rate{r.packets + other.packets, r.gbps + other.gbps, r.passing + other.passing}
}

// laneUse is who sends on an output VL, and where the packets go next.
type laneUse struct {
	rate
	// feeders take turns packet by packet. They are a switch's input ports, or a host's entries, by number.
	feeders map[int]rate
	next    map[output]rate
}

// usage is the measured throughput of every sender, spread over the links of its routes.
// The ports count packets, but not from which input to which output they go.
type usage map[output]*laneUse

func (u usage) at(o output) *laneUse {
	if u[o] == nil {
		u[o] = &laneUse{feeders: map[int]rate{}, next: map[output]rate{}}
	}
	return u[o]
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
func (l *laneUse) outputs() []output { return slices.SortedFunc(maps.Keys(l.next), compareOutputs) }

// trace works out the usage.
func (m *measurement) trace() usage {
	u := usage{}
	senders, streams := 0, 0
	for s := range m.senders {
		senders, streams = senders+1, streams+len(m.destinations(s))
	}
	ways := max(1, min(tracedChoices, sampledStreams/max(streams, 1)))
	type streamKey struct {
		senderKey
		peer int
		path units.LID
	}
	whole := map[streamKey]bool{}
	if streams > sampledStreams {
		for _, e := range m.longestQueues(tracedWhole) {
			for st := range m.streamsOver(e) {
				if key := (streamKey{st.key(), st.peer, st.path}); !whole[key] {
					whole[key] = true
					m.traceStream(u, st, 1)
				}
			}
		}
	}
	for s := range m.senders {
		for st := range m.streamsOf(s, max(sampledPerSender, sampledStreams/senders)) {
			if !whole[streamKey{st.key(), st.peer, st.path}] {
				m.traceStream(u, st, ways)
			}
		}
	}
	return u
}

// traceStream adds a stream and what goes the other way for it, spread over some of the ways that adaptive routing has.
func (m *measurement) traceStream(u usage, st stream, ways int) {
	e, own := st.entry, st.key().sender(m)
	if !m.adapts(e) {
		ways = 1
	}
	gbps := m.measuredGbps(st) / float64(ways)
	data := rate{packets: gbps / (8 * m.packetBytes(own)), gbps: gbps}
	if !e.steady() {
		data.passing = gbps
	}
	for way := range ways {
		if m.adapts(e) {
			st.choice = 1 + way + st.Host + st.to
		}
		m.lay(u, st, data)
		if st.to == traffic.Group || e.Reliable == nil {
			continue
		}
		// Requests for reads, or ACKs. They are short, but each takes a turn at every output.
		const bytes = 32
		packets := data.packets * ratio(float64(e.Reliable.ACKs), float64(e.Packets))
		if e.reads() {
			packets = gbps / (8 * max(own.Pace.Mean, bytes))
		}
		m.lay(u, m.reversed(st), rate{packets: packets, gbps: 8 * bytes * packets})
	}
}

// measuredGbps returns a stream's part of what its sender got through.
func (m *measurement) measuredGbps(st stream) float64 {
	own := st.key().sender(m)
	offered := m.cappedLoad(own)
	return st.gbps * ratio(max(own.source().Throughput, starvedRate*offered), offered)
}

func (m *measurement) lay(u usage, st stream, r rate) {
	u.at(st.output()).feed(st.entry.index, r)
	m.walk(st, func(from, to output) {
		next := u.at(from).next
		next[to] = next[to].plus(r)
		u.at(to).feed(int(m.cable(from.end).peer.Port), r)
	})
}

// packetBytes returns the mean wire bytes of an entry's packets.
func (m *measurement) packetBytes(s sender) float64 {
	plan := s.entry.plan
	if plan.List != nil {
		return max(1, min(s.Pace.Mean, float64(s.Pace.LongPacket)))
	}
	var packets, weights float64
	for _, size := range plan.Sizes {
		packets, weights = packets+size.Weight*float64(plan.Packets(size.Size)), weights+size.Weight
	}
	return s.Pace.Mean * weights / packets
}

// steady reports whether the entry is on throughout.
func (e *entryFigures) steady() bool {
	return !e.plan.Finite() && e.plan.Timeline.Period == 0 && e.Offered >= e.plan.Load/2
}

func (e *entryFigures) reads() bool { return e.plan.Op == scenario.RDMARead }

// longestQueues returns the ports for which most packets wait, leaving out those that only pass on another's queue.
func (m *measurement) longestQueues(n int) []sim.End {
	waited := map[sim.End]units.Cycle{}
	for e := range m.switchPorts() {
		for _, l := range m.lanes(e) {
			o := output{e, l.VL}
			if l.SentPackets+int64(l.CreditStall) > 0 && (m.stall(o) < endlessStall || !m.net.IsSwitch(m.cable(e).peer.Node) || !m.waitingExplainsStall(o)) {
				waited[e] += l.Wait[sim.NoCredit] + l.Wait[sim.Crossbar] + l.Wait[sim.VLArbitration] + l.Wait[sim.BusyWire]
			}
		}
	}
	ports := slices.SortedFunc(maps.Keys(waited), func(a, b sim.End) int {
		return cmp.Or(cmp.Compare(waited[b], waited[a]), compareOutputs(output{end: a}, output{end: b}))
	})
	return ports[:min(n, len(ports))]
}
