package analysis

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// lostPackets returns the share of an entry's packets that were dropped.
func lostPackets(e *measure.Entry) float64 { return e.ShareOfPackets(e.DroppedPackets) }

// lostMessageCount returns how many of an unreliable entry's messages its receivers know will never complete.
func lostMessageCount(e *measure.Entry) int64 {
	if e.Delivery == nil {
		return 0
	}
	return max(0, e.Delivery.LostMessages, e.Delivery.DiscardedMessages)
}

// lostMessages returns that count as a share.
func lostMessages(e *measure.Entry) float64 {
	lost := float64(lostMessageCount(e))
	return ratio(lost, lost+float64(e.MessagesCompleted))
}

// reordered reports whether overtaking has cost an unreliable entry more than drops have.
func reordered(e *measure.Entry) bool {
	return lostMessages(e) > 0 && e.Delivery.ReorderedPackets > e.DroppedPackets
}

// losesHeavily puts heavy loss first, unless the entry falls far shorter than a fault's losses explain.
func losesHeavily(q *inquiry) *finding {
	e := q.lossy
	if q.loss < heavyLoss {
		return nil
	}
	// Lifetimes and the tables drop what is held up anyway, so nothing else can matter more.
	cause := whyLost(q.Net, e.Dropped).cause
	byDesign := cause == result.CauseDrops && !reordered(e) || cause == result.CauseLifetime || cause == result.CauseStalledHost
	sent := e.DeliveredShare / max(1-lostPackets(e), tolerance)
	kept := sent * max(1-q.loss, tolerance)
	if !byDesign && e.Saturated && e.Packets > 0 && sent-kept < culpable*(1-kept) {
		return nil
	}
	// A reliable entry makes up for its losses, at a cost that may be far higher.
	if retry := retryFault(q.Figures); retry.share > 0 && e.Reliable != nil {
		retry.coversLoss = true
		return retry.finding
	}
	return losesAny(q)
}

// losesToFault comes before a wire that is merely full, because packets lost to a fault say more.
func losesToFault(q *inquiry) *finding {
	if it := losesAny(q); it != nil && it.cause != result.CauseDrops {
		return it
	}
	return nil
}

func losesAny(q *inquiry) *finding {
	e := q.lossy
	if e == nil {
		return nil
	}
	drops := e.Dropped
	if e.DroppedPackets == 0 { // a message outlasts the warm-up in which it lost a packet
		drops = e.EverDropped
	}
	if reordered(e) || len(drops) == 0 {
		return &finding{cause: result.CauseReordering, evidence: losesToReordering{e}, coversLoss: true}
	}
	why := whyLost(q.Net, drops)
	return &finding{cause: why.cause, evidence: loses{e, why, drops}, coversLoss: true}
}

// pingLost is for ping-pong that a loss before the window has silenced.
func pingLost(q *inquiry) *finding {
	for _, e := range q.Entries {
		if !e.PingPong() || e.Reliable != nil {
			continue
		}
		if why := whyLost(q.Net, e.EverDropped); why.cause != result.CauseDrops {
			return found(why.cause, lostPing{e, why, e.EverDropped})
		}
	}
	return nil
}

// whyLost names the mechanism that lost the most of some packets. For drops that
// the scenario itself asks for, such as by its tables, it gives CauseDrops and no evidence.
func whyLost(net *measure.Network, drops measure.Drops) *finding {
	byCause, worst := map[result.Cause]int64{}, result.CauseDrops
	for reason, n := range drops {
		byCause[causeOfDrop(net.Model, reason)] += n
	}
	for _, cause := range []result.Cause{result.CauseOutage, result.CauseNoRoute, result.CauseLifetime, result.CauseBitErrors} {
		if byCause[cause] > byCause[worst] {
			worst = cause
		}
	}
	switch worst {
	case result.CauseOutage:
		return found(worst, outageAndReroute{worstOutage(net)})
	case result.CauseNoRoute:
		return found(worst, noRoute{net})
	case result.CauseBitErrors:
		return found(worst, damage(mostRisen(net, func(c *sim.Counters) uint64 { return c.PortLocalPhysicalErrors - c.PortRcvBadLinkPkts })))
	case result.CauseLifetime:
		expired := func(c *sim.Counters) uint64 { return c.PortSwLifetimeLimitDiscards + c.PortSwHOQLifetimeLimitDiscards }
		if p := worstPause(net); p.port != nil && p.port.Rise(expired) > 0 {
			return found(result.CauseStalledHost, expiryAtHost(p))
		}
		return found(worst, expiry(mostRisen(net, expired)))
	default:
		return found(worst, nil)
	}
}

// causeOfDrop returns the mechanism behind a reason. A damaged packet looks the same whatever damaged it.
func causeOfDrop(net *sim.Network, reason packet.Drop) result.Cause {
	among := func(reasons ...packet.Drop) bool { return slices.Contains(reasons, reason) }
	damaged, outages := among(packet.DropBadHeader, packet.DropBadCRC, packet.DropBadEnd), len(net.Outages) > 0
	switch {
	case damaged && slices.ContainsFunc(net.Links, func(l sim.Link) bool { return l.Errors.Unit != 0 }):
		return result.CauseBitErrors
	case outages && (damaged || among(packet.DropLinkDown, packet.DropInactive)):
		return result.CauseOutage
	case outages && among(packet.DropNoRoute, packet.DropLoop):
		return result.CauseNoRoute
	case among(packet.DropSwitchLifetime, packet.DropHOQLifetime, packet.DropVLStalled):
		return result.CauseLifetime
	}
	return result.CauseDrops
}

// rise is how far a counter rose in the window: at the port where it rose most, and at all ports.
type rise struct {
	port        *measure.Port // nil if it rose nowhere
	most, total int64
}

func mostRisen(net *measure.Network, counter func(*sim.Counters) uint64) (r rise) {
	for p := range net.Ports {
		n := p.Rise(counter)
		r.total += n
		if n > r.most {
			r.port, r.most = p, n
		}
	}
	return r
}

// outage is a time in which a link is out of use.
type outage struct {
	sim.Interval
	port *measure.Port // at the link's first end
}

func outages(net *measure.Network) (begun []*outage) {
	for _, o := range net.Model.Outages {
		if o.From < net.Window.End {
			begun = append(begun, &outage{o.Interval, net.Port(net.Model.Links[o.Link].Ends[0])})
		}
	}
	return begun
}

// worstOutage returns the outage of the link that discarded most, and of those the longest in the window. It is nil if none has begun.
func worstOutage(net *measure.Network) *outage {
	begun := outages(net)
	if len(begun) == 0 {
		return nil
	}
	discards := func(c *sim.Counters) uint64 { return c.PortInactiveDiscards }
	lost := func(o *outage) int64 { return o.port.Rise(discards) + o.port.Peer.Rise(discards) }
	return slices.MaxFunc(begun, func(a, b *outage) int {
		return cmp.Or(cmp.Compare(lost(a), lost(b)), cmp.Compare(net.Window.Overlap(a.Interval), net.Window.Overlap(b.Interval)))
	})
}

// rerouteAfter returns the first reroute of the run from a cycle on.
func rerouteAfter(net *measure.Network, cycle units.Cycle) (at units.Cycle, rerouted bool) {
	at = net.Window.End
	for i := range net.Switches {
		for _, r := range net.Switches[i].Switch.Reroutes {
			if r.At >= cycle {
				at = min(at, r.At)
			}
		}
	}
	return at, at < net.Window.End
}
