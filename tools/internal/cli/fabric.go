package cli

import (
	"cmp"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/bench/fabric"
	"github.com/ibchip/ibchip/internal/outfile"
	"github.com/ibchip/ibchip/tools/internal/escape"
	"github.com/ibchip/ibchip/tools/internal/tables"
)

func newFabric() *cobra.Command {
	return group(&cobra.Command{
		Use:   "fabric",
		Short: "Describe, check and export a fabric and its routes",
		Long: `Describe, check and export a fabric and its routes, without simulating it.

FABRIC is a scenario, an example's name, a topology file, or - for standard
input. A topology file is the output of ibnetdiscover or iblinkinfo, an lst or
db_csv file of OpenSM or ibdiagnet, an ibsim net file, or Slurm's topology.conf.
It may be gzipped.`,
		Example: `  ibchip fabric info ibnetdiscover.txt
  ibchip fabric check ibnetdiscover.txt --lfts opensm-lfts.dump
  ibchip fabric route my.yaml host0 host40
  ibchip fabric export my.yaml --format dot`,
	}, newFabricInfo(), newFabricRoute(), newFabricCheck(), newFabricExport())
}

// fabricCommand returns a subcommand that loads its first argument and hands it to run.
func fabricCommand(use, short string, arguments int, run func(*cobra.Command, fabricSource, []string) error) *cobra.Command {
	var flags fabricFlags
	cmd := &cobra.Command{
		Use: use, Short: short,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > arguments && len(flags.options.LFTs) > 0 { // as after --lfts tables/*
				return errors.New("too many arguments: --lfts takes one path; name the folder of the tables, or repeat --lfts for each file")
			}
			return exactly(arguments)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			src, err := flags.load(cmd, args[0])
			if err != nil {
				return err
			}
			return run(cmd, src, args[1:])
		},
	}
	flags.register(cmd)
	return cmd
}

// fabricQuery is a fabricCommand that prints what ask returns, as tables or as JSON. It then exits with what judge says of it.
func fabricQuery[T any](use, short string, arguments int,
	ask func(fabricSource, []string) (T, error), asTables func(w io.Writer, title string, answer T) error, judge func(T) error,
) *cobra.Command {
	var asJSON bool
	cmd := fabricCommand(use, short, arguments, func(cmd *cobra.Command, src fabricSource, args []string) error {
		answer, err := ask(src, args)
		switch {
		case err != nil:
			return err
		case asJSON:
			err = writeJSON(cmd.OutOrStdout(), answer)
		default:
			err = asTables(cmd.OutOrStdout(), src.title, answer)
		}
		return cmp.Or(unlessClosedPipe(err), judge(answer)) // a closed pipe must not hide a failed check
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON document instead of tables")
	return cmd
}

func newFabricInfo() *cobra.Command {
	return fabricQuery("info FABRIC", "Count switches, hosts and links, by tier and by rate", 1,
		func(src fabricSource, _ []string) (fabric.Info, error) { return src.Info(), nil },
		tables.FabricInfo, func(fabric.Info) error { return nil })
}

func newFabricRoute() *cobra.Command {
	return fabricQuery("route FABRIC SLID DLID", "List the switches between two hosts, each given by LID or name", 3,
		func(src fabricSource, ends []string) (fabric.Route, error) { return src.Route(ends[0], ends[1]) },
		func(w io.Writer, _ string, route fabric.Route) error { return tables.FabricRoute(w, route) },
		func(route fabric.Route) error {
			if route.Problem != "" {
				return &exitError{exitFailed, escape.Text(route.Problem)}
			}
			return nil
		})
}

func newFabricCheck() *cobra.Command {
	return fabricQuery("check FABRIC", "Look for unreachable hosts and credit loops; exit 1 on either", 1,
		func(src fabricSource, _ []string) (fabric.Check, error) { return src.Check() },
		tables.FabricCheck, func(check fabric.Check) error {
			switch {
			case check.OK():
				return nil
			case check.Unreachable > 0:
				return &exitError{exitFailed, "some hosts cannot reach others"}
			}
			return &exitError{exitFailed, "the routes have a credit loop"}
		})
}

func newFabricExport() *cobra.Command {
	var format, path string
	cmd := fabricCommand("export FABRIC --format FORMAT", "Write the topology for ibsim or Graphviz, or the tables for OpenSM", 1,
		func(cmd *cobra.Command, src fabricSource, _ []string) error {
			if format == "" {
				return errors.New("say what to export with --format ibnetdiscover, lfts or dot")
			}
			file, err := outfile.Create(path, guardOf(src.files))
			if err != nil {
				return err
			}
			defer file.Discard()
			warnings, err := src.Export(file, fabric.Format(format))
			if err != nil {
				return err
			}
			warn(cmd.ErrOrStderr(), warnings)
			return file.Commit()
		})
	cmd.Flags().StringVar(&format, "format", "", "write `FORMAT`: ibnetdiscover, lfts or dot")
	cmd.Flags().StringVarP(&path, "output", "o", "-", "write to `FILE` instead of standard output")
	complete(cmd, "format", "ibnetdiscover", "lfts", "dot")
	return cmd
}
