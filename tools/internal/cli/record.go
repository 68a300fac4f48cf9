package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/selection"
)

// A recorder is a group of flags of run that watches the run through a probe.
type recorder interface {
	register(cmd *cobra.Command)
	// flags names the recorder in messages.
	flags() string
	// start refuses bad flags and paths before the run. It returns nil if it was not asked for.
	start(r *recording) (sim.Probe, error)
	// finish completes the output of a recorder that started, also after an interruption.
	finish(r *recording, result *bench.Result) error
}

// recording is the recorders of one run, and what they share.
type recording struct {
	cmd      *cobra.Command
	title    string
	scenario *bench.Scenario
	network  *sim.Network
	json     bool // the result goes to standard output as JSON

	// text is where tables go: standard output, unless a recorder has taken that.
	text io.Writer
	// stop ends the run early, once it has begun, and ended says that it is over.
	stop  func()
	ended bool

	ports       []string
	from, until string
	selected    bool

	recorders []recorder
	started   []*observer
	inputs    []fs.FileInfo
	outputs   []*output
}

var selectionFlags = []string{"record-ports", "record-from", "record-until"}

func (r *recording) register(cmd *cobra.Command, recorders ...recorder) {
	r.recorders = recorders
	for _, rec := range recorders {
		rec.register(cmd)
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&r.ports, selectionFlags[0], nil, "capture or draw only these `PORTS`, as in 1-4,7 or host3; may be repeated")
	flags.StringVar(&r.from, selectionFlags[1], "", "capture or draw from this `TIME` on, counted from time zero")
	flags.StringVar(&r.until, selectionFlags[2], "", "capture or draw until this `TIME`")
}

// start returns the probe for the run, or nil if nothing is recorded.
func (r *recording) start() (sim.Probe, error) {
	var probes sim.Probes
	for _, rec := range r.recorders {
		probe, err := rec.start(r)
		if err != nil {
			return nil, err
		}
		if probe != nil {
			o := &observer{recorder: rec, probe: probe}
			probes, r.started = append(probes, o), append(r.started, o)
		}
	}
	for _, name := range selectionFlags {
		if r.cmd.Flags().Changed(name) && !r.selected {
			return nil, fmt.Errorf("--%s would do nothing; add --pcap or --vcd", name)
		}
	}
	switch len(probes) {
	case 0:
		return nil, nil
	case 1:
		return probes[0], nil
	}
	return probes, nil
}

// findWindow gives the scenario a fixed window, for a recorder that must know it before the run.
// That may take a run of its own, so a recorder checks its flags and its file first.
func (r *recording) findWindow() (err error) {
	ctx, stop := interruptible(r.cmd.Context())
	defer stop()
	bar := newProgress(r.cmd.ErrOrStderr())
	defer bar.clear()
	r.scenario, err = r.scenario.FindWindow(ctx, bench.Options{Progress: bar.update})
	if ctx.Err() != nil {
		return errInterrupted
	}
	return err
}

// try does some of a recorder's work, if it has started. finish reports a panic in it.
func (r *recording) try(rec recorder, work func()) {
	for _, o := range r.started {
		if o.recorder == rec {
			o.try(work)
		}
	}
}

// finish completes each recorder's output, whatever became of the others.
func (r *recording) finish(result *bench.Result) error {
	var errs []error
	for _, o := range r.started {
		o.try(func() { errs = append(errs, unlessClosedPipe(o.finish(r, result))) })
		errs = append(errs, o.fault)
	}
	return errors.Join(errs...)
}

// selection reads the flags that choose ports and time.
func (r *recording) selection() (selection.Selection, error) {
	r.selected = true
	list := strings.Join(r.ports, ",")
	ports, err := selection.Ports(r.network, list)
	if err != nil {
		return selection.Selection{}, fmt.Errorf("--record-ports: %w", err)
	}
	s := selection.Selection{Ports: ports, Chosen: strings.TrimSpace(list) != "", Until: selection.Forever}
	if err := errors.Join(readTime("record-from", r.from, &s.From), readTime("record-until", r.until, &s.Until)); err != nil {
		return s, err
	}
	if s.Until <= s.From {
		return s, errors.New("--record-until must be later than --record-from")
	}
	return s, nil
}

func readTime(flag, text string, t *units.Duration) error {
	if text == "" {
		return nil
	}
	d, err := quantity.ParseDuration(text)
	if err != nil {
		return fmt.Errorf("--%s: %w", flag, err)
	}
	*t = min(d, selection.Forever)
	return nil
}
