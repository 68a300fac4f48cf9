package cli

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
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
	cmd *cobra.Command
	source
	network *sim.Network
	outputs
	selection selectionFlags

	recorders []recorder
	started   []*observer
	stop      func() // ends the run early; nil until it has begun
	ended     bool
}

func (r *recording) register(cmd *cobra.Command, recorders ...recorder) {
	r.recorders = recorders
	for _, rec := range recorders {
		rec.register(cmd)
	}
	r.selection.register(cmd)
}

func (r *recording) prepare(cmd *cobra.Command, src source) {
	r.cmd, r.source, r.network = cmd, src, src.scenario.Network()
	r.outputs = outputs{guard: guardOf(src.files), failed: r.outputFailed}
}

// tables returns where tables go.
func (r *recording) tables() io.Writer {
	if r.stdout {
		return r.cmd.ErrOrStderr()
	}
	return r.cmd.OutOrStdout()
}

// outputFailed lets the run go on without an output, unless nothing is left to run for.
func (r *recording) outputFailed(o *output) {
	switch {
	case r.ended:
	case unlessClosedPipe(o.err) != nil:
		warnf(r.cmd, "%v; the run goes on without %s", o.err, o.name)
	case r.stop != nil && r.abandoned():
		r.stop()
	}
}

// abandoned reports that only a stream was asked for, and that its reader has closed the pipe.
func (r *recording) abandoned() bool {
	if len(r.opened) != 1 || len(r.started) != 1 {
		return false
	}
	only := r.opened[0]
	return only.IsStdout() && only.err != nil && unlessClosedPipe(only.err) == nil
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
	if !r.selection.used {
		if err := refuseWithout(r.cmd, "--pcap or --vcd", "record-ports", "record-from", "record-until"); err != nil {
			return nil, err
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
func (r *recording) findWindow() error {
	return withProgress(r.cmd, func(ctx context.Context, progress func(float64)) (err error) {
		r.scenario, err = r.scenario.FindWindow(ctx, bench.Options{Progress: progress})
		return cmp.Or(err, ctx.Err())
	})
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
