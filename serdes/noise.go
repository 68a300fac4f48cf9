package serdes

import "github.com/ibchip/ibchip/internal/draw"

// MaxReplays is how often link-level retransmission tries for one packet before it lets it go damaged.
const MaxReplays = 15

// NoiseConfig describes the bit errors that FEC leaves on one direction of a link.
type NoiseConfig struct {
	// Unit is the time that one error spoils: that of a codeword, or 1 without FEC.
	Unit Tick
	// Spacing is -1/ln(1-p), where p is the chance that a unit is spoiled; 0 if all are.
	Spacing float64
	// Replay is the units by which link-level retransmission holds up the wire for each error; 0 without it.
	Replay int64
	// Seed chooses the errors.
	Seed uint64
}

// Noise places errors on a wire. It draws the distance from each to the next. That distance
// has no memory, so errors that fall on an idle wire need not be drawn at all.
type Noise struct {
	config NoiseConfig
	draws  uint64
	next   int64 // the next unit that is spoiled
}

// Damage is what errors do to one packet.
type Damage struct {
	Replays int  // by link-level retransmission
	Delay   Tick // that the replays add to its tail
	Spoiled bool // an error remains in it
	// SpoiledAt is when the first spoiled unit starts, which may be before the packet's head.
	SpoiledAt Tick
}

// NewNoise returns the noise of a wire that has carried nothing yet.
func NewNoise(c NoiseConfig) *Noise { return &Noise{config: c, next: -1} }

// Meet returns the damage to a packet that is on the wire from head to tail. Packets must come in order.
func (n *Noise) Meet(head, tail Tick) (d Damage) {
	unit, replay := n.config.Unit, n.config.Replay
	first := int64(head / unit)
	last := max(first, int64((tail-1)/unit))
	for {
		if n.next < first {
			n.next = first + n.gap()
		}
		if n.next > last {
			return d
		}
		if replay == 0 || d.Replays == MaxReplays {
			break
		}
		first, last = n.next+replay, last+replay
		d.Replays++
		d.Delay += Tick(replay) * unit
	}
	d.Spoiled, d.SpoiledAt = true, Tick(n.next)*unit
	if n.next < last {
		n.next = last + n.gap() // the next packet may share the last unit
	}
	return d
}

// gap draws the number of intact units before the next error.
func (n *Noise) gap() int64 {
	x := draw.Stream(n.config.Seed).Exp(n.draws)
	n.draws++
	return int64(min(float64(x)*n.config.Spacing/draw.ExpOne, 1<<60))
}
