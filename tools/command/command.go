// Package command is the ibchip command as a library, so that another module
// can build it with extensions of its own:
//
//	package main
//
//	import (
//		"github.com/ibchip/ibchip/tools/command"
//
//		_ "example.com/yours/allocator" // registers itself by name in init
//	)
//
//	func main() { command.Main() }
//
// The Slurm jobs of a sweep run the same binary, so they have the extensions too.
package command

import (
	"os"

	"github.com/ibchip/ibchip/tools/internal/cli"
)

// Main runs the command with the program's arguments, and exits with its status.
func Main() { os.Exit(cli.Main(os.Args[1:])) }
