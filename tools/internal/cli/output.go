package cli

import (
	"fmt"
	"io/fs"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/outfile"
)

// guardOf protects the files that a command has read, and every scenario.
func guardOf(inputs []fs.FileInfo) outfile.Guard {
	return outfile.Guard{Inputs: inputs, IsScenario: bench.IsScenarioFile}
}

// output is a file that a run writes.
type output struct {
	*outfile.File
	name string // of its flag, for messages
	of   *recording
	err  error // of the first write that failed
}

// Write tells the recording of the first failure. The run goes on without the file.
func (o *output) Write(p []byte) (int, error) {
	n, err := o.File.Write(p)
	if err != nil && o.err == nil {
		o.err = err
		o.of.lose(o, err)
	}
	return n, err
}

// create opens an output that no other flag names. One that is standard output moves the tables to standard error.
func (r *recording) create(flag, path string) (*output, error) {
	return r.createFor("--"+flag, path)
}

// createFor is create for an output that messages call by the given name.
func (r *recording) createFor(name, path string) (*output, error) {
	file, err := outfile.Create(path, guardOf(r.inputs))
	if err != nil {
		return nil, err
	}
	out, others := &output{File: file, name: name, of: r}, r.outputs
	r.outputs = append(r.outputs, out)
	if file.IsStdout() {
		if r.json || r.text != r.cmd.OutOrStdout() {
			return nil, fmt.Errorf("%s and another flag, such as --json, both write to standard output; send one to a file", name)
		}
		r.text = r.cmd.ErrOrStderr()
	}
	for _, other := range others {
		if file.Same(other.File) {
			return nil, fmt.Errorf("%s names %q, as %s does; give each output a file of its own", name, path, other.name)
		}
	}
	return out, nil
}

// lose answers the failure of an output while the run has yet to end.
func (r *recording) lose(o *output, err error) {
	switch {
	case r.ended:
	case unlessClosedPipe(err) != nil:
		warn(r.cmd.ErrOrStderr(), []string{fmt.Sprintf("%v; the run goes on without %s", err, o.name)})
	case r.stop != nil && r.abandoned():
		r.stop()
	}
}

// abandoned reports that only a stream was asked for and that its reader has left, so there is nothing to run for.
func (r *recording) abandoned() bool {
	if len(r.outputs) != 1 || len(r.started) != 1 {
		return false
	}
	only := r.outputs[0]
	return only.IsStdout() && only.err != nil && unlessClosedPipe(only.err) == nil
}

// discard removes the outputs that were not committed.
func (r *recording) discard() {
	for _, file := range r.outputs {
		file.Discard()
	}
}
