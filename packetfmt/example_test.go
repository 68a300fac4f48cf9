package packetfmt_test

import (
	"encoding/hex"
	"fmt"
	"log"

	"github.com/ibchip/ibchip/packetfmt"
)

func ExamplePacket_Decode() {
	wire, err := hex.DecodeString("0002000400070001" + "1140ffff0087040800d40a55" + "1f000001" + "a8035550" + "3081")
	if err != nil {
		log.Fatal(err)
	}
	var p packetfmt.Packet
	if err := p.Decode(wire); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v from LID %d to LID %d, MSN %d\n", p.BTH.Opcode, p.LRH.SLID, p.LRH.DLID, p.AETH.MSN)
	fmt.Println(packetfmt.CheckICRC(wire), packetfmt.CheckVCRC(wire))
	fmt.Println(p.Decode(wire[:20]))
	// Output:
	// RC Acknowledge from LID 1 to LID 4, MSN 1
	// true true
	// truncated packet: fewer bytes than the LRH's PktLen gives
}

func ExamplePacket_Seal() {
	p := packetfmt.Packet{
		LRH:     packetfmt.LRH{LNH: packetfmt.LNHLocal, SLID: 1, DLID: 2},
		BTH:     packetfmt.BTH{Opcode: packetfmt.UCSendOnly, PKey: 0xFFFF, DestQP: 7},
		Payload: []byte("hello"),
	}
	wire := p.Seal(nil)
	fmt.Printf("%d bytes: LRH %x, payload and pad %q\n", len(wire), wire[:8], wire[20:28])

	// A switch changes the lane and the VCRC. The ICRC holds from end to end.
	packetfmt.SetVL(wire, 3)
	fmt.Printf("LRH %x %t %t\n", wire[:8], packetfmt.CheckICRC(wire), packetfmt.CheckVCRC(wire))
	// Output:
	// 34 bytes: LRH 0002000200080001, payload and pad "hello\x00\x00\x00"
	// LRH 3002000200080001 true true
}

func ExampleFlowControl() {
	credit := packetfmt.FlowControl{VL: 5, FCTBS: 269, FCCL: 539}
	fmt.Printf("%x\n", credit.Append(nil))
	// Output: 010d521bf9c9
}

func ExampleGID() {
	fmt.Println(packetfmt.GID{0xFE, 0x80, 15: 1})
	// Output: fe80::1
}
