package cli

import (
	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/report"
)

// htmlRecorder is --html.
type htmlRecorder struct {
	path   string
	file   *output
	report *report.Recorder
}

func (h *htmlRecorder) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&h.path, "html", "", "also write a page with plots to `FILE`")
}

func (*htmlRecorder) flags() string { return "--html" }

func (h *htmlRecorder) start(r *recording) (probe sim.Probe, err error) {
	if !r.cmd.Flags().Changed("html") {
		return nil, nil
	}
	if h.file, err = r.create("--html", h.path); err != nil {
		return nil, err
	}
	if err := r.findWindow(); err != nil {
		return nil, err
	}
	if h.report, err = report.NewRecorder(r.scenario); err != nil {
		return nil, err
	}
	return h.report, nil
}

func (h *htmlRecorder) finish(r *recording, result *bench.Result) error {
	if err := h.report.Write(h.file, r.title, result); err != nil {
		return err
	}
	return h.file.Commit()
}
