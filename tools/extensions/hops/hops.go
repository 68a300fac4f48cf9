// Package hops is an example of a probe. Scenarios name it with probes: [{name: hops}].
package hops

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
)

func init() { sim.RegisterProbe("hops", newProbe) }

// probe counts the delivered packets by the number of switches that they have passed.
type probe struct {
	sim.ProbeConfig
	params struct {
		SL *sim.SL `json:"sl"` // only packets of this SL count; by default, all
	}
	passed    map[packetID]int
	delivered map[string]float64
}

type packetID struct {
	source int32
	seq    int64
}

func newProbe(c sim.ProbeConfig) (sim.Reporter, error) {
	p := &probe{ProbeConfig: c, passed: map[packetID]int{}, delivered: map[string]float64{}}
	return p, sim.DecodeParams(c.Params, &p.params)
}

// Observe implements sim.Probe. A multicast packet's copies share one ID, so they are left out.
func (p *probe) Observe(e *sim.Event) {
	if e.Packet.DLID.Multicast() || p.params.SL != nil && e.Packet.SL != *p.params.SL {
		return
	}
	switch id := (packetID{e.Packet.Source, e.Packet.Seq}); e.Kind {
	case sim.Receive:
		if p.Network.IsSwitch(e.Node) {
			p.passed[id]++
		}
	case sim.Deliver:
		if e.Cycle >= p.Warmup {
			p.delivered[fmt.Sprintf("through_%d", p.passed[id])]++
		}
		delete(p.passed, id)
	case sim.Drop, sim.Discard, sim.Absorb:
		delete(p.passed, id)
	}
}

// Figures implements sim.Reporter.
func (p *probe) Figures() map[string]float64 { return p.delivered }
