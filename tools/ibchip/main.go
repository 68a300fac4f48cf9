// Command ibchip simulates an InfiniBand switch chip, cycle by cycle.
// docs/reference/commands.md describes it.
package main

import "github.com/ibchip/ibchip/tools/command"

func main() { command.Main() }
