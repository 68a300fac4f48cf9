package bench

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// listedFailures is the most connections in error that an entry's result names.
const listedFailures = 100

// transport is an entry's counts from time zero.
type transport struct {
	hca.Counts
	lost int64 // messages
}

func (m *measurement) transports(engine sim.Engine, end units.Cycle) []transport {
	m.hosts.Settle(end)
	m.hosts.Abandon(engine.InFlight())
	all, compared := make([]transport, len(m.resolved.Traffic)), map[uint16]bool{}
	for i := range all {
		t := &all[i]
		t.Counts, _ = m.hosts.Counts(i)
		if sent, known := m.hosts.MessagesSent(i); known {
			t.lost, compared[uint16(i)] = sent-t.Completed, true
		} else {
			t.lost = t.Discarded
		}
	}
	if len(compared) == 0 {
		return all
	}
	for p := range engine.InFlight() {
		if p.Flags&(packet.EndOfMessage|packet.Reply) == packet.EndOfMessage && compared[p.Flow] {
			all[p.Flow].lost--
		}
	}
	return all
}

// countTransport fills in what an entry's hosts saw of loss and reordering.
func (m *measurement) countTransport(e *entryFigures, index int) {
	if _, ordered := m.hosts.Counts(index); !ordered {
		return
	}
	t := m.transport[index]
	if m.warmupTransport != nil {
		before := &m.warmupTransport[index]
		t = transport{t.Plus(-1, &before.Counts), t.lost - before.lost}
	}
	e.RetransmittedPackets = t.Retransmitted
	e.Delivery = &Delivery{
		ReorderedPackets: t.Reordered, ReorderedShare: ratio(float64(t.Reordered), float64(t.Arrived)),
		LostMessages: t.lost, DiscardedMessages: t.Discarded, KeptToTables: e.plan.ByTable,
	}
	if !e.plan.Op.Reliable() {
		return
	}
	c := m.hosts.Connections(index)
	e.waitingSince, e.windowShut = c.Waiting, t.Shut
	e.Reliable = &ReliableResult{
		ArrivedPackets: t.Received, ACKs: t.ACKs, NAKs: t.NAKs, Timeouts: t.Timeouts, DuplicatePackets: t.Duplicates, OutOfSequencePackets: t.OutOfSequence,
		Connections: c.Made, FailedConnections: int64(len(c.Failures)), FlushedMessages: c.Flushed, Failures: []ConnectionFailure{},
	}
	for _, f := range c.Failures[:min(len(c.Failures), listedFailures)] {
		cause := "sequence-error"
		if f.TimedOut {
			cause = "timeout"
		}
		e.Reliable.Failures = append(e.Reliable.Failures, ConnectionFailure{Host: f.Host, Peer: f.Peer, QP: f.QP, AtNS: m.ticksNS(float64(f.At)), Cause: cause})
	}
}

// isReliable reports whether a packet belongs to a reliable entry, whose hosts know best what is still pending.
func (m *measurement) isReliable(p *packet.Packet) bool {
	return m.resolved.Traffic[p.Flow].Op.Reliable()
}

// failed returns the first entry with a connection in error, or nil.
func (m *measurement) failed() *entryFigures {
	for _, e := range m.entries {
		if e.Reliable != nil && e.Reliable.FailedConnections != 0 {
			return e
		}
	}
	return nil
}

// retryTime returns how long a connection may go without progress before it fails.
func (m *measurement) retryTime() units.Cycle {
	r := m.resolved.Reliable
	if r == nil {
		return 0
	}
	return units.Cycle(r.Retries+1) * m.net.Clock.Cycles(r.Timeout)
}

// lossWarnings says what will not finish, or is held up, because packets were lost.
func (m *measurement) lossWarnings(r *Result) (warnings []string) {
	dropped := map[int]int64{}
	for key, count := range m.stats.Drops {
		dropped[int(key.Flow)] += count.Packets
	}
	warn := func(format string, a ...any) { warnings = append(warnings, fmt.Sprintf(format, a...)) }
	for i, e := range m.entries {
		disturbed := dropped[i] + m.transport[i].Discarded + m.transport[i].Reordered
		switch c := e.Reliable; {
		case c != nil && c.FailedConnections != 0:
			f := c.Failures[0]
			warn("traffic.%s: %d of %d connections ran out of retries, the first from host %d to host %d at %s (%s); messages flushed: %d",
				e.Name, c.FailedConnections, c.Connections, f.Host, f.Peer, text.Duration(f.AtNS), f.Cause, c.FlushedMessages)
		case c != nil && disturbed != 0 && e.waitingSince < ((m.start+m.end)/2).Tick() && !m.interrupted:
			warn("traffic.%s: a connection has had no response for %s, and sends again only after reliable.timeout, %s; lower that, or run for longer",
				e.Name, text.Duration(m.ticksNS(float64(m.end.Tick()-e.waitingSince))), text.Duration(m.resolved.Reliable.Timeout.Nanoseconds()))
		case c != nil && disturbed == 0 && m.transport[i].Timeouts != 0:
			warn("traffic.%s: connections timed out though no packet was lost; raise reliable.timeout", e.Name)
		case c == nil && e.plan.Pattern == scenario.PingPong && dropped[i]+m.transport[i].Discarded != 0:
			warn("traffic.%s: a ping or an answer was lost, and its sender has waited for it ever since; op send would try again", e.Name)
		}
	}
	for i, c := range r.Collectives {
		if n := dropped[int(m.jobs.Jobs[i].Flow)]; n != 0 {
			warn("collectives.%s: the network dropped %d of its packets, and collectives send nothing twice", c.Name, n)
		}
	}
	return warnings
}
