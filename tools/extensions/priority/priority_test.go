package priority_test

import (
	"context"
	"fmt"
	"log"

	_ "example.com/extensions/priority"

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

// Host 0 stops taking packets, so both VLs of a sender's port fill all that they may of a pool of 256 KiB.
// VL1 comes first. Each VL also has its reserve of 8 KiB, and idle ones keep about 12 KiB of the pool as a head start.
func Example() {
	const scenario = `
chip: {ports: 4, buffer: {per_vl: 8KiB, shared: 256KiB, shared_cap: 256KiB}}
events: [{at: 0us, host_stall: 0}]
traffic:
  - {from: 1, to: 0, load: 1, size: 996B, sl: 1}
  - {from: 1, to: 0, load: 1, size: 996B, sl: 0, start: 20us}
run: {warmup: 0us, duration: 40us}`
	for _, policy := range []string{"threshold", "priority"} {
		lanes := run(scenario, bench.Options{Check: true}, "chip.buffer.shared_policy="+policy).Ports[1].VLs
		fmt.Printf("%s: VL0 holds %d KiB, and VL1 %d KiB\n", policy, lanes[0].Input.Peak>>10, lanes[1].Input.Peak>>10)
	}
	// Output:
	// threshold: VL0 holds 20 KiB, and VL1 226 KiB
	// priority: VL0 holds 148 KiB, and VL1 98 KiB
}
