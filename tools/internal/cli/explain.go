package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/tools/internal/explain"
	"github.com/ibchip/ibchip/tools/internal/runs"
	"github.com/ibchip/ibchip/tools/internal/tables"
)

// maxExplained limits both --worst and the number of --follow flags.
const maxExplained = 1000

// explainer is the recorder behind --worst, --worst-of and --follow.
type explainer struct {
	worst   int
	worstOf string
	follow  []string
	tracker *explain.Tracker
	report  explain.Report
}

// runDocument is what run writes as JSON.
type runDocument struct {
	*bench.Result
	explain.Report
}

func (x *explainer) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&x.worst, "worst", 0, fmt.Sprintf("explain the `N` slowest packets, up to %d", maxExplained))
	flags.StringVar(&x.worstOf, "worst-of", "", "explain the slowest message of this traffic `ENTRY`, or N with --worst")
	complete(cmd, "worst-of")
	flags.StringArrayVar(&x.follow, "follow", nil, "explain this `PACKET`, as in host3:17; may be repeated")
}

func (x *explainer) flags() string {
	if x.worstOf != "" {
		return "--worst-of"
	}
	return "--worst and --follow"
}

func (x *explainer) start(r *recording) (sim.Probe, error) {
	ofEntry := r.cmd.Flags().Changed("worst-of")
	switch {
	case r.cmd.Flags().Changed("worst") && (x.worst < 1 || x.worst > maxExplained):
		return nil, fmt.Errorf("--worst %d is out of range; give a number from 1 to %d", x.worst, maxExplained)
	case len(x.follow) > maxExplained:
		return nil, fmt.Errorf("--follow is given %d times; follow at most %d packets in a run", len(x.follow), maxExplained)
	case x.worst == 0 && len(x.follow) == 0 && !ofEntry:
		return nil, nil
	}
	if err := explain.Check(r.network); err != nil {
		return nil, fmt.Errorf("%s: %w", x.flags(), err)
	}
	o := explain.Options{Worst: x.worst, Adapters: r.scenario.Adapters()}
	for _, text := range x.follow {
		id, err := packetNamed(r.network, text)
		if err != nil {
			return nil, fmt.Errorf("--follow %s: %w", quantity.Quote(text), err)
		}
		if !slices.Contains(o.Follow, id) {
			o.Follow = append(o.Follow, id)
		}
	}
	if ofEntry {
		if _, err := r.scenario.Entry(x.worstOf); err != nil {
			return nil, fmt.Errorf("--worst-of: %w", err)
		}
	}
	if err := r.findWindow(); err != nil {
		return nil, err
	}
	if ofEntry {
		o.Worst = 0
		if err := x.findMessages(r, &o); err != nil {
			return nil, err
		}
	}
	settings, err := runs.SettingsOf(r.scenario)
	if err != nil {
		return nil, err
	}
	warmup, _ := settings.Times()
	o.Window = r.network.Clock.Cycles(warmup)
	x.tracker, err = explain.New(r.network, o)
	return x.tracker, err
}

// findMessages runs the scenario once to learn which messages to follow, since their waits begin before any event tells of them.
func (x *explainer) findMessages(r *recording, o *explain.Options) error {
	return withProgress(r.cmd, func(ctx context.Context, progress func(float64)) (err error) {
		o.Messages, err = r.scenario.SlowestMessages(ctx, x.worstOf, max(x.worst, 1), bench.Options{Progress: progress})
		return cmp.Or(err, ctx.Err())
	})
}

// document ends the tracking, and returns the result with those of the explanations that can be given.
func (x *explainer) document(r *recording, result *bench.Result) runDocument {
	r.try(x, func() {
		report := x.tracker.Report(result)
		if _, err := json.Marshal(report); err != nil {
			panic(err) // it would take the result with it
		}
		x.report = report
	})
	return runDocument{result, x.report}
}

func (x *explainer) finish(r *recording, _ *bench.Result) error {
	if r.json {
		return nil
	}
	return tables.WriteJourneys(r.tables(), x.report)
}

func packetNamed(n *sim.Network, text string) (explain.ID, error) {
	colon := strings.LastIndex(text, ":") // a name may hold one too
	sender, number := text[:max(colon, 0)], text[colon+1:]
	seq, err := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	if colon < 0 || err != nil || seq < 0 {
		return explain.ID{}, fmt.Errorf("write a sender and a sequence number from 0, as in %s:17", n.Hosts[0].Name)
	}
	asInTrace, _ := strconv.Unquote(strings.TrimSpace(sender))
	for _, name := range []string{sender, strings.TrimSpace(sender), asInTrace} {
		if host := slices.IndexFunc(n.Hosts, func(h sim.Host) bool { return h.Name == name }); host >= 0 {
			return explain.ID{Host: int32(host), Seq: seq}, nil
		}
		if node := slices.IndexFunc(n.Switches, func(s sim.Switch) bool { return s.Name == name && s.Aggregator != nil }); node >= 0 {
			return explain.ID{Host: int32(-1 - node), Seq: seq}, nil
		}
	}
	return explain.ID{}, fmt.Errorf("there is no such sender; the hosts are %s to %s", n.Hosts[0].Name, n.Hosts[len(n.Hosts)-1].Name)
}
