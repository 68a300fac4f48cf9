package tables

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/explain"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

var placeWords = map[explain.Place]string{
	explain.AtSender: "at the sender", explain.InNetwork: "in the network",
	explain.AtResponder: "at the responder", explain.AtReceiver: "at the receiver",
}

// slowestMessages has no section if no messages were asked for.
func slowestMessages(r explain.Report) (all []layout.Section) {
	messages := r.Messages
	if r.Unseen > 0 {
		all = append(all, layout.Section{
			Title: "Slowest messages",
			Notes: []string{fmt.Sprintf("The run was interrupted before the end of %d of the whole run's slowest, which are left out.", r.Unseen)},
		})
	} else if messages != nil && len(messages) == 0 {
		all = append(all, layout.Section{
			Title: "Slowest messages",
			Notes: []string{"No message of this entry arrived in the measured window, and none is pending. --follow explains a packet that was dropped."},
		})
	}
	for i, m := range messages {
		all = append(all, slowMessage(r, fmt.Sprintf("Slowest message %d of %d: %s", i+1, len(messages), name(m.Traffic)), m))
	}
	return all
}

func slowMessage(r explain.Report, title string, m explain.Message) (out layout.Section) {
	out.Title = title
	out.Field("Message", messageWords(m))
	if m.LastPacket != "" && m.PacketsSent > 1 {
		out.Field("Packet", layout.Elide(m.LastPacket, 40)+" is its last")
	} else if m.LastPacket != "" {
		out.Field("Packet", layout.Elide(m.LastPacket, 40))
	}
	if path := switchesOf(m.Stages); len(path) > 1 && !m.Read {
		out.Field("Path", strings.Join(path, " → "))
	}
	label := "Latency"
	if m.Outcome == explain.Pending {
		label = "Age"
	}
	out.Field(label, text.Duration(m.LatencyNS))
	var rows [][]string
	for _, p := range slices.SortedStableFunc(slices.Values(m.Parts), func(a, b explain.Part) int { return cmp.Compare(b.NS, a.NS) }) {
		rows = append(rows, []string{placeWords[p.Place], causeIn(r, p.Cause), text.Duration(p.NS), text.Percent(p.NS / m.LatencyNS)})
	}
	out.Table(2, []string{"Where", "Cause", "Time", "Share"}, rows)
	out.Verbatim = stageTable(r, m.Stages, m.Capture, func(i int) string { return messageStep(m, i) })
	return out
}

func messageWords(m explain.Message) string {
	if m.Outcome == explain.Pending {
		return fmt.Sprintf("from %s, still pending when the run ended, with %s sent", name(m.Sender), layout.Counted(m.PacketsSent, "packet"))
	}
	way := "from %s to %s"
	if m.Read {
		way = "that %s read from %s"
	}
	words := fmt.Sprintf("%s bytes in %s "+way, text.Count(m.Size), layout.Counted(m.Packets, "packet"), name(m.Sender), name(m.Receiver))
	if again := m.PacketsSent - m.Packets; again > 0 {
		words += fmt.Sprintf(", with %s sent again", layout.Counted(again, "packet"))
	}
	return words
}

// messageStep words a stage. At a host, it says which of the message's packets is sent.
func messageStep(m explain.Message, i int) string {
	s := m.Stages[i]
	if s.Port != 0 || s.Step != explain.StepSent && s.Step != explain.StepFirstSent {
		return stageWords(m.Stages, i)
	}
	again := m.Stages[i-1].Step == explain.StepFirstSent
	switch request := m.Read && s.Node == m.Sender; {
	case request && again:
		return "request sent again"
	case request:
		return "request sent"
	case again:
		return "last packet sent"
	}
	return stageWords(m.Stages, i)
}
