package tables

import (
	"fmt"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
)

// linkErrors gives a line to each of the worst kinds of link.
func (p *page) linkErrors(kinds []bench.LinkErrors) {
	const most = 3
	for i, k := range kinds[:min(len(kinds), most)] {
		code := "before " + string(k.FEC)
		if k.FEC == "none" {
			code = "with no FEC"
		}
		words := fmt.Sprintf("BER %.3g %s on %s: packet error rate %.3g at %s bytes", k.BER, code,
			plural(value(text.Count(k.Links)), "link"), k.PacketErrorRate, text.Count(k.PacketBytes))
		if k.Retransmission {
			words += ", before replays"
		}
		if i == most-1 && len(kinds) > most {
			words += fmt.Sprintf("; --json has %d more", len(kinds)-most)
		}
		p.field("Errors", words)
	}
}
