package forward_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/internal/egress"
	"github.com/ibchip/ibchip/asic/internal/forward"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/link/linktest"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

// newPipeline returns the pipeline, of 20 cycles, of a switch whose first three ports have cables.
// LID 1 is on port 1, and so on up to 4. The multicast LID 0xC000 has all four.
func newPipeline(change func(*sim.Switch)) (*forward.Pipeline, *egress.Ports, *linktest.Events) {
	s := &sim.Switch{Pipeline: 19, Iterations: 1, LFT: []units.Port{units.NoPort, 1, 2, 3, 4, 0}, MFT: map[units.LID][]units.Port{0xC000: {1, 2, 3, 4}}}
	for range 4 {
		s.Ports = append(s.Ports, linktest.Settings())
	}
	change(s)
	g, events := linktest.NewGroup(4, true)
	links, checks := make([]link.Config, 4), make([]*forward.Checks, 4)
	for i := range links {
		links[i], _ = linktest.Ends(linktest.Link(), units.Port(i+1))
		checks[i] = forward.NewChecks(s.Ports[i], links[i].Timing, s.Longest())
	}
	links[3].Timing, checks[3] = nil, nil
	p, ports := new(forward.Pipeline), new(egress.Ports)
	ports.Init(g, links, s.Ports)
	for i := range 3 {
		link.NewCredits(&ports.All[i].Port, &s.Ports[i].Input, &s.Ports[i].Input)
	}
	p.Init(s, ports.All, checks, draw.New(1, 0, draw.Adaptive))
	return p, ports, events
}

func unchanged(*sim.Switch) {}

// receive gives port 1 a packet of 100 bytes for LID 2, whose header is in at cycle 8.
func receive(p *forward.Pipeline, ports *egress.Ports, change func(*link.Transit)) *link.Descriptor {
	d := linktest.Packet(ports.All[0].Group, 0, 100)
	d.Value.Tail = units.Cycle(100).Tick()
	change(&d.Value)
	var list link.Queue
	list.Push(d)
	p.Receive(8, &list)
	return d
}

func to(lid units.LID) func(*link.Transit) { return func(t *link.Transit) { t.DLID = lid } }

func TestAPacketLeavesThePipelineAfterItsHeaderOrItsTail(t *testing.T) {
	p, ports, _ := newPipeline(unchanged)
	got := receive(p, ports, func(t *link.Transit) { t.SL = 1 }).Value
	assert.Equal(t, [4]int{1, 1, 8 + 20, 100}, [4]int{int(got.Out), int(got.OutVL), int(got.Due), int(got.Wire)})

	slow := receive(p, ports, func(t *link.Transit) { t.Tail *= 4 }).Value
	assert.EqualValues(t, 400+1-100, slow.Due, "from a slower link")

	p, ports, _ = newPipeline(func(s *sim.Switch) { s.StoreAndForward = true })
	assert.EqualValues(t, 100+20, receive(p, ports, to(2)).Value.Due)
}

func TestEachReasonToDrop(t *testing.T) {
	for want, change := range map[packet.Drop]func(*link.Transit){
		packet.DropBadDLID: to(0), packet.DropLoop: to(1), packet.DropInactive: to(4), packet.DropManagement: to(5), packet.DropNoRoute: to(6),
		packet.DropBadLength:    func(t *link.Transit) { t.Length = 400 },
		packet.DropBadVL:        func(t *link.Transit) { t.VL = 2 },
		packet.DropVLMapping:    func(t *link.Transit) { t.SL = 2 },
		packet.DropLinkDown:     func(t *link.Transit) { t.Flags = packet.Cut },
		packet.DropPartitionOut: func(t *link.Transit) { t.DLID, t.Partition = 3, packet.PartitionOf(7) },
	} {
		p, ports, events := newPipeline(func(s *sim.Switch) { s.Ports[1].SL2VL[2], s.Ports[2].PKeys = 5, []uint16{7} })
		if d := receive(p, ports, change); len(events.Of(sim.Drop)) == 0 {
			require.True(t, forward.Diverted(&d.Value), want)
			assert.EqualValues(t, 101, d.Value.Due, "%s: it is dropped once its tail is in", want)
			p.Divert(101, d)
		}
		drops := events.Of(sim.Drop)
		require.Len(t, drops, 1, want)
		assert.Equal(t, want, drops[0].Reason)
		assert.Zero(t, ports.All[0].Flow.Held(0), want)
	}
}

func TestAMulticastPacketKeepsTheMembersThatItArrivedTo(t *testing.T) {
	p, ports, events := newPipeline(func(s *sim.Switch) { s.Reroutes = []sim.Reroute{{At: 10}} })
	d := receive(p, ports, to(0xC000))
	require.EqualValues(t, 10, p.NextReroute())
	p.Reroute()
	assert.Equal(t, units.NoPort, p.Lookup(2))

	var outputs []uint8
	p.Copy(28, d, func(_ units.Cycle, c *link.Descriptor) { outputs = append(outputs, c.Value.Out) })
	assert.Equal(t, []uint8{1, 2}, outputs)
	assert.Len(t, events.Of(sim.Drop), 1, "for the port without a cable")
}

func TestASwitchChangesOnlyItsOwnTables(t *testing.T) {
	var network *sim.Switch
	p, _, _ := newPipeline(func(s *sim.Switch) { network = s })
	p.SetRoute(2, 3)
	p.SetRoute(9, 1)
	p.SetGroup(0xC000, nil)
	assert.Equal(t, [3]units.Port{3, units.NoPort, 1}, [3]units.Port{p.Lookup(2), p.Lookup(8), p.Lookup(9)})
	assert.EqualValues(t, 2, network.LFT[2])
	assert.Len(t, network.MFT[0xC000], 4)
}

func TestAdaptiveRoutingTakesTheLeastDeepOutputThatIsUp(t *testing.T) {
	p, ports, _ := newPipeline(func(s *sim.Switch) {
		s.Adaptive = sim.Adaptive{SLs: 1, Group: []uint16{0, 0, 1}, Groups: [][]units.Port{nil, {1, 2, 3, 4}}}
	})
	first, second := receive(p, ports, to(2)).Value.Out, receive(p, ports, to(2)).Value.Out
	assert.ElementsMatch(t, []uint8{1, 2}, []uint8{first, second})
	assert.EqualValues(t, 1, receive(p, ports, func(t *link.Transit) { t.Flags = packet.InOrder }).Value.Out)
	ports.All[2].Down = true
	assert.EqualValues(t, 1, receive(p, ports, to(2)).Value.Out, "though it is the deeper")
}
