// Package dissect prints the packets of a capture, as a table or as JSON.
package dissect

import (
	"errors"
	"fmt"

	descriptor "github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/frame"
	"github.com/ibchip/ibchip/packetfmt"
	"github.com/ibchip/ibchip/packetfmt/capture"
)

// crcCheck is the outcome of a CRC check.
type crcCheck uint8

const (
	unchecked crcCheck = iota // the packet has no such CRC, or it was not captured
	good
	bad
)

func crcCheckOf(ok bool) crcCheck {
	if ok {
		return good
	}
	return bad
}

func (v crcCheck) String() string { return [...]string{"-", "ok", "BAD"}[v] }

// ok returns nil if the CRC was not checked.
func (v crcCheck) ok() *bool {
	if v == unchecked {
		return nil
	}
	return new(v == good)
}

// packet is as much of a record as can be read.
type packet struct {
	capture.Record
	packetfmt.Packet
	flow packetfmt.FlowControl

	number                         int64
	hasLRH, hasRWH, hasGRH, hasBTH bool
	hasFlow                        bool
	extensions                     packetfmt.Extensions
	whole                          bool     // the payload and the CRCs were found
	icrc, vcrc                     crcCheck // vcrc stands for a link packet's LPCRC too
	malformed                      error
}

func (p *packet) snapped() bool { return len(p.Data) < p.Length }

func (p *packet) read(number int64, record capture.Record) {
	*p = packet{Record: record, number: number}
	if p.Link {
		p.readLink()
		return
	}
	err := p.Decode(p.Data)
	p.whole = err == nil && !p.snapped()
	p.readHeaders()
	if p.snapped() {
		if p.hasLRH && p.LRH.Length() != p.Length {
			p.malformed = fmt.Errorf("%w: the LRH's PktLen gives %d bytes", packetfmt.ErrMalformed, p.LRH.Length())
		}
		return
	}
	p.malformed, p.vcrc = err, crcCheckOf(packetfmt.CheckVCRC(p.Data))
	if p.LRH.LNH >= packetfmt.LNHLocal {
		p.icrc = crcCheckOf(packetfmt.CheckICRC(p.Data))
	}
}

func (p *packet) readLink() {
	if p.snapped() {
		return
	}
	err := p.flow.Decode(p.Data)
	badCRC := errors.Is(err, packetfmt.ErrCRC)
	p.hasFlow = len(p.Data) == packetfmt.FlowControlLength
	if p.hasFlow {
		p.vcrc = crcCheckOf(!badCRC)
	}
	if !badCRC {
		p.malformed = err
	}
}

// readHeaders goes header by header, so that a snapped or malformed packet shows those it has.
func (p *packet) readHeaders() {
	rest := p.Data
	p.hasLRH = take(&p.LRH, &rest)
	if !p.hasLRH {
		return
	}
	p.hasRWH = p.LRH.LNH == packetfmt.LNHRaw && take(&p.RWH, &rest)
	p.hasGRH = p.LRH.LNH == packetfmt.LNHGlobal && take(&p.GRH, &rest)
	p.hasBTH = (p.hasGRH || p.LRH.LNH == packetfmt.LNHLocal) && take(&p.BTH, &rest)
	if !p.hasBTH {
		return
	}
	takeExtension(p, packetfmt.ExtRDETH, &p.RDETH, &rest)
	takeExtension(p, packetfmt.ExtDETH, &p.DETH, &rest)
	takeExtension(p, packetfmt.ExtXRCETH, &p.XRCETH, &rest)
	takeExtension(p, packetfmt.ExtRETH, &p.RETH, &rest)
	takeExtension(p, packetfmt.ExtAtomicETH, &p.AtomicETH, &rest)
	takeExtension(p, packetfmt.ExtAETH, &p.AETH, &rest)
	takeExtension(p, packetfmt.ExtAtomicAckETH, &p.AtomicAckETH, &rest)
	takeExtension(p, packetfmt.ExtImmDt, &p.ImmDt, &rest)
	takeExtension(p, packetfmt.ExtIETH, &p.IETH, &rest)
}

// take reads a header from rest. If it does not fit, nothing is left for later ones.
func take[H packetfmt.Header](h *H, rest *[]byte) bool {
	var err error
	*rest, err = packetfmt.DecodeHeader(h, *rest)
	return err == nil
}

func takeExtension[H packetfmt.Header](p *packet, ext packetfmt.Extensions, h *H, rest *[]byte) {
	if p.BTH.Opcode.Has(ext) && take(h, rest) {
		p.extensions |= ext
	}
}

func (p *packet) has(ext packetfmt.Extensions) bool { return p.extensions&ext != 0 }

// segment returns the piece of a collective that a whole packet carries.
func (p *packet) segment() (descriptor.Segment, bool) {
	if !p.whole || !p.hasBTH {
		return descriptor.Segment{}, false
	}
	return frame.ReadSegment(p.Payload)
}
