package tables

import (
	"fmt"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// setup shows what was simulated, and the counts of the whole run.
func setup(title string, s *scenario, r *bench.Result) (out layout.Section) {
	out.Title = layout.Elide(title, 60)
	if r.Status == bench.StatusInterrupted {
		out.Title += " (interrupted: figures so far)"
	}
	sram, core := sramText(r.SRAMBytes, r.SRAM), s.commonCore(r)
	if f := r.Fabric; f != nil {
		out.Field("Fabric", s.fabric(f))
		out.Field("Chip", s.chip(core))
		if core == "" {
			out.Fields = append(out.Fields, coresByTier(r)...)
		}
		out.Field("Links", s.fabricLinks(f, r.LinkRates))
		out.Field("SRAM", "largest chip "+sram)
	} else {
		chip := s.chip(core)
		if c := s.Chip; r.RTL != nil {
			chip = fmt.Sprintf("an RTL design: %s ports, %s, %s", c.Ports, layout.Counted(c.VLs, "VL"), c.Clock)
		}
		out.Field("Chip", chip)
		out.Field("Links", s.links(r.LinkRates))
		out.Field("SRAM", sram)
	}
	if r.Hosts != nil {
		out.Field("Hosts", hostsText(r.Hosts))
	}
	if r.Cost != nil {
		out.Field("Cost", costText(r.Cost, r.Fabric != nil))
	}
	out.Fields = append(out.Fields, linkErrors(r.LinkErrors)...)
	out.Field("Run", fmt.Sprintf("%s, seed %s; %s cycles in %.2f s", window(r), s.Run.Seed, text.Count(r.Cycles), r.Perf.WallSeconds))
	packets := fmt.Sprintf("%s injected, %s delivered, %s dropped, %s still in flight",
		text.Count(r.Packets.Injected), text.Count(r.Packets.Delivered), text.Count(r.Packets.Dropped), text.Count(r.Packets.InFlight))
	if len(r.Engines) > 0 {
		packets += fmt.Sprintf("; engines absorbed %s and emitted %s", text.Count(r.Packets.Absorbed), text.Count(r.Packets.Emitted))
	}
	out.Field("Packets", packets)
	if len(r.Drops) > 0 {
		reasons := make([]string, len(r.Drops))
		for i, d := range r.Drops {
			reasons[i] = text.Count(d.Packets) + " " + d.Reason
		}
		out.Field("Drops", strings.Join(reasons, ", "))
	}
	if r.Errors != nil {
		out.Field("Counters", errorTotals(r.Errors))
	}
	return out
}

// sramText itemises a chip's memory. It leaves out the optional parts that the chip lacks.
func sramText(total units.Bytes, s bench.SRAM) string {
	optional := func(size units.Bytes, what string) string {
		if size == 0 {
			return ""
		}
		return ", " + text.Size(size) + " " + what
	}
	return text.Size(total) + ": " + text.Size(s.Input) + " of input buffers" +
		optional(s.Shared, "of port pools") + optional(s.ChipShared, "of chip pool") +
		optional(s.Row, "of row buffers") + optional(s.Column, "of column buffers") + optional(s.Crosspoint, "of crosspoints") +
		", " + text.Size(s.Egress) + " of egress queues" + optional(s.Memory, "of shared memory") + ", " + text.Size(s.VL15) + " for VL15" +
		optional(s.Aggregation, "for aggregation") + optional(s.Replay, "of replay buffers")
}

func window(r *bench.Result) string {
	measured := text.Duration(r.Window.LengthNS)
	switch {
	case r.Window.InWarmup:
		return measured + " of the warm-up measured"
	case r.Window.StartNS == 0:
		return measured + " measured, with no warm-up"
	default:
		return measured + " measured after " + text.Duration(r.Window.StartNS) + " of warm-up"
	}
}

// linkErrors gives a line to each of the worst kinds of link.
func linkErrors(kinds []bench.LinkErrors) (lines []layout.Field) {
	const most = 3
	for i, k := range kinds[:min(len(kinds), most)] {
		code := "before " + string(k.FEC)
		if k.FEC == "none" {
			code = "with no FEC"
		}
		words := fmt.Sprintf("BER %.3g %s on %s: packet error rate %.3g at %s bytes", k.BER, code,
			layout.Counted(k.Links, "link"), k.PacketErrorRate, text.Count(k.PacketBytes))
		if k.Retransmission {
			words += ", before replays"
		}
		if i == most-1 && len(kinds) > most {
			words += fmt.Sprintf("; --json has %d more", len(kinds)-most)
		}
		lines = append(lines, layout.Field{Label: "Errors", Text: words})
	}
	return lines
}
