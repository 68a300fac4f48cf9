package packetfmt

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOpcodeLayouts(t *testing.T) {
	for _, c := range []struct {
		op     Opcode
		name   string
		ext    Extensions
		length int
	}{
		{0x00, "RC SEND First", 0, 26},
		{0x0E, "RC RDMA READ Response Middle", 0, 26},
		{0x14, "RC FetchAdd", ExtAtomicETH, 54},
		{0x2B, "UC RDMA WRITE Only with Immediate", ExtRETH | ExtImmDt, 46},
		{0x4C, "RD RDMA READ Request", ExtRDETH | ExtDETH | ExtRETH, 54},
		{0x52, "RD Atomic Acknowledge", ExtRDETH | ExtAETH | ExtAtomicAckETH, 42},
		{0x55, "RD RESYNC", ExtRDETH | ExtDETH, 38},
		{0x65, "UD SEND Only with Immediate", ExtDETH | ExtImmDt, 38},
		{0x80, "CNP", 0, 26},
		{0xAD, "XRC RDMA READ Response First", ExtAETH, 30},
		{0xB3, "XRC CmpSwap", ExtXRCETH | ExtAtomicETH, 58},
		{0xC6, "opcode 0xC6", 0, 26},
	} {
		assert.Equal(t, c.name, c.op.String())
		assert.Equal(t, c.length, Length(c.op, false, 0), c.name)
		for ext := ExtRDETH; ext <= ExtIETH; ext <<= 1 {
			assert.Equal(t, c.ext&ext != 0, c.op.Has(ext), "%s, header %#x", c.name, ext)
		}
	}
}

func TestKnownOpcodes(t *testing.T) {
	var want [256]bool
	for _, span := range [][2]int{
		{0x00, 0x14}, {0x16, 0x17}, {0x20, 0x2B}, {0x40, 0x55}, {0x64, 0x65}, {0x80, 0x80}, {0xA0, 0xB4}, {0xB6, 0xB7},
	} {
		for op := span[0]; op <= span[1]; op++ {
			want[op] = true
		}
	}
	for op, known := range want {
		assert.Equal(t, known, Opcode(op).Known(), "%#02x", op)
	}
}
