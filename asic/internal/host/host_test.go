package host_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/asic/internal/host"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/link/linktest"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// endpoint offers packets of 256 bytes on VL0, and notes when packets are delivered.
type endpoint struct {
	offer     sim.Offer
	left      int
	delivered []units.Cycle
}

func (e *endpoint) Offer() *sim.Offer   { return &e.offer }
func (e *endpoint) Advance(units.Cycle) {}

func (e *endpoint) Take(_ units.Cycle, _ units.VL, _ units.Tick, p *packet.Packet) {
	*p = packet.Packet{DLID: 2, Length: 256}
	e.left--
	if e.left == 0 {
		e.offer.Ready = 0
	}
}

func (e *endpoint) Deliver(now units.Cycle, _ units.Tick, _ *packet.Packet) {
	e.delivered = append(e.delivered, now)
}

// cable returns a host and the switch port at its far end.
func cable(config sim.Host, e *endpoint, probing bool, outages ...sim.Interval) (*host.Hosts, *link.Port, *linktest.Events) {
	g, events := linktest.NewGroup(1, probing)
	atSwitch, atHost := linktest.Ends(linktest.Link(), 1)
	atHost.Outages = outages
	e.offer.Next, e.offer.Ready, e.offer.Length[0] = units.Never, units.VLMask(min(e.left, 1)), 256
	hosts, port, sizes := new(host.Hosts), new(link.Port), &linktest.Settings().Input
	hosts.Init(g, []host.Config{{Link: atHost, Host: &config, Endpoint: e, Clock: linktest.Clock}})
	port.Init(g, atSwitch)
	link.NewCredits(port, sizes, sizes)
	link.NewCredits(&hosts.All[0].Port, sizes, sizes)
	link.Join(port, &hosts.All[0].Port)
	return hosts, port, events
}

func TestAHostSendsBackToBackWhileItHasCredit(t *testing.T) {
	hosts, port, events := cable(sim.Host{}, &endpoint{left: 3}, true)
	hosts.RunTo(1000, 0)
	port.SendControl(1000, link.Message{FCCL: 12})
	hosts.RunTo(2000, 0)
	assert.Equal(t, []units.Cycle{0, 256, 1016}, events.Cycles(sim.Transmit))
}

func TestAHostWhoseLinkIsDownDiscardsAtTheRateOfItsWire(t *testing.T) {
	hosts, _, events := cable(sim.Host{}, &endpoint{left: 4}, true, sim.Interval{From: 0, Until: 600})
	hosts.RunTo(2000, 0)
	assert.Equal(t, []units.Cycle{0, 256, 512}, events.Cycles(sim.Discard))
	assert.Equal(t, []units.Cycle{768 + 2*6}, events.Cycles(sim.Transmit), "after an update for each VL")
}

func TestWhenPacketsAreDelivered(t *testing.T) {
	for name, c := range map[string]struct {
		sim.Host
		openLoop bool
		want     []units.Cycle
	}{
		"at once":         {want: []units.Cycle{110, 210}},
		"running ahead":   {openLoop: true, want: []units.Cycle{110, 210}},
		"at half rate":    {Host: sim.Host{Drain: units.Rate{Bits: 4e9, Seconds: 1}}, want: []units.Cycle{210, 410}},
		"after a pause":   {Host: sim.Host{Pauses: []sim.Interval{{From: 200, Until: 700}}}, want: []units.Cycle{110, 700}},
		"paused for ever": {Host: sim.Host{Pauses: []sim.Interval{{From: 100, Until: units.Never}}}},
	} {
		e := &endpoint{offer: sim.Offer{OpenLoop: c.openLoop}}
		hosts, port, _ := cable(c.Host, e, false)
		port.Send(0, linktest.Packet(port.Group, 0, 100))
		port.Send(100, linktest.Packet(port.Group, 0, 100))
		hosts.RunTo(1000, 2)
		assert.Equal(t, c.want, e.delivered, name)

		held := 0
		hosts.Visit(func(*link.Transit) { held++ })
		port.Flow.Read(1000)
		assert.Equal(t, 2-len(c.want), held, name)
		assert.EqualValues(t, 8+2*len(c.want), port.Flow.(*link.Credits).Credit(0).FCCL, name)
	}
}

func TestAHostThatCouldRunAheadStillChecksPKeys(t *testing.T) {
	e := &endpoint{offer: sim.Offer{OpenLoop: true}}
	hosts, port, _ := cable(sim.Host{Port: &sim.PortSettings{PKeys: []uint16{0x8001}}}, e, false)
	port.Send(0, linktest.Packet(port.Group, 0, 100))
	hosts.RunTo(1000, 0)
	assert.Empty(t, e.delivered)
	assert.EqualValues(t, 1, hosts.All[0].Counters.PortRcvConstraintErrors)
}
