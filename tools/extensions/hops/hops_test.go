package hops_test

import (
	"context"
	"fmt"
	"log"

	_ "example.com/extensions/hops"

	"github.com/ibchip/ibchip/bench"
)

func run(scenario string, o bench.Options, sets ...string) *bench.Result {
	s, err := bench.Parse("example", []byte(scenario), sets...)
	if err != nil {
		log.Fatal(err)
	}
	r, err := bench.Run(context.Background(), s, o)
	if err != nil {
		log.Fatal(err)
	}
	return r
}

// Each of 16 hosts sends 10 packets to the next. Four of them are the last on their leaf, and must cross a spine.
func Example() {
	r := run(`
fabric: {topology: fat-tree, hosts: 16, levels: 2}
chip: {ports: 8}
traffic:
  - {pattern: shift, messages: 10, size: 1KiB, sl: 1}
  - {pattern: uniform, messages: 10, size: 1KiB, sl: 0}
probes: [{name: hops, params: {sl: 1}}]`, bench.Options{})
	fmt.Println(r.Probes)
	// Output: [{hops map[through_1:120 through_3:40]}]
}
