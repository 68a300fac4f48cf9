// Package stimulus collects the packets that reach a scenario's one switch, and makes their bytes.
package stimulus

import (
	"context"
	"errors"
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// The limits of an export. Hex takes three times the packets' bytes.
const (
	maxPackets = 1_000_000
	maxBytes   = 128 * units.MiB
	maxCopies  = 4 * maxPackets
)

// benchSwitch is the name that test benches write in their traces.
const benchSwitch = "switch0"

// ErrEmpty is the error of a scenario that sends nothing.
var ErrEmpty = errors.New("no packet reaches the switch, so there is nothing to export; add traffic or lengthen run.duration")

// Stimulus is all that reaches the switch. What becomes of a packet follows from
// the rules, so it is known even for packets in flight when the run ends.
type Stimulus struct {
	Scenario *bench.Scenario // with the window that was found
	Chip     *fate.Chip
	Inputs   [][]Input // by port, in order of time
	Packets  int
	Bytes    units.Bytes
	End      units.Cycle // of the model's run
}

// Input is a packet that comes in.
type Input struct {
	packet.Packet
	fate.Fate
	At      units.Cycle // of its first bit
	MayDrop packet.Drop // why a chip may drop it in spite of its outputs
}

// Exportable says why a network has no stimulus, as far as that is known without a run.
func Exportable(net *sim.Network) error {
	if len(net.Switches) != 1 {
		return fmt.Errorf("an export is for one chip, and this scenario has %d; leave out its fabric", len(net.Switches))
	}
	if name := net.Name(0); name != benchSwitch {
		return fmt.Errorf("an export is for one chip named %s, and this scenario's is %.40q; leave out its fabric", benchSwitch, name)
	}
	if what := fate.WithoutRules(net); what != "" {
		return fmt.Errorf("an export has no rules for %s; leave that out of the scenario", what)
	}
	return nil
}

// Collect runs a scenario, and returns what reached its switch.
func Collect(ctx context.Context, s *bench.Scenario) (*Stimulus, error) {
	net := s.Network()
	if err := Exportable(net); err != nil {
		return nil, err
	}
	s, err := s.FindWindow(ctx, bench.Options{})
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	chip := fate.Chips(net)[0]
	c := &collector{Stimulus: &Stimulus{Scenario: s, Chip: chip, Inputs: make([][]Input, len(chip.Cabled))}, lanes: map[fate.Lane]*offered{}, stop: stop}
	result, err := bench.Run(ctx, s, bench.Options{Probe: c})
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, err
	case c.Packets == 0:
		return nil, ErrEmpty
	}
	c.End = result.Cycles
	return c.Stimulus, nil
}

// collector is the probe that fills a Stimulus.
type collector struct {
	*Stimulus
	lanes  map[fate.Lane]*offered
	copies int
	stop   context.CancelCauseFunc
	failed bool
}

// offered is all that an input buffer has been sent.
type offered struct {
	blocks        fate.Blocks
	ignoresCredit bool
}

// Observe implements sim.Probe.
func (c *collector) Observe(e *sim.Event) {
	if e.Kind != sim.Receive || e.Node != 0 || c.failed {
		return
	}
	in := Input{Packet: e.Packet, Fate: c.Chip.FateOf(e.Port, &e.Packet), At: e.Head.Cycle()}
	from, port := fate.Lane{Port: e.Port, VL: in.VL}, c.Chip.Cabled[e.Port]
	if c.lanes[from] == nil {
		c.lanes[from] = &offered{}
	}
	l := c.lanes[from]
	l.blocks += port.Blocks(in.VL, in.Length)
	l.ignoresCredit = l.ignoresCredit || in.Flags&packet.IgnoreCredit != 0
	if in.Outputs != nil {
		in.MayDrop = fate.DamageOf(in.Flags)
		if in.MayDrop == packet.NotDropped && (l.ignoresCredit || in.VL == units.VL15) && l.blocks > port.Reserve(in.VL) {
			in.MayDrop = fate.NoRoom(in.VL)
		}
	}
	for _, out := range in.Outputs {
		if !c.Chip.Cabled[out.Port].Serves(out.VL) && in.Flags&packet.BadLength == 0 {
			c.fail(fmt.Errorf("packets for VL %d of port %d would never leave; give that VL an entry in vlarb", out.VL, out.Port))
		}
	}
	c.Inputs[e.Port] = append(c.Inputs[e.Port], in)
	c.Packets, c.copies, c.Bytes = c.Packets+1, c.copies+len(in.Outputs)+len(in.Refusals), c.Bytes+in.Length
	if c.Packets > maxPackets || c.Bytes > maxBytes || c.copies > maxCopies {
		c.fail(tooLong(c.Chip.Clock.Duration((e.Cycle - 1).Tick())))
	}
}

// tooLong refuses a run of which only the first part fits.
func tooLong(fits units.Duration) error {
	if fits > units.Microsecond {
		fits -= fits % units.Microsecond
	}
	return fmt.Errorf("an export holds at most %d packets, %d MiB of them and %d copies, and this run has more; "+
		"send fewer messages, or shorten it with --set run.warmup=0 --set run.duration=%s",
		maxPackets, maxBytes/units.MiB, maxCopies, quantity.FormatDuration(fits))
}

func (c *collector) fail(err error) {
	c.failed = true
	c.stop(err)
}
