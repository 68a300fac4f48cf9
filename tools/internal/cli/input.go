package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/examples"
)

// input is what a SCENARIO or FABRIC argument names: a file, a built-in example or standard input.
type input struct {
	name   string        // for messages; a path, unless stream is set
	title  string        // for tables
	stream io.Reader     // nil for a file
	files  []fs.FileInfo // that were read, which no output may overwrite
}

// findInput resolves an argument. kind says what the command takes, as in "a scenario file".
func findInput(cmd *cobra.Command, name, kind string) (input, error) {
	if name == "-" {
		in := input{name: "stdin", title: "Standard input", stream: cmd.InOrStdin()}
		if file, ok := in.stream.(*os.File); ok {
			if info, err := file.Stat(); err == nil {
				in.files = append(in.files, info)
			}
		}
		return in, nil
	}
	info, err := os.Stat(name)
	// An example wins over a folder of its name, which may well hold its results.
	isFile := err == nil && !info.IsDir()
	if example, found := examples.Get(name); found && !isFile {
		return exampleInput(example), nil
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && strings.Contains(name, "="):
		return input{}, fmt.Errorf("there is no file or example %q; did you mean --set %s?", name, name)
	case errors.Is(err, fs.ErrNotExist):
		return input{}, fmt.Errorf("there is no file or example %q; %s", name, suggestExample(name))
	case err != nil:
		return input{}, err
	case info.IsDir():
		return input{}, fmt.Errorf("%q is a folder; name %s in it", name, kind)
	}
	return input{name: name, title: name, files: []fs.FileInfo{info}}, nil
}

func exampleInput(e examples.Example) input {
	return input{name: e.Name, title: "Example " + e.Name, stream: bytes.NewReader(e.Text)}
}

// protect adds those of the paths that exist to the files that were read.
func (in *input) protect(paths ...string) {
	guard := guardOf(in.files)
	guard.AddInputs(paths...)
	in.files = guard.Inputs
}

// scenarioText reads at most one byte beyond a scenario's limit, which is enough for bench.Parse to refuse it.
func scenarioText(in io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(in, bench.MaxScenarioSize+1))
}

// isTerminal takes a reader or a writer.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// scenarioFlags gives a command its SCENARIO argument and --set, with their completion.
type scenarioFlags struct{ sets []string }

// source is a scenario and where it came from.
type source struct {
	input
	scenario *bench.Scenario
}

func (f *scenarioFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.sets, "set", nil,
		"apply `KEY=VALUE` to the scenario, as in chip.vls=8; may be repeated")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("set", completeKeys))
	cmd.ValidArgsFunction = completeScenario
}

// load reads the scenario that the first argument names, or the default example.
func (f *scenarioFlags) load(cmd *cobra.Command, args []string) (src source, err error) {
	if len(args) == 0 {
		example, _ := examples.Get(examples.Default)
		src.input = exampleInput(example)
	} else if src.input, err = findInput(cmd, args[0], "a scenario file"); err != nil {
		return src, err
	}
	if src.scenario, err = f.parse(src.input); err != nil {
		return src, err
	}
	src.protect(src.scenario.Files()...)
	return src, nil
}

func (f *scenarioFlags) parse(in input) (*bench.Scenario, error) {
	if in.stream == nil {
		return bench.Load(in.name, f.sets...)
	}
	data, err := scenarioText(in.stream)
	if err != nil {
		return nil, err
	}
	return bench.Parse(in.name, data, f.sets...)
}
