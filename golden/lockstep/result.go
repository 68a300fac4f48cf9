package lockstep

import (
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/internal/units"
)

// latencies sums the cycles from a packet's first beat in to its first beat out.
type latencies struct {
	count            int64
	sum, least, most units.Cycle
}

func (l *latencies) add(c units.Cycle) {
	if l.count == 0 {
		l.least = c
	}
	l.count, l.sum, l.least, l.most = l.count+1, l.sum+c, min(l.least, c), max(l.most, c)
}

func designOf(name string, r judge.Report, l latencies) bench.Design {
	d := bench.Design{Switch: name, In: r.In, Out: r.Out, Dropped: r.Dropped, NotJudged: []string{}}
	if l.count != 0 {
		d.Latency = &bench.CycleRange{Min: l.least, Mean: float64(l.sum) / float64(l.count), Max: l.most}
	}
	for _, gap := range r.NotJudged {
		d.NotJudged = append(d.NotJudged, gap.What+": "+gap.Why)
	}
	return d
}
