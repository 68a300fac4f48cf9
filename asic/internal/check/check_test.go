package check_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/internal/check"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/units"
)

const scenario = `
chip: {ports: 3, vls: 2, buffer: {per_vl: 9KiB}}
host: {buffer: 5KiB}
traffic: [{from: 0-1, to: 2, messages: 6}, {from: 0, to: 1, messages: 3, sl: 1, size: 64}]`

type events []sim.Event

func (es *events) Observe(e *sim.Event) { *es = append(*es, *e) }

// nth returns an event of a kind at the switch.
func (es *events) nth(n int, kind sim.Kind) int {
	return slices.IndexFunc(*es, func(e sim.Event) bool {
		if e.Kind == kind && e.Node == 0 && e.VL == 0 {
			n--
		}
		return n < 0
	})
}

func (es *events) remove(i int) { *es = slices.Delete(*es, i, i+1) }

func parse(t *testing.T) *bench.Scenario {
	t.Helper()
	s, err := bench.Parse("check.yaml", []byte(scenario))
	require.NoError(t, err)
	return s
}

func TestEachRuleCanFail(t *testing.T) {
	var good events
	_, err := bench.Run(context.Background(), parse(t), bench.Options{Probe: &good, Check: true})
	require.NoError(t, err)

	edit := func(n int, kind sim.Kind, change func(*sim.Event)) func(*events, *sim.Network) {
		return func(es *events, _ *sim.Network) { change(&(*es)[es.nth(n, kind)]) }
	}
	omit := func(kind sim.Kind) func(*events, *sim.Network) {
		return func(es *events, _ *sim.Network) { es.remove(es.nth(0, kind)) }
	}
	rewire := func(change func(*sim.Switch)) func(*events, *sim.Network) {
		return func(_ *events, n *sim.Network) { change(&n.Switches[0]) }
	}
	for want, spoil := range map[string]func(*events, *sim.Network){
		"blocks of credit and has":                   omit(sim.CreditIn),
		"without a request":                          omit(sim.Request),
		"said to hold":                               omit(sim.Vacate),
		"not in this buffer":                         omit(sim.Receive),
		"credit is not conserved":                    edit(0, sim.CreditOut, func(e *sim.Event) { e.FCCL++ }),
		"where the next update has":                  edit(0, sim.CreditIn, func(e *sim.Event) { e.FCCL++ }),
		"FCTBS is":                                   edit(0, sim.Transmit, func(e *sim.Event) { e.FCTBS-- }),
		"on a wire that is busy":                     edit(1, sim.Transmit, func(e *sim.Event) { e.Head = 0 }),
		"ticks on the wire":                          edit(0, sim.Transmit, func(e *sim.Event) { e.Tail-- }),
		"front of the egress queue":                  edit(0, sim.Transmit, func(e *sim.Event) { e.Packet.Seq++ }),
		"next packet on the wire":                    edit(0, sim.Receive, func(e *sim.Event) { e.Packet.DLID++ }),
		"seen before its bytes":                      edit(0, sim.Receive, func(e *sim.Event) { e.Cycle-- }),
		"its packets take":                           edit(0, sim.Release, func(e *sim.Event) { e.Level += 64 }),
		"faster than the datapath":                   edit(0, sim.Grant, func(e *sim.Event) { e.Done-- }),
		"ahead of its transfer":                      edit(0, sim.Grant, func(e *sim.Event) { e.Done += 50 }),
		"the last done in cycle":                     edit(0, sim.Grant, func(e *sim.Event) { e.Done++ }),
		"comes after one of cycle":                   edit(1, sim.Grant, func(e *sim.Event) { e.Cycle = 0 }),
		"port 9 has no link":                         edit(0, sim.Request, func(e *sim.Event) { e.Out = 9 }),
		"the table gives VL 0":                       edit(0, sim.Request, func(e *sim.Event) { e.OutVL = 1 }),
		"dropped after asking":                       edit(0, sim.Release, func(e *sim.Event) { e.Kind = sim.Drop }),
		"the table gives VL 1":                       rewire(func(s *sim.Switch) { s.Ports[2].SL2VLFrom = map[units.Port][16]units.VL{2: {1}} }),
		"ahead of the pipeline":                      rewire(func(s *sim.Switch) { s.StoreAndForward = true }),
		"is not routed to port 3":                    rewire(func(s *sim.Switch) { s.LFT[3] = 2 }),
		"with 0 read ports":                          rewire(func(s *sim.Switch) { s.ReadPorts = 0 }),
		"holds 4122 of 4096 bytes, and":              rewire(func(s *sim.Switch) { s.Ports[2].Egress[0] = 4 * units.KiB }),
		"and the packet spacing of 9000 bytes lasts": func(_ *events, n *sim.Network) { n.Links[1].PacketSpacing = 9000 },
		"carries another packet": func(es *events, _ *sim.Network) {
			second := (*es)[es.nth(1, sim.Grant)]
			first := es.nth(0, sim.Grant)
			second.Cycle = (*es)[first].Cycle
			*es = append((*es)[:first+1], second)
		},
	} {
		es, network := slices.Clone(good), parse(t).Network()
		spoil(&es, network)
		var failures []error
		checker := check.New(network, func(err error) { failures = append(failures, err) })
		for i := range es {
			checker.Observe(&es[i])
		}
		if assert.Len(t, failures, 1, want) {
			assert.ErrorContains(t, failures[0], want)
			assert.Regexp(t, `^cycle \d+, \w+ port \d, VL \d: `, failures[0].Error())
		}
	}
}

func TestAFailedCheckEndsTheRun(t *testing.T) {
	tooFast := func(s sim.Setup) (sim.Engine, error) {
		s.Network = parse(t).Network()
		s.Network.Switches[0].Pipeline = 0
		return asic.NewEngine(s)
	}
	_, err := bench.Run(context.Background(), parse(t), bench.Options{Engine: tooFast, Check: true})
	require.ErrorIs(t, err, bench.ErrCheck)
	assert.ErrorContains(t, err, "cycle 68, switch0 port 1, VL 0: request of packet host0:0: it is ahead of the pipeline")
}

func TestAUsersSwitchIsHeldToTheLinkRulesAlone(t *testing.T) {
	n, es := sound(t, scenario, nil)
	es = slices.DeleteFunc(es, func(e sim.Event) bool { return e.Kind == sim.Request || e.Kind == sim.Grant || e.Kind == sim.Vacate })
	require.Error(t, judge(n, es), "the crossbar's rules miss its events")
	n.Switches[0].Model = "theirs"
	require.NoError(t, judge(n, es))

	at := func(kind sim.Kind) func(sim.Event) bool {
		return func(e sim.Event) bool { return e.Kind == kind && e.Node == 0 }
	}
	for want, bad := range map[string]events{
		"credit is not conserved": spoiled(t, es, at(sim.CreditOut), func(e *sim.Event) { e.FCCL++ }),
		"ticks on the wire":       spoiled(t, es, at(sim.Transmit), func(e *sim.Event) { e.Tail-- }),
		"next packet on the wire": spoiled(t, es, at(sim.Receive), func(e *sim.Event) { e.Packet.Seq++ }),
		"its packets take":        spoiled(t, es, at(sim.Release), func(e *sim.Event) { e.Level += 64 }),
		"which is right":          spoiled(t, es, at(sim.Release), func(e *sim.Event) { e.Kind, e.Reason = sim.Drop, packet.DropBadCRC }),
	} {
		assert.ErrorContains(t, judge(n, bad), want)
	}
}
