package bench

import (
	"math"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// entryFigures is a traffic entry's result, with what the status and the verdict need besides.
type entryFigures struct {
	TrafficResult
	plan    *traffic.Plan
	senders []hca.Sender // in the order of Sources
	firstQP int
	shares  []flowShares // kept by flowShares

	index int
	drops map[packet.Drop]int64 // in the window

	flying       []flight
	transitNS    float64 // across an idle network
	borderline   bool    // a longer window may change whether it is saturated
	finished     bool
	windowShut   int64      // how often a reliable connection had to wait for room in its window
	waitingSince units.Tick // of the reliable connection that has waited longest for a response
	droppedBytes units.Bytes
	dropReason   packet.Drop // the commonest
}

// entry measures one traffic entry, whose oldest undelivered message is created at the given time.
func (m *measurement) entry(index, firstQP int, oldest units.Tick) *entryFigures {
	plan, flow := m.hosts.Plan(index), &m.meter.Flows[index]
	e := &entryFigures{plan: plan, senders: m.hosts.Senders(index, m.end), finished: oldest == traffic.Never}
	e.Name, e.firstQP = plan.Name, firstQP
	e.Packets = flow.Network.Count()
	e.NetworkLatency = m.latency(flow.Network)
	e.Latency = MessageLatency{Latency: m.latency(flow.Message), OldestPending: m.ticksNS(float64(max(0, m.end.Tick()-oldest)))}
	if flow.RoundTrip != nil {
		e.RoundTrip = new(m.latency(flow.RoundTrip))
	}
	if plan.Workload != nil {
		e.Flows = m.flows(index, plan)
	}
	m.countDrops(e, index)
	m.countTransport(e, index)
	e.LostMessages = e.countLost()
	e.CongestionControl = m.control(index)

	e.Sources = make([]SourceResult, 0, len(e.senders))
	window := float64((m.end - m.start).Tick())
	e.MinThroughput = math.MaxFloat64
	for _, s := range e.senders {
		tally, copies := flow.Source(int32(s.Host)), plan.Copies(s.Host)
		wire := float64(tally.Length+units.Bytes(tally.Packets)*s.Pace.Framing) / float64(copies)
		source := SourceResult{
			Host:        s.Host,
			Offered:     ratio(s.Created*s.Pace.TicksPerByte, window),
			Throughput:  ratio(wire*s.Pace.TicksPerByte, window),
			CreditStall: m.ofWindow(m.lane(m.hostEnd(s.Host), s.VL).CreditStall),
		}
		if e.endless() {
			source.Offered = ratio(float64(plan.Timeline.On(m.start.Tick(), m.end.Tick())), window)
		}
		e.Sources = append(e.Sources, source)
		e.Offered += source.Offered
		e.Throughput += source.Throughput
		e.MinThroughput = min(e.MinThroughput, source.Throughput)
		e.GoodputGbps += ratio(8*float64(tally.Payload)/float64(copies), m.windowNS())
		e.MessagesCompleted += tally.Messages / int64(copies)
		e.finished = e.finished && s.Done
	}
	e.Offered /= float64(len(e.senders))
	e.Throughput /= float64(len(e.senders))
	// Rounding must not put the mean of equal figures below their least.
	e.Throughput = max(e.Throughput, e.MinThroughput)

	switch {
	case e.Offered != 0:
		e.DeliveredShare = min(1, e.Throughput/e.Offered)
	case e.Packets != 0 || e.Latency.OldestPending == 0:
		e.DeliveredShare = 1
	}
	return e
}

// endless reports whether the entry would send at line rate for as long as it is on.
func (e *entryFigures) endless() bool { return e.plan.Backlogged() && e.plan.Messages == 0 }

func (m *measurement) countDrops(e *entryFigures, index int) {
	var most int64
	e.index, e.drops = index, map[packet.Drop]int64{}
	for key, count := range m.stats.Drops {
		if int(key.Flow) != index {
			continue
		}
		packets := count.Packets - m.warmupDrops[key].Packets
		if packets > 0 {
			e.drops[key.Reason] = packets
		}
		e.droppedBytes += count.Bytes - m.warmupDrops[key].Bytes
		if packets > most || packets == most && key.Reason < e.dropReason {
			most, e.dropReason = packets, key.Reason
		}
	}
	if len(e.drops) > 0 {
		e.Drops, e.DroppedPackets = listDrops(e.drops)
	}
}

// countLost counts the unreliable messages that will never complete. Where receivers do
// not count them, the tables dropped the packets, and with one packet all of its message.
func (e *entryFigures) countLost() int64 {
	var discarded int64
	switch {
	case e.Reliable != nil:
		return 0
	case e.Delivery != nil && e.plan.Pattern != scenario.Multicast:
		return e.Delivery.LostMessages
	case e.Delivery != nil:
		discarded = e.Delivery.DiscardedMessages
	}
	pace := e.senders[0].Pace
	return max(discarded, int64(math.Ceil(float64(e.DroppedPackets)/math.Ceil(pace.Mean/float64(pace.LongPacket)))))
}

// openLoop reports whether the entry creates messages whatever becomes of them, so that it can have a backlog.
func (e *entryFigures) openLoop() bool { return e.plan.Load < 1 && e.plan.Pattern != scenario.PingPong }

// backlogGrows reports whether the entry's messages wait ever longer, so that their latency depends on the window.
func (e *entryFigures) backlogGrows() bool { return e.Saturated && e.openLoop() }
