package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/bench/fabric"
	"github.com/ibchip/ibchip/internal/outfile"
	"github.com/ibchip/ibchip/tools/internal/escape"
	"github.com/ibchip/ibchip/tools/internal/tables"
)

func newFabric() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fabric",
		Short: "Describe, check and export a fabric and its routes",
		Long: `Describe, check and export a fabric and its routes, without simulating it.

FABRIC is a scenario, an example's name, the output of ibnetdiscover or an ibsim
net file, or - for standard input. A topology file may be gzipped.`,
		Example: `  ibchip fabric info ibnetdiscover.txt
  ibchip fabric check ibnetdiscover.txt --lfts opensm-lfts.dump
  ibchip fabric route my.yaml host0 host40
  ibchip fabric export my.yaml --format dot`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return fmt.Errorf("fabric has no command %q; use one of check, export, info, route", args[0])
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newFabricInfo(), newFabricRoute(), newFabricCheck(), newFabricExport())
	return cmd
}

// fabricCommand returns a subcommand that loads its first argument and hands it to run.
func fabricCommand(use, short string, arguments int, run func(*cobra.Command, fabricSource, []string) error) *cobra.Command {
	var flags fabricFlags
	cmd := &cobra.Command{
		Use: use, Short: short, Args: exactly(arguments),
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

// fabricAnswer prints a result as tables, or as JSON if asked.
type fabricAnswer[T any] struct{ asJSON bool }

func (a *fabricAnswer[T]) register(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.asJSON, "json", false, "print one JSON document instead of tables")
	return cmd
}

// print hides a closed pipe, which must not hide a failed check from the exit status.
func (a *fabricAnswer[T]) print(cmd *cobra.Command, result T, asTables func(io.Writer) error) error {
	if !a.asJSON {
		return unlessClosedPipe(asTables(cmd.OutOrStdout()))
	}
	document, err := escape.JSON(result)
	if err == nil {
		_, err = cmd.OutOrStdout().Write(document)
	}
	return unlessClosedPipe(err)
}

func newFabricInfo() *cobra.Command {
	var answer fabricAnswer[fabric.Info]
	return answer.register(fabricCommand("info FABRIC", "Count switches, hosts and links, by tier and by rate", 1,
		func(cmd *cobra.Command, src fabricSource, _ []string) error {
			info := src.Info()
			return answer.print(cmd, info, func(w io.Writer) error { return tables.FabricInfo(w, src.title, info) })
		}))
}

func newFabricRoute() *cobra.Command {
	var answer fabricAnswer[fabric.Route]
	return answer.register(fabricCommand("route FABRIC SLID DLID", "List the switches between two hosts, each given by LID or name", 3,
		func(cmd *cobra.Command, src fabricSource, ends []string) error {
			route, err := src.Route(ends[0], ends[1])
			if err != nil {
				return err
			}
			err = answer.print(cmd, route, func(w io.Writer) error { return tables.FabricRoute(w, route) })
			if err == nil && route.Problem != "" {
				return &exitError{exitFailed, escape.Text(route.Problem)}
			}
			return err
		}))
}

func newFabricCheck() *cobra.Command {
	var answer fabricAnswer[fabric.Check]
	return answer.register(fabricCommand("check FABRIC", "Look for unreachable hosts and credit loops; exit 1 on either", 1,
		func(cmd *cobra.Command, src fabricSource, _ []string) error {
			check, err := src.Check()
			if err != nil {
				return err
			}
			err = answer.print(cmd, check, func(w io.Writer) error { return tables.FabricCheck(w, src.title, check) })
			switch {
			case err != nil || check.OK():
				return err
			case check.Unreachable > 0:
				return &exitError{exitFailed, "some hosts cannot reach others"}
			}
			return &exitError{exitFailed, "the routes have a credit loop"}
		}))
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
			warnOfFabric(cmd, warnings)
			return file.Commit()
		})
	cmd.Flags().StringVar(&format, "format", "", "write `FORMAT`: ibnetdiscover, lfts or dot")
	cmd.Flags().StringVarP(&path, "output", "o", "-", "write to `FILE` instead of standard output")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("format",
		cobra.FixedCompletions([]string{"ibnetdiscover", "lfts", "dot"}, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}
