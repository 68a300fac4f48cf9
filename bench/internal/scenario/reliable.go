package scenario

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// The operations of reliable connections.
const (
	Send      Op = "send"
	RDMAWrite Op = "rdma-write"
	RDMARead  Op = "rdma-read"
)

// Reliable reports whether the operation needs a reliable connection.
func (o Op) Reliable() bool { return o == Send || o == RDMAWrite || o == RDMARead }

// Reliable is the settings of all reliable connections.
type Reliable struct {
	Timeout  units.Duration
	Retries  int // in a row without progress
	AckEvery int // packets of a message between requests for an ACK
	Window   int // packets of sends and writes that may be unacknowledged
	Reads    int // that may be outstanding
	FirstPSN uint32
	// OutOfOrder has receivers keep packets that come early, and so never report a gap.
	OutOfOrder bool
}

// MaxWindow is a quarter of all PSNs, so that an old packet is never taken for a new one.
const MaxWindow = 1 << 22

const (
	reliableName = "reliable"

	// A packet of a large incast waits for milliseconds. This is about code 14 of the verbs.
	defaultTimeout  = 67 * units.Millisecond
	maxTimeout      = 5 * units.Second
	maxRetries      = 7
	defaultAckEvery = 16
	defaultWindow   = 4096
	defaultReads    = 16
	maxReads        = 255
	maxPSN          = 1<<24 - 1

	reth units.Bytes = 16
	aeth units.Bytes = 4
)

var reliableKeys = []string{"timeout", "retries", "ack_every", "window", "outstanding_reads", "first_psn", "out_of_order"}

// readReliable leaves Reliable nil unless some entry needs it.
func (r *resolver) readReliable() {
	v := r.root.get(reliableName)
	settings := &Reliable{
		Timeout:  v.get("timeout").time(defaultTimeout, units.Nanosecond, maxTimeout),
		Retries:  v.get("retries").count(maxRetries, 0, maxRetries),
		AckEvery: v.get("ack_every").count(defaultAckEvery, 1, MaxWindow),
		Window:   v.get("window").count(defaultWindow, 1, MaxWindow),
		Reads:    v.get("outstanding_reads").count(defaultReads, 1, maxReads),
		FirstPSN: uint32(v.get("first_psn").count(0, 0, maxPSN)),

		OutOfOrder: r.migrated(v.get("out_of_order"), "reliable.out_of_order").flag(r.Fabric.AdaptiveSLs != 0),
	}
	if slices.ContainsFunc(r.Traffic, func(t Traffic) bool { return t.Op.Reliable() }) {
		r.Reliable = settings
	} else if v.given() {
		v.warn("it has no effect: no traffic entry is reliable", fmt.Sprintf("give an entry op %s, %s or %s", Send, RDMAWrite, RDMARead))
	}
}

func (r *Reliable) object() object {
	return object{
		{"timeout", quantity.FormatDuration(r.Timeout)}, {"retries", r.Retries}, {"ack_every", r.AckEvery},
		{"window", r.Window}, {"outstanding_reads", r.Reads}, {"first_psn", r.FirstPSN}, {"out_of_order", r.OutOfOrder},
	}
}

// Extensions returns the bytes of RETH or AETH in the packets that carry a message's payload.
func (t *Traffic) Extensions(size units.Bytes) units.Bytes {
	switch {
	case t.Op == RDMAWrite:
		return reth
	case t.Op != RDMARead:
		return 0
	case size > t.MTU:
		return 2 * aeth
	}
	return aeth
}

// Data returns the hosts from which and to which the payload of a sender's message goes.
func (t *Traffic) Data(sender, destination int) (from, to int) {
	if t.Op == RDMARead {
		return destination, sender
	}
	return sender, destination
}

// against returns an entry whose largest packet is the largest that goes against a reliable entry's payload.
func (t *Traffic) against() *Traffic {
	size := aeth
	if t.Op == RDMARead {
		size = reth
	}
	return &Traffic{Op: Send, SL: t.SL, MTU: t.MTU, Sizes: []WeightedSize{{size, 1}}}
}

// checkReturns is checkLanes for a reliable entry, whose packets go both ways.
func (r *resolver) checkReturns(t *Traffic, entry value) {
	out, back := t, t.against()
	switch {
	case t.Op == RDMARead:
		out, back = back, out
	case t.Pattern == PingPong:
		r.checkWay(back, entry, t.From, t.To)
		r.checkWay(out, entry, t.To, t.From)
	}
	r.checkWay(out, entry, t.From, t.To)
	r.checkWay(back, entry, t.To, t.From)
}

func (r *resolver) checkWay(t *Traffic, entry value, from, to []int) {
	for _, d := range r.draftsOf(from) {
		d.checkLane(t, entry, true, false)
	}
	for _, d := range r.draftsOf(to) {
		d.checkLane(t, entry, false, true)
	}
	for _, d := range r.trunksOf(from, to) {
		d.checkLane(t, entry, true, true)
	}
}
