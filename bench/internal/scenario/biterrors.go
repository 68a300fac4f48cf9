package scenario

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	keepAliveKey     = "credit_update.keep_alive"
	autoKeepAlive    = "auto"
	keepAliveSymbols = 65536 // a symbol time is that of a byte on one lane

	// replayCell is what retransmission checks and sends again on a link without FEC.
	replayCell units.Bytes = 128
	// replayReach is the longest cable on which real switches offer retransmission.
	replayReach = 30 * units.Metre
	// negligible is the errors a second below which a link is simulated as perfect: one in 30,000 years.
	negligible = 1e-12
	// spacingBits is what is kept of the spacing of errors, whose last bits differ between processors.
	spacingBits = 24
)

// BitErrors is a link's errors and what it does about them. The zero value is the default.
type BitErrors struct {
	BER            float64 // before FEC
	Retransmission bool
	KeepAlive      units.Duration // 0 is keepAliveSymbols
}

var bitErrorKeys = []portKey{
	keyOf("ber", func(v value) float64 { return v.number(0, 0, 1) }, func(d *draft) *float64 { return &d.Link.BER }),
	keyOf("retransmission", func(v value) bool { return v.flag(false) }, func(d *draft) *bool { return &d.Link.Retransmission }),
	keyOf(keepAliveKey, timeOr(autoKeepAlive, maxDelay), func(d *draft) *units.Duration { return &d.Link.KeepAlive }),
}

// timeOr reads a time, or a word that stands for 0.
func timeOr(word string, most units.Duration) func(value) units.Duration {
	return func(v value) units.Duration {
		if v.is(word) {
			return 0
		}
		return bounded(v, 0, units.Nanosecond, most, func(text string) (units.Duration, error) {
			t, err := quantity.ParseDuration(text)
			if q := (*quantity.Error)(nil); errors.As(err, &q) {
				q.Remedy += ", or write " + word
			} else if t == 0 {
				err = &quantity.Error{Problem: quantity.Quote(text) + " is no time at all", Remedy: "use 1ns or more, or write " + word}
			}
			return t, err
		}, quantity.FormatDuration)
	}
}

func formatTimeOr(word string, t units.Duration) string {
	if t == 0 {
		return word
	}
	return quantity.FormatDuration(t)
}

// echo returns the time from sending a bit to hearing the far end's answer.
func (l *Link) echo() units.Duration { return 2 * (l.CableDelay() + l.PHYLatency + l.FECLatency()) }

// timeOf returns the time that n bytes take, to the nearest picosecond.
func (l *Link) timeOf(n units.Bytes) units.Duration {
	return units.Duration(math.Round(transferTime(n, l.DataRate().Gbps())))
}

// replayBuffer returns the bytes that a sender must keep until they are acknowledged.
func (l *Link) replayBuffer() units.Bytes {
	if !l.Retransmission {
		return 0
	}
	return units.Bytes(math.Ceil(float64(l.echo()) * l.DataRate().Gbps() / float64(8*units.Nanosecond)))
}

// FullPacket returns the wire bytes of a uc-send packet with a payload of the link's MTU.
func (p *Port) FullPacket() units.Bytes { return lrh + bth + p.Lanes.MTU + crcs + p.Link.Framing }

// errorUnit returns the ticks that one error spoils: the span, rounded up until it shares no factor with the
// 1000 ticks of a cycle. Packets start on clock edges, which then meet a codeword at every phase equally often,
// as they do in silicon, where the SerDes has a clock of its own.
func errorUnit(span units.Duration, clock units.Frequency) units.Tick {
	unit := clock.Ticks(span)
	for unit%2 == 0 || unit%5 == 0 {
		unit++
	}
	return unit
}

// ModelErrors returns the link's errors as an engine takes them.
func (l *Link) ModelErrors(clock units.Frequency) sim.Errors {
	if l.BER == 0 {
		return sim.Errors{}
	}
	left := l.Errors(l.BER)
	if left.PerSecond < negligible {
		return sim.Errors{}
	}
	e := sim.Errors{Unit: errorUnit(left.Span, clock), KeepAlive: clock.Cycles(l.KeepAlive)}
	if l.KeepAlive == 0 {
		e.KeepAlive = clock.Cycles(l.timeOf(keepAliveSymbols * units.Bytes(l.Width)))
	}
	unitsPerSecond := float64(clock) * float64(units.TicksPerCycle) / float64(e.Unit)
	fraction, exponent := math.Frexp(unitsPerSecond / left.PerSecond)
	e.Spacing = math.Ldexp(math.Round(math.Ldexp(fraction, spacingBits)), exponent-spacingBits)
	if l.Retransmission {
		again := e.Unit
		if left.Span == 0 {
			again = clock.Ticks(l.timeOf(replayCell))
		}
		e.Replay = int64((clock.Ticks(l.echo()) + again + e.Unit - 1) / e.Unit)
	}
	return e
}

func (r *resolver) adviseBitErrors() {
	cabled := r.cabled()
	errs := slices.ContainsFunc(cabled, func(d *draft) bool { return d.Link.BER != 0 })
	warned := map[units.Length]bool{}
	for _, d := range cabled {
		l := &d.Link
		if l.KeepAlive != 0 && !errs {
			d.origins[keepAliveKey].warn("it has no effect without bit errors", "set ber, or remove the key")
		}
		if l.Retransmission && l.Length > replayReach && !warned[l.Length] {
			warned[l.Length] = true
			d.origins["retransmission"].warn(
				fmt.Sprintf("%s %s of cable, and real switches retransmit over at most %s", d.linksHave(), quantity.FormatLength(l.Length), quantity.FormatLength(replayReach)),
				"turn it off for such links, unless that is the point of the study")
		}
	}
}

// anyPort reports whether something holds of the common port, or of any with a cable.
func (s *Scenario) anyPort(holds func(*Port) bool) bool {
	return holds(&Port{Link: s.Link, Lanes: s.Chip.Lanes}) || slices.ContainsFunc(s.Ports, holds) ||
		slices.ContainsFunc(s.Trunks, func(ends [2]*Port) bool { return ends[0] != nil && (holds(ends[0]) || holds(ends[1])) })
}

// withBitErrors fills in a link's keys under a prefix. They stay out while no link uses them.
func (s *Scenario) withBitErrors(o object, prefix string, e BitErrors) object {
	if !s.anyPort(func(p *Port) bool { return p.Link.BitErrors != BitErrors{} }) {
		return o
	}
	return o.with(member{prefix + "ber", e.BER}).
		with(member{prefix + keepAliveKey, formatTimeOr(autoKeepAlive, e.KeepAlive)}).
		with(member{prefix + "retransmission", e.Retransmission})
}
