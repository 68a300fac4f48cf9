package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/fabric"
	"github.com/ibchip/ibchip/tools/internal/escape"
	"github.com/ibchip/ibchip/tools/internal/examples"
)

// fabricFlags gives a command its FABRIC argument and the flags that say how it is routed.
type fabricFlags struct {
	scenarioFlags
	options fabric.Options
	lfts    []string
}

// fabricSource is a fabric and where it came from.
type fabricSource struct {
	*fabric.Fabric
	title string
	files []fs.FileInfo // that no output may overwrite
	named []string      // by the scenario, such as its flows, which a fabric does not read
}

func (f *fabricFlags) register(cmd *cobra.Command) {
	f.scenarioFlags.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.lfts, "lfts", nil, "take the forwarding tables from `FILE`: OpenSM's dump, or dump_fts or ibroute output; may be repeated")
	flags.StringVar(&f.options.Routing, "routing", "", "route a topology file with `ENGINE`: minhop, updn or ftree")
	flags.StringSliceVar(&f.options.Roots, "roots", nil, "the top `SWITCHES` for updn or ftree, by name or GUID, with commas between")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("routing",
		cobra.FixedCompletions([]string{"minhop", "updn", "ftree"}, cobra.ShellCompDirectiveNoFileComp)))
}

// load reads the fabric and prints its warnings.
func (f *fabricFlags) load(cmd *cobra.Command, name string) (fabricSource, error) {
	for _, flag := range []string{"lfts", "routing", "roots"} {
		if given := cmd.Flags().Lookup(flag); given.Changed && (given.Value.String() == "" || given.Value.String() == "[]") || flag == "lfts" && slices.Contains(f.lfts, "") {
			return fabricSource{}, fmt.Errorf("--%s is empty; give it a value, or leave it out", flag)
		}
	}
	f.options.Sets = f.sets
	if len(f.lfts) > 0 {
		f.options.LFTs = f.lfts[0]
	}
	src, err := f.open(cmd, name)
	if err == nil && len(f.lfts) > 1 {
		src.Fabric, err = src.WithTables(f.lfts...)
	}
	if err != nil {
		return src, err
	}
	for _, path := range slices.Concat(src.Files(), src.named) {
		if info, err := os.Stat(path); err == nil {
			src.files = append(src.files, info)
		}
	}
	warnOfFabric(cmd, src.Warnings())
	return src, nil
}

func warnOfFabric(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "ibchip: warning:", escape.Text(warning))
	}
}

func (f *fabricFlags) open(cmd *cobra.Command, name string) (src fabricSource, err error) {
	info, err := os.Stat(name)
	example, isExample := examples.Get(name)
	switch {
	case name == "-":
		if file, ok := cmd.InOrStdin().(*os.File); ok {
			if term.IsTerminal(int(file.Fd())) {
				return src, errors.New("standard input is a terminal; pipe a fabric in, or name a file")
			}
			if info, err := file.Stat(); err == nil {
				src.files = append(src.files, info)
			}
		}
		src.title = "Standard input"
		var text []byte
		if text, err = scenarioText(cmd.InOrStdin()); err == nil {
			src.named = bench.NamedFiles("stdin", text, f.sets...)
			src.Fabric, err = fabric.Read("stdin", io.MultiReader(bytes.NewReader(text), cmd.InOrStdin()), f.options)
		}
	case isExample && (err != nil || info.IsDir()):
		src.title, src.named = "Example "+example.Name, bench.NamedFiles(example.Name, example.Text, f.sets...)
		src.Fabric, err = fabric.Read(example.Name, bytes.NewReader(example.Text), f.options)
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("there is no file or example %q; %s", name, suggestExample(name))
	case err != nil:
	case info.IsDir():
		err = fmt.Errorf("%q is a folder; name a scenario or a topology file in it", name)
	default:
		src.title, src.files = name, []fs.FileInfo{info}
		if src.Fabric, err = fabric.Load(name, f.options); info.Mode().IsRegular() && bench.IsScenarioFile(name) {
			text, _ := os.ReadFile(name) // it has just been read
			src.named = bench.NamedFiles(name, text, f.sets...)
		}
	}
	return src, err
}
