package measure

import (
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// Entry is the figures of one traffic entry. Its rates are over the whole window, and its
// latencies are of the messages that arrived; [Figures.Result] adjusts both.
type Entry struct {
	result.TrafficResult
	Plan     *traffic.Plan
	Index    int
	Senders  []*Sender // in the order of Plan.From
	Adaptive bool      // its packets may leave the paths of the forwarding tables

	Dropped      Drops
	WindowShut   int64      // how often a reliable connection had to wait for room in its window
	WaitingSince units.Tick // of the reliable connection that has waited longest for a response
	Stranded     int        // reliable connections that wait for ever, if the entry has nothing else left

	// These are for a registered workload.
	Idle    bool  // it has nothing on its way, and no host will act again
	StuckAt []int // the hosts that are not done although it is idle

	// These cover the whole run.
	EverDropped Drops
	Transport   Transport

	counts       *EntryCounts
	window       Window
	droppedBytes units.Bytes
	finished     bool
	transit      float64 // a generous time to leave an idle host and cross the idle network; 0 if the entry is finished
	borderline   bool    // a longer window may change whether it is saturated
}

func newEntry(c *Counts, net *Network, index int) *Entry {
	counts, w := &c.Entries[index], c.Window
	flow, sls := counts.Delivered, c.Plan.Fabric.AdaptiveSLs
	e := &Entry{Plan: counts.Plan, Index: index, Transport: counts.Transport, counts: counts, window: w}
	e.Adaptive = sls != 0 && !e.Plan.ByTable && (e.Plan.List != nil || sls>>e.Plan.SL&1 != 0)
	e.Name, e.Packets, e.NetworkLatency = e.Plan.Name, flow.Network.Count(), w.latency(flow.Network)
	e.Latency = result.MessageLatency{Latency: w.latency(flow.Message), OldestPending: max(0, w.Age(counts.Oldest))}
	if flow.RoundTrip != nil {
		e.RoundTrip = new(w.latency(flow.RoundTrip))
	}
	if e.Plan.FlowFile != nil {
		e.Flows = flowsResult(counts, w)
	}
	if c.Plan.Congestion != nil {
		e.CongestionControl = controlResult(counts.Control, len(counts.Senders), w)
	}
	e.addSenders(net, c.Plan)
	if e.Plan.Workload != "" {
		e.observeWorkload()
	}
	e.countDrops(c.Stats.Drops, c.Warmup.drops)
	if e.Transport.Ordered {
		e.countTransport(c.Warmup.transport)
	}
	e.LostMessages = e.lostMessages()
	return e
}

// addSenders works out the rates of each sender, and from those the entry's.
func (e *Entry) addSenders(net *Network, p *plan.Plan) {
	w, senders := e.window, make([]Sender, len(e.counts.Senders))
	e.MinThroughput, e.finished = math.MaxFloat64, e.counts.Oldest == traffic.Never
	for i, counts := range e.counts.Senders {
		s, pace := &senders[i], counts.Pace
		*s = Sender{Entry: e, Position: i, Lane: net.HostPort(counts.Host).Lane(counts.VL), Pace: pace, Ceiling: 1}
		if e.Posted() {
			s.Ceiling = e.Plan.Ceiling(p.Ports[s.Lane.Node.Number], p.Chip.Clock)
		}
		tally, copies := e.counts.Delivered.Source(int32(counts.Host)), e.Plan.Copies(counts.Host)
		wire := float64(e.counts.Delivered.WireBytes(int32(counts.Host), pace.Framing)) / float64(copies)
		s.Host, s.CreditStall = counts.Host, s.Lane.Stall()
		s.Offered, s.Throughput = Ratio(counts.Created*pace.TicksPerByte, w.ticks()), Ratio(wire*pace.TicksPerByte, w.ticks())
		if e.Endless() {
			s.Offered = Ratio(float64(e.Plan.Timeline.On(w.Start.Tick(), w.End.Tick())), w.ticks())
		}
		e.Senders, s.Lane.Node.Senders = append(e.Senders, s), append(s.Lane.Node.Senders, s)

		e.Offered += s.Offered
		e.Throughput += s.Throughput
		e.MinThroughput = min(e.MinThroughput, s.Throughput)
		e.GoodputGbps += Ratio(8*float64(tally.Payload)/float64(copies), w.NS())
		e.MessagesCompleted += tally.Messages / int64(copies)
		e.finished = e.finished && counts.Done
	}
	e.Offered /= float64(len(senders))
	// Rounding must not put the mean of equal figures below their least.
	e.Throughput = max(e.Throughput/float64(len(senders)), e.MinThroughput)
	switch {
	case e.Offered != 0:
		e.DeliveredShare = min(1, e.Throughput/e.Offered)
	case e.Packets != 0 || e.Latency.OldestPending == 0:
		e.DeliveredShare = 1
	}
}

// observeWorkload describes a registered workload by what it has sent.
func (e *Entry) observeWorkload() {
	var senders []*traffic.Observed
	for _, s := range e.counts.Senders {
		senders = append(senders, s.Observed)
	}
	e.Plan, e.Idle = e.Plan.AsObserved(e.Offered, senders), e.counts.Oldest == traffic.Never
	if e.Idle {
		e.StuckAt = e.counts.NotDone
	}
}

func (e *Entry) countDrops(now, warmup map[sim.DropKey]sim.DropCount) {
	e.Dropped, e.EverDropped = Drops{}, Drops{}
	for key, count := range now {
		if int(key.Flow) != e.Index {
			continue
		}
		e.EverDropped[key.Reason] = count.Packets
		if packets := count.Packets - warmup[key].Packets; packets > 0 {
			e.Dropped[key.Reason] = packets
			e.droppedBytes += count.Bytes - warmup[key].Bytes
		}
	}
	if len(e.Dropped) > 0 {
		e.Drops, e.DroppedPackets = e.Dropped.list(), e.Dropped.Total()
	}
}

// countTransport fills in what the hosts saw of loss and reordering.
func (e *Entry) countTransport(warmup []Transport) {
	t := e.Transport
	if warmup != nil {
		before := &warmup[e.Index]
		t.Counts, t.LostMessages = t.Plus(-1, &before.Counts), t.LostMessages-before.LostMessages
	}
	e.RetransmittedPackets = t.Retransmitted
	e.Delivery = &result.Delivery{
		ReorderedPackets: t.Reordered, ReorderedShare: Ratio(float64(t.Reordered), float64(t.Arrived)),
		LostMessages: t.LostMessages, DiscardedMessages: t.Discarded, KeptToTables: e.Plan.ByTable,
	}
	if !e.Plan.Op.Reliable() {
		return
	}
	c := &e.counts.Connections
	e.WaitingSince, e.WindowShut = c.Waiting, t.Shut
	if len(e.counts.InFlight) == 0 {
		e.Stranded = c.Stranded
	}
	e.Reliable = reliableResult(&t.Counts, c, e.window)
}

// lostMessages counts the unreliable messages that will never complete. Where receivers do not count
// them, the packets were dropped by a switch's tables, which drop all packets of a message alike.
func (e *Entry) lostMessages() int64 {
	var discarded int64
	switch {
	case e.Reliable != nil:
		return 0
	case e.Delivery != nil && !e.multicasts():
		return e.Delivery.LostMessages
	case e.Delivery != nil:
		discarded = e.Delivery.DiscardedMessages
	}
	pace := e.Senders[0].Pace
	return max(discarded, int64(math.Ceil(float64(e.DroppedPackets)/math.Ceil(pace.Mean/float64(pace.LongPacket)))))
}

// Endless reports whether the entry would send at line rate for as long as it is on.
func (e *Entry) Endless() bool { return e.Plan.Backlogged() && e.Plan.Messages == 0 }

// Reads reports whether the entry's payload goes from its destinations to its senders.
func (e *Entry) Reads() bool { return e.Plan.Op == scenario.RDMARead }

// PingPong reports whether the entry's senders wait for an answer to each message.
func (e *Entry) PingPong() bool { return e.Plan.Pattern == scenario.PingPong }

func (e *Entry) multicasts() bool { return e.Plan.Pattern == scenario.Multicast }

// openLoop reports whether the entry creates messages whatever becomes of them, so that it can have a backlog.
func (e *Entry) openLoop() bool { return e.Plan.Load < 1 && !e.PingPong() }

// backlogGrows reports whether the entry's messages wait ever longer, so that their latency depends on the window.
func (e *Entry) backlogGrows() bool { return e.Saturated && e.openLoop() }

// lasts reports whether the entry is at work up to the end of the window.
func (e *Entry) lasts() bool {
	return !e.finished || e.Plan.Timeline.Stop >= e.window.End.Tick() && e.Plan.Messages == 0
}
