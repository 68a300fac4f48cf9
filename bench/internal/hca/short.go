package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// shortFlow sends just what a flow would, in two cache lines and fewer steps. It has its VL to
// itself, and an entry that fitsShort. So the source's next message is the packet on offer as soon as
// it is created, and the offer's length never changes.
type shortFlow struct {
	source    traffic.Source
	entry     *entry
	qp        uint32
	partition packet.Partition
	mask      units.VLMask
}

const noShort = 255

// fitsShort reports whether the entry's messages are single packets of one size on one queue pair,
// each to one host that does nothing but count it.
func (e *entry) fitsShort() bool {
	p := e.plan
	return !e.listed && !e.answered && !e.reliable && p.Pattern != scenario.Multicast &&
		p.QPs == 1 && len(p.Sizes) == 1 && p.Sizes[0].Size <= e.mtu
}

// shorten returns the short form of a flow that has not begun.
func (f *flow) shorten() shortFlow {
	return shortFlow{source: f.source, entry: f.entry, qp: f.open[0].qp, partition: f.partition, mask: f.vl.Mask()}
}

// readyShort returns the VLs whose flows have a message by the given time, and when the first of the others will.
func readyShort(flows []shortFlow, until units.Tick) (ready units.VLMask, next units.Tick) {
	next = traffic.Never
	for i := range flows {
		f := &flows[i]
		// Written so that it compiles without a branch, which arrivals would defeat.
		due, with := f.source.Next.Created, ready|f.mask
		if due <= until {
			due, ready = traffic.Never, with
		}
		next = min(next, due)
	}
	return ready, next
}

// Take serves a short flow itself, to save a call.
func (h *host) Take(_ units.Cycle, vl units.VL, start units.Tick, p *packet.Packet) {
	i := int(h.shortAt[vl&15])
	if i >= len(h.short) {
		h.takeFlow(vl, start, p)
		return
	}
	f := &h.short[i]
	e, m := f.entry, &f.source.Next
	*p = e.template
	to, created := e.addresses[m.Destination], m.Created
	p.Created, p.Sent, p.QP, p.DLID = created, start, f.qp, to.Path(f.qp)
	p.Seq, p.Source, p.SLID, p.VL, p.Partition = h.sent, h.id, h.lid, vl, f.partition
	h.sent++
	if created < e.window {
		h.cold.early[vl&15]++
	}

	f.source.Pop()
	if e.backlogged {
		f.source.Release(start)
	}
	due, emptied := f.source.Next.Created, f.mask
	if due <= start {
		due, emptied = traffic.Never, 0
	}
	h.offer.Ready &^= emptied
	h.offer.Next = min(h.offer.Next, due.Edge())
	if h.numbered {
		h.number(p)
	}
}

// general returns the state that a host's short flow of an entry would have as a flow.
func (h *host) general(e *entry) flow {
	for i := range h.short {
		short := &h.short[i]
		if short.entry != e {
			continue
		}
		f := flow{entry: e, vl: short.mask.First(), source: short.source}
		f.opened = units.Bytes(f.source.Popped()-h.cold.early[f.vl]) * f.source.WireBytes()
		if h.offer.Ready.Has(f.vl) {
			f.open = make([]message, 1)
			f.admit(f.source.Next.Created)
		}
		return f
	}
	panic("host: a sender has no flow")
}
