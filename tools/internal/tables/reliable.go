package tables

import (
	"fmt"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// keptInOrder names the entries that adaptive routing leaves alone.
func keptInOrder(r *bench.Result) (out layout.Section) {
	var names []string
	for _, t := range r.Traffic {
		if t.Delivery != nil && t.Delivery.KeptToTables {
			names = append(names, name(t.Name))
		}
	}
	if names != nil {
		out.Title = "Adaptive routing"
		out.Note("Kept to the forwarding tables, to stay in order: " + strings.Join(names, ", ") +
			". An unreliable message is lost if its packets overtake each other; with op rdma-write they may.")
	}
	return out
}

func reordered(d *bench.Delivery) string {
	if d.ReorderedPackets == 0 {
		return "0"
	}
	return text.Count(d.ReorderedPackets) + " (" + text.Percent(d.ReorderedShare) + ")"
}

func reliable(r *bench.Result) layout.Section {
	out := layout.Section{Title: "Reliable connections"}
	var rows [][]string
	for _, t := range r.Traffic {
		c := t.Reliable
		if c == nil || t.Delivery == nil {
			continue
		}
		rows = append(rows, []string{
			name(t.Name), text.Count(t.MessagesCompleted), text.Count(c.ACKs), text.Count(c.NAKs), text.Count(c.Timeouts),
			text.Count(t.RetransmittedPackets), reordered(t.Delivery), text.Count(c.FailedConnections), text.Count(c.FlushedMessages),
		})
		if len(c.Failures) > 0 && out.Notes == nil {
			f := c.Failures[0]
			out.Note(fmt.Sprintf("Failed: connections that ran out of retries; the first of %s, from host %d to host %d, at %s (%s). Flushed: their messages.",
				name(t.Name), f.Host, f.Peer, text.Duration(f.AtNS), f.Cause))
		}
	}
	out.Table(1, []string{"Traffic", "Messages", "ACKs", "NAKs", "Time-outs", "Packets resent", "reordered", "Failed", "Flushed"}, rows)
	return out
}

// unreliable shows the unreliable entries that lost messages or had packets reordered.
func unreliable(r *bench.Result) layout.Section {
	var rows [][]string
	for _, t := range r.Traffic {
		if d := t.Delivery; d != nil && t.Reliable == nil && d.LostMessages+d.ReorderedPackets != 0 {
			rows = append(rows, []string{name(t.Name), text.Count(t.MessagesCompleted), text.Count(d.LostMessages), text.Count(d.DiscardedMessages), reordered(d)})
		}
	}
	return layout.Titled("Unreliable messages: one with a missing or misplaced packet is lost",
		1, []string{"Traffic", "Completed", "Lost", "of those, at the receiver", "Packets reordered"}, rows)
}
