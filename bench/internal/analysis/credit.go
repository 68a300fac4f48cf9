package analysis

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/units"
)

// active returns the share of the window for which a lane lacked credit, or its wire was busy.
func active(l measure.Lane) float64 { return l.Stall() + l.Busy }

// wanted returns the share of the window for which a port's wire was busy, plus those for which each of its VLs lacked credit.
func wanted(p *measure.Port) float64 {
	share := p.Busy
	for l := range p.Lanes {
		share += l.Stall()
	}
	return share
}

// farBuffer returns the memory for which the far end can give a lane credit.
func farBuffer(l measure.Lane) units.Bytes {
	if l.Peer.Node.Switch != nil {
		return coreOf(l.Peer.Node).buffer(l)
	}
	return l.Peer.Settings().Input[l.VL]
}

// creditLimit returns the most credit that a lane can have outstanding, however large the buffer.
func creditLimit(l measure.Lane) units.Bytes {
	return units.Bytes(sim.CreditLimit) * l.Link.CreditBlock
}

// idleLoop returns the credit loop of a lane's mean packet, if it need not wait. The lane must have sent some.
func idleLoop(l measure.Lane) closedform.CreditLoop {
	return closedform.CreditLoopInto(l.Net.Model, l.Link, l.Peer.End(), l.MeanLength())
}

// packetsOfCredit returns how many of its mean packets a lane can have outstanding, given a buffer.
func packetsOfCredit(l measure.Lane, buffer units.Bytes) float64 {
	return float64(max(1, min(buffer, creditLimit(l))/idleLoop(l).Footprint()))
}

// inputWait returns the nanoseconds for which a lane's packets stay in the next
// switch's buffer beyond what they would in an idle one, by Little's law.
func inputWait(l measure.Lane) float64 {
	sent := float64(l.Stats().SentPackets)
	if sent == 0 {
		return 0
	}
	held := l.Far().Stats().Input.Mean / float64(idleLoop(l).Footprint())
	return max(0, held*l.Net.Window.NS()/sent-coreOf(l.Peer.Node).idleStay(l))
}

// waitingExplainsStall splits the rate that a lane into a switch loses in two: what the credit loop would
// cost if the switch were idle, and what waiting there adds. It reports whether the second is the larger.
func waitingExplainsStall(l measure.Lane) bool {
	sent := float64(l.Stats().SentPackets)
	if sent == 0 {
		return l.Far().Stats().Input.Mean > 0
	}
	wanting := min(1, l.Stall()+l.Sending())
	// The time for which a packet holds its credit, if all credit is in use.
	holding := packetsOfCredit(l, farBuffer(l)) * wanting * l.Net.Window.NS() / sent
	achieved, wait := l.Sending()/wanting, inputWait(l)
	if wait >= holding {
		return true
	}
	unhindered := achieved * holding / (holding - wait)
	return unhindered-achieved > 1-unhindered
}

// withholds reports whether a host keeps credit back at times, or stops taking packets.
func withholds(h *sim.Host) bool { return len(h.Withhold)+len(h.Pauses) > 0 }

// creditUse returns the share of its credit that a lane would have in use if no packet waited at the far end.
func creditUse(l measure.Lane) float64 {
	wanting, host := min(1, l.Stall()+l.Sending()), l.Peer.Node.Host
	if host != nil && (host.Drain.Bits == 0 || withholds(host)) {
		return wanting // no packet waits in a host that keeps up, so every stall there is for want of credit
	}
	s, window := l.Stats(), l.Net.Window.NS()
	if s.SentPackets == 0 {
		return 0
	}
	// An update waits for the packet that is on the wire back. Its wait to fall due is left out, as it was when the onsets were fitted.
	loop, buffer := 2*l.Link.Delay().Nanoseconds()+l.Peer.Busy*l.PacketTime()/2, farBuffer(l)
	use := func(loop float64) float64 {
		return min(wanting, float64(s.SentPackets)*loop/packetsOfCredit(l, buffer)/window)
	}
	if host != nil {
		return use(loop + l.PacketTime())
	}
	// A link that stalls has all the credit in use that it can, which holds for a pool's loans and for packets of mixed sizes too.
	stay := coreOf(l.Peer.Node).idleStay(l)
	measured := wanting * (loop + stay) / (loop + stay + inputWait(l))
	if l.Far().MostInput() > l.Peer.Settings().Input[l.VL] {
		return measured
	}
	// A buffer beyond the limit tops credit up while packets are still in it.
	spare := ratio(float64(max(0, buffer-creditLimit(l)))*window, float64(s.Sent))
	return max(use(loop+max(0, stay-spare)), measured*min(1, ratio(l.Stall(), endlessStall*wanting)))
}

// lostCreditFault finds the lane that waits longest for credit that bit errors took.
func lostCreditFault(f *measure.Figures) (worst fault) {
	for p := range f.Net.Ports {
		if p.Link.Errors.Unit == 0 {
			continue
		}
		for l := range p.Lanes {
			if share := awaitingRepair(l); share > worst.share {
				worst = fault{share, found(result.CauseLostCredit, lostCredit{l})}
			}
		}
	}
	return worst
}

// dead reports whether a link loses so many credit updates that an end gives up sending keep-alives.
func dead(p *measure.Port) bool {
	const fewErrors = 2 // with fewer in an update, many get through
	if max(p.Counters().PortRcvBadLinkPkts, p.Peer.Counters().PortRcvBadLinkPkts) < sim.MaxLostUpdates {
		return false
	}
	spans := p.WireTime(closedform.UpdateBytes+p.Link.Framing) / p.Net.Window.TicksNS(p.Link.Errors.Unit)
	return max(1, spans) >= fewErrors*p.Link.Errors.Spacing
}

// awaitingRepair returns the part of a lane's stall that is due neither to waiting at the
// far end nor to its credit loop, as far as its lost packets and updates can account for it.
func awaitingRepair(l measure.Lane) float64 {
	stall, w := l.Stall(), l.Net.Window
	losses := l.Counters().PortRcvBadLinkPkts + l.Peer.Counters().PortLocalPhysicalErrors
	host := l.Peer.Node.Host
	if stall == 0 || losses == 0 || host == nil && waitingExplainsStall(l) || host != nil && (host.Drain.Bits != 0 || withholds(host)) {
		return 0
	}
	if l.Stats().SentPackets > 0 {
		idle := idleLoop(l)
		idle.Update = max(idle.Update, l.Link.UpdateTimeout.Nanoseconds()) // at its longest, so that no sound loop is blamed on errors
		byLoop := l.Sending() * max(0, idle.Total()/(packetsOfCredit(l, l.Far().MostInput())*idle.PacketNS)-1)
		stall -= byLoop
		if stall < byLoop {
			return 0
		}
	}
	if dead(l.Port) {
		return stall
	}
	return min(stall, float64(losses)*w.Share(l.Link.Errors.KeepAlive))
}
