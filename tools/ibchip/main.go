// Command ibchip simulates an InfiniBand switch chip, cycle by cycle.
// docs/reference/commands.md describes it.
package main

import (
	"os"

	"github.com/ibchip/ibchip/tools/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
