package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/outfile"
	"github.com/ibchip/ibchip/tools/internal/selection"
)

// A recorder is a group of flags of run that watches the run through a probe.
type recorder interface {
	register(cmd *cobra.Command)
	// start refuses bad flags and paths before the run. It returns nil if it was not asked for.
	start(r *recording) (model.Probe, error)
	// finish completes the output of a recorder that started, also after an interruption.
	finish(r *recording, result *bench.Result) error
}

// recording is the recorders of one run, and what they share.
type recording struct {
	cmd      *cobra.Command
	title    string
	scenario *bench.Scenario
	network  *model.Network
	json     bool // the result goes to standard output as JSON

	// text is where tables go: standard output, unless a recorder has taken that.
	text io.Writer
	// stop ends the run early, for a recorder that cannot go on.
	stop func()
	// abandoned says that the reader of the only output has left, so there is nothing to report.
	abandoned bool

	ports, from, until string
	selected           bool

	recorders, started []recorder
	inputs             []fs.FileInfo
	outputs            map[string]*outfile.File // by absolute path
}

var selectionFlags = []string{"record-ports", "record-from", "record-until"}

func (r *recording) register(cmd *cobra.Command, recorders ...recorder) {
	r.recorders = recorders
	for _, rec := range recorders {
		rec.register(cmd)
	}
	flags := cmd.Flags()
	flags.StringVar(&r.ports, selectionFlags[0], "", "capture or draw only these `PORTS`, as in 1-4,7 or host3")
	flags.StringVar(&r.from, selectionFlags[1], "", "capture or draw from this `TIME` on, counted from time zero")
	flags.StringVar(&r.until, selectionFlags[2], "", "capture or draw until this `TIME`")
}

// start returns the probe for the run, or nil if nothing is recorded.
func (r *recording) start() (model.Probe, error) {
	var probes model.Probes
	for _, rec := range r.recorders {
		probe, err := rec.start(r)
		if err != nil {
			return nil, err
		}
		if probe != nil {
			probes, r.started = append(probes, probe), append(r.started, rec)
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

func (r *recording) finish(result *bench.Result) error {
	var errs []error
	for _, rec := range r.started {
		errs = append(errs, unlessClosedPipe(rec.finish(r, result)))
	}
	return errors.Join(errs...)
}

// create opens an output that no other flag names. One that is standard output moves the tables to standard error.
func (r *recording) create(flag, path string) (*outfile.File, error) {
	return r.createFor("--"+flag, path)
}

// createFor is create for an output that messages call by the given name.
func (r *recording) createFor(name, path string) (*outfile.File, error) {
	key, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if r.outputs[key] != nil {
		return nil, fmt.Errorf("%s names %q, as another flag does; give each output a file of its own", name, path)
	}
	file, err := outfile.Create(path, r.inputs...)
	if err != nil {
		return nil, err
	}
	r.outputs[key] = file
	if file.IsStdout() {
		if r.json || r.text != r.cmd.OutOrStdout() {
			return nil, fmt.Errorf("%s and another flag, such as --json, both write to standard output; send one to a file", name)
		}
		r.text = r.cmd.ErrOrStderr()
	}
	return file, nil
}

// discard removes the outputs that were not committed.
func (r *recording) discard() {
	for _, file := range r.outputs {
		file.Discard()
	}
}

// selection reads the flags that choose ports and time.
func (r *recording) selection() (selection.Selection, error) {
	r.selected = true
	ports, err := selection.Ports(r.network, r.ports)
	if err != nil {
		return selection.Selection{}, fmt.Errorf("--record-ports: %w", err)
	}
	s := selection.Selection{Ports: ports, Chosen: strings.TrimSpace(r.ports) != "", Until: selection.Forever}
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
