package golden_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// troubleRules is what the random trouble must bring about, since agreement says nothing about the rest.
var troubleRules = []string{
	"replay", "replays exhausted", "drop for bad-header", "drop for link-down", "damaged in passing", "damaged update",
	"update without news", "dead link falls silent", "credit repaired", "cut off, and seen after the outage", "down from cycle 0",
	"host discards", "discard for inactive", "discard for switch-lifetime", "discard for hoq-lifetime", "discard for vl-stalled",
	"granted over age", "granted over age on a link that is down", "multicast granted over age", "over age before its tail is in", "over age on VL15",
	"paused", "paused with a drain rate", "rerouted", "multicast rerouted", "adaptive choice", "marked", "marked as a victim",
}

// reach counts the runs that meet each rule.
type reach struct {
	sync.Mutex
	runs map[string]int
}

// newReach returns a count that must be above 0 for every rule when the test ends, unless it has few runs.
func newReach(t *testing.T, runs uint64) *reach {
	r := &reach{runs: map[string]int{}}
	t.Cleanup(func() {
		for _, rule := range troubleRules {
			t.Logf("%5d of %d runs: %s", r.runs[rule], runs, rule)
			if runs >= troubledWirings && *agreementFirst == 0 && r.runs[""] == int(runs) {
				assert.Positive(t, r.runs[rule], rule)
			}
		}
	})
	return r
}

func (r *reach) add(net *model.Network, events []model.Event, stats *model.Stats) {
	m := meeting{net: net, met: map[string]bool{"": true}, outages: net.OutagesByLink(), links: map[model.End]int{}, lastFCCL: map[model.Lane]uint16{}, arrivals: map[arrival]*model.Event{}}
	for i, l := range net.Links {
		m.links[l.Ends[0]], m.links[l.Ends[1]] = i, i
	}
	for i := range events {
		m.event(&events[i])
	}
	for s, ports := range stats.Switches {
		for p, port := range ports {
			c := port.Counters
			m.note("replay", c.PortXmitReplays > 0)
			m.note("marked", c.PortXmitFECNMarks > 0)
			m.note("dead link falls silent", c.PortRcvBadLinkPkts >= model.MaxLostUpdates && c.PortRcvBadLinkPkts < model.MaxLostUpdates+50)
			m.note("marked as a victim", c.PortXmitFECNMarks > 0 && c.PortXmitWait > 0 && net.Switches[s].Ports[p].Marking.Victims)
		}
	}
	r.Lock()
	defer r.Unlock()
	for rule := range m.met {
		r.runs[rule]++
	}
}

// meeting finds the rules that one run meets.
type meeting struct {
	net      *model.Network
	met      map[string]bool
	outages  map[int][]model.Interval
	links    map[model.End]int
	lastFCCL map[model.Lane]uint16
	arrivals map[arrival]*model.Event
}

// arrival is a packet at an input.
type arrival struct {
	at     model.End
	source int32
	seq    int64
}

func (m *meeting) note(rule string, met bool) {
	if met {
		m.met[rule] = true
	}
}

func (m *meeting) event(e *model.Event) {
	end := model.End{Node: e.Node, Port: e.Port}
	link, outages := &m.net.Links[m.links[end]], m.outages[m.links[end]]
	switch e.Kind {
	case model.Drop:
		m.note("drop for "+e.Reason.String(), true)
		down := slices.ContainsFunc(outages, func(t model.Interval) bool { return t.From <= e.Cycle && e.Cycle < t.Until })
		m.note("cut off, and seen after the outage", e.Reason == packet.DropLinkDown && !down)
	case model.Discard:
		m.note("discard for "+e.Reason.String(), m.net.IsSwitch(e.Node))
		m.note("host discards", !m.net.IsSwitch(e.Node))
		m.note("down from cycle 0", e.Reason == packet.DropInactive && outages[0].From == 0)
	case model.CreditIn:
		m.note("damaged update", e.Reason != packet.NotDropped)
		m.note("replays exhausted", e.Reason != packet.NotDropped && link.Errors.Replay > 0)
		m.note("credit repaired", e.Level > 0)
	case model.CreditOut:
		lane := model.Lane{End: end, VL: e.VL}
		last, sent := m.lastFCCL[lane]
		m.note("update without news", sent && last == e.FCCL && len(outages) == 0)
		m.lastFCCL[lane] = e.FCCL
	case model.Deliver:
		host := &m.net.Hosts[int(e.Node)-len(m.net.Switches)]
		for _, t := range host.Pauses {
			m.note("paused", e.Cycle == t.Until && e.Tail == t.Until.Tick())
			m.note("paused with a drain rate", host.Drain != units.Rate{} && e.Cycle > t.Until && e.Packet.Sent < t.From.Tick())
		}
	case model.Request:
		m.request(e, link)
	case model.Receive:
		m.arrivals[arrival{end, e.Packet.Source, e.Packet.Seq}] = e
	case model.Grant:
		m.grant(e, m.arrivals[arrival{end, e.Packet.Source, e.Packet.Seq}])
	}
}

func (m *meeting) grant(e, received *model.Event) {
	out := model.End{Node: e.Node, Port: e.Out}
	limit := m.net.Settings(out).Lifetimes.Switch
	if limit == 0 || e.Cycle < received.Head.Edge()+m.net.Clock.Cycles(limit) {
		return
	}
	whole, management := e.Cycle > received.Tail.Edge(), e.OutVL == units.VL15
	m.note("over age before its tail is in", !whole && !management)
	m.note("over age on VL15", whole && management)
	if whole && !management {
		m.note("granted over age", true)
		m.note("granted over age on a link that is down", model.Upcoming(m.outages[m.links[out]], e.Done).From <= e.Done)
		m.note("multicast granted over age", e.Packet.DLID.Multicast())
	}
}

func (m *meeting) request(e *model.Event, link *model.Link) {
	chip, dlid := &m.net.Switches[e.Node], e.Packet.DLID
	const forwarded = packet.BadCRC | packet.BadEnd
	m.note("damaged in passing", e.Packet.Flags&forwarded == forwarded && link.Errors.Unit > 0)
	if dlid.Multicast() {
		m.note("multicast rerouted", !slices.Contains(chip.MFT[dlid], e.Out))
	} else if int(dlid) < len(chip.LFT) && chip.LFT[dlid] != e.Out {
		m.note("adaptive choice", len(chip.Reroutes) == 0)
		m.note("rerouted", slices.ContainsFunc(chip.Reroutes, func(r model.Reroute) bool { return r.LFT[dlid] == e.Out }))
	}
}
