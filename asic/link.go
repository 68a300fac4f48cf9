package asic

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/buffers"
)

// LaneState is one data VL of a port, between two cycles.
type LaneState struct {
	Input  Bytes // that packets hold in the input buffer, in whole blocks
	Egress Bytes // that packets hold in the egress queue

	// In is the credit for packets into the chip, as the partner knows it: the blocks
	// that it has sent (FCTBS), and the limit in the last update that has reached it (FCCL).
	In buffers.Credit
	// Out is the credit for packets out of the chip, as the chip knows it.
	Out buffers.Credit
}

// Lane returns the occupancy and the credit of a data VL.
func (c *Chip) Lane(port Port, vl VL) (LaneState, error) {
	partner, err := c.partner(port)
	if err != nil {
		return LaneState{}, err
	}
	own, far := c.engine.Chip(0).Output(uint8(port-1)), c.engine.Host(partner.host)
	if int(vl) >= own.Timing.VLs() {
		return LaneState{}, fmt.Errorf("port %d has no data VL %d; it has 0 to %d", port, vl, own.Timing.VLs()-1)
	}
	return LaneState{
		Input: own.Flow.Held(vl), Egress: own.Level(c.now-1, vl),
		In: far.Flow.(*link.Credits).Credit(vl), Out: own.Flow.(*link.Credits).Credit(vl),
	}, nil
}

// WithholdCredit makes a port's partner send no more credit updates for some VLs, so the chip stalls on them once it has
// used the credit that it has. Each call replaces the last, and the partner then sends what it held back for any other VL.
func (c *Chip) WithholdCredit(port Port, vls ...VL) error {
	partner, err := c.partner(port)
	if err != nil {
		return err
	}
	far, withhold := c.engine.Host(partner.host), sim.Withhold{From: c.now, Until: Never}
	for _, vl := range vls {
		if int(vl) >= far.Timing.VLs() {
			return fmt.Errorf("port %d has no data VL %d; it has 0 to %d", port, vl, far.Timing.VLs()-1)
		}
		withhold.VLs |= vl.Mask()
	}
	far.Flow.(*link.Credits).Withhold(c.now, []sim.Withhold{withhold})
	c.engine.WakeHost(partner.host)
	return nil
}

// DropLink takes a port's link down in the cycles from one up to, but without, another, which may be Never. What is
// on the wire then is damaged or lost, and the chip and the partner discard what they have for each other.
//
// A packet's fate is decided as it leaves, so the outage must start after all that has left so far has arrived,
// and after the outages before it. The error names the first such cycle. To cut a packet off, drop the link before sending it.
func (c *Chip) DropLink(port Port, from, until Cycle) error {
	partner, err := c.partner(port)
	if err != nil {
		return err
	}
	chip, far, index := c.engine.Chip(0), c.engine.Host(partner.host), uint8(port-1)
	outage := sim.Interval{From: from, Until: min(until, Never)}
	switch first := max(chip.Port(index).FirstOutage(c.now), far.FirstOutage(c.now)); {
	case first > Never:
		return fmt.Errorf("the link of port %d already goes down for ever", port)
	case from < first:
		return fmt.Errorf("the link of port %d can go down in cycle %d at the earliest, not in %d", port, first, from)
	case outage.Until <= from:
		return fmt.Errorf("the outage from cycle %d until %d is empty", from, until)
	}
	chip.AddOutage(index, outage)
	far.AddOutage(outage)
	far.WakeReceiver(from)
	c.engine.WakeHost(partner.host)
	return nil
}
