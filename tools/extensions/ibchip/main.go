// Command ibchip is the ibchip command with this module's extensions built in.
package main

import (
	_ "example.com/extensions/greedy"
	_ "example.com/extensions/hops"
	_ "example.com/extensions/outqueued"
	_ "example.com/extensions/priority"
	_ "example.com/extensions/ring"

	"github.com/ibchip/ibchip/tools/command"
)

func main() { command.Main() }
