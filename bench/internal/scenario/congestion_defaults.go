package scenario

import (
	"math"
	"strings"

	"github.com/ibchip/ibchip/internal/units"
)

const (
	// leastTimerPackets is the shortest default timer, in full packets so that it suits any link rate.
	leastTimerPackets = 32
	// mostConnections bounds the fan-in that the default timer serves. The default table cannot slow many more down enough.
	mostConnections = 1024

	// A default threshold lies between these numbers of full packets. Under the least, two that meet are marked.
	leastMarkedQueue, mostMarkedQueue = 3, 8
)

// defaultThreshold has outputs mark before the input buffers behind them are full, since a full buffer is what holds victims up.
func (r *resolver) defaultThreshold() int {
	queue := mostMarkedQueue
	for _, d := range r.cabled() {
		var buffer units.Bytes
		for _, size := range d.Lanes.Input {
			buffer = max(buffer, size+d.Lanes.Shared.Size+d.chipPool.Size)
		}
		queue = min(queue, int(buffer/d.Lanes.MTU/2))
	}
	return maxThreshold + 1 - max(queue, leastMarkedQueue)
}

// readTimer reads a number of TimerUnits, or a number of full packets on the slowest host link.
func (r *resolver) readTimer(v value) int {
	var packetTime float64
	for _, d := range r.draftsOf(r.allHosts()) {
		packetTime = max(packetTime, transferTime(d.Lanes.MTU, d.gbps))
	}
	var time float64
	text, given := v.text()
	switch number, inPackets := strings.CutSuffix(strings.ToLower(text), "packets"); {
	case !given:
		time = max(leastTimerPackets*packetTime, 2*r.longestRound())
	case inPackets:
		time = packetTime * float64(v.part(strings.TrimSpace(number)).count(1, 1, math.MaxUint16))
	default:
		return v.count(1, 1, math.MaxUint16)
	}
	return int(min(max(1, math.Round(time/float64(TimerUnit))), math.MaxUint16))
}

// longestRound returns the longest that a host needs to take a full packet from each connection that may send to it.
// When it is swamped, each of them gets a mark that often. Their indices rise only if the timer is slower.
func (r *resolver) longestRound() (longest float64) {
	connections := make([]int, r.Fabric.Hosts)
	for i := range r.Traffic {
		if t := &r.Traffic[i]; t.Paced() && t.Pattern != Multicast {
			receivers, each := t.fanIn()
			for _, h := range receivers {
				connections[h] += each
			}
		}
	}
	for h, n := range connections {
		d := r.byHost[h]
		gbps := d.gbps
		if drain := d.Host.Drain; drain != (units.Rate{}) {
			gbps = min(gbps, drain.Gbps())
		}
		longest = max(longest, float64(min(n, mostConnections))*transferTime(d.Lanes.MTU, gbps))
	}
	return longest
}

// fanIn returns the hosts that get the entry's payload, and the most connections on which one of them does.
func (t *Traffic) fanIn() (receivers []int, connections int) {
	senders, receivers := t.From, t.To
	if t.Op == RDMARead {
		senders, receivers = t.To, t.From
	}
	n := len(senders)
	if t.partnered() || t.Pattern == Permutation || t.Pattern == Incast { // the senders are dealt out
		n = (n + len(receivers) - 1) / len(receivers)
	}
	return receivers, n * t.QPs
}
