package buffers_test

import (
	"fmt"

	"github.com/ibchip/ibchip/buffers"
)

// A sender fills a 16 KiB buffer, and goes on once it has heard that a packet left.
func Example() {
	const packet = 65 // blocks, for 4096 bytes of payload
	input := buffers.NewInput(256)
	credit := buffers.Credit{FCCL: input.Advertise()}
	for credit.Covers(packet) {
		credit.Spend(packet)
		input.Accept(packet)
	}
	fmt.Println("stalled with", input.Used(), "blocks in use")

	input.Release(packet)
	fmt.Println("before the update:", credit.Covers(packet))
	credit.FCCL = input.Advertise()
	fmt.Println("after the update:", credit.Covers(packet))
	// Output:
	// stalled with 195 blocks in use
	// before the update: false
	// after the update: true
}
