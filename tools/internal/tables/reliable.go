package tables

import (
	"fmt"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
)

// transport shows what loss and reordering did to each entry, and how reliable connections answered.
func (p *page) transport(r *bench.Result) {
	var reliable, others [][]string
	var failures string
	var byTable []string
	for _, t := range r.Traffic {
		d := t.Delivery
		if d == nil {
			continue
		}
		if d.KeptToTables {
			byTable = append(byTable, name(t.Name))
		}
		reordered := text.Count(d.ReorderedPackets)
		if d.ReorderedPackets != 0 {
			reordered += " (" + text.Percent(d.ReorderedShare) + ")"
		}
		if c := t.Reliable; c != nil {
			reliable = append(reliable, []string{
				name(t.Name), text.Count(t.MessagesCompleted), text.Count(c.ACKs), text.Count(c.NAKs), text.Count(c.Timeouts),
				text.Count(t.RetransmittedPackets), reordered, text.Count(c.FailedConnections), text.Count(c.FlushedMessages),
			})
			if len(c.Failures) != 0 && failures == "" {
				f := c.Failures[0]
				failures = fmt.Sprintf("Failed: connections that ran out of retries; the first of %s, from host %d to host %d, at %s (%s). Flushed: their messages.",
					name(t.Name), f.Host, f.Peer, text.Duration(f.AtNS), f.Cause)
			}
		} else if d.LostMessages+d.ReorderedPackets != 0 {
			others = append(others, []string{name(t.Name), text.Count(t.MessagesCompleted), text.Count(d.LostMessages), text.Count(d.DiscardedMessages), reordered})
		}
	}
	if byTable != nil {
		p.section("Adaptive routing")
		p.note("Kept to the forwarding tables, to stay in order: " + strings.Join(byTable, ", ") +
			". An unreliable message is lost if its packets overtake each other; with op rdma-write they may.")
	}
	if reliable != nil {
		p.section("Reliable connections")
		p.table(1, []string{"Traffic", "Messages", "ACKs", "NAKs", "Time-outs", "Packets resent", "reordered", "Failed", "Flushed"}, reliable)
		if failures != "" {
			p.note(failures)
		}
	}
	if others != nil {
		p.section("Unreliable messages: one with a missing or misplaced packet is lost")
		p.table(1, []string{"Traffic", "Completed", "Lost", "of those, at the receiver", "Packets reordered"}, others)
	}
}
