package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/tools/internal/wave"
)

// maxWavePorts is the most ports that a waveform covers unless they are named.
const maxWavePorts = 256

// vcdRecorder is --vcd.
type vcdRecorder struct {
	path, limit string
	file        *output
	wave        *wave.Recorder
}

func (v *vcdRecorder) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&v.path, "vcd", "", "draw the ports' signals in `FILE`, for GTKWave")
	cmd.Flags().StringVar(&v.limit, "vcd-limit", "256MiB", "end the waveform at this `SIZE`; 0 for no limit")
}

func (*vcdRecorder) flags() string { return "--vcd" }

func (v *vcdRecorder) start(r *recording) (sim.Probe, error) {
	if !r.cmd.Flags().Changed("vcd") {
		return nil, refuseWithout(r.cmd, "--vcd", "vcd-limit")
	}
	if extension := strings.ToLower(filepath.Ext(v.path)); extension == ".gz" || extension == ".fst" {
		return nil, errors.New("--vcd writes plain text; use --vcd - and a pipe to gzip, or convert the file with vcd2fst")
	}
	limit, note, err := quantity.ParseSize(v.limit)
	if err != nil {
		return nil, fmt.Errorf("--vcd-limit: %w", err)
	}
	if note != "" {
		warnf(r.cmd, "--vcd-limit: %s", note)
	}
	chosen, err := r.selection.read(r.network)
	if err != nil {
		return nil, err
	}
	if !chosen.Chosen && len(chosen.Ports) > maxWavePorts {
		return nil, fmt.Errorf("a waveform of all %d ports would be too large to read; choose some with --record-ports", len(chosen.Ports))
	}
	if v.file, err = r.create("--vcd", v.path); err != nil {
		return nil, err
	}
	v.wave = wave.New(v.file, r.network, wave.Options{Selection: chosen, Limit: limit})
	return v.wave, nil
}

func (v *vcdRecorder) finish(r *recording, result *bench.Result) error {
	summary, err := v.wave.Close(result.Cycles)
	if err != nil {
		return err
	}
	until := quantity.FormatDuration(summary.Until)
	switch {
	case summary.Limited:
		warnf(r.cmd, "the waveform reached its limit of %s and ends at %s; narrow it with --record-ports or --record-from, or raise --vcd-limit", v.limit, until)
	case summary.Empty:
		warnf(r.cmd, "the run ended at %s, before --record-from, so the waveform holds only its last values", until)
	}
	if summary.Folded {
		warnf(r.cmd, "the ports have over %d row, column or crosspoint buffers, so the waveform shows only each port's sums; to see each buffer, choose fewer with --record-ports", wave.MostBuffers)
	}
	return v.file.Commit()
}
