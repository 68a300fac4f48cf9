package rtl

import (
	"context"
	"errors"
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// stimulus is a probe that keeps what reaches the switch. What becomes of a packet
// follows from the rules, so it is known even for packets in flight when the run ends.
type stimulus struct {
	chip   *chip
	clock  units.Frequency
	inputs [][]input // by port
	lanes  map[lane]*offered
	stop   context.CancelCauseFunc
	failed bool

	packets, copies int
	bytes           units.Bytes
}

type input struct {
	packet.Packet
	fate
	at      units.Cycle // of its first bit
	mayDrop packet.Drop // why a chip may drop it in spite of its outputs
}

// offered is all that an input buffer has been sent.
type offered struct {
	blocks        blocks
	ignoresCredit bool
}

func collect(ctx context.Context, s *bench.Scenario, net *sim.Network) (*stimulus, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c := newChip(&net.Switches[0], portmap.Of(net)[0])
	in := &stimulus{chip: c, clock: net.Clock, inputs: make([][]input, len(c.cabled)), lanes: map[lane]*offered{}, stop: stop}
	_, err := bench.Run(ctx, s, bench.Options{Probe: in})
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, err
	case in.packets == 0:
		return nil, errors.New("no packet reaches the switch, so there is nothing to export; add traffic or lengthen run.duration")
	}
	return in, nil
}

// Observe implements sim.Probe.
func (s *stimulus) Observe(e *sim.Event) {
	if e.Kind != sim.Receive || e.Node != 0 || s.failed {
		return
	}
	in := input{Packet: e.Packet, fate: s.chip.fateOf(e.Port, &e.Packet), at: e.Head.Cycle()}
	from := lane{e.Port, in.VL}
	if s.lanes[from] == nil {
		s.lanes[from] = &offered{}
	}
	l := s.lanes[from]
	l.blocks += s.chip.cabled[e.Port].Blocks(in.VL, in.Length)
	l.ignoresCredit = l.ignoresCredit || in.Flags&packet.IgnoreCredit != 0
	if in.outputs != nil {
		in.mayDrop = damageOf(&in.Packet)
		if in.mayDrop == packet.NotDropped && (l.ignoresCredit || in.VL == units.VL15) && l.blocks > s.chip.cabled[e.Port].Reserve(in.VL) {
			in.mayDrop = noRoom(in.VL)
		}
	}
	for _, out := range in.outputs {
		if !s.chip.cabled[out.port].Serves(out.vl) {
			s.fail(fmt.Errorf("packets for VL %d of port %d would never leave; give that VL an entry in vlarb", out.vl, out.port))
		}
	}
	s.inputs[e.Port] = append(s.inputs[e.Port], in)
	s.packets, s.copies, s.bytes = s.packets+1, s.copies+len(in.outputs)+len(in.refusals), s.bytes+in.Length
	if s.packets > maxPackets || s.bytes > maxBytes || s.copies > maxCopies {
		s.fail(tooLong(s.clock.Duration((e.Cycle - 1).Tick())))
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

func (s *stimulus) fail(err error) {
	s.failed = true
	s.stop(err)
}
