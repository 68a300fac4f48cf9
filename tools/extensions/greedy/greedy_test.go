package greedy_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"example.com/extensions/greedy"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/crossbar/crossbartest"
)

func TestContract(t *testing.T) { crossbartest.Check(t, greedy.Name) }

// Packets of one cycle on a crossbar with no speed-up make the allocator the limit.
// One iteration of PIM leaves about a third of the ports unmatched, and a maximal matching few.
func Example() {
	const scenario = `
chip: {ports: 16, vls: 1, datapath: 128B, clock: 350MHz, iterations: 1}
traffic: [{load: 0.75, size: 100B}]
run: {warmup: 20us, duration: 20us}`
	for _, allocator := range []string{"pim", "greedy"} {
		s, err := bench.Parse("example", []byte(scenario), "chip.allocator="+allocator)
		if err != nil {
			log.Fatal(err)
		}
		r, err := bench.Run(context.Background(), s, bench.Options{Check: true})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %s at %.2f\n", allocator, r.Status, r.Traffic[0].Throughput)
	}
	// Output:
	// pim: saturated at 0.61
	// greedy: ok at 0.75
}
