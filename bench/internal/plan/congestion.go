package plan

import (
	"iter"
	"math"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

const (
	// leastTimerPackets is the shortest default timer, in full packets so that it suits any link rate.
	leastTimerPackets = 32
	// mostConnections bounds the fan-in that the default timer serves. The default table cannot slow many more down enough.
	mostConnections = 1024

	// A default threshold lies between these numbers of full packets. Under the least, two that meet are marked.
	leastMarkedQueue, mostMarkedQueue = 3, 8
)

// planCongestion reads its section, v, and fills in the defaults that follow from the ports and the traffic. It returns nil unless control is enabled.
func planCongestion(v schema.Value, traffic []Traffic, jobs iter.Seq[JobRoutes], sendsSegments bool, ports *portMap, names *scenario.Names) *scenario.Congestion {
	c := scenario.ReadCongestion(v)
	if c == nil {
		return nil
	}
	c.Bind(v, names)
	if !c.Enabled {
		if !v.Get("enabled").Given() && v.Len() > 0 {
			v.Warn("its keys have no effect, because it is not enabled", "add enabled: true")
		}
		return nil
	}
	smallMTU := func(p *port) bool { return p.Lanes.MTU < scenario.DefaultLeastStep }
	if !v.Get("least_step").Given() && !slices.ContainsFunc(ports.cabled(), smallMTU) {
		c.LeastStep = scenario.DefaultLeastStep // version 1's makes no difference, so the filled-in JSON leaves it out
	}
	if !v.Get("threshold").Chosen() {
		c.Threshold = defaultThreshold(c, ports)
	}
	if c.Timer == 0 {
		c.Timer = timer(c.TimerPackets, traffic, jobs, ports)
	}
	for i := range traffic {
		if t := &traffic[i]; t.marked() {
			checkNotifications(t, c.SLs, ports)
		}
	}
	if sendsSegments {
		v.Get("enabled").Warn("aggregation trees and unreliable collectives ignore marks, so they are not slowed while other traffic is", "compare with enabled: false")
	}
	return c
}

// marked reports whether the entry's receivers answer marks.
func (t *Traffic) marked() bool { return t.Paced() && t.Pattern != scenario.Multicast }

// defaultThreshold has outputs mark before the input buffers behind them are full, since a full buffer is what holds victims up.
func defaultThreshold(c *scenario.Congestion, ports *portMap) int {
	queue, mtu := mostMarkedQueue, units.Bytes(0)
	for _, p := range ports.cabled() {
		buffer := slices.Max(p.Lanes.InputSizes) + p.Lanes.Shared.Size + p.chip.Core.Shared.Size
		queue, mtu = min(queue, int(buffer/p.Lanes.MTU/2)), max(mtu, p.Lanes.MTU)
	}
	bytes, step := units.Bytes(max(queue, leastMarkedQueue))*mtu, c.Step(mtu)
	return scenario.MaxThreshold + 1 - int((bytes+step-1)/step)
}

// timer returns the time of so many full packets on the slowest host link, or the default for 0 packets, in timer units.
func timer(packets int, traffic []Traffic, jobs iter.Seq[JobRoutes], ports *portMap) int {
	var packetTime float64
	for _, p := range ports.of(ports.fabric.allHosts()) {
		packetTime = max(packetTime, transferTime(p.Lanes.MTU, p.gbps))
	}
	time := packetTime * float64(packets)
	if packets == 0 {
		time = max(leastTimerPackets*packetTime, 2*longestRound(traffic, jobs, ports))
	}
	return int(min(max(1, math.Round(time/float64(scenario.TimerUnit))), math.MaxUint16))
}

// longestRound returns the longest that a host needs to take a full packet from each connection that may send to it.
// When it is swamped, each of them gets a mark that often. Their indices rise only if the timer is slower.
func longestRound(traffic []Traffic, jobs iter.Seq[JobRoutes], ports *portMap) (longest float64) {
	connections := make([]int, len(ports.byHost))
	for i := range traffic {
		if t := &traffic[i]; t.marked() {
			receivers, each := fanIn(t)
			for _, h := range receivers {
				connections[h] += each
			}
		}
	}
	for j := range jobs {
		for h, senders := range j.senders() {
			connections[h] += len(senders)
		}
	}
	for h, n := range connections {
		p := ports.byHost[h]
		gbps := p.gbps
		if drain := p.Drain(); drain != (units.Rate{}) {
			gbps = min(gbps, drain.Gbps())
		}
		longest = max(longest, float64(min(n, mostConnections))*transferTime(p.Lanes.MTU, gbps))
	}
	return longest
}

// fanIn returns the hosts that get the entry's payload, and the most connections on which one of them does.
func fanIn(t *Traffic) (receivers []int, connections int) {
	senders, receivers := t.From, t.To
	if t.Op == scenario.RDMARead {
		senders, receivers = t.To, t.From
	}
	n := len(senders)
	if t.Partnered() || t.Pattern == scenario.Permutation || t.Pattern == scenario.Incast { // the senders are dealt out
		n = (n + len(receivers) - 1) / len(receivers)
	}
	return receivers, n * t.QPs
}

// senders returns, by host, those that may send to it over the job's reliable connections, up to mostConnections.
func (r JobRoutes) senders() map[int]map[int]bool {
	all := map[int]map[int]bool{}
	if !r.Reliable {
		return all
	}
	for from, to := range r.Pairs {
		if all[to] == nil {
			all[to] = map[int]bool{}
		}
		if len(all[to]) < mostConnections {
			all[to][from] = true
		}
	}
	return all
}

// checkNotifications refuses an entry whose receivers could not answer a mark on the controlled SLs.
func checkNotifications(t *Traffic, controlled uint16, ports *portMap) {
	f, sls := ports.fabric, t.serviceLevels()&controlled
	for sl := range units.SL(scenario.ServiceLevels) {
		if sls>>sl&1 == 0 {
			continue
		}
		c := cargo{owner: "the congestion notification of " + t.Where.Key, sl: sl, length: units.Bytes(packetfmt.Length(packetfmt.CNP, false, 0))}
		for _, p := range ports.of(t.To) {
			p.check(c, true, false)
		}
		for _, p := range ports.of(t.From) {
			p.check(c, false, true)
		}
	}
	if sls == 0 || f.complete {
		return
	}
	check := func(from, to int) {
		if !f.leads(from, f.LID(to), to) {
			t.Where.Fail(f.noWay(from, to)+", which congestion notifications need", noWayRemedy)
		}
	}
	if t.List != nil || t.Partnered() {
		for from, to := range t.pairs(f.switchOf) {
			check(to, from)
		}
		return
	}
	back := Traffic{Traffic: scenario.Traffic{From: t.To, To: t.From}}
	for from, to := range back.pairs(f.switchOf) {
		check(from, to)
	}
}
