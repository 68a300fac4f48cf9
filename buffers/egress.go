package buffers

// Egress is the room in one VL's egress queue.
type Egress struct {
	used, almostFull Bytes
}

// NewEgress returns an empty queue for a link whose longest packet is given.
func NewEgress(capacity, longest Bytes) Egress {
	return Egress{almostFull: max(capacity-longest, 0)}
}

// Open reports whether the crossbar may send the queue a packet: it is empty, or
// has room for the longest. Asking for the packet's own length instead would
// let short packets keep a long one out for ever.
func (e *Egress) Open() bool { return e.used <= e.almostFull }

// Take gives n bytes to a packet.
func (e *Egress) Take(n Bytes) { e.used += n }

// Vacate takes n bytes back.
func (e *Egress) Vacate(n Bytes) { e.used -= n }

// Used returns the bytes that packets hold.
func (e *Egress) Used() Bytes { return e.used }
