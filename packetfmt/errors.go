package packetfmt

import (
	"errors"
	"fmt"
)

// The classes of decoding error, for [errors.Is].
var (
	// ErrTruncated means that the bytes end before the packet does.
	ErrTruncated = errors.New("truncated packet")
	// ErrMalformed means that a field is invalid or contradicts another.
	ErrMalformed = errors.New("malformed packet")
	// ErrCRC means that a flow-control packet was damaged.
	ErrCRC = errors.New("bad CRC")
)

// The causes are built once, so that refusing a packet does not allocate either.
var (
	errShortLRH     = fmt.Errorf("%w: fewer than the 8 bytes of an LRH", ErrTruncated)
	errShortPacket  = fmt.Errorf("%w: fewer bytes than the LRH's PktLen gives", ErrTruncated)
	errLongPacket   = fmt.Errorf("%w: more bytes than the LRH's PktLen gives", ErrMalformed)
	errNoRoomRaw    = fmt.Errorf("%w: PktLen leaves no room for the raw header", ErrMalformed)
	errNoRoomBTH    = fmt.Errorf("%w: PktLen leaves no room for the BTH and ICRC", ErrMalformed)
	errNoRoomGRH    = fmt.Errorf("%w: PktLen leaves no room for the GRH, BTH and ICRC", ErrMalformed)
	errNoRoomExt    = fmt.Errorf("%w: PktLen leaves no room for the opcode's extension headers", ErrMalformed)
	errPadNoPayload = fmt.Errorf("%w: the BTH's PadCnt is not zero, but there is no payload", ErrMalformed)

	errShortFlow = fmt.Errorf("%w: fewer than the 6 bytes of a flow-control packet", ErrTruncated)
	errLongFlow  = fmt.Errorf("%w: more than the 6 bytes of a flow-control packet", ErrMalformed)
	errFlowCRC   = fmt.Errorf("%w: the LPCRC does not match the flow-control packet", ErrCRC)
	errFlowOp    = fmt.Errorf("%w: the flow-control Op is neither 0 (normal) nor 1 (init)", ErrMalformed)
	errFlowVL15  = fmt.Errorf("%w: VL15 has no flow control", ErrMalformed)
)
