package judge

import (
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/stimulus"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/frame"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// vcrcChanges remembers which bits of a VCRC flip when some bits of the VL do. A CRC is linear,
// so that depends on the packet's length, and not on its bytes.
type vcrcChanges map[vlChange]uint16

type vlChange struct {
	length  units.Bytes
	flipped units.VL
}

func (c vcrcChanges) of(length units.Bytes, from, to units.VL) uint16 {
	if from == to {
		return 0
	}
	key := vlChange{length, from ^ to}
	change, ok := c[key]
	if !ok {
		zeros := make([]byte, length)
		packetfmt.SetVL(zeros, 0)
		change = stimulus.VCRC(zeros)
		packetfmt.SetVL(zeros, key.flipped)
		change ^= stimulus.VCRC(zeros)
		c[key] = change
	}
	return change
}

const whatVCRC = "VCRCs"

func (s *Switch) checkVCRC(t *transit, e *portEvent) *Violation {
	if e.Flags&fate.Damage != 0 || t.Length < frame.Shortest {
		return nil
	}
	is, ok := e.text.Get(trace.VCRC)
	if !ok {
		s.report.Skip(whatVCRC, "transmit lines have no vcrc=")
		return nil
	}
	was, ok := t.text.Get(trace.VCRC)
	if !ok && s.source != nil {
		was, ok = s.source.vcrcOf(t)
	}
	if !ok {
		s.report.Skip(whatVCRC, "receive lines have no vcrc=, and their packets are not known from an export")
		return nil
	}
	switch want := was ^ int64(s.vcrcs.of(t.Length, t.From.VL, e.VL)); is {
	case want:
		s.held(RuleVCRC, true)
		return nil
	case was:
		return Violated(RuleVCRC, "packet %s keeps the VCRC %#04x that it had on VL %d, and needs %#04x on VL %d", t.ID, is, t.From.VL, want, e.VL)
	default:
		return Violated(RuleVCRC, "packet %s leaves with the VCRC %#04x, and its bytes need %#04x", t.ID, is, want)
	}
}
