package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/examples"
)

// scenarioFlags gives a command its SCENARIO argument and --set, with their completion.
type scenarioFlags struct{ sets []string }

// source is a scenario and where it came from.
type source struct {
	scenario *bench.Scenario
	title    string
	files    []fs.FileInfo // that no output may overwrite
}

func (f *scenarioFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.sets, "set", nil,
		"apply `KEY=VALUE` to the scenario, as in chip.vls=8; may be repeated")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("set", completeKeys))
	cmd.ValidArgsFunction = completeScenario
}

// load reads the scenario that the first argument names, or the default example.
func (f *scenarioFlags) load(cmd *cobra.Command, args []string) (source, error) {
	src, err := f.find(cmd, args)
	if err != nil {
		return src, err
	}
	for _, path := range src.scenario.Files() {
		info, err := os.Stat(path)
		if err != nil {
			return src, err
		}
		src.files = append(src.files, info)
	}
	return src, nil
}

func (f *scenarioFlags) find(cmd *cobra.Command, args []string) (source, error) {
	if len(args) == 0 {
		example, _ := examples.Get(examples.Default)
		return f.loadExample(example)
	}
	name := args[0]
	if name == "-" {
		return f.loadStream(cmd.InOrStdin())
	}
	info, err := os.Stat(name)
	// A folder is no rival to an example: it may well hold that example's results.
	if example, found := examples.Get(name); found && (err != nil || info.IsDir()) {
		return f.loadExample(example)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && strings.Contains(name, "="):
		return source{}, fmt.Errorf("there is no file or example %q; did you mean --set %s?", name, name)
	case errors.Is(err, fs.ErrNotExist):
		return source{}, fmt.Errorf("there is no file or example %q; %s", name, suggestExample(name))
	case err != nil:
		return source{}, err
	case info.IsDir():
		return source{}, fmt.Errorf("%q is a folder; name a scenario file in it", name)
	}
	scenario, err := bench.Load(name, f.sets...)
	return source{scenario, name, []fs.FileInfo{info}}, err
}

func (f *scenarioFlags) loadExample(example examples.Example) (source, error) {
	scenario, err := bench.Parse(example.Name, example.Text, f.sets...)
	return source{scenario: scenario, title: "Example " + example.Name}, err
}

func (f *scenarioFlags) loadStream(in io.Reader) (source, error) {
	src := source{title: "Standard input"}
	if file, ok := in.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			src.files = append(src.files, info)
		}
	}
	data, err := scenarioText(in)
	if err == nil {
		src.scenario, err = bench.Parse("stdin", data, f.sets...)
	}
	return src, err
}

// scenarioText reads one byte beyond a scenario's limit at most, which is enough for Parse to refuse it.
func scenarioText(in io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(in, bench.MaxScenarioSize+1))
}
