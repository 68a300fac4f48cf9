package packetfmt

import "fmt"

// Opcode is the first byte of the BTH. Its top three bits choose the transport
// and the low five the operation.
type Opcode uint8

// The opcodes of the reliable connected transport.
const (
	RCSendFirst Opcode = iota
	RCSendMiddle
	RCSendLast
	RCSendLastImm
	RCSendOnly
	RCSendOnlyImm
	RCWriteFirst
	RCWriteMiddle
	RCWriteLast
	RCWriteLastImm
	RCWriteOnly
	RCWriteOnlyImm
	RCReadRequest
	RCReadResponseFirst
	RCReadResponseMiddle
	RCReadResponseLast
	RCReadResponseOnly
	RCAcknowledge
	RCAtomicAcknowledge
	RCCompareSwap
	RCFetchAdd
	resync // exists only in RD
	RCSendLastInvalidate
	RCSendOnlyInvalidate
)

// The opcodes of the unreliable connected transport.
const (
	UCSendFirst Opcode = uc + iota
	UCSendMiddle
	UCSendLast
	UCSendLastImm
	UCSendOnly
	UCSendOnlyImm
	UCWriteFirst
	UCWriteMiddle
	UCWriteLast
	UCWriteLastImm
	UCWriteOnly
	UCWriteOnlyImm
)

// The opcodes of the unreliable datagram transport.
const (
	UDSendOnly    Opcode = ud | RCSendOnly
	UDSendOnlyImm Opcode = ud | RCSendOnlyImm
)

// CNP is the congestion notification packet. It has no payload.
const CNP Opcode = 0x80

// The reliable datagram and extended reliable connected transports number their
// operations as RC does: XRC|RCWriteOnly is an XRC RDMA WRITE Only.
const (
	RD  Opcode = 0x40
	XRC Opcode = 0xA0
)

const (
	rc Opcode = 0x00
	uc Opcode = 0x20
	ud Opcode = 0x60
)

// operations gives each operation's name, and its headers under RC.
var operations = [...]struct {
	name string
	ext  Extensions
}{
	RCSendFirst:          {"SEND First", 0},
	RCSendMiddle:         {"SEND Middle", 0},
	RCSendLast:           {"SEND Last", 0},
	RCSendLastImm:        {"SEND Last with Immediate", ExtImmDt},
	RCSendOnly:           {"SEND Only", 0},
	RCSendOnlyImm:        {"SEND Only with Immediate", ExtImmDt},
	RCWriteFirst:         {"RDMA WRITE First", ExtRETH},
	RCWriteMiddle:        {"RDMA WRITE Middle", 0},
	RCWriteLast:          {"RDMA WRITE Last", 0},
	RCWriteLastImm:       {"RDMA WRITE Last with Immediate", ExtImmDt},
	RCWriteOnly:          {"RDMA WRITE Only", ExtRETH},
	RCWriteOnlyImm:       {"RDMA WRITE Only with Immediate", ExtRETH | ExtImmDt},
	RCReadRequest:        {"RDMA READ Request", ExtRETH},
	RCReadResponseFirst:  {"RDMA READ Response First", ExtAETH},
	RCReadResponseMiddle: {"RDMA READ Response Middle", 0},
	RCReadResponseLast:   {"RDMA READ Response Last", ExtAETH},
	RCReadResponseOnly:   {"RDMA READ Response Only", ExtAETH},
	RCAcknowledge:        {"Acknowledge", ExtAETH},
	RCAtomicAcknowledge:  {"Atomic Acknowledge", ExtAETH | ExtAtomicAckETH},
	RCCompareSwap:        {"CmpSwap", ExtAtomicETH},
	RCFetchAdd:           {"FetchAdd", ExtAtomicETH},
	resync:               {"RESYNC", 0},
	RCSendLastInvalidate: {"SEND Last with Invalidate", ExtIETH},
	RCSendOnlyInvalidate: {"SEND Only with Invalidate", ExtIETH},
}

// transports gives the operations that each transport has, and the headers it
// puts before those of a request or a response.
var transports = [...]struct {
	name              string
	base, first, last Opcode
	request, response Extensions
}{
	{"RC", rc, RCSendFirst, RCSendOnlyInvalidate, 0, 0},
	{"UC", uc, RCSendFirst, RCWriteOnlyImm, 0, 0},
	{"RD", RD, RCSendFirst, resync, ExtRDETH | ExtDETH, ExtRDETH},
	{"UD", ud, RCSendOnly, RCSendOnlyImm, ExtDETH, 0},
	{"XRC", XRC, RCSendFirst, RCSendOnlyInvalidate, ExtXRCETH, 0},
}

// layout describes an opcode. An unknown one has the zero layout.
type layout struct {
	name    string
	ext     Extensions
	extSize int
}

var layouts = makeLayouts()

func makeLayouts() (all [256]layout) {
	for _, t := range transports {
		for op := t.first; op <= t.last; op++ {
			if op == resync && t.base != RD {
				continue
			}
			ext := t.request
			if op >= RCReadResponseFirst && op <= RCAtomicAcknowledge {
				ext = t.response
			}
			ext |= operations[op].ext
			all[t.base|op] = layout{t.name + " " + operations[op].name, ext, ext.size()}
		}
	}
	all[CNP].name = "CNP"
	return all
}

// Known reports whether the package knows the opcode's headers. Under any other
// opcode, everything between the BTH and the pad is taken as payload.
func (op Opcode) Known() bool { return layouts[op].name != "" }

// Has reports whether packets with this opcode carry every header in ext.
func (op Opcode) Has(ext Extensions) bool { return layouts[op].ext&ext == ext }

// String returns a name such as "UC SEND First", or "opcode 0xC0" for want of one.
func (op Opcode) String() string {
	if !op.Known() {
		return fmt.Sprintf("opcode 0x%02X", uint8(op))
	}
	return layouts[op].name
}
