package bench

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// mishaps adds up the counters that are no detail of another.
func mishaps(c *Counters) uint64 {
	return c.PortRcvErrors + c.PortRcvRemotePhysicalErrors + c.PortRcvSwitchRelayErrors + c.PortXmitDiscards +
		c.PortXmitConstraintErrors + c.PortRcvConstraintErrors + c.VL15Dropped + c.LinkDownedCounter + c.PortXmitReplays
}

func countersIn(stats *sim.Stats, e sim.End) *Counters {
	if switches := len(stats.Switches); int(e.Node) >= switches {
		return &stats.Hosts[int(e.Node)-switches].Counters
	}
	return &stats.Switches[e.Node][e.Port-1].Counters
}

// everyPort yields the ports of all nodes, with a cable or not.
func (c *cabling) everyPort(yield func(sim.End) bool) {
	for node, cables := range c.cables {
		for i := range cables {
			if !yield(sim.End{Node: sim.NodeID(node), Port: units.Port(i + 1)}) {
				return
			}
		}
	}
}

// endWarmup keeps what the window's figures must leave out.
func (m *measurement) endWarmup(stats *sim.Stats) {
	m.warmupDrops, m.warmupCounters = stats.Drops, map[sim.End]Counters{}
	for e := range m.everyPort {
		if c := countersIn(stats, e); mishaps(c)+c.PortXmitFECNMarks > 0 {
			m.warmupCounters[e] = *c
		}
	}
}

// rise returns how far some of a port's error counters rose in the window.
func (m *measurement) rise(e sim.End, counter func(*Counters) uint64) int64 {
	now := counter(countersIn(m.stats, e))
	if now == 0 {
		return 0
	}
	before := m.warmupCounters[e]
	return int64(now - counter(&before))
}

// mostRisen returns the cabled port at which counters rose most in the window, and their rise there and in all.
func (m *measurement) mostRisen(counter func(*Counters) uint64) (worst sim.End, most, total int64) {
	for e := range m.everyPort {
		if m.cable(e).link != nil {
			n := m.rise(e, counter)
			total += n
			if n > most {
				worst, most = e, n
			}
		}
	}
	return worst, most, total
}

// errorCounters returns nil if nothing went wrong and no packet was marked.
func (m *measurement) errorCounters() *ErrorCounters {
	var ends []sim.End
	var marks uint64
	for e := range m.everyPort {
		c := countersIn(m.stats, e)
		marks += c.PortXmitFECNMarks
		if mishaps(c) > 0 {
			ends = append(ends, e)
		}
	}
	if len(ends) == 0 && marks == 0 {
		return nil
	}
	all := &ErrorCounters{Ports: []ErrorPort{}}
	totals := reflect.ValueOf(&all.Totals).Elem() // so that a new counter cannot be left out
	for e := range m.everyPort {
		counters := reflect.ValueOf(countersIn(m.stats, e)).Elem()
		for i := range counters.NumField() {
			totals.Field(i).SetUint(totals.Field(i).Uint() + counters.Field(i).Uint())
		}
	}
	slices.SortStableFunc(ends, func(a, b sim.End) int {
		return cmp.Compare(mishaps(countersIn(m.stats, b)), mishaps(countersIn(m.stats, a)))
	})
	if !m.allPorts && len(ends) > mostPorts {
		ends, all.PortsLeftOut = ends[:mostPorts], len(ends)-mostPorts
	}
	for _, e := range ends {
		port := ErrorPort{Node: m.net.Name(e.Node), Port: e.Port, Counters: *countersIn(m.stats, e)}
		if c := m.cable(e); c.link != nil {
			port.Peer = m.net.Name(c.peer.Node)
		}
		all.Ports = append(all.Ports, port)
	}
	return all
}
