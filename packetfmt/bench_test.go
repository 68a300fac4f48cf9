package packetfmt

import (
	"fmt"
	"testing"
)

// bySize times op on a small and a full UD packet. op reports success.
func bySize(b *testing.B, op func(p *Packet, wire []byte) bool) {
	b.Helper()
	for _, size := range []int{32, 4096} {
		b.Run(fmt.Sprintf("%dB", size), func(b *testing.B) {
			p := Packet{LRH: LRH{LNH: LNHLocal}, BTH: BTH{Opcode: UDSendOnly}, Payload: make([]byte, size)}
			for i := range p.Payload {
				p.Payload[i] = byte(i * 37)
			}
			wire := p.Seal(nil)
			b.SetBytes(int64(len(wire)))
			b.ReportAllocs()
			for b.Loop() {
				if !op(&p, wire) {
					b.Fatal("a valid packet was refused")
				}
			}
		})
	}
}

func BenchmarkDecode(b *testing.B) {
	bySize(b, func(p *Packet, wire []byte) bool { return p.Decode(wire) == nil })
}

func BenchmarkSeal(b *testing.B) {
	bySize(b, func(p *Packet, wire []byte) bool { return len(p.Seal(wire[:0])) == len(wire) })
}

func BenchmarkCheckICRC(b *testing.B) {
	bySize(b, func(_ *Packet, wire []byte) bool { return CheckICRC(wire) })
}

func BenchmarkCheckVCRC(b *testing.B) {
	bySize(b, func(_ *Packet, wire []byte) bool { return CheckVCRC(wire) })
}
