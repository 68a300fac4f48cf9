package explain

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// message is what is known of a followed message so far.
type message struct {
	*bench.SlowMessage
	atSender *sending

	// Of a read: the latest request that reached the responder, and what that has sent since.
	request     *visit
	atResponder *sending

	delivery *visit // of the last packet
	late     ID     // the packet whose arrival put the last one in order
}

// awaited picks out the deliveries that matter to a message: those of its
// own packets by when it was created, and that of a late packet by its time.
type awaited struct {
	at   units.Tick
	late bool
}

func idOf(p *packet.Packet) ID { return ID{p.Source, p.Seq} }

func isReadRequest(p *packet.Packet) bool {
	return packetfmt.Opcode(p.Opcode) == packetfmt.RCReadRequest
}

func (t *Tracker) host(index int) *port { return t.ports[t.net.HostNode(index)][1] }

func (t *Tracker) followMessages() {
	t.awaited = map[awaited][]*message{}
	for i := range t.options.Messages {
		m := &message{SlowMessage: &t.options.Messages[i]}
		m.atSender = newSending(m, t.host(m.Sender), m.VL, m.ready())
		t.messages = append(t.messages, m)
		for _, key := range []awaited{{m.Created, false}, {m.Accepted, true}} {
			t.awaited[key] = append(t.awaited[key], m)
		}
	}
}

// ready returns from when the sender's adapter could send the message.
func (m *message) ready() units.Tick {
	if m.Trail == nil {
		return m.Created
	}
	return min(m.Trail.Ready, m.Ended)
}

// throttled reports whether anything but the link may keep the message at a host.
func (m *message) throttled() bool { return m.Reliable || m.Paced }

func (m *message) throttle() role {
	switch {
	case !m.Reliable:
		return pacing
	case !m.Paced:
		return acknowledgement
	}
	return transport
}

// owns reports whether a packet from one of the message's hosts belongs to it. Of a pending message less
// is known, so those that were created on one connection in the same instant are taken as one.
func (m *message) owns(p *packet.Packet) bool {
	const psnMask = 1<<24 - 1
	switch {
	case int(p.Flow) != m.Entry || p.Created != m.Created || !carriesMessage(p):
		return false
	case m.First == nil || p.QP != m.First.QP || p.DLID != m.First.DLID && !m.Read:
		return false
	case m.Last == nil:
		return true
	case m.Reliable:
		return (p.PSN-m.First.PSN)&psnMask <= (m.Last.PSN-m.First.PSN)&psnMask
	}
	return m.First.Seq <= p.Seq && p.Seq <= m.Last.Seq
}

// delivered notes a packet that a host has taken, if a followed message waits for it.
func (t *Tracker) delivered(v *visit) {
	if len(t.messages) == 0 {
		return
	}
	p, host := &v.packet, int(v.in.At.Node-t.net.HostNode(0))
	for _, m := range t.awaited[awaited{v.endAt, true}] {
		if m.Arrived && host == m.TakenBy && p.Source == m.Last.Source && p.QP == m.Last.QP {
			m.late = idOf(p)
		}
	}
	for _, m := range t.awaited[awaited{p.Created, false}] {
		switch {
		case m.Read && int(p.Source) == m.Sender && m.atSender.owns(p):
			m.requested(v, host)
		case m.Arrived && host == m.TakenBy && idOf(p) == idOf(m.Last) && v.endAt <= m.Accepted:
			m.delivery = v
		}
	}
}

// requested starts a read's stay at its responder. A repeated request starts it anew, as it does the responses.
func (m *message) requested(v *visit, host int) {
	if m.Arrived && (int32(host) != m.Last.Source || m.atResponder.sentPacket(idOf(m.Last)) != nil) {
		return
	}
	if m.atResponder != nil {
		m.atResponder.host.outbox.remove(m.atResponder)
	}
	m.request, m.atResponder = v, newSending(m, v.in, m.SendingVL(host, v.packet.SL), v.endAt)
}

// sentPacket returns the attempt with which a last packet or a request left, or nil.
func (s *sending) sentPacket(id ID) *attempt {
	for i := 0; s != nil && i < len(s.lasts); i++ {
		if idOf(&s.lasts[i].visit.packet) == id {
			return &s.lasts[i]
		}
	}
	return nil
}

// onItsWay returns the latest of the last packets that was still in the network when the run ended, or nil.
func (s *sending) onItsWay() *ending {
	for _, a := range slices.Backward(s.lasts) {
		for _, e := range endings(a.visit) {
			if e.drop == packet.NotDropped && !e.visit.ended && (e.leg == nil || e.leg.discard == packet.NotDropped) {
				return &e
			}
		}
	}
	return nil
}
