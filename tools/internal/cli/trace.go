package cli

import (
	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden"
)

// traceRecorder is --trace.
type traceRecorder struct {
	path     string
	taken    bool // by --rtl
	file     *output
	recorder *golden.Recorder
}

func (t *traceRecorder) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&t.path, "trace", "", "write every event to `FILE`, as a golden trace; .gz compresses")
}

func (*traceRecorder) flags() string { return "--trace" }

func (t *traceRecorder) start(r *recording) (probe sim.Probe, err error) {
	if !r.cmd.Flags().Changed("trace") || t.taken {
		return nil, nil
	}
	if t.file, err = r.create("--trace", t.path); err != nil {
		return nil, err
	}
	if err := r.findWindow(); err != nil {
		return nil, err
	}
	t.recorder, err = golden.NewRecorder(t.file, t.path, r.scenario, func() {}) // the run outlives a failed trace
	return t.recorder, err
}

func (t *traceRecorder) finish(_ *recording, result *bench.Result) error {
	if _, err := t.recorder.Close(result); err != nil {
		return err
	}
	if result.Status == bench.StatusInterrupted {
		return nil // no command reads such a trace, so it must not replace a whole one
	}
	return t.file.Commit()
}
