package golden_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/reference"
	"github.com/ibchip/ibchip/internal/units"
)

// script is an endpoint that sends a list of packets, in order on each VL.
type script struct {
	offer  sim.Offer
	queues [16][]packet.Packet
	sent   int64
}

func (s *script) Offer() *sim.Offer { return &s.offer }

func (s *script) Advance(now units.Cycle) {
	s.offer = sim.Offer{Next: units.Never}
	for vl, q := range s.queues {
		if len(q) == 0 {
			continue
		}
		if from := q[0].Created.Edge(); from > now {
			s.offer.Next = min(s.offer.Next, from)
			continue
		}
		s.offer.Ready |= units.VL(vl).Mask()
		s.offer.Length[vl] = q[0].Length
		if q[0].Flags&packet.IgnoreCredit != 0 {
			s.offer.Forced |= units.VL(vl).Mask()
		}
	}
}

func (s *script) Take(now units.Cycle, vl units.VL, _ units.Tick, p *packet.Packet) {
	*p, s.queues[vl] = s.queues[vl][0], s.queues[vl][1:]
	p.Seq = s.sent
	s.sent++
	s.Advance(now)
}

func (*script) Deliver(units.Cycle, units.Tick, *packet.Packet) {}

// wiring is a random line or ring of two to four switches. Ports 1 and 2 lead to
// the neighbours, the last has no cable, and the others have hosts. A ring is
// routed one way round, so it can deadlock.
type wiring struct {
	*rand.Rand
	net     sim.Network
	scripts []script
	later   *wiring // draws of their own, so that a seed keeps its other choices
}

const (
	nextSwitch, previousSwitch units.Port = 1, 2
	wiredGroup                            = units.FirstMulticastLID
)

func oneOf[T any](w *wiring, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *wiring) chance(n int) bool { return w.IntN(n) == 0 }

func newWiring(seed uint64) *wiring {
	w := &wiring{Rand: rand.New(rand.NewPCG(seed, 0xfab)), later: &wiring{Rand: rand.New(rand.NewPCG(seed, 0x5ace))}}
	w.net = sim.Network{Seed: seed, Clock: oneOf(w, units.GHz, 625*units.MHz, 1333*units.MHz)}
	switches, perSwitch, vls, ring := 2+w.IntN(3), 1+w.IntN(3), 1+w.IntN(3), w.chance(3)
	hosts := switches * perSwitch
	for s := range switches {
		chip := w.chip(s, perSwitch+3, vls)
		chip.LFT = []units.Port{units.NoPort}
		for h := range hosts {
			out := nextSwitch
			if h/perSwitch == s {
				out = units.Port(3 + h%perSwitch)
			} else if h/perSwitch < s && !ring {
				out = previousSwitch
			}
			chip.LFT = append(chip.LFT, out)
		}
		chip.LFT = append(chip.LFT, units.ManagementPort, units.Port(len(chip.Ports)), units.NoPort)
		for p := range units.Port(len(chip.Ports)) {
			closesRing := s == switches-1 && p+1 == nextSwitch || s == 0 && p+1 == previousSwitch
			if !closesRing && !w.chance(5) {
				chip.MFT[wiredGroup] = append(chip.MFT[wiredGroup], p+1)
			}
		}
		w.net.Switches = append(w.net.Switches, chip)
		if ring || s < switches-1 {
			w.cable(vls, sim.End{Node: sim.NodeID(s), Port: nextSwitch},
				sim.End{Node: sim.NodeID((s + 1) % switches), Port: previousSwitch})
		}
	}
	for h := range hosts {
		w.host(h, hosts, vls)
		w.cable(vls, sim.End{Node: sim.NodeID(h / perSwitch), Port: units.Port(3 + h%perSwitch)},
			sim.End{Node: w.net.HostNode(h), Port: 1})
	}
	w.organise(rand.New(rand.NewPCG(seed, 0xc02e)), vls)
	if w.chance(2) {
		w.addPools()
	}
	if w.chance(3) {
		w.addPartitions()
		w.leaveKeysToHosts(rand.New(rand.NewPCG(w.net.Seed, 1)))
	}
	return w
}

func (w *wiring) addPartitions() {
	keys := []uint16{0xffff, 0x7fff, 0x8001, 0x0001}
	for _, chip := range w.net.Switches {
		for _, port := range chip.Ports {
			if w.chance(2) {
				port.PKeys = slices.DeleteFunc(slices.Clone(keys), func(uint16) bool { return w.chance(2) })
			}
		}
	}
	for _, s := range w.scripts {
		for _, q := range s.queues {
			for i := range q {
				q[i].Partition = packet.PartitionOf(oneOf(w, keys...))
				if w.chance(10) {
					q[i].Flags = q[i].Flags&^packet.GRH | packet.NoBTH
				}
			}
		}
	}
}

// leaveKeysToHosts has some switch ports check one direction or none, and some hosts check for themselves.
func (w *wiring) leaveKeysToHosts(random *rand.Rand) {
	for _, chip := range w.net.Switches {
		for _, port := range chip.Ports {
			port.Unenforced = sim.Directions{In: random.IntN(4) == 0, Out: random.IntN(4) == 0}
		}
	}
	for _, host := range w.net.Hosts {
		if random.IntN(3) == 0 {
			host.Port.PKeys = []uint16{0xffff, 0x7fff, 0x0001}[random.IntN(3):]
		}
	}
}

func (w *wiring) addPools() {
	pool := func() sim.Pool {
		size := oneOf[units.Bytes](w, 1000, 6000, 40*units.KiB)
		return oneOf(w, sim.Pool{},
			sim.Pool{Size: size, Cap: oneOf[units.Bytes](w, 300, 4000, units.MiB)},
			sim.Pool{Size: size, Alpha: oneOf[int64](w, 300, sim.AlphaOne, sim.MaxAlpha)})
	}
	for i := range w.net.Switches {
		chip := &w.net.Switches[i]
		chip.Shared = pool()
		for _, port := range chip.Ports {
			port.Shared = pool()
		}
	}
}

func (w *wiring) chip(index, ports, vls int) sim.Switch {
	chip := sim.Switch{
		Name: fmt.Sprint("switch", index), Datapath: oneOf[units.Bytes](w, 13, 32, 64, 200),
		Pipeline: oneOf[units.Cycle](w, 0, 3, 40), StoreAndForward: w.chance(4), FIFO: w.chance(3),
		Allocator:  oneOf(w, sim.ISLIP, sim.PIM, sim.Wavefront, sim.OldestFirst),
		Iterations: 1 + w.IntN(3), ReadPorts: oneOf(w, 1, 1, 2), MFT: map[units.LID][]units.Port{},
	}
	for range ports {
		s := w.settings(vls)
		if r := w.later; r.chance(4) {
			s.SL2VLFrom = map[units.Port][16]units.VL{units.Port(1 + r.IntN(ports)): r.vlTable(vls), units.Port(1 + r.IntN(2)): r.vlTable(vls)}
		}
		chip.Ports = append(chip.Ports, s)
	}
	return chip
}

func (w *wiring) settings(vls int) *sim.PortSettings {
	s := &sim.PortSettings{VLArb: sim.VLArb{HighLimit: oneOf[uint8](w, 0, 1, 255)}}
	s.Input[units.VL15], s.Egress[units.VL15] = oneOf[units.Bytes](w, 320, 1024), 512
	for vl := range units.VL(vls) {
		s.Input[vl], s.Egress[vl] = oneOf[units.Bytes](w, 2304, 4608, 200*units.KiB), oneOf[units.Bytes](w, 2000, 2200, 9000)
		entry := sim.VLWeight{VL: vl, Weight: oneOf[uint8](w, 1, 16, 255)}
		if w.chance(100) {
			entry.Weight = 0
		}
		table := oneOf(w, &s.VLArb.High, &s.VLArb.Low)
		*table = append(*table, entry)
	}
	s.SL2VL = w.vlTable(vls)
	return s
}

func (w *wiring) vlTable(vls int) (table [16]units.VL) {
	for sl := range table {
		table[sl] = units.VL(w.IntN(vls))
		if w.chance(40) {
			table[sl] = oneOf(w, units.VL15, units.VL(vls))
		}
	}
	return table
}

func (w *wiring) rate() units.Rate {
	return oneOf(w, units.Rate{Bits: 400e9, Seconds: 1}, units.Rate{Bits: 100e9, Seconds: 1}, units.Rate{Bits: 600e9, Seconds: 11})
}

func (w *wiring) cable(vls int, a, b sim.End) {
	w.net.Links = append(w.net.Links, sim.Link{
		Ends: [2]sim.End{a, b}, Rate: w.rate(), Framing: oneOf[units.Bytes](w, 0, 2, 11), PacketSpacing: oneOf[units.Bytes](w.later, 0, 48, 64, 256), VLs: vls,
		Cable: oneOf[units.Duration](w, 0, 4321, 150_000), PHY: oneOf[units.Duration](w, 0, 5501), FEC: oneOf[units.Duration](w, 0, 20_000),
		MTU: oneOf[units.Bytes](w, 1024, 2048, 2048, 4096), CreditBlock: oneOf[units.Bytes](w, 64, 64, 256),
		Errors:       sim.Errors{KeepAlive: oneOf[units.Cycle](w.later, 0, 7, 300)},
		UpdateBlocks: oneOf[units.Blocks](w, 4, 16, 100), UpdateTimeout: oneOf[units.Duration](w, 0, 50_000, 400_000),
	})
}

func (w *wiring) host(h, hosts, vls int) {
	host := sim.Host{Name: fmt.Sprint("host", h), LID: units.LID(h + 1), Port: w.settings(vls)}
	if w.chance(3) {
		host.Drain = w.rate()
	}
	if w.chance(5) {
		host.Withhold = []sim.Withhold{{VLs: units.VLMask(1 + w.IntN(7)), From: 100, Until: oneOf(w, 900, 2000, units.Never)}}
	}
	var s script
	var at units.Tick
	for range w.IntN(50) {
		at += oneOf[units.Tick](w, 0, 0, 7777, 60_000)
		p := packet.Packet{
			Source: int32(h), SLID: host.LID, DLID: units.LID(1 + w.IntN(hosts)), Flow: uint16(w.IntN(2)), Created: at,
			VL: units.VL(w.IntN(vls)), SL: units.SL(w.IntN(16)), Length: oneOf[units.Bytes](w, 26, 62, 290, 1050, 2074),
		}
		if w.chance(8) {
			p.DLID = oneOf(w, wiredGroup, wiredGroup, wiredGroup, wiredGroup+1, 0, units.PermissiveLID, units.LID(hosts+1+w.IntN(4)))
		}
		if w.chance(6) {
			p.Flags = oneOf(w, packet.BadCRC, packet.BadEnd, packet.BadLVer, packet.BadLength, packet.GRH, packet.IgnoreCredit)
		}
		if w.chance(10) {
			p.VL, p.Length, p.Flags = units.VL15, oneOf[units.Bytes](w, 290, 290, 450), p.Flags&^packet.IgnoreCredit
		} else if w.chance(50) {
			p.VL, p.Flags = units.VL(vls), p.Flags|packet.IgnoreCredit
		}
		s.queues[p.VL] = append(s.queues[p.VL], p)
	}
	s.Advance(-1)
	w.net.Hosts, w.scripts = append(w.net.Hosts, host), append(w.scripts, s)
}

// snapshot is all that an engine tells about itself between two stretches of a run.
type snapshot struct {
	Stats    *sim.Stats
	Quiet    bool
	InFlight []packet.Packet
	Blocked  map[units.Cycle][]sim.Blockage // during the stretch
}

func (w *wiring) start(t *testing.T, newEngine sim.NewEngine, probe sim.Probe) sim.Engine {
	t.Helper()
	setup := sim.Setup{Network: &w.net, Probe: probe}
	for _, s := range w.scripts {
		setup.Endpoints = append(setup.Endpoints, &s)
	}
	e, err := newEngine(setup)
	require.NoError(t, err)
	return e
}

func (w *wiring) run(t *testing.T, newEngine sim.NewEngine, probe sim.Probe) (shots []snapshot) {
	t.Helper()
	e, now := w.start(t, newEngine, probe), units.Cycle(200)
	e.RunTo(now)
	e.StartWindow()
	for _, end := range []units.Cycle{777, 4000} {
		blocked := map[units.Cycle][]sim.Blockage{}
		for ; now < end; now += 7 {
			e.RunTo(now)
			if b := e.Blocked(); len(b) > 0 {
				blocked[now] = b
			}
		}
		e.RunTo(end)
		shots = append(shots, snapshot{Stats: e.Stats(end), Quiet: e.Quiet(), InFlight: inFlight(e), Blocked: blocked})
	}
	return shots
}

// inFlight lists an engine's packets in a fixed order, with the fields that no hop changes.
func inFlight(e sim.Engine) (all []packet.Packet) {
	for p := range e.InFlight() {
		all = append(all, packet.Packet{Source: p.Source, Seq: p.Seq, Length: p.Length, Created: p.Created})
	}
	slices.SortFunc(all, func(a, b packet.Packet) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Seq, b.Seq))
	})
	return all
}

func requireSameSnapshot(t *testing.T, fast, slow snapshot) {
	t.Helper()
	for s, ports := range slow.Stats.Switches {
		for p, port := range ports {
			for l, lane := range port.Lanes {
				input := &fast.Stats.Switches[s][p].Lanes[l].Input
				requireP99Bound(t, input.P99, lane.Input.P99, lane.Input.Peak)
				input.P99 = lane.Input.P99
			}
		}
	}
	if *slow.Stats.Hop != *fast.Stats.Hop {
		t.Fatal("the hop latencies differ")
	}
	fastStats, slowStats := *fast.Stats, *slow.Stats
	require.Equal(t, slowStats.Drops, fastStats.Drops, "expected is the reference")
	fastStats.Hop, slowStats.Hop, fastStats.Drops, slowStats.Drops = nil, nil, nil, nil // they would swamp a difference
	fast.Stats, slow.Stats = &fastStats, &slowStats
	require.Equal(t, slow, fast, "expected is the reference")
}

func TestModelsAgreeOnWiredFabrics(t *testing.T) {
	seeds := (*agreementSeeds + 1) / 2
	reached := newReach(t, seeds, coreRules)
	forSeeds(t, seeds, func(t *testing.T, seed uint64) {
		w, log := newWiring(seed), newEventLog(t)
		fast := w.run(t, checkedEngine(t), log)
		log.replay = true
		slow := w.run(t, reference.NewEngine, log)
		log.requireAllSeen()
		reached.add(&w.net, log.events, slow[len(slow)-1].Stats)
		for i := range slow {
			requireSameSnapshot(t, fast[i], slow[i])
		}
		e, unprobed := w.runFast(t, bench.Options{Workers: 1})
		requireSameRun(t, e, unprobed, slow)
	})
}

// Agreement says nothing about a rule that the fabrics never reach.
func TestWiredFabricsReachEveryDropAndDeadlock(t *testing.T) {
	reasons, stuck, drained := map[packet.Drop]bool{}, false, false
	for seed := range uint64(enoughWirings) {
		last := newWiring(seed).run(t, asic.NewEngine, nil)[1]
		for key := range last.Stats.Drops {
			reasons[key.Reason] = true
		}
		stuck = stuck || last.Quiet && len(last.InFlight) > 0
		drained = drained || last.Quiet && len(last.InFlight) == 0
	}
	for reason := packet.DropBadCRC; reason <= packet.DropPartitionOut; reason++ {
		require.True(t, reasons[reason], "no packet was dropped for %s", reason)
	}
	require.True(t, stuck, "no fabric got stuck")
	require.True(t, drained, "no fabric drained")
}
