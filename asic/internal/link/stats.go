package link

import (
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// laneCounts is what one VL has done in the window.
type laneCounts struct {
	length  units.Bytes
	packets int64

	// The VL may send without asking until it has sent limit blocks in the whole run. allowed is what is left of that.
	limit, allowed units.Blocks
}

func (c *laneCounts) count(t *Transit) {
	c.length += t.Length
	c.packets++
}

func (p *Port) lane(vl units.VL) *laneCounts {
	if vl == units.VL15 {
		return &p.vl15
	}
	return &p.counts[vl]
}

// CountUnicast counts a unicast packet that has arrived.
func (p *Port) CountUnicast(t *Transit) {
	p.receivedPackets++
	p.receivedWords += uint64(t.PktLen())
}

// Count counts any packet that has arrived, good or bad.
func (p *Port) Count(t *Transit) {
	p.CountUnicast(t)
	if t.DLID.Multicast() {
		p.Counters.PortMulticastRcvPkts++
	}
}

// Restart starts the measured window.
func (p *Port) Restart(now units.Cycle) {
	for vl := range p.VLs.All {
		c := p.lane(vl)
		p.Counters.PortXmitPkts += uint64(c.packets)
		c.length, c.packets, p.idleBytes[vl] = 0, 0, 0
		p.stalls[vl].Restart(now, meter.OneIf[int64](p.Stalled.Has(vl)))
	}
	if p.Flow != nil {
		p.Flow.Restart(now)
	}
}

// Report returns the counters, what each VL has sent, and the figures of flow control.
func (p *Port) Report(w meter.Window) (s sim.PortStats) {
	c := &s.Counters
	*c = p.Counters
	c.PortXmitData, c.PortRcvPkts, c.PortRcvData = p.sentWords, p.receivedPackets, p.receivedWords
	if p.blocked {
		c.PortXmitWait += uint64(max(w.Now-p.idleFrom, 0))
	}
	if p.Flow == nil {
		return s
	}
	s.Lanes = make([]sim.LaneStats, 0, p.Timing.VLs()+1)
	for vl := range p.VLs.All {
		l := p.lane(vl)
		c.PortXmitPkts += uint64(l.packets)
		s.Lanes = append(s.Lanes, sim.LaneStats{
			VL: vl, Sent: p.wireBytes(vl), Idles: p.idleBytes[vl], SentPackets: l.packets,
			CreditStall: p.stallUntil(w.Now, vl),
		})
	}
	c.PortUnicastXmitPkts, c.PortUnicastRcvPkts = c.PortXmitPkts-c.PortMulticastXmitPkts, c.PortRcvPkts-c.PortMulticastRcvPkts
	p.Flow.Report(w, &s)
	return s
}

// Load returns what all VLs have sent in the window, and sets stalls to the credit stalls of the first.
func (p *Port) Load(now units.Cycle, stalls []units.Cycle) (sent units.Bytes) {
	for vl := range p.VLs.All {
		sent += p.wireBytes(vl)
	}
	for vl := range stalls {
		stalls[vl] = p.stallUntil(now, units.VL(vl))
	}
	return sent
}

func (p *Port) wireBytes(vl units.VL) units.Bytes {
	l := p.lane(vl)
	return l.length + units.Bytes(l.packets)*p.Timing.Framing + p.idleBytes[vl]
}

func (p *Port) stallUntil(now units.Cycle, vl units.VL) units.Cycle {
	return units.Cycle(p.stalls[vl].Until(now, meter.OneIf[int64](p.Stalled.Has(vl))))
}
