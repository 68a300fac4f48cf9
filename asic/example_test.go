package asic_test

import (
	"fmt"
	"log"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/packetfmt"
)

// One packet crosses an EDR chip from port 1 to port 7, and changes VL on the way.
func Example() {
	config, err := asic.Preset("edr36")
	if err != nil {
		log.Fatal(err)
	}
	chip, err := asic.New(config)
	if err != nil {
		log.Fatal(err)
	}
	if err := chip.Route(0x22, 7); err != nil {
		log.Fatal(err)
	}

	packet := packetfmt.Packet{
		LRH:     packetfmt.LRH{VL: 0, SL: 2, LNH: packetfmt.LNHLocal, SLID: 0x11, DLID: 0x22},
		BTH:     packetfmt.BTH{Opcode: packetfmt.UCSendOnly, PKey: 0xFFFF, DestQP: 5},
		Payload: []byte("hello, fabric"),
	}
	if err := chip.Send(1, packet.Seal(nil)); err != nil {
		log.Fatal(err)
	}
	chip.RunTo(1000)

	for _, out := range chip.Receive() {
		if err := packet.Decode(out.Bytes); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("cycle %d, port %d, VL %d: %s\n", out.Cycle, out.Port, packet.LRH.VL, packet.Payload)
	}
	// Output: cycle 144, port 7, VL 2: hello, fabric
}
