package plan

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"

	"github.com/ibchip/ibchip/bench/workload"
	"github.com/ibchip/ibchip/internal/draw"
)

// Registered returns a function that makes a new instance of an entry's registered workload for a host.
func (p *Plan) Registered(t *Traffic) func(host int) (workload.Workload, error) {
	kind, _ := workload.Lookup(t.Workload)
	// Copies, so that a workload which changes them cannot change the plan.
	c := workload.Config{From: slices.Clone(t.From), To: slices.Clone(t.To), Params: slices.Clone(t.Params)}
	c.Clock, c.Start = p.Chip.Clock, p.Chip.Clock.Ticks(t.Start)
	return func(host int) (workload.Workload, error) {
		c.Host, c.Rate = host, p.Ports[host].Link.DataRate()
		c.Rand = rand.New(rand.NewPCG(draw.New(p.Run.Seed, host, draw.Workload).At(0), t.DrawKey()))
		w, err := kind.New(c)
		if err != nil {
			return nil, fmt.Errorf("%s at host %d: %w", t.Workload, host, err)
		}
		return w, nil
	}
}

// DrawKey stands for the entry's name, so that its random draws do not depend on its place in the list.
func (t *Traffic) DrawKey() uint64 {
	name := fnv.New64a()
	_, _ = name.Write([]byte(t.Name)) // a hash never fails
	return name.Sum64()
}

// tryRegistered makes one instance of each registered workload, so that bad params are refused with their line.
func (p *Plan) tryRegistered() {
	for i := range p.Traffic {
		if t := &p.Traffic[i]; t.Workload != "" {
			_, err := p.Registered(t)(t.From[0])
			t.Where.Get("workload").Check(err, "change the entry's params, from or to")
		}
	}
}
