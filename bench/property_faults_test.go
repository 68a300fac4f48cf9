package bench_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
	"github.com/ibchip/ibchip/internal/randscenario"
)

// ledger follows the packets of a run by their events.
type ledger struct {
	net      *sim.Network
	injected int64
	copies   int64 // of multicast packets, beyond the first
	damaged  int64 // arrivals at a switch
	raised   map[residence]bool
	open     map[sentPacket]int // copies that are neither delivered nor dropped
}

type sentPacket struct {
	source int32
	seq    int64
}

type residence struct {
	sentPacket
	at sim.End
}

func (l *ledger) Observe(e *sim.Event) {
	id := sentPacket{e.Packet.Source, e.Packet.Seq}
	here := residence{id, sim.End{Node: e.Node, Port: e.Port}}
	if !l.net.IsSwitch(e.Node) && (e.Kind == sim.Transmit || e.Kind == sim.Discard) {
		l.injected++
		l.open[id]++
	}
	if e.Kind == sim.Receive {
		delete(l.raised, here)
		if l.net.IsSwitch(e.Node) && e.Packet.Flags&(packet.BadCRC|packet.BadEnd) != 0 {
			l.damaged++
		}
	}
	if e.Packet.DLID.Multicast() && (e.Kind == sim.Request || e.Kind == sim.Drop) {
		if l.raised[here] {
			l.copies++
			l.open[id]++
		}
		l.raised[here] = true
	}
	if e.Kind == sim.Deliver || e.Kind == sim.Drop || e.Kind == sim.Discard {
		l.open[id]--
	}
}

func TestAmidFaultsEveryPacketIsDeliveredInFlightOrCounted(t *testing.T) {
	t.Parallel()
	reasons := map[string]int64{}
	for seed := range *randomScenarios / 2 {
		text := randscenario.Impaired(seed)
		s := benchtest.Parse(t, text)
		var engine sim.Engine
		books := &ledger{net: s.Network(), raised: map[residence]bool{}, open: map[sentPacket]int{}}
		options := spy(&engine)
		options.Probe = books
		r := benchtest.BothWays(t, s, options)

		for p := range engine.InFlight() {
			books.open[sentPacket{p.Source, p.Seq}]--
		}
		for id, copies := range books.open {
			if copies != 0 {
				require.Fail(t, "lost or duplicated", "%+v is out by %d\n%s", id, copies, text)
			}
		}
		require.Equal(t, books.injected, r.Packets.Injected, text)
		require.Equal(t, r.Packets.Injected+books.copies, r.Packets.Delivered+r.Packets.Dropped+r.Packets.InFlight, text)

		counted := r.Packets.Dropped
		for _, d := range r.Drops {
			reasons[d.Reason] += d.Packets
			if d.Reason == "management" { // which no counter has
				counted -= d.Packets
			}
		}
		// A damaged packet is counted by each switch that passes it on, as well as where it is dropped.
		inCounters := dropCounters(engine.Stats(r.Cycles))
		require.GreaterOrEqual(t, inCounters, counted, text)
		require.LessOrEqual(t, inCounters, counted+books.damaged, text)
	}
	t.Log(reasons)
	if *randomScenarios >= 60 {
		for _, reason := range []string{"bad-crc", "bad-header", "link-down", "inactive", "no-route", "switch-lifetime", "hoq-lifetime", "vl-stalled"} {
			assert.Positive(t, reasons[reason], reason)
		}
	}
}

func dropCounters(s *sim.Stats) (sum int64) {
	for _, ports := range append(s.Switches, s.Hosts) {
		for _, port := range ports {
			c := &port.Counters
			sum += int64(c.PortRcvErrors - c.PortRcvBadLinkPkts + c.PortRcvRemotePhysicalErrors + c.PortRcvSwitchRelayErrors +
				c.PortXmitDiscards + c.PortXmitConstraintErrors + c.PortRcvConstraintErrors + c.VL15Dropped)
		}
	}
	return sum
}
