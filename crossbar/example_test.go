package crossbar_test

import (
	"fmt"
	"log"

	"github.com/ibchip/ibchip/crossbar"
)

// Both inputs ask for both outputs. After one round the iSLIP pointers no longer clash.
func ExampleAllocator() {
	allocator, err := crossbar.NewAllocator(crossbar.AllocatorConfig{Algorithm: crossbar.ISLIP, Ports: 2, Iterations: 1})
	if err != nil {
		log.Fatal(err)
	}
	for now := range crossbar.Cycle(3) {
		for out := range 2 {
			allocator.Request(out, 0, &crossbar.Inputs{0b11})
		}
		fmt.Printf("%+v\n", allocator.Allocate(now))
	}
	// Output:
	// [{In:0 Out:0}]
	// [{In:0 Out:1} {In:1 Out:0}]
	// [{In:0 Out:0} {In:1 Out:1}]
}

// Weights of 64 and 192 share a link 1:3.
func ExampleVLArbiter() {
	arbiter := crossbar.NewVLArbiter(crossbar.Tables{Low: []crossbar.Entry{{VL: 0, Weight: 64}, {VL: 1, Weight: 192}}})
	const ready, pktLen = 0b11, 1030
	var order []crossbar.VL
	for range 8 {
		order = append(order, arbiter.Pick(ready))
		arbiter.Charge(ready, pktLen)
	}
	fmt.Printf("%d\n", order)
	// Output: [0 1 1 1 0 1 1 1]
}
