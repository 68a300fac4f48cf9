package traffic

import (
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

// Observed is what one sender of a registered workload has sent, which is not known before the run.
type Observed struct {
	bytesTo          map[int]units.Bytes // on the wire, by host
	bytes            units.Bytes
	messages, bursts int64 // a burst is the messages of one instant
	latest           units.Tick
}

// Add takes in a message.
func (o *Observed) Add(to int, wire units.Bytes, created units.Tick) {
	if o.messages == 0 {
		o.bytesTo, o.latest = map[int]units.Bytes{}, -1
	}
	if created != o.latest {
		o.bursts++
	}
	o.bytesTo[to] += wire
	o.bytes, o.messages, o.latest = o.bytes+wire, o.messages+1, created
}

// AsObserved returns the plan of a registered workload with the load, the bursts and the
// destinations that it turned out to have. senders is by position in From.
func (p *Plan) AsObserved(load float64, senders []*Observed) *Plan {
	var messages, bursts int64
	for _, o := range senders {
		messages, bursts = messages+o.messages, bursts+o.bursts
	}
	seen, t := *p, *p.Traffic
	t.Load = min(max(load, scenario.MinLoad), 1-scenario.MinLoad) // load 1 would mean backlogged
	t.Arrivals, t.BurstMessages = scenario.Bursty, float64(messages)/float64(max(bursts, 1))
	seen.Traffic, seen.observed = &t, senders
	return &seen
}

// NominalPace returns the sizes that a registered workload is taken to have until it sends.
func (p *Plan) NominalPace(l Link) *Pace { return &p.timingOn(l).Pace }
