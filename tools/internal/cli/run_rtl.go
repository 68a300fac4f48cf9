package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/lockstep"
	"github.com/ibchip/ibchip/golden/rtl"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

// designs is --rtl: the designs that run in lock-step with a scenario.
type designs struct {
	flags    []string
	timeout  time.Duration
	attached []*design
	ctx      context.Context
	stop     func()

	tracePath string  // of --trace
	trace     *output // nil without it
}

type design struct {
	*lockstep.Design
	name  string
	trace string // a temporary file, which is kept if the design fails and there is no --trace
	keep  bool
}

func (d *designs) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&d.flags, "rtl", nil, "run an RTL design as a switch, given as `SWITCH=COMMAND`; may be repeated")
	cmd.Flags().DurationVar(&d.timeout, "rtl-timeout", lockstep.DefaultTimeout, "wait this `TIME` for a simulator to start or to answer")
	complete(cmd, "rtl")
	complete(cmd, "rtl-timeout")
}

// attach returns the scenario with the designs in their switches' places.
func (d *designs) attach(cmd *cobra.Command, s *bench.Scenario, tracePath string) (*bench.Scenario, error) {
	d.tracePath = tracePath
	if d.flags == nil {
		return s, refuseWithout(cmd, "--rtl", "rtl-timeout")
	}
	if d.timeout <= 0 {
		return nil, fmt.Errorf("--rtl-timeout %s leaves a simulator no time; give a time such as 5m", d.timeout)
	}
	d.ctx, d.stop = interruptible(cmd.Context())
	var compression string
	if strings.EqualFold(filepath.Ext(tracePath), ".gz") {
		compression = ".gz"
	}
	for _, flag := range d.flags {
		name, command, _ := strings.Cut(flag, "=")
		if strings.TrimSpace(command) == "" {
			return nil, fmt.Errorf("--rtl %.60q has no command; write SWITCH=COMMAND, as in --rtl 'leaf0=vvp bench +lockstep'", flag)
		}
		if slices.ContainsFunc(d.attached, func(other *design) bool { return other.name == name }) {
			return nil, fmt.Errorf("--rtl names %.40q twice; give each switch one design", name)
		}
		file, err := os.CreateTemp("", "ibchip-rtl-*.trace"+compression)
		if err != nil {
			return nil, fmt.Errorf("--rtl needs a file for the design's trace: %w", err)
		}
		next := &design{name: name, trace: file.Name()}
		d.attached = append(d.attached, next)
		show := func(line string) { fmt.Fprintln(cmd.ErrOrStderr(), escape.Text(name+": "+line)) }
		s, next.Design, err = lockstep.Attach(d.ctx, s, name, lockstep.Options{Command: command, Timeout: d.timeout, Print: show, Trace: next.trace})
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, fmt.Errorf("--rtl: %w", err)
		}
	}
	return s, nil
}

// takeTrace makes --trace that of the design's pins, since no model could run the events of the whole network again.
func (d *designs) takeTrace(r *recording, t *traceRecorder) (err error) {
	if d.attached == nil || !r.cmd.Flags().Changed("trace") {
		return nil
	}
	if len(d.attached) > 1 {
		return errors.New("with --rtl, --trace records the pins of one design; give one --rtl, or leave out --trace")
	}
	t.taken = true
	d.trace, err = r.create("--trace", t.path)
	return err
}

// finish judges the end of each design, and adds what its pins showed to the result.
func (d *designs) finish(result *bench.Result) error {
	for _, one := range d.attached {
		pins, err := one.Finish()
		if err != nil {
			return err
		}
		result.RTL = append(result.RTL, pins)
	}
	return nil
}

// blame returns the error of a run, as that of the design which caused it, if one did. It keeps that design's trace.
func (d *designs) blame(err error) error {
	for _, one := range d.attached {
		if err == nil || one.Design == nil || one.Err() == nil {
			continue
		}
		one.Close()
		if d.ctx.Err() != nil {
			return errInterrupted
		}
		status, message := exitBadInput, fmt.Sprintf("--rtl %s: %v", one.name, one.Err())
		if errors.As(one.Err(), new(*rtl.Violation)) {
			status, message = exitFailed, "the design broke a rule: "+one.Err().Error()
		}
		if one.Events() != 0 {
			message += "\nThe trace so far is in " + d.keepTrace(one)
		}
		return &exitError{status, message}
	}
	return err
}

// keepTrace returns where it has kept the trace of a design that failed.
func (d *designs) keepTrace(one *design) string {
	if d.trace != nil && d.saveTrace() == nil {
		return d.tracePath
	}
	one.keep = true
	return one.trace
}

func (d *designs) saveTrace() error {
	return d.trace.save(func(w io.Writer) error {
		file, err := os.Open(d.attached[0].trace)
		if err != nil {
			return err
		}
		_, err = io.Copy(w, file)
		return errors.Join(err, file.Close())
	})
}

// close leaves no process, and no file that was not promised.
func (d *designs) close() {
	for _, one := range d.attached {
		if one.Design != nil {
			one.Close()
		}
		if !one.keep {
			_ = os.Remove(one.trace) // it is in the system's temporary folder
		}
	}
	if d.stop != nil {
		d.stop()
	}
}
