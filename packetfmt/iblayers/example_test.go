package iblayers_test

import (
	"bytes"
	"fmt"
	"log"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/pcapgo"

	"github.com/ibchip/ibchip/packetfmt"
	"github.com/ibchip/ibchip/packetfmt/iblayers"
)

// Build an RDMA WRITE, save it as a capture, and read it as any gopacket program would.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	record := gopacket.NewSerializeBuffer()
	check(gopacket.SerializeLayers(record, gopacket.SerializeOptions{FixLengths: true, ComputeChecksums: true},
		&iblayers.ERF{Header: iblayers.ERFHeader{Type: iblayers.ERFTypeData, Flags: 4}},
		&iblayers.LRH{Header: packetfmt.LRH{LNH: packetfmt.LNHLocal, SLID: 1, DLID: 2}},
		&iblayers.BTH{Header: packetfmt.BTH{Opcode: packetfmt.RCWriteOnly, PKey: 0xFFFF, DestQP: 7}},
		&iblayers.RETH{Header: packetfmt.RETH{VA: 0x1000, DMALen: 5}},
		gopacket.Payload("hello")))

	var file bytes.Buffer
	w, n := pcapgo.NewWriter(&file), len(record.Bytes())
	check(w.WriteFileHeader(65535, iblayers.LinkTypeERF))
	check(w.WritePacket(gopacket.CaptureInfo{Timestamp: time.Unix(0, 0), CaptureLength: n, Length: n}, record.Bytes()))

	r, err := pcapgo.NewReader(&file)
	check(err)
	for packet := range gopacket.NewPacketSource(r, r.LinkType()).Packets() {
		bth := packet.Layer(iblayers.LayerTypeBTH).(*iblayers.BTH)
		fmt.Printf("%v %v %q\n", packet.LinkLayer().LinkFlow(), bth.Header.Opcode, packet.ApplicationLayer().Payload())
		fmt.Println(packet.Layer(iblayers.LayerTypeLRH).(*iblayers.LRH).CheckCRCs())
	}
	// Output:
	// 1->2 RC RDMA WRITE Only "hello"
	// true true
}
