package bench_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

// The expected values in this file are worked out without serdes.

// rsCorrects returns the chance that at most t of n symbols are wrong.
func rsCorrects(n, t int, ber float64) (sum float64) {
	right := math.Pow(1-ber, 10)
	for k, term := 0, math.Pow(right, float64(n)); k <= t; k++ {
		sum += term
		term *= float64(n-k) / float64(k+1) * (1 - right) / right
	}
	return sum
}

// fireCorrects returns the chance that the wrong bits of a codeword lie within 11.
func fireCorrects(ber float64) float64 {
	const n = 2112
	sum := math.Pow(1-ber, n) + n*ber*math.Pow(1-ber, n-1)
	for span := 2.0; span <= 11; span++ {
		sum += (n - span + 1) * ber * ber * math.Pow(1-ber, n-span)
	}
	return sum
}

// intactOver returns the chance that a packet as long as x codewords overlaps only good ones.
func intactOver(x, good float64) float64 {
	whole, part := math.Modf(x)
	return math.Pow(good, whole+1) * (1 - part + part*good)
}

// fourSigma is the sampling error allowed in a count of n trials.
func fourSigma(n, p float64) float64 { return 4 * math.Sqrt(n*p*(1-p)) }

func dropsByReason(r *bench.Result) map[string]uint64 {
	drops := map[string]uint64{}
	for _, d := range r.Drops {
		drops[d.Reason] = uint64(d.Packets)
	}
	return drops
}

func TestPacketErrorRatesMatchTheClosedForm(t *testing.T) {
	packets := testenv.Pick(10_000, 200_000)
	for _, c := range []struct {
		link   string
		size   int
		intact float64
	}{
		{"speed: QDR, ber: 1e-4", 256, math.Pow(1-1e-4, 284*10)},
		{"speed: EDR, ber: 1e-5", 4096, math.Pow(1-1e-5, 4124*8*66/64.0)},
		{"speed: FDR, fec: fire, ber: 1e-4", 4096, intactOver(4124.0/1024, math.Pow(fireCorrects(1e-4), 4))},
		{"speed: EDR, fec: rs528, ber: 8e-4", 1024, intactOver(1052.0/640, rsCorrects(528, 7, 8e-4))},
		{"speed: NDR, fec: rs272, ber: 1.2e-3", 4096, intactOver(4124.0/320, rsCorrects(272, 7, 1.2e-3))},
		{"speed: NDR, ber: 1.8e-3", 4096, intactOver(4124.0/640, rsCorrects(544, 15, 1.8e-3))},
		{"speed: NDR, ber: 2.5e-3", 256, intactOver(284.0/640, rsCorrects(544, 15, 2.5e-3))},
		{"speed: XDR, ber: 1.8e-3", 4096, intactOver(4124.0/1280, math.Pow(rsCorrects(544, 15, 1.8e-3), 2))},
	} {
		// At a low load packets seldom share a codeword, so they are independent trials.
		r := simulateLong(t, `
chip: {ports: 2, datapath: 128B}
links: [{hosts: 0, %s}]
traffic: [{from: 0, to: 1, load: 0.02, size: %d, messages: %d}]`, c.link, c.size, packets)
		n, rate := float64(packets), 1-c.intact
		t.Logf("%s, %d B: %.4f against %.4f", c.link, c.size, float64(r.Packets.Dropped)/n, rate)
		assert.InDelta(t, n*rate, r.Packets.Dropped, fourSigma(n, rate), c.link)
		assert.EqualValues(t, packets, r.Packets.Delivered+r.Packets.Dropped, c.link)
		require.Len(t, r.LinkErrors, 1)
		assert.InEpsilon(t, n*rate, r.LinkErrors[0].ExpectedPackets, 1e-6, c.link)
		if c.size == 4096 {
			assert.InEpsilon(t, rate, r.LinkErrors[0].PacketErrorRate, 1e-6, c.link)
		}
	}
}

// At the first three clocks a codeword of 12.8 ns is a whole number of cycles.
var errorClocks = []string{"625MHz", "781.25MHz", "1.5625GHz", "1GHz", "156.25MHz", "2.5GHz"}

func TestPacketErrorRateIsTheSameAtEveryClock(t *testing.T) {
	const packets = 40_000
	rate := 1 - intactOver(284.0/640, rsCorrects(544, 15, 2.5e-3))
	for _, clock := range errorClocks[:testenv.Pick(3, len(errorClocks))] {
		r := simulateLong(t, `
chip: {ports: 2, datapath: 512B, clock: %s}
links: [{hosts: 0, ber: 2.5e-3}]
traffic: [{from: 0, to: 1, load: 0.02, size: 256B, messages: %d}]`, clock, packets)
		t.Logf("%s: %.4f against %.4f", clock, float64(r.Packets.Dropped)/packets, rate)
		assert.InDelta(t, packets*rate, r.Packets.Dropped, fourSigma(packets, rate), clock)
	}
}

// This has no sampling error: it counts the codewords that a packet meets from each clock edge in turn.
func TestClockEdgesMeetCodewordsAtEveryPhase(t *testing.T) {
	for _, clock := range errorClocks {
		for code, span := range map[string]float64{"rs544": 12.8e-9, "rs272": 6.4e-9} {
			s, err := bench.Parse("phase.yaml", fmt.Appendf(nil, "{chip: {ports: 2, clock: %s}, link: {fec: %s, ber: 1e-3}}", clock, code))
			require.NoError(t, err)
			net := s.Network()
			unit := net.Links[0].Errors.Unit
			for _, time := range []units.Duration{560, 5680, 82480} { // of packets with 0, 256 and 4096 bytes
				var met units.Tick
				for cycle := range units.Cycle(unit) {
					head := cycle.Tick()
					met += (head+net.Clock.Ticks(time)-1)/unit - head/unit + 1
				}
				assert.InEpsilon(t, 1+time.Nanoseconds()*1e-9/span, float64(met)/float64(unit), 0.002, "%s, %s, %d ps", clock, code, time)
			}
		}
	}
}

func TestCountersRiseAtEachHop(t *testing.T) {
	const packets, ber = 1000, 1e-4
	for _, forwarding := range []string{"cut-through", "store-and-forward"} {
		for bad := range 4 { // the link into hop 0, 1 or 2, or into the receiver
			var bers [4]float64
			bers[bad] = ber
			var engine sim.Engine
			r := simulateWith(t, spy(&engine), fmt.Sprintf(`
chip: {preset: qdr36, ports: 2, forwarding: %s}
fabric:
  switches: [{name: a, hosts: 1}, {name: b}, {name: c, hosts: 1}]
  cables: [{from: a/2, to: b/1, ber: %[3]g}, {from: b/2, to: c/2, ber: %[4]g}]
links: [{hosts: 0, ber: %[2]g}, {hosts: 1, ber: %[5]g}]
traffic: [{from: 0, to: 1, load: 0.5, size: 1KiB, messages: %[6]d}]`, forwarding, bers[0], bers[1], bers[2], bers[3], packets))
			stats := engine.Stats(r.Cycles)
			inputs := []sim.Counters{stats.Switches[0][0].Counters, stats.Switches[1][0].Counters, stats.Switches[2][1].Counters, stats.Hosts[1].Counters}
			damaged, lost := uint64(r.Packets.Dropped), dropsByReason(r)["bad-header"]
			name, rate, headers := fmt.Sprint(forwarding, ", link ", bad), 1-math.Pow(1-ber, 1052*10), 1-math.Pow(1-ber, 8*10)
			assert.InDelta(t, packets*rate, damaged, fourSigma(packets, rate), name)
			assert.InDelta(t, packets*headers, lost, fourSigma(packets, headers), name)
			assert.Positive(t, lost, name)

			for hop, got := range inputs {
				seen, local, remote, repaired := uint64(packets), uint64(0), uint64(0), uint64(0)
				switch {
				case hop == bad:
					local, repaired = damaged, 17*lost
				case hop > bad && forwarding == "cut-through":
					seen, remote = packets-lost, damaged-lost
				case hop > bad:
					seen = packets - damaged
				}
				assert.Equal(t, []uint64{seen, local, local, remote, repaired}, []uint64{
					got.PortRcvPkts, got.PortRcvErrors - got.PortRcvBadLinkPkts, got.PortLocalPhysicalErrors - got.PortRcvBadLinkPkts,
					got.PortRcvRemotePhysicalErrors, got.PortRcvRepairedBlocks,
				}, "%s, hop %d", name, hop)
			}
			// Damaged updates show at the other end of the bad link, and nowhere else.
			for hop, got := range []sim.Counters{stats.Hosts[0].Counters, stats.Switches[0][1].Counters, stats.Switches[1][1].Counters, stats.Switches[2][0].Counters} {
				assert.Equal(t, hop == bad, got.PortRcvBadLinkPkts > 0, "%s, hop %d", name, hop)
				assert.Equal(t, got.PortRcvBadLinkPkts, got.PortRcvErrors, "%s, hop %d", name, hop)
			}
		}
	}
}

// creditLedger follows VL0 of each port of a two-port switch and its hosts, from events alone.
type creditLedger struct {
	ports                [3][3]struct{ sent, limit, lost, repaired int64 } // by node and port, in blocks
	damaged, lostUpdates int64
}

func (l *creditLedger) Observe(e *sim.Event) {
	p := &l.ports[e.Node][e.Port]
	switch {
	case e.Kind == sim.Transmit:
		p.sent += int64(units.BlocksOf(e.Packet.Length, 64))
	case e.Kind == sim.Drop:
		l.damaged++
		if e.Reason == packet.DropBadHeader {
			p.lost += int64(units.BlocksOf(e.Packet.Length, 64))
		}
	case e.Kind == sim.CreditIn && e.Reason != packet.NotDropped:
		l.lostUpdates++
	case e.Kind == sim.CreditIn:
		p.limit += (int64(e.FCCL) - p.limit) & 4095 // unwrapped, so that a leak of 4096 blocks would show
		p.repaired += int64(e.Level / 64)
	}
}

func TestEveryCreditIsAccountedForAfterAMillionErrors(t *testing.T) {
	const switchBlocks, hostBlocks = 64, 32
	var l creditLedger
	r := simulateWith(t, bench.Options{Probe: &l}, `
chip: {preset: qdr36, ports: 2, vls: 1, mtu: 256, buffer: {per_vl: 4KiB}}
link: {ber: 4e-3, credit_update: {keep_alive: 1us}}
host: {buffer: 2KiB}
traffic: [{load: 1, size: {0B: 3, 100B: 1}, messages: 560000}]`)
	t.Logf("%d damaged packets, %d lost updates", l.damaged, l.lostUpdates)
	assert.GreaterOrEqual(t, l.damaged, int64(1_000_000))
	assert.Greater(t, l.lostUpdates, int64(50_000))
	assert.Equal(t, bench.Packets{Injected: 1_120_000, Delivered: 1_120_000 - l.damaged, Dropped: l.damaged}, r.Packets)
	for h := range 2 {
		host, port := l.ports[1+h][1], l.ports[0][1+h]
		assert.EqualValues(t, switchBlocks, host.limit-host.sent, "credit of host %d", h)
		assert.EqualValues(t, hostBlocks, port.limit-port.sent, "credit for host %d", h)
		assert.Positive(t, min(host.lost, port.lost))
		assert.Equal(t, []int64{host.lost, port.lost}, []int64{host.repaired, port.repaired})
		assert.EqualValues(t, port.lost, r.Ports[h].Counters.PortRcvRepairedBlocks)
	}
}

func TestRetransmissionDeliversEverythingAtItsCost(t *testing.T) {
	const packets = 40_000
	// NDR sends a codeword in 12.8 ns. Its round trip is 130.24 ns on 2 m and 396.8 ns on 30 m.
	perCodeword := 1/rsCorrects(544, 15, 1.6e-3) - 1
	for _, c := range []struct {
		link                        string
		replays, replayNS, packetNS float64 // of a packet
		buffer                      units.Bytes
	}{
		{"ber: 1.6e-3", perCodeword * 4124 / 640, 12 * 12.8, 82.48, 6512},
		{"ber: 1.6e-3, length: 30m", perCodeword * 4124 / 640, 32 * 12.8, 82.48, 19840},
		{"speed: EDR, ber: 1e-5", 1e-5 * 4124 * 8.25, 79.04 + 10.24, 329.92, 988},
	} {
		var engine sim.Engine
		r := simulateWith(t, spy(&engine), fmt.Sprintf(`
chip: {ports: 2, buffer: {per_vl: 128KiB}}
links: [{hosts: 0, retransmission: true, %s}]
traffic: [{from: 0, to: 1, load: 1, size: 4KiB, messages: %d}]`, c.link, packets))
		assert.Equal(t, bench.Packets{Injected: packets, Delivered: packets}, r.Packets, c.link)
		replays, noise := packets*c.replays, 4*math.Sqrt(packets*c.replays)
		assert.InDelta(t, replays, engine.Stats(r.Cycles).Hosts[0].Counters.PortXmitReplays, noise, c.link)
		share := func(replays float64) float64 { return 1 / (1 + replays*c.replayNS/(packets*c.packetNS)) }
		t.Logf("%s: throughput %.4f against %.4f", c.link, r.Traffic[0].Throughput, share(replays))
		assert.InDelta(t, share(replays), r.Traffic[0].Throughput, share(replays)-share(replays+noise), c.link)
		assert.Equal(t, c.buffer, r.SRAM.Replay, c.link)
	}
}

func TestReplayBuffersCountAsSRAMWithoutErrors(t *testing.T) {
	const text = "{chip: {ports: 8}, fabric: {hosts: 4}, link: {retransmission: %t}, run: {warmup: 0us, duration: 5us}}"
	without, with := simulate(t, text, false), simulate(t, text, true)
	assert.EqualValues(t, 8*6512, with.SRAM.Replay)
	assert.Equal(t, without.SRAMBytes+8*6512, with.SRAMBytes)
	assert.Equal(t, without.Traffic, with.Traffic)
	assert.Empty(t, with.LinkErrors)
}

func TestNoErrorRateHangsARun(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // a hang then shows as an interrupted run
	defer cancel()
	sampled := testenv.OneIn(29)
	for _, link := range []string{"speed: QDR", "speed: FDR, fec: fire", "speed: NDR", "speed: XDR, width: 1x, credit_update: {keep_alive: 1ns}"} {
		for _, ber := range []float64{1e-300, 1e-5, 1e-3, 3e-3, 6e-3, 0.03, 0.1, 0.5, 1} {
			for _, retransmission := range []bool{false, true} {
				for _, rest := range []string{
					"traffic: [{load: 1}], run: {warmup: 0us, duration: 10us}",
					"traffic: [{load: 1, messages: 30}]",
					"traffic: [{pattern: ping-pong, from: 0, to: 3, messages: 5}]",
					"traffic: [], collectives: [{algorithm: ring, size: 16KiB}]",
				} {
					if !sampled() && (ber != 1 || link != "speed: NDR" || strings.Contains(rest, "collectives")) {
						continue
					}
					text := fmt.Sprintf("{chip: {ports: 4, vls: 1}, fabric: {switches: [{name: a, hosts: 2}, {name: b, hosts: 2}], cables: [[a, b]]}, link: {%s, ber: %g, retransmission: %t}, %s}",
						link, ber, retransmission, rest)
					s, err := bench.Parse("test", []byte(text))
					require.NoError(t, err)
					r, err := bench.Run(ctx, s, bench.Options{})
					require.NoError(t, err, text)
					require.NotEqual(t, bench.StatusInterrupted, r.Status, text)
					assert.Equal(t, r.Packets.Injected, r.Packets.Delivered+r.Packets.Dropped+r.Packets.InFlight, text)
					if ber == 1 {
						assert.Zero(t, r.Packets.Delivered, text)
					}
				}
			}
		}
	}
}

func TestRareErrorsAreWarnedOf(t *testing.T) {
	for ber, want := range map[string]string{
		"0": "", "1e-5": "", "1": "",
		"1e-9":  "measure this traffic for",
		"1e-30": "no run of this traffic is long enough",
	} {
		r := simulate(t, "{chip: {preset: qdr36, ports: 2}, link: {ber: %s}}", ber)
		_, warning, _ := strings.Cut(strings.Join(r.Warnings, "\n"), "ber: errors should hit")
		assert.Equal(t, want == "", warning == "", ber)
		assert.Contains(t, warning, want, ber)
	}
}

// Were over-age packets to take the crossbar's time, those behind them would be over age too.
func TestASwitchLifetimeKeepsTheSinkOfAnIncastBusy(t *testing.T) {
	r := simulate(t, `
chip: {ports: 8, lifetimes: {switch: %s}}
traffic: [{pattern: incast}]
run: {warmup: 5us, duration: 20us}`, "500ns")
	assert.Greater(t, dropsByReason(r)["switch-lifetime"], uint64(r.Packets.Delivered))
	t.Logf("the sink's wire is %.4f busy", r.Ports[0].TxUtilization)
	assert.Greater(t, r.Ports[0].TxUtilization, 0.98)
}

func TestLifetimesBreakTheDeadlockOfARing(t *testing.T) {
	const ring = `
chip: {ports: 4, lifetimes: {%s}}
fabric: {topology: ring, switches: 5, hosts: 10, routing: minhop}
traffic: [{pattern: shift, offset: 4, load: 1, size: 4KiB, messages: 300}]` // more than a stalled VL discards
	locked := simulate(t, ring, "")
	require.Equal(t, bench.StatusDeadlock, locked.Status)
	for lifetimes, reason := range map[string]string{
		"switch: 16.384us":                         "switch-lifetime",
		"head_of_queue: 4.096us":                   "hoq-lifetime",
		"head_of_queue: 4.096us, stall_count: 1":   "vl-stalled",
		"head_of_queue: 4.096us, switch: 16.384us": "switch-lifetime",
	} {
		r := simulate(t, ring, lifetimes)
		drops := dropsByReason(r)
		t.Logf("%s: %d delivered, %v", lifetimes, r.Packets.Delivered, drops)
		assert.NotEqual(t, bench.StatusDeadlock, r.Status, lifetimes)
		assert.Greater(t, r.Packets.Delivered, locked.Packets.Delivered, lifetimes)
		assert.Positive(t, drops[reason], lifetimes)
		var all, aged, blocked uint64
		for _, p := range r.Ports {
			all += p.Counters.PortXmitDiscards
			aged += p.Counters.PortSwLifetimeLimitDiscards
			blocked += p.Counters.PortSwHOQLifetimeLimitDiscards
		}
		assert.Equal(t, bench.Packets{Injected: 3000, Delivered: 3000 - int64(all), Dropped: int64(all)}, r.Packets, lifetimes)
		assert.Equal(t, []uint64{drops["switch-lifetime"], drops["hoq-lifetime"] + drops["vl-stalled"], all}, []uint64{aged, blocked, aged + blocked}, lifetimes)
	}
}
