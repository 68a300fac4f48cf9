package process

import "github.com/ibchip/ibchip/internal/units"

// HandshakeSize is the payload of a request to send, and of its answer.
const HandshakeSize units.Bytes = 32

// Costs is what a host's adapter and software take. docs/timing-hosts.md has the rules.
type Costs struct {
	MPI bool

	Post            units.Tick // of the CPU, for each message
	Complete        units.Tick // of the CPU, for each that is acknowledged
	Doorbell        units.Tick // until the adapter has a message that was posted
	Fetch           units.Tick // until it has the start of a payload that is not inline
	Receive         units.Tick // from a message's arrival until software has it
	CollectiveStart units.Tick

	Inline, Fragment, Eager units.Bytes

	FirstFragment, Copy, Reduce ByteTime
}

// ByteTime is the ticks that a byte takes.
type ByteTime float64

// ByteTimeAt returns the time of a byte at a rate, whose zero value is unlimited.
func ByteTimeAt(rate units.Rate, clock units.Frequency) ByteTime {
	if rate.Bits == 0 {
		return 0
	}
	return ByteTime(8 * float64(clock) * float64(units.TicksPerCycle) * float64(rate.Seconds) / float64(rate.Bits))
}

// Of returns the time of some bytes.
func (t ByteTime) Of(size units.Bytes) units.Tick { return units.Tick(float64(t) * float64(size)) }

// Handshakes reports whether a message is too long to send before its receiver has agreed.
func (c *Costs) Handshakes(size units.Bytes) bool { return c.MPI && size > c.Eager }

// ToWire returns how long after it has been posted a message can start.
func (c *Costs) ToWire(size units.Bytes, mayInline bool) units.Tick {
	if mayInline && size <= c.Inline {
		return c.Doorbell
	}
	return c.Doorbell + c.Fetch + c.FirstFragment.Of(min(size, c.Fragment))
}

// Copying returns the CPU time, besides Post, for a message that MPI may carry.
func (c *Costs) Copying(size units.Bytes) units.Tick {
	if !c.MPI || c.Handshakes(size) {
		return 0
	}
	return c.Copy.Of(size)
}

// Handshake returns what the hosts at both ends add to the round trip of a handshake, if they are idle.
func (c *Costs) Handshake(far *Costs) units.Tick {
	oneEnd := func(c *Costs) units.Tick { return c.Post + c.ToWire(HandshakeSize, true) + c.Receive }
	return oneEnd(c) + oneEnd(far)
}
