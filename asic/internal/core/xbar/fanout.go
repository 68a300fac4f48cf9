package xbar

import (
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// grantWithFanOut grants a round's matches, and lets each read of a multicast packet feed the other outputs that
// are free for it.
func (c *Crossbar) grantWithFanOut(now units.Cycle, matched *crossbar.Outputs) {
	granted, free := *matched, c.asked
	for i := range matched.All {
		free.Clear(i)
		if o := &c.outputs[i]; !o.reserving {
			o.partner = uint8(c.allocator.Partner(i))
		}
	}
	for i := range matched.All {
		o := &c.outputs[i]
		if t := o.copyFrom(now, o.partner); t != nil {
			granted.Clear(i)
			free.Set(i)
			fed := c.fanOut(now, t, o.reserving, &free)
			granted.Add(&fed)
		}
	}
	for i := range granted.All {
		c.grant(now, &c.outputs[i])
	}
}

// copyFrom returns an input's request on the output's picked VL, if that is a multicast copy that would not be discarded.
func (o *output) copyFrom(now units.Cycle, in uint8) *link.Transit {
	if !o.lane(o.pickedVL).requests.Has(int(in)) {
		return nil
	}
	if t := &o.voq(o.pickedVL, in).Front().Value; t.DLID.Multicast() && !o.port.Expired(now, t) {
		return t
	}
	return nil
}

// fanOut takes the outputs that one read feeds out of the free ones, and returns them. Unless the match was reserved, the input reads its
// oldest packet that they ask for, so that outputs which have fallen behind catch up. Otherwise each would need a read of its own for ever.
func (c *Crossbar) fanOut(now units.Cycle, matched *link.Transit, reserved bool, free *mask.Mask) (fed mask.Mask) {
	read := matched.Head
	for i := range free.All {
		switch t := c.outputs[i].copyFrom(now, matched.In); {
		case t == nil || t.VL != matched.VL:
		case t.Head == read:
			fed.Set(i)
		case t.Head < read && !reserved:
			read, fed = t.Head, mask.Mask{}
			fed.Set(i)
		}
	}
	shares := false
	for i := range fed.All {
		free.Clear(i)
		c.outputs[i].partner, c.outputs[i].sharesRead = matched.In, shares
		shares = true
	}
	return fed
}

// copyGranted notes that the transfer which has just started is of a multicast copy.
func (c *Crossbar) copyGranted(o *output, t *link.Transit) {
	o.transfer.copy, o.original = true, t.Original
	if c.Config.FanOut {
		c.copies--
	}
	if o.sharesRead { // grant has taken a read port, which this copy does not need
		input := &c.outputs[t.In]
		input.reads--
		if input.reads < c.readPorts {
			c.readable.Set(int(t.In))
		}
	}
}

// copyDone ends the transfer of a multicast copy, and reports whether that was its packet's last.
func (c *Crossbar) copyDone(o *output) bool {
	shared := o.sharesRead
	if shared { // the release stage has given back a read port, which this copy did not hold
		c.outputs[o.partner].reads++
		o.sharesRead = false
	}
	return c.Pipeline.CopyDone(o.original, shared)
}

// requestCopy raises the request of a multicast copy.
func (c *Crossbar) requestCopy(now units.Cycle, d *link.Descriptor) {
	if c.Config.FanOut {
		c.copies++
	}
	c.request(now, d)
}
