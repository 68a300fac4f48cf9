package cli

import (
	"fmt"
	"io"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/outfile"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

// guardOf protects the files that a command has read, and every scenario.
func guardOf(inputs []fs.FileInfo) outfile.Guard {
	return outfile.Guard{Inputs: inputs, IsScenario: bench.IsScenarioFile}
}

func warn(stderr io.Writer, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(stderr, "ibchip: warning:", escape.Text(warning))
	}
}

func warnf(cmd *cobra.Command, format string, args ...any) {
	warn(cmd.ErrOrStderr(), []string{fmt.Sprintf(format, args...)})
}

func writeJSON[T any](w io.Writer, v T) error {
	document, err := escape.JSON(v)
	if err == nil {
		_, err = w.Write(document)
	}
	return err
}

// outputs is the files that one run writes, and who has standard output.
type outputs struct {
	guard  outfile.Guard
	opened []*output
	json   bool          // the result goes to standard output as JSON
	stdout bool          // one of the files is standard output, so tables go to standard error
	failed func(*output) // is called when a write to a file first fails
}

// output is one of those files.
type output struct {
	*outfile.File
	name string // for messages, such as "--pcap"
	all  *outputs
	err  error // of the first write that failed
}

// create opens an output, unless another has the same file.
func (all *outputs) create(name, path string) (*output, error) {
	file, err := outfile.Create(path, all.guard)
	if err != nil {
		return nil, err
	}
	out, others := &output{File: file, name: name, all: all}, all.opened
	all.opened = append(all.opened, out)
	if file.IsStdout() {
		if all.json || all.stdout {
			return nil, fmt.Errorf("%s and another flag, such as --json, both write to standard output; send one to a file", name)
		}
		all.stdout = true
	}
	for _, other := range others {
		if file.Same(other.File) {
			return nil, fmt.Errorf("%s names %q, as %s does; give each output a file of its own", name, path, other.name)
		}
	}
	return out, nil
}

// discard removes the outputs that were not committed.
func (all *outputs) discard() {
	for _, file := range all.opened {
		file.Discard()
	}
}

func (o *output) Write(p []byte) (int, error) {
	n, err := o.File.Write(p)
	if err != nil && o.err == nil {
		o.err = err
		o.all.failed(o)
	}
	return n, err
}

// save writes and commits a whole output. It does nothing for nil, an output that was not asked for.
func (o *output) save(fill func(io.Writer) error) error {
	if o == nil {
		return nil
	}
	if err := fill(o); err != nil {
		return unlessClosedPipe(err)
	}
	return unlessClosedPipe(o.Commit())
}
