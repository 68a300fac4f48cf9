package golden_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// impairmentRules is what the random impairments must bring about, since agreement says nothing about the rest.
var impairmentRules = []string{
	"replay", "replays exhausted", "drop for bad-header", "drop for link-down", "damaged in passing", "damaged update",
	"update without news", "dead link falls silent", "credit repaired", "cut off, and seen after the outage", "down from cycle 0",
	"host discards", "discard for inactive", "discard for switch-lifetime", "discard for hoq-lifetime", "discard for vl-stalled",
	"granted over age", "granted over age on a link that is down", "multicast granted over age", "over age before its tail is in", "over age on VL15",
	"paused", "paused with a drain rate", "rerouted", "multicast rerouted", "adaptive choice", "marked", "marked as a victim",
	"held by the packet spacing", "update in the idles",
}

// reach counts the runs that meet each rule.
type reach struct {
	sync.Mutex
	runs map[string]int
}

// newReach returns a count that must be above 0 for every rule when the test ends, unless it has few runs.
func newReach(t *testing.T, runs uint64, rules []string) *reach {
	r := &reach{runs: map[string]int{}}
	t.Cleanup(func() {
		for _, rule := range rules {
			t.Logf("%5d of %d runs: %s", r.runs[rule], runs, rule)
			if runs >= enoughWirings && *agreementFirst == 0 && r.runs[""] == int(runs) {
				assert.Positive(t, r.runs[rule], rule)
			}
		}
	})
	return r
}

func (r *reach) add(net *sim.Network, events []sim.Event, stats *sim.Stats) {
	m := meeting{net: net, met: map[string]bool{"": true}, outages: net.OutagesByLink(), links: map[sim.End]int{}, lastFCCL: map[sim.Lane]uint16{}, arrivals: map[arrival]*sim.Event{}, spaced: map[sim.End]units.Tick{}}
	for i, l := range net.Links {
		m.links[l.Ends[0]], m.links[l.Ends[1]] = i, i
	}
	for i := range net.Switches {
		m.cores = append(m.cores, newCoreMeeting(&m, &net.Switches[i]))
	}
	for i := range events {
		m.event(&events[i])
	}
	for s, ports := range stats.Switches {
		m.cores[s].stats(ports)
		for p, port := range ports {
			c := port.Counters
			m.note("replay", c.PortXmitReplays > 0)
			m.note("marked", c.PortXmitFECNMarks > 0)
			m.note("dead link falls silent", c.PortRcvBadLinkPkts >= sim.MaxLostUpdates && c.PortRcvBadLinkPkts < sim.MaxLostUpdates+50)
			m.note("marked as a victim", c.PortXmitFECNMarks > 0 && c.PortXmitWait > 0 && net.Switches[s].Ports[p].Marking.Victims)
		}
	}
	r.count(m.met)
}

// count adds the rules that one run met.
func (r *reach) count(met map[string]bool) {
	r.Lock()
	defer r.Unlock()
	for rule := range met {
		r.runs[rule]++
	}
}

// meeting finds the rules that one run meets.
type meeting struct {
	net      *sim.Network
	cores    []*coreMeeting // by switch
	met      map[string]bool
	outages  map[int][]sim.Interval
	links    map[sim.End]int
	lastFCCL map[sim.Lane]uint16
	arrivals map[arrival]*sim.Event
	spaced   map[sim.End]units.Tick // the end of the idles after the port's last packet, if it had any
}

// arrival is a packet at an input.
type arrival struct {
	at     sim.End
	source int32
	seq    int64
}

func (m *meeting) note(rule string, met bool) {
	if met {
		m.met[rule] = true
	}
}

func (m *meeting) event(e *sim.Event) {
	end := sim.End{Node: e.Node, Port: e.Port}
	link, outages := &m.net.Links[m.links[end]], m.outages[m.links[end]]
	if m.net.IsSwitch(e.Node) {
		m.cores[e.Node].event(e)
	}
	switch e.Kind {
	case sim.Drop:
		m.note("drop for "+e.Reason.String(), true)
		down := slices.ContainsFunc(outages, func(t sim.Interval) bool { return t.From <= e.Cycle && e.Cycle < t.Until })
		m.note("cut off, and seen after the outage", e.Reason == packet.DropLinkDown && !down)
	case sim.Discard:
		m.note("discard for "+e.Reason.String(), m.net.IsSwitch(e.Node))
		m.note("host discards", !m.net.IsSwitch(e.Node))
		m.note("down from cycle 0", e.Reason == packet.DropInactive && outages[0].From == 0)
	case sim.CreditIn:
		m.note("damaged update", e.Reason != packet.NotDropped)
		m.note("replays exhausted", e.Reason != packet.NotDropped && link.Errors.Replay > 0)
		m.note("credit repaired", e.Level > 0)
	case sim.Transmit:
		m.note("held by the packet spacing", e.Head == m.spaced[end] && e.Head != 0)
		delete(m.spaced, end)
		if wire := serdes.NewWire(link.Rate, m.net.Clock); e.Packet.Length+link.Framing < link.PacketSpacing {
			m.spaced[end] = e.Head + wire.Time(link.PacketSpacing)
		}
	case sim.CreditOut:
		m.note("update in the idles", e.Tail < m.spaced[end])
		lane := sim.Lane{End: end, VL: e.VL}
		last, sent := m.lastFCCL[lane]
		m.note("update without news", sent && last == e.FCCL && len(outages) == 0)
		m.lastFCCL[lane] = e.FCCL
	case sim.Deliver:
		host := &m.net.Hosts[int(e.Node)-len(m.net.Switches)]
		for _, t := range host.Pauses {
			m.note("paused", e.Cycle == t.Until && e.Tail == t.Until.Tick())
			m.note("paused with a drain rate", host.Drain != units.Rate{} && e.Cycle > t.Until && e.Packet.Sent < t.From.Tick())
		}
	case sim.Request:
		m.request(e, link)
	case sim.Receive:
		m.arrivals[arrival{end, e.Packet.Source, e.Packet.Seq}] = e
	case sim.Grant:
		m.grant(e, m.arrivals[arrival{end, e.Packet.Source, e.Packet.Seq}])
	}
}

func (m *meeting) grant(e, received *sim.Event) {
	out := sim.End{Node: e.Node, Port: e.Out}
	limit := m.net.Settings(out).Lifetimes.Switch
	if limit == 0 || m.cores[e.Node].Organisation == sim.SharedMemory || e.Cycle < received.Head.Edge()+m.net.Clock.Cycles(limit) {
		return
	}
	whole, management := e.Cycle > received.Tail.Edge(), e.OutVL == units.VL15
	m.note("over age before its tail is in", !whole && !management)
	m.note("over age on VL15", whole && management)
	if whole && !management {
		m.note("granted over age", true)
		m.cores[e.Node].noteOwn("granted over age", true)
		m.note("granted over age on a link that is down", sim.Upcoming(m.outages[m.links[out]], e.Done).From <= e.Done)
		m.note("multicast granted over age", e.Packet.DLID.Multicast())
	}
}

func (m *meeting) request(e *sim.Event, link *sim.Link) {
	chip, dlid := &m.net.Switches[e.Node], e.Packet.DLID
	const forwarded = packet.BadCRC | packet.BadEnd
	m.note("damaged in passing", e.Packet.Flags&forwarded == forwarded && link.Errors.Unit > 0)
	if dlid.Multicast() {
		m.note("multicast rerouted", !slices.Contains(chip.MFT[dlid], e.Out))
	} else if int(dlid) < len(chip.LFT) && chip.LFT[dlid] != e.Out {
		rerouted := slices.ContainsFunc(chip.Reroutes, func(r sim.Reroute) bool { return r.LFT[dlid] == e.Out })
		m.note("rerouted", rerouted)
		m.note("adaptive choice", !rerouted)
		m.cores[e.Node].noteOwn("adaptive choice", !rerouted)
	}
}
