package bench_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ibchip/ibchip/bench"
)

// How much of its link can one flow use over 200 m of fibre?
func ExampleRun() {
	const text = `
links: [{hosts: 0, length: 200m, medium: fibre}]
traffic: [{name: flow, from: 0, to: 1, load: 1}]
`
	for _, buffer := range []string{"32KiB", "128KiB"} {
		scenario, err := bench.Parse("reach", []byte(text), "chip.buffer.per_vl="+buffer)
		if err != nil {
			log.Fatal(err)
		}
		result, err := bench.Run(context.Background(), scenario, bench.Options{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %.2f, %s, %s\n", buffer, result.Traffic[0].Throughput, result.Status, result.BottleneckCause)
	}
	// Output:
	// 32KiB: 0.25, saturated, credit-loop
	// 128KiB: 1.00, ok, sender-link
}
