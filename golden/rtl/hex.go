package rtl

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/tables"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

// hex writes a file for $readmemh, under a comment that names the fields of a word.
func (f *folder) hex(name, fields string, fill func(w *bufio.Writer)) {
	f.write(name, func(w *bufio.Writer) {
		fmt.Fprintf(w, "// %s\n", fields)
		fill(w)
	})
}

// writeTables writes the chip's configuration.
func writeTables(f *folder, c *fate.Chip) {
	for _, t := range tables.Of(c) {
		f.hex(t.File, t.Fields, func(w *bufio.Writer) { t.Write(w, c) })
	}
}

// stall is the VLs for which a host withholds credit, and those that it does not drain, from a cycle on.
type stall struct {
	from             units.Cycle
	port             units.Port
	withheld, paused units.VLMask
}

// writeStalls writes when the hosts hold the switch up. A design must be able to empty, so all that ends with the run.
func writeStalls(f *folder, c *fate.Chip, end units.Cycle) {
	var stalls []stall
	for _, p := range c.Cabled {
		if p != nil {
			stalls = append(stalls, stallsOf(p, end)...)
		}
	}
	slices.SortStableFunc(stalls, func(a, b stall) int { return cmp.Compare(a.from, b.from) })
	f.hex("stalls.hex", "cycle[63:0] port[7:0] withheld[15:0] paused[15:0]", func(w *bufio.Writer) {
		for _, s := range stalls {
			fmt.Fprintf(w, "%016x_%02x_%04x_%04x\n", s.from, s.port, s.withheld, s.paused)
		}
		fmt.Fprintln(w, "ffffffffffffffff_ff_ffff_ffff // end")
	})
}

func stallsOf(p *portmap.Port, end units.Cycle) (stalls []stall) {
	host := cmp.Or(p.Peer.Host, &sim.Host{}) // a switch may be cabled to itself
	var changes []units.Cycle
	for _, w := range host.Withhold {
		changes = append(changes, min(w.From, end), min(w.Until, end))
	}
	for _, pause := range host.Pauses {
		changes = append(changes, min(pause.From, end), min(pause.Until, end))
	}
	slices.Sort(changes)
	for _, now := range slices.Compact(changes) {
		s := stall{from: now, port: p.At.Port}
		for _, w := range host.Withhold {
			if w.From <= now && now < min(w.Until, end) {
				s.withheld |= w.VLs
			}
		}
		if now < end && sim.Upcoming(host.Pauses, now).From <= now {
			s.paused = ^units.VLMask(0)
		}
		stalls = append(stalls, s)
	}
	return stalls
}
