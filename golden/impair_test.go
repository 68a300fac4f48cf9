package golden_test

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// impairmentSpan is the cycles in which random impairments start: those in which the random networks are busy.
const impairmentSpan = 1500

// impaired returns a copy of a network with random errors, outages, pauses, lifetimes, reroutes,
// adaptive groups and marking. Its routes may go round in circles only if loops says so.
func impaired(net *sim.Network, seed uint64, loops bool) *sim.Network {
	w := &wiring{Rand: rand.New(rand.NewPCG(seed, 0xbad)), net: *net}
	n := &w.net
	n.Links, n.Hosts, n.Switches = slices.Clone(n.Links), slices.Clone(n.Hosts), slices.Clone(n.Switches)
	for i := range n.Switches {
		ports := slices.Clone(n.Switches[i].Ports)
		for p, shared := range ports {
			if shared != nil {
				own := *shared
				ports[p] = &own
			}
		}
		n.Switches[i].Ports = ports
	}
	// Each kind also comes nearly alone, as the fast engine takes other paths without the rest.
	kinds := []func(){w.addErrors, w.addOutages, w.addPauses, w.addLifetimes, w.addMarking,
		func() { w.addAdaptive(loops) }, func() { w.addReroutes(loops) }}
	sure, odds := w.IntN(len(kinds)), oneOf(w, 1, 2, 3, 20)
	for i, add := range kinds {
		if i == sure || w.chance(odds) {
			add()
		}
	}
	if odds < 20 && w.chance(2) {
		w.markEagerly()
	}
	return n
}

func (w *wiring) addErrors() {
	odds := oneOf(w, 1, 2, 4)
	for i := range w.net.Links {
		if !w.chance(odds) {
			continue
		}
		e := sim.Errors{Unit: oneOf[units.Tick](w, 1, 777, 12_800), KeepAlive: oneOf[units.Cycle](w, 1, 7, 100, 900)}
		ticksApart := oneOf(w, 3e3, 3e4, 1e5, 1e5, 1e6, 1e30)
		e.Spacing = ticksApart / float64(e.Unit)
		if w.chance(12) {
			e.Spacing, e.KeepAlive = 0, oneOf[units.Cycle](w, 1, 2) // a dead link must fall silent within the run
		}
		if w.chance(3) {
			e.Replay = 1 + int64(oneOf[units.Tick](w, 0, 3000, 40_000)/e.Unit)
		}
		if e.Spacing == 0 {
			e.Replay = min(e.Replay, 1)
		}
		w.net.Links[i].Errors = e
	}
}

func (w *wiring) intervals() (times []sim.Interval) {
	from := oneOf(w, 0, units.Cycle(w.IntN(impairmentSpan/4)), units.Cycle(w.IntN(impairmentSpan)))
	for range 1 + w.IntN(4) {
		if w.chance(10) {
			return append(times, sim.Interval{From: from, Until: units.Never})
		}
		until := from + 1 + units.Cycle(w.IntN(oneOf(w, 1, 10, 100, 700)))
		times = append(times, sim.Interval{From: from, Until: until})
		from = until + 1 + units.Cycle(w.IntN(oneOf(w, 1, 30, 500)))
	}
	return times
}

func (w *wiring) addOutages() {
	odds := oneOf(w, 2, 4)
	for link := range w.net.Links {
		if w.chance(odds) {
			for _, t := range w.intervals() {
				w.net.Outages = append(w.net.Outages, sim.Outage{Link: link, Interval: t})
			}
		}
	}
}

func (w *wiring) addPauses() {
	for h := range w.net.Hosts {
		if w.chance(2) {
			w.net.Hosts[h].Pauses = w.intervals()
		}
	}
}

// someOutputs changes all, or about half, of the switches' ports.
func (w *wiring) someOutputs(change func(*sim.PortSettings)) {
	odds := oneOf(w, 1, 2)
	for _, chip := range w.net.Switches {
		for _, port := range chip.Ports {
			if port != nil && w.chance(odds) {
				change(port)
			}
		}
	}
}

func (w *wiring) addLifetimes() {
	w.someOutputs(func(s *sim.PortSettings) {
		s.Lifetimes = sim.Lifetimes{
			Switch:      oneOf[units.Duration](w, 0, 0, 30_000, 150_500, 900_000),
			HeadOfQueue: oneOf[units.Duration](w, 0, 1, 20_000, 90_500, 400_000), StallCount: oneOf(w, 0, 1, 2, 7),
		}
	})
}

func (w *wiring) addMarking() {
	w.someOutputs(func(s *sim.PortSettings) {
		s.Marking = sim.Marking{
			Threshold: oneOf[units.Bytes](w, 1, 290, 2100, 9000), Shortest: oneOf[units.Bytes](w, 0, 0, 290),
			Rate: oneOf(w, 0, 1, 5), Victims: w.chance(3),
		}
	})
}

// markEagerly lets the least backlog mark a packet. Few of the short runs build a longer one in each organisation.
func (w *wiring) markEagerly() {
	w.someOutputs(func(s *sim.PortSettings) { s.Marking = sim.Marking{Threshold: 1, Victims: true} })
}

// somePorts returns ports of a switch in ascending order. Without loops, none leads to another switch.
func (w *wiring) somePorts(node int, loops bool) (ports []units.Port) {
	for p := range w.net.Switches[node].Ports {
		end := sim.End{Node: sim.NodeID(node), Port: units.Port(p + 1)}
		trunk := func(l sim.Link) bool {
			return slices.Contains(l.Ends[:], end) && w.net.IsSwitch(l.Ends[0].Node) && w.net.IsSwitch(l.Ends[1].Node)
		}
		if w.chance(2) && (loops || !slices.ContainsFunc(w.net.Links, trunk)) {
			ports = append(ports, end.Port)
		}
	}
	return ports
}

func (w *wiring) groups(node int, loops bool) sim.Adaptive {
	a := sim.Adaptive{SLs: oneOf(w, 0xffff, uint16(w.Uint32())), Groups: [][]units.Port{nil, w.somePorts(node, loops), w.somePorts(node, loops)}}
	for range len(w.net.Switches[node].LFT) + w.IntN(3) - 1 {
		a.Group = append(a.Group, uint16(w.IntN(len(a.Groups))))
	}
	return a
}

func (w *wiring) addAdaptive(loops bool) {
	for i := range w.net.Switches {
		if !w.chance(4) {
			w.net.Switches[i].Adaptive = w.groups(i, loops)
		}
	}
}

func (w *wiring) addReroutes(loops bool) {
	for i := range w.net.Switches {
		chip := &w.net.Switches[i]
		for _, t := range w.intervals()[w.IntN(2):] {
			r := sim.Reroute{At: t.From, LFT: slices.Clone(chip.LFT), MFT: map[units.LID][]units.Port{}}
			ports := append(w.somePorts(i, loops), units.NoPort)
			for lid := range r.LFT {
				if w.chance(3) {
					r.LFT[lid] = oneOf(w, ports...)
				}
			}
			for _, lid := range slices.Sorted(maps.Keys(chip.MFT)) {
				if !w.chance(6) {
					r.MFT[lid] = oneOf(w, chip.MFT[lid], w.somePorts(i, false))
				}
			}
			if w.chance(3) {
				r.Adaptive = w.groups(i, loops)
			}
			chip.Reroutes = append(chip.Reroutes, r)
		}
	}
}
