package custom_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
)

// scripted does one thing with the first packet that it gets, at port 1 and on VL0, in the cycle of its header.
type scripted struct {
	act  func(now sim.Cycle, f *sim.Frame, p sim.Ports)
	late bool // it waits until the tail is in
	f    *sim.Frame
	at   sim.Cycle
}

func (s *scripted) RunUntil(w sim.Window, p sim.Ports) (sim.Cycle, error) {
	for _, a := range w.Arrivals {
		if a.Frame != nil && s.f == nil {
			s.f, s.at = a.Frame, a.Cycle
			if s.late {
				s.at = a.Frame.Tail.Edge()
			}
		}
	}
	switch {
	case s.act == nil:
		return 0, errors.New("the simulator has died")
	case s.f == nil || s.at < w.From:
		return sim.Never, nil
	case s.at >= w.Until:
		return s.at, nil
	}
	s.act(s.at, s.f, p)
	return sim.Never, nil
}

func forwardOnce(now sim.Cycle, f *sim.Frame, p sim.Ports) {
	p.Send(now, 2, 0, f)
	p.Release(now, f)
}

// scripts is the nodes, by the error that each causes.
var scripts = map[string]scripted{
	"sound":                  {late: true, act: forwardOnce},
	"keeps":                  {act: func(sim.Cycle, *sim.Frame, sim.Ports) {}},
	"drops":                  {act: func(now sim.Cycle, f *sim.Frame, p sim.Ports) { p.Drop(now, f, packet.DropNoRoute) }},
	"the simulator has died": {},
	"acts out of turn":       {act: func(now sim.Cycle, f *sim.Frame, p sim.Ports) { p.Send(now+1e6, 2, 0, f) }},
	"which has no cable":     {act: func(now sim.Cycle, f *sim.Frame, p sim.Ports) { p.Send(now, 9, 0, f) }},
	"has no VL 7":            {act: func(now sim.Cycle, f *sim.Frame, p sim.Ports) { p.Send(now, 2, 7, f) }},
	"has no data VL 15":      {act: func(now sim.Cycle, _ *sim.Frame, p sim.Ports) { p.SendUpdate(now, 1, sim.Update{VL: 15}) }},
	"not yet arrived":        {act: func(now sim.Cycle, f *sim.Frame, p sim.Ports) { p.Send(now, 3, 0, f) }},
	"tail has not arrived":   {act: forwardOnce},
	"for no known reason":    {act: func(now sim.Cycle, f *sim.Frame, p sim.Ports) { p.Drop(now, f, 200) }},
	"has been sent or dropped": {late: true, act: func(now sim.Cycle, f *sim.Frame, p sim.Ports) {
		p.Send(now, 2, 0, f)
		p.Send(now, 3, 0, f)
	}},
	"an update on a busy wire": {late: true, act: func(now sim.Cycle, f *sim.Frame, p sim.Ports) {
		p.Send(now, 2, 0, f)
		p.SendUpdate(now, 2, sim.Update{})
	}},
	"not in its buffer": {late: true, act: func(now sim.Cycle, f *sim.Frame, p sim.Ports) {
		p.Release(now, f)
		p.Release(now, f)
	}},
}

func init() {
	for name, script := range scripts {
		sim.RegisterNode(name, func(sim.NodeConfig) (sim.Node, error) { return new(script), nil })
	}
}

func run(t *testing.T, model string, sets ...string) (*bench.Result, error) {
	t.Helper()
	const scenario = `
chip: {ports: 3}
link: {speed: EDR}
links: [{hosts: 2, speed: NDR}]
traffic: [{from: 0, to: 1, size: 4KiB, messages: 1}]`
	s, err := bench.Parse("test", []byte(scenario), append(sets, "chip.model="+model)...)
	require.NoError(t, err)
	return bench.Run(t.Context(), s, bench.Options{})
}

func TestEveryPacketIsDeliveredDroppedOrInFlight(t *testing.T) {
	for model, want := range map[string][3]int64{"sound": {1, 0, 0}, "drops": {0, 1, 0}, "keeps": {0, 0, 1}} {
		r, err := run(t, model)
		require.NoError(t, err)
		assert.Equal(t, want, [3]int64{r.Packets.Delivered, r.Packets.Dropped, r.Packets.InFlight}, model)
		assert.Equal(t, model == "keeps", r.Status == bench.StatusDeadlock, model)
		assert.EqualValues(t, 65*64*(1-want[1]), r.Ports[0].VLs[0].Input.Peak, model)
		assert.Zero(t, r.SRAM.Egress)
	}
}

func TestABrokenRuleEndsTheRunWithItsName(t *testing.T) {
	for model := range scripts {
		if !slices.Contains([]string{"sound", "drops", "keeps"}, model) {
			_, err := run(t, model)
			require.Error(t, err, model)
			_, reason, _ := strings.Cut(err.Error(), `": `)
			assert.Contains(t, reason, model)
		}
	}
}

func TestPartsOfTheBuiltInChipAreRefused(t *testing.T) {
	for set, part := range map[string]string{
		"link.ber=1e-5": "bit errors", "chip.lifetimes.switch=1us": "lifetimes", "chip.buffer.shared=64KiB": "shared pools",
		"congestion_control.enabled=true": "congestion marking", "events=[{at: 1us, link_down: host2}]": "only the built-in chip",
	} {
		_, err := run(t, "sound", set)
		assert.ErrorContains(t, err, part)
	}
}
