package serdes_test

import (
	"fmt"
	"log"

	"github.com/ibchip/ibchip/serdes"
)

func ExampleLink() {
	link := serdes.Link{
		Speed: serdes.NDR, Width: 4, FEC: serdes.AutoFEC,
		Length: 100 * serdes.Metre, Medium: serdes.Fibre,
	}
	if err := link.Validate(); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%g Gb/s, %g ns in %s, %g ns in the cable\n",
		link.DataRate().Gbps(), link.FECLatency().Nanoseconds(), link.Code(), link.CableDelay().Nanoseconds())
	// Output: 400 Gb/s, 25.6 ns in rs544, 513 ns in the cable
}

// At FDR, 64 bytes take 9386 2/3 ps. Three such packets take exactly 28,160.
func ExampleWire() {
	link := serdes.Link{Speed: serdes.FDR, Width: 4, FEC: serdes.NoFEC, Medium: serdes.Copper}
	wire := serdes.NewWire(link.DataRate(), 1e9) // at 1 GHz a tick is a picosecond
	for range 3 {
		fmt.Println(wire.Send(0, 64))
	}
	// Output:
	// 0 9387
	// 9387 18774
	// 18774 28160
}

func ExampleLink_Errors() {
	link := serdes.Link{Speed: serdes.NDR, Width: 4, FEC: serdes.RS544, Medium: serdes.Copper}
	left := link.Errors(2.4e-4)
	fmt.Printf("%.2g of codewords, %.2g of bits, %.2g of full packets\n", left.Codeword, left.Residual, left.Packet(4124))
	// Output: 8.2e-13 of codewords, 2.4e-15 of bits, 6.1e-12 of full packets
}
