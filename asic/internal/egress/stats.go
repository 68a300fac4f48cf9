package egress

import (
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Rebase brings the sums of the ports' buffers up to now. Nothing has happened in the switch from RebaseAt on.
func (ps *Ports) Rebase(now units.Cycle) {
	ps.group.Levels.Rebase(now)
	quiet := min(now, ps.RebaseAt)
	sample := ps.sampling && now >= ps.RebaseAt
	for i := range ps.All {
		p := &ps.All[i]
		for vl := range p.VLs.All {
			l := p.Lane(vl)
			used := int64(l.room.Used())
			p.areas[vl] += float64(l.area.Until(quiet, used)) + float64(float64(now-quiet)*float64(used))
			l.area.Restart(now, used)
			if sample {
				p.samplePeak(quiet-1, vl)
			}
		}
	}
	ps.sampling = ps.sampling && !sample
	if !ps.sampling {
		ps.RebaseAt = now + rebaseEvery
	}
}

// pushedLane is an egress queue that has had a Push.
type pushedLane struct {
	port *Port
	vl   units.VL
}

// EndCycle follows the allocate stage. It takes the peaks of the queues that have had a Push, from which the packet may have left again.
func (ps *Ports) EndCycle(now units.Cycle) {
	if len(ps.pushed) != 0 {
		ps.samplePushed(now)
	}
}

func (ps *Ports) samplePushed(now units.Cycle) {
	for _, l := range ps.pushed {
		l.port.samplePeak(now, l.vl)
	}
	ps.pushed = ps.pushed[:0]
}

// samplePeak looks at an egress queue at the end of a cycle. Accept does that for itself.
func (p *Port) samplePeak(now units.Cycle, vl units.VL) {
	l := p.Lane(vl)
	l.peak = max(l.peak, int32(p.Level(now, vl)))
}

// areaAhead returns the part of a VL's area that is booked and still to come.
func (p *Port) areaAhead(now units.Cycle, vl units.VL) float64 {
	return float64(int64(p.leavingBytes(now, vl)) * int64(p.leaving.until-now))
}

// Restart starts the measured window.
func (ps *Ports) Restart(now units.Cycle) {
	ps.Rebase(now)
	ps.sampling, ps.RebaseAt = true, now+1
	for i := range ps.All {
		p := &ps.All[i]
		p.Restart(now)
		for vl := range p.VLs.All {
			l := p.Lane(vl)
			p.areas[vl], l.peak = p.areaAhead(now, vl), 0
			for c := range cause(len(l.wait)) {
				l.wait[c].Restart(now, l.waiting(c))
			}
		}
	}
}

// Report returns the figures of each port.
func (ps *Ports) Report(w meter.Window) []sim.PortStats {
	ps.Rebase(w.Now)
	stats := make([]sim.PortStats, len(ps.All))
	for i := range ps.All {
		p := &ps.All[i]
		stats[i] = p.Report(w)
		for j := range stats[i].Lanes {
			r := &stats[i].Lanes[j]
			l := p.Lane(r.VL)
			r.Egress = sim.Occupancy{Mean: w.Mean(p.areas[r.VL] - p.areaAhead(w.Now, r.VL)), Peak: units.Bytes(l.peak)}
			for c := range cause(len(l.wait)) {
				r.Wait[causes[c]] = units.Cycle(l.wait[c].Until(w.Now, l.waiting(c)))
			}
		}
	}
	return stats
}
