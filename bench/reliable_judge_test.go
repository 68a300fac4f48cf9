package bench_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// psnJudge judges reliable connections by the hosts' transmit and deliver events alone. It takes
// each PSN once, in order, and holds the hosts to that: nothing may be acknowledged before it is taken.
type psnJudge struct {
	t        *testing.T
	net      *sim.Network
	firstPSN uint32
	mtu      units.Bytes
	window   int64
	anyOrder bool // receivers keep what comes early
	lines    map[connectionKey]*judged

	messages, packets, resent, naks, acks, wraps int64
	payload                                      units.Bytes
	latency                                      units.Tick // of all messages
}

type connectionKey struct {
	requester, responder sim.NodeID
	qp                   uint32
}

type judged struct {
	early     map[int64]packet.Packet
	posted    []units.Tick // when each message was created that has been sent and not delivered
	sent      int64        // PSNs that requests have covered
	answered  int64        // and read responses
	taken     int64        // by whoever receives the payload
	confirmed int64        // to the requester
	messages  int64        // taken
	nak       int64        // the PSN of the last one, plus 1
}

func newPSNJudge(t *testing.T, net *sim.Network, firstPSN uint32, window int64) *psnJudge {
	return &psnJudge{t: t, net: net, firstPSN: firstPSN, mtu: net.Links[0].MTU, window: window, lines: map[connectionKey]*judged{}}
}

func (l *psnJudge) line(p *packet.Packet) *judged {
	key := connectionKey{l.net.HostNode(int(p.Source)), owner(l.net, p.DLID), p.QP}
	if packetfmt.Opcode(p.Opcode) > packetfmt.RCReadRequest {
		key.requester, key.responder = key.responder, key.requester
	}
	if l.lines[key] == nil {
		l.lines[key] = &judged{early: map[int64]packet.Packet{}}
	}
	return l.lines[key]
}

// must is cheaper than require on every packet.
func (l *psnJudge) must(holds bool, e *sim.Event, what string) {
	if !holds {
		require.Failf(l.t, what, "%+v", *e)
	}
}

func (l *psnJudge) Observe(e *sim.Event) {
	p, op := &e.Packet, packetfmt.Opcode(e.Packet.Opcode)
	sends := e.Kind == sim.Transmit || e.Kind == sim.Discard
	if l.net.IsSwitch(e.Node) || !sends && e.Kind != sim.Deliver || op > packetfmt.RCAcknowledge {
		return
	}
	c, n := l.line(p), int64((p.PSN-l.firstPSN+1)%(1<<24))-1 // the tests send far fewer than 2^24 packets
	last := endsMessage(op)
	switch {
	case op == packetfmt.RCAcknowledge:
		l.acknowledge(e, c, n, sends)
	case sends && op > packetfmt.RCReadRequest:
		if n < c.answered {
			l.resent++
		}
		l.must(n < c.sent, e, "a response to no request")
		c.answered = max(c.answered, n+1)
	case sends && n < c.sent:
		l.resent++
	case sends:
		l.must(n == c.sent, e, "a PSN is skipped")
		c.sent++
		if op == packetfmt.RCReadRequest {
			c.sent += max(0, int64(p.Count)-1) / int64(l.mtu)
		} else {
			l.must(c.sent-c.confirmed <= l.window, e, "beyond the window")
			l.must(p.AckReq || !last, e, "a message asks for no ACK")
		}
		if last || op == packetfmt.RCReadRequest {
			c.posted = append(c.posted, p.Created)
		}
	case op == packetfmt.RCReadRequest:
	case n == c.taken:
		l.take(e, c, p)
		for next := c.early[c.taken]; next.Length != 0; next = c.early[c.taken] {
			delete(c.early, c.taken)
			l.take(e, c, &next)
		}
	case n > c.taken && l.anyOrder && len(c.early) < int(l.window) && c.early[n].Length == 0:
		c.early[n] = *p
	}
}

func endsMessage(op packetfmt.Opcode) bool {
	return op == packetfmt.RCSendLast || op == packetfmt.RCSendOnly || op == packetfmt.RCWriteLast || op == packetfmt.RCWriteOnly ||
		op == packetfmt.RCReadResponseLast || op == packetfmt.RCReadResponseOnly
}

func (l *psnJudge) take(e *sim.Event, c *judged, p *packet.Packet) {
	op := packetfmt.Opcode(p.Opcode)
	if p.PSN == 0 && c.taken != 0 {
		l.wraps++
	}
	c.taken++
	l.packets++
	l.payload += p.Length - units.Bytes(packetfmt.Length(op, false, 0)) - units.Bytes(p.Pad)
	if endsMessage(op) {
		l.must(len(c.posted) != 0 && c.posted[0] == p.Created, e, "a message out of order")
		c.posted, l.messages, l.latency = c.posted[1:], l.messages+1, l.latency+e.Tail-p.Created
		c.messages++
	}
}

func (l *psnJudge) acknowledge(e *sim.Event, c *judged, n int64, sends bool) {
	p, reads := &e.Packet, c.answered != 0 || c.taken == 0
	if p.Syndrome == packet.Ack {
		n++
	}
	if !sends {
		c.confirmed = max(c.confirmed, n)
		return
	}
	if !reads {
		l.must(n == c.taken, e, "it acknowledges other than what has come in order")
		l.must(int64(p.Count) == c.messages, e, "the MSN is not the count of messages")
	}
	if p.Syndrome == packet.Ack {
		l.acks++
		return
	}
	l.must(c.nak != n+1, e, "two NAKs for one gap")
	c.nak = n + 1
	l.naks++
}

// requireSettled checks that all that was sent has been taken, and that its requester knows.
func (l *psnJudge) requireSettled() {
	for key, c := range l.lines {
		require.Empty(l.t, c.posted, key)
		require.Equal(l.t, c.sent, c.taken, key)
		if c.answered == 0 {
			require.Equal(l.t, c.sent, c.confirmed, key)
		}
	}
}
