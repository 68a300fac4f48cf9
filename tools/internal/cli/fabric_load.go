package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/fabric"
)

// fabricFlags gives a command its FABRIC argument and the flags that say how it is routed.
type fabricFlags struct {
	scenarioFlags
	options fabric.Options
}

// fabricSource is a fabric and where it came from.
type fabricSource struct {
	*fabric.Fabric
	input
}

func (f *fabricFlags) register(cmd *cobra.Command) {
	f.scenarioFlags.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.options.LFTs, "lfts", nil, "take the forwarding tables from `PATH`: a dump by OpenSM, ibdiagnet, dump_fts or ibroute, or a folder of them; may be repeated")
	flags.StringVar(&f.options.Routing, "routing", "", "route a topology file with `ENGINE`: auto (the best balanced, and the default), minhop, updn or ftree; ar_updn and the like are adaptive")
	flags.StringVar(&f.options.OpenSM, "opensm", "", "route a topology file as OpenSM would with the opensm.conf at `PATH`")
	flags.StringSliceVar(&f.options.Roots, "roots", nil, "the top `SWITCHES` for updn or ftree, by name or GUID, with commas between")
	complete(cmd, "routing", "auto", "minhop", "updn", "ftree", "ar_updn", "ar_ftree")
}

// load reads the fabric and prints its warnings.
func (f *fabricFlags) load(cmd *cobra.Command, name string) (fabricSource, error) {
	for _, flag := range []string{"lfts", "routing", "roots", "opensm"} {
		if given := cmd.Flags().Lookup(flag); given.Changed && (given.Value.String() == "" || given.Value.String() == "[]") || flag == "lfts" && slices.Contains(f.options.LFTs, "") {
			return fabricSource{}, fmt.Errorf("--%s is empty; give it a value, or leave it out", flag)
		}
	}
	f.options.Sets = f.sets
	in, err := findInput(cmd, name, "a scenario or a topology file")
	if err != nil {
		return fabricSource{}, err
	}
	read, scenario, err := f.read(in)
	if err != nil {
		return fabricSource{}, err
	}
	in.protect(read.Files()...)
	if scenario != nil { // it may name files that a fabric does not read, such as its flows
		in.protect(bench.NamedFiles(in.name, scenario, f.sets...)...)
	}
	warn(cmd.ErrOrStderr(), read.Warnings())
	return fabricSource{read, in}, nil
}

// read returns the fabric, and its text if that may be a scenario.
func (f *fabricFlags) read(in input) (read *fabric.Fabric, scenario []byte, err error) {
	if in.stream == nil {
		if in.files[0].Mode().IsRegular() && bench.IsScenarioFile(in.name) {
			scenario, _ = os.ReadFile(in.name) // Load reports a failure
		}
		read, err = fabric.Load(in.name, f.options)
		return read, scenario, err
	}
	if isTerminal(in.stream) {
		return nil, nil, errors.New("standard input is a terminal; pipe a fabric in, or name a file")
	}
	if scenario, err = scenarioText(in.stream); err != nil {
		return nil, nil, err
	}
	read, err = fabric.Read(in.name, io.MultiReader(bytes.NewReader(scenario), in.stream), f.options)
	return read, scenario, err
}
