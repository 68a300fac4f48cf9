package buffers

import "github.com/ibchip/ibchip/internal/units"

// Egress is the room in one VL's egress queue.
type Egress struct {
	used, almostFull int32
}

// NewEgress returns an empty queue for a link whose longest packet is given.
// A capacity beyond 1 GiB counts as that much.
func NewEgress(capacity, longest Bytes) Egress {
	return Egress{almostFull: int32(max(min(capacity, units.GiB)-longest, 0))}
}

// Open reports whether the crossbar may send the queue a packet: it is empty, or
// has room for the longest. Asking for the packet's own length instead would
// let short packets keep a long one out for ever.
func (e *Egress) Open() bool { return e.OpenBeside(0) }

// OpenBeside is Open for a queue that held n bytes more.
func (e *Egress) OpenBeside(n Bytes) bool { return e.used+int32(n) <= e.almostFull }

// Take gives n bytes to a packet.
func (e *Egress) Take(n Bytes) { e.used += int32(n) }

// Vacate takes n bytes back.
func (e *Egress) Vacate(n Bytes) { e.used -= int32(n) }

// Used returns the bytes that packets hold.
func (e *Egress) Used() Bytes { return Bytes(e.used) }
